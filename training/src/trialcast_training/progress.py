"""Training progress on standard error: a bar on a terminal, a line a minute in a log."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import fmean

from rich.console import Console
from rich.progress import Progress

_LOG_SECONDS = 60

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


@contextmanager
def stage_progress(title: str) -> Iterator[Callable[[float, float], None]]:
    """Yields a function to call with the share done and the latest loss."""
    losses: deque[float] = deque(maxlen=200)
    started = logged = time.monotonic()
    with Progress(console=console, disable=not console.is_terminal, transient=True) as bar:
        task = bar.add_task(title, total=1)

        def report(done: float, loss: float) -> None:
            nonlocal logged
            losses.append(loss)
            description = f"{title}, loss {fmean(losses):.3f}"
            bar.update(task, completed=done, description=description)
            if not console.is_terminal and time.monotonic() - logged >= _LOG_SECONDS:
                console.print(f"{description}, {done:.0%}")
                logged = time.monotonic()

        yield report
    if losses:
        console.print(f"{title}: loss {fmean(losses):.3f} after {time.monotonic() - started:.0f} s")
