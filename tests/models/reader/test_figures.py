import json
import random

import pytest

from tests.support.literature import jats_section, jats_xml
from tests.support.studies import analysis, measured, posted, row
from trialcast.domain.proposals import Proposal
from trialcast.errors import InputError
from trialcast.models.reader import BUNDLED_READER, Reader
from trialcast.sources.reports.files import parse_report

METHODS = (
    "We randomly assigned 200 adults with migraine to zentamab (n = 100) or placebo (n = 100)."
)
ARMS = [
    f"{arm}_{name}"
    for arm in ("intervention", "comparator")
    for name in ("events", "size", "mean", "sd")
]
EFFECT = ["estimate", "ci_lower", "ci_upper", "p_value"]


@pytest.fixture(scope="module")
def reader():
    return Reader(BUNDLED_READER)


def table(*rows, caption="Outcomes", note=""):
    head, *body = ("<tr>" + "".join(f"<td>{cell}</td>" for cell in one) + "</tr>" for one in rows)
    return (
        f"<table-wrap><label>Table 2</label><caption><p>{caption}</p></caption><table>"
        f"<thead>{head}</thead><tbody>{''.join(body)}</tbody></table>"
        f"<table-wrap-foot><p>{note}</p></table-wrap-foot></table-wrap>"
    )


def report(*results, methods=METHODS):
    content = jats_xml(
        abstract={"Methods": methods},
        body=jats_section("Results", *results),
        title="Zentamab for migraine: a randomised trial",
    )
    return parse_report(content, "report")


def read(reader, article, outcome, arms=("zentamab", "placebo")):
    question = Proposal(intervention=arms[0], comparator=arms[1], outcome=outcome)
    return reader.read(article, [question])[0]


def given(reading, names):
    return [value for name in names if (value := getattr(reading, name)) is not None]


HEAD = ("", "Placebo (n = 100)", "Zentamab (n = 100)", "P")
PAIN = "Pain was lower with zentamab than with placebo"


@pytest.mark.parametrize(
    ("results", "outcome", "numbers", "derived"),
    [
        (
            ["Nausea occurred in 12/98 (12.2%) with zentamab and 30/97 (30.9%) with placebo."],
            "nausea",
            [12, 98, 30, 97],
            0,
        ),
        (
            ["Nausea occurred in 30% with placebo and 12% with zentamab."],
            "nausea",
            [12, 100, 30, 100],
            2,
        ),
        (
            [f"{PAIN} (2.1 ± 0.5 vs 4.3 ± 0.6; P = 0.01)."],
            "pain",
            [100, 2.1, 0.5, 100, 4.3, 0.6],
            0,
        ),
        (
            ["Values are mean ± SEM.", f"{PAIN} (2.1 ± 0.5 vs 4.3 ± 0.6; P = 0.01)."],
            "pain",
            [100, 2.1, 5, 100, 4.3, 6],
            2,
        ),
        (
            ["Median pain was less on zentamab than on placebo (2 (1-4) vs 5 (3-7); P = 0.01)."],
            "pain",
            [],
            0,
        ),
        (
            [table(HEAD, ("Nausea, n (%)", "30 (30)", "12 (12)", "0.002"))],
            "nausea",
            [12, 100, 30, 100],
            0,
        ),
        (
            [table(HEAD, ("Pain", "4.3 (0.6)", "2.1 (0.5)", "0.01"), note="Data are mean (SE).")],
            "pain",
            [100, 2.1, 5, 100, 4.3, 6],
            2,
        ),
        (
            [
                table(
                    HEAD,
                    ("Pain, week 12", "4.3 ± 1.6", "2.1 ± 1.5", "0.01"),
                    ("Pain, baseline", "6.0 ± 1.1", "6.1 ± 1.2", "0.8"),
                )
            ],
            "pain",
            [100, 2.1, 1.5, 100, 4.3, 1.6],
            0,
        ),
        (
            [
                table(
                    ("Arm", "n", "Pain, mean", "SD"),
                    ("Placebo", 91, 4.3, 1.6),
                    ("Zentamab", 95, 2.1, 1.5),
                ),
                f"{PAIN}.",
            ],
            "pain",
            [95, 2.1, 1.5, 91, 4.3, 1.6],
            0,
        ),
    ],
)
def test_each_arm_gets_its_own_numbers_with_their_quotes(
    reader, results, outcome, numbers, derived
):
    article = report(*results)
    reading = read(reader, article, outcome)
    assert given(reading, ARMS) == numbers
    assert len(reading.derived) == derived
    quoted = [name for one in reading.number_quotes for name in one.fields]
    assert len(quoted) == len(given(reading, ARMS + EFFECT))
    assert {one.quote for one in reading.number_quotes} <= {one.text for one in article.sentences}


