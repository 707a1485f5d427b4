"""The one path of a review, for the command line, Python and HTTP."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from trialcast.api.local import NO_DEADLINE, LocalService
from trialcast.domain.proposals import Proposal, plainly_typed
from trialcast.domain.readings import check_readable
from trialcast.errors import InputError
from trialcast.models.reader import Reader
from trialcast.review.duplicates import merged
from trialcast.review.gathering import UNFORESEEN, Gathered, ahead, tasks_of
from trialcast.review.pooling import Pooled, checked_measure, pool
from trialcast.review.rows import TrialRow
from trialcast.review.screening import reading_row
from trialcast.scoring.calls import Deadline
from trialcast.stores.model_versions import READER_MODEL

_PDFS_AT_ONCE = 2


@dataclass(frozen=True, slots=True)
class Review:
    rows: list[TrialRow]  # one for each trial
    pooled: Pooled


def review_files(
    service: LocalService,
    files: Iterable[Path],
    question: Proposal,
    measure: str | None = None,
    version: str = "",
    tell_progress: Callable[[int], object] = lambda _: None,
) -> Review:
    """`tell_progress` is told how many reports have been read."""
    checked_measure(measure)
    settings = service.backends.settings
    tasks = (task for path in files for task in tasks_of(path, str(path), settings, lambda: None))
    rows = []
    for row in report_rows(service, ahead(tasks, _PDFS_AT_ONCE), question, version):
        rows.append(row)
        tell_progress(len(rows))
    trials = merged(rows)
    return Review(trials, pool(trials, measure))


def report_rows(
    service: LocalService,
    reports: Iterable[Gathered],
    question: Proposal,
    version: str,
    deadline: Deadline = NO_DEADLINE,
) -> Iterator[TrialRow]:
    """One for each report, all from one version of the reader."""
    reader = service.loaded.get(Reader, READER_MODEL, version)

    def row_of(report: Gathered) -> TrialRow:
        name, article, error = report
        try:
            if not error:
                check_readable(article)
                [reading] = service.loaded.run(
                    reader,
                    lambda: reader.read(
                        article, [question], deadline.remaining(), deadline.remaining
                    ),
                )
                return reading_row(
                    article, reading, name, arms=(typed.intervention, typed.comparator)
                )
        except InputError as fault:
            error = f"{name}: {fault}"
        except UNFORESEEN as fault:
            error = f"{name}: could not be read ({type(fault).__name__})"
        return reading_row(article, None, name, error)

    asked = question.intervention, question.comparator, question.outcome
    typed = plainly_typed(question)
    for row in map(row_of, reports):
        yield replace(row, intervention=asked[0], comparator=asked[1], outcome=asked[2])
