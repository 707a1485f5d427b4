"""A benchmark that is told to stop leaves nothing behind, and a twin never sees its answers."""

import json
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from benchmarks.twin import Until, read_labelled
from localcluster.process import has_ended
from tests.support.studies import analysis, measured, posted, row
from trialcast.corpus.snapshot import take_snapshot
from trialcast.wiring import Backends

BENCHMARK = """
import subprocess
from benchmarks.installation import scratch_folder

with scratch_folder() as folder:
    server = subprocess.Popen(["sleep", "600"], start_new_session=True)
    print(server.pid, folder, flush=True)
    server.wait()
"""


def test_sigterm_ends_its_servers_and_removes_its_files(wait_until):
    command, root = [sys.executable, "-c", BENCHMARK], Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as benchmark:
        pid, folder = benchmark.stdout.readline().strip().split(" ", 1)
        server = psutil.Process(int(pid))
        benchmark.terminate()
    wait_until(lambda: has_ended(server))
    assert (benchmark.returncode, Path(folder).exists()) == (143, False)


def test_a_twin_learns_only_what_was_public_by_its_date(tmp_path, start_trialcast):
    dates = {"NCT00000001": "2013-12-31", "NCT00000002": "2014-01-01"}
    outcome = measured(row("", 5, 3), analyses=[analysis("0.01")])
    studies = [posted(outcome, nct_id=name, date=date) for name, date in dates.items()]
    (path := tmp_path / "studies.json").write_text(json.dumps(studies))
    assert start_trialcast("ingest", path).wait() == 0
    with Backends() as backends:
        whole = take_snapshot(backends, ())
        learnt = Until(whole, frozenset(), whole.id, date="2013")
        assert {one.result.nct_id for one in whole.results()} == set(dates)
        assert {one.result.nct_id for one in learnt.results()} == {"NCT00000001"}


def test_a_twin_is_scored_only_on_later_results(tmp_path):
    asked = {"intervention": "aspirin", "comparator": "placebo", "outcome": "pain"}
    found = {"nct_id": "NCT00000002", "posted": "2014-01-01", "label": "lower"}
    (path := tmp_path / "scored.jsonl").write_text(json.dumps(asked | found))
    assert [one.proposal.evidence_before for one in read_labelled(path, "2013")] == ["2013"]
    with pytest.raises(SystemExit, match="NCT00000002 was posted by 2014"):
        read_labelled(path, "2014")
