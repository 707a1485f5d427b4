import random
import re

import pytest

from trialcast.domain.articles import Article, ArticleIds, Part, Sentence
from trialcast.domain.estimates import Z_95, Bound, Measure
from trialcast.mining.results import results_of
from trialcast.text.sentences import split_sentences

METHODS = (
    "We randomly assigned 500 adults with knee osteoarthritis to zorvatide or placebo. "
    "The primary outcome was pain at 12 weeks. We also measured stiffness."
)
LOWER = (
    "Pain was lower with zorvatide than with placebo "
    "(mean difference -1.2; 95% CI -1.7 to -0.7; P<0.001)."
)


def article(findings, methods=METHODS, title="Zorvatide for knee osteoarthritis", **fields):
    texts = split_sentences(f"{methods} {findings}")
    sentences = tuple(Sentence(text, Part.UNLABELLED) for text in texts)
    return Article(ArticleIds(pmid="7"), title, sentences, "2020-03", **fields)


def told(*texts, **fields):
    found = results_of(article(*texts, **fields))
    return [(one.intervention, one.comparator, one.outcome, one.direction) for one in found]


def test_a_result_has_its_numbers_and_its_trial():
    (result,) = results_of(article(f"{LOWER} (ClinicalTrials.gov number, NCT01234567.)"))
    assert (result.intervention, result.comparator) == ("zorvatide", "placebo")
    assert (result.outcome, result.direction, result.outcome_kind) == ("Pain", "lower", "primary")
    assert (result.sample_size, result.population) == (500, "adults with knee osteoarthritis")
    assert result.measure.endswith("difference")
    assert (result.estimate, result.ci_lower, result.ci_upper) == (-1.2, -1.7, -0.7)
    assert (result.z, result.z_bound) == (pytest.approx(-4.70, abs=0.01), Bound.EXACT)
    assert (result.p_value, result.pmid, result.nct_id) == (0.001, "7", "NCT01234567")
    assert (result.published, result.sentence) == ("2020-03", LOWER)


