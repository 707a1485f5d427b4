"""The ledger's routes. Their docstrings appear in the OpenAPI description."""

from fastapi import APIRouter, Request

from trialcast.api.posted import offers
from trialcast.domain.track_record import SavedForecast, track_record
from trialcast.errors import InputError
from trialcast.stores.saved_forecasts import SavedForecasts
from trialcast_services.gateway.access import AccessSettings, caller
from trialcast_services.gateway.calls import Call
from trialcast_services.gateway.http import neighbours, schemas
from trialcast_services.gateway.http.work import Worker


class _LedgerSettings(AccessSettings):
    shared_ledger: bool = False  # every caller sees and changes all of it


def ledger_of(call: Call) -> SavedForecasts:
    """Proposals are confidential: a token has its own, and strangers have none."""
    owner = _owner()
    return SavedForecasts(call.service.backends.database, owner)


def _owner() -> str:
    settings = _LedgerSettings.load()
    if settings.shared_ledger:
        return ""
    if name := caller.get():
        return name
    if settings.allow_anonymous:
        raise _closed("this server is open to anyone")
    if neighbours.is_another_user(*neighbours.ports.get()):
        raise _closed("another user of this machine runs this server")
    return ""


def _closed(why: str) -> InputError:
    return InputError(
        f"{why}, so its ledger is closed. Whoever runs it can give out tokens, or set "
        "TRIALCAST_SHARED_LEDGER=true"
    )


def _saved(call: Call) -> list[SavedForecast]:
    _owner()
    return ledger_of(call).all() if call.service.backends.has_state else []


def add_routes(router: APIRouter, worker: Worker) -> None:
    @router.get("/ledger")
    async def ledger(request: Request) -> schemas.Ledger:
        """The saved forecasts, and how they fared."""
        saved = await worker.run(request, _saved)
        return schemas.Ledger(forecasts=saved, score=track_record(saved))

    @router.post("/ledger")
    async def ledger_save(body: schemas.ForecastRequest, request: Request) -> SavedForecast:
        """Forecasts a proposal, and keeps it."""

        def work(call: Call) -> SavedForecast:
            ledger, proposal = ledger_of(call), body.proposal()
            [forecast] = call.predict([proposal], *body.options())
            return ledger.get(*ledger.save([(proposal, forecast)]))

        return await worker.run(request, work)

    @router.post("/ledger/check")
    async def ledger_check(request: Request) -> schemas.Offers:
        """What the registry has posted for those with an NCT number. Nothing is recorded."""

        def work(call: Call) -> schemas.Offers:
            return schemas.Offers(
                offers=list(offers(_saved(call), call.service.backends, call.check))
            )

        return await worker.run(request, work)

    @router.post("/ledger/{number}/result")
    async def ledger_record(
        number: int, body: schemas.ResultRequest, request: Request
    ) -> SavedForecast:
        """Records what the trial found."""
        return await worker.run(
            request, lambda call: ledger_of(call).record(number, body.result, replace=body.replace)
        )

    @router.delete("/ledger/{number}", status_code=204)
    async def ledger_delete(number: int, request: Request) -> None:
        """Removes a forecast, with its inputs and its result."""
        await worker.run(request, lambda call: ledger_of(call).delete([number]))
