"""Fitting a version's settings on lessons that its network and word model were kept from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trialcast.domain.matches import EarlierTrials
from trialcast.evidence.earlier.in_memory import ResultsInMemory
from trialcast.models.calibration import Floats, HitRates
from trialcast.models.forecaster.answers import is_reversed
from trialcast.models.forecaster.forecaster import Forecaster, ForecasterSettings
from trialcast.models.forecaster.modest_effects import with_modest_effects
from trialcast_training.forecaster.hindcast import as_planned
from trialcast_training.forecaster.lessons import Lesson, Origin
from trialcast_training.forecaster.pooling_fitting import fit_pooling
from trialcast_training.forecaster.prior_fitting import fit_prior, lesson_weights
from trialcast_training.metrics import Classes, classes_of

USUAL_PULL = 6

_HIT_RATE_BANDS = 8
_TRIALS_FOR_NEW_HIT_RATES = 400  # with fewer, a parent's are the better guess


def calibrated(
    forecaster: Forecaster,
    held_back: Sequence[Lesson],
    every: Sequence[Lesson],
    pull: float = USUAL_PULL,
) -> ForecasterSettings:
    """Starts from the forecaster's own settings. `every` lesson may be an earlier trial."""
    if not held_back:
        return forecaster.settings
    read = forecaster.read([one.proposal for one in held_back])
    prior = fit_prior(held_back, read, forecaster.settings.prior, pull)
    forecaster.settings = forecaster.settings.model_copy(update={"prior": prior})

    library = library_of(every)
    earlier = [
        library.earlier_trials(as_planned(one))
        if one.origin is Origin.REGISTRY
        else EarlierTrials()
        for one in held_back
    ]
    seen = forecaster.seen(read.asked, earlier)
    priors = with_modest_effects(forecaster.priors(read), seen)
    power = priors.power([one.proposal.sample_size for one in held_back])
    truth = classes_of(
        one.direction.opposite if is_reversed(one.proposal) else one.direction for one in held_back
    )
    of_result, weights = power[np.arange(len(truth)), :, truth], lesson_weights(held_back)
    weights *= (USUAL_PULL / pull) ** 0.5  # its own pull is fixed, so the lessons count for less
    pooling = fit_pooling(priors.beliefs, seen, of_result, weights, forecaster.settings.pooling)

    pooled = replace(priors, beliefs=pooling.updated(priors.beliefs, seen))
    is_real = np.array([one.origin is not Origin.TEXTBOOK for one in held_back])
    rates = forecaster.settings.hit_rates
    if is_real.any() and (
        not rates or len({one.trial for one in held_back}) >= _TRIALS_FOR_NEW_HIT_RATES
    ):
        rates = hit_rates(truth[is_real], pooled.chances(power)[is_real])
    return forecaster.settings.model_copy(update={"pooling": pooling, "hit_rates": rates})


def library_of(lessons: Sequence[Lesson]) -> ResultsInMemory:
    links = {(one.trial, name) for one in lessons for name in one.names if name != one.trial}
    return ResultsInMemory((one.result for one in lessons if one.result), links)


def hit_rates(truth: Classes, probabilities: Floats) -> HitRates:
    given, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    bands = [band for band in np.array_split(given.argsort(), _HIT_RATE_BANDS) if len(band)]
    return HitRates(
        edges=tuple(given[band[0]] for band in bands[1:]),
        shares_right=tuple(right[band].mean() for band in bands),
    )
