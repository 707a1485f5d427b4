"""torchrun on one machine, with every port on loopback: its processes unpickle what they hear."""

import socket
from collections.abc import Sequence

from torch.distributed import TCPStore  # type: ignore[attr-defined]
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
from torch.distributed.run import main

from trialcast.errors import TrialcastError


def launch(count: int, module: str, arguments: Sequence[str]) -> None:
    """Runs `python -m MODULE ARGUMENTS` in `count` processes, and waits for them."""
    listener = socket.create_server(("127.0.0.1", 0))
    host, port = listener.getsockname()
    # torchrun shares this store. One of its own would listen on every address.
    store = TCPStore(
        host, port, is_master=True, multi_tenant=True, master_listen_fd=listener.detach()
    )
    options = [f"--nproc-per-node={count}", f"--master-addr={host}", f"--master-port={store.port}"]
    try:
        main([*options, "-m", module, *arguments])
    except ChildFailedError:
        raise TrialcastError("a training process failed, for the reason above") from None
