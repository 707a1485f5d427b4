"""Compose's services, started from the Dockerfile's install, under a real Prometheus."""

import json
import shutil
import uuid

import httpx
import psutil
import pytest
import yaml

from localcluster import tools
from localcluster.process import HOST, Process, free_port
from localcluster.servers import Triton, answers
from tests.support.corpus import add, backends_for, trial
from tests.support.deployment import ROOT, compose_services
from tests.support.gateway import Caller, events
from tests.support.image import Image
from tests.support.models import write_tiny_forecaster
from tests.support.servers import wait_until
from trialcast.domain.manifest import BUNDLED_FORECASTER, Manifest
from trialcast.stores.live_scores import LiveScore, LiveScores
from trialcast.stores.runs import RunState

SERVICES = ["gateway", "miner", "corpus-worker", "beat", "exporter"]
MONITORING = ROOT / "deploy/monitoring"
BUNDLED = Manifest.read(BUNDLED_FORECASTER).version


class System:
    def __init__(self, folder, image, env):
        self.folder, self.image, self.env = folder, image, env
        self.processes = {}
        self.ports = {name: free_port() for name in [*SERVICES, "grpc", "http", "prometheus"]}
        self.gateway = Caller(self.ports["grpc"], self.ports["http"])

    def start(self, name):
        here = {
            # Loopback only; the local Triton has no other backend; and readings come sooner.
            "gateway": [
                f"--host={HOST}",
                f"--grpc-port={self.ports['grpc']}",
                f"--http-port={self.ports['http']}",
                "--triton-backend=python",
            ],
            "exporter": ["--interval=0.5"],
        }
        arguments = compose_services()[name]["command"] + here.get(name, [])
        self.processes[name] = process = Process(name, self.folder)
        port = {"TRIALCAST_METRICS_PORT": self.ports.get(name, "")}
        self.image.launch(process, arguments, self.env | port)
        return process

    def start_prometheus(self):
        config = yaml.safe_load((MONITORING / "prometheus/prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        targets = [f"{HOST}:{self.ports[name]}" for name in SERVICES]
        config["scrape_configs"] = [
            {"job_name": "trialcast", "static_configs": [{"targets": targets}]}
        ]
        (self.folder / "prometheus.yml").write_text(json.dumps(config))
        shutil.copy(MONITORING / "prometheus/rules.yml", self.folder)
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=prometheus"]
        flags.append(f"--web.listen-address={HOST}:{self.ports['prometheus']}")
        self.processes["prometheus"] = process = Process("prometheus", self.folder)
        process.launch([tools.prometheus() / "prometheus", *flags], cwd=self.folder)

    def wait_until_ready(self, name, path="/readyz"):
        wait_until(lambda: answers(self.ports[name], path), name, watching=[self.processes[name]])

    def query(self, expression):
        url = f"http://{HOST}:{self.ports['prometheus']}/api/v1/query"
        answer = httpx.get(url, params={"query": expression}, timeout=60, trust_env=False)
        return answer.raise_for_status().json()["data"]["result"]

    def expect(self, expression):
        return wait_until(lambda: self.query(expression), expression, timeout=120)


@pytest.fixture(scope="module")
def system(server_folder, postgres, minio, kafka, valkey):
    name = f"test-{uuid.uuid4().hex[:12]}"
    folder = server_folder / name
    folder.mkdir()
    postgres.start().create_database(name)
    valkey.start().flush()
    # On a port, since the services may be another user's.
    triton = Triton(folder / "triton", minio.start(), name, for_tests=True, private=False)
    env = postgres.settings(name) | minio.settings(name) | kafka.start().settings(name)
    env |= valkey.settings() | triton.settings()
    offline = {"TRIALCAST_REFRESH_MINUTES": "0"}
    system = System(folder, Image(folder, "service"), env | offline)
    try:
        migrate = system.start("migrate")
        assert migrate.wait() == 0, migrate.output()
        assert [one.object_name for one in minio.client().list_objects(name)] == ["triton/"]
        triton.launch()
        for service in SERVICES:
            system.start(service)
        system.start_prometheus()
        for service in SERVICES:
            system.wait_until_ready(service)
        system.wait_until_ready("prometheus", "/-/ready")
        with backends_for(env) as system.backends:
            yield system
    finally:
        system.gateway.channel.close()
        for process in system.processes.values():
            process.kill()
        triton.kill()


def test_the_services_run_without_root_or_torch_and_answer_from_the_bundled_model(system):
    assert not system.image.stage.user.startswith("0")
    for name in SERVICES:
        process = psutil.Process(system.processes[name].pid)
        assert process.uids().real != 0
        assert str(system.image.root) in process.cmdline()[0]
        system.expect(f'trialcast_service_info{{service="{name}"}}')
    packages = {path.name for path in system.image.root.glob("opt/*/lib/*/site-packages/*")}
    assert "celery" in packages
    assert not {"torch", "uv"} & packages
    assert system.gateway.predict().model_version == BUNDLED


def test_lag_rises_while_the_miner_is_stopped_and_returns_to_zero(system):
    system.expect("trialcast:consumer_lag:sum == 0")
    before = system.backends.corpus.totals().examples
    system.processes["miner"].stop()
    add(system.backends, *map(trial, range(100, 112)), number=(26, 1))
    system.expect("trialcast:consumer_lag:sum == 12")
    assert len(system.query("trialcast_consumer_lag")) == 6
    system.expect('ALERTS{alertname="ServiceMissing", service="miner"}')

    system.start("miner")
    system.expect("trialcast:consumer_lag:sum == 0")
    system.expect(f'trialcast_examples{{direction="lower"}} == {before + 12}')
    system.expect('time() - trialcast_last_update_timestamp_seconds{source="pubmed"} < 3600')


def test_a_promotion_shows_in_the_live_and_the_loaded_version(system, tmp_path):
    model_store = system.backends.model_store
    version = model_store.promote(
        model_store.register(write_tiny_forecaster(tmp_path)).version
    ).version
    try:
        for metric in ("trialcast_live_version", "trialcast_loaded_version"):
            system.expect(f'{metric}{{model="default", version="{version}"}}')
            assert len(system.query(f'{metric}{{model="default"}}')) == 1
        system.gateway.predict()
        system.expect(f'trialcast_requests_total{{code="OK", model_version="{version}"}}')
    finally:
        model_store.rollback()
    system.gateway.wait_for_version(BUNDLED)


def test_every_dashboard_query_returns_data_and_a_failed_run_alerts(system):
    add(system.backends, trial(1))
    with (lease := system.backends.runs.take_lease("default", "test")).held():
        lease.begin({}, "none", 0)
        lease.record(version="invented", macro_f1=51.5)
        lease.finish(RunState.FAILED, "invented")
    LiveScores(system.backends.database).add(
        [LiveScore(BUNDLED, "2030-01", 1, "a", 0.6, True, 0.5)]
    )
    assert system.gateway.code(outcome="").name == "INVALID_ARGUMENT"
    system.gateway.predict()

    panels = json.loads((MONITORING / "grafana/dashboards/trialcast.json").read_text())["panels"]
    for expression in [target["expr"] for panel in panels for target in panel["targets"]]:
        system.expect(expression)
    assert system.query("sum(rate(trialcast_planted_total[5m]))") == []
    system.expect("trialcast_training_macro_f1 == 51.5")
    system.expect('ALERTS{alertname="TrainingFailed", alertstate="firing", model="default"}')
    system.expect('trialcast_last_training_failed{cause="invented"} == 1')
    system.expect(f'trialcast_drift{{version="{BUNDLED}"}} == 0')


def test_a_worker_counts_its_jobs_and_is_not_ready_without_its_broker(system, valkey):
    trigger = Process("trigger", system.folder)
    system.image.launch(trigger, ["scheduler", "trigger", "compact"], system.env)
    assert trigger.wait() == 0, trigger.output()
    system.expect('trialcast_jobs_total{task="compact", outcome="done"} == 1')

    port = system.ports["corpus-worker"]
    valkey.kill()
    wait_until(lambda: not answers(port, "/readyz"), "the worker to notice")
    assert answers(port, "/healthz")
    valkey.start()
    system.wait_until_ready("corpus-worker")


def test_the_exporter_names_the_store_that_is_down_and_logs_hold_no_secret(system, minio):
    system.expect("count(trialcast_store_up == 1) == 3")
    minio.kill()
    system.expect('trialcast_store_up{store="blobs"} == 0')
    assert len(system.query("trialcast_store_up == 1")) == 2
    minio.start()
    system.expect("count(trialcast_store_up == 1) == 3")

    assert events(system.processes["exporter"], "failing")
    passwords = [system.env["TRIALCAST_S3_SECRET_KEY"]]
    passwords += [
        httpx.URL(system.env[f"TRIALCAST_{n}_URL"]).password for n in ("DATABASE", "BROKER")
    ]
    for name in SERVICES:
        log = system.processes[name].output()
        lines = log.split("\n")[:-1]
        assert all(line.startswith("{") and "service" in json.loads(line) for line in lines), log
        assert not [password for password in passwords if password in log]


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_the_trainer_image_has_a_cuda_build_of_torch_that_its_user_can_import(server_folder):
    folder = server_folder / "trainer-image"
    folder.mkdir()
    image, process = Image(folder, "trainer"), Process("python", folder)
    image.stage.entrypoint = ["python", "-c"]
    code = "import torch, trialcast_training.forecaster.pipeline; print('CUDA', torch.version.cuda)"
    image.launch(process, [code], {})
    assert process.wait() == 0, process.output()
    assert process.output().split()[-1] != "None"
