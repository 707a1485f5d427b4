"""What an outcome's numbers are of, which way they run, and the test that they allow."""

import math
import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from trialcast.domain import estimates
from trialcast.domain.estimates import Estimate, Measure
from trialcast.sources.registry.fields import Fields, short_text, text
from trialcast.sources.registry.phrases import plain
from trialcast.sources.registry.rows import Cell, Row
from trialcast.text.patterns import Caseless

_WHO = r"(partic\w+|subjects?|patients?|people|persons?|women|men|children|infants|responders)"
_PEOPLE = re.compile(
    rf"(?:(?:number|no\.?|count|#) of )?(?:\w+ )?{_WHO}(?: (?:with|who) .*)?", re.I
)
_SHARE = re.compile(
    rf"(percent\w*|%|proportion|fraction) ?(of )?([\w-]+ )?{_WHO}\b(?![- ](year|day))", re.I
)
_BARE_SHARE = re.compile(r"percent(age)?s?|%|proportion", re.I)
_TALLY = re.compile(r"^(?!.*(\bper\b|/|rate|percent|%)).*(number|count|s$)", re.I)
_DURATION = re.compile(r"\b(second|minute|hour|day|week|month|year)s?\b", re.I)
_TIME_TO = Caseless(
    r"^.*?\b(?:time|days)[- ](?:from .{3,60}? )?(?:to|until)[- ](?:the )?", ("time", "days")
)
_SURVIVAL = Caseless(r"\b(survival|PFS|DFS|duration of)\b", ("survival", "fs", "duration"))
_EVENT = re.compile(r"\b(died|deaths?|dead|events?|progress(ed|ion)|relapsed?|failures?)\b", re.I)
_COUNTS_EVENTS = re.compile(
    rf"(number|percent\w*) of ({_WHO} (who|with|that|experienc\w+) (\w+ ){{0,4}}?)?"
    r"(died|deaths?|events?|progress(ed|ion)(?![- ]free))\b",
    re.I,
)
_SPARED = re.compile(r"\b(alive|surviv(ing|ed|ors)|free|without|not|no|remain\w*)\b", re.I)
_SPARED_SHARE = re.compile(
    rf"(number|percent\w*|proportion|probability) of [^.]{{0,50}}{_SPARED.pattern}", re.I
)
_LIFE_TABLE = re.compile(r"kaplan|\bK-?M\b", re.I)
_FALL = re.compile(r"\b(reduction|decrease|decline|loss|lost|drop|fall|lowering)\b", re.I)
_FROM_BASELINE = Caseless(
    r"(?:\bas|=|\bis|\bwas|:|\() ?(?:the )?(?:\w+ (?:at|of) )?baseline(?: \w+){0,2} minus",
    ["minus"],
)
_SIZE_OF_A_FALL = Caseless(
    r"(percent\w*|maximum|mean|average) (reduction|decrease)|positive .{0,40}(reduction|decrease)",
    ("reduction", "decrease"),
)
_NO_OUTCOME = Caseless(
    r"correlation|(\bat |[-:,] |\()baseline\)?$|^baseline (?!to|and|through)",
    ("correlation", "baseline"),
)


class Kind(Enum):
    PEOPLE = auto()
    PERCENT = auto()  # of people
    PROPORTION = auto()
    TALLY = auto()  # may or may not grow with the arm's size
    VALUE = auto()


@dataclass(frozen=True, slots=True)
class Scale:
    title: str  # the outcome, worded as what the numbers show
    kind: Kind
    centre: str  # such as MEAN or MEDIAN
    dispersion: str
    against_hazard: bool  # more of it means a lower hazard of its event
    opposed: bool = False  # the numbers rise where the outcome falls

    def level(self, cell: Cell) -> float | None:
        """Comparable between arms of any size."""
        if cell.value is None or cell.size == 0:
            return None
        if self.kind is Kind.PEOPLE:
            return cell.value / cell.size if cell.size else None
        return cell.value / 100 if self.kind is Kind.PERCENT else cell.value

    @property
    def of_people(self) -> bool:
        return self.kind in (Kind.PEOPLE, Kind.PERCENT, Kind.PROPORTION)

    def sign(self, first: Cell, second: Cell) -> int:
        """Of the outcome's difference; 0 if the numbers tie, or do not say."""
        one, other = self.level(first), self.level(second)
        if one is None or other is None:
            return 0
        sign = (one > other) - (one < other)
        if self.kind is Kind.TALLY:
            each = one / (first.size or 1) - other / (second.size or 1)
            sign = sign if each * sign > 0 else 0
        return -sign if self.opposed else sign

    def test(self, first: Cell, second: Cell) -> Estimate | None:
        """Of two independent arms, on the outcome's own scale."""
        one, other = self.level(first), self.level(second)
        if one is None or other is None or not (first.size and second.size):
            return None
        if self.of_people:
            if self.opposed:
                one, other = 1 - one, 1 - other
            return estimates.from_events(
                one * first.size, first.size, other * second.size, second.size
            )
        logged = "GEOMETRIC" in self.centre or (self.centre == "MEDIAN" and self.against_hazard)
        arms = [self._mean(cell, logged=logged) for cell in (first, second)]
        if arms[0] is None or arms[1] is None or self.centre == "LOG_MEAN":
            return None
        plain_measure = Measure.MEAN_DIFFERENCE if "MEAN" in self.centre else Measure.DIFFERENCE
        found = estimates.from_means(arms[0], arms[1], Measure.RATIO if logged else plain_measure)
        return found.turned() if found and self.opposed else found

    def _mean(self, cell: Cell, *, logged: bool) -> tuple[float, float, float] | None:
        value, spread, size = cell.value, cell.spread, cell.size
        if value is None or not size or (logged and value <= 0):
            return None
        scaled = math.log if logged else float
        if level := re.match(r"([5-9]\d(?:\.\d{1,2})?)% confidence", self.dispersion):
            if cell.lower is None or cell.upper is None or not cell.lower <= value <= cell.upper:
                return None
            if logged and cell.lower <= 0:
                return None
            ends = scaled(cell.lower), scaled(cell.upper)
            return (
                scaled(value),
                estimates.error_from_interval(*ends, size, float(level[1]) / 100),
                size,
            )
        if spread is None or "MEAN" not in self.centre:
            return None
        if logged:
            if "variation" not in self.dispersion or spread < 5:  # else it may not be a percentage
                return None
            return scaled(value), math.sqrt(math.log1p((spread / 100) ** 2) / size), size
        if "deviation" in self.dispersion:
            return value, spread / math.sqrt(size), size
        return (value, spread, size) if "error" in self.dispersion else None


