"""A linear model over hashed words and word pairs, which is stacked with the network."""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from trialcast.domain.proposals import Proposal
from trialcast.inference.calibration import OUTPUTS, Floats
from trialcast.inference.terms import TermList, Terms, hoped_sign

WORDS_FILE = "words.safetensors"

# In the order of `term_groups`. Most arms are named in one trial only, so they count for less.
_GROUP_LENGTHS = (0.6, 0.6, 0.8, 0.8, 0.6, 2, 1.5, 1.5)
_PAIRED_WORDS = 4
_FILLERS = frozenset(
    "the and for with after from mean rate rates level levels score scores incidence number total "
    "patients change proportion serum plasma".split()
)
_WORD = re.compile(r"[^\W_]+")


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _terms(field: str, words: list[str]) -> list[str]:
    return [f"{field} {term}" for term in (*words, *map(" ".join, pairwise(words)))]


def _fragments(words: list[str]) -> list[str]:
    """Pieces of words, by which "hypoglycaemia" learns from "hypoglycemic"."""
    padded = [f"<{word}>" for word in words]
    return [
        f"f {word[i : i + n]}" for word in padded for n in (4, 5) for i in range(len(word) - n + 1)
    ]


def _shape(first: set[str], second: set[str], outcome: set[str]) -> list[str]:
    """How the fields relate: an add-on, two doses of one drug, a long list of outcomes."""
    return [
        f"s overlap {min(4 * len(first & second) // max(len(first | second), 1), 3)}",
        f"s within {first < second} {second < first}",
        f"s doses {all(any(map(str.isdigit, word)) for word in first ^ second)}",
        f"s names outcome {any(len(word) > 4 for word in first & outcome)}",
        *(
            f"s length {index} {min(len(words) // 2, 6)}"
            for index, words in enumerate((first, second, outcome))
        ),
    ]


def _hopes(first: list[str], second: list[str], outcome: list[str], terms: Terms) -> list[str]:
    """The hoped-for direction, alone and beside what sort of arms these are."""
    kinds = terms.outcomes.kinds(outcome)
    sign = hoped_sign(kinds)
    controls = [
        min(terms.arms.kinds(own), default="active")
        for own in ([w for w in first if w not in second], [w for w in second if w not in first])
    ]
    return [
        f"h sign {sign}",
        f"h sign {sign} arms {controls}",
        f"h harm {'harm' in kinds} arms {controls}",
        f"h sign {sign} kinds {sorted(set(kinds))}",
        *(f"h has {kind}" for kind in set(kinds)),
    ]


def _effects(first: list[str], second: list[str], outcome: list[str]) -> list[str]:
    """Each word of the treatment with each of the outcome: what this drug does to this measure."""
    treatment = [word for word in first if len(word) > 4 and word not in second][:_PAIRED_WORDS]
    measure = [word for word in outcome if len(word) > 2 and word not in _FILLERS][:_PAIRED_WORDS]
    return [f"e {one} {other[:7]}" for one in treatment for other in measure]


def _mentions(first: list[str], second: list[str], background: list[str]) -> list[str]:
    """A background names the new treatment sooner and more often than the control."""
    if not background:
        return []
    stems = [word[:6] for word in background]
    one, other = ({word[:6] for word in arm if len(word) > 2} for arm in (first, second))
    found = [[stem for stem in stems if stem in own] for own in (one - other, other - one)]
    start = [stems.index(own[0]) if own else len(stems) for own in found]
    times = [max(Counter(own).values(), default=0) for own in found]
    return [
        f"m sooner {start[0] < start[1]} {bool(found[0])} {bool(found[1])}",
        f"m oftener {max(-3, min(3, times[0] - times[1]))}",
    ]


def term_groups(proposal: Proposal, terms: Terms) -> list[list[str]]:
    first, second, outcome = map(
        _words, (proposal.intervention, proposal.comparator, proposal.outcome)
    )
    return [
        _terms("i", first),
        _terms("c", second),
        _terms("o", outcome),
        _fragments(outcome),
        _shape(set(first), set(second), set(outcome)),
        _hopes(first, second, outcome, terms),
        _effects(first, second, outcome),
        _mentions(first, second, _words(proposal.background)),
    ]


def buckets_of(proposal: Proposal, terms: Terms, size: int) -> list[NDArray[np.int64]]:
    return [
        np.unique(np.array([zlib.crc32(term.encode()) % size for term in group], dtype=np.int64))
        for group in term_groups(proposal, terms)
    ]


def scaled(groups: list[NDArray[np.int64]], rarity: Floats) -> tuple[NDArray[np.int64], Floats]:
    """TF-IDF as bucket numbers and values, each group of terms scaled to its fixed length."""
    values = [
        length * rarity[group] / (np.linalg.norm(rarity[group]) or 1)
        for group, length in zip(groups, _GROUP_LENGTHS, strict=True)
    ]
    return np.concatenate(groups), np.concatenate(values)


class WordModel:
    def __init__(self, terms: Terms, rarity: Floats, weights: Floats, bias: Floats) -> None:
        self.terms, self.rarity, self.weights, self.bias = terms, rarity, weights, bias

    @classmethod
    def read(cls, folder: Path) -> "WordModel":
        arrays = load_file(folder / WORDS_FILE)
        numbers = {name: array.astype(np.float64) for name, array in arrays.items()}
        return cls(Terms.read(folder), **numbers)

    @classmethod
    def silent(cls) -> "WordModel":
        """Adds nothing to the network's answer."""
        return cls(
            Terms(TermList({}), TermList({})),
            np.zeros(1),
            np.zeros((1, OUTPUTS)),
            np.zeros(OUTPUTS),
        )

    def logits(self, proposals: Sequence[Proposal]) -> Floats:
        """[proposals, two orders, `OUTPUTS`]"""
        return np.array([[self._logits(p), self._logits(p.swapped())] for p in proposals])

    def _logits(self, proposal: Proposal) -> Floats:
        buckets, values = scaled(buckets_of(proposal, self.terms, len(self.rarity)), self.rarity)
        logits: Floats = (values[:, None] * self.weights[buckets]).sum(axis=0) + self.bias
        return logits
