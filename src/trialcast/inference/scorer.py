"""The port that runs a model's network, and its embedded backend."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

# Every network takes these as int64 [rows, tokens], and gives float32 [rows, outputs].
INPUT_NAMES = ("input_ids", "token_type_ids", "attention_mask")
OUTPUT_NAME = "logits"
MAX_BATCH_ROWS = 32

Tensors = Mapping[str, NDArray[np.int64]]


class Scorer(Protocol):
    def score(self, tensors: Tensors, timeout: float | None = None) -> NDArray[np.float32]:
        """The logits of up to `MAX_BATCH_ROWS` rows. `timeout` (seconds) bounds a remote call."""


class OnnxScorer:
    def __init__(self, network: Path) -> None:
        import onnxruntime  # slow, and a gateway that calls Triton never needs it

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3  # it would warn of the heads that only training uses
        # Spinning threads starve the gateway's other requests on a small machine.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            str(network), options, providers=["CPUExecutionProvider"]
        )

    def score(self, tensors: Tensors, timeout: float | None = None) -> NDArray[np.float32]:
        logits: NDArray[np.float32] = self._session.run([OUTPUT_NAME], dict(tensors))[0]
        return logits
