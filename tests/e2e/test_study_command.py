"""`trialcast predict --study`, on saved records and on a local registry."""

import json
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.gateway import run_command
from tests.support.studies import ASPIRIN, NCT_ID, PLACEBO, record

CONTENT = json.dumps(record(ASPIRIN, PLACEBO, allocation="NON_RANDOMIZED")).encode()
REPLIES = {NCT_ID: (200, CONTENT), "NCT00000403": (403, b""), "NCT00000200": (200, b"<html>")}


@pytest.fixture
def run(capsys, monkeypatch):
    return partial(run_command, capsys, monkeypatch, "predict", "--study")


@pytest.fixture
def saved(tmp_path):
    (tmp_path / "study.json").write_bytes(CONTENT)
    return tmp_path / "study.json"


@pytest.fixture
def requests(monkeypatch):
    paths = []

    class Registry(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            status, content = REPLIES.get(self.path.split("?")[0].split("/")[-1], (404, b""))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Registry) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("TRIALCAST_CTGOV_URL", f"http://127.0.0.1:{server.server_port}/api/v2")
        yield paths
        server.shutdown()


def test_a_number_gives_the_forecasts_of_the_saved_record(run, saved, requests):
    outcome = run(saved, "--json", "--secondary")
    assert [row["outcome_kind"] for row in outcome.rows] == ["primary", "primary", "secondary"]
    assert {(row["nct_id"], row["intervention_arm"]) for row in outcome.rows} == {(NCT_ID, "Arm A")}
    assert "not randomised" in outcome.rows[0]["warnings"][0]
    for typed in (NCT_ID.lower(), f"https://clinicaltrials.gov/study/{NCT_ID}?tab=results"):
        assert run(typed, "--json", "--secondary") == outcome
    assert requests == [f"/api/v2/studies/{NCT_ID}?fields=protocolSection"] * 2


def test_the_terminal_shows_each_comparison_with_its_outcomes(run, saved):
    first, _ = run(saved, "--json").rows
    shown = " ".join(run(saved).out.split())
    assert "Aspirin, compared with Placebo" in shown
    assert f"Pain score {first['result'].replace('_', ' ')} {first['p_lower']:.0%}" in shown
    assert shown.count("not randomised") == 1


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("NCT00000404", "has no study NCT00000404"),
        ("NCT00000403", "Download the record as JSON"),
        ("NCT00000200", "Download the record as JSON"),
        ("NCT123", "write NCT and eight digits"),
        ("NCT01234567.json", "no such file"),
    ],
)
def test_a_study_that_cannot_be_had_says_why(run, requests, typed, message):
    outcome = run(typed, "--json")
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_the_record_is_never_overwritten(run, saved):
    assert run(saved, "--output", saved).status == 2
    assert saved.read_bytes() == CONTENT
