"""One background process with a log, which a later program can find again and end."""

import os
import secrets
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from trialcast.errors import TrialcastError

HOST = "127.0.0.1"
START_LIMIT_SECONDS = 240
STOP_LIMIT_SECONDS = 40

_ports_handed_out: set[int] = set()


def free_port() -> int:
    """A port below the kernel's own range, so that no client takes it during a restart."""
    while True:
        port = 20000 + secrets.randbelow(12000)
        with socket.socket() as probe, suppress(OSError):
            probe.bind((HOST, port))
            if port not in _ports_handed_out:
                _ports_handed_out.add(port)
                return port


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


class Process:
    """Keeps `NAME.log` and `NAME.pid` in `folder`."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.folder = folder
        self.log = folder / f"{name}.log"
        self._pid_file = folder / f"{name}.pid"
        self._child: subprocess.Popen[bytes] | None = None

    def launch(
        self, command: Sequence[str | Path], env: Mapping[str, str] | None = None, **options: Any
    ) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log.touch(mode=0o600)
        with self.log.open("ab") as log:
            self._child = subprocess.Popen(
                command,
                env={**os.environ, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **options,
            )
        self._pid_file.write_text(_identity(self._child.pid))

    @property
    def pid(self) -> int | None:
        """None unless it is running."""
        with suppress(FileNotFoundError, ProcessLookupError, ValueError, psutil.Error):
            identity = self._pid_file.read_text()
            pid = int(identity.partition(" ")[0])
            if identity == _identity(pid) and not has_ended(psutil.Process(pid)):
                return pid
        return None

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def wait_until_ready(self, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_LIMIT_SECONDS
        while not is_ready():
            if self.pid is None or time.monotonic() > deadline:
                raise self.failure()
            time.sleep(0.1)

    def failure(self) -> TrialcastError:
        last_lines = "\n".join(self.output().splitlines()[-10:])
        return TrialcastError(f"{self.name} failed; see {self.log}\n{last_lines}")

    def wait(self, timeout: float = START_LIMIT_SECONDS) -> int:
        """The exit status of a process that this object launched."""
        if self._child is None:
            raise TrialcastError(f"{self.name} was not launched here")
        return self._child.wait(timeout)

    def stop(self, first_signal: signal.Signals = signal.SIGTERM) -> None:
        """Asks it to end, then kills whatever is left of it and its children."""
        family = self._family()
        if family:
            with suppress(psutil.NoSuchProcess):
                family[0].send_signal(first_signal)
            _wait_for_end(family[:1])
        self._kill(family)

    def kill(self) -> None:
        """kill -9 of it and its children, as when their machine fails."""
        self._kill(self._family())

    def _family(self) -> list[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            if pid := self.pid:
                leader = psutil.Process(pid)
                return [leader, *leader.children(recursive=True)]
        return []

    def _kill(self, family: list[psutil.Process]) -> None:
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        _wait_for_end(family)
        if self._child is not None:
            self._child.wait()
        self._pid_file.unlink(missing_ok=True)


def _identity(pid: int) -> str:
    """Ids are reused, so the start time goes with it: in ticks, which no clock change moves."""
    start_ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[19]
    return f"{pid} {start_ticks}"


def has_ended(process: psutil.Process) -> bool:
    try:
        # A leader shows as a zombie while its other threads still hold the ports.
        zombie = process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
        return zombie or not process.is_running()
    except psutil.NoSuchProcess:
        return True


def _wait_for_end(processes: list[psutil.Process]) -> None:
    deadline = time.monotonic() + STOP_LIMIT_SECONDS
    while not all(map(has_ended, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)
