"""Search, on SQLite's FTS5 and on Postgres's full-text index."""

import random
from dataclasses import replace

import pytest
import sqlalchemy as sa
from alembic.migration import MigrationContext
from alembic.operations import Operations
from alembic.script import ScriptDirectory

from tests.support.corpus import add, backends_fixture, finding, trial
from tests.support.wordings import APART, SAME, TYPOGRAPHY
from trialcast import Citation, Direction, InputError
from trialcast.domain.articles import Deletion, Part, Sentence
from trialcast.domain.citations import Query
from trialcast.evidence import search as searching
from trialcast.stores import search_index
from trialcast.stores.database import MIGRATIONS

backends = backends_fixture("embedded", "stores_env")


def search(backends, *query):
    return searching.search(backends.database, Query(*query))


def pmids(backends, *query):
    return [one.pmid for one in search(backends, *query)]


def saying(pmid, *texts, **fields):
    return replace(trial(pmid, **fields), sentences=tuple(Sentence(t, Part.RESULTS) for t in texts))


def test_a_querys_typography_does_not_change_what_is_found(backends):
    add(backends, trial(1, "Reflux"), trial(2, "Nausea"))
    for typeset in TYPOGRAPHY.values():
        assert pmids(backends, typeset("reflux at night")) == ["1"]


def test_a_finding_comes_with_its_source_and_the_rarer_words_rank_first(backends):
    add(
        backends,
        trial(1, "Pain", published="2019-05", concern=True),
        trial(2, "Pain on swallowing"),
        trial(3, "Pain"),
        trial(4, "Nausea", title="Zentamab for swallowing"),
        trial(outcome="Itch", pmcid="PMC5", doi="10.5555/five"),
        trial(outcome="Cough", doi="10.5555/<six>"),
    )
    assert pmids(backends, "swallow") == ["2", "4"]
    assert pmids(backends, "pains and swallowing, in unheardof words", "", 1) == ["2"]
    assert search(backends, "pain", "2020") == [
        Citation(
            pmid="1",
            sentence=finding("Pain"),
            direction=Direction.LOWER,
            title="A trial of zentamab",
            year=2019,
            link="https://pubmed.ncbi.nlm.nih.gov/1/",
            concern=True,
        )
    ]
    assert {(one.pmid, one.year, one.link) for one in search(backends, "itch cough")} == {
        ("", None, "https://pmc.ncbi.nlm.nih.gov/articles/PMC5/"),
        ("", None, "https://doi.org/10.5555/%3Csix%3E"),
    }
    assert search(backends, "unheardof") == search(backends, "of the 12") == []


def test_no_character_of_a_query_is_an_operator(backends):
    add(backends, trial(1, "Pain"), trial(2, "Itch"), trial(3, "TNF-α"))
    for text in ["pain NOT itch", "pain & !itch", '"pain" -itch', "itch:* <-> (pain", "pain\0itch"]:
        assert sorted(pmids(backends, text)) == ["1", "2"]
    assert pmids(backends, "tnf-α') --") == ["3"]
    assert pmids(backends, "pai* NEAR(terms: %s)") == []


def test_before_gives_only_what_is_known_to_be_out_by_then(backends):
    dates = ["2014", "2015-02-28", "2015-03", "2015-03-15", "2015", "2016-01-01", ""]
    add(backends, *(trial(pmid, published=date) for pmid, date in enumerate(dates, 1)))

    def before(date):
        return {dates[int(pmid) - 1] for pmid in pmids(backends, "pain", date)}

    assert before("2014-12-30") == set()
    assert before("2015-03-15") == {"2014", "2015-02-28", "2015-03-15"}
    assert before("2015-03") == set(dates[:4])
    assert before("2015") == set(dates[:5])
    assert before("9999") == set(dates[:6])
    assert before("") == set(dates)


@pytest.mark.parametrize(
    ("query", "fault"),
    [
        (("?!",), "text is empty"),
        (("a" * 2001,), "limit is 2,000"),
        (("pain\udc80",), "Unicode"),
        (("pain", "2015-02-30"), "before must"),
        (("pain", "2015-00"), "before must"),
        (("pain", "last year"), "before must"),
        (("pain", "", 0), "limit must"),
        (("pain", "", 101), "limit must"),
    ],
)
def test_a_bad_query_is_refused_by_field(query, fault):
    with pytest.raises(InputError, match=fault):
        Query(*query)