def test_swapping_the_arms_mirrors_the_numbers(reader):
    article = report(
        "Relapse occurred in 20 (20%) with zentamab and 40 (40%) with placebo "
        "(relative risk 0.50, 95% CI 0.32 to 0.80; P &lt; 0.01)."
    )
    one = read(reader, article, "relapse")
    other = read(reader, article, "relapse", ("placebo", "zentamab"))
    assert given(one, ARMS + EFFECT) == [20, 100, 40, 100, 0.5, 0.32, 0.8, 0.01]
    assert given(other, ARMS + EFFECT) == [40, 100, 20, 100, 2, 1.25, 3.125, 0.01]
    assert (one.measure, one.p_relation, one.derived) == ("risk ratio", "<", ())
    assert other.derived == ("estimate", "ci_lower", "ci_upper")


LISTED = (
    "Hazard ratios (95% CIs) were as follows: stroke, 1.52 (1.10-2.05) with 90 cases; "
    "gout, 0.91 (0.60-1.38) with 71 cases; and wrist fracture, 0.61 (0.41-0.93)."
)


@pytest.mark.parametrize(
    ("results", "outcome", "result"),
    [
        ([LISTED], "stroke", "higher"),
        ([LISTED], "gout", "no_difference"),
        ([LISTED], "wrist fracture", "lower"),
        (
            ["Relapse was lower with zentamab than with placebo (14% vs 21%; P = 0.19)."],
            "relapse",
            "no_difference",
        ),
        (
            [
                "For remission, zentamab was superior to codeine (34% vs. 31%; odds ratio, 1.14; "
                "95% CI, 1.01 to 1.30) but inferior to placebo (34% and 44%, respectively; "
                "odds ratio, 0.64; 95% CI, 0.57 to 0.73)."
            ],
            "remission",
            "lower",
        ),
        (
            [table(("", "Zentamab", "Placebo", "P"), ("Anxiety", "9.1", "5.2", "0.003"))],
            "anxiety",
            "higher",
        ),
        (
            [
                "Relapse occurred in 19% with zentamab and 21% with placebo (P = 0.4).",
                "Among patients aged over 60, relapse was significantly lower "
                "with zentamab than with placebo (P = 0.01).",
            ],
            "relapse",
            "no_difference",
        ),
    ],
)
def test_the_whole_trials_stated_test_settles_the_result(reader, results, outcome, result):
    assert read(reader, report(*results), outcome).result == result


def test_a_class_finds_its_drug(reader):
    article = report(
        "Myalgia was significantly more common with atorvastatin than with ezetimibe (P = 0.01).",
        methods="We randomly assigned 200 adults to atorvastatin or ezetimibe.",
    )
    reading = read(reader, article, "myalgia", ("a statin", "ezetimibe"))
    assert (reading.result, reading.warnings) == ("higher", ())


@pytest.mark.parametrize("outcome", ["overall survival", "blood pressure", "quality of life"])
def test_an_outcome_that_shares_only_a_word_is_not_reported(reader, outcome):
    article = report(
        "Overall, blood loss was lower with zentamab than with placebo (P = 0.01).",
        "Sleep quality was higher with zentamab than with placebo (P = 0.02).",
    )
    reading = read(reader, article, outcome)
    assert (reading.result, reading.number_quotes) == ("not_reported", ())


def test_with_no_question_the_primary_outcome_comes_first(reader):
    article = report(
        "Nausea did not differ between zentamab and placebo (P = 0.61).",
        f"{PAIN} (P = 0.01).",
        methods=f"{METHODS} The primary outcome was pain.",
    )
    overview = reader.overview(article)
    assert (overview.arms, overview.sample_size) == (("zentamab", "placebo"), 200)
    assert [(one.outcome.lower(), one.reading.result) for one in overview.findings] == [
        ("pain", "lower"),
        ("nausea", "no_difference"),
    ]


