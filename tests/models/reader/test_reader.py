import random
from dataclasses import replace

import pytest

from tests.support.literature import jats_section, jats_xml, pubmed_article, pubmed_xml
from tests.support.models import write_tiny_forecaster
from tests.support.readers import pdf_bytes, write_tiny_reader
from tests.support.wordings import APART, SAME, TYPOGRAPHY
from trialcast.domain.articles import Article, ArticleIds, Part, Sentence
from trialcast.domain.proposals import Proposal
from trialcast.domain.readings import MAX_REPORT_CHARACTERS
from trialcast.errors import InputError
from trialcast.models.reader import BUNDLED_READER, Reader
from trialcast.sources.reports.files import parse_report

METHODS = "We randomised 240 adults with migraine to zentamab (group A) or placebo (group B)."
FINDINGS = {
    "headache days": (
        "lower",
        "Headache days were significantly fewer with zentamab than with placebo (P = 0.001).",
    ),
    "quality of life": (
        "higher",
        "Quality of life was significantly lower with placebo than with zentamab (P = 0.01).",
    ),
    "use of rescue medication": (
        "lower",
        "The use of rescue medication was higher in group B than in group A (P = 0.02).",
    ),
    "nausea": ("no_difference", "Nausea did not differ between the groups (P = 0.61)."),
}
SENTENCES = [sentence for _, sentence in FINDINGS.values()]
TABLE = (
    "<table-wrap><label>Table 2</label><caption><p>Secondary outcomes</p></caption><table>"
    "<thead><tr><th/><th>Placebo</th><th>Zentamab</th><th>P value</th></tr></thead><tbody>"
    "<tr><td>Sleep duration</td><td>5.9 (1.0)</td><td>7.4 (1.1)</td><td>0.002</td></tr>"
    "<tr><td>Heart rate</td><td>71 (9)</td><td>72 (8)</td><td>0.55</td></tr>"
    "</tbody></table></table-wrap>"
)
PLAIN = ["Methods", METHODS, "Results", *SENTENCES]
REPORTS = {
    "jats": jats_xml(
        abstract={"Methods": METHODS, "Conclusions": "Zentamab prevents migraine."},
        body=jats_section("Methods", METHODS) + jats_section("Results", *SENTENCES, TABLE),
        title="Zentamab for migraine",
    ),
    "text": "\n".join(PLAIN).encode(),
    "pdf": pdf_bytes(PLAIN),
}
ARTICLE = parse_report(REPORTS["jats"], "report")


def ask(outcome, intervention="zentamab", comparator="placebo"):
    return Proposal(intervention=intervention, comparator=comparator, outcome=outcome)


def probabilities(reading):
    return reading.p_lower, reading.p_no_difference, reading.p_higher


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return Reader(write_tiny_reader(tmp_path_factory.mktemp("reader")))


@pytest.fixture(scope="module")
def bundled():
    return Reader(BUNDLED_READER)


@pytest.mark.parametrize("kind", REPORTS)
@pytest.mark.parametrize("outcome", FINDINGS)
def test_the_bundled_reader_answers_for_the_arm_that_was_asked_about(bundled, kind, outcome):
    (reading,) = bundled.read(parse_report(REPORTS[kind], kind), [ask(outcome)])
    assert (reading.result, reading.quote) == FINDINGS[outcome]
    assert reading.section.endswith("Results")


@pytest.mark.parametrize("typeset", TYPOGRAPHY.values(), ids=TYPOGRAPHY)
def test_a_questions_typography_does_not_change_the_reading(bundled, typeset):
    asked = "patient's flare-up headache days", "zentamab tablets", "placebo"
    (clean,) = bundled.read(ARTICLE, [ask(*asked)])
    assert clean.result == "lower"
    assert bundled.read(ARTICLE, [ask(*map(typeset, asked))]) == [clean]


@pytest.mark.parametrize("kind", ["jats", "text", "ris", "pubmed"])
def test_a_report_is_read_as_it_looks(bundled, kind):
    def read(finding):
        content = {
            "jats": jats_xml(body=jats_section("Results", METHODS, finding)),
            "text": f"{METHODS}\n\n{finding}".encode(),
            "ris": f"TY  - JOUR\nTI  - A trial\nAB  - {METHODS} {finding}\nER  - \n".encode(),
            "pubmed": pubmed_xml(pubmed_article(1, abstract=f"{METHODS} {finding}")),
        }[kind]
        return bundled.read(parse_report(content, kind), [ask("headache days")])[0]

    direction, finding = FINDINGS["headache days"]
    typeset = "\u00ad".join(finding.replace("fi", "\ufb01")).replace(" ", "\u200b ")
    assert (read(typeset).result, read(typeset).quote) == (direction, finding)


def test_the_bundled_reader_answers_from_a_tables_row(bundled):
    sleep, heart = bundled.read(ARTICLE, [ask("sleep duration"), ask("heart rate")])
    assert (sleep.result, heart.result) == ("higher", "no_difference")
    assert sleep.quote == "Sleep duration; Placebo: 5.9 (1.0); Zentamab: 7.4 (1.1); P value: 0.002"
    assert sleep.section == "Results > Table 2: Secondary outcomes"


@pytest.mark.parametrize(
    "question", [ask("bone density", "calcium", "usual care"), ask("serum creatinine")]
)
def test_a_question_that_the_report_does_not_address_is_not_reported(bundled, question):
    (reading,) = bundled.read(ARTICLE, [question])
    assert (reading.result, reading.quote, reading.section) == ("not_reported", "", "")
    assert sum(probabilities(reading)) == pytest.approx(1)


