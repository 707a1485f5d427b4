"""A service's monitoring port: `/metrics`, `/healthz` and `/readyz`, without TLS or tokens."""

import time
from collections.abc import Callable, Iterable
from http import HTTPStatus
from importlib.metadata import version
from socketserver import ThreadingMixIn
from threading import Thread
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

import structlog
from prometheus_client import make_wsgi_app

from trialcast.errors import InputError
from trialcast.settings import Settings
from trialcast_services import metrics

_log = structlog.get_logger()


class Pulse:
    """Shows that a loop still turns, which a process that merely answers does not."""

    def __init__(self, patience_seconds: float) -> None:
        self._patience_seconds = patience_seconds
        self.beat()

    def beat(self) -> None:
        self._last = time.monotonic()

    def is_alive(self) -> bool:
        return time.monotonic() - self._last < self._patience_seconds


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _QuietHandler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *_: object) -> None:
        """Probes would fill the log."""


def start_monitoring(
    service: str,
    settings: Settings,
    is_alive: Callable[[], bool],
    is_ready: Callable[[], bool] | None = None,
) -> None:
    """Listens until the process ends, if the settings name a port."""
    metrics.SERVICE.show({(service, version("trialcast")): 1})
    host, port = settings.metrics_host, settings.metrics_port
    if port is None:
        return
    probes = {"/healthz": is_alive, "/readyz": is_ready or is_alive}
    scrape: Callable[[WSGIEnvironment, StartResponse], Iterable[bytes]] = make_wsgi_app()

    def answer(request: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        path = request["PATH_INFO"]
        if path == "/metrics":
            return scrape(request, start)
        status = HTTPStatus.NOT_FOUND
        if path in probes:
            status = HTTPStatus.OK if probes[path]() else HTTPStatus.SERVICE_UNAVAILABLE
        start(f"{status.value} {status.phrase}", [("Content-Type", "text/plain")])
        return [f"{status.phrase}\n".encode()]

    try:
        server = make_server(host, port, answer, _Server, _QuietHandler)
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    Thread(target=server.serve_forever, name="monitoring", daemon=True).start()
    _log.info("monitoring", host=host, port=server.server_port)
