"""Earlier trials and the sample size, with the bundled version and with one of format 1."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.compatibility.freeze import RELEASES
from tests.support.wordings import TYPOGRAPHY
from trialcast import Direction, Proposal
from trialcast.domain.estimates import Z_95, Bound
from trialcast.domain.manifest import BUNDLED_FORECASTER
from trialcast.domain.results import Result, Source
from trialcast.evidence.earlier.in_memory import ResultsInMemory
from trialcast.models.forecaster.forecaster import Forecaster
from trialcast.models.forecaster.learnt import Learnt
from trialcast.models.forecaster.modest_effects import with_modest_effects
from trialcast.models.forecaster.power import EFFECTS, belief_of, power_at
from trialcast.models.forecaster.prior import Priors

PLANNED = Proposal(
    intervention="velotrexin",
    comparator="placebo",
    outcome="pain score",
    population="adults with knee osteoarthritis",
    sample_size=500,
)
FOLDERS = {"bundled": BUNDLED_FORECASTER, "format 1": RELEASES / "0.1.0" / "word_model"}


@pytest.fixture(scope="module")
def bundled():
    return Forecaster(BUNDLED_FORECASTER)


@pytest.fixture(scope="module", params=FOLDERS)
def forecaster(request):
    return Forecaster(FOLDERS[request.param])


def trial(number, z, source=Source.REGISTRY, **changes):
    direction = "no_difference" if abs(z) < Z_95 else "lower" if z < 0 else "higher"
    ids = {"nct_id": f"NCT9{number:07}"} if source is Source.REGISTRY else {"pmid": f"9{number:08}"}
    fields = {name: getattr(PLANNED, name) for name in ("intervention", "comparator", "outcome")}
    fields |= {"population": PLANNED.population, "sample_size": 500 + number, "published": "2015"}
    return Result(direction=Direction(direction), z=z, source=source, **ids | fields | changes)


def five(z, source=Source.REGISTRY, **changes):
    return [trial(number, z + (number - 2) / 10, source, **changes) for number in range(5)]


def after(forecaster, results, proposal=PLANNED, **changes):
    proposal = replace(proposal, **changes)
    earlier = ResultsInMemory(results).earlier_trials(proposal)
    return forecaster.forecast([proposal], earlier=[earlier])[0]


def test_power_is_the_textbooks():
    """With no effect 5% of trials find one, and 80% do where z is expected to be 2.8."""
    half = np.abs(EFFECTS - 0.5).argmin()
    power = power_at(np.array((2 * 2.8016 / EFFECTS[half]) ** 2))
    assert power[len(EFFECTS) // 2] == pytest.approx([0.025, 0.95, 0.025], abs=1e-4)
    assert power[half, 2] == pytest.approx(0.8, abs=1e-3)


@pytest.mark.parametrize("source", Source)
@pytest.mark.parametrize(
    ("z", "result", "least"), [(-5, "lower", 0.75), (0, "no_difference", 0.7), (5, "higher", 0.6)]
)
def test_five_like_trials_decide_the_forecast(bundled, source, z, result, least):
    forecast = after(bundled, five(z, source))
    assert getattr(forecast, f"p_{result}") >= least
    assert (forecast.result, forecast.basis) == (result, "earlier_trials")
    assert [0 < one.weight <= 1 for one in forecast.evidence] == [True] * 5
    assert forecast.p_benefit == forecast.p_lower


@pytest.mark.parametrize("source", Source)
def test_five_trials_of_harm_leave_little_hope_even_with_no_population(bundled, source):
    forecast = after(bundled, five(5, source), population="")
    assert forecast.p_higher >= 0.6
    assert forecast.p_lower < 0.1


def test_the_prior_is_the_answer_without_them(forecaster):
    alone, pooled = after(forecaster, []), after(forecaster, five(5))
    assert pooled.prior == alone.prior
    assert (alone.p_lower, alone.p_higher) == (alone.prior.p_lower, alone.prior.p_higher)
    assert alone.basis == "base_rate"
    assert pooled.p_higher > alone.p_higher


def test_a_real_effect_shows_more_surely_in_a_larger_trial(bundled):
    forecast = after(bundled, five(-5))
    curve = {one.sample_size: one.p_lower for one in forecast.by_size}
    assert list(curve.values()) == sorted(curve.values())
    assert curve[16] < curve[600] - 0.4
    assert after(bundled, five(-5), sample_size=16).p_lower == pytest.approx(curve[16])


@pytest.mark.parametrize("learnt", [False, True])
def test_a_run_of_near_misses_is_a_modest_effect_that_a_large_trial_will_find(learnt):
    forecaster = Forecaster(BUNDLED_FORECASTER)
    zs = [-3.4, -0.6, -1.7, -1.2, -2.5, -0.4, -1.8, -1.4, -4.1, -0.9]
    results = [trial(number, z, sample_size=300 + number) for number, z in enumerate(zs)]
    forecaster.learnt = Learnt().adding(f"nct:{one.nct_id}" for one in results if learnt)
    usual, large = (after(forecaster, results, sample_size=size) for size in (300, 10_000))
    assert 0.25 < usual.p_lower < 0.55  # three of the ten found it
    assert large.p_lower > 0.8
    aimless = [
        replace(one, z=z / 2 * (-1) ** at)
        for at, (one, z) in enumerate(zip(results, zs, strict=True))
    ]
    assert after(forecaster, aimless, sample_size=10_000).p_no_difference > 0.6


@settings(max_examples=30)
@given(st.floats(0, 1), st.floats(0, 1), st.floats(-5, 2), st.integers(10, 50_000))
def test_room_for_modest_effects_leaves_the_usual_chance_of_a_difference(
    bundled, real, higher, centre, size
):
    beliefs = belief_of(np.array([real]), np.array([higher]), np.full((1, 2), centre), 0.6)
    priors = Priors(beliefs, np.array([size]), np.ones(1))
    seen = bundled.seen([PLANNED], [ResultsInMemory(five(2)).earlier_trials(PLANNED)])
    roomy, power = with_modest_effects(priors, seen), priors.power([None])
    assert roomy.beliefs.min() >= 0
    assert roomy.beliefs.sum() == pytest.approx(1)
    assert roomy.chances(power)[0, 1] == pytest.approx(priors.chances(power)[0, 1], abs=1e-4)


@pytest.mark.parametrize("typeset", TYPOGRAPHY.values(), ids=TYPOGRAPHY)
def test_typography_moves_no_number_and_loses_no_earlier_trial(forecaster, typeset):
    asked = {
        "intervention": "roflumilast 500 mcg once-daily",
        "comparator": "matching placebo",
        "outcome": "patient's flare-ups of COPD",
        "population": "ex-smokers with airflow limitation",
    }
    results = five(-3, **asked)
    background = "A double-blind trial of roflumilast"
    clean = after(forecaster, results, **asked, background=background)
    assert len(clean.evidence) == 5
    pasted = {name: typeset(text) for name, text in asked.items()}
    pasted["background"] = typeset(background).removesuffix(".")
    assert after(forecaster, results, **pasted) == clean


def test_the_largest_trial_can_find_nothing(bundled):
    assert after(bundled, [], sample_size=1_000_000).p_no_difference > 0.1


def test_another_drugs_trials_do_not_move_it(bundled):
    assert after(bundled, five(5, intervention="qorbanide")).p_lower == after(bundled, []).p_lower


def test_a_trials_outcomes_count_as_one_trial(bundled):
    one = trial(1, 4)
    weeks = [replace(one, outcome=f"pain score at week {week}") for week in (2, 4, 8)]
    together, separate = after(bundled, weeks), after(bundled, five(4)[:3])
    assert together.p_higher <= after(bundled, [one]).p_higher + 0.01 < separate.p_higher


def test_a_result_with_no_numbers_or_only_a_bound_still_counts(bundled):
    alone = after(bundled, []).p_higher
    for changes in ({"z": None}, {"z": 3.29, "z_bound": Bound.AT_LEAST}):
        assert after(bundled, [replace(one, **changes) for one in five(4)]).p_higher > alone + 0.3


def test_its_own_result_and_later_ones_are_left_out(bundled):
    results, alone = [trial(1, 6)], after(bundled, []).p_higher
    assert after(bundled, results).p_higher > alone
    assert after(bundled, results, nct_id=results[0].nct_id).p_higher == alone
    earlier = after(bundled, results, evidence_before="2001")
    assert earlier.p_higher == alone
    assert "its prior may reflect them" in " ".join(earlier.warnings)


def test_a_trial_that_the_model_has_learnt_weighs_less_and_is_named():
    forecaster, result = Forecaster(BUNDLED_FORECASTER), trial(1, 6)
    new = after(forecaster, [result])
    forecaster.learnt = Learnt().adding([f"nct:{result.nct_id}"])
    assert 0 < after(forecaster, [result]).evidence[0].weight < new.evidence[0].weight
    assert result.nct_id in " ".join(after(forecaster, [], nct_id=result.nct_id).warnings)


@pytest.mark.parametrize(("outcome", "better"), [("pain score", "higher"), ("zentase", "")])
def test_the_good_direction_is_the_users_or_unknown(bundled, outcome, better):
    forecast = after(bundled, [], outcome=outcome, better=better)
    assert forecast.p_benefit == (forecast.p_higher if better else None)


@settings(max_examples=15)
@given(st.lists(st.floats(-50, 50), max_size=4), st.none() | st.integers(2, 10**7))
def test_the_swap_is_exact_at_every_step(forecaster, zs, size):
    results = [trial(number, z) for number, z in enumerate(zs)]
    one = after(forecaster, results, sample_size=size)
    other = after(forecaster, results, PLANNED.swapped(), sample_size=size)
    for mine, theirs in zip(
        (one, one.prior, *one.by_size), (other, other.prior, *other.by_size), strict=True
    ):
        assert (mine.p_lower, mine.p_higher) == (theirs.p_higher, theirs.p_lower)
        assert mine.p_lower + mine.p_no_difference + mine.p_higher == pytest.approx(1)
    chances = {result: getattr(one, f"p_{result}") for result in Direction}
    assert chances[one.result] == max(chances.values())
