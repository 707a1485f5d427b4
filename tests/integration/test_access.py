"""A real gateway with TLS and tokens, called as its users would."""

import ssl

import grpc
import httpx
import pytest

from localcluster.process import Process
from tests.support.gateway import FIELDS, PATIENCE, events
from tests.support.servers import TRIALCAST, wait_until
from tests.support.tls import make_certificates
from trialcast.v1 import trial_service_pb2 as pb
from trialcast.v1.trial_service_pb2_grpc import TrialServiceStub

TOKENS = {name: f"invented-token-of-the-{name}" for name in ("lab", "clinic", "script")}
PER_MINUTE = 30


class Guarded:
    def __init__(self, folder):
        self.certificates = make_certificates(folder)
        self.process = Process("gateway", folder)
        env = {
            "TRIALCAST_TOKENS": ",".join(f"{name}:{token}" for name, token in TOKENS.items()),
            "TRIALCAST_REQUESTS_PER_MINUTE": str(PER_MINUTE),
            "TRIALCAST_TLS_CERT_FILE": str(self.certificates.chain),
            "TRIALCAST_TLS_KEY_FILE": str(self.certificates.key),
            "TRIALCAST_METRICS_PORT": "0",
        }
        self.process.launch([TRIALCAST, "serve", "--grpc-port=0", "--http-port=0"], env)

    def wait_until_ready(self):
        [ports] = wait_until(lambda: events(self.process, "listening"), watching=[self.process])
        [monitoring] = events(self.process, "monitoring")
        self.address = f"127.0.0.1:{ports['grpc_port']}"
        self.https = f"https://127.0.0.1:{ports['http_port']}"
        self.monitoring = f"http://127.0.0.1:{monitoring['port']}"
        wait_until(
            lambda: self.get(f"{self.monitoring}/readyz").is_success, watching=[self.process]
        )
        return self

    def get(self, url, name=None):
        headers = {"Authorization": f"Bearer {TOKENS[name]}"} if name else {}
        trust = self.certificates.trusting()
        return httpx.get(url, headers=headers, verify=trust, timeout=PATIENCE, trust_env=False)

    def call(self, token, method="PredictTrial", request=None):
        trust = grpc.ssl_channel_credentials(self.certificates.authority.read_bytes())
        with grpc.secure_channel(self.address, trust) as channel:
            call = getattr(TrialServiceStub(channel), method).future(
                request or pb.PredictTrialRequest(**FIELDS),
                timeout=PATIENCE,
                metadata=[("authorization", f"Bearer {token}")],
            )
            call.code()
        return call


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    guarded = Guarded(tmp_path_factory.mktemp("guarded"))
    try:
        yield guarded.wait_until_ready()
    finally:
        guarded.process.kill()


@pytest.mark.parametrize("method", pb.DESCRIPTOR.services_by_name["TrialService"].methods_by_name)
def test_every_method_refuses_an_unknown_token(gateway, method):
    request = getattr(pb, f"{method}Request")()
    assert gateway.call("wrong", method, request).code() == grpc.StatusCode.UNAUTHENTICATED


def test_neither_port_answers_without_tls(gateway):
    with grpc.insecure_channel(gateway.address) as channel:
        call = TrialServiceStub(channel).ListModels.future(pb.ListModelsRequest())
        assert call.code() == grpc.StatusCode.UNAVAILABLE
    with pytest.raises(httpx.TransportError):
        gateway.get(f"{gateway.https.replace('https', 'http')}/healthz")
    with pytest.raises(httpx.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
        httpx.get(gateway.https, verify=ssl.create_default_context(), trust_env=False)


def test_http_needs_a_token_except_for_the_probes(gateway):
    assert gateway.get(f"{gateway.https}/healthz").status_code == 200
    assert gateway.get(f"{gateway.https}/readyz").status_code == 200
    for path in ("/metrics", "/a-route-added-later", "/healthz/more"):
        refusal = gateway.get(gateway.https + path)
        assert (refusal.status_code, refusal.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert "trialcast_service_info" in gateway.get(f"{gateway.https}/metrics", "lab").text


def test_the_monitoring_port_has_metrics_and_probes_and_nothing_else(gateway):
    assert 'service="gateway"' in gateway.get(f"{gateway.monitoring}/metrics").text
    assert gateway.get(f"{gateway.monitoring}/healthz").status_code == 200
    assert gateway.get(f"{gateway.monitoring}/openapi.json").status_code == 404


def test_one_allowance_covers_both_ports_and_spares_other_tokens(gateway):
    def refused_over_both():
        answer = gateway.get(f"{gateway.https}/metrics", "script")
        call = gateway.call(TOKENS["script"], "ListModels", pb.ListModelsRequest())
        both = answer.status_code == 429 and call.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        return both and (answer, call)

    answer, call = next(filter(None, (refused_over_both() for _ in range(10 * PER_MINUTE))))
    assert int(answer.headers["Retry-After"]) in (1, 2)
    assert f"script is at its limit of {PER_MINUTE}" in call.details()
    assert gateway.call(TOKENS["clinic"]).result().model_version
