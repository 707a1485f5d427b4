"""`trialcast predict --study`, on saved records and on a local registry."""

import json
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.gateway import run_command
from tests.support.studies import ASPIRIN, NCT_ID, PLACEBO, arm, record
from trialcast_services.presentation.words import percent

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
    assert f"Pain score {first['result'].replace('_', ' ')} {percent(first['p_lower'])}" in shown
    assert {shown.count(warning) for warning in first["warnings"]} == {1}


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


def test_the_size_is_the_two_arms_share_and_an_actual_one_is_named(run, saved):
    study = record(ASPIRIN, arm("Arm C", "EXPERIMENTAL", "Ice"), PLACEBO, allocation="RANDOMIZED")
    design = {"enrollmentInfo": {"count": 300, "type": "ACTUAL"}, "phases": ["PHASE3"]}
    study["protocolSection"]["designModule"] |= design
    saved.write_text(json.dumps(study))
    row = run(saved, "--json").rows[0]
    assert (row["sample_size"], row["phase"]) == (200, "3")
    assert "not the planned" in row["warnings"][0]
    larger = run(saved, "--json", "--sample-size", "5000").rows[0]
    assert larger["p_no_difference"] < row["p_no_difference"]
    assert "not the planned" not in str(larger["warnings"])


@pytest.mark.parametrize("pair", ["2:1", "arm b vs Arm A"])
def test_the_user_chooses_the_arms(run, saved, pair):
    rows = run(saved, "--json", "--pair", pair).rows
    assert {(row["intervention"], row["comparator"]) for row in rows} == {("Placebo", "Aspirin")}
    assert "Its arms are 1. Arm A; 2. Arm B" in run(saved, "--pair", "1:3").err


def test_a_list_is_ranked_and_a_study_that_fails_costs_no_other(run, requests, tmp_path):
    (listed := tmp_path / "list.csv").write_text(f"Trial\nNCT00000404\n{NCT_ID}\n", "utf-16")
    outcome = run(listed, "--json", "--report", tmp_path / "report.html")
    assert (outcome.status, [bool(row["error"]) for row in outcome.rows]) == (
        1,
        [True, False, False],
    )
    report = (tmp_path / "report.html").read_text()
    assert f"{NCT_ID}: Relief of Knee Pain" in report
    assert "has no study NCT00000404" in report
    assert run(f"NCT00000404, {NCT_ID}", "--json").rows == outcome.rows


@pytest.mark.parametrize("start", [b"// saved in May\n", b"```json\n", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_record_with_text_above_it_is_refused_and_not_fetched(run, requests, saved, start):
    saved.write_bytes(start + CONTENT)
    outcome = run(saved)
    assert (outcome.status, requests) == (2, [])
    assert "line 1 column 1" in " ".join(outcome.err.split())


def test_the_record_is_never_overwritten(run, saved):
    assert run(saved, "--output", saved).status == 2
    assert saved.read_bytes() == CONTENT
