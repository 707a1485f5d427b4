"""The port that runs a model's network, and its embedded backend.

Triton's Python backend runs a copy of this file, so it must import nothing of ours.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

# Every network takes these as int64 [rows, tokens], and gives float32 [rows, outputs].
INPUT_NAMES = ("input_ids", "token_type_ids", "attention_mask")
OUTPUT_NAME = "logits"
MAX_BATCH_ROWS = 32
_WIDTH_STEP = 16
_TOKENS_IN_CACHE = 320  # about the most whose activations fit in one core's cache

Tensors = Mapping[str, NDArray[np.int64]]


class Scorer(Protocol):
    def score(self, tensors: Tensors, timeout: float | None = None) -> NDArray[np.float32]:
        """The logits of up to `MAX_BATCH_ROWS` rows. `timeout` (seconds) bounds a remote call."""


def width_for(tokens: int) -> int:
    """Few distinct widths let rows run together, and let Triton join requests into one batch."""
    return -(-tokens // _WIDTH_STEP) * _WIDTH_STEP


def _parts(tensors: Tensors) -> Iterator[tuple[list[int], Tensors]]:
    """Each row is cut to its own width, so its neighbours cannot change a bit of its answer."""
    mask = tensors["attention_mask"]
    by_width = defaultdict(list)
    for place, padding in enumerate(mask[:, ::-1].argmax(axis=1).tolist()):
        by_width[width_for(mask.shape[1] - padding)].append(place)
    for width, places in sorted(by_width.items(), reverse=True):
        step = max(_TOKENS_IN_CACHE // width, 1)
        for start in range(0, len(places), step):
            some = places[start : start + step]
            yield some, {name: tensor[some, :width] for name, tensor in tensors.items()}


class OnnxScorer:
    """Gives each core a few rows at a time, which is faster than sharing a batch among them."""

    def __init__(self, network: Path) -> None:
        import onnxruntime  # slow, and a gateway that calls Triton never needs it

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3  # it would warn of the heads that only training uses
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            str(network), options, providers=["CPUExecutionProvider"]
        )
        # The spare thread keeps a core busy while another waits for the interpreter's lock.
        self._cores = ThreadPoolExecutor((os.cpu_count() or 1) + 1)

    def score(self, tensors: Tensors, timeout: float | None = None) -> NDArray[np.float32]:
        places, parts = zip(*_parts(tensors), strict=True)
        logits = np.concatenate(list(self._cores.map(self._run, parts)))
        in_order: NDArray[np.float32] = logits[np.argsort(np.concatenate(places))]
        return in_order

    def _run(self, tensors: Tensors) -> NDArray[np.float32]:
        logits: NDArray[np.float32] = self._session.run([OUTPUT_NAME], tensors)[0]
        return logits
