"""The overlays, before a real kube-apiserver. No pod is ever started."""

import json
import re
import secrets

import pytest

from localcluster import tools
from localcluster.process import HOST, Process, free_port
from tests.support.deployment import (
    OVERLAYS,
    ROOT,
    containers,
    objects,
    pods,
    rendered,
    replaced,
    run,
)
from tests.support.servers import wait_until
from tests.support.tls import make_certificates
from trialcast.settings import Settings
from trialcast.wiring import Backends

every_overlay = pytest.mark.parametrize("overlay", OVERLAYS)


def fields(**properties):
    return {"type": "object", "properties": properties}


# Not KEDA's own definitions: only the fields that we use, from its documentation.
TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
TRIGGER = fields(
    type=TEXT,
    metadata={"type": "object", "additionalProperties": TEXT},
    authenticationRef=fields(name=TEXT),
)
KEDA = {
    "ScaledObject": fields(
        scaleTargetRef=fields(name=TEXT),
        minReplicaCount=NUMBER,
        maxReplicaCount=NUMBER,
        triggers={"type": "array", "items": TRIGGER},
    ),
    "TriggerAuthentication": fields(
        secretTargetRef={"type": "array", "items": fields(parameter=TEXT, name=TEXT, key=TEXT)}
    ),
}


def definition(kind):
    plural, schema = f"{kind.lower()}s", {"openAPIV3Schema": fields(spec=KEDA[kind])}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.keda.sh"},
        "spec": {
            "group": "keda.sh",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1alpha1", "served": True, "storage": True, "schema": schema}],
        },
    }


@pytest.fixture(scope="module")
def dry_run(tmp_path_factory):
    folder, programs = tmp_path_factory.mktemp("kubernetes"), tools.programs()
    tls, token, port = make_certificates(folder), secrets.token_hex(16), free_port()
    clients, peers = (f"http://{HOST}:{free_port()}" for _ in range(2))
    (folder / "tokens").write_text(f"{token},admin,1,system:masters\n")
    (folder / "kubeconfig").touch()
    etcd, server = Process("etcd", folder), Process("kube-apiserver", folder)

    def kubectl(*words, text=None):
        where = [f"--server=https://{HOST}:{port}", f"--certificate-authority={tls.authority}"]
        own = ["--kubeconfig=kubeconfig", "--cache-dir=cache", f"--token={token}"]
        return run(programs / "kubectl", *where, *own, *words, input=text, cwd=folder)

    try:
        etcd_flags = f"""--data-dir=etcd --listen-client-urls={clients}
            --advertise-client-urls={clients} --listen-peer-urls={peers}
            --initial-advertise-peer-urls={peers} --initial-cluster=default={peers}"""
        etcd.launch([programs / "etcd", *etcd_flags.split()], cwd=folder)
        server_flags = f"""--etcd-servers={clients} --bind-address={HOST} --secure-port={port}
            --advertise-address={HOST} --endpoint-reconciler-type=none --token-auth-file=tokens
            --tls-cert-file=tls.crt --tls-private-key-file=tls.key --service-account-issuer=test
            --service-account-key-file=tls.key --service-account-signing-key-file=tls.key
            --service-cluster-ip-range=10.96.0.0/16 --disable-admission-plugins=ServiceAccount"""
        server.launch([programs / "kube-apiserver", *server_flags.split()], cwd=folder)
        wait_until(lambda: kubectl("get", "--raw=/readyz").stdout == "ok", watching=[etcd, server])
        first = [*objects(OVERLAYS[0], "Namespace"), *map(definition, KEDA)]
        made = kubectl("create", "-f", "-", text="\n".join(map(json.dumps, first)))
        assert made.returncode == 0, made.stderr
        wait_until(lambda: kubectl("get", ",".join(KEDA)).returncode == 0, watching=[server])
        yield lambda text: kubectl(
            "apply", "--server-side", "--dry-run=server", "--warnings-as-errors", "-f-", text=text
        )
    finally:
        server.kill()
        etcd.kill()


