"""The rows of a posted outcome's table, and which of them tell its result."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from trialcast.sources.registry.fields import Fields, items, number, short_text, text
from trialcast.sources.registry.phrases import plain, words

_MOST_ROWS = 200
_MOST_CATEGORIES = 2
_MOST_IN_A_LIST = (
    12  # more is a table of laboratory values, whose first rows mean no more than others
)
_SIZES = re.compile(
    r"\([^()]{0,40}\bn ?=[^()]*\)|[(\[,;:]? ?\bn\d? ?[=:].*?(?:[)\]]|$)|\((?:\w: ?)?\d+"
    r"(?:, ?\d+)+\)",
    re.I,
)
_TIME = re.compile(
    r"\b(?:(?:week|wk|month|day|year|hour|hr|minute|min|visit|cycle)s?\.? ?-?\d+(?:\.\d+)?"
    r"|\d+(?:\.\d+)?[- ]?(?:week|wk|month|mo|day|year|yr|hour|hr|h|minute|min)s?\b(?! of age| old)"
    r"|[wmdv]\d+\b|end ?point|end of \w+|final(?: visit)?|last visit|locf|eo[ts]|follow[- ]?up"
    r"|(?:post|after|mid)[- ]?(?:treatment|intervention|test|dose|baseline|vaccination)?\b"
    r"|(?:mean |percent )?change|from baseline|baseline to)",
    re.I,
)
_BASELINE = re.compile(
    r"(?<!from )(?<!post-)(?<!post )(?<!to )(?<!over )\b(baseline|BL)\b(?! (to|through|and)\b)"
    r"|\b(screening|(week|day|month|time|hour) 0(?![.\d])|at (entry|randomi[sz]ation|enrol+ment)"
    r"|(pre|before|prior to)[- ]?(treatment|test|intervention|dose|vacc\w*|op\w*|transplant"
    r"|randomi[sz]ation|study|surgery|injection|infusion|procedure|exercise|challenge))\b"
    r"|\bpre\b(?![- ]\w)",
    re.I,
)
_CHANGE = re.compile(r"\b(change|chg|difference|reduction|decrease|increase|improvement)", re.I)
_NO_ANSWER = re.compile(
    r"\b(missing|unknown|not (done|evaluable|assessed|available|applicable|reported)|unevaluable"
    r"|indeterminate|censored|lost to|no data|at risk|analy[sz]ed)\b",
    re.I,
)
_NEGATED = re.compile(r"\b(no|not|non\w*|without|failures?|failed|absent|negative|un\w+ed)\b", re.I)
_WHOLE = re.compile(r"\b(overall|total|any|all|composite|yes)\b", re.I)
_GRADE = re.compile(
    r"\b((score|grade|class) (\d|[IV]+)$|(mild|moderate|normal|stable|partial)\b)", re.I
)
_SEVERAL = re.compile(r"\d(, | and |,? ?\d+,)")
_LINKS = words("at of the in to from for and on by during")


class Cell(NamedTuple):
    value: float | None  # None where it was posted as NA
    spread: float | None
    lower: float | None
    upper: float | None
    size: float | None  # None where the row has its own, which could not be read


@dataclass(eq=False)
class Row:
    label: str
    measurements: dict[str, Fields]  # by the group's id
    sizes: dict[str, float]

    @property
    def size(self) -> float:
        return sum(self.sizes.get(group, 0) for group in self.measurements)

    @cached_property
    def cells(self) -> dict[str, Cell]:
        """Most rows' numbers are never needed."""
        return {
            group: Cell(
                number(cell, "value"),
                number(cell, "spread"),
                number(cell, "lowerLimit"),
                number(cell, "upperLimit"),
                self.sizes.get(group),
            )
            for group, cell in self.measurements.items()
        }


def sizes_of(fields: Fields, units: str = "participants") -> dict[str, float]:
    return {
        text(count, "groupId"): size
        for denominator in items(fields, "denoms")
        if text(denominator, "units").lower() in (units.lower(), "")
        for count in items(denominator, "counts")
        if (size := number(count, "value")) is not None and 0 <= size < 1e8
    }


