"""`scripts/stack`, on a folder of its own."""

import json
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from localcluster.process import has_ended, is_listening
from localcluster.stack import Stack
from tests.support.gateway import OPTIONS, events
from tests.support.literature import pubmed_article, write_pubmed
from tests.support.ncbi import NcbiServer
from tests.support.servers import TRIALCAST

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]


@pytest.fixture
def stack(tmp_path, export):
    export({"LOCALCLUSTER_FOLDER": tmp_path / "stack"})
    stack = Stack(tmp_path / "stack")
    yield stack
    stack.down()
    database = stack.postgres.folder / "home"
    if database.is_symlink():
        shutil.rmtree(database.resolve())


def run_stack(command):
    words = [sys.executable, "-m", "localcluster", command]
    return subprocess.run(words, cwd=Path(__file__).parents[2], capture_output=True, text=True)


def ask(*words):
    return json.loads(subprocess.check_output([TRIALCAST, *words, "--json"]))


def listening(stack):
    """Asked of the ports, so that a process which lost its pid file is found too."""
    return [member.name for member in stack.members if is_listening(member.port)]


def running(stack):
    return [member.name for member in stack.members if member.process.pid]


def test_the_stack_mines_and_forecasts_and_keeps_its_data_through_down_and_up(
    stack, export, wait_until, tmp_path
):
    first = run_stack("up")
    assert first.returncode == 0, first.stderr
    pids = [member.process.pid for member in stack.members]
    assert all(pids)
    assert run_stack("up").returncode == 0
    assert [member.process.pid for member in stack.members] == pids
    [beat] = events(stack.services[-1].process, "ready")
    assert "refresh" not in beat["jobs"]

    exports = run_stack("env").stdout
    export(dict(shlex.split(line)[1].split("=", 1) for line in exports.splitlines()))
    file = write_pubmed(tmp_path / "trials.xml", pubmed_article(1), pubmed_article(2))
    subprocess.run([TRIALCAST, "ingest", file], check=True)
    wait_until(lambda: ask("status")["examples"] == 2, "the miner")
    forecast = ask("predict", *OPTIONS)

    family = [psutil.Process(pid) for pid in pids]
    family += [child for leader in family for child in leader.children(recursive=True)]
    assert run_stack("down").returncode == 0
    assert all(map(has_ended, family))
    with NcbiServer() as ncbi:
        ncbi.publish("updatefiles", "pubmed26n1335.xml.gz", pubmed_article(3))
        export(ncbi.environment)
        assert run_stack("up").returncode == 0
        assert run_stack("env").stdout == exports
        assert ask("predict", *OPTIONS) == forecast
        wait_until(lambda: ask("status")["examples"] == 3, "the feed's example beside the others")


def test_a_failed_up_names_the_log_and_leaves_nothing_running(stack):
    with socket.create_server(("127.0.0.1", stack.gateway.port)):
        failed = run_stack("up")
    assert failed.returncode == 2
    assert str(stack.gateway.process.log) in failed.stderr
    assert listening(stack) == running(stack) == []
