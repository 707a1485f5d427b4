"""A client for long files. Finding earlier trials is half of their work in Python, so it moves to
a second process, where it does not wait for this one's interpreter lock.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from trialcast.api.client import Client
from trialcast.api.local import LocalService
from trialcast.batching import batched
from trialcast.corpus.parallel import Workers, usable_cores
from trialcast.domain.citations import UNAVAILABLE_NOTE
from trialcast.domain.matches import EarlierTrials
from trialcast.domain.proposals import Proposal
from trialcast.errors import UnavailableError
from trialcast.scoring.calls import Deadline
from trialcast.wiring import Backends

if TYPE_CHECKING:
    from trialcast.stores.database import Database

FEWEST_ROWS = 200  # with fewer, the process does not repay its start

_PROPOSALS_IN_A_JOB = 16


class BulkClient(Client):
    def expect(self, rows: int) -> None:
        """Call it before any thread is started or any store is opened, since it may fork."""
        if rows < FEWEST_ROWS or usable_cores() < 2 or not isinstance(self._service, LocalService):
            return
        backends = self._service.backends
        if backends.has_state and not backends.settings.distributed:
            self._service = _ServiceWithWorker(backends)


class _ServiceWithWorker(LocalService):
    def __init__(self, backends: Backends) -> None:
        super().__init__(backends)
        self._worker = Workers(1, apart=True)
        self._worker.start(_warm_up, "pain")

    def close(self) -> None:
        self._worker.close()
        super().close()

    def _earlier_trials(
        self, proposals: Sequence[Proposal], deadline: Deadline
    ) -> Iterator[EarlierTrials]:
        # A read-only home may have been upgraded in a copy, which only this process has.
        if self.backends.database.read_only:
            return super()._earlier_trials(proposals, deadline)
        start = partial(self._worker.start, _look_up)
        jobs = list(map(start, batched(proposals, _PROPOSALS_IN_A_JOB)))
        return (found for job in jobs for found in job())


def _warm_up(text: str) -> None:
    """Loads the code and the lexicon while the parent loads the model."""
    from trialcast.evidence.earlier import stored  # noqa: F401
    from trialcast.text.comparisons.keys import lookups

    lookups(Proposal(intervention=text, comparator="placebo", outcome=text))


def _look_up(proposals: Sequence[Proposal]) -> list[EarlierTrials]:
    from trialcast.evidence.earlier.stored import earlier_trials_of_each

    try:
        return earlier_trials_of_each(_workers_database(), proposals)
    except UnavailableError:
        return [EarlierTrials((), UNAVAILABLE_NOTE)] * len(proposals)


@cache
def _workers_database() -> "Database":
    return Backends().database
