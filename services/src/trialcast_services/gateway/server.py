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

from trialcast.api.local import LocalService
from trialcast.errors import InputError
from trialcast.v1 import trial_service_pb2, trial_service_pb2_grpc
from trialcast_services.gateway.access import Access, AccessSettings
from trialcast_services.gateway.admission import Admission
from trialcast_services.gateway.calls import MAX_CALL_SECONDS, Calls
from trialcast_services.gateway.grpc.receiving import SERVER_OPTIONS, Receiver
from trialcast_services.gateway.grpc.service import TrialService
from trialcast_services.gateway.guards import GrpcGuard
from trialcast_services.gateway.http.app import create_app
from trialcast_services.gateway.http.transfers import WatchedConnection
from trialcast_services.gateway.memory import MAX_MESSAGE_BYTES, Memory
from trialcast_services.gateway.models import ServedModels
from trialcast_services.monitoring import Pulse, start_monitoring

SERVICE_NAME = trial_service_pb2.DESCRIPTOR.services_by_name["TrialService"].full_name
DRAIN_SECONDS = 25  # within the 30 that Kubernetes allows by default

_REFRESH_SECONDS = 1
_PRUNE_SECONDS = 60
_STUCK_SECONDS = 900  # well beyond every timeout in a round of loading models
# Room for health checks and for refusals while every place is taken.
_SPARE_CALLS = 256

_log = structlog.get_logger()


class Gateway:
    """Takes both ports when it is made. Port 0 asks for any free one."""

    def __init__(
        self, models: ServedModels, host: str, grpc_port: int, http_port: int, max_requests: int
    ) -> None:
        self._models = models
        self._host = host
        self._settings = AccessSettings.load()
        self._access = Access(self._settings)
        self._pulse = Pulse(_STUCK_SECONDS)
        # Resolved once, so that the address that was allowed is the one that is bound.
        address = _resolve(host)
        self._access.check_address(address)
        self._stopping = threading.Event()
        self._admission = Admission(max_requests)
        self.memory = Memory()
        self._calls = Calls(LocalService(models.backends, models), self._admission)
        self._health = health.HealthServicer()
        self._grpc = self._grpc_server()
        self._http_socket = _listen(address, http_port)
        # gRPC does not say why it cannot bind.
        with _listen(address, grpc_port) as trial:
            port = trial.getsockname()[1]
        target = f"[{address}]:{port}" if ":" in address else f"{address}:{port}"
        try:
            self.grpc_port = self._add_grpc_port(target)
        except RuntimeError:
            raise InputError(f"cannot listen on {target}") from None
        self.http_port: int = self._http_socket.getsockname()[1]

    def run(self) -> None:
        self._models.check_settings()
        start_monitoring("gateway", self._settings, self._pulse.is_alive, self._is_ready)
        certificate = self._access.certificate
        config = uvicorn.Config(
            create_app(self._is_ready, self._access, self._calls, self.memory),
            http=WatchedConnection,
            log_config=None,
            proxy_headers=False,  # a caller must not name its own address
            timeout_graceful_shutdown=DRAIN_SECONDS,
            ssl_certfile=certificate.chain if certificate else None,
            ssl_keyfile=certificate.key if certificate else None,
        )
        http = uvicorn.Server(config)
        http_thread = threading.Thread(target=http.run, args=([self._http_socket],), daemon=True)
        self._report_health()
        self._grpc.start()
        http_thread.start()
        _log.info(
            "listening",
            host=self._host,
            grpc_port=self.grpc_port,
            http_port=self.http_port,
            tls=certificate is not None,
            tokens=self._access.needs_token,
        )
        threading.Thread(target=self._follow_the_model_store, daemon=True).start()

        self._stopping.wait()
        self._drain()
        http.should_exit = True
        http_thread.join()
        _log.info("stopped")

    def stop(self) -> None:
        self._stopping.set()

    def _grpc_server(self) -> grpc.Server:
        server = grpc.server(
            ThreadPoolExecutor(self._admission.limit + _SPARE_CALLS),
            interceptors=[GrpcGuard(self._access), Receiver(self.memory)],
            maximum_concurrent_rpcs=self._admission.limit + _SPARE_CALLS,
            options=[
                # Two gateways would otherwise share a port, each getting some of the calls.
                ("grpc.so_reuseport", 0),
                # A client keeps its connection, and would never find a replica that was added.
                ("grpc.max_connection_age_ms", 300_000),
                # Or a caller that never reads its answer would keep its call for ever.
                ("grpc.max_connection_age_grace_ms", (MAX_CALL_SECONDS + 150) * 1000),
                *SERVER_OPTIONS,
                ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
            ],
        )
        service = TrialService(self._calls)
        trial_service_pb2_grpc.add_TrialServiceServicer_to_server(service, server)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        names = [SERVICE_NAME, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, server)
        return server

    def _add_grpc_port(self, target: str) -> int:
        certificate = self._access.certificate
        if certificate is None:
            return self._grpc.add_insecure_port(target)
        pair = certificate.key.read_bytes(), certificate.chain.read_bytes()
        return self._grpc.add_secure_port(target, grpc.ssl_server_credentials([pair]))

    def _is_ready(self) -> bool:
        return self._models.ready and not self._stopping.is_set()

    def _report_health(self) -> None:
        states = health_pb2.HealthCheckResponse
        for name in ("", SERVICE_NAME):
            self._health.set(name, states.SERVING if self._is_ready() else states.NOT_SERVING)

    def _follow_the_model_store(self) -> None:
        next_prune = time.monotonic() + _PRUNE_SECONDS
        while not self._stopping.is_set():
            self._pulse.beat()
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


def _family(host: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host else socket.AF_INET


def _resolve(host: str) -> str:
    try:
        return str(socket.getaddrinfo(host, None, _family(host))[0][4][0])
    except (OSError, UnicodeError):
        raise InputError(f"cannot listen on {host!r}: there is no such host") from None


def _listen(address: str, port: int) -> socket.socket:
    try:
        return socket.create_server((address, port), family=_family(address))
    except OSError as error:
        raise InputError(f"cannot listen on {address}:{port}: {error.strerror}") from None
