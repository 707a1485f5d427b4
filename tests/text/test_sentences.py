import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trialcast.text.sentences import split_sentences

WHOLE = [
    "The score was 4.1 +/- 0.3 at entry.",
    "Pain was 3.1 vs. 4.2 on the scale.",
    "Aspirin vs. Placebo was compared.",
    "They had i.v. morphine or i.v. PCA.",
    "Smith et al. [2011] found no effect.",
    "Smith et al. (2011) found no effect.",
    "They ate Lactococcus lactis subsp. lactis daily.",
    "It was lower (P = 0·05) with the drug.",
    "It was lower at P = 0. 05 with the drug.",
    "Infection with S. aureus fell.",
    "Some drugs, e.g. Tylenol, were allowed.",
    "It fell (Fig. 2) as Fig. S3 shows.",
    "It was made in the U.S. Army laboratory.",
    "They took St. John's wort.",
    "It fell (see below. Both arms) by half.",
    "2. The second finding stands.",
    "It is listed at ClinicalTrials.Gov today.",
]
ENDINGS = [
    "Half were in group A.",
    "They took vitamin D.",
    "The trial ended in 2005.",
    "It fell (P < .05).",
    "Did it work?",
    'They said "no."',
    "The dose was 20 mg b.i.d.",
    "They had stage IV.",
    "It was measured on the mRS.",
    "This was reported.12",
    "This was reported.[3, 4]",
]


@pytest.mark.parametrize("sentence", WHOLE)
def test_numbers_and_abbreviations_do_not_end_a_sentence(sentence):
    assert split_sentences(sentence) == [sentence]


@pytest.mark.parametrize("opening", ["120 adults", "mRNA", "p53", "β-blockers", "(Both) arms"])
def test_a_sentence_may_open_without_a_capital(opening):
    assert split_sentences(f"It ended. {opening} rose.") == ["It ended.", f"{opening} rose."]


@pytest.mark.parametrize("name", ["İzmir", "Łódź", "Šibenik", "Örebro"])
def test_a_sentence_may_open_with_any_latin_capital(name):
    assert split_sentences(f"It ended. {name} led.") == ["It ended.", f"{name} led."]
    assert len(split_sentences(f"It ended. {name[0].casefold()[0]}x led.")) == 1


def test_paragraphs_joined_without_a_space_are_split():
    assert split_sentences("It took 2 years.The pain fell.") == [
        "It took 2 years.",
        "The pain fell.",
    ]


def test_an_unclosed_bracket_does_not_swallow_what_follows():
    assert len(split_sentences("It fell (by half. Pain rose (a little). Both ended.")) == 3


def test_blank_text_has_no_sentences():
    assert split_sentences(" \n\u00a0") == []


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(WHOLE[:3] + ENDINGS), max_size=6))
def test_joined_sentences_come_apart_again(sentences):
    assert split_sentences("\n ".join(sentences)) == sentences


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text('aA1 .?()[]^"\né', max_size=60))
def test_splitting_loses_no_character(text):
    sentences = split_sentences(text)
    assert "".join(sentences).replace(" ", "") == "".join(text.split())
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)
