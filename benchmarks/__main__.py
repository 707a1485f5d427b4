"""Runs the benchmarks one after another: `python -m benchmarks [NAME...]`.

Each is a module that prints its figures beside its peer's, and exits with 1 if it misses a target.
"""

import argparse
import subprocess
import sys
from pathlib import Path

READ_REAL_TEXT = ("mine_speed", "ingest_memory", "stream_throughput", "scale")
NAMES = (
    *("cold_predict", "forecast_speed", "gateway_load", "training_speed"),
    *("read_article", "bulk_rows", "search", *READ_REAL_TEXT),
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--pubmed", type=Path, help="a folder of real PubMed files")
    arguments = parser.parse_args()
    missed = []
    for name in arguments.names or NAMES:
        print(f"== {name}", flush=True)
        text = [arguments.pubmed] if arguments.pubmed and name in READ_REAL_TEXT else []
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *text]).returncode:
            missed.append(name)
    print(f"Missed or failed: {', '.join(missed)}" if missed else "Every target was met.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