def rows_of(outcome: Fields, ids: Sequence[str]) -> list[Row]:
    """Without the rows of baseline values, and of those who have no answer."""
    units = text(outcome, "denomUnitsSelected") or "participants"
    overall = sizes_of(outcome, units)
    rows = []
    for one_class in items(outcome, "classes")[:_MOST_ROWS]:
        of_class = sizes_of(one_class, units) or overall
        for category in items(one_class, "categories")[:_MOST_ROWS]:
            title = ", ".join(
                filter(None, (short_text(one_class, "title"), short_text(category, "title")))
            )
            sizes = of_class
            if stated := _SIZES.search(title):
                # Before rows had denominators of their own, sponsors wrote "Week 12 (n=40, 38)".
                counts = re.findall(r"(?<![\w.])\d{1,7}\b", stated[0].split("=", 1)[-1])
                if len(counts) == len(ids):
                    sizes = dict(zip(ids, map(float, counts), strict=True))
                elif sizes is overall:
                    sizes = {}
                title = _SIZES.sub("", title)
            if (label := _label(title)) is None:
                continue
            cells = {text(cell, "groupId"): cell for cell in items(category, "measurements")}
            rows.append(Row(label, cells, sizes))
            if len(rows) == _MOST_ROWS:
                return rows
    return rows


@lru_cache(maxsize=4_096)
def _label(title: str) -> str | None:
    at_baseline = _BASELINE.search(title) and not _CHANGE.search(title)
    return None if at_baseline or _NO_ANSWER.search(title) else plain(title).strip(" ,;:-")


def telling_rows(rows: Sequence[Row], title: str, *, of_people: bool) -> list[Row]:
    """The last time of each thing measured, and of those the whole, or else the first few."""
    if len(rows) < 2:
        return list(rows)
    if _CHANGE.search(title):  # the levels are often posted beside their changes
        rows = [row for row in rows if _CHANGE.search(row.label)] or rows
    series: dict[frozenset[str], list[Row]] = {}
    for row in rows:
        series.setdefault(_measured(row.label), []).append(row)
    last = [_last(times, title) for times in series.values()]
    if len(last) == 1:
        return last
    affirmed = [row for row in last if not _NEGATED.search(row.label)]
    if len(last) == 2 and len(affirmed) == 1:
        return affirmed
    if whole := [row for row in affirmed if _WHOLE.search(row.label)]:
        return whole[:1]
    if len(last) > _MOST_IN_A_LIST:
        return []
    # One grade of a scale says nothing alone: fewer may have it because more have a better one.
    if of_people:
        affirmed = (
            [] if _share_people_out(last) else [r for r in affirmed if not _GRADE.search(r.label)]
        )
    return affirmed[:_MOST_CATEGORIES]


def row_named(rows: Sequence[Row], description: str) -> Row | None:
    """The row that an analysis says that it is about."""
    said, times = words(description), _times(description)
    named = [
        (len(own), row)
        for row in rows
        if (own := words(row.label) - _LINKS) and own <= said and _times(row.label) <= times
    ]
    if not named and len(times) == 1:
        named = [(0, row) for row in rows if _times(row.label) == times]
    best = max((fit for fit, _ in named), default=0)
    closest = [row for fit, row in named if fit == best]
    return closest[0] if len(closest) == 1 else None


def is_about_baseline(description: str) -> bool:
    return bool(_BASELINE.match(description)) and not _CHANGE.search(description[:60])


@lru_cache(maxsize=4_096)
def _measured(label: str) -> frozenset[str]:
    return words(_TIME.sub(" ", label)) - _LINKS


@lru_cache(maxsize=1_024)
def _times(label: str) -> frozenset[frozenset[str]]:
    found = (frozenset(w.rstrip("s") for w in words(time)) for time in _TIME.findall(label))
    return frozenset(time for time in found if any(word[:1].isdigit() for word in time))


def _last(rows: Sequence[Row], title: str) -> Row:
    if len(rows) > 1:
        rows = [row for row in rows if _CHANGE.search(row.label)] or rows
        if len(times := _times(title)) == 1 and not _SEVERAL.search(title):
            rows = [row for row in rows if _times(row.label) == times] or rows
        most = max(row.size for row in rows)
        rows = [row for row in rows if row.size >= most / 2]  # few are left at the last visits
    return rows[-1]


def _share_people_out(rows: Sequence[Row]) -> bool:
    for group, cell in rows[0].cells.items():
        total = sum(row.cells[group].value or 0 for row in rows if group in row.cells)
        if not any(0.8 * whole <= total <= 1.02 * whole for whole in (cell.size or 0, 100)):
            return False
    return True
