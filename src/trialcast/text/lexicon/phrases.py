"""Finding a table's entries among words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from trialcast.text.tokens import word, words

_LONGEST_PHRASE = 5


class Phrases:
    """In an entry, `_` joins words and `*` stands for the rest of one. The longest entry wins."""

    def __init__(self, lists: Mapping[str, str]) -> None:
        self._kinds = {
            _spelt(entry): kind for kind, entries in lists.items() for entry in entries.split()
        }
        self._beginnings = {
            "_".join(parts[:end])
            for parts in (entry.split("_") for entry in self._kinds)
            for end in range(1, len(parts))
        }
        # Longest first, under the words before them and their first letter, or under their last.
        self._stems: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        self._endings: defaultdict[str, list[str]] = defaultdict(list)
        for entry in sorted((one for one in self._kinds if "*" in one), key=len, reverse=True):
            opening, _, last = entry.rpartition("_")
            if last.endswith("*"):
                self._stems[opening, last[0]].append(last[:-1])
            elif entry.startswith("*"):
                self._endings[entry[-1]].append(entry[1:])
        self._alone = lru_cache(maxsize=2**14)(self._read_alone)

    def split(self, said: Sequence[str]) -> list[tuple[str | None, Sequence[str]]]:
        """The words as known entries, with their kinds, and single unknown words."""
        found: list[tuple[str | None, Sequence[str]]] = []
        done = 0
        for kind, start, end in self._known(said):
            found += (
                *[(None, said[at : at + 1]) for at in range(done, start)],
                (kind, said[start:end]),
            )
            done = end
        return found + [(None, said[at : at + 1]) for at in range(done, len(said))]

    def kinds(self, said: Sequence[str]) -> list[str]:
        """The kind of each known entry, in order."""
        return [kind for kind, _, _ in self._known(said)]

    def entries(self) -> Iterator[tuple[str, str]]:
        """Each entry's words, with its kind."""
        return ((entry.replace("_", " ").strip("*"), kind) for entry, kind in self._kinds.items())

    def is_ending(self, named: Sequence[str]) -> bool:
        """Whether an entry that `split` found was known only by its ending."""
        return len(named) == 1 and word(named[0]) not in self._kinds

    def _known(self, said: Sequence[str]) -> list[tuple[str, int, int]]:
        found, end = [], 0
        for start, alone in enumerate(map(self._alone, said)):
            if not alone or start < end:
                continue
            (kind, opening), end = alone, start + 1
            if opening is not None:
                for place, last in enumerate(map(word, said[end : start + _LONGEST_PHRASE]), end):
                    if longer := self._find(opening, last):
                        kind, end = longer, place + 1
                    if (opening := f"{opening}_{last}") not in self._beginnings:
                        break
            if kind:
                found.append((kind, start, end))
        return found

    def _read_alone(self, token: str) -> tuple[str | None, str | None] | None:
        """Its kind, and its spelling if a longer entry may begin with it. Most have neither."""
        spelt = word(token)
        endings = (one for one in self._endings.get(spelt[-1:], ()) if spelt.endswith(one))
        kind = self._find("", spelt) or self._kinds.get(f"*{next(endings, '')}")
        if spelt in self._beginnings:
            return kind, spelt
        return (kind, None) if kind else None

    def _find(self, opening: str, last: str) -> str | None:
        before = opening and f"{opening}_"
        if kind := self._kinds.get(before + last):
            return kind
        if len(last) > 4 and last[-1] == "s" and (kind := self._kinds.get(before + last[:-1])):
            return kind
        for stem in self._stems.get((opening, last[:1]), ()):
            if last.startswith(stem):
                return self._kinds[f"{before}{stem}*"]
        return None


def _spelt(entry: str) -> str:
    bare = entry.strip("*")
    if bare.replace("_", "").isalpha():  # most entries, and far quicker
        return entry.replace(bare, "_".join(map(word, bare.split("_"))))
    return entry.replace(bare, "_".join(words(bare.replace("_", " "))))
