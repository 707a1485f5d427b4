"""The processes that torchrun starts. Without torchrun, the main one is alone."""

import os
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any

import torch
from accelerate import PartialState  # type: ignore[import-untyped]
from torch import distributed

from trialcast.errors import TrialcastError

# The others wait while the main one takes a snapshot, which is hours for all of PubMed.
_PATIENCE = timedelta(days=7)


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def count() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def best_device() -> torch.device:
    """On a GPU machine, "cuda" is the one GPU that this process was given."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def require_gpu() -> None:
    """Computes on it, which also finds a driver or a card that this torch cannot use."""
    try:
        torch.ones(1, device="cuda").sum().item()
    except (RuntimeError, AssertionError) as error:  # the second from a build without CUDA
        raise TrialcastError(f"TRIALCAST_REQUIRE_GPU is set, and no GPU works: {error}") from None


def run_together(lead: Callable[[], None], follow: Callable[[Iterator[Any]], None]) -> None:
    """Runs `lead` in the main process. The others `follow` what it announces, until it ends."""
    if os.environ["WORLD_SIZE"] == os.environ.get("LOCAL_WORLD_SIZE"):
        # They unpickle what they hear, and no other machine has anything to tell them.
        os.environ |= {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}
    on_gpus = torch.cuda.is_available()
    # Announcements go by gloo, so that waiting for one does not keep a GPU busy.
    backend = "cpu:gloo,cuda:nccl" if on_gpus else "gloo"
    state = PartialState(cpu=not on_gpus, backend=backend, timeout=_PATIENCE)
    if rank():
        follow(iter(_heard, None))
    else:
        try:
            lead()
        except TrialcastError:
            # Any other error may come in the middle of a step, when nobody is listening.
            announce(None)
            raise
        announce(None)
    state.destroy_process_group()


def announce(message: object) -> None:
    if count() > 1:
        distributed.broadcast_object_list([message], src=0, device=torch.device("cpu"))


def _heard() -> Any:
    messages = [None]
    distributed.broadcast_object_list(messages, src=0, device=torch.device("cpu"))
    return messages[0]