@every_overlay
def test_the_server_accepts_an_overlay_at_the_restricted_level(overlay, dry_run):
    [namespace] = objects(overlay, "Namespace")
    assert namespace["metadata"]["labels"]["pod-security.kubernetes.io/enforce"] == "restricted"
    done = dry_run(rendered(overlay))
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.splitlines()) == len(re.findall("^kind:", rendered(overlay), re.M))


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("runAsNonRoot: true", "runAsNonRoot: false", 'would violate PodSecurity "restricted'),
        ("livenessProbe:", "livelinessProbe:", "livelinessProbe"),
        ("- mountPath: /tmp\n          name: tmp", "- {mountPath: /tmp, name: temp}", "temp"),
        ('lagThreshold: "20000"', "lagThreshold: 20000", "lagThreshold"),
    ],
)
def test_the_server_refuses_a_planted_error(old, new, complaint, dry_run):
    [faulty, *_] = [one for one in rendered("production").split("\n---\n") if old in one]
    done = dry_run(replaced(faulty, old, new))
    assert done.returncode != 0
    assert complaint in done.stderr


@every_overlay
def test_every_container_has_bounds_a_read_only_root_and_if_it_stays_probes(overlay):
    for name, pod in pods(overlay).items():
        for container in containers(pod):
            for side in ("requests", "limits"):
                assert {"cpu", "memory"} <= container["resources"][side].keys(), name
            assert container["securityContext"]["readOnlyRootFilesystem"], name
        if "restartPolicy" not in pod["spec"]:
            assert {"livenessProbe", "readinessProbe"} <= containers(pod)[-1].keys(), name


@every_overlay
def test_jobs_on_demand_run_in_the_same_pod_as_the_migration(overlay):
    def shared(name):
        pod = pods(overlay)[name]["spec"]
        [container] = pod.pop("containers")
        own = ("args", "resources", "restartPolicy")
        return {key: value for key, value in (pod | container).items() if key not in own}

    assert shared("refresh") == shared("migrate")


@every_overlay
def test_there_is_exactly_one_beat_and_nothing_scales_it(overlay):
    [beat] = [name for name, pod in pods(overlay).items() if "beat" in str(containers(pod))]
    [replicas] = [
        one["spec"]["replicas"]
        for one in objects(overlay, "StatefulSet")
        if one["metadata"]["name"] == beat
    ]
    scalers = objects(overlay, "HorizontalPodAutoscaler", "ScaledObject")
    assert replicas == 1
    assert {one["spec"]["scaleTargetRef"]["name"] for one in scalers} <= {"gateway", "miner"}


@every_overlay
def test_every_service_and_budget_selects_some_pod(overlay):
    labels = [pod["metadata"]["labels"].items() for pod in pods(overlay).values()]
    for one in objects(overlay, "Service", "PodDisruptionBudget"):
        selector = one["spec"]["selector"]
        wanted = selector.get("matchLabels", selector).items()
        assert any(wanted <= each for each in labels), one["metadata"]["name"]


@every_overlay
def test_secrets_are_only_referred_to_and_the_manual_makes_each(overlay):
    assert objects(overlay, "Secret") == []
    pattern = r"secret(?:Key)?Ref:\n(?: *key: (\S+)\n)? *name: (\S+)|secretName: (\S+)"
    words = {word for found in re.findall(pattern, rendered(overlay)) for word in found if word}
    manual = (ROOT / "docs/operations.md").read_text()
    assert "gateway-tls" in words
    assert [word for word in words if not re.search(rf"(generic |tls |=){word}\b", manual)] == []


@every_overlay
def test_the_program_accepts_an_overlays_settings_and_keda_watches_its_group(overlay, export):
    [settings] = [
        one["data"]
        for one in objects(overlay, "ConfigMap")
        if one["metadata"]["name"].startswith("trialcast-")
    ]
    secret = ["DATABASE_URL", "S3_ACCESS_KEY", "S3_SECRET_KEY"]
    if "TRIALCAST_KAFKA_SASL_MECHANISM" in settings:
        secret += ["KAFKA_USERNAME", "KAFKA_PASSWORD"]
    export(settings | {f"TRIALCAST_{name}": "invented" for name in secret})
    topics = Backends().topics  # which connects to nothing yet
    for scaler in objects(overlay, "ScaledObject"):
        [trigger] = [one["metadata"] for one in scaler["spec"]["triggers"]]
        assert (trigger["topic"], trigger["consumerGroup"]) == (topics.articles, topics.miners)
        assert trigger["bootstrapServersFromEnv"] in settings
        assert scaler["spec"]["maxReplicaCount"] == Settings.load().kafka_partitions
