"""The whole distributed system, with all that it keeps in one folder."""

import os
import stat
import tempfile
from pathlib import Path

from localcluster import install
from localcluster.kafka_login import KafkaWithLogin
from localcluster.process import Process
from localcluster.servers import Minio, Postgres, Server, Triton, Valkey, start_all
from localcluster.services import TRIALCAST, Gateway, Service
from trialcast_training.lifecycle.settings import TrainingSettings

NAME = "trialcast"  # of the database and the bucket
TOPIC = "trialcast.articles"


class Stack:
    def __init__(self, folder: Path) -> None:
        self.folder = folder = folder.resolve()
        self.postgres = Postgres(folder / "postgres")
        self.minio = Minio(folder / "minio")
        self.kafka = KafkaWithLogin(folder / "kafka")
        self.valkey = Valkey(folder / "valkey")
        self.triton = Triton(folder / "triton", self.minio, NAME)
        self.gateway = Gateway(folder / "gateway")
        commands = {
            "miner": ["miner"],
            "exporter": ["exporter"],
            "corpus-worker": ["scheduler", "worker", "--queue=corpus"],
            "gpu-worker": ["scheduler", "worker", "--queue=gpu"],
            "beat": ["scheduler", "beat"],
        }
        self.services: list[Service] = [self.gateway]
        self.services += [Service(name, folder / name, words) for name, words in commands.items()]
        self.stores: list[Server] = [self.kafka, self.postgres, self.minio, self.valkey]
        self.members = [*self.stores, self.triton, *self.services]

    def settings(self) -> dict[str, str]:
        return {
            **self.postgres.settings(NAME),
            **self.minio.settings(NAME),
            **self.kafka.settings(TOPIC),
            **self.valkey.settings(),
            **self.triton.settings(),
            "TRIALCAST_SERVER": self.gateway.address,
        }

    def up(self, *, follow_pubmed: bool = False) -> None:
        """Starts whatever is not running. On a failure, it stops what it started."""
        missing = [member for member in self.members if member.process.pid is None]
        try:
            self._start(follow_pubmed)
        except BaseException:
            for member in reversed(missing):
                member.stop()
            raise

    def down(self) -> None:
        for member in reversed(self.members):
            member.stop()

    def _start(self, follow_pubmed: bool) -> None:
        self._put_postgres_within_reach()
        start_all(self.stores)
        self.postgres.create_database(NAME)
        self.minio.create_bucket(NAME)
        env = self.settings() | {
            "TRIALCAST_SERVER": "",
            "TRIALCAST_HOME": str(self.folder / "home"),
            "TRIALCAST_EVIDENCE_INFERENCE": str(TrainingSettings.load().labelled_data.resolve()),
        }
        self._migrate(env)
        self.triton.start()
        if not follow_pubmed:
            env["TRIALCAST_REFRESH_MINUTES"] = "0"
        for service in self.services:
            service.env = env
        start_all(self.services)
        if follow_pubmed:
            install.run([TRIALCAST, "scheduler", "trigger", "refresh"], env)

    def _migrate(self, env: dict[str, str]) -> None:
        migrate = Process("migrate", self.folder)
        migrate.launch([TRIALCAST, "migrate"], env)
        try:
            if migrate.wait():
                raise migrate.failure()
        finally:
            migrate.kill()

    def _put_postgres_within_reach(self) -> None:
        """Under root, Postgres's own user cannot enter a checkout that is in root's home."""
        home = self.postgres.folder / "home"
        closed = any(not parent.stat().st_mode & stat.S_IXOTH for parent in home.parents)
        if os.geteuid() == 0 and closed and not home.exists():
            elsewhere = Path("/var/lib/trialcast-stack")
            elsewhere.mkdir(exist_ok=True)
            home.symlink_to(tempfile.mkdtemp(dir=elsewhere))
