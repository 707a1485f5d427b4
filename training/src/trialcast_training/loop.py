"""The training loop, which serves every stage."""

import math
import time
from collections.abc import Iterable, Sequence
from itertools import islice

import torch
from torch import Tensor
from torch.nn import functional

from trialcast.errors import TrialcastError
from trialcast.inference.batching import padded
from trialcast.inference.encoding import Row
from trialcast_training.batches import IGNORED, Batch, Item
from trialcast_training.checkpoint import Checkpoint
from trialcast_training.network import Network
from trialcast_training.progress import stage_progress
from trialcast_training.recipe import Stage

# The CPU kernels are compiled once for each shape, so the widths are kept few.
_WIDTH_STEP = 4


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _has_fast_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def tensors_of(rows: Sequence[Row], padding: int, device: torch.device) -> dict[str, Tensor]:
    width = -(-max(len(row.ids) for row in rows) // _WIDTH_STEP) * _WIDTH_STEP
    arrays = padded(rows, padding, width)
    return {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}


def representations(network: Network, rows: Sequence[Row], padding: int) -> Tensor:
    """The trained network's reading of each row, in order."""
    device = next(network.parameters()).device
    by_length = sorted(range(len(rows)), key=lambda index: len(rows[index].ids))
    with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, _has_fast_bf16(device)):
        parts = [
            network.represent(
                **tensors_of([rows[i] for i in by_length[s : s + 64]], padding, device)
            )
            for s in range(0, len(rows), 64)
        ]
    return torch.cat(parts).float()[torch.tensor(by_length).argsort()]


class Trainer:
    def __init__(
        self,
        network: Network,
        checkpoint: Checkpoint,
        *,
        padding: int,
        bf16: bool,
        checkpoint_seconds: float,
    ) -> None:
        self.device = best_device()
        self.network, self.checkpoint = network.to(self.device), checkpoint
        self.padding, self.checkpoint_seconds = padding, checkpoint_seconds
        self.bf16 = bf16 and _has_fast_bf16(self.device)
        if self.device.type == "cpu":
            # On short rows it is a quarter faster than the fused kernel.
            network.encoder.set_attn_implementation("eager")

    def fit(self, title: str, stage: Stage, batches: Iterable[Batch], seed: int) -> None:
        torch.manual_seed(seed)
        parameters = [p for p in self.network.parameters() if p.requires_grad]
        optimiser = torch.optim.AdamW(parameters, weight_decay=stage.weight_decay, fused=True)
        self.checkpoint.resume_optimiser(optimiser)
        self.network.train()
        saved_at = time.monotonic()
        with stage_progress(title) as report:
            for batch in islice(batches, self.checkpoint.step, None):
                rate = _learning_rate(stage, self.checkpoint.step, batch.progress)
                optimiser.param_groups[0]["lr"] = rate
                loss = self._loss(batch.items)
                if not loss.isfinite():
                    raise TrialcastError(f"{title} diverged: lower the recipe's learning_rate")
                torch.autograd.backward(loss)
                torch.nn.utils.clip_grad_norm_(parameters, stage.max_gradient_norm)
                optimiser.step()
                optimiser.zero_grad()
                self.checkpoint.step += 1
                report(batch.progress, loss.item())
                if time.monotonic() - saved_at >= self.checkpoint_seconds:
                    self.checkpoint.save(self.network, optimiser)
                    saved_at = time.monotonic()
        self.network.eval()

    def _loss(self, items: Sequence[Item]) -> Tensor:
        inputs = tensors_of([item.row for item in items], self.padding, self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
            representation = self.network.represent(**inputs).float()
        label, result, as_written = torch.tensor(
            [(item.label, item.result, item.as_written) for item in items], device=self.device
        ).T
        answer = self.network.answer(representation)
        ordered = as_written != IGNORED
        total = (
            functional.cross_entropy(
                self.network.label_head(representation), label, reduction="sum"
            )
            + functional.cross_entropy(answer[:, :-1], result, reduction="sum")
            + functional.binary_cross_entropy_with_logits(
                answer[ordered, -1], as_written[ordered].float(), reduction="sum"
            )
        )
        return total / len(items)


def _learning_rate(stage: Stage, step: int, progress: float) -> float:
    warmup = min((step + 1) / (stage.warmup_steps + 1), 1)
    decay = 1 - progress if stage.schedule == "linear" else (1 + math.cos(math.pi * progress)) / 2
    return stage.learning_rate * warmup * decay
