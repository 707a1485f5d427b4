"""Ingestion, a snapshot, search and `status` as one corpus grows from small to large, in each mode.

Run it as `python -m benchmarks.scale`. It exits with 1 if time outgrows the work, memory grows, or
a limit is passed. Files grow with the corpus: 30,000 citations each at first, then 300,000.
"""

import argparse
import json
import math
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from benchmarks.citations import add_text_argument, texts, write_baseline
from benchmarks.installation import TRIALCAST, Cost, Installation, scratch_folder
from benchmarks.search import SEARCHES

MINERS = {"embedded": 0, "distributed": 2}
FILE_SHARE = 0.3
NOISE = 1.15  # a ratio up to this counts as no growth
INGEST_LIMIT_MB = 500
SEARCH_LIMIT_MILLISECONDS = 100
PUBMED = 40_000_000

_SNAPSHOT = """
from trialcast.corpus.snapshot import list_snapshots, delete_snapshot, take_snapshot
from trialcast.wiring import Backends

with Backends() as backends:
    for earlier in list_snapshots(backends):
        delete_snapshot(backends, earlier)
    assert take_snapshot(backends, []).size == backends.corpus.totals().examples
"""


@dataclass(frozen=True)
class Stage:
    citations: int
    added: int
    findings: int
    costs: dict[str, Cost]
    disk_mb: dict[str, float]

    @property
    def milliseconds(self) -> dict[str, list[float]]:
        return json.loads(self.costs["search"].output)


def measure(installation: Installation, files: list[Path], pmids: range) -> Stage:
    statuses = (installation.run([TRIALCAST, "status"]) for _ in range(3))
    costs = {
        "ingest": installation.ingest(files, pmids[-1]),
        "snapshot": installation.run([sys.executable, "-c", _SNAPSHOT]),
        "search": installation.run([sys.executable, "-m", "benchmarks.search"]),
        "status": min(statuses, key=lambda cost: cost.seconds),
    }
    findings = installation.backends.corpus.totals().examples
    return Stage(pmids[-1], len(pmids), findings, costs, installation.disk_mb())


def show(mode: str, stage: Stage) -> None:
    print(f"{mode}, {stage.citations:,} citations, {stage.findings:,} findings")
    for step, cost in stage.costs.items():
        print(f"  {step}: {cost.seconds:.1f} s, peak {cost.peak_mb:.0f} MB")
    ingest = stage.costs["ingest"]
    cpu = ", ".join(f"{name} {seconds:.0f}" for name, seconds in ingest.cpu.items())
    print(f"  added {stage.added:,}, {stage.added / ingest.seconds:,.0f} a second; CPU s: {cpu}")
    for kind, (median, slow) in stage.milliseconds.items():
        print(f"  {kind}: median {median:.0f} ms, 95th percentile {slow:.0f} ms")
    print(f"  disk in MB: {_listed(stage.disk_mb)}", flush=True)


def check(mode: str, small: Stage, large: Stage) -> bool:
    corpus = large.citations / small.citations
    work = {"ingest": large.added / small.added, "snapshot": corpus, "search": corpus, "status": 1}
    limits = {}
    for step, cost in large.costs.items():
        before = small.costs[step]
        limits[f"growth of {step}'s time"] = cost.seconds / before.seconds, work[step] * NOISE
        limits[f"growth of {step}'s memory"] = cost.peak_mb / before.peak_mb, NOISE
    peak = max(stage.costs["ingest"].peak_mb for stage in (small, large))
    limits["ingest's peak in MB"] = peak, INGEST_LIMIT_MB
    for kind in SEARCHES:
        name = f"{kind}, ms at the 95th percentile over {large.findings:,} findings"
        limits[name] = large.milliseconds[kind][1], SEARCH_LIMIT_MILLISECONDS
    for name, (value, limit) in limits.items():
        verdict = "met" if value <= limit else "MISSED"
        print(f"{mode}, {name}: {value:.2f}. Target (at most {limit:.2f}): {verdict}")
    return all(value <= limit for value, limit in limits.values())


def extrapolate(mode: str, stage: Stage) -> None:
    times, ingest = PUBMED / stage.citations, stage.costs["ingest"]
    hours = PUBMED / stage.added / 3600  # for each second of this stage's ingestion
    print(f"{mode}, EXTRAPOLATED to {PUBMED:,} citations, were each a trial with an abstract")
    print(f"  examples: {stage.findings * times:,.0f}")
    print(f"  disk in GB: {_listed({k: mb * times / 1000 for k, mb in stage.disk_mb.items()})}")
    print(f"  hours to ingest on this machine: {ingest.seconds * hours:.1f}")
    print(f"  hours for a snapshot: {stage.costs['snapshot'].seconds * times / 3600:.1f}")
    if MINERS[mode]:
        # A miner is idle while Postgres works for it.
        miners = math.ceil((ingest.cpu["miner"] + ingest.cpu["postgres"]) / ingest.cpu["command"])
        print(f"  miners that keep up with one ingester: {miners}, on {2 * miners} partitions")
        print(f"  hours with a core for each process, at best: {ingest.cpu['command'] * hours:.1f}")


def _listed(sizes: dict[str, float]) -> str:
    return ", ".join(f"{name} {size:,.0f}" for name, size in sizes.items())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_text_argument(parser)
    parser.add_argument("--sizes", type=int, nargs=2, default=[100_000, 1_000_000])
    parser.add_argument("--mode", choices=MINERS, help="only this one")
    arguments = parser.parse_args()
    small, large = arguments.sizes
    supply, met = texts(arguments.text_from), []
    with scratch_folder() as folder:
        inputs, written = [], 0
        for pmids in (range(1, small + 1), range(small + 1, large + 1)):
            files = write_baseline(folder, pmids, int(pmids[-1] * FILE_SHARE), supply, written + 1)
            inputs.append((files, pmids))
            written += len(files)
        for mode in [arguments.mode] if arguments.mode else MINERS:
            stages = []
            with ExitStack() as cleanup:
                installation = Installation(cleanup, MINERS[mode])
                for files, pmids in inputs:
                    stages.append(measure(installation, files, pmids))
                    show(mode, stages[-1])
            met.append(check(mode, *stages))
            extrapolate(mode, stages[-1])
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
