"""A long file's earlier trials are found by a second process, which must change no answer."""

import json
import multiprocessing
import os
import random

import pytest

from tests.support.corpus import add, trial
from tests.support.gateway import run_command
from tests.support.models import write_tiny_forecaster
from trialcast.api import bulk
from trialcast.api.local import LocalService
from trialcast.domain.citations import EMPTY_CORPUS_NOTE
from trialcast.wiring import Backends


@pytest.fixture
def predict(tmp_path, capsys, monkeypatch):
    with Backends() as backends:
        folder = write_tiny_forecaster(tmp_path / "model")
        backends.model_store.promote(backends.model_store.register(folder).version)
    chance, source = random.Random(0), tmp_path / "proposals.jsonl"
    rows = (
        {
            "intervention": "zentamab",
            "comparator": "placebo",
            "outcome": chance.choice(["pain", "itch", "cough", ""]),
            "evidence_before": chance.choice(["2012", "2030"]),
        }
        for _ in range(2 * bulk.FEWEST_ROWS)
    )
    source.write_text("\n".join(map(json.dumps, rows)))

    def run(cores):
        monkeypatch.setattr(bulk, "usable_cores", lambda: cores)
        return run_command(capsys, monkeypatch, "predict", "--input", str(source))

    return run


@pytest.fixture
def corpus():
    with Backends() as backends:
        add(backends, trial(7, published="2015"), trial(8, "Itch", published="2010"))


@pytest.mark.usefixtures("corpus")
def test_a_second_process_finds_the_same_trials_for_each_row(predict, monkeypatch):
    alone, children = predict(cores=1), multiprocessing.active_children()
    assert {cited["pmid"] for row in alone.rows for cited in row["evidence"]} == {"7", "8"}
    monkeypatch.delattr(LocalService, "earlier_trials")
    assert predict(cores=2).rows == alone.rows
    assert multiprocessing.active_children() == children


def test_an_empty_corpus_is_told_as_such(predict):
    assert {row["evidence_note"] for row in predict(cores=2).rows} == {EMPTY_CORPUS_NOTE, None}


@pytest.mark.usefixtures("corpus")
def test_a_read_only_home_gives_the_same_answers(predict, trialcast_home, monkeypatch):
    alone = predict(cores=1)
    monkeypatch.setattr("os.access", lambda path, _: path != trialcast_home)  # root may write
    assert predict(cores=2).rows == alone.rows


def die(*_):
    os._exit(9)


@pytest.mark.usefixtures("corpus")
def test_a_killed_process_is_an_error_and_not_a_forecast_without_its_trials(predict, monkeypatch):
    monkeypatch.setattr(bulk, "_look_up", die)
    failed = predict(cores=2)
    assert (failed.status, failed.out) == (2, "")
    assert "a worker process was killed" in failed.err
