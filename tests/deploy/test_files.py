"""Each deployment file passes its own tool's check, and names only what the program has."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest
import yaml

from localcluster import tools
from tests.support import deployment
from tests.support.deployment import OVERLAYS, ROOT, compose_services, output_of, parse_command

MONITORING = "deploy/monitoring"
RULES = f"{MONITORING}/prometheus/rules.yml"
PROMETHEUS = f"{MONITORING}/prometheus/prometheus.yml"
OPERATIONS = ROOT / "docs/operations.md"
MANUAL = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md")]

# A command, then an error to plant (file, old, new), and what the command must say of it.
CHECKS = {
    "compose": (
        lambda: deployment.compose_config("--quiet"),
        ("docker-compose.yml", "  postgres: { condition", "  postgers: { condition"),
        "postgers",
    ),
    "hadolint": (
        lambda: [Path(sys.executable).with_name("hadolint"), "deploy/Dockerfile"],
        ("deploy/Dockerfile", "USER 10001:10001", "USER root"),
        "DL3002",
    ),
    "buf": (
        lambda: [tools.programs() / "buf", "lint", "protos"],
        ("protos/trialcast/v1/trial_service.proto", "string outcome ", "string Outcome "),
        "lower_snake_case",
    ),
    "rules": (
        lambda: [tools.prometheus() / "promtool", "test", "rules", f"{MONITORING}/rules.test.yml"],
        (RULES, "lag:sum >= trialcast", "lag:sum > trialcast"),
        "LagGrowing",
    ),
    "prometheus": (
        lambda: [tools.prometheus() / "promtool", "check", "config", PROMETHEUS],
        (PROMETHEUS, "type: A, port: 9464", "type: A"),
        "port is required",
    ),
}


@pytest.mark.parametrize("check", CHECKS)
def test_a_check_passes_and_fails_on_a_planted_error(check, tmp_path):
    command, error, complaint = CHECKS[check]
    output_of(*command(), cwd=ROOT)
    planted = deployment.run(*command(), cwd=deployment.copy_with_error(tmp_path, *error))
    assert planted.returncode != 0
    assert complaint in planted.stdout + planted.stderr


def test_every_command_that_a_container_runs_exists():
    ours = re.compile(r"(.*/)?trialcast(-trainer)?(:.*)?")
    services = [one for one in compose_services().values() if not one["entrypoint"]]
    commands = [one["command"] for one in services if ours.fullmatch(one["image"])]
    for overlay in OVERLAYS:
        for pod in deployment.pods(overlay).values():
            commands += [
                c["args"] for c in deployment.containers(pod) if ours.fullmatch(c["image"])
            ]
    dockerfile = (ROOT / "deploy/Dockerfile").read_text()
    commands += map(json.loads, re.findall(r"^CMD (.*)", dockerfile, re.MULTILINE))
    for words in commands:
        parse_command(words)
    assert {"serve", "miner", "exporter", "migrate", "backup"} <= {words[0] for words in commands}


def test_every_command_in_the_operators_page_and_the_guides_exists():
    pages = [OPERATIONS, *ROOT.glob("docs/guides/*.md")]
    text = "\n".join(page.read_text().replace("\\\n", "") for page in pages)
    commands = re.findall(
        r"(?:^|`|-- )trialcast ([a-z][^`#\n]*)|run --rm cli ([a-z][^`#\n]*)", text, re.M
    )
    assert len(commands) > 10
    for bare, in_compose in commands:
        parse_command(shlex.split(bare or in_compose))


@pytest.mark.parametrize("words", ["mining", "scheduler worker --queue=cpu", "serve --port=1"])
def test_a_planted_command_is_noticed(words):
    with pytest.raises(Exception, match=r"mining|'cpu'|--port"):
        parse_command(words.split())


def test_every_variable_exists_and_a_planted_one_is_noticed():
    files = [ROOT / "docker-compose.yml", ROOT / "deploy/Dockerfile", *MANUAL]
    text = "\n".join([*map(Path.read_text, files), *map(deployment.rendered, OVERLAYS)])
    assert deployment.unknown_variables(f"{text} TRIALCAST_PLANTED") == {"TRIALCAST_PLANTED"}


def test_compose_publishes_only_on_loopback_and_checks_all_that_keeps_running():
    services = compose_services()
    published = {name: one["ports"] for name, one in services.items() if "ports" in one}
    assert published.keys() == {"gateway", "prometheus", "alertmanager", "grafana"}
    assert {port["host_ip"] for ports in published.values() for port in ports} == {"127.0.0.1"}
    one_off = {name for name, one in services.items() if "healthcheck" not in one}
    assert one_off == {"migrate", "cli", "backup-folder", "labelled-data"}


def test_compose_keeps_the_stores_and_triton_where_only_its_own_services_reach_them():
    services = compose_services()
    networks = {name: set(one.get("networks", ())) for name, one in services.items()}
    closed = {"postgres", "minio", "kafka", "valkey", "triton", "triton-gpu"}
    assert {name for name, joined in networks.items() if joined == {"stores"}} == closed
    callers = {name for name, one in services.items() if "postgres:" in str(one.get("environment"))}
    assert all(networks[name] == {"default", "stores"} for name in {*callers, "prometheus"})
    stores = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["networks"]["stores"]
    assert stores["internal"]
    assert stores["driver_opts"] == {"com.docker.network.bridge.inhibit_ipv4": "true"}


def test_every_alert_has_a_runbook_entry_and_a_test():
    [group] = yaml.safe_load((ROOT / RULES).read_text())["groups"]
    alerts = {rule["alert"]: rule["annotations"] for rule in group["rules"] if "alert" in rule}
    headings = re.findall(r"^### (\w+)$", OPERATIONS.read_text(), re.MULTILINE)
    assert set(headings) == alerts.keys()
    tests = (ROOT / MONITORING / "rules.test.yml").read_text()
    for name, notes in alerts.items():
        assert notes["runbook"] == f"docs/operations.md#{name.lower()}"
        assert name in tests