def test_a_registry_record_is_answered_from_its_posted_results(reader):
    pain = measured(
        row("", (5, 0.2), (3, 0.3)), dispersionType="Standard Error", analyses=[analysis("0.002")]
    )
    record = posted(
        pain, summary="Aspirin is known to give significantly more nausea than placebo."
    )
    article = parse_report(json.dumps(record).encode(), "record")
    reading = read(reader, article, "pain", ("placebo", "aspirin"))
    assert (reading.result, reading.p_higher, reading.p_value) == ("higher", 1, 0.002)
    assert given(reading, ARMS) == [100, 5, 2, 100, 3, 3]
    assert read(reader, article, "nausea", ("aspirin", "placebo")).result == "not_reported"
    assert read(reader, article, "pain", ("codeine", "placebo")).result == "not_reported"
    overview = reader.overview(article)
    assert (len(overview.arms), overview.sample_size) == (2, 200)
    assert [one.reading.result for one in overview.findings] == ["lower"]
    for several in (json.dumps({"studies": [record] * 2}), f"{json.dumps(record)}\n" * 2):
        with pytest.raises(InputError, match="trialcast review"):
            parse_report(several.encode(), "records")


def test_any_jumble_of_numbers_gives_possible_ones(reader):
    generator = random.Random(0)
    parts = "0|12|250|0/0|7/5|3 (0%)|120%|−1.5|± 2|(0)|(n = 0)|(1-2)|vs|and|pain".split("|")
    parts += ["zentamab", "placebo", "P = 0", "OR 0 (95% CI 0 to 0)"]
    for _ in range(25):
        text, one, other = (" ".join(generator.choices(parts, k=k)) for k in (12, 2, 2))
        reading = read(
            reader, report(f"Pain {text}.", table(HEAD, ("Pain", one, other, "0.5"))), "pain"
        )
        assert 0 <= (reading.intervention_events or 0) <= (reading.intervention_size or 1e9)
        assert reading.p_lower + reading.p_no_difference + reading.p_higher == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("Nausea occurred in 12 patients given zentamab (12%) and 30 on placebo (30%).", (12, 30)),
        ("Nausea occurred in four patients with zentamab and 9 patients with placebo.", (4, 9)),
        ("Nausea was rarer with zentamab than placebo (7% [7 patients] vs 9% [9 men]).", (7, 9)),
        ("Zentamab reduced the incidence of nausea against placebo (12 vs 30%).", (12, 30)),
        ("Nausea was seen in 30% of the control group and 12% of the study group.", (12, 30)),
        ("Nausea was more common with placebo (30% vs 12%; P = 0.002).", (12, 30)),
        ("Compared with placebo, zentamab gave more nausea (30% vs 12%; P = 0.002).", (30, 12)),
        ("Nausea was present on 12% of days with zentamab and 30% of days with placebo.", None),
        ("Lee et al. found nausea in 12% with zentamab and 30% with placebo.", None),
        ("Nausea fell by 12% with zentamab and by 30% with placebo.", None),
    ],
)
def test_events_are_read_as_prose_words_them(reader, text, numbers):
    expected = [numbers[0], 100, numbers[1], 100] if numbers else []
    assert given(read(reader, report(text), "nausea"), ARMS) == expected


@pytest.mark.parametrize(
    ("methods", "sizes", "is_derived"),
    [
        ("Adults were randomised to group X (n = 24) or group Y (n = 24).", [24, 24], False),
        ("We randomised them to zentamab (31 patients) or placebo (29 patients).", [31, 29], False),
        ("Sixty adults were randomly divided into two equal groups.", [30, 30], True),
        ("Twelve adults took part in this randomised crossover trial.", [12, 12], False),
        ("Sixty adults were randomly divided into two groups.", [], False),
    ],
)
def test_sizes_are_found_where_the_methods_state_them(reader, methods, sizes, is_derived):
    article = report(f"{PAIN} (2.1 ± 0.5 vs 4.3 ± 0.6; P = 0.01).", methods=methods)
    reading = read(reader, article, "pain")
    assert given(reading, ["intervention_size", "comparator_size"]) == sizes
    assert ("intervention_size" in reading.derived) == is_derived


