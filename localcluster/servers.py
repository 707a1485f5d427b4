"""How each server is set up, started and found ready."""

import io
import json
import os
import secrets
import shutil
import signal
import uuid
from abc import ABC, abstractmethod
from base64 import urlsafe_b64encode
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, Self

import minio
import psycopg2
import redis

from localcluster import install
from localcluster.process import HOST, Process, free_port, is_listening

USER = "trialcast"
NOBODY = 65534


class Server(ABC):
    """Its data, ports and password are kept in `folder`, so it restarts as the same server."""

    name: str
    stop_signal = signal.SIGTERM
    folder_mode = 0o700

    def __init__(self, folder: Path, *, for_tests: bool = False) -> None:
        """A server `for_tests` favours a quick start, and shares the caller's Ctrl-C."""
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(self.folder_mode)
        self.folder = folder
        self.for_tests = for_tests
        self.process = Process(self.name, folder)
        self.port = int(self.remembered("port", free_port))
        self.address = f"{HOST}:{self.port}"
        self.password = self.remembered("password", lambda: secrets.token_hex(16))

    @abstractmethod
    def launch(self) -> None:
        """Starts the process without waiting for it."""

    @abstractmethod
    def is_ready(self) -> bool: ...

    def start(self) -> Self:
        start_all([self])
        return self

    def stop(self) -> None:
        self.process.stop(self.stop_signal)

    def kill(self) -> None:
        self.process.kill()

    def remembered(self, key: str, choose: Callable[[], object]) -> str:
        path = self.folder / f"{self.name}.json"
        values: dict[str, str] = json.loads(path.read_text()) if path.exists() else {}
        if key not in values:
            values[key] = str(choose())
            path.touch(mode=0o600)
            path.write_text(json.dumps(values))
        return values[key]

    def spawn(
        self, command: Sequence[str | Path], env: Mapping[str, str] | None = None, **options: Any
    ) -> None:
        self.process.launch(
            command, env, cwd=self.folder, start_new_session=not self.for_tests, **options
        )


def start_all(servers: Sequence[Server]) -> None:
    """Starts side by side those that are not running, and waits for them all."""
    for server in servers:
        if server.process.pid is None:
            server.launch()
    for server in servers:
        server.process.wait_until_ready(server.is_ready)


def answers(port: int, path: str) -> bool:
    try:
        with closing(HTTPConnection(HOST, port, timeout=5)) as connection:
            connection.request("GET", path)
            return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False


class Postgres(Server):
    """Under root it runs as `nobody`, who must be able to reach the folder."""

    name = "postgres"
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave
    folder_mode = 0o711

    def launch(self) -> None:
        programs = install.stores()
        home = (self.folder / "home").resolve()
        home.mkdir(exist_ok=True)
        as_user: dict[str, Any] = {}
        if os.geteuid() == 0:
            os.chown(home, NOBODY, NOBODY)
            as_user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        data = home / "data"
        if not data.exists():
            self._create_cluster(programs, data, as_user)
        # After kill -9 the lock names a process id that may be a zombie, or someone else's.
        (data / "postmaster.pid").unlink(missing_ok=True)
        settings = [f"listen_addresses={HOST}", f"port={self.port}", "unix_socket_directories="]
        settings += ["dynamic_shared_memory_type=mmap", "jit=off"]
        if self.for_tests:
            settings += ["fsync=off", "shared_buffers=32MB"]  # kill -9 spares the page cache
        flags = [f"--{setting}" for setting in settings]
        self.spawn([programs / "postgres", "-D", data, *flags], **as_user)

    def _create_cluster(self, programs: Path, data: Path, as_user: dict[str, Any]) -> None:
        draft, password_file = data.with_name("draft"), data.with_name("password")
        shutil.rmtree(draft, ignore_errors=True)
        password_file.touch(mode=0o600)
        password_file.write_text(self.password)
        os.chown(password_file, as_user.get("user", -1), -1)
        flags = ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        install.run(
            [programs / "initdb", "-D", draft, "-U", USER, "--pwfile", password_file, *flags],
            cwd=data.parent,
            **as_user,
        )
        password_file.unlink()
        draft.rename(data)

    def is_ready(self) -> bool:
        try:
            psycopg2.connect(self.url("postgres"), connect_timeout=5).close()
        except psycopg2.OperationalError:
            return False
        return True

    def url(self, database: str) -> str:
        return f"postgresql://{USER}:{self.password}@{self.address}/{database}"

    def create_database(self, database: str) -> None:
        with closing(psycopg2.connect(self.url("postgres"))) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute("SELECT FROM pg_database WHERE datname = %s", [database])
            if not cursor.rowcount:
                cursor.execute(f'CREATE DATABASE "{database}"')

    def settings(self, database: str) -> dict[str, str]:
        return {"TRIALCAST_DATABASE_URL": self.url(database)}