# The finding, a word of its outcome, its direction and the sign of its z.
FINDINGS = """
Pain did not differ between the groups (mean difference 0.1; 95% CI -0.4 to 0.6; P=0.70).|pain|no_difference|+
Pain did not differ significantly between zorvatide and placebo (mean difference, −0.1; 95% CI, −0.6 to 0.4).|pain|no_difference|-
There was no significant difference in pain between the two groups (P = 0.62).|pain|no_difference|?
Zorvatide did not reduce pain compared with placebo (difference -0.1, 95% CI -0.5 to 0.3; p=0.6).|pain|no_difference|-
Zorvatide had no effect on mortality (RR 1.02, 95% CI 0.80-1.30).|mortality|no_difference|+
Pain scores were similar in the zorvatide and placebo groups (4.1 vs 4.2; P=0.71).|pain|no_difference|-
Pain was not significantly lower with zorvatide than with placebo (P=0.21).|pain|no_difference|?
Pain was lower with zorvatide than with placebo (P=0.21).|pain|no_difference|-
Zorvatide significantly reduced pain compared with placebo (P<0.001).|pain|lower|-
Compared with placebo, zorvatide reduced pain by 1.2 points (95% CI 0.7 to 1.7; P<0.001).|pain|lower|-
Zorvatide significantly (P<0.001) increased walking speed relative to placebo.|walking|higher|+
Zorvatide improved pain more than placebo (P=0.002).|pain|lower|-
Zorvatide was superior to placebo in reducing pain (P=0.002).|pain|lower|-
Pain was higher with placebo than with zorvatide (mean difference 1.2; 95% CI 0.7 to 1.7).|pain|lower|-
Pain was worse with zorvatide than with placebo (mean difference 1.2; 95% CI 0.7 to 1.7; P<0.001).|pain|higher|+
The reduction in pain was greater with zorvatide than with placebo (difference 1.2; 95% CI 0.7 to 1.7).|pain|lower|-
Patients receiving zorvatide had a greater reduction in pain than those receiving placebo (P<0.001).|pain|lower|-
Patients in the zorvatide group reported less pain than those in the placebo group (3.1 vs 4.3, P<0.001).|pain|lower|-
At 12 weeks, mean pain was significantly lower in the intervention group than in the control group (p<0.01).|pain|lower|-
Pain decreased more in the zorvatide group than in the placebo group (P=0.01).|pain|lower|-
Pain decreased by 2.5 points with zorvatide and by 1.3 points with placebo (P<0.001).|pain|lower|-
Mean pain was 3.1 (SD 2.0) with zorvatide and 4.3 (SD 2.1) with placebo (difference -1.2; 95% CI -1.7 to -0.7).|pain|lower|-
Mean pain was 4.3 in the placebo group and 3.1 in the zorvatide group (P<0.001).|pain|lower|-
Mean pain was 3.1 with zorvatide and 4.3 with placebo. The mean difference was -1.2 (95% CI -1.7 to -0.7).|pain|lower|-
Pain scores in the zorvatide and placebo groups were 3.1 and 4.3, respectively (P<0.001).|pain|lower|-
The mean change in pain was -2.5 with zorvatide as compared with -1.3 with placebo, for a difference of -1.2 (95% CI, -1.7 to -0.7; P<0.001).|pain|lower|-
The adjusted mean difference in pain between the groups was -1.2 (95% CI -1.7 to -0.7; P<0.001).|pain|lower|-
The primary outcome was lower with zorvatide than with placebo (P=0.004).|pain|lower|-
Stroke occurred in 30 of 250 patients (12.0%) in the zorvatide group and in 60 of 250 patients (24.0%) in the placebo group (hazard ratio, 0.48; 95% CI, 0.31 to 0.74; P<0.001).|stroke|lower|-
Stroke occurred in 60 patients in the zorvatide group and 30 in the placebo group (hazard ratio 2.1, 95% CI 1.35-3.26).|stroke|higher|+
Stroke occurred in 12.0% of patients receiving zorvatide versus 12.4% of those receiving placebo (HR 0.97; 95% CI 0.60-1.57).|stroke|no_difference|-
A total of 30 patients (12%) in the zorvatide group and 60 (24%) in the placebo group died (hazard ratio 0.48; 95% CI 0.31 to 0.74).|death|lower|-
The hazard ratio for death with zorvatide versus placebo was 0.62 (95% CI 0.50 to 0.77; P<0.001).|death|lower|-
The hazard ratio for overall survival was 0.62 (95% CI 0.50 to 0.77).|survival|higher|+
Median progression-free survival was 11.2 months with zorvatide versus 7.1 months with placebo (HR 0·62, 95% CI 0·50–0·77; p<0·0001).|survival|higher|+
Zorvatide improved overall survival (hazard ratio 0.70; 95% CI 0.58 to 0.85).|survival|higher|+
Zorvatide was associated with a lower risk of stroke than placebo (HR 0.70; 95% CI 0.58-0.85).|stroke|lower|-
Zorvatide resulted in a 30% reduction in the risk of stroke (hazard ratio 0.70; 95% CI 0.58-0.85).|stroke|lower|-
The risk of stroke was 30% lower with zorvatide than with placebo (P=0.001).|stroke|lower|-
More patients in the zorvatide group than in the placebo group achieved remission (45% vs 25%; P<0.001).|remission|higher|+
Nausea occurred more frequently with zorvatide than with placebo (20% vs. 5%, P<0.001).|nausea|higher|+
Time to recovery was shorter with zorvatide than with placebo (hazard ratio 1.4; 95% CI 1.2 to 1.7).|recovery|lower|-
Pain was lower with zorvatide than placebo; mean difference -1.2, 95% CI -1.7 to -0.7, p<0.001.|pain|lower|-
Zorvatide lowered pain scores versus placebo in adults with knee osteoarthritis (P<0.001).|pain|lower|-
"""  # noqa: E501


@pytest.mark.parametrize("case", FINDINGS.strip().splitlines())
def test_the_usual_ways_to_state_a_result(case):
    finding, word, direction, sign = case.split("|")
    (result,) = results_of(article(finding))
    assert (result.intervention, result.comparator) == ("zorvatide", "placebo")
    assert word in result.outcome.lower()
    assert "reduction" not in result.outcome
    assert result.direction == direction
    assert ("?" if result.z is None else "+-"[result.z < 0]) == sign
    if result.z is not None:
        assert (abs(result.z) > Z_95) == (direction != "no_difference")
    if result.estimate is not None and result.measure is not Measure.HAZARD_RATIO:
        assert result.measure.scaled(result.estimate) * result.z > 0


