import copy
import json
import math
import random
from dataclasses import asdict

import pytest

from tests.support.studies import NCT_ID, analysis, arm, measured, posted, row
from trialcast.domain.estimates import Z_95, Bound, Measure
from trialcast.sources.registry.results import MAX_RESULTS, posted_study

PAIN = row("", (5, 2), (4, 2))
PEOPLE = {"paramType": "COUNT_OF_PARTICIPANTS", "unitOfMeasure": "Participants"}
MONTHS = {"paramType": "MEDIAN", "dispersionType": "Full Range", "unitOfMeasure": "months"}


def results(*outcomes, **study):
    return posted_study(posted(*outcomes, **study)).results


def only(*rows, **outcome):
    (result,) = results(measured(*rows, **outcome))
    return result


def pairs(*outcomes, **study):
    return [(one.intervention, one.comparator) for one in results(*outcomes, **study)]


def test_a_posted_test_is_told_of_the_new_treatment_whichever_arm_its_estimate_has_on_top():
    result = only(PAIN, analyses=[analysis("<0.001", ("Mean Difference", 1, 0.45, 1.55))])
    assert (result.intervention, result.comparator, result.outcome) == (
        "Aspirin",
        "Placebo",
        "Pain",
    )
    assert (result.direction, result.computed, result.p_value) == ("lower", False, 0.001)
    assert (result.estimate, result.ci_lower, result.ci_upper) == (-1, -1.55, -0.45)
    assert (result.z, result.z_bound) == (pytest.approx(-3.56, abs=0.01), Bound.EXACT)
    assert (result.sample_size, result.phase, result.outcome_kind) == (200, "2/3", "primary")
    assert (result.nct_id, result.published) == (NCT_ID, "2015-06-01")
    assert result.population == "Knee Osteoarthritis"
    assert result.sentence.startswith("Pain was lower with Aspirin than with Placebo (4 against 5")


def test_an_estimate_unlike_the_arms_gap_is_left_out():
    result = only(
        row("", (5, 2), (4.99, 2)), analyses=[analysis("0.5", ("Difference", 0.2, -0.4, 0.8))]
    )
    assert (result.direction, result.estimate) == ("no_difference", None)


@pytest.mark.parametrize(
    ("dispersion", "values"),
    [
        ("Standard Deviation", [(5, 5), (3, 5)]),
        ("Standard Error", [(5, 0.5), (3, 0.5)]),
        ("95% Confidence Interval", [(5, 4.008, 5.992), (3, 2.008, 3.992)]),
    ],
)
def test_a_missing_test_is_computed_from_any_spread(dispersion, values):
    result = only(row("", *values), dispersionType=dispersion)
    assert (result.direction, result.computed) == ("lower", True)
    assert result.p_value == pytest.approx(0.00516, rel=0.02)
    assert "computed" in result.sentence


def test_counts_are_judged_by_their_denominators():
    result = only(row("", 40, 50), sizes=(100, 300), **PEOPLE)
    assert (result.direction, result.measure) == ("lower", Measure.RISK_RATIO)
    assert (result.estimate, result.sample_size) == (pytest.approx(0.4167), 400)


@pytest.mark.parametrize(
    "week", [row("Week 12 (n=50, 90)", 20, 20), row("Week 12", 20, 20, sizes=(50, 90))]
)
def test_a_row_may_have_denominators_of_its_own(week):
    result = only(week, **PEOPLE)
    assert (result.direction, result.sample_size, result.outcome) == ("lower", 140, "Pain: Week 12")


def test_the_last_time_is_judged_and_named_and_never_the_baseline():
    times = (
        row("Baseline", (4, 2), (6, 2)),
        row("Week 4", (5, 2), (5, 2)),
        row("Week 12", (5, 2), (4, 2)),
    )
    result = only(*times)
    assert (result.outcome, result.direction) == ("Pain: Week 12", "lower")
    assert only(*times, title="Pain at Weeks 4 and 12").outcome.endswith(": Week 12")
    assert results(measured(times[0])) == ()
    tests = [
        analysis("0.02", groupDescription="Week 12"),
        analysis("0.9", groupDescription="Week 4"),
    ]
    assert only(*times, analyses=tests).p_value == 0.02


