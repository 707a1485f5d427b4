"""How a service is asked to stop."""

import signal
from collections.abc import Callable


def on_stop_signal(action: Callable[[], object]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: action())
