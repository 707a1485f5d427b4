"""Short, plain phrases from a record's Markdown."""

import re
from collections.abc import Iterable
from functools import lru_cache

from trialcast.domain.design import phase_of
from trialcast.domain.typography import as_seen
from trialcast.errors import InputError
from trialcast.sources.registry.studies import NCT_ID
from trialcast.text import tokens
from trialcast.text.patterns import Caseless
from trialcast.text.sentences import single_spaced, split_sentences

_LONGEST_READ = 5_000  # characters: the registry's own limit for a summary
_MARKDOWN = re.compile(r"[\0®™\ud800-\udfff]|\\(?=[^\w\s])|^ *(?:[*•-]|\d+\.) +", re.MULTILINE)
_STUDY_NUMBER = Caseless(rf"\({NCT_ID.pattern}\)|{NCT_ID.pattern}", ["nct"])


@lru_cache(maxsize=4_096)
def plain(text: str) -> str:
    """Without NCT numbers too, which could name a trial whose result the model has read."""
    text = text[:_LONGEST_READ]
    if not (text[:1].isalpha() and text.isascii() and text.isprintable()) or "\\" in text:
        text = _MARKDOWN.sub("", as_seen(text))
    text, before = single_spaced(text), None
    while text != before:  # taking one out can join the halves of another
        text, before = single_spaced(_STUDY_NUMBER.sub("", text)), text
    return text


def sentences(text: str) -> list[str]:
    paragraphs = map(plain, re.split(r"\n\s*\n", text[:_LONGEST_READ]))
    return [sentence for paragraph in paragraphs for sentence in split_sentences(paragraph)]


def first_words(text: str, count: int) -> str:
    return " ".join(text.split()[:count])[: count * 30].rstrip(",;:")


def phase(listed: Iterable[str]) -> str:
    """Empty for a list that makes no one phase."""
    try:
        return phase_of("|".join(sorted(listed)))
    except InputError:
        return ""


def opening(text: str, count: int) -> str:
    return first_words(next(iter(sentences(text)), ""), count).rstrip(".")


@lru_cache(maxsize=4_096)
def words(text: str) -> frozenset[str]:
    return frozenset(tokens.words(text))