def test_analyses_that_name_no_row_are_taken_in_turn_unless_their_estimates_forbid_it():
    times = row("Week 4", (5, 2), (3, 2)), row("Week 12", (5, 2), (4.7, 2))
    assert only(*times, analyses=[analysis("0.001"), analysis("0.3")]).p_value == 0.3
    turned = [analysis("0.3", ("Difference", -0.3)), analysis("0.001", ("Difference", -2))]
    assert only(*times, analyses=turned).direction == "no_difference"


def test_a_description_of_what_an_arm_did_not_get_keeps_its_not():
    outcome = measured(PAIN, groups=("Control Group", "Aspirin"))
    outcome["groups"][0]["description"] = "Did not receive any treatment."
    assert pairs(outcome, arms=()) == [("Aspirin", "Did not receive any treatment")]


def test_of_yes_and_no_the_yes_is_judged_and_a_scales_grades_are_not():
    result = only(row("No", 80, 50), row("Yes", 20, 50), title="Response", **PEOPLE)
    assert (result.outcome, result.direction) == ("Response: Yes", "higher")
    grades = row("Good", 20, 50), row("Fair", 40, 30), row("Poor", 40, 20)
    assert results(measured(*grades, **PEOPLE)) == ()


@pytest.mark.parametrize(
    "third", ["Total", "Crossed Over to Aspirin", "Aspirin (Open-label Extension)"]
)
def test_a_group_that_was_not_randomised_is_no_arm(third):
    groups = {"groups": ("Placebo", "Aspirin", third), "sizes": (100, 100, 30)}
    (result,) = results(measured(row("", (5, 2), (4, 2), (1, 2)), **groups))
    assert (result.intervention, result.comparator, result.sample_size) == (
        "Aspirin",
        "Placebo",
        200,
    )


def test_arms_are_named_by_what_they_were_given_and_keep_their_dose():
    assert pairs(measured(PAIN, groups=("Arm B", "Arm A"))) == [("Aspirin", "Placebo")]
    dosed = (
        arm("Aspirin 75 mg", "EXPERIMENTAL", "Aspirin"),
        arm("Placebo", "EXPERIMENTAL", "Placebo"),
    )
    assert pairs(measured(PAIN), arms=dosed) == [("Aspirin 75 mg", "Placebo")]


def test_a_group_that_is_called_only_by_its_dose_gets_its_drug():
    found = pairs(measured(PAIN, groups=("Placebo", "High Dose")))
    assert found == [("High Dose (Aspirin)", "Placebo")]


def test_each_dose_meets_the_placebo_of_its_own_part():
    groups = (
        "Part A: Placebo",
        "Part B: Placebo",
        "Part A: Aspirin 75 mg",
        "Part B: Aspirin 300 mg",
    )
    outcome = measured(row("", (5, 2), (9, 2), (4, 2), (8, 2)), groups=groups, sizes=[100] * 4)
    found = [(one.intervention, one.estimate) for one in results(outcome)]
    assert found == [("Aspirin 75 mg", -1), ("Aspirin 300 mg", -1)]


def test_kinds_of_people_are_not_arms():
    assert pairs(measured(PAIN, groups=("Aspirin: Healthy", "Placebo: Renal Impairment"))) == []
    markers = ("Aspirin CRP+", "Aspirin CRP-", "Placebo CRP+", "Placebo CRP-")
    assert pairs(measured(row("", *[(5, 2)] * 4), groups=markers, sizes=[50] * 4)) == []
    doses = ("Aspirin 75 mg", "Aspirin 300 mg")
    assert pairs(measured(PAIN, groups=doses), interventionModel="SEQUENTIAL") == []


