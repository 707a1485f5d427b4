"""A proposed trial, and the forecast of its result."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from numbers import Integral
from typing import Any

from trialcast.domain.citations import Citation, last_day
from trialcast.domain.design import MAX_SAMPLE_SIZE, MIN_SAMPLE_SIZE, OUTCOME_KINDS, phase_of
from trialcast.domain.labels import Direction
from trialcast.domain.typography import as_typed
from trialcast.errors import InputError

REQUIRED_FIELDS = ("intervention", "comparator", "outcome")
MAX_CHARACTERS = {
    "intervention": 2_000,
    "comparator": 2_000,
    "outcome": 2_000,
    "population": 5_000,
    "background": 20_000,
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Proposal:
    """Raises `InputError`, naming the field, if one is empty, too long or not text."""

    intervention: str
    comparator: str
    outcome: str
    population: str = ""
    background: str = ""
    sample_size: int | None = None  # participants in the two compared arms together
    phase: str = ""  # as people write it; kept as one of `PHASES`
    outcome_kind: str = ""  # primary or secondary
    better: str = ""  # lower or higher: the good direction. Without it, the lexicon's
    evidence_before: str = ""  # YYYY, YYYY-MM or YYYY-MM-DD: later results are not used
    nct_id: str = ""  # its own registration, whose results are not pooled

    def __post_init__(self) -> None:
        self._check_text()
        self._check_design()

    def swapped(self) -> "Proposal":
        return replace(self, intervention=self.comparator, comparator=self.intervention)

    def without_design(self) -> "Proposal":
        return replace(self, sample_size=None, phase="", outcome_kind="")

    def _check_design(self) -> None:
        size = self.sample_size
        if size is not None and not (
            isinstance(size, Integral) and MIN_SAMPLE_SIZE <= size <= MAX_SAMPLE_SIZE
        ):
            raise InputError(
                f"sample_size must be a whole number from {MIN_SAMPLE_SIZE} to {MAX_SAMPLE_SIZE:,}"
            )
        given = {
            name: "" if (value := getattr(self, name)) is None else str(value).strip()
            for name in ("phase", "outcome_kind", "better", "evidence_before", "nct_id")
        }
        given["phase"] = phase_of(given["phase"])
        for name, allowed in (("outcome_kind", OUTCOME_KINDS), ("better", ("lower", "higher"))):
            given[name] = given[name].lower()
            if given[name] not in ("", *allowed):
                raise InputError(f"{name} must be {' or '.join(allowed)}")
        if given["evidence_before"] and not last_day(given["evidence_before"]):
            raise InputError("evidence_before must be a date: YYYY, YYYY-MM or YYYY-MM-DD")
        given["nct_id"] = given["nct_id"].upper()
        if not re.fullmatch("(NCT[0-9]{8})?", given["nct_id"]):
            raise InputError("nct_id must be NCT and eight digits")
        for name, value in (*given.items(), ("sample_size", size and int(size))):
            object.__setattr__(self, name, value)

    def _check_text(self) -> None:
        for name, limit in MAX_CHARACTERS.items():
            text = getattr(self, name)
            if not isinstance(text, str):
                raise InputError(f"{name} must be text, not {type(text).__name__}")
            if len(text) > limit:
                raise InputError(f"{name} has {len(text):,} characters; the limit is {limit:,}")
            if name in REQUIRED_FIELDS and not any(map(str.isalnum, text)):
                raise InputError(f"{name} is empty: it needs at least one letter or digit")
            try:
                text.encode()
            except UnicodeEncodeError:
                raise InputError(f"{name} is not valid Unicode text") from None


def plainly_typed(proposal: Proposal) -> Proposal:
    """What the models read, so that typography moves no number."""
    changes: dict[str, Any] = {}
    for name, limit in MAX_CHARACTERS.items():
        text = getattr(proposal, name)
        typed = as_typed(text, is_prose=name == "background")[:limit]
        if typed != text and (name not in REQUIRED_FIELDS or any(map(str.isalnum, typed))):
            changes[name] = typed
    return replace(proposal, **changes) if changes else proposal


class Basis(StrEnum):
    """What a forecast mostly rests on."""

    EARLIER_TRIALS = "earlier_trials"
    KNOWN_EFFECT = "known_effect"
    BASE_RATE = "base_rate"


@dataclass(frozen=True, slots=True)
class Chances:
    p_lower: float
    p_no_difference: float
    p_higher: float


@dataclass(frozen=True, slots=True)
class ChancesAtSize:
    sample_size: int
    p_lower: float
    p_no_difference: float
    p_higher: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Advice:
    """What a language model added to a forecast."""

    model: str
    unverified_reason: str  # its own words, as plain text
    said: Chances  # its own probabilities, for a trial of the usual size
    weight: float
    prior_weight: float
    measured_on: int  # labelled rows; with none, the two weights are equal
    without: Chances  # the forecast without it


@dataclass(frozen=True, slots=True, kw_only=True)
class Forecast:
    """The outcome under the intervention, relative to the comparator."""

    result: Direction
    p_lower: float
    p_no_difference: float
    p_higher: float
    model_version: str
    warnings: tuple[str, ...] = ()
    hit_rate: float | None = None  # how often forecasts this confident were right on validation
    evidence: tuple[Citation, ...] = ()  # the earlier trials that were weighed, heaviest first
    evidence_note: str = ""  # what the citations are, or why there are none
    prior: Chances | None = None  # at the same size, before earlier trials were weighed
    basis: Basis = Basis.BASE_RATE
    better: Direction | None = None  # the good direction, if known
    p_benefit: float | None = None  # of a significant result in that direction
    usual_size: int | None = None  # of such trials; with no size given, sizes near it are averaged
    by_size: tuple[ChancesAtSize, ...] = ()  # the forecast at other sizes, smallest first
    adviser: Advice | None = None  # only if it was asked, and its reply was usable

    @property
    def evidence_counts(self) -> dict[Direction, int]:
        """How many of the citations point each way."""
        directions = [citation.direction for citation in self.evidence]
        return {direction: directions.count(direction) for direction in Direction}


@dataclass(frozen=True, slots=True)
class LabelledProposal:
    """A finished trial's question and what it found. Only `proposal` may reach a model."""

    proposal: Proposal
    result: Direction
    article: str  # groups the prompts of one article
