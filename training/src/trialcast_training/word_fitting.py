"""Fitting the word model that is stacked with the network."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from trialcast.domain.labels import DIRECTIONS
from trialcast.domain.proposals import LabelledProposal, Proposal
from trialcast.errors import InputError
from trialcast.inference.calibration import Floats
from trialcast.inference.terms import TERMS_FILE, Terms
from trialcast.inference.word_model import WORDS_FILE, WordModel, buckets_of, features
from trialcast_training.metrics import classes_of
from trialcast_training.recipe import Words

_TERMS_FOLDER = Path(__file__).parent


def fit_word_model(labelled: Sequence[LabelledProposal], settings: Words) -> WordModel:
    truth = classes_of(one.result for one in labelled)
    if len(set(truth)) < len(DIRECTIONS):
        raise InputError("the training prompts must include each of the three results")
    proposals = [one.proposal for one in labelled]
    terms = Terms.read(_TERMS_FOLDER)
    rarity = _rarity(proposals, terms, settings.buckets)
    written = _matrix(proposals, terms, rarity)
    swapped = _matrix([proposal.swapped() for proposal in proposals], terms, rarity)
    regression = {"C": settings.inverse_regularisation, "max_iter": 500}
    result = LogisticRegression(**regression).fit(written, truth)
    order = LogisticRegression(**regression).fit(
        sparse.vstack([swapped, written]), np.repeat([0, 1], len(proposals))
    )
    weights = np.vstack([result.coef_, order.coef_]).T
    return WordModel(terms, rarity, weights, np.concatenate([result.intercept_, order.intercept_]))


def write_word_model(model: WordModel, folder: Path) -> None:
    arrays = {"rarity": model.rarity, "weights": model.weights, "bias": model.bias}
    halved = {name: np.ascontiguousarray(array, np.float16) for name, array in arrays.items()}
    save_file(halved, folder / WORDS_FILE)
    shutil.copyfile(_TERMS_FOLDER / TERMS_FILE, folder / TERMS_FILE)


def _rarity(proposals: Sequence[Proposal], terms: Terms, size: int) -> Floats:
    """Inverse document frequency; zero for a term that training never saw."""
    counts = np.zeros(size)
    for proposal in proposals:
        both_orders = buckets_of(proposal, terms, size) + buckets_of(
            proposal.swapped(), terms, size
        )
        counts[np.concatenate(both_orders)] += 1
    return np.where(counts > 0, np.log((1 + len(proposals)) / (1 + counts)) + 1, 0)


def _matrix(proposals: Sequence[Proposal], terms: Terms, rarity: Floats) -> sparse.csr_matrix:
    buckets, values = zip(
        *(features(proposal, terms, rarity) for proposal in proposals), strict=True
    )
    rows = np.repeat(np.arange(len(proposals)), [len(row) for row in buckets])
    entries = (np.concatenate(values), (rows, np.concatenate(buckets)))
    return sparse.csr_matrix(entries, shape=(len(proposals), len(rarity)))
