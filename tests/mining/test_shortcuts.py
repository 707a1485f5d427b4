"""Each shortcut gives what the long way gives."""

import re
from random import Random

import pytest

from fuzz import abstracts, sentences
from fuzz.mutation import AWKWARD, text
from trialcast.mining import comparatives
from trialcast.mining.results import results_of
from trialcast.mining.trials import arms, design, mentions, statements
from trialcast.text import tokens
from trialcast.text.comparisons.endpoints import endpoint, named_by
from trialcast.text.patterns import Caseless, Cued

# One each of the least that makes a comparison.
BARELY_COMPARING = [
    *(
        f"Zentamab reduced pain {end}."
        for end in ("(P = 0.01)", "(OR 0.5)", "(HR 0.5)", "(RR 0.5)")
    ),
    *(f"Zentamab reduced pain {link} placebo." for link in ("over", "vs", "versus", "relative to")),
    *(f"Zentamab {no} increased pain." for no in ("never", "not", "hadn't", "significantly")),
    *(
        f"Its effect was {word} in both arms."
        for word in ("identical", "İdentical", "the same", "similar")
    ),
    *(f"The arms were {word}." for word in ("equivalent", "equally ill", "similarly ill")),
    "Zentamab failed to reduce pain.",
    "Zentamab reduced pain (odds ratio 0.5).",
    "Zentamab was superior to placebo.",
    "Pain fell more than with placebo.",
    "The arms were comparable.",
    "The arms were without difference.",
    "There was no difference.",
]


def test_a_sentence_that_is_not_read_in_full_would_have_given_no_example(monkeypatch):
    assert all(
        isinstance(comparatives.find_comparison(one), comparatives.Comparison)
        for one in BARELY_COMPARING
    )
    chance = Random(0)
    written = [sentences.sentence(chance)[:300] for _ in range(500)] + BARELY_COMPARING * 20
    written = [" ".join(w for w in one.split() if chance.random() < 0.8) for one in written]
    asked = [(one, strict) for one in written for strict in (False, True)]

    def read():
        """A result that was not significant gives no example, but it ends the background."""
        found = (comparatives.find_comparison(one, strict=strict) for one, strict in asked)
        dropped = set(comparatives.Dropped) - {comparatives.Dropped.NOT_SIGNIFICANT}
        return [None if one in dropped else one for one in found]

    short = read()
    monkeypatch.setattr(comparatives, "_may_compare", lambda *_: True)
    assert short == read()


def test_results_are_the_same_without_the_cues(monkeypatch):
    trials = [abstracts.trial(Random(seed)) for seed in range(150)]
    cued = list(map(results_of, trials))
    assert sum(map(bool, cued)) > 20
    for module in (arms, design, mentions, statements):
        for value in vars(module).values():
            for one in value if isinstance(value, list | tuple) else [value]:
                if isinstance(one, Cued | Caseless):
                    monkeypatch.setattr(one, "cues", [""])
    assert cued == list(map(results_of, trials))


@pytest.mark.parametrize("written", ["RISK", "rıſ\u212a", "é RİSK"])
def test_a_cue_is_found_in_any_case_that_its_pattern_is(written):
    assert Caseless("risk", ["risk"]).search(written)


def test_words_and_terms_are_those_of_the_whole_texts_tokens():
    pieces = ["week", "Week-12", "IL-6", "0.5", ".5", ")", "e\u0301", "PPIs", "the", " ", " ", "´"]
    the_long_way = re.compile(tokens.TOKEN.pattern.partition("(?! )")[2])
    chance = Random(0)
    for _ in range(1_000):
        written = text(chance, pieces, 8).replace(max(AWKWARD, key=len), "9")
        assert tokens.TOKEN.findall(written) == the_long_way.findall(written)
        assert tokens.terms(written) == [*filter(None, map(tokens.term, tokens.tokens(written)))]
        apart = tokens.tokens(re.sub("[-‐‑–]", " ", written))
        assert tokens.words(written) == tuple(filter(None, map(tokens.word, apart)))


def test_an_outcome_is_indexed_by_its_endpoint():
    pieces = "pain|response rate|time to|death|item 3| (HbA1c)|: |at baseline|reduction in|< 7|free"
    chance = Random(0)
    for _ in range(200):
        written = " ".join(chance.sample(pieces.split("|"), 3))
        whole = endpoint(written)
        assert named_by(written) == (whole.terms | whole.details, set(whole.measures))
