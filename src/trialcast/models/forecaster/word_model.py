"""A linear model over hashed terms, which is stacked with the network."""

import zlib
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from trialcast.domain.proposals import Proposal
from trialcast.models.calibration import Floats
from trialcast.models.forecaster.word_features import Features, Group

WORDS_FILE = "words.safetensors"


@dataclass(frozen=True)
class Hashed:
    """Rows of terms as a sparse matrix: each entry's row, group and bucket."""

    rows: NDArray[np.int64]
    groups: NDArray[np.int64]
    buckets: NDArray[np.int64]
    lengths: Floats  # of each group

    @classmethod
    def of(cls, rows: Iterable[Sequence[Group]], size: int) -> Self:
        hashes = array("q")
        described = []
        for number, row in enumerate(rows):
            for length, terms in row:
                hashes.extend(map(zlib.crc32, map(str.encode, terms)))
                described.append((number, length, len(terms)))
        numbers, lengths, counts = map(np.array, zip(*described, strict=True))
        keys = np.repeat(np.arange(len(counts)), counts) * size + np.asarray(hashes) % size
        # Sorted, so a row's sum is the same in any batch and any process.
        keys.sort()
        distinct = keys[np.diff(keys, prepend=-1) > 0]  # `np.unique` hashes, which is far slower
        groups, buckets = np.divmod(distinct, size)
        return cls(numbers[groups], groups, buckets, lengths)

    def values(self, rarity: Floats) -> Floats:
        """TF-IDF, with each group scaled to its length."""
        values = rarity[self.buckets]
        norms = np.sqrt(np.bincount(self.groups, values**2, len(self.lengths)))
        scaled: Floats = values * (self.lengths / np.where(norms, norms, 1))[self.groups]
        return scaled


@dataclass(frozen=True)
class Linear:
    rarity: Floats  # zero for a bucket that training never filled
    weights: Floats  # [buckets, outputs]
    bias: Floats

    def logits(self, rows: Sequence[Sequence[Group]]) -> Floats:
        hashed = Hashed.of(rows, len(self.rarity))
        parts = hashed.values(self.rarity) * self.weights[hashed.buckets].T
        sums = [np.bincount(hashed.rows, part, len(rows)) for part in parts]
        logits: Floats = np.stack(sums, axis=-1) + self.bias
        return logits


@dataclass(frozen=True)
class WordModel:
    features: Features
    result: Linear
    order: Linear

    @classmethod
    def read(cls, folder: Path, features: Features) -> Self:
        arrays = load_file(folder / WORDS_FILE)
        result, order = (
            Linear(*(arrays[f"{part}.{name}"].astype(float) for name in Linear.__match_args__))
            for part in ("result", "order")
        )
        return cls(features, result, order)

    def logits(self, proposals: Sequence[Proposal]) -> Floats:
        """[proposals, two orders, outputs], the last output being the order's."""
        orders = [order for one in proposals for order in self.features(one)]
        result = self.result.logits([order.result for order in orders])
        first_is_new = self.order.logits([order.first_is_new for order in orders])
        return np.hstack([result, first_is_new]).reshape(len(proposals), 2, -1)