def test_a_crossover_compares_treatments_by_its_own_tests_only():
    crossover = {"interventionModel": "CROSSOVER"}
    assert pairs(measured(PAIN), **crossover) == []
    tested = {"analyses": [analysis("0.01")], "sizes": (200, 200)}
    assert [one.sample_size for one in results(measured(PAIN, **tested), **crossover)] == [200]
    orders = ("Placebo Then Aspirin", "Aspirin Then Placebo")
    assert pairs(measured(PAIN, groups=orders, **tested), **crossover) == []


@pytest.mark.parametrize(
    "test",
    [
        analysis("<0.001", nonInferiorityType="NON_INFERIORITY"),
        analysis(
            "<0.001", ("Mean Difference", -0.4, -0.95, 0.15), pValueComment="For non-inferiority"
        ),
        analysis("0.04", statisticalMethod="t-test, 1 sided"),
        analysis("0.04", ("Mean Difference", -0.4, -0.85, 0.05)),
        analysis("<0.001", groupDescription="Change within each group"),
        analysis("<0.1"),
        analysis("<0.05", ("Mean Difference", -0.4, -0.95, 0.15)),
        analysis("0.07", pValueComment="Bonferroni"),
    ],
)
def test_only_a_two_sided_test_of_a_difference_makes_a_difference(test):
    result = only(row("", (5, 2), (4.6, 2)), analyses=[test])
    assert result.direction == "no_difference"
    assert -Z_95 < result.z < 0


def test_no_difference_is_computed_against_the_sponsors_own_null_test():
    test = analysis("0.89", nonInferiorityType="NON_INFERIORITY_OR_EQUIVALENCE")
    assert results(measured(PAIN, analyses=[test])) == ()


def test_a_limit_is_marked_where_nothing_gives_the_exact_z():
    for p, bound, z in (("<0.01", Bound.AT_LEAST, -2.576), (">0.05", Bound.AT_MOST, -1.96)):
        result = only(row("", 5, 4), analyses=[analysis(p)], **MONTHS)
        assert (result.z, result.z_bound) == (pytest.approx(z, abs=0.001), bound)


@pytest.mark.parametrize("median", [14, "NA"])
def test_a_low_hazard_is_a_long_survival(median):
    test = analysis("0.002", ("Hazard Ratio (HR)", 0.7, 0.56, 0.88))
    result = only(row("", 10, median), title="Overall Survival", analyses=[test], **MONTHS)
    assert (result.direction, result.estimate) == ("higher", 0.7)
    assert result.z > 3


def test_a_time_to_event_that_is_posted_as_counts_is_told_as_what_was_counted():
    result = only(row("", 40, 20), title="Time to First Stroke", **PEOPLE)
    assert (result.outcome, result.direction) == ("First Stroke", "lower")
    result = only(row("Deaths", 40, 20), title="Overall Survival", **PEOPLE)
    assert (result.outcome, result.direction) == ("Overall Survival", "higher")
    assert results(measured(row("", 40, 20), title="Overall Survival", **PEOPLE)) == ()


@pytest.mark.parametrize(
    ("outcome", "values", "direction"),
    [
        ({"title": "Change From Baseline in Weight"}, (-1, -3), "lower"),
        ({"title": "Weight Loss"}, (1, 3), "higher"),
        ({"title": "Weight Loss"}, (-1, -3), "higher"),
        (
            {"title": "Change in Weight", "description": "Found as baseline minus week 12."},
            (1, 3),
            "lower",
        ),
    ],
)
def test_a_change_is_told_from_a_reduction(outcome, values, direction):
    result = only(row("", *((value, 2) for value in values)), **outcome)
    assert result.direction == direction
    assert result.estimate * result.z > 0


def test_no_numbers_or_no_randomisation_give_no_result():
    assert results(measured(row("", "NA", (4, 2)))) == ()
    assert results(measured(row("", 0, 0), **PEOPLE)) == ()
    assert results(measured(PAIN, sizes=(0, 100))) == ()
    assert results(measured(PAIN), allocation="NON_RANDOMIZED") == ()


