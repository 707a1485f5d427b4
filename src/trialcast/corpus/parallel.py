"""`map` on every core."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_JOBS_AHEAD_FOR_EACH_WORKER = 4


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def parallel_map(
    work: Callable[[Job], Result], jobs: Iterable[Job], workers: int
) -> Generator[Result, None, None]:
    """Results in order. Unlike `Executor.map`, it holds only a few jobs at a time."""
    if workers == 1:
        yield from map(work, jobs)
        return
    started: deque[Future[Result]] = deque()
    with ProcessPoolExecutor(workers, initializer=_follow_parent) as pool:
        for job in jobs:
            started.append(pool.submit(work, job))
            if len(started) > workers * _JOBS_AHEAD_FOR_EACH_WORKER:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive a parent that is killed."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