class Minio(Server):
    name = "minio"

    def launch(self) -> None:
        flags = ["--address", self.address, "--certs-dir", "certs", "--quiet"]
        env = {
            "MINIO_ROOT_USER": USER,
            "MINIO_ROOT_PASSWORD": self.password,
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
            "MINIO_CALLHOME_ENABLE": "off",
        }
        self.spawn([install.stores() / "minio", "server", "data", *flags], env)

    def is_ready(self) -> bool:
        return answers(self.port, "/minio/health/cluster")

    def client(self) -> minio.Minio:
        return minio.Minio(self.address, access_key=USER, secret_key=self.password, secure=False)

    def create_bucket(self, bucket: str) -> None:
        client = self.client()
        if not client.bucket_exists(bucket):
            client.make_bucket(bucket)

    def settings(self, bucket: str) -> dict[str, str]:
        return {
            "TRIALCAST_S3_ENDPOINT": self.address,
            "TRIALCAST_S3_ACCESS_KEY": USER,
            "TRIALCAST_S3_SECRET_KEY": self.password,
            "TRIALCAST_S3_BUCKET": bucket,
            "TRIALCAST_S3_SECURE": "false",
        }


class Valkey(Server):
    name = "valkey"

    def launch(self) -> None:
        config = self.folder / "valkey.conf"
        config.touch(mode=0o600)
        config.write_text(
            f"bind {HOST}\nport {self.port}\nrequirepass {self.password}\n"
            'appendonly yes\nappendfsync always\nsave ""\nmaxmemory-policy noeviction\n'
        )
        self.spawn([install.stores() / "valkey-server", config.name])

    def is_ready(self) -> bool:
        try:
            with redis.Redis.from_url(self.url) as client:
                return bool(client.ping())
        except redis.ConnectionError:
            return False

    def flush(self) -> None:
        with redis.Redis.from_url(self.url) as client:
            client.flushall()

    @property
    def url(self) -> str:
        return f"redis://:{self.password}@{self.address}/0"

    def settings(self) -> dict[str, str]:
        return {"TRIALCAST_BROKER_URL": self.url}


class Kafka(Server):
    """One Apache Kafka node that is both broker and KRaft controller."""

    name = "kafka"

    def launch(self) -> None:
        config = self.folder / "server.properties"
        config.write_text("".join(f"{key}={value}\n" for key, value in self._config().items()))
        java: list[str | Path] = [install.java() / "bin" / "java", "-cp", install.kafka() / "*"]
        java += ["-Xms64m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
        java += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Djava.net.preferIPv4Stack=true"]
        quick_start = "-XX:TieredStopAtLevel=1"
        if not (self.folder / "data" / "meta.properties").exists():
            cluster_id = urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
            flags = ["--standalone", f"--cluster-id={cluster_id}", f"--config={config.name}"]
            tool = [*java, quick_start, "kafka.tools.StorageTool", "format", *flags]
            install.run(tool, cwd=self.folder)
        self.spawn([*java, *([quick_start] if self.for_tests else []), "kafka.Kafka", config.name])

    def _config(self) -> dict[str, object]:
        controller = f"{HOST}:{self.remembered('controller_port', free_port)}"
        listeners = f"PLAINTEXT://{self.address},CONTROLLER://{controller}"
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "listeners": listeners,
            "advertised.listeners": listeners,
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.bootstrap.servers": controller,
            "log.dirs": (self.folder / "data").resolve(),
            "auto.create.topics.enable": "false",
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "broker.heartbeat.interval.ms": 500,
            "log.cleaner.dedupe.buffer.size": 8 << 20,
            "num.network.threads": 2,
            "num.io.threads": 2,
            "background.threads": 2,
        }

    def is_ready(self) -> bool:
        # The broker opens its port only once the controller has let it in.
        return is_listening(self.port)

    def settings(self, topic: str) -> dict[str, str]:
        return {"TRIALCAST_KAFKA_BOOTSTRAP_SERVERS": self.address, "TRIALCAST_KAFKA_TOPIC": topic}