# The design, a finding, the arms and the size.
DESIGNS = """
In this randomised, double-blind trial, 1,200 patients with gout were assigned (1:1) to receive zorvatide 10 mg once daily (n=601) or matching placebo (n=599) for 12 weeks.|with zorvatide than with placebo|zorvatide 10 mg once daily|placebo|1200
Of 900 patients screened, 480 were randomized to placebo or zorvatide.|with zorvatide than with placebo|zorvatide|placebo|480
We randomly assigned 250 patients to zorvatide and 252 to placebo.|with zorvatide than with placebo|zorvatide|placebo|502
Up to May 1995, 414 patients were randomized to zorvatide or placebo.|with zorvatide than with placebo|zorvatide|placebo|414
Three hundred and ten women were randomly allocated to either yoga or usual care.|in the intervention group than in the control group|yoga|usual care|310
We randomized 80 adults to cognitive behavioural therapy (CBT) or a waiting list.|with CBT than in the control group|cognitive behavioural therapy|waiting list|80
Ninety patients were randomised to zorvatide 5 mg, zorvatide 10 mg, or placebo.|with zorvatide 10 mg than with placebo|zorvatide 10 mg|placebo|60
Ninety patients were randomised to zorvatide 5 mg, 10 mg, or placebo.|with zorvatide 10 mg than with zorvatide 5 mg|zorvatide 10 mg|zorvatide 5 mg|60
We randomised 100 patients to zorvatide plus naproxen or naproxen alone.|with the combination than with naproxen alone|zorvatide plus naproxen|naproxen alone|100
We randomised 100 patients to naproxen with or without zorvatide.|in the zorvatide group than in the naproxen group|naproxen plus zorvatide|naproxen|100
Sixty patients were randomly divided into two groups. Group A received zorvatide and group B received saline.|in group A than in group B|zorvatide|saline|60
This randomized, placebo-controlled trial enrolled 500 adults with gout.|with zorvatide than with placebo|zorvatide|placebo|500
This randomised trial compared zorvatide with naproxen in 500 adults.|with zorvatide than with naproxen|zorvatide|naproxen|500
Adults with gout (N = 500) were randomly assigned to zorvatide or placebo.|with zorvatide than with placebo|zorvatide|placebo|500
"""  # noqa: E501


@pytest.mark.parametrize("case", DESIGNS.strip().splitlines())
def test_arms_are_named_by_what_they_were_given(case):
    methods, where, lower, higher, size = case.split("|")
    (result,) = results_of(article(f"Pain was lower {where} (P=0.01).", methods))
    result = result if result.direction == "lower" else result.swapped()
    assert (result.intervention.lower(), result.comparator) == (lower, higher)
    assert result.sample_size == int(size)


@pytest.mark.parametrize(
    "finding",
    [
        "Pain decreased from baseline in the zorvatide group (P<0.001).",
        "Zorvatide reduced pain from 6.1 to 3.2 (P<0.001).",
        "Pain was lower with zorvatide than at baseline (P<0.001).",
        "Pain improved in both groups (P<0.001).",
        "Among women, pain was lower with zorvatide than with placebo (P=0.01).",
        "In patients with diabetes, pain was lower with zorvatide than with placebo (P=0.01).",
        "In a subgroup analysis, pain was lower with zorvatide than with placebo (P=0.01).",
        "Pain was lower with zorvatide plus naproxen than with placebo (P=0.01).",
        "Pain was lower with the combination than with zorvatide or placebo (P=0.01).",
        "Pain was lower with zorvatide than with naproxen (P=0.01).",
        "Pain was lower with zorvatide than with placebo.",
        "Height and blood type were similar in the two groups (P=0.8).",
        "Pain was lower with zorvatide than with placebo (one-sided P=0.04).",
        "Pain decreased significantly after zorvatide (6.1 versus 3.2, P<0.001).",
        "Pain was 2.7 with zorvatide at a dose of 20 mg and 3.5 with placebo (P=0.006).",
        "Baseline characteristics were similar in the two groups.",
        "Pain was higher in smokers than in non-smokers (P=0.01).",
        "Zorvatide may reduce pain more than placebo (P=0.01).",
    ],
)
def test_what_is_no_tested_comparison_of_the_arms_gives_nothing(finding):
    assert told(finding) == []


