"""Forecasts made in this process, from the versions that the stores hold."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from trialcast.domain.proposals import Forecast, Proposal
from trialcast.stores.model_versions import BundledModel, ModelVersion
from trialcast.wiring import Backends

if TYPE_CHECKING:
    from trialcast.inference.forecaster import Forecaster
    from trialcast.inference.scorer import Scorer
    from trialcast.stores.registry import ModelRegistry

_MAX_LOADED_VERSIONS = 4


class LocalService:
    """`scorer` gives a version's scorer. Without it, networks run on ONNX Runtime."""

    def __init__(
        self, backends: Backends, scorer: "Callable[[str, Path], Scorer] | None" = None
    ) -> None:
        self._backends = backends
        self._scorer = scorer
        self._loading = threading.Lock()
        self._loaded = lru_cache(_MAX_LOADED_VERSIONS)(self._load)

    @property
    def registry(self) -> "ModelRegistry | BundledModel":
        """Asked anew each time: another process may store the home's first version."""
        return self._backends.registry if self._backends.has_state else self._bundled

    def forecaster(self, version: str) -> "Forecaster":
        # Callers that arrive together would each load their own copy.
        with self._loading:
            return self._loaded(version)

    def predict(self, proposals: Sequence[Proposal], model: str, version: str) -> list[Forecast]:
        return self.forecaster(version or self.registry.live(model).version).forecast(proposals)

    def models(self) -> list[ModelVersion]:
        return self.registry.list()

    def close(self) -> None:
        self._loaded.cache_clear()
        self._backends.close()

    @cached_property
    def _bundled(self) -> BundledModel:
        return BundledModel()

    def _load(self, version: str) -> "Forecaster":
        from trialcast.inference.forecaster import Forecaster

        folder = self.registry.folder(version)
        return Forecaster(folder, self._scorer(version, folder) if self._scorer else None)
