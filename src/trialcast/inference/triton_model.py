"""The `model.py` of Triton's Python backend. It runs in Triton's interpreter, not in ours."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import triton_python_backend_utils as triton  # type: ignore[import-not-found]


class TritonPythonModel:
    def initialize(self, _arguments: dict[str, str]) -> None:
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            str(Path(__file__).with_name("model.onnx")), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [tensor.name for tensor in self._session.get_inputs()]

    def execute(self, requests: list[Any]) -> list[Any]:
        """The dynamic batcher only joins requests of one length, so their rows stack."""
        parts = {
            name: [triton.get_input_tensor_by_name(one, name).as_numpy() for one in requests]
            for name in self._inputs
        }
        batch = {name: np.concatenate(arrays) for name, arrays in parts.items()}
        logits = self._session.run(["logits"], batch)[0]
        ends = np.cumsum([len(array) for array in parts[self._inputs[0]]])
        return [
            triton.InferenceResponse([triton.Tensor("logits", rows)])
            for rows in np.split(logits, ends[:-1])
        ]
