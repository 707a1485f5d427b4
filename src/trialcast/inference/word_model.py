"""A linear model over hashed words and word pairs, which is stacked with the network."""

import re
import unicodedata
import zlib
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from trialcast.domain.proposals import Proposal
from trialcast.inference.calibration import OUTPUTS, Floats

WORDS_FILE = "words.safetensors"

_WORD = re.compile(r"[^\W_]+")


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _terms(field: str, text: str) -> list[str]:
    words = _words(text)
    return [f"{field} {term}" for term in (*words, *map(" ".join, pairwise(words)))]


def term_groups(proposal: Proposal) -> list[list[str]]:
    return [
        _terms("i", proposal.intervention),
        _terms("c", proposal.comparator),
        _terms("o", proposal.outcome),
    ]


def buckets_of(proposal: Proposal, size: int) -> list[NDArray[np.int64]]:
    return [
        np.unique(np.array([zlib.crc32(term.encode()) % size for term in terms], dtype=np.int64))
        for terms in term_groups(proposal)
    ]


def features(proposal: Proposal, rarity: Floats) -> tuple[NDArray[np.int64], Floats]:
    """TF-IDF as bucket numbers and values, each group of terms scaled to length one."""
    groups = buckets_of(proposal, len(rarity))
    values = [rarity[group] / (np.linalg.norm(rarity[group]) or 1) for group in groups]
    return np.concatenate(groups), np.concatenate(values)


class WordModel:
    def __init__(self, rarity: Floats, weights: Floats, bias: Floats) -> None:
        self.rarity, self.weights, self.bias = rarity, weights, bias

    @classmethod
    def read(cls, folder: Path) -> "WordModel":
        arrays = load_file(folder / WORDS_FILE)
        return cls(**{name: array.astype(np.float64) for name, array in arrays.items()})

    @classmethod
    def silent(cls) -> "WordModel":
        """Adds nothing to the network's answer."""
        return cls(np.zeros(1), np.zeros((1, OUTPUTS)), np.zeros(OUTPUTS))

    def logits(self, proposals: Sequence[Proposal]) -> Floats:
        """[proposals, two orders, `OUTPUTS`]"""
        return np.array([[self._logits(p), self._logits(p.swapped())] for p in proposals])

    def _logits(self, proposal: Proposal) -> Floats:
        buckets, values = features(proposal, self.rarity)
        logits: Floats = (values[:, None] * self.weights[buckets]).sum(axis=0) + self.bias
        return logits
