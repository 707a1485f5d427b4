"""What a finished trial's report says about one question."""

from dataclasses import dataclass
from typing import Final, Literal

from trialcast.domain.articles import Article
from trialcast.domain.labels import Direction
from trialcast.errors import InputError

NOT_REPORTED: Final = "not_reported"
MAX_REPORT_CHARACTERS = 1_000_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """The outcome under the intervention, relative to the comparator.

    The probabilities suppose that the report addresses the question, so they sum to one even
    when it is `NOT_REPORTED`. The quote and its section are then empty.
    """

    result: Direction | Literal["not_reported"]
    p_lower: float
    p_no_difference: float
    p_higher: float
    quote: str
    section: str
    model_version: str
    warnings: tuple[str, ...] = ()


def check_readable(article: Article) -> None:
    check_report_length(sum(len(sentence.text) for sentence in article.sentences))
    if not any(any(map(str.isalpha, sentence.text)) for sentence in article.sentences):
        raise InputError("the report has no text to read: neither an abstract nor a main text")


def check_report_length(characters: int) -> None:
    if characters > MAX_REPORT_CHARACTERS:
        raise InputError(f"the report is over the limit of {MAX_REPORT_CHARACTERS:,} characters")
