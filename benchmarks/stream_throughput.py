"""Citations a second from file to stored examples, through real Kafka, MinIO and Postgres.

Run it as `python -m benchmarks.stream_throughput`. It starts its own servers, and exits with 1
if the target is missed. The clock runs from the start of `ingest` until the last row is committed.
"""

import argparse
import os
import sys
from contextlib import ExitStack

from benchmarks.citations import add_text_argument, texts, write_baseline
from benchmarks.installation import Installation, scratch_folder

TARGET = 1_000
PER_FILE = 30_000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_text_argument(parser)
    parser.add_argument("--citations", type=int, default=90_000)
    parser.add_argument("--miners", type=int, default=2)
    arguments = parser.parse_args()

    with ExitStack() as cleanup:
        folder, pmids = cleanup.enter_context(scratch_folder()), range(1, arguments.citations + 1)
        files = write_baseline(folder, pmids, PER_FILE, texts(arguments.text_from))
        installation = Installation(cleanup, arguments.miners)
        cost = installation.ingest(files, len(pmids))
        examples = installation.backends.corpus.totals().examples

    rate = len(pmids) / cost.seconds
    print(f"{len(pmids):,} citations, {examples:,} examples in {cost.seconds:.1f} s")
    print("CPU seconds:", ", ".join(f"{name} {used:.1f}" for name, used in cost.cpu.items()))
    print(f"{len(pmids) / cost.cpu.total():,.0f} citations for each second of CPU")
    print(
        f"{rate:,.0f} citations a second on {len(os.sched_getaffinity(0))} cores. "
        f"Target ({TARGET:,}): {'met' if rate >= TARGET else 'MISSED'}"
    )
    return rate < TARGET


if __name__ == "__main__":
    sys.exit(main())
