"""Trialcast's own services, run like the servers."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from localcluster.process import free_port
from localcluster.servers import Server, answers

TRIALCAST = Path(sys.executable).with_name("trialcast")


class Service(Server):
    """`trialcast ARGUMENTS`, which is ready once its monitoring port says so."""

    def __init__(self, name: str, folder: Path, arguments: Sequence[str]) -> None:
        self.name = name
        super().__init__(folder)
        self.arguments = arguments
        self.env: Mapping[str, str] = {}
        self.metrics_port = int(self.remembered("metrics_port", free_port))

    def launch(self) -> None:
        if self.process.log.exists():
            self.process.log.replace(self.process.log.with_suffix(".previous.log"))
        env = {**self.env, "TRIALCAST_METRICS_PORT": str(self.metrics_port)}
        # In the caller's folder, so that relative paths in their settings hold.
        self.process.launch([TRIALCAST, *self.arguments], env, start_new_session=True)

    def is_ready(self) -> bool:
        return answers(self.metrics_port, "/readyz")


class Gateway(Service):
    def __init__(self, folder: Path) -> None:
        super().__init__("gateway", folder, [])
        self.http_port = int(self.remembered("http_port", free_port))
        self.arguments = ["serve", f"--grpc-port={self.port}", f"--http-port={self.http_port}"]
