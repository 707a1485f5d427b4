"""The Triton servers behind one address. Each is called directly: a load reaches only one."""

import itertools
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from numpy.typing import NDArray
from tritonclient.grpc import InferenceServerClient, InferInput
from tritonclient.utils import InferenceServerException

from trialcast.errors import InputError, UnavailableError
from trialcast.scoring.calls import Deadline, DeadlineError, NotLoadedError, OverloadedError
from trialcast.scoring.scorer import INPUT_NAMES, OUTPUT_NAME, Tensors

PROBE_PRIORITY, REQUEST_PRIORITY = 1, 2

_CHANNEL_OPTIONS = [
    # By default gRPC waits up to two minutes before it tries a server that was down.
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.enable_http_proxy", 0),
]


class BrokenModelError(UnavailableError):
    """A replica holds the version and fails to run it."""


class _Client(InferenceServerClient):  # type: ignore[misc]
    def __del__(self) -> None:
        """The channel closes itself. Closing it here prints a traceback as Python exits."""


class Replica:
    def __init__(self, address: str) -> None:
        self.address = address
        self.answering = True  # as far as is known
        self._client = _Client(address, channel_args=_CHANNEL_OPTIONS)
        self._loading = threading.Lock()

    def check(self, timeout: float) -> None:
        """Raises `UnavailableError` unless the server answers in time."""
        try:
            with self._translating_errors():
                self._client.is_server_live(client_timeout=timeout)
        except DeadlineError:
            self.answering = False
            raise UnavailableError(f"Triton at {self.address} is not answering") from None
        self.answering = True

    def infer(
        self, version: str, tensors: Tensors, deadline: Deadline, priority: int = REQUEST_PRIORITY
    ) -> NDArray[np.float32]:
        inputs = [
            InferInput(name, tensors[name].shape, "INT64").set_data_from_numpy(tensors[name])
            for name in INPUT_NAMES
        ]
        seconds = deadline.remaining()
        with self._translating_errors():
            answer = self._client.infer(
                version,
                inputs,
                priority=priority,
                client_timeout=seconds,
                timeout=int(seconds * 1e6) + 1,  # Triton drops what waits in its queue for longer
            )
        return np.array(answer.as_numpy(OUTPUT_NAME), dtype=np.float32)

    def load(self, version: str, deadline: Deadline) -> None:
        # Triton would load the version again for each caller that asks.
        if not self._loading.acquire(timeout=deadline.remaining()):
            raise DeadlineError(f"Triton at {self.address} is still loading a model")
        try:
            with self._translating_errors():
                if not self._client.is_model_ready(version, client_timeout=deadline.remaining()):
                    self._client.load_model(version, client_timeout=deadline.remaining())
        except BrokenModelError as error:
            raise NotLoadedError(str(error)) from None
        finally:
            self._loading.release()

    def unload(self, version: str, deadline: Deadline) -> None:
        with self._translating_errors():
            self._client.unload_model(version, client_timeout=deadline.remaining())

    def last_uses(self, deadline: Deadline) -> dict[str, float]:
        """Each loaded version, and the Unix time of its last inference."""
        with self._translating_errors():
            answer = self._client.get_inference_statistics(client_timeout=deadline.remaining())
        return {model.name: model.last_inference / 1000 for model in answer.model_stats}

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except InferenceServerException as error:
            status, cause = error.status().removeprefix("StatusCode."), error.message()
            message = f"Triton at {self.address}: {cause}"
            # Triton says UNAVAILABLE for all of these, and only the words tell them apart.
            if "Exceeds maximum queue size" in cause:
                raise OverloadedError(message) from None
            if status == "DEADLINE_EXCEEDED" or "timeout expired" in cause:
                raise DeadlineError(message) from None
            if status == "NOT_FOUND" or "unknown model" in cause:
                raise NotLoadedError(message) from None
            if status in ("UNAVAILABLE", "CANCELLED"):
                self.answering = False
                raise UnavailableError(message) from None
            raise BrokenModelError(message) from None


class Replicas:
    """`address` lists HOST:PORT or unix:PATH, with commas. A host stands for all its addresses."""

    def __init__(self, address: str) -> None:
        self._address = address
        entries = [entry.strip() for entry in address.split(",")]
        self._sockets = [entry for entry in entries if entry.startswith("unix:/")]
        self._hosts = [_split(entry) for entry in entries if entry not in self._sockets]
        self._replicas: dict[str, Replica] = {}
        self._turn = itertools.count()

    def discover(self) -> list[Replica]:
        """Looks the hosts up again, to find the replicas that joined or left."""
        addresses = list(self._sockets)
        for host, port in self._hosts:
            try:
                found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            except socket.gaierror:
                continue  # a headless service has no name while it has no pods
            addresses += [_join(str(entry[4][0]), port) for entry in found]
        # With nothing found, the known replicas may be well and the name server down.
        if addresses:
            self._replicas = {one: self._replicas.get(one) or Replica(one) for one in addresses}
        if not self._replicas:
            raise UnavailableError(f"no Triton server was found at {self._address}")
        return list(self._replicas.values())

    def in_turn(self) -> list[Replica]:
        """Those that answer, starting from the next one each time, and then the others."""
        replicas = list(self._replicas.values()) or self.discover()
        answering = [replica for replica in replicas if replica.answering]
        start = next(self._turn) % max(len(answering), 1)
        others = [replica for replica in replicas if replica not in answering]
        return answering[start:] + answering[:start] + others


@cache
def replicas_at(address: str) -> Replicas:
    """Every version's scorer shares the connections, and what is known of each server."""
    return Replicas(address)


def _split(entry: str) -> tuple[str, int]:
    host, _, port = entry.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or not 0 < int(port) < 2**16:
        raise InputError(f"Triton's address must read HOST:PORT or unix:/PATH, not {entry!r}")
    return host.strip("[]"), int(port)


def _join(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