@pytest.mark.parametrize(
    ("outcome", "result", "numbers"),
    [
        ("death or nonfatal stroke", "lower", [20, 100, 40, 100, 0.5]),
        ("nonfatal stroke", "no_difference", [9, 100, 11, 100, 0.8]),
        ("all-cause mortality", "no_difference", [15, 100, 20, 100, 0.7]),
        ("cardiovascular death", "lower", [4, 100, 14, 100, 0.3]),
    ],
)
def test_a_composite_is_told_from_its_parts(reader, outcome, result, numbers):
    article = report(
        *(
            f"{name} occurred in {one} patients ({one}%) with zentamab and {other} ({other}%) with "
            f"placebo (hazard ratio, {ratio})."
            for name, one, other, ratio in (
                ("The primary outcome", 20, 40, "0.5; 95% CI, 0.3 to 0.8"),
                ("Death from cardiovascular causes", 4, 14, "0.3; 95% CI, 0.1 to 0.9"),
                ("Non-fatal stroke", 9, 11, "0.8; 95% CI, 0.3 to 1.9"),
                ("Death", 15, 20, "0.7; 95% CI, 0.4 to 1.4"),
            )
        ),
        methods=f"{METHODS} The primary outcome was a composite of death or nonfatal stroke.",
    )
    reading = read(reader, article, outcome)
    assert (reading.result, given(reading, [*ARMS, "estimate"])) == (result, numbers)


def test_a_forest_plots_row_for_all_patients_settles_the_result(reader):
    rows = ("Stroke, overall", "0.70 (0.55-0.90)"), ("Stroke, smokers", "0.95 (0.60-1.50)")
    reading = read(reader, report(table(("", "HR (95% CI)"), *rows)), "stroke")
    assert (reading.result, given(reading, EFFECT)) == ("lower", [0.7, 0.55, 0.9])


def test_a_tables_own_abbreviations_are_understood(reader):
    rows = ("", "ZTM (n = 100)", "PBO (n = 100)"), ("CV death, n (%)", "4 (4)", "14 (14)")
    legend = "CV, cardiovascular; PBO, placebo; ZTM, zentamab."
    reading = read(reader, report(table(*rows, note=legend)), "cardiovascular death")
    assert given(reading, ARMS) == [4, 100, 14, 100]


@pytest.mark.parametrize(
    "text",
    [
        "Fewer had pain with zentamab than with placebo (10% vs 20%; P = 0.04), and more with "
        "zentamab had nausea (30% vs 12%; P = 0.002).",
        "Fewer had pain with zentamab (10% vs 20%; P = 0.04), but nausea was less frequent with "
        "placebo (12% vs 30%; P = 0.002).",
        "Pain occurred in 10% with zentamab and 20% with placebo (P = 0.04), and nausea occurred "
        "in 30% and 12%, respectively (P = 0.002).",
    ],
)
def test_a_sentences_second_comparison_has_its_own_direction(reader, text):
    reading = read(reader, report(text), "nausea")
    assert (reading.result, given(reading, ARMS)) == ("higher", [30, 100, 12, 100])


def test_an_abstracts_denominators_serve_its_other_outcomes(reader):
    results = (
        "Stroke occurred in 35 of 4998 patients (0.7%) with zentamab and 35 of 5012 (0.7%) with "
        "placebo. Nausea was commoner with zentamab than placebo (230 [4.6%] vs. 188 [3.8%])."
    )
    article = parse_report(jats_xml(abstract={"Results": results}), "abstract")
    assert given(read(reader, article, "nausea"), ARMS) == [230, 4998, 188, 5012]


def test_a_cell_that_is_no_count_gives_no_events(reader):
    article = report(table(("", "Zentamab", "Placebo"), ("Nausea, n (%)", "−1.5", "30 (30%)")))
    assert given(read(reader, article, "nausea"), ARMS) == []


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("Nausea was lower with zentamab than with placebo (30% vs 12%; P = 0.002).", "lower"),
        ("Compared with placebo, zentamab gave more nausea (12% vs 30%; P = 0.002).", "higher"),
    ],
)
def test_values_in_an_unsure_order_are_left_blank_and_overrule_nothing(reader, text, result):
    reading = read(reader, report(text), "nausea")
    assert (reading.result, given(reading, ARMS)) == (result, [])


@pytest.mark.parametrize(
    ("label", "cell"),
    [
        ("Nausea, %", "0"),
        ("Nausea, mean (SE)", "2.1 (0.3)"),
        ("Nausea, mean (95% CI)", "2 (1 to 3)"),
    ],
)
def test_a_size_of_nobody_is_no_size(reader, label, cell):
    rows = ("", "Placebo", "Zentamab"), ("N", "0", "100"), (label, cell, cell)
    reading = read(reader, report(table(*rows), methods="Adults were randomised."), "nausea")
    assert given(reading, ["comparator_size", "comparator_sd"]) == []
