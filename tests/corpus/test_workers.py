"""Embedded ingestion in several processes stores what one process stores."""

import json
import zipfile

import pytest

from benchmarks.citations import texts, write_citations
from tests.support.literature import pubmed_article, pubmed_book, pubmed_deletion, write_pubmed
from tests.support.studies import measured, posted, row
from trialcast.corpus.intake.ingest import file_source, ingest
from trialcast.settings import Settings
from trialcast.wiring import Backends

TABLES = "records aliases articles findings corpus_counters search_entries reports result_entries"


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.setattr("trialcast.sources.pubmed.citations.PIECE_BYTES", 4_096)
    monkeypatch.setattr("trialcast.stream.local.BATCH_MESSAGES", 16)
    early = [pubmed_book(99), *map(pubmed_article, range(100, 120))]
    late_comment = f"<!--</PubmedArticle>{' ' * 9_000}-->"
    cut = write_pubmed(tmp_path / "cut.xml", *map(pubmed_article, range(200, 230)))
    cut.write_bytes(cut.read_bytes()[:-40])
    study = posted(measured(row("", (5, 2), (4, 2))))
    (tmp_path / "study.json").write_text(json.dumps(study))
    return [
        write_citations(tmp_path / "pubmed26n0001.xml.gz", range(1, 41), texts()),
        cut,
        write_pubmed(tmp_path / "irregular.xml", *early, late_comment, pubmed_article(120)),
        write_pubmed(tmp_path / "regular.xml", *early, pubmed_deletion(3)),
        tmp_path / "absent.xml",
        tmp_path / "study.json",
    ]


def stored(home, cores, files):
    with Backends(Settings(home=home), cores=cores) as backends:
        outcomes = list(ingest(backends, map(file_source, files)))
        with backends.database.read() as connection:
            tables = (connection.exec_driver_sql(f"SELECT * FROM {n}") for n in TABLES.split())
            return outcomes, [set(table) for table in tables]


def test_two_workers_store_and_refuse_what_one_does(files, tmp_path):
    outcomes, rows = stored(tmp_path / "one", 1, files)
    assert [one.articles + one.studies for one in outcomes] == [40, 0, 21, 20, 0, 1]
    assert all(rows)
    assert stored(tmp_path / "two", 2, files) == (outcomes, rows)
    again, _ = stored(tmp_path / "one", 2, files)
    assert all(one.already_applied or one.error for one in again)


def test_two_workers_read_studies_as_one_does_however_they_were_saved(tmp_path, monkeypatch):
    monkeypatch.setattr("trialcast.sources.registry.files._PIECE_BYTES", 2_048)
    numbers = iter(range(1, 1_000))

    def some(**options):
        outcome = measured(row("", (5, 2), (4, 2)), title="Pain \ud800 é")
        studies = (posted(outcome, nct_id=f"NCT{next(numbers):08}") for _ in range(8))
        return [json.dumps(one, **options) for one in studies]

    saved = {
        "lines.jsonl": "\n".join([*some(), "{}"]).encode(),
        "indented.json": "\n".join(some(indent=1)).encode(),
        "list.json": "[{}]".format(",\n".join(some())).encode(),
        "wide.jsonl": "\r\n".join(some()).encode("utf-16"),
        "cut.jsonl": "\n".join(some()).encode()[:-9],
        "none.jsonl": b"{}\n" * 2_000,
    }
    for name, content in saved.items():
        (tmp_path / name).write_bytes(content)
    with zipfile.ZipFile(tmp_path / "site.zip", "w") as archive:
        for number, study in enumerate(some()):
            archive.writestr(f"{number}.json", study)
    files = [tmp_path / name for name in (*saved, "site.zip")]
    outcomes, rows = stored(tmp_path / "one", 1, files)
    assert [one.studies for one in outcomes] == [8, 8, 8, 8, 0, 0, 8]
    assert [bool(one.error) for one in outcomes] == [not one.studies for one in outcomes]
    assert stored(tmp_path / "two", 2, files) == (outcomes, rows)
    assert all(one.already_applied or one.error for one in stored(tmp_path / "one", 2, files)[0])
