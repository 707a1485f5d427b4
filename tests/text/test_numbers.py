import random
import re

import pytest

from trialcast.domain.estimates import Measure
from trialcast.text.numbers import COUNT, count, intervals, number, p_value, p_values, significance


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("−0·5", -0.5), ("1,200", 1200), ("1,200.5", 1200.5), ("0,125", 0.125), ("1,5", 1.5)],
        *[(" .03 ", 0.03), ("2 × 10^-3", 0.002), ("1.5E+10", 1.5e10), ("3e-10", 3e-10)],
        *[("NA", None), ("", None), ("nan", None), ("1.2.3", None), ("12 mg", None)],
    ],
)
def test_a_number(text, value):
    assert number(text) == pytest.approx(value)


@pytest.mark.parametrize(
    ("relation", "value", "notations"),
    [
        ("=", 5.8e-8, "P = 5.8e-8|p=5.8E−08|P = 5.8 × 10−8|P=5.8x10^-8|P = 5.8 x 10(-8)"),
        ("=", 5.8e-8, "P = 5·8×10⁻⁸|P = 5.8*10**-8|P = 5,8 × 10^{-8}|P = 5.8 × 108"),
        ("<", 1e-5, "P < 10^-5|P<10(-5)|p < 10⁻⁵|P < 1e-5"),
        ("=", 0.58, "P = 5.8e-1|P = 5.8 x 10-1|p=0,58|P =. 58|P = 0. 58"),
        ("=", 0.002, "P ¼ 0.002|P 1⁄4 .002|P 5 0.002|P ⫽ .002|P＝0.002|p=0·002|P\x02.002|2p=0.002"),
        ("=", 0.002, "p-value of 0.002|P value was 0.002|P: 0.002|P:=0.002|P 0.002|p=0,002"),
        ("<", 0.05, r"P<.05|P \ 0.05|P b 0.05|P,0.05|Po0.05|P ! 0.05|P ⬍ .05|p ≤ 0.05|P < 5%"),
        ("<", 0.05, "p less than 0.05|P < or = 0.05|P</=.05|p = <0.05|ps < .05|P values were <.05"),
        (">", 0.05, "P > .05|P [ 0.05|P N 0.05|P.0.05|P40.05|p = NS|P = n.s.|p=ns|P ≥ 0.05|p > 05"),
    ],
)
def test_each_notation_of_a_p_value(relation, value, notations):
    for written in notations.split("|"):
        text = f"Relapse was rarer ({written}), as hoped."
        [found] = p_values(text)
        assert found[:2] == (relation, pytest.approx(value, rel=1e-9, abs=0)), written
        assert found.is_significant == (relation != ">" and value <= 0.05)
        assert text[found.span[1] :] == "), as hoped.", written


@pytest.mark.parametrize(
    "text",
    [
        "p53",
        "BP = 0.9",
        "P = 12 mmHg",
        "P = 4",
        "see p. 5",
        "p.o. 0.5 mg",
        "on 9p21.3",
        "P4.5",
    ],
)
def test_what_is_no_p_value(text):
    assert p_values(text) == []


def test_a_test_of_something_else_is_marked():
    text = "P for trend = 0.01; P-interaction=.2; p for non-inferiority <0.001; P = 0.3"
    assert [one.of_difference for one in p_values(text)] == [False, False, False, True]
    assert significance(f"{text}/p<0.01") == [False, True]


