"""What the forecaster learns from: every source's comparisons in one shape."""

import heapq
import random
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import groupby

import numpy as np

from trialcast.corpus.results.training import StoredResult
from trialcast.domain.estimates import Bound
from trialcast.domain.labels import Direction
from trialcast.domain.proposals import LabelledProposal, Proposal, plainly_typed
from trialcast.domain.results import Result, Source
from trialcast.errors import InputError
from trialcast.models.calibration import Floats
from trialcast.text.sentences import split_sentences


class Origin(StrEnum):
    REGISTRY = "registry"
    ABSTRACT = "abstract"
    LABELLED = "labelled"  # a prompt of Evidence Inference
    MINED = "mined"  # a claim from any paper
    TEXTBOOK = "textbook"  # invented from the lexicon


@dataclass(frozen=True, slots=True)
class Lesson:
    proposal: Proposal
    direction: Direction
    trial: str
    origin: Origin
    result: Result | None = None
    names: frozenset[str] = frozenset()
    report: str = ""  # `report_key` of its report's background

    def __post_init__(self) -> None:
        object.__setattr__(self, "proposal", plainly_typed(self.proposal))  # as a forecast reads it

    @property
    def z(self) -> float | None:
        return self.result.z if self.result else None

    @property
    def z_is_bound(self) -> bool:
        return self.result is not None and self.result.z_bound is not Bound.EXACT

    @property
    def is_computed(self) -> bool:
        return self.result is not None and self.result.computed


def report_key(background: str) -> str:
    """Examples carry no id, so this is how those of a lesson's own report are found."""
    return background[-80:]


def lessons_of(labelled: Iterable[LabelledProposal], origin: Origin) -> list[Lesson]:
    return [
        Lesson(
            one.proposal,
            one.result,
            one.article or f"{origin} {number}",
            origin,
            names=frozenset([f"pmcid:{one.article}"] if origin is Origin.LABELLED else ()),
            report=report_key(one.proposal.background),
        )
        for number, one in enumerate(labelled)
    ]


def result_lessons(stored: Iterable[StoredResult], most_trials: int = sys.maxsize) -> list[Lesson]:
    """A random sample of whole trials, so that memory does not grow with the corpus."""
    trials = (list(results) for _, results in groupby(stored, lambda one: one.trial))
    drawn = heapq.nsmallest(most_trials, trials, lambda trial: zlib.crc32(trial[0].trial.encode()))
    return [lesson for trial in drawn for one in trial if (lesson := _lesson_of(one))]


def _lesson_of(stored: StoredResult) -> Lesson | None:
    result = stored.result
    from_registry = result.source is Source.REGISTRY
    try:
        proposal = Proposal(
            intervention=result.intervention,
            comparator=result.comparator,
            outcome=result.outcome,
            population=result.population,
            # A paper's title often gives its result away.
            background="".join(split_sentences(stored.background)[:1]) if from_registry else "",
            sample_size=result.sample_size,
            phase=result.phase,
            outcome_kind=result.outcome_kind,
        )
    except InputError:  # a part that is only punctuation, or far too long
        return None
    origin = Origin.REGISTRY if from_registry else Origin.ABSTRACT
    return Lesson(
        proposal,
        result.direction,
        stored.trial,
        origin,
        result,
        stored.names,
        report_key(stored.background),
    )


def trial_weights(lessons: Sequence[Lesson]) -> Floats:
    """One trial's outcomes mostly move together, so n of them count as the root of n."""
    counts = Counter(one.trial for one in lessons)
    weights: Floats = np.array([counts[one.trial] for one in lessons], dtype=float) ** -0.5
    return weights


def few_of_each_trial(lessons: Iterable[Lesson], most: int, seed: int) -> list[Lesson]:
    generator, by_trial = random.Random(seed), defaultdict(list)
    for one in lessons:
        by_trial[one.trial].append(one)
    return [
        one
        for some in by_trial.values()
        for one in sorted(
            some, key=lambda one: (one.proposal.outcome_kind != "primary", generator.random())
        )[:most]
    ]


def split_for_calibration(
    lessons: Sequence[Lesson], share: float
) -> tuple[list[Lesson], list[Lesson]]:
    """Those to learn from, and a share of each origin's trials: the latest, if they are dated."""
    dates: defaultdict[Origin, dict[str, tuple[str, int]]] = defaultdict(dict)
    for one in lessons:
        date = one.result.published if one.result else ""
        dates[one.origin].setdefault(one.trial, (date, zlib.crc32(one.trial.encode())))
    kept = {
        trial
        for origin, trials in dates.items()
        if origin is not Origin.MINED
        for trial in sorted(trials, key=trials.__getitem__, reverse=True)[
            : int(share * len(trials))
        ]
    }
    return [one for one in lessons if one.trial not in kept], [
        one for one in lessons if one.trial in kept
    ]


def sometimes_bare(lessons: Iterable[Lesson], share: float, seed: int) -> list[Lesson]:
    """Users often give no population or no background, so training lacks them too."""
    generator = random.Random(seed)

    def bare(proposal: Proposal) -> Proposal:
        left_out = [name for name in ("population", "background") if generator.random() < share]
        return replace(proposal, **dict.fromkeys(left_out, ""))  # type: ignore[arg-type]

    return [replace(one, proposal=bare(one.proposal)) for one in lessons]
