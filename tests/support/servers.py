"""Helpers for tests that wait on servers and on `trialcast` processes."""

import sys
import time
from pathlib import Path

TRIALCAST = str(Path(sys.executable).with_name("trialcast"))


def wait_until(condition, what="the condition", *, timeout=240, watching=()):
    """Returns the first true value of `condition()`.

    Fails at once, with its log, if one of the processes in `watching` ends first.
    """
    deadline = time.monotonic() + timeout
    pause = 0.05
    while True:
        ended = [process for process in watching if process.pid is None]
        if value := condition():
            return value
        if ended or time.monotonic() > deadline:
            logs = "".join(f"\n--- {each.name}\n{each.output()[-4000:]}" for each in watching)
            cause = f"{ended[0].name} ended" if ended else f"{timeout} s passed"
            raise AssertionError(f"{cause} while waiting for {what}{logs}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)
