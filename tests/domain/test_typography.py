import pytest
from hypothesis import given
from hypothesis import strategies as st

from trialcast import Proposal
from trialcast.domain.proposals import MAX_CHARACTERS, plainly_typed
from trialcast.domain.typography import as_typed

ARMS = {"intervention": "aspirin", "comparator": "placebo"}


@pytest.mark.parametrize(
    ("pasted", "typed"),
    [
        ("Humira™ 40\u202fmg/m²;", "Humira 40 mg/m2"),
        ("“Sjögren’s” score ≥ −0.5", '"Sjögren\'s" score ≥ -0.5'),
        ("Sjo\u0308gren", "Sjögren"),
        ("5 \u00b5g b.i.d. (max.)", "5 \u03bcg b.i.d. (max.)"),
    ],
)
def test_what_carries_meaning_stays(pasted, typed):
    assert as_typed(pasted) == typed


@given(st.text())
def test_typed_text_is_left_as_it_is(text):
    assert as_typed(as_typed(text)) == as_typed(text)


@pytest.mark.parametrize("outcome", ["\ufb03" * MAX_CHARACTERS["outcome"], "\u02bc"])
def test_a_proposal_that_was_accepted_is_not_refused_once_typed(outcome):
    typed = plainly_typed(Proposal(**ARMS, outcome=outcome))
    assert 0 < len(typed.outcome) <= MAX_CHARACTERS["outcome"]
