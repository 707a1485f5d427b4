"""A gateway for tests to call, and a way to run the command without a new process."""

import json
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass

import grpc
import httpx
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support.servers import wait_until
from trialcast.v1 import trial_service_pb2 as pb
from trialcast.v1.trial_service_pb2_grpc import TrialServiceStub
from trialcast_services.cli.main import main
from trialcast_services.gateway.models import ServedModels
from trialcast_services.gateway.server import Gateway

FIELDS = {"intervention": "aspirin", "comparator": "placebo", "outcome": "pain score"}
OPTIONS = [part for name, text in FIELDS.items() for part in (f"--{name}", text)]
PATIENCE = 120


class Caller:
    """A plain gRPC client, with no retries to hide a failure."""

    def __init__(self, grpc_port, http_port):
        self.address = f"127.0.0.1:{grpc_port}"
        self.http = f"http://127.0.0.1:{http_port}"
        self.channel = grpc.insecure_channel(self.address)
        self.stub = TrialServiceStub(self.channel)
        self.health = health_pb2_grpc.HealthStub(self.channel)

    def predict(self, timeout=PATIENCE, **fields):
        return self.start_predict(timeout, **fields).result()

    def start_predict(self, timeout=PATIENCE, **fields):
        request = pb.PredictTrialRequest(**FIELDS | fields)
        return self.stub.PredictTrial.future(request, timeout=timeout)

    def code(self, timeout=PATIENCE, **fields):
        return self.start_predict(timeout, **fields).code()

    def status(self, path):
        return httpx.get(self.http + path, timeout=PATIENCE, trust_env=False).status_code

    def readiness(self):
        """What the gRPC and the HTTP probe say."""
        answer = self.health.Check(health_pb2.HealthCheckRequest(), timeout=PATIENCE)
        return answer.status == answer.SERVING, self.status("/readyz") == 200

    def wait_until_ready(self, ready=True, **options):
        wait_until(lambda: self.readiness() == (ready, ready), f"ready={ready}", **options)
        return self

    def wait_for_version(self, version, **fields):
        wait_until(lambda: self.predict(**fields).model_version == version, f"version {version}")


@contextmanager
def gateway_in_process(backends, max_requests=64):
    gateway = Gateway(ServedModels(backends), "127.0.0.1", 0, 0, max_requests)
    thread = threading.Thread(target=gateway.run)
    thread.start()
    caller = Caller(gateway.grpc_port, gateway.http_port)
    try:
        yield gateway, caller.wait_until_ready()
    finally:
        caller.channel.close()
        gateway.stop()
        thread.join()


def events(process, name):
    lines = [line for line in process.output().split("\n")[:-1] if line.startswith("{")]
    return [event for event in map(json.loads, lines) if event["event"] == name]


def start_gateway(start_trialcast, *options, env=None):
    process = start_trialcast("serve", "--grpc-port", 0, "--http-port", 0, *options, env=env)
    [ports] = wait_until(lambda: events(process, "listening"), watching=[process])
    return process, Caller(ports["grpc_port"], ports["http_port"])


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]


def run_command(capsys, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["trialcast", *map(str, arguments)])
    capsys.readouterr()
    try:
        main()
    except SystemExit as end:
        return Outcome(end.code or 0, *capsys.readouterr())
    raise AssertionError("the command did not exit")
