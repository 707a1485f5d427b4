"""Fitting the word model that is stacked with the network."""

import random
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from trialcast.domain.labels import DIRECTIONS
from trialcast.domain.proposals import LabelledProposal, Proposal
from trialcast.errors import InputError
from trialcast.inference.calibration import OUTPUTS, Floats
from trialcast.inference.terms import TERMS_FILE, Terms
from trialcast.inference.word_model import WORDS_FILE, WordModel, buckets_of, scaled
from trialcast_training.metrics import classes_of
from trialcast_training.pretraining import Examples, article_claims
from trialcast_training.recipe import Words

_TERMS_FOLDER = Path(__file__).parent

_Buckets = list[np.typing.NDArray[np.int64]]


def mined_proposals(snapshot: Examples, most_examples: int, seed: int) -> list[LabelledProposal]:
    """Claims from a random share of the articles, so that memory does not grow with the corpus."""
    generator, share = random.Random(seed), most_examples / max(snapshot.count(), 1)
    found = []
    for background, examples in groupby(snapshot.examples(), lambda example: example.background):
        if background and generator.random() < share:
            for claim in article_claims(list(examples), generator):
                with suppress(InputError):  # a part that is only punctuation
                    proposal = Proposal(
                        intervention=claim.first_arm,
                        comparator=claim.second_arm,
                        outcome=claim.outcome,
                    )
                    found.append(LabelledProposal(proposal, claim.direction, ""))
    return found


def fit_word_model(
    labelled: Sequence[LabelledProposal], mined: Sequence[LabelledProposal], settings: Words
) -> WordModel:
    if len({one.result for one in labelled}) < len(DIRECTIONS):
        raise InputError("the training prompts must include each of the three results")
    terms, size = Terms.read(_TERMS_FOLDER), settings.buckets
    proposals = [one.proposal for one in labelled]
    orders = [buckets_of(p, terms, size) for p in (*map(Proposal.swapped, proposals), *proposals)]
    # The background only tells the arms apart, so leaving it out cannot shift the results.
    bare = (replace(one.proposal, background="") for one in (*labelled, *mined))
    results = [buckets_of(proposal, terms, size) for proposal in bare]
    rarity = _rarity(orders + results[len(labelled) :], size)
    known = rarity > 0
    regression = {"C": settings.inverse_regularisation, "max_iter": 500, "tol": 2e-4}

    # Mined claims say "no difference" at another rate, which their own column absorbs.
    is_mined = np.repeat([False, True], [len(labelled), len(mined)])
    result = LogisticRegression(**regression).fit(
        sparse.hstack([_matrix(results, rarity)[:, known], 2.0 * is_mined[:, None]]),
        classes_of(one.result for one in (*labelled, *mined)),
        sample_weight=np.where(is_mined, settings.mined_weight, 1),
    )
    order = LogisticRegression(**regression).fit(
        _matrix(orders, rarity)[:, known],
        np.repeat([0, 1], len(labelled)),
    )
    weights = np.zeros((size, OUTPUTS))
    weights[known] = np.vstack([result.coef_[:, :-1], order.coef_]).T
    return WordModel(terms, rarity, weights, np.concatenate([result.intercept_, order.intercept_]))


def write_word_model(model: WordModel, folder: Path) -> None:
    arrays = {"rarity": model.rarity, "weights": model.weights, "bias": model.bias}
    halved = {name: np.ascontiguousarray(array, np.float16) for name, array in arrays.items()}
    save_file(halved, folder / WORDS_FILE)
    shutil.copyfile(_TERMS_FOLDER / TERMS_FILE, folder / TERMS_FILE)


def _rarity(rows: Sequence[_Buckets], size: int) -> Floats:
    """Inverse document frequency; zero for a bucket that training never filled."""
    counts = np.bincount(np.concatenate([group for row in rows for group in row]), minlength=size)
    return np.where(counts > 0, np.log((1 + len(rows)) / (1 + counts.clip(max=len(rows)))) + 1, 0)


def _matrix(rows: Sequence[_Buckets], rarity: Floats) -> sparse.csr_matrix:
    buckets, values = zip(*(scaled(row, rarity) for row in rows), strict=True)
    numbers = np.repeat(np.arange(len(rows)), [len(row) for row in buckets])
    entries = (np.concatenate(values), (numbers, np.concatenate(buckets)))
    return sparse.csr_matrix(entries, shape=(len(rows), len(rarity)))
