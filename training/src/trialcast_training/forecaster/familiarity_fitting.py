"""Fitting the check for text that is unlike the training data."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

from trialcast.domain.proposals import Proposal
from trialcast.models.encoding import Encoder
from trialcast.models.forecaster.familiarity import (
    FAMILIARITY_FILE,
    WORD_BUCKETS,
    Familiarity,
    word_buckets,
)

FALSE_ALARMS = 0.01  # of real proposals that come with no background

_LIMIT = 4  # no one token may decide


def fit_familiarity(
    encoder: Encoder, training: Sequence[Proposal], validation: Sequence[Proposal]
) -> Familiarity:
    texts = _texts(training)
    tokens = [token for text in texts for token in encoder.tokens(text)]
    counts = np.bincount(tokens, minlength=encoder.tokenizer.get_vocab_size()) + 0.5
    # A vocabulary lists its words from the commonest down, so Zipf's law stands in for English.
    # Single characters and reserved tokens come before them, and say nothing either way.
    vocabulary = encoder.tokenizer.get_vocab()
    is_word = np.zeros(len(counts), bool)
    is_word[[i for token, i in vocabulary.items() if len(token) > 1 and token[-1].isalpha()]] = True
    english = 1 / (np.cumsum(is_word) + 2)
    odds = (counts / counts[is_word].sum()) / (english / english[is_word].sum())
    log_odds = np.where(is_word, np.log(odds).clip(-_LIMIT, _LIMIT), 0)
    # Other scripts arrive as single characters that training never met.
    log_odds[~is_word & (counts < 1)] = -_LIMIT
    known_words = np.zeros(WORD_BUCKETS, np.uint8)
    known_words[list(word_buckets(" ".join(texts)))] = 1
    unset = Familiarity(log_odds, 0, known_words)
    scores = [unset.score(encoder.proposal(replace(p, background="")).tokens) for p in validation]
    return replace(unset, threshold=float(np.quantile(scores, FALSE_ALARMS)))


def with_words_of(familiarity: Familiarity, proposals: Sequence[Proposal]) -> Familiarity:
    known_words = familiarity.known_words.copy()
    known_words[list(word_buckets(" ".join(_texts(proposals))))] = 1
    return replace(familiarity, known_words=known_words)


def _texts(proposals: Sequence[Proposal]) -> set[str]:
    return {
        text
        for one in proposals
        for text in (one.background, one.intervention, one.comparator, one.outcome)
    }


def write_familiarity(familiarity: Familiarity, folder: Path) -> None:
    arrays: dict[str, NDArray[np.generic]] = {
        "log_odds": familiarity.log_odds.astype(np.float16),
        "threshold": np.array([familiarity.threshold]),
        "known_words": np.packbits(familiarity.known_words),
    }
    save_file(arrays, folder / FAMILIARITY_FILE)
