"""Peak memory of an embedded `trialcast ingest` of one small and one large file.

Run it as `python -m benchmarks.ingest_memory`. It exits with 1 if the target is missed.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.citations import add_text_argument, texts, write_citations
from trialcast.settings import Settings
from trialcast.wiring import Backends

LIMIT_MB = 500
FLAT_RATIO = 1.15
TRIALCAST = Path(sys.executable).with_name("trialcast")


def measure(citations: int, text_from: Path | None) -> float:
    with tempfile.TemporaryDirectory(prefix="trialcast-benchmark-") as name:
        folder = Path(name)
        path = folder / "pubmed26n0001.xml.gz"
        write_citations(path, range(1, citations + 1), texts(text_from))
        env = os.environ | {"TRIALCAST_HOME": str(folder / "home")}
        started, peak, cpu = time.monotonic(), 0.0, 0.0
        process = psutil.Popen([TRIALCAST, "ingest", path], env=env)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss / 1e6)
                cpu = max(cpu, sum(process.cpu_times()[:2]))
            time.sleep(0.02)
        seconds = time.monotonic() - started
        with Backends(Settings(home=folder / "home")) as backends:
            totals = backends.corpus.totals()
    if process.returncode or totals.articles != citations:
        sys.exit(f"ingest stored {totals.articles:,} of {citations:,} citations")
    print(
        f"{citations:,} citations, {totals.examples:,} examples: peak {peak:.0f} MB, "
        f"{seconds:.1f} s ({cpu:.1f} s of CPU), {citations / seconds:,.0f} citations a second"
    )
    return peak


def forget_settings() -> None:
    """So that a benchmark never writes to the caller's own stores."""
    for name in [name for name in os.environ if name.startswith("TRIALCAST_")]:
        del os.environ[name]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_text_argument(parser)
    parser.add_argument("--sizes", type=int, nargs=2, default=[30_000, 300_000])
    arguments = parser.parse_args()
    forget_settings()
    small, large = (measure(size, arguments.text_from) for size in arguments.sizes)
    met = max(small, large) < LIMIT_MB and large / small <= FLAT_RATIO
    print(
        f"Growth {large / small:.2f} times. Target (under {LIMIT_MB} MB, at most {FLAT_RATIO} "
        f"times): {'met' if met else 'MISSED'}"
    )
    sys.exit(not met)


if __name__ == "__main__":
    main()
