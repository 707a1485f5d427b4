"""The results that the registry has posted for saved forecasts, for a user to confirm."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod

from trialcast.domain.citations import Citation
from trialcast.domain.labels import Direction
from trialcast.domain.proposals import Proposal, plainly_typed
from trialcast.domain.reports import NCT
from trialcast.domain.results import Result
from trialcast.domain.track_record import SavedForecast
from trialcast.domain.typography import as_typed
from trialcast.errors import InputError, NotFoundError, UnavailableError
from trialcast.evidence.earlier.matching import match
from trialcast.evidence.links import link_to
from trialcast.sources.registry.results import posted_study
from trialcast.sources.registry.studies import MAX_RECORD_BYTES
from trialcast.sources.remote import Remote
from trialcast.stores.bulk import among
from trialcast.stores.results import ReportRow, reports, result_of
from trialcast.wiring import Backends

_PATIENCE_SECONDS = 10
_UNCLEAR = "Results are posted, but none is clearly for this question: read them at the link."


@dataclass(frozen=True, slots=True)
class Offer:
    ledger_id: int
    nct_id: str
    link: str
    result: Citation | None  # oriented as the forecast is
    note: str = ""  # why there is none


def offers(
    saved: Iterable[SavedForecast], backends: Backends, check: Callable[[], object] = lambda: None
) -> Iterator[Offer]:
    """For each forecast that has an NCT number and no confirmed result."""
    waiting = _waiting(saved)
    stored = _stored(backends, waiting)
    with Remote(backends.settings.ctgov_url, _PATIENCE_SECONDS, check=check) as registry:
        for nct_id, forecasts in waiting.items():
            results, note = (
                (stored[nct_id], _UNCLEAR) if nct_id in stored else _posted(registry, nct_id)
            )
            for one in forecasts:
                found = _result_for(one.proposal, results)
                yield Offer(one.id, nct_id, link_to([NCT + nct_id]), found, "" if found else note)


def offers_in_corpus(saved: Iterable[SavedForecast], backends: Backends) -> dict[int, Direction]:
    """By each forecast's number. Nothing is fetched."""
    waiting = _waiting(saved)
    return {
        one.id: found.direction
        for nct_id, results in _stored(backends, waiting).items()
        for one in waiting[nct_id]
        if (found := _result_for(one.proposal, results))
    }


def _waiting(saved: Iterable[SavedForecast]) -> dict[str, list[SavedForecast]]:
    waiting: dict[str, list[SavedForecast]] = {}
    for one in saved:
        if one.study and not one.confirmed:
            waiting.setdefault(one.study, []).append(one)
    return waiting


def _stored(backends: Backends, nct_ids: Collection[str]) -> dict[str, list[Result]]:
    if not nct_ids:
        return {}
    with backends.database.read() as connection:
        wanted = among(connection, reports.c.owner, [NCT + one for one in nct_ids])
        rows = map(ReportRow._make, connection.execute(reports.select().where(wanted)))
        current = (row for row in rows if row.names and row.results)
        return {row.owner.removeprefix(NCT): list(map(result_of, row.lines)) for row in current}


def _posted(registry: Remote, nct_id: str) -> tuple[Sequence[Result], str]:
    try:
        record = registry.request(f"studies/{nct_id}", json.loads, limit=MAX_RECORD_BYTES)
    except NotFoundError:
        return (), "ClinicalTrials.gov has no such study."
    except (InputError, UnavailableError, ValueError) as error:
        raise UnavailableError(
            f"ClinicalTrials.gov is not answering. Try again in a few minutes ({error})"
        ) from None
    if not isinstance(record, dict) or not record.get("resultsSection"):
        return (), "No results are posted yet."
    return posted_study(record).results, _UNCLEAR


def _result_for(proposal: Proposal, results: Sequence[Result]) -> Citation | None:
    """The closest, unless another that is as close disagrees. All are of the same people."""
    asked = plainly_typed(replace(proposal, population="", background=""))
    outcome = asked.outcome.casefold()
    scored = [
        ((prod(found.closeness), as_typed(result.outcome).casefold() == outcome), found)
        for result in results
        if (found := match(asked, result))
    ]
    best = max((score for score, _ in scored), default=None)
    closest = [found.citation for score, found in scored if score == best]
    return closest[0] if len({one.direction for one in closest}) == 1 else None
