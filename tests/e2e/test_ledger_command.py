"""`trialcast predict --save` and `trialcast ledger`."""

import json
from functools import partial

import pytest

from tests.support.gateway import FIELDS, OPTIONS, run_command
from tests.support.ncbi import NcbiServer
from tests.support.readers import write_tiny_reader
from tests.support.studies import ASPIRIN, NCT_ID, PLACEBO, measured, posted, record, row
from trialcast import Client, Direction, Proposal
from trialcast.stores.model_versions import READER_MODEL
from trialcast.wiring import Backends


@pytest.fixture
def run(capsys, monkeypatch):
    return partial(run_command, capsys, monkeypatch)


def test_nothing_is_saved_unless_asked(run, trialcast_home):
    assert run("ledger", "score", "--json").rows[0]["saved"] == 0
    assert run("ledger", "delete", 1).status == 2
    assert list(trialcast_home.iterdir()) == []
    assert "Saved in the ledger as 1" in run("predict", *OPTIONS, "--save").err
    assert run("predict", *OPTIONS, "--population", "adults").status == 0
    assert [one["population"] for one in run("ledger", "list", "--json").rows] == [""]


def test_saved_forecasts_are_scored_against_the_recorded_results(run, tmp_path):
    source = tmp_path / "plans.csv"
    source.write_text(
        "Treatment,Control,Outcome\nice,rest,pain\n,,bad\nice,rest,[b]rash\nice,rest,gait"
    )
    first, bad, second, _ = run("predict", "--input", source, "--save").rows
    assert (first["ledger_id"], bad["ledger_id"], second["ledger_id"]) == (1, None, 2)
    wrong = next(way for way in Direction if way != second["result"])

    assert ": right." in run("ledger", "record", 1, "--result", first["result"].upper()).out
    assert ": wrong." in run("ledger", "record", 2, "--result", wrong).out
    assert "write lower" in run("ledger", "record", 3, "--result", "better").err
    assert "either --result or --article" in run("ledger", "record", 3).err
    assert [one["outcome"] for one in run("ledger", "list", "--pending", "--json").rows] == ["gait"]
    assert "[b]rash: ice vs rest" in run("ledger", "list").out
    assert "Right: 1 of 2, or 50%" in run("ledger", "score").out

    assert run("ledger", "delete", 2).status == 0
    [score] = run("ledger", "score", "--json").rows
    assert (score["saved"], score["recorded"], score["hit_rate"]) == (2, 1, 1)


def test_a_studys_forecasts_are_saved_with_its_number(run, tmp_path):
    (tmp_path / "study.json").write_text(json.dumps(record(ASPIRIN, PLACEBO)))
    run("predict", "--study", tmp_path / "study.json", "--save")
    assert [one["study"] for one in run("ledger", "list", "--json").rows] == [NCT_ID] * 2


def test_the_reader_takes_the_result_from_a_report(run, tmp_path, monkeypatch):
    with Backends() as backends:
        reader = backends.model_store.register(write_tiny_reader(tmp_path / "reader"), READER_MODEL)
        backends.model_store.promote(reader.version)
    # Named like a PMID: the file wins, as in `infer`.
    report, sentence = tmp_path / "123", "The pain score was lower with aspirin than placebo."
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRIALCAST_EUTILS_URL", "nowhere")
    run("predict", *OPTIONS, "--save")

    report.write_text("Sleep was similar in both groups.")
    assert "found no result" in run("ledger", "record", 1, "--article", report).err
    assert run("ledger", "list", "--json").rows[0]["actual"] is None

    report.write_text(sentence)
    [saved] = run("ledger", "record", 1, "--article", report.name, "--json").rows
    with Client() as client:
        [reading] = client.infer(report, [Proposal(**FIELDS)])
    assert (saved["actual"], saved["quote"]) == (reading.result, sentence)
    assert (saved["reader_version"], saved["confirmed"]) == (reader.version, False)
    [score] = run("ledger", "score", "--json").rows
    assert (score["recorded"], score["readings"]) == (0, 1)
    [saved] = run("ledger", "record", 1, "--result", "higher", "--json").rows
    assert (saved["actual"], saved["confirmed"]) == ("higher", True)


def test_a_row_keeps_its_own_columns_and_is_offered_its_posted_result(run, tmp_path, monkeypatch):
    (source := tmp_path / "round.csv").write_text(
        "Ref,result,Treatment,Control,Outcome,NCT number\n"
        f"A-1,fund,placebo,aspirin,pain,{NCT_ID}\nA-2,,aspirin,placebo,bone density,{NCT_ID}\n"
    )
    run("predict", "--input", source, "--save")
    first, _ = run("ledger", "list", "--json").rows
    assert (first["Ref"], first["input_result"], first["study"]) == ("A-1", "fund", NCT_ID)
    with NcbiServer() as remote:
        monkeypatch.setenv("TRIALCAST_CTGOV_URL", remote.url)
        remote.files[f"/studies/{NCT_ID}"] = json.dumps(record(ASPIRIN, PLACEBO)).encode()
        assert "No results are posted yet" in run("ledger", "record", 1, "--posted").err
        less_pain = posted(measured(row("", (5, 2), (3, 2))))
        remote.files[f"/studies/{NCT_ID}"] = json.dumps(less_pain).encode()
        offered, other = run("ledger", "check", "--json").rows
        assert (offered["result"]["direction"], other["result"]) == ("higher", None)
        assert len(run("ledger", "list", "--pending", "--json").rows) == 2
        assert run("ledger", "record", 1, "--posted", "--json").rows[0]["actual"] == "higher"


@pytest.mark.parametrize("drug", ["aspirin", "as\u00adpi\u00adrin\u2122"])
def test_a_result_that_comes_into_the_corpus_is_offered(run, tmp_path, monkeypatch, drug):
    monkeypatch.setenv("TRIALCAST_CTGOV_URL", "http://127.0.0.1:0")
    run("predict", *OPTIONS, "--intervention", drug, "--nct-id", NCT_ID, "--save")
    (saved,) = run("ledger", "list", "--json").rows
    assert (saved["intervention"], saved["posted"]) == (drug, None)
    study = posted(measured(row("", (5, 2), (3, 2)), title="Pain score"))
    (source := tmp_path / "study.json").write_text(json.dumps(study))
    run("ingest", source)
    assert "posted: lower" in run("ledger", "list").out
    assert run("ledger", "record", 1, "--posted", "--json").rows[0]["actual"] == "lower"