@pytest.mark.parametrize("question", [ask("sleep", "yoga", "walking"), ask("sleep")])
def test_a_few_sentences_that_never_name_the_outcome_do_not_report_it(bundled, question):
    excerpt = parse_report(" ".join([METHODS, *SENTENCES[::3]]).encode(), "excerpt")
    assert bundled.read(excerpt, [question])[0].result == "not_reported"


def test_the_bundled_reader_is_whole_and_small(bundled):
    bundled.manifest.verify(BUNDLED_READER)
    assert sum(path.stat().st_size for path in BUNDLED_READER.iterdir()) < 24_300_000


def answer(reader, sentence, outcome):
    report = parse_report("\n".join([*PLAIN[:3], sentence]).encode(), "report")
    return reader.read(report, [ask(outcome)])[0].result


@pytest.mark.parametrize(("said", "asked"), SAME + APART)
def test_a_synonym_or_spelling_answers_and_a_look_alike_does_not(bundled, said, asked):
    sentence = f"{said} was significantly higher with zentamab than with placebo."
    assert answer(bundled, sentence, said) == "higher"
    expected = "higher" if (said, asked) in SAME else "not_reported"
    assert answer(bundled, sentence, asked) == expected


@pytest.mark.parametrize(
    ("test", "result"),
    [
        *((p, "lower") for p in ("P = 5.8e-8", "P = 2 × 10−5", "p=0·002", "p = 0,002", "P ¼ .002")),
        *((p, "no_difference") for p in ("P = 5.8e-1", "p = 0,31", "P = NS", "P ¼ 0.31")),
    ],
)
def test_a_p_value_in_any_notation_decides(bundled, test, result):
    sentence = f"Relapse occurred in 14% with zentamab and 21% with placebo ({test})."
    assert answer(bundled, sentence, "relapse") == result


PIECES = (
    "pain aspirin placebo group A B 1 2 10 mg lower higher than not vs and ( ) ; : , . - − ± % / "
    "p<0.05 P= 95%CI 0.5 1e999 ² ٣ 〇7 İ 痛 \ue000 [SEP] (AB) (As) Ⓐ 🅐 control no " + "9" * 400
).split()


def test_whatever_the_text_swapping_the_arms_mirrors_the_answer_exactly(tiny):
    generator = random.Random(0)

    def text(most):
        return " ".join(generator.choices(PIECES, k=generator.randint(0, most)))

    results = set()
    for _ in range(150):
        sentences = [Sentence(text(40), generator.choice(list(Part)), text(2)) for _ in range(4)]
        article = Article(ArticleIds(), text(5), (*sentences, Sentence("pain", Part.BODY)))
        question = ask(f"pain {text(3)}", f"{text(3)} a", f"{text(3)} a")
        (written,), (swapped,) = (tiny.read(article, [q]) for q in (question, question.swapped()))
        assert probabilities(written) == probabilities(swapped)[::-1]
        assert sum(probabilities(written)) == pytest.approx(1)
        opposite = {"lower": "higher", "higher": "lower"}.get(written.result, written.result)
        assert (swapped.result, swapped.quote) == (opposite, written.quote)
        results.add(written.result)
    assert results == {"lower", "no_difference", "higher", "not_reported"}


def test_an_answer_does_not_depend_on_the_other_questions(tiny):
    questions = [ask(outcome) for outcome in FINDINGS]
    alone = [tiny.read(ARTICLE, [question])[0] for question in questions]
    together = tiny.read(ARTICLE, [*questions, questions[1].swapped()])
    for one, other in zip(alone, together, strict=False):
        assert (one.result, one.quote) == (other.result, other.quote)
        assert probabilities(one) == pytest.approx(probabilities(other), abs=1e-6)
    assert probabilities(together[-1]) == probabilities(together[1])[::-1]
    assert tiny.read(ARTICLE, []) == []


def test_identical_arms_get_no_direction_and_a_warning(tiny):
    (reading,) = tiny.read(ARTICLE, [ask("nausea", "Zentamab", "zentamab")])
    assert reading.p_lower == reading.p_higher
    assert reading.result == "no_difference"
    assert "identical" in reading.warnings[0]


def test_a_retraction_and_an_arm_that_the_report_never_names_are_warned_of(tiny):
    assert tiny.read(ARTICLE, [ask("nausea")])[0].warnings == ()
    (reading,) = tiny.read(replace(ARTICLE, retracted=True), [ask("nausea", "orlivastat")])
    retraction, unnamed = reading.warnings
    assert "retracted" in retraction
    assert 'never names "orlivastat"' in unnamed


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no text"), ("a" * (MAX_REPORT_CHARACTERS + 1), "over the limit")],
    ids=["empty", "long"],
)
def test_an_article_with_no_text_or_too_much_is_refused(tiny, text, cause):
    with pytest.raises(InputError, match=cause):
        tiny.read(Article(ArticleIds(), sentences=(Sentence(text, Part.BODY),)), [ask("pain")])


def test_another_scorer_is_given_the_rows_and_the_time_left(tiny, tmp_path):
    timeouts = []

    class Remote:
        def score(self, tensors, timeout=None):
            timeouts.append(timeout)
            return tiny.scorer.score(tensors)

    remote = Reader(write_tiny_reader(tmp_path), Remote())
    assert remote.read(ARTICLE, [ask("nausea")], timeout=500) == tiny.read(ARTICLE, [ask("nausea")])
    assert 0 < min(timeouts) <= max(timeouts) <= 500


def test_a_forecaster_is_not_taken_for_a_reader(tmp_path):
    with pytest.raises(InputError, match="is a forecaster, not a reader"):
        Reader(write_tiny_forecaster(tmp_path))
