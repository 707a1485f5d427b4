"""`python -m tests.support.torchrun ARGUMENT...` is torchrun with two processes, on 127.0.0.1."""

import os
import socket
import sys

from torch.distributed import TCPStore
from torch.distributed.run import main

if __name__ == "__main__":
    os.environ |= {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    listener = socket.create_server(("127.0.0.1", 0))
    host, port = listener.getsockname()
    # torchrun shares this store. One of its own would listen on every address.
    store = TCPStore(
        host, port, is_master=True, multi_tenant=True, master_listen_fd=listener.detach()
    )
    main(["--nproc-per-node=2", f"--master-addr={host}", f"--master-port={port}", *sys.argv[1:]])