def test_a_study_gives_few_results_and_its_primary_ones_first():
    many = [measured(PAIN, title=f"Score {at}", type="SECONDARY") for at in range(80)]
    found = results(*many, measured(PAIN))
    assert len(found) == MAX_RESULTS
    assert found[0].outcome_kind == "primary"


def test_a_study_tells_its_reports_and_its_treatments_other_names():
    record = posted(measured(PAIN))
    protocol = record["protocolSection"]
    kinds = {"1": "BACKGROUND", "2": "RESULT", "3": "DERIVED"}
    protocol["referencesModule"] = {
        "references": [{"pmid": p, "type": t} for p, t in kinds.items()]
    }
    protocol["armsInterventionsModule"]["interventions"][0]["otherNames"] = ["ASA"]
    browse = {"meshes": [{"term": "Aspirin"}], "ancestors": [{"term": "Salicylates"}]}
    study = posted_study(record | {"derivedSection": {"interventionBrowseModule": browse}})
    assert (study.pmids, study.other_names) == (("2", "3"), (("Aspirin", "ASA"),))
    assert (study.mesh_terms, study.mesh_classes) == (("Aspirin",), ("Salicylates",))
    assert study.background == "Relief of Knee Pain in Winter. We test aspirin"
    assert (study.revised, study.enrolment) == ("2015-06-01", 200)


def _places(value):
    children = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in children:
        yield value, key
        if isinstance(child, dict | list):
            yield from _places(child)


def test_no_record_raises_or_gives_numbers_that_disagree():
    rng = random.Random(0)
    hazard = analysis("0.002", ("Hazard Ratio", 0.7, 0.56, 0.88), ciPctValue="90")
    whole = posted(
        measured(PAIN, analyses=[analysis("0.01", ("Mean Difference", 1, 0.2, 1.8))]),
        measured(row("", 10, 14), title="Survival", analyses=[hazard], **MONTHS),
        measured(
            row("", 40, 20),
            title="Stroke",
            analyses=[analysis(None, ("Odds Ratio", 0.4, 0.2, 0.7))],
            **PEOPLE,
        ),
        measured(
            row("", (9, 7, 11), (5, 4, 6)),
            title="Titre",
            paramType="GEOMETRIC_MEAN",
            dispersionType="95% Confidence Interval",
        ),
    )
    odd = [
        None,
        [],
        {},
        [None],
        True,
        0,
        -1,
        1e308,
        math.nan,
        10**400,
        *"0 -5 1 1e29 1e-29 0.5 99.999 NA ( \0".split(" "),
        "",
        "\ud800",
    ]
    found = 0
    for _ in range(1_000):
        record = copy.deepcopy(whole)
        for holder, key in rng.sample(list(_places(record)), 6):
            holder[key] = rng.choice(odd)
        for result in posted_study(record).results:
            found += 1
            stored = json.dumps(asdict(result), allow_nan=False, ensure_ascii=False).encode()
            assert b"\\u0000" not in stored
            if result.direction != "no_difference":
                assert result.z * (1 if result.direction == "higher" else -1) > 1.959
            elif result.z is not None:
                assert abs(result.z) < 1.961
    assert found > 1_000
    assert posted_study([1]).nct_id == ""


def test_the_outcomes_of_a_huge_study_are_read_up_to_a_limit():
    huge = measured(*[row("Baseline", (5, 2), (4, 2))] * 200)
    pain, fever = (measured(row("", (5, 2), (4, 2)), title=name) for name in ("Pain", "Fever"))
    for count, outcomes in ((30, ["Pain", "Fever"]), (40, ["Pain"])):
        found = posted_study(posted(pain, *[huge] * count, fever)).results
        assert [one.outcome for one in found] == outcomes


@pytest.mark.parametrize("title", ["", " ", ".", "-"])
def test_an_outcome_with_no_name_gives_no_result(title):
    found = results(measured(PAIN, title=title), measured(PAIN))
    assert [one.outcome for one in found] == ["Pain"]