def scale_of(outcome: Fields, row: Row) -> Scale | None:
    """None if it is no outcome, or if it cannot be told which way the numbers run."""
    title, unit = plain(short_text(outcome, "title")), short_text(outcome, "unitOfMeasure").strip()
    description = text(outcome, "description")
    if not title or _NO_OUTCOME.search(title) or "correlation" in unit.lower():
        return None
    centre = text(outcome, "paramType").upper()
    dispersion = text(outcome, "dispersionType").lower().replace("_", " ")
    dispersion = re.sub(r"confidence (\d\d) ?(\d?)$", r"\1.\g<2>0% confidence", dispersion)
    kind = _kind(title, unit, centre, row)
    timed = bool(_TIME_TO.match(title) or _SURVIVAL.search(title))
    scale = Scale(title, kind, centre, dispersion, against_hazard=timed)
    if timed and (scale.of_people or kind is Kind.TALLY or "event" in unit.lower()):
        return _of_events(scale, f"{unit} {row.label}", description)
    if timed and not _DURATION.search(unit) and not _SURVIVAL.search(title):
        return None
    if scale.of_people:
        return replace(
            scale, against_hazard=bool(re.search(r"\b(alive|free|without)\b", title, re.I))
        )
    named = f"{title} {row.label}"
    if re.search(r"\bchange", named, re.I) and not _FALL.search(named):
        if _FROM_BASELINE.search(description):
            return replace(scale, opposed=True)
        all_rose = all((cell.value or 0) >= 0 for cell in row.cells.values())
        return None if all_rose and _SIZE_OF_A_FALL.search(description) else scale
    if sum(cell.value or 0 for cell in row.cells.values()) < 0:
        # "Weight loss: -5 kg" is a change, and the lower it is the greater the loss.
        if _FALL.search(named):
            return None if "change" in named.lower() else replace(scale, opposed=True)
        if "improvement" in named.lower():
            return None
    return scale


def _kind(title: str, unit: str, centre: str, row: Row) -> Kind:
    if centre.startswith("COUNT"):
        return Kind.PEOPLE
    if centre not in ("NUMBER", ""):
        return Kind.VALUE
    cells = [(cell.value, cell.size) for cell in row.cells.values() if cell.value is not None]
    if _SHARE.search(unit) or (_BARE_SHARE.fullmatch(unit) and _SHARE.search(title)):
        if not all(0 <= value <= 100 for value, _ in cells):
            return Kind.VALUE
        at_most_one = all(value <= 1 for value, _ in cells)
        if re.search("proportion|fraction", unit, re.I):
            return Kind.PROPORTION if at_most_one else Kind.PERCENT
        return Kind.VALUE if at_most_one and "proportion" in title.lower() else Kind.PERCENT
    if _PEOPLE.fullmatch(unit):
        counts = all(value.is_integer() and value <= (size or value) for value, size in cells)
        return Kind.PEOPLE if counts and "percent" not in title.lower() else Kind.TALLY
    return Kind.TALLY if _TALLY.search(unit) and not _DURATION.search(unit) else Kind.VALUE


def _of_events(scale: Scale, labels: str, description: str) -> Scale | None:
    """Survival, or the time to an event, posted as how many had the event or were spared it."""
    if _SPARED.search(labels) or re.search(r"\bsurviv", labels, re.I):
        return scale
    counts_events = _EVENT.search(labels) or _COUNTS_EVENTS.search(scale.title)
    if not counts_events and _SPARED_SHARE.search(f"{scale.title}. {description}"):
        return None if _COUNTS_EVENTS.search(description) else scale
    counts_events = counts_events or _COUNTS_EVENTS.search(description)
    if counted := _COUNTS_EVENTS.search(scale.title):
        if "survival" in (before := scale.title[: counted.start()]).lower():
            return replace(scale, title=before.strip(" -–:,("), opposed=True)
        return replace(scale, title=_TIME_TO.sub("", scale.title), against_hazard=False)
    if _TIME_TO.match(scale.title) and not _SURVIVAL.search(scale.title):
        event = _TIME_TO.sub("", scale.title)
        sure = counts_events or not _LIFE_TABLE.search(f"{scale.title} {description}")
        return (
            replace(scale, title=event[:1].upper() + event[1:], against_hazard=False)
            if sure
            else None
        )
    if "duration" in scale.title.lower():
        return None
    if counts_events:
        return replace(scale, opposed=True)
    return None if scale.kind in (Kind.PEOPLE, Kind.TALLY) else scale