class Triton(Server):
    """One replica, on the `triton` folder of an existing bucket.

    It has no login and runs whatever code is loaded into it, so it answers on a private socket.
    """

    name = "triton"

    def __init__(
        self,
        folder: Path,
        store: Minio,
        bucket: str,
        *,
        for_tests: bool = False,
        private: bool = True,
    ) -> None:
        super().__init__(folder, for_tests=for_tests)
        self.store = store
        self.bucket = bucket
        # A socket's path may have 107 bytes, which `folder` could pass.
        self._sockets = Path(
            self.remembered("sockets", lambda: f"/tmp/trialcast-triton-{secrets.token_hex(8)}")
        )
        if private:
            self.address = f"unix:{self._sockets / 'grpc'}:{self.port}"
        self.metrics_port = int(self.remembered("metrics_port", free_port))
        self._shared_memory_prefix = f"trialcast_triton_{self.port}_"

    def launch(self) -> None:
        prefix = install.triton()
        packages = install.triton_site_packages(prefix)
        copies = (self.folder / "models").resolve()
        shutil.rmtree(copies, ignore_errors=True)
        copies.mkdir()
        shutil.rmtree(self._sockets, ignore_errors=True)
        self._sockets.mkdir(mode=0o700)
        # Triton refuses a repository that has no object in it yet.
        self.store.client().put_object(self.bucket, "triton/keep", io.BytesIO(), 0)
        flags = [
            f"--model-repository=s3://http://{self.store.address}/{self.bucket}/triton",
            f"--backend-directory={prefix / 'backends'}",
            f"--backend-config=python,shm-region-prefix-name={self._shared_memory_prefix}",
            "--model-control-mode=explicit",
            "--strict-readiness=false",
            "--allow-gpu-metrics=false",
            "--pinned-memory-pool-byte-size=0",
            "--exit-timeout-secs=10",
            "--allow-http=false",
            f"--grpc-address={self.address.rpartition(':')[0]}",
            f"--grpc-port={self.port}",
            f"--metrics-address={HOST}",
            f"--metrics-port={self.metrics_port}",
        ]
        env = {
            "PATH": f"{prefix / 'bin'}:{os.environ['PATH']}",
            "PYTHONHOME": str(prefix),
            "PYTHONPATH": "",
            "PYTHONNOUSERSITE": "1",
            "LD_LIBRARY_PATH": f"{packages / 'nvidia_pytriton.libs'}:{prefix / 'lib'}",
            "TRITON_AWS_MOUNT_DIRECTORY": str(copies),
            "AWS_ACCESS_KEY_ID": USER,
            "AWS_SECRET_ACCESS_KEY": self.store.password,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "ORT_DISABLE_TELEMETRY": "1",
        }
        self.spawn([packages / "pytriton/tritonserver/bin/tritonserver", *flags], env)

    def is_ready(self) -> bool:
        return answers(self.metrics_port, "/metrics")  # which it starts last

    def stop(self) -> None:
        super().stop()
        shutil.rmtree(self._sockets, ignore_errors=True)

    def kill(self) -> None:
        super().kill()
        shutil.rmtree(self._sockets, ignore_errors=True)
        for region in Path("/dev/shm").glob(f"{self._shared_memory_prefix}*"):
            region.unlink()

    def settings(self) -> dict[str, str]:
        return {"TRIALCAST_TRITON_ADDRESS": self.address}
