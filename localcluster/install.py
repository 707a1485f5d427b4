"""Fetches each server once, into a cache that every checkout shares."""

import asyncio
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import platformdirs
import rattler
from filelock import FileLock
from uv import find_uv_bin

from trialcast.errors import TrialcastError

STORES = ["minio-server ==2025.01.20.14.49.07", "postgresql 18.*", "valkey-server 9.1.*"]
JAVA = ["openjdk 21.*", "maven 3.9.*"]
KAFKA = ["org.apache.kafka:kafka_2.13:4.1.1", "org.slf4j:slf4j-simple:1.7.36"]
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
SYSTEM_TRUST_STORE = Path("/etc/ssl/certs/java/cacerts")
# Triton's Python backend is built for one Python, and crashes with numpy 2.
TRITON_PYTHON = "3.11"
TRITON = ["nvidia-pytriton==0.7.0", "numpy==1.26.4", "onnxruntime==1.27.0"]


def cache_folder() -> Path:
    if chosen := os.environ.get("LOCALCLUSTER_CACHE"):
        return Path(chosen).resolve()
    # Under root, Postgres runs as another user, who cannot enter root's home.
    base = platformdirs.site_cache_path if os.geteuid() == 0 else platformdirs.user_cache_path
    return base("trialcast-servers")


def stores() -> Path:
    """The folder with the programs of MinIO, Postgres and Valkey."""
    return cached("stores", STORES, lambda prefix: conda_install(prefix, STORES)) / "bin"


def java() -> Path:
    """A Java home, with Maven in the same prefix."""
    return cached("java", JAVA, lambda prefix: conda_install(prefix, JAVA)) / "lib" / "jvm"


def kafka() -> Path:
    """The folder with Apache Kafka's jars."""
    return cached("kafka", KAFKA, _install_kafka) / "jars"


def triton() -> Path:
    """A Python prefix that holds Triton, with its backend directory at `backends`."""
    return cached("triton", [TRITON_PYTHON, *TRITON], _install_triton)


def triton_site_packages(prefix: Path) -> Path:
    return prefix / "lib" / f"python{TRITON_PYTHON}" / "site-packages"


def cached(name: str, pins: Sequence[str], install: Callable[[Path], None]) -> Path:
    digest = hashlib.sha256(" ".join(pins).encode()).hexdigest()[:8]
    prefix = cache_folder() / f"{name}-{digest}"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    # A conda prefix cannot be moved, so it is built in place and marked when whole.
    finished = prefix / "finished"
    with FileLock(prefix.with_suffix(".lock")):
        if not finished.exists():
            print(f"Installing {name} in {prefix}", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            prefix.mkdir()
            install(prefix)
            finished.touch()
    return prefix


def conda_install(prefix: Path, specs: Sequence[str]) -> None:
    async def solve_and_link() -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], specs, virtual_packages=machine)
        await rattler.install(records, prefix, show_progress=False)

    asyncio.run(solve_and_link())


def _install_kafka(prefix: Path) -> None:
    dependencies = "".join(
        f"<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId>"
        f"<version>{version}</version></dependency>"
        for group, artifact, version in (pin.split(":") for pin in KAFKA)
    )
    pom = prefix / "pom.xml"
    pom.write_text(
        "<project><modelVersion>4.0.0</modelVersion><groupId>localcluster</groupId>"
        "<artifactId>kafka</artifactId><version>1</version>"
        f"<dependencies>{dependencies}</dependencies></project>"
    )
    home = java()
    maven = home.parents[1] / "bin" / "mvn"
    command: list[str | Path] = [maven, "-B", "-q", "-f", pom, COPY_JARS, "-DoutputDirectory=jars"]
    # This Java's own authorities lack any that the machine adds, such as a company proxy's.
    if SYSTEM_TRUST_STORE.exists():
        command.append(f"-Djavax.net.ssl.trustStore={SYSTEM_TRUST_STORE}")
    run(command, {"JAVA_HOME": str(home)})


def _install_triton(prefix: Path) -> None:
    conda_install(prefix, [f"python {TRITON_PYTHON}.*"])
    # The wheel's own dependencies serve its Python API, which is not used.
    wheel, *libraries = TRITON
    pip = [find_uv_bin(), "pip", "install", "--no-config", "--python", str(prefix / "bin/python")]
    run([*pip, "--no-deps", wheel])
    run([*pip, *libraries])
    server = triton_site_packages(prefix) / "pytriton" / "tritonserver"
    backend = prefix / "backends" / "python"
    shutil.copytree(server / "backends" / "python", backend)
    stub = server / "python_backend_stubs" / TRITON_PYTHON / "triton_python_backend_stub"
    shutil.copy(stub, backend)


def run(
    command: Sequence[str | Path], env: Mapping[str, str] | None = None, **options: Any
) -> None:
    """Runs a set-up step quietly; its output appears only in the error."""
    done = subprocess.run(
        command,
        env={**os.environ, **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )
    if done.returncode:
        raise TrialcastError(f"{Path(command[0]).name} failed:\n{done.stdout[-4000:]}")