def test_a_drug_that_is_the_outcome_is_no_arm():
    methods = "We randomised 60 patients to ketamine plus morphine or morphine alone."
    finding = "Morphine consumption was lower with ketamine than with morphine alone (P=0.01)."
    assert told(finding, methods) == [
        ("ketamine plus morphine", "morphine alone", "Morphine consumption", "lower")
    ]


def test_a_list_of_outcomes_is_not_cut_from_its_head():
    finding = (
        "Relief of nausea, pain, and fever was more common with zorvatide than placebo (P=0.01)."
    )
    assert told(finding) == [
        ("zorvatide", "placebo", "Relief of nausea, pain, and fever", "higher")
    ]


def test_each_clause_has_its_own_test():
    finding = (
        "Pain was lower with zorvatide than with placebo (P=0.01), "
        "but stiffness did not differ between the groups (P=0.4)."
    )
    found = results_of(article(finding))
    assert [(one.outcome, one.p_value) for one in found] == [("Pain", 0.01), ("stiffness", 0.4)]


@pytest.mark.parametrize(
    "fields",
    [
        {"methods": "We randomly assigned 50 rats to zorvatide or placebo."},
        {"methods": "In a cohort, 500 adults received zorvatide or placebo."},
        {"methods": "In this non-randomized trial, 500 adults received zorvatide or placebo."},
        {"methods": f"We searched MEDLINE for randomised trials. {METHODS}"},
        {"methods": "In all, 500 adults will be randomised to zorvatide or placebo."},
        {"title": "Zorvatide for pain: a meta-analysis"},
        {"title": "Zorvatide for pain: study protocol for a randomised trial"},
        {"publication_types": ("Journal Article", "Systematic Review")},
        {"publication_types": ("Randomized Controlled Trial",), "mesh": ("Animals", "Dogs")},
    ],
)
def test_only_randomised_trials_in_people_give_results(fields):
    assert told(LOWER, **fields) == []


def test_the_indexers_word_is_enough_for_a_trial_and_its_number():
    methods = "In all, 500 adults received zorvatide or placebo."
    indexed = {"publication_types": ("Randomized Controlled Trial",), "nct_ids": ("NCT07654321",)}
    (result,) = results_of(article(LOWER, methods, **indexed))
    assert (result.direction, result.nct_id) == ("lower", "NCT07654321")


def test_jumbled_abstracts_never_raise():
    rng = random.Random(0)
    findings = [case.split("|")[0] for case in FINDINGS.strip().splitlines()]
    designs = [case.split("|")[0] for case in DESIGNS.strip().splitlines()]
    odd = [*"()[]+/,;-0", "", "\ue000", "\ue101", "0.0", "or", "placebo", "1e999", "9" * 30]
    found = 0
    for _ in range(400):
        texts = [re.split(r"(\W)", rng.choice(cases)) for cases in (findings, designs)]
        for parts in texts * 2:
            parts[rng.randrange(len(parts))] = rng.choice(odd)
        found += len(told(*map("".join, texts)))
    assert found > 20


@pytest.mark.parametrize(
    ("finding", "word", "typed"),
    [
        ("Pain was higher with zorvatide than with placebo (P<0.001).", "higher", "hıgher"),
        ("Zorvatide decreased pain compared with placebo (P<0.001).", "decreased", "decreaſed"),
        (LOWER.replace("Pain was lower", "Increase in pain was greater"), "Increase", "İncrease"),
        (LOWER.replace("Pain", "The primary outcome, pain,"), "primary", "prımary"),
    ],
)
def test_a_turkish_i_or_a_long_s_changes_no_result(finding, word, typed):
    (clean,) = results_of(article(finding))
    (result,) = results_of(article(finding.replace(word, typed)))
    assert (result.direction, result.outcome_kind) == (clean.direction, clean.outcome_kind)
