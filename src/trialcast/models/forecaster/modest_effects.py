"""Room in a belief for effects that a trial of the usual size often misses.

Which result came out cannot tell these from a mix of no effect and a clear one, so the prior has
hardly any, and would take a run of near misses for proof that there is none. Several trials'
numbers can tell them apart. Without those the room is not made: designers give a modest effect a
larger trial, so on its own it makes forecasts at the planned size worse.
"""

from dataclasses import replace

import numpy as np

from trialcast.domain.estimates import ALPHA
from trialcast.models.forecaster.pooling import PoolingWeights, Seen
from trialcast.models.forecaster.power import EFFECTS, belief_of, power_near
from trialcast.models.forecaster.prior import Priors

# Chosen on the z-scores posted in 2013.
_Z_AT_THE_USUAL_SIZE = 1.7
_SPREAD = 0.6
_MOST_OF_THE_ROOM = 0.6
_TRIALS_THAT_TELL = 2
_TINY = 1e-12
_UNCROWDED = PoolingWeights(crowding=0)


def with_modest_effects(priors: Priors, seen: Seen) -> Priors:
    """The chance of a difference at the usual sizes stays as it was."""
    if not len(seen.proposal):
        return priors
    beliefs, usual, none = priors.beliefs, priors.usual_sizes, EFFECTS == 0
    real = beliefs[:, ~none].sum(axis=1) + _TINY
    clear = beliefs * ~none / real[:, None]
    centres = np.log(_Z_AT_THE_USUAL_SIZE * 2 / np.sqrt(usual))[:, None].repeat(2, axis=1)
    modest = belief_of(np.ones_like(real), clear[:, EFFECTS > 0].sum(axis=1), centres, _SPREAD)
    found = 1 - power_near(usual, priors.size_spreads)[..., 1]
    of_clear, of_modest = ((found * one).sum(axis=1) - ALPHA for one in (clear, modest))
    # A modest effect shows as often as this mix of a clear one and none, so it can replace that.
    mix = (of_modest / np.maximum(of_clear, _TINY)).clip(_TINY, 1 - _TINY)
    replaced = mix[:, None] * clear + (1 - mix[:, None]) * none
    room = np.minimum(real / mix, beliefs[:, none][:, 0] / (1 - mix)) * (of_clear > of_modest)
    trials = np.bincount(seen.proposal, _UNCROWDED.weights(seen, as_new=True), len(beliefs))
    taken = room * _MOST_OF_THE_ROOM * -np.expm1(-((trials / _TRIALS_THAT_TELL) ** 2))
    return replace(priors, beliefs=beliefs + taken[:, None] * (modest - replaced))
