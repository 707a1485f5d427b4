"""Runs the gateway's two ports until it is told to stop, and then drains."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import structlog
import uvicorn
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from trialcast.errors import InputError
from trialcast.v1 import trial_service_pb2, trial_service_pb2_grpc
from trialcast_services.gateway.admission import Admission
from trialcast_services.gateway.models import ServedModels
from trialcast_services.gateway.service import MAX_MESSAGE_BYTES, TrialService
from trialcast_services.gateway.web import create_app

SERVICE_NAME = trial_service_pb2.DESCRIPTOR.services_by_name["TrialService"].full_name
DRAIN_SECONDS = 25  # within the 30 that Kubernetes allows by default

_REFRESH_SECONDS = 1
_PRUNE_SECONDS = 60
# Room for health checks and for refusals while every place is taken.
_SPARE_THREADS = 16
_SPARE_CALLS = 256

_log = structlog.get_logger()


class Gateway:
    """Takes both ports when it is made. Port 0 asks for any free one."""

    def __init__(
        self, models: ServedModels, host: str, grpc_port: int, http_port: int, max_requests: int
    ) -> None:
        self._models = models
        self._host = host
        self._stopping = threading.Event()
        self._admission = Admission(max_requests)
        self._health = health.HealthServicer()
        self._grpc = self._grpc_server()
        self._http_socket = _listen(host, http_port)
        # gRPC does not say why it cannot bind, and would settle for one of a name's addresses.
        with _listen(host, grpc_port) as trial:
            address, port = trial.getsockname()[:2]
        target = f"[{address}]:{port}" if ":" in address else f"{address}:{port}"
        try:
            self.grpc_port = self._grpc.add_insecure_port(target)
        except RuntimeError:
            raise InputError(f"cannot listen on {target}") from None
        self.http_port: int = self._http_socket.getsockname()[1]

    def run(self) -> None:
        self._models.check_settings()
        app = create_app(self._is_ready)
        config = uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=DRAIN_SECONDS)
        http = uvicorn.Server(config)
        http_thread = threading.Thread(target=http.run, args=([self._http_socket],), daemon=True)
        self._report_health()
        self._grpc.start()
        http_thread.start()
        _log.info("listening", host=self._host, grpc_port=self.grpc_port, http_port=self.http_port)
        threading.Thread(target=self._follow_the_registry, daemon=True).start()

        self._stopping.wait()
        self._drain()
        http.should_exit = True
        http_thread.join()
        _log.info("stopped")

    def stop(self) -> None:
        self._stopping.set()

    def _grpc_server(self) -> grpc.Server:
        server = grpc.server(
            ThreadPoolExecutor(self._admission.limit + _SPARE_THREADS),
            maximum_concurrent_rpcs=self._admission.limit + _SPARE_CALLS,
            options=[
                # Two gateways would otherwise share a port, each getting some of the calls.
                ("grpc.so_reuseport", 0),
                ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
            ],
        )
        service = TrialService(self._models, self._admission)
        trial_service_pb2_grpc.add_TrialServiceServicer_to_server(service, server)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        names = [SERVICE_NAME, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, server)
        return server

    def _is_ready(self) -> bool:
        return self._models.ready and not self._stopping.is_set()

    def _report_health(self) -> None:
        states = health_pb2.HealthCheckResponse
        for name in ("", SERVICE_NAME):
            self._health.set(name, states.SERVING if self._is_ready() else states.NOT_SERVING)

    def _follow_the_registry(self) -> None:
        next_prune = time.monotonic() + _PRUNE_SECONDS
        while not self._stopping.is_set():
            self._models.refresh()
            self._report_health()
            if time.monotonic() >= next_prune:
                self._models.prune()
                next_prune = time.monotonic() + _PRUNE_SECONDS
            self._stopping.wait(_REFRESH_SECONDS)

    def _drain(self) -> None:
        _log.info("draining")
        self._health.enter_graceful_shutdown()
        stopped = self._grpc.stop(DRAIN_SECONDS)
        self._admission.wait_until_idle(DRAIN_SECONDS)
        # The last answers get a moment to leave. Streams that watch our health never end.
        stopped.wait(2)
        self._grpc.stop(0).wait()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from None