def test_a_cell_may_leave_out_the_p():
    cells = ["<0.001", "=0.03", " .5", "1.000", "1", "NS", "p<=0.05", "> 0.99", "2E-4", "0.04*"]
    assert [p_value(cell)[:2] for cell in cells] == [
        *[("<", 0.001), ("=", 0.03), ("=", 0.5), ("=", 1), ("=", 1), (">", 0.05), ("<", 0.05)],
        *[(">", 0.99), ("=", 2e-4), ("=", 0.04)],
    ]
    assert [p_value(cell) for cell in ("", "NA", "12", "3.5", "50.01", "-0.3")] == [None] * 6


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "(hazard ratio for death, 0.71; 95% CI, 0.54 to 0.95)",
            [("hazard ratio", 0.71, 0.54, 0.95)],
        ),
        (
            "odds ratio [OR] 6,9; 95% confidence interval [CI] 2,3-20,9",
            [("odds ratio", 6.9, 2.3, 20.9)],
        ),
        (
            "mean difference [95% CI] -0.9 mmol/L [-1.4, -0.4]",
            [("mean difference", -0.9, -1.4, -0.4)],
        ),
        ("(difference, -30%; 95% CI, -26% to -33%)", [("difference", -30, -33, -26)]),
        ("(RR 0·80, 0·70–0·91; p=0·001)", [("risk ratio", 0.8, 0.7, 0.91)]),
        ("a relative risk reduction of 25% (95% CI 10-40)", [(None, 25, 10, 40)]),
        (
            "Hazard ratios (95% CIs) were: gout, 1.41 (1.07-1.85); falls, 0.66 (0.45-0.98).",
            [("hazard ratio", 1.41, 1.07, 1.85), ("hazard ratio", 0.66, 0.45, 0.98)],
        ),
        (
            "HR 0.7 (95% CI 0.5-0.9); survival was 12 months (95% CI 10-14), median age 60 (40-80)",
            [("hazard ratio", 0.7, 0.5, 0.9), (None, 12, 10, 14)],
        ),
        ("The stay was 5 days (3-9) and 6.5 (range 2.5-11.5).", []),
    ],
)
def test_intervals_with_their_estimates(text, expected):
    assert [(one.measure, one.estimate, one.low, one.high) for one in intervals(text)] == expected


def test_any_interval_reads_back_as_it_was_written():
    chance = random.Random(0)
    names = {
        "risk ratio": "relative risk",
        "odds ratio": "aOR",
        "hazard ratio": "HR",
        "mean difference": "WMD",
        "risk difference": "risk difference",
    }
    for _ in range(2000):
        measure = Measure(chance.choice(list(names)))
        hundredths = chance.sample(range(1 if measure.is_ratio else -400, 400), 3)
        low, estimate, high = sorted(one / 100 for one in hundredths)
        marks = str.maketrans(".-", chance.choice(".·,") + chance.choice("-−–"))
        a, b, c = (f"{one:.2f}".translate(marks) for one in (estimate, low, high))
        label = chance.choice(["95% CI ", "95%CI: ", "95 % confidence interval, ", "95% CI = "])
        bounds = b + chance.choice([" to ", "-", "–", ", ", "; "]) + c
        form = chance.choice(["({} {}, {}{})", "{} was {} ({}{}).", "[{}={}; {}{}; P = 0.5]"])
        text = "In 120 adults at week 12, " + form.format(names[measure], a, label, bounds)
        [found] = intervals(text)
        assert found[:2] + found[3:] == (low, high, 95, estimate, measure), text
        assert found.is_significant == (low > measure.is_ratio or high < measure.is_ratio)


def test_any_text_gives_values_in_range_and_spans_in_order():
    chance = random.Random(0)
    pieces = [*"Pp=<>.,·-−–()[]%^;eEx×0159⁻⁸٣\u2009", *" " * 6, "10", "CI", "95% CI", "HR", " to "]
    for _ in range(10_000):
        text = "".join(chance.choices(pieces, k=chance.randrange(1, 16)))
        number(text), p_value(text)
        assert all(0 <= one.value <= 1 for one in p_values(f"P={text}"))
        found = intervals(f"HR 1 (CI {text}")
        ends = [end for one in found for end in one.span]
        assert ends == sorted(ends)
        assert all(one.low <= one.high for one in found)


def test_counts_in_digits_and_in_words():
    text = (
        "Of 12 562 and 1,200, Three hundred and fifty-five, sixteen, ninety, forty and two "
        "thousand one hundred seventy were often seen."
    )
    assert list(map(count, re.findall(COUNT, text))) == [12562, 1200, 355, 16, 90, 40, 2170]


def test_counts_typed_with_a_turkish_i():
    assert list(map(count, re.findall(COUNT, "Sıxty-two, and FİFTY-FİVE"))) == [62, 55]
