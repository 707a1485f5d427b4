"""Tells the gateway's own user from the others on its machine, who can all reach loopback."""

import os
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path

import psutil

# The caller's port and the gateway's, of the request in hand.
ports: ContextVar[tuple[int, int]] = ContextVar("ports")


def is_another_user(callers_port: int, own_port: int) -> bool:
    """A caller is another user's unless its socket is seen to be ours."""
    is_ours = _by_sockets_owner if psutil.LINUX else _by_own_processes
    return not is_ours(callers_port, own_port)


def _by_sockets_owner(callers_port: int, own_port: int) -> bool:
    """Root counts too, since it can read the home."""
    sockets = [
        line.split()
        for table in Path("/proc/net").glob("tcp*")
        for line in table.read_text().splitlines()[1:]
    ]
    users = {
        int(user)
        for _, local, remote, _, _, _, _, user, _, inode, *_ in sockets
        # A closed socket has no inode, and is listed as root's.
        if (local[-4:], remote[-4:]) == (f"{callers_port:04X}", f"{own_port:04X}") and int(inode)
    }
    return bool(users) and users <= {0, os.geteuid()}


def _by_own_processes(callers_port: int, own_port: int) -> bool:
    """Other systems name no socket's owner, but show users the sockets of their own processes."""
    user = psutil.Process().username()
    for process in psutil.process_iter(["username"]):
        with suppress(psutil.Error, OSError):
            sockets = process.net_connections("tcp") if process.info["username"] == user else ()
            ends = ((one.laddr[1], one.raddr[1]) for one in sockets if one.laddr and one.raddr)
            if (callers_port, own_port) in ends:
                return True
    return False
