"""Work on every core."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import TypeVar

from trialcast.errors import TrialcastError

Job = TypeVar("Job")
Result = TypeVar("Result")

_JOBS_AHEAD_FOR_EACH_WORKER = 4


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Workers:
    """Processes that start with the first job given to them.

    A count of one means this process, unless `apart`. Only a command asks for others: on some
    systems each worker imports the main script again.
    """

    def __init__(self, count: int, *, apart: bool = False) -> None:
        self.count = count
        self._works_here = count == 1 and not apart
        self._pool: ProcessPoolExecutor | None = None

    def start(self, work: Callable[[Job], Result], job: Job) -> Callable[[], Result]:
        """Returns what to call, once, for the result."""
        if self._works_here:
            return partial(work, job)
        self._pool = self._pool or ProcessPoolExecutor(self.count, initializer=_follow_parent)
        with _telling_of_killed_workers():
            return partial(_result, self._pool.submit(work, job))

    def map(
        self, work: Callable[[Job], Result], jobs: Iterable[Job]
    ) -> Generator[Result, None, None]:
        """Results in order. Unlike `Executor.map`, it holds only a few jobs at a time."""
        jobs = iter(jobs)
        first = list(islice(jobs, 2))
        if self._works_here or len(first) < 2:
            yield from map(work, chain(first, jobs))
            return
        started: deque[Callable[[], Result]] = deque()
        for job in chain(first, jobs):
            started.append(self.start(work, job))
            if len(started) > self.count * _JOBS_AHEAD_FOR_EACH_WORKER:
                yield started.popleft()()
        while started:
            yield started.popleft()()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None


def _result(future: Future[Result]) -> Result:
    with _telling_of_killed_workers():
        return future.result()


@contextmanager
def _telling_of_killed_workers() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor:
        raise TrialcastError(
            "a worker process was killed, perhaps for lack of memory; run the command again"
        ) from None


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive a parent that is killed."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
