"""One proposal's numbers as the forecast that a user reads."""

import math
from dataclasses import asdict, dataclass, replace

from trialcast.domain.advice import AdviserWeights, Opinion
from trialcast.domain.citations import Citation
from trialcast.domain.labels import DIRECTIONS, Direction
from trialcast.domain.matches import EarlierTrials, Match
from trialcast.domain.proposals import Advice, Basis, Chances, ChancesAtSize, Forecast, Proposal
from trialcast.domain.typography import as_typed
from trialcast.models.calibration import Floats, likeliest
from trialcast.models.forecaster.facts import Facts
from trialcast.models.forecaster.known_effects import Kind

SIZES_SHOWN = (16, 25, 40, 60, 100, 160, 250, 400, 600, 1000, 1600, 2500, 4000, 6000, 10_000)

# The answer rests on earlier trials if they weigh this much, or move a probability this far.
_WEIGHT_THAT_COUNTS = 0.5
_MOVE_THAT_COUNTS = 0.1
_NOT_KNOWN = (Kind.UNLISTED, Kind.UNKNOWN)


@dataclass(frozen=True, slots=True, kw_only=True)
class Steps:
    """The chances are of the arms in alphabetical order."""

    prior: Floats
    final: Floats
    by_size: Floats
    usual_size: float
    weights: Floats  # of each match
    trials_weighed: float  # counting in full those that the prior has learnt
    arms_are_alike: bool


def is_reversed(proposal: Proposal) -> bool:
    return as_typed(proposal.intervention) > as_typed(proposal.comparator)


def answer(
    asked: Proposal, facts: Facts, steps: Steps, earlier: EarlierTrials, version: str
) -> Forecast:
    def as_asked(chances: Floats) -> Floats:
        if steps.arms_are_alike or facts.known.kind is Kind.IDENTICAL:
            return (chances + chances[..., ::-1]) / 2
        return chances[..., ::-1] if is_reversed(asked) else chances

    final = as_asked(steps.final)
    hoped = DIRECTIONS[facts.outcome.hope + 1] if facts.outcome.hope else None
    better = Direction(asked.better) if asked.better else hoped
    cited = map(_cited, earlier.matches, steps.weights.tolist())
    by_size = zip(SIZES_SHOWN, as_asked(steps.by_size).tolist(), strict=True)
    return Forecast(
        result=likeliest(final),
        p_lower=float(final[0]),
        p_no_difference=float(final[1]),
        p_higher=float(final[2]),
        model_version=version,
        evidence=tuple(sorted(cited, key=lambda citation: -citation.weight)),
        evidence_note=earlier.note,
        prior=Chances(*as_asked(steps.prior).tolist()),
        basis=_basis(facts, steps),
        better=better,
        p_benefit=float(final[DIRECTIONS.index(better)]) if better else None,
        usual_size=round(steps.usual_size),
        by_size=tuple(ChancesAtSize(size, *chances) for size, chances in by_size),
    )


def advised(
    forecast: Forecast, without: Forecast, opinion: Opinion, weights: AdviserWeights
) -> Forecast:
    """Hit rates were measured without an adviser, so it has none."""
    advice = Advice(
        **asdict(weights),
        unverified_reason=opinion.reason,
        said=Chances(*opinion.chances),
        without=Chances(without.p_lower, without.p_no_difference, without.p_higher),
    )
    return replace(forecast, adviser=advice, hit_rate=None)


def unadvised(forecast: Forecast, cause: str) -> Forecast:
    warning = f"The adviser gave no usable reply: {cause}. This forecast is made without it."
    return replace(forecast, warnings=(*forecast.warnings, warning))


def _basis(facts: Facts, steps: Steps) -> Basis:
    moved = abs(steps.final - steps.prior).max()
    if steps.trials_weighed >= _WEIGHT_THAT_COUNTS or moved >= _MOVE_THAT_COUNTS:
        return Basis.EARLIER_TRIALS
    return Basis.BASE_RATE if facts.known.kind in _NOT_KNOWN else Basis.KNOWN_EFFECT


def _cited(match: Match, weight: float) -> Citation:
    size = match.citation.sample_size
    if (
        match.z is None
        or not size
        or (match.z_is_bound and match.citation.direction == "no_difference")
    ):
        return replace(match.citation, weight=weight)
    error = 2 / math.sqrt(size)
    return replace(match.citation, weight=weight, effect=match.z * error, effect_error=error)
