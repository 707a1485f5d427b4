"""From an index of results to the closest trials, each once, in a database or in memory."""

import datetime
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from trialcast.domain.citations import last_day
from trialcast.domain.matches import Closeness, EarlierTrials, Match
from trialcast.domain.proposals import Proposal, plainly_typed
from trialcast.domain.reports import NCT, Entry, Report
from trialcast.domain.results import Result
from trialcast.evidence.earlier.arms import SIBLING
from trialcast.evidence.earlier.matching import match
from trialcast.evidence.earlier.outcomes import OTHER_WORDS, sieve
from trialcast.evidence.links import link_to
from trialcast.text.comparisons.endpoints import endpoint
from trialcast.text.comparisons.keys import Lookup, lookups, wanted_keys

MAX_TRIALS = 20
MAX_RESULTS_OF_A_TRIAL = 3
FOUND_NOTE = "These earlier trials made a like comparison, and the forecast weighs them."
NONE_NOTE = "No trial in the corpus is close enough to this proposal to weigh."

_ENTRIES_OF_A_LOOKUP = 400
_RESULTS_READ, _READ_OF_A_REPORT = 150, 6
_ENOUGH_CLOSE_TRIALS = 3  # with these, other drugs, diseases and scales are left out
_MOST_LOOSE_TRIALS = 5
_OTHER_PATIENTS = 0.25  # a population less close than this
_NEARLY_AS_CLOSE = 0.95


class Index(Protocol):
    def entries(self, lookup: Lookup, limit: int, before: datetime.date | None) -> Iterable[Entry]:
        """The latest that were public by then."""

    def read(self, entries: Sequence[Entry]) -> Iterable[tuple[Entry, Result]]: ...

    def reports(self, ids: Collection[int]) -> dict[int, Report]: ...


class _Found(NamedTuple):
    score: float
    result: Result
    match: Match


def closest_trials(index: Index, proposal: Proposal) -> EarlierTrials:
    proposal = plainly_typed(proposal)
    found: dict[int, list[_Found]] = {}
    candidates = _candidates(index, proposal)
    for entry, result in index.read(candidates) if candidates else ():
        if one := match(proposal, result):
            found.setdefault(entry.report, []).append(_Found(_score(one.closeness), result, one))
    reports = index.reports(found) if found else {}
    ranked = [(report, sorted(found[id_], key=_rank)) for id_, report in reports.items()]
    ranked.sort(key=lambda one: (_rank(one[1][0]), sorted(one[0].names)))
    trials = [one for one in _each_once(ranked) if NCT + proposal.nct_id not in one[0].names]
    close = [one for one in trials if not _doubts(one[0].closeness)]
    loose = [one[:1] for one in trials if _doubts(one[0].closeness) == 1]
    chosen = close + (loose[:_MOST_LOOSE_TRIALS] if len(close) < _ENOUGH_CLOSE_TRIALS else [])
    matches = [one for trial in chosen[:MAX_TRIALS] for one in trial]
    matches.sort(key=lambda one: -_score(one.closeness))
    return EarlierTrials(tuple(matches), FOUND_NOTE if matches else NONE_NOTE)


def _candidates(index: Index, proposal: Proposal) -> list[Entry]:
    entries = _entries(index, proposal)
    # Reading a result's outcome costs far more than this.
    may_match = sieve(endpoint(proposal.outcome))
    if not (hopeful := {entry for entry in entries if may_match(entry.keys.split())}):
        return []
    wanted = wanted_keys(proposal)

    def promise(entry: Entry) -> tuple[int, int, int, int]:
        keys = entry.keys.split()
        return -len(wanted.intersection(keys)), len(keys), -entry.day, entry.id

    taken: Counter[int] = Counter()
    chosen = []
    for entry in sorted(entries, key=promise):
        taken[entry.report] += 1
        if taken[entry.report] <= _READ_OF_A_REPORT:
            chosen.append(entry)
    return [entry for entry in chosen[:_RESULTS_READ] if entry in hopeful]


