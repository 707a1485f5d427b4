"""Which way a trial hopes that its outcome will go, judged from a list of terms."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

TERMS_FILE = "terms.toml"

_LONGEST_PHRASE = 3
_WANTED = {"good": 1, "bad": -1, "harm": -1}


class TermList:
    def __init__(self, lists: Mapping[str, str]) -> None:
        self._kinds = {term: kind for kind, terms in lists.items() for term in terms.split()}

    def kinds(self, words: Sequence[str]) -> list[str]:
        """The kind of each known term, in order."""
        found, start = [], 0
        while start < len(words):
            for end in range(min(start + _LONGEST_PHRASE, len(words)), start, -1):
                if kind := self._kind("_".join(words[start:end]), words[end - 1]):
                    found.append(kind)
                    break
            start = end
        return found

    def _kind(self, phrase: str, last_word: str) -> str | None:
        shortest = len(phrase) - len(last_word) + 1
        spellings = [phrase, *(phrase[:end] + "*" for end in range(len(phrase), shortest, -1))]
        if phrase == last_word:
            spellings += ("*" + phrase[start:] for start in range(len(phrase)))
        return next(filter(None, map(self._kinds.get, spellings)), None)


@dataclass(frozen=True)
class Terms:
    outcomes: TermList
    arms: TermList

    @classmethod
    def read(cls, folder: Path) -> "Terms":
        tables = tomllib.loads((folder / TERMS_FILE).read_text("utf-8"))
        return cls(TermList(tables["outcomes"]), TermList(tables["arms"]))


def hoped_sign(kinds: Sequence[str]) -> int:
    """1 if an outcome made of these kinds of term is wanted higher, -1 if lower, 0 if unknown."""
    votes = [_WANTED[kind] for kind in kinds if kind in _WANTED]
    # In a tie the last word decides, as the head of the phrase: "pain threshold".
    sign = max(-1, min(1, sum(votes) or sum(votes[-1:])))
    if "gain" in kinds:
        sign = 1
    elif "fall" in kinds:
        sign = -sign or 1
    return (-sign or -1) if "wait" in kinds else sign
