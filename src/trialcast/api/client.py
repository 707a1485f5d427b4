"""One client for forecasts made in this process and for those made by a gateway."""

from collections.abc import Iterable, Sequence
from typing import Protocol, Self

from trialcast.domain.proposals import Forecast, Proposal
from trialcast.settings import Settings
from trialcast.stores.model_versions import DEFAULT_MODEL, ModelVersion, check_name

# Few enough for a small gateway to answer well within the timeout.
_ROWS_PER_CALL = 64


class _Service(Protocol):
    def predict(self, proposals: Sequence[Proposal], model: str, version: str) -> list[Forecast]:
        """An empty `version` means the live one."""

    def models(self) -> list[ModelVersion]: ...

    def close(self) -> None: ...


class Client:
    """Asks the gateway at `server` (HOST:PORT) or TRIALCAST_SERVER, or else works in process.

    `timeout` bounds each call to a gateway, in seconds. Safe to share between threads.
    Methods raise `InputError`, `NotFoundError` or `UnavailableError`.
    """

    def __init__(self, server: str | None = None, *, timeout: float = 60) -> None:
        settings = Settings.load()
        self._service: _Service
        if address := server or settings.server:
            from trialcast.api.remote import RemoteService

            self._service = RemoteService(address, timeout)
        else:
            from trialcast.api.local import LocalService
            from trialcast.wiring import Backends

            self._service = LocalService(Backends(settings))

    def predict(
        self, proposal: Proposal, *, model: str = DEFAULT_MODEL, model_version: str | None = None
    ) -> Forecast:
        """The answer of `model`'s live version, or of `model_version` if that is given."""
        return self.predict_many([proposal], model=model, model_version=model_version)[0]

    def predict_many(
        self,
        proposals: Iterable[Proposal],
        *,
        model: str = DEFAULT_MODEL,
        model_version: str | None = None,
    ) -> list[Forecast]:
        """A forecast for each proposal, in order, all from one version."""
        check_name("model", model)
        version = check_name("model_version", model_version) if model_version else ""
        rows = list(proposals)
        forecasts: list[Forecast] = []
        for start in range(0, len(rows), _ROWS_PER_CALL):
            forecasts += self._service.predict(rows[start : start + _ROWS_PER_CALL], model, version)
            version = forecasts[0].model_version
        return forecasts

    def models(self) -> list[ModelVersion]:
        """Every version of every model, newest first."""
        return self._service.models()

    def close(self) -> None:
        self._service.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
