import pytest

from trialcast.models.reader.figures.naming import times_in


@pytest.mark.parametrize("text", ["at 30 minutes", "at 30 mınutes", "AT 30 MİN"])
def test_a_time_is_read_in_hours_whichever_i_it_has(text):
    assert times_in(text) == {0.5}
