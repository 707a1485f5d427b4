"""The loop that keeps the corpus up with PubMed."""

import time
from collections.abc import Callable
from typing import NoReturn

import structlog

from trialcast.corpus.ingest import Outcome
from trialcast.corpus.refresh import follow_feed
from trialcast.errors import NotFoundError, UnavailableError
from trialcast.wiring import Backends

_RETRY_SECONDS = 60

_log = structlog.get_logger()


def watch(
    backends: Backends,
    seconds: float,
    on_outcome: Callable[[Outcome], None],
    on_turn: Callable[[], None],
    *,
    baseline: bool,
    full_text: bool,
) -> NoReturn:
    """It may be ended at any moment: a file that was not finished is sent again next time."""
    _log.info("watching", every_seconds=seconds)
    while True:
        pause = seconds
        try:
            on_turn()
            for outcome in follow_feed(backends, baseline=baseline, full_text=full_text):
                on_turn()
                on_outcome(outcome)
                if outcome.error:
                    _log.error("refused", file=outcome.name, cause=outcome.error)
                else:
                    _log.info("applied", **vars(outcome))
        except (UnavailableError, NotFoundError) as error:
            _log.warning("waiting", cause=str(error))
            pause = min(seconds, _RETRY_SECONDS)
        next_pass = time.monotonic() + pause
        while (left := next_pass - time.monotonic()) > 0:
            on_turn()
            time.sleep(min(left, 5))
