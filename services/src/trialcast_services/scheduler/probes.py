"""Tells the monitoring port whether Celery's loops turn, and counts the jobs."""

from collections.abc import Iterable
from typing import Any

from celery import Celery, bootsteps, signals, states
from celery.beat import PersistentScheduler

from trialcast.settings import Settings
from trialcast_services import metrics
from trialcast_services.monitoring import Pulse, start_monitoring

_STUCK_SECONDS = 900  # beat sleeps for up to five minutes
_BEAT_SECONDS = 10


class _Worker:
    """A job holds the loop for as long as it likes, and a restart would not mend the broker."""

    def __init__(self) -> None:
        self.pulse = Pulse(_STUCK_SECONDS)
        self.connected = self.busy = False

    def is_alive(self) -> bool:
        return self.busy or not self.connected or self.pulse.is_alive()

    def begin_job(self, **_: object) -> None:
        self.busy = True

    def end_job(self, task: Any, state: str, retval: object, **_: object) -> None:
        """A job that has logged its own failure returns its exit status."""
        done = state == states.SUCCESS and not retval
        metrics.JOBS.labels(task.name, "done" if done else "failed").inc()
        self.pulse.beat()
        self.busy = False


def monitor_worker(app: Celery, settings: Settings, service: str, jobs: Iterable[str]) -> None:
    worker = _Worker()

    # Celery stops and starts this with each connection to the broker.
    class Connected(bootsteps.StartStopStep):  # type: ignore[misc]
        requires = ("celery.worker.consumer.tasks:Tasks",)
        _timer = None

        def start(self, consumer: Any) -> None:
            self._timer = consumer.timer.call_repeatedly(_BEAT_SECONDS, worker.pulse.beat)
            worker.pulse.beat()
            worker.connected = True

        def stop(self, _consumer: object) -> None:
            worker.connected = False
            if self._timer:
                self._timer.cancel()

    app.steps["consumer"].add(Connected)
    signals.task_prerun.connect(worker.begin_job, weak=False)
    signals.task_postrun.connect(worker.end_job, weak=False)
    for job in jobs:  # from 0, or Prometheus would not see the first one as an increase
        metrics.JOBS.labels(job, "done")
        metrics.JOBS.labels(job, "failed")
    start_monitoring(service, settings, worker.is_alive, lambda: worker.connected)


def monitored_scheduler(settings: Settings) -> type:
    pulse = Pulse(_STUCK_SECONDS)

    class Scheduler(PersistentScheduler):  # type: ignore[misc]
        def tick(self) -> float:
            pulse.beat()
            return float(super().tick())

    start_monitoring("beat", settings, pulse.is_alive)
    return Scheduler
