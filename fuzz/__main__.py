"""Runs one campaign, and lists each distinct fault with a seed that repeats it.

A target builds an input from a random generator, parses it, and asserts what must hold.
"""

import argparse
import itertools
import os
import signal
import sys
import traceback
from collections import Counter
from importlib import import_module
from pathlib import Path
from random import Random

CAMPAIGNS = ("sources", "sentences", "studies", "abstracts", "tables", "proposals", "reviews")
# Inputs stay within about 200 kB, which linear code reads in a small part of this.
CPU_SECONDS_FOR_ONE_INPUT = 2


class TooSlow(BaseException):
    """Not an `Exception`, so that no parser can report it as bad input."""


def _interrupt(*_: object) -> None:
    raise TooSlow


def _cpu_seconds() -> float:
    """With its children's, since a PDF is read in one."""
    return sum(os.times()[:4])


def _kind(error: BaseException) -> str:
    frames = [one for one in traceback.extract_tb(error.__traceback__) if one.name != "_interrupt"]
    ours = [frame for frame in frames if "trialcast" in Path(frame.filename).parts] or frames
    return f"{type(error).__name__} at {Path(ours[-1].filename).name}:{ours[-1].lineno}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("campaign", choices=CAMPAIGNS)
    parser.add_argument("--minutes", type=float, default=10, help="of CPU time")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--replay", type=int, metavar="SEED", help="run one input, and let it fail")
    arguments = parser.parse_args()
    targets = import_module(f"fuzz.{arguments.campaign}").TARGETS
    signal.signal(signal.SIGPROF, _interrupt)

    def run(seed: int) -> None:
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_FOR_ONE_INPUT)
        try:
            targets[seed % len(targets)](Random(seed))
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    if arguments.replay is not None:
        run(arguments.replay)
        return 0
    runs: Counter[str] = Counter()
    faults: Counter[str] = Counter()
    end = _cpu_seconds() + 60 * arguments.minutes
    for seed in itertools.count(arguments.first_seed):
        if _cpu_seconds() > end:
            break
        runs[targets[seed % len(targets)].__name__] += 1
        try:
            run(seed)
        except (Exception, TooSlow) as error:
            faults[kind := _kind(error)] += 1
            if faults[kind] <= 3:
                print(f"seed {seed}: {kind}: {ascii(str(error))[:400]}", flush=True)
    print(f"{runs.total():,} inputs: {dict(runs)}")
    print(f"{len(faults)} distinct faults: {dict(faults)}")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
