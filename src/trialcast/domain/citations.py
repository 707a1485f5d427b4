"""Published findings, as a search or a forecast cites them."""

import calendar
import datetime
import re
from dataclasses import dataclass
from functools import lru_cache

from trialcast.domain.labels import Direction
from trialcast.errors import InputError

MAX_QUERY_CHARACTERS = 2_000
DEFAULT_RESULTS = 10
MAX_RESULTS = 100

EMPTY_CORPUS_NOTE = (
    "The corpus is empty, so there are no earlier trials to weigh. Fill it with "
    '`trialcast ingest --registry --query "YOUR TOPIC"` or `trialcast ingest FILE`.'
)
NO_RESULTS_NOTE = (
    "The corpus holds no randomised trial's results. If release 0.1.0 stored its articles, "
    "`trialcast ingest --again` reads theirs."
)
UNAVAILABLE_NOTE = (
    "The corpus could not be searched just now, so this is the prior alone: "
    "no earlier trials were weighed."
)

_DATE = re.compile(r"([0-9]{4})(?:-([0-9]{2})(?:-([0-9]{2}))?)?")


@dataclass(frozen=True, slots=True, kw_only=True)
class Citation:
    """A sentence of a published article that compares two arms.

    In a forecast, `direction` is that of the proposal's outcome under its intervention, and
    `reversed` says that the sentence names the arms the other way round. In a search, it is the
    direction of the sentence's own comparative: "better" and "a greater reduction" are higher.
    """

    pmid: str  # empty for an article that has none
    sentence: str
    direction: Direction
    title: str
    year: int | None
    link: str
    concern: bool = False  # an expression of concern names the article
    reversed: bool = False
    nct_id: str = ""
    sample_size: int | None = None
    measure: str | None = None  # of the estimate: RR, OR, HR, MD and the like
    estimate: float | None = None
    ci_lower: float | None = None
    ci_upper: float | None = None
    p_value: float | None = None
    weight: float = 0  # in a forecast: 1 would be a trial that counts in full
    # The standardised effect and its standard error, which put all trials on one plot.
    effect: float | None = None
    effect_error: float | None = None


@dataclass(frozen=True, slots=True)
class Query:
    """Raises `InputError`, naming the field at fault and never quoting it."""

    text: str
    before: str = ""
    limit: int = DEFAULT_RESULTS

    def __post_init__(self) -> None:
        if len(self.text) > MAX_QUERY_CHARACTERS:
            raise InputError(
                f"text has {len(self.text):,} characters; the limit is {MAX_QUERY_CHARACTERS:,}"
            )
        if not any(map(str.isalnum, self.text)):
            raise InputError("text is empty: it needs at least one letter or digit")
        try:
            self.text.encode()
        except UnicodeEncodeError:
            raise InputError("text is not valid Unicode text") from None
        if self.before and last_day(self.before) is None:
            raise InputError("before must be a date: YYYY, YYYY-MM or YYYY-MM-DD")
        if not 1 <= self.limit <= MAX_RESULTS:
            raise InputError(f"limit must be from 1 to {MAX_RESULTS}")


@lru_cache(maxsize=4_096)
def last_day(date: str) -> datetime.date | None:
    """The latest day that a partial date can mean, or None if it is not a date."""
    if not (parts := _DATE.fullmatch(date)):
        return None
    year, month = int(parts[1]), int(parts[2] or 12)
    try:
        return datetime.date(year, month, int(parts[3] or calendar.monthrange(year, month)[1]))
    except ValueError:
        return None
