"""The `model.py` of Triton's Python backend. It runs in Triton's interpreter, not in ours."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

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
        self._pool = ThreadPoolExecutor()

    def execute(self, requests: list[Any]) -> list[Any]:
        """Side by side, which keeps a CPU's cores busier than one stacked batch does."""
        tensors = [
            {name: triton.get_input_tensor_by_name(one, name).as_numpy() for name in self._inputs}
            for one in requests
        ]
        answers = self._pool.map(partial(self._session.run, ["logits"]), tensors)
        return [triton.InferenceResponse([triton.Tensor("logits", rows)]) for [rows] in answers]

    def finalize(self) -> None:
        self._pool.shutdown()
