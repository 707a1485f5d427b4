"""Citations a second from file to stored examples, through real Kafka, MinIO and Postgres.

Run it as `python -m benchmarks.stream_throughput`. It starts its own servers, and exits with 1
if the target is missed. The clock runs from the start of `ingest` until the last row is committed.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from benchmarks.citations import add_text_argument, texts, write_baseline
from benchmarks.ingest_memory import TRIALCAST, forget_settings
from localcluster.process import Process
from localcluster.servers import Kafka, Minio, Postgres
from trialcast.wiring import Backends

TARGET = 1_000
PER_FILE = 30_000


def start_stack(folder: Path, miners: int, cleanup: ExitStack) -> list[Process]:
    postgres, minio, kafka = Postgres(folder / "pg"), Minio(folder / "s3"), Kafka(folder / "kafka")
    for server in (postgres, minio, kafka):
        cleanup.callback(server.kill)
        server.start()
        os.environ.update(server.settings("benchmark"))
    postgres.create_database("benchmark")
    subprocess.run([TRIALCAST, "migrate"], check=True)
    processes = [Process(f"miner-{number}", folder) for number in range(1, miners + 1)]
    for miner in processes:
        cleanup.callback(miner.kill)
        miner.launch([TRIALCAST, "miner"])
        miner.wait_until_ready(lambda: "consuming" in miner.output())  # noqa: B023
    return [*processes, postgres.process, minio.process, kafka.process]


def cpu_seconds(processes: list[Process]) -> dict[str, float]:
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = {"ingest": ended.ru_utime + ended.ru_stime}
    for process in processes:
        if process.pid is None:
            raise process.failure()
        leader = psutil.Process(process.pid)
        seconds[process.name] = sum(sum(p.cpu_times()[:4]) for p in [leader, *leader.children()])
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_text_argument(parser)
    parser.add_argument("--citations", type=int, default=120_000)
    parser.add_argument("--miners", type=int, default=2)
    arguments = parser.parse_args()
    forget_settings()

    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="trialcast-")))
        folder.chmod(0o755)  # for Postgres's own user
        write_baseline(folder / "files", arguments.citations, PER_FILE, texts(arguments.text_from))
        processes = start_stack(folder, arguments.miners, cleanup)
        corpus = cleanup.enter_context(Backends()).corpus

        before, started = cpu_seconds(processes), time.monotonic()
        subprocess.run([TRIALCAST, "ingest", folder / "files"], check=True)
        while (totals := corpus.totals()).articles < arguments.citations:
            cpu_seconds(processes)  # fails if one has died
            time.sleep(0.25)
        seconds = time.monotonic() - started
        cpu = {name: used - before[name] for name, used in cpu_seconds(processes).items()}

    rate = arguments.citations / seconds
    print(f"{totals.articles:,} citations, {totals.examples:,} examples in {seconds:.1f} s")
    print("CPU seconds:", ", ".join(f"{name} {used:.1f}" for name, used in cpu.items()))
    print(f"{arguments.citations / sum(cpu.values()):,.0f} citations for each second of CPU")
    print(
        f"{rate:,.0f} citations a second on {len(os.sched_getaffinity(0))} cores. "
        f"Target ({TARGET:,}): {'met' if rate >= TARGET else 'MISSED'}"
    )
    sys.exit(rate < TARGET)


if __name__ == "__main__":
    main()