def _entries(index: Index, proposal: Proposal) -> set[Entry]:
    before, tiers = last_day(proposal.evidence_before), lookups(proposal)
    widest = set(index.entries(tiers.pop(), _ENTRIES_OF_A_LOOKUP, before) if tiers else ())
    if len(widest) < _ENTRIES_OF_A_LOOKUP:
        return widest  # it has all that the narrower ones would find
    entries: set[Entry] = set()
    for lookup in tiers:
        entries.update(index.entries(lookup, _ENTRIES_OF_A_LOOKUP, before))
        if len(entries) >= _ENTRIES_OF_A_LOOKUP:
            return entries
    return entries | widest


def _score(closeness: Closeness) -> float:
    """Only for the order: the forecast fits weights of its own."""
    treatment, dose, comparator, outcome, population = closeness
    return round(treatment * comparator * outcome * (2 + dose) * (1 + 2 * population) / 9, 6)


def _doubts(closeness: Closeness) -> int:
    """A sibling drug, a loosely worded outcome and other patients are each one."""
    treatment, _, _, outcome, population = closeness
    return (treatment <= SIBLING) + (outcome <= OTHER_WORDS) + (population < _OTHER_PATIENTS)


def _rank(found: _Found) -> tuple[float, bool, bool, int]:
    """Never by what was found, which would favour the results that reached significance."""
    result = found.result
    size = result.sample_size or 0
    return -found.score, not found.match.from_registry, result.outcome_kind != "primary", -size


def _each_once(ranked: Sequence[tuple[Report, list[_Found]]]) -> list[list[Match]]:
    """Each trial speaks through its closest report, and goes by the names of them all."""
    trials: list[tuple[set[object], set[str], Report, list[_Found]]] = []
    # A paper of several trials comes last, and speaks only if none of them has.
    for report, found in sorted(ranked, key=lambda one: len(_registrations(one[0].linked)) > 1):
        marks = {*report.names, *report.linked, *(m for one in found for m in _marks(one.result))}
        marks.update([report.text] if report.text else [])
        names = {*report.names, *report.linked}
        same = [one for one in trials if marks & one[0] and not _are_two(names, one[1])]
        if not same:
            trials.append((marks, names, report, found))
        if not same or len(_registrations(names)) > 1:
            continue
        for other in same[1:]:
            if not _are_two(same[0][1] | names, other[1]):
                marks, names = marks | other[0], names | other[1]
                trials.remove(other)
        same[0][0].update(marks)
        same[0][1].update(names)
    trials.sort(key=lambda one: _rank(one[3][0]))
    return [_matches(frozenset(names), report, found) for _, names, report, found in trials]


def _marks(result: Result) -> list[object]:
    """Numbers that two different trials would hardly share."""
    marks: list[object] = []
    if result.sample_size and result.ci_lower is not None:
        both_ways = (
            (one.estimate, one.ci_lower, one.ci_upper) for one in (result, result.swapped())
        )
        marks += [(result.sample_size, *(f"{n or 0:.3g}" for n in one)) for one in both_ways]
    if result.sample_size and len(re.findall(r"\d+(?:\.\d+)?", result.sentence)) >= 4:
        marks.append((result.sample_size, result.sentence))
    return marks


def _are_two(these: Collection[str], those: Collection[str]) -> bool:
    """Two registrations are two trials, even where one paper reports both."""
    first, second = _registrations(these), _registrations(those)
    return bool(first and second and first.isdisjoint(second))


def _registrations(names: Collection[str]) -> set[str]:
    return {one for one in names if one.startswith(NCT)}


def _matches(names: frozenset[str], report: Report, found: list[_Found]) -> list[Match]:
    registration = min(_registrations(names), default="")
    return [
        replace(
            one.match,
            trial=registration or min(names, key=lambda name: (name[:4] != "pmid", name)),
            names=names,
            watermark=report.watermark,
            citation=replace(
                one.match.citation,
                title=report.title,
                link=link_to(report.names),
                concern=report.concern,
                nct_id=one.result.nct_id or registration.removeprefix(NCT),
            ),
        )
        for one in found[:MAX_RESULTS_OF_A_TRIAL]
        if one.score >= _NEARLY_AS_CLOSE * found[0].score
    ]