def test_retracted_and_deleted_articles_are_not_found(backends):
    add(backends, *map(trial, (1, 2, 3)), number=(26, 1))
    assert len(pmids(backends, "pain")) == 3
    add(backends, trial(1, retracted=True), Deletion("2"), trial(3, concern=True), number=(26, 2))
    assert [(one.pmid, one.concern) for one in search(backends, "pain")] == [("3", True)]
    add(backends, Deletion("3"), number=(26, 3))
    assert pmids(backends, "pain") == []


def test_the_index_follows_any_run_of_revisions(backends):
    chance, outcomes, topics = random.Random(0), ["pain", "itch", "cough"], ["gout", "asthma"]
    for number in range(1, 13):
        revisions = [
            trial(
                pmid,
                chance.choice(outcomes),
                title=chance.choice(topics),
                published=chance.choice(["2001", "2011"]),
                retracted=chance.random() < 0.2,
            )
            for pmid in chance.sample(range(1, 7), 3)
        ]
        add(backends, *revisions, number=(26, number))
        current = list(backends.corpus.findings())
        for word in outcomes + topics:
            holding = [one for one in current if word in f"{one.sentence} {one.title}"]
            assert sorted(pmids(backends, word)) == sorted(one.pmid for one in holding)
            early = {one.pmid for one in holding if one.published == "2001"}
            assert set(pmids(backends, word, "2005")) == early
            with backends.database.read() as connection:
                total, counts = search_index.frequencies(connection, [word])
            assert (total, counts[word]) == (len(current), len(holding))


def test_a_finding_with_all_the_words_is_found_among_many_with_one(backends, monkeypatch):
    monkeypatch.setattr(searching, "_RARE_MATCHES", 4)
    monkeypatch.setattr(searching, "_SAMPLE", 4)
    others = [trial(pmid, ["Pain", "Itch", "Cough"][pmid % 3]) for pmid in range(10, 70)]
    add(backends, *others[:30], trial(1, "Pain with itch"), trial(2, "Gout"), *others[30:])
    assert pmids(backends, "pain itch", "", 1) == pmids(backends, "pain itch cough", "", 1) == ["1"]
    assert set(pmids(backends, "pain itch gout", "", 2)) == {"1", "2"}


def migrate(connection, revision):
    with Operations.context(MigrationContext.configure(connection)):
        module = ScriptDirectory(str(MIGRATIONS)).get_revision(revision).module
        module._AT_ONCE = 2
        module.upgrade()


def test_a_corpus_from_before_the_index_is_indexed_by_its_migration(backends):
    add(backends, trial(1, "Pain"), trial(2, "Itch"))
    with backends.database.transaction() as connection:
        for table in ("search_entries", "search_frequencies", "search_text"):
            connection.execute(sa.text(f"DROP TABLE IF EXISTS {table}"))
        migrate(connection, "0004")
    assert pmids(backends, "itch") == ["2"]


def test_an_index_of_other_terms_is_rebuilt_by_its_migration(backends, monkeypatch):
    outcomes = ["Mortality", "Pain", "Mortality", "Oedema", "Pain"]
    with monkeypatch.context() as patch:
        patch.setattr(search_index, "indexed_terms", lambda _: ("stale",))
        add(
            backends, *(trial(n, one, published=f"20{9 - n}0") for n, one in enumerate(outcomes, 1))
        )
    assert pmids(backends, "mortality") == []
    with backends.database.transaction() as connection:
        migrate(connection, "0007")
        assert search_index.matches(connection, [["stale"]], 9) == []
        counts = search_index.frequencies(connection, ["pain", "trial", "stale"])
    assert counts == (5, {"pain": 2, "trial": 5})
    assert sorted(pmids(backends, "mortality edema")) == ["1", "3", "4"]
    assert pmids(backends, "mortality", "2070") == ["3"]
    add(backends, Deletion("3"), number=(26, 2))
    assert pmids(backends, "mortality") == ["1"]


def test_spellings_and_synonyms_are_found_and_look_alikes_are_not(backends):
    add(backends, *(trial(pmid, said) for pmid, (said, _) in enumerate(SAME + APART, 1)))
    for pmid, (said, asked) in enumerate(SAME + APART, 1):
        is_same = (said, asked) in SAME
        if is_same or " " not in asked:
            assert pmids(backends, asked, "", 1) == [str(pmid)] * is_same, asked
