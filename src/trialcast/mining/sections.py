"""What a heading says about the sentences under it (EBM-Net's Table 4, widened)."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from trialcast.domain.articles import Part, Sentence
from trialcast.text.sentences import single_spaced, split_single_spaced

_RESULTS = re.compile(
    r"\b(?:r[eé]sult|finding|conclu|discussion|significance|interpretation|implication|relevance"
    r"|limitation|recommendation|synthesis|observations|answer|perspective|impact|lesson|comment"
    r"|highlight|key (?:point|message)|take.?(?:home|away)|what.{0,25}\b(?:new|adds?)\b"
    r"|advances in|^summary$)"
)
_ADMINISTRATIVE = re.compile(
    r"\b(?:regist|funding|financial|disclosure|clinicaltrials|identifier|level of evidence"
    r"|key ?words|supplementary|copyright|sponsor|unlabell?ed|abbreviation)"
)
_BACKGROUND = re.compile(
    r"\b(?:background|introduction|objective|aims?\b|purpose|goal|context|importance|rationale"
    r"|hypothes|question|problem|known|method|design|setting|material|patient|participant|subject"
    r"|population|sample|animal|intervention|exposure|procedure|protocol|measure|end ?point"
    r"|(?:main|primary|secondary) outcome|analys[ie]s|eligib|criteria|selection|sources"
    r"|extraction|search|approach|randomi[sz])"
)
_CATEGORIES = {
    "BACKGROUND": Part.BACKGROUND,
    "OBJECTIVE": Part.BACKGROUND,
    "METHODS": Part.BACKGROUND,
    "RESULTS": Part.RESULTS,
    "CONCLUSIONS": Part.RESULTS,
}
_BODY_RESULTS = re.compile(r"\b(?:r[eé]sult|findings)", re.IGNORECASE)

# In running text a heading is made of these words, or else is in capitals.
_CORE = (
    "background|introduction|objective|aim|purpose|method|methodology|design|result|finding"
    "|conclusion|discussion|interpretation"
)
_OTHER = (
    "context|importance|rationale|hypothesis|goal|setting|material|patient|participant|subject"
    "|population|intervention|exposure|procedure|measure|measurement|significance|implication"
    "|relevance|limitation|registration|funding"
)
_QUALIFIER = (
    "main|principal|key|primary|secondary|study|research|experimental|clinical|trial|outcome"
    "|expected"
)
_TERM = rf"(?:(?:{_QUALIFIER})s? (?:and )?){{0,3}}(?:{_CORE}|{_OTHER})(?:s|\(s\))?"
_HEADING = rf"(?=[A-Z])(?i:{_TERM}(?:(?:,? and |,? & |, | ?/ ?){_TERM}){{0,4}}(?: of the study)?)"
_BEFORE_COLON = re.compile(rf"(?<![A-Za-z]){_HEADING}(?= ?$)")
_CAPITALS_BEFORE_COLON = re.compile(r"(?:^|(?<=[.?!])|(?<=[.?!)] ))[A-Z][A-Z ,/&'()-]{3,}$")
_WITHOUT_COLON = re.compile(
    rf"\[?({_HEADING})(?:\.?$|\] ?|; |\.? ?(?:[–—]|--| -|- |-(?=[A-Z\d])) ?"
    r"| (?=[A-Z\d(]|[a-z]{1,3}[A-Z])|(?<=[a-z])(?=[A-Z][a-z ]))"
)
_FIRST_LETTERS = frozenset(word[:3] for word in f"{_CORE}|{_OTHER}|{_QUALIFIER}".split("|"))
_HAS_CORE = re.compile(rf"\b(?:{_CORE})", re.IGNORECASE)
_NAME_OR_NUMBER = re.compile(r"[A-Z]{2}|\d")
_LONGEST_HEADING = 80
_LONGEST_SECTION_NAME = 1_000


class Passage(NamedTuple):
    """A stretch of an abstract, as its source marks it up."""

    text: str
    heading: str = ""
    category: str = ""  # PubMed's NlmCategory


@lru_cache(maxsize=4096)
def heading_part(heading: str, category: str = "") -> Part:
    """The part of an abstract under a heading. Any mention of results makes it results."""
    words = heading.lower().strip(" :.")
    by_category = _CATEGORIES.get(category.upper(), Part.UNLABELLED)
    if by_category is Part.RESULTS or _RESULTS.search(words):
        return Part.RESULTS
    if _ADMINISTRATIVE.search(words):
        return Part.UNLABELLED
    return Part.BACKGROUND if _BACKGROUND.search(words) else by_category


def body_part(headings: Iterable[str]) -> Part:
    """The part of the main text under these nested headings."""
    return Part.BODY_RESULTS if any(map(_BODY_RESULTS.search, headings)) else Part.BODY


def section_name(headings: Iterable[str]) -> str:
    """Nested headings as one name. It is cut short, because every sentence under it has a copy."""
    return " > ".join(filter(None, headings))[:_LONGEST_SECTION_NAME]


def passage_sentences(passages: Iterable[Passage]) -> list[Sentence]:
    """The sentences of a marked-up abstract. A passage with no heading continues results."""
    sentences: list[Sentence] = []
    part, section = Part.UNLABELLED, ""
    marked = ("", "")
    for text, label, category in passages:
        if (label, category) != marked and (label or category or part is not Part.RESULTS):
            part, section = heading_part(label, category), section_name([label])
        marked = label, category
        spaced = single_spaced(text)
        for heading, stretch in _split_at_colons(spaced) if ":" in spaced else [("", spaced)]:
            if heading:
                part, section = _part_after(part, heading), heading
            for sentence in split_single_spaced(stretch.strip()):
                if _may_open_heading(sentence[:3]) and (match := _opening_heading(sentence)):
                    part, section = _part_after(part, match[1]), match[1]
                    sentence = sentence[match.end() :]
                if sentence:
                    sentences.append(Sentence(sentence, part, section))
    return _without_open_background(sentences)


def _part_after(current: Part, heading: str) -> Part:
    part = heading_part(heading)
    # Among results, "Patients: 12 improved" introduces a finding and not a new section.
    if current is Part.RESULTS and part is Part.BACKGROUND and not heading.isupper():
        return current
    return part


def _without_open_background(sentences: list[Sentence]) -> list[Sentence]:
    """With no results heading anywhere, the last section may run on into the results."""
    if not sentences or sentences[-1].part is not Part.BACKGROUND:
        return sentences
    if any(sentence.part is Part.RESULTS for sentence in sentences):
        return sentences
    last = sentences[-1].section
    return [Sentence(s.text, Part.UNLABELLED, last) if s.section == last else s for s in sentences]


@lru_cache(maxsize=4096)
def _may_open_heading(letters: str) -> bool:
    return letters.lower() in _FIRST_LETTERS or letters[0] == "[" or not letters.isascii()


def _opening_heading(sentence: str) -> re.Match[str] | None:
    match = _WITHOUT_COLON.match(sentence)
    return match if match and _stands_as_heading(match[1], sentence[match.end() :]) else None


def _stands_as_heading(words: str, rest: str) -> bool:
    if words.isupper():
        return not rest.isupper()
    if not _HAS_CORE.search(words) or rest.startswith("("):
        return False
    # "Background EEG was normal" and "Method 2 was faster" are prose.
    return heading_part(words) is Part.RESULTS or not _NAME_OR_NUMBER.match(rest)


def _split_at_colons(text: str) -> Iterator[tuple[str, str]]:
    heading, start = "", 0
    earliest = 0
    while (colon := text.find(":", earliest)) >= 0:
        match = _heading_before(text, max(earliest, colon - _LONGEST_HEADING), colon)
        earliest = colon + 1
        if match:
            yield heading, text[start : match.start()]
            heading, start = match[0].strip(), earliest
    yield heading, text[start:]


def _heading_before(text: str, earliest: int, colon: int) -> re.Match[str] | None:
    if text[colon - 1 : colon].isdigit():
        return None
    match = _CAPITALS_BEFORE_COLON.search(text, earliest, colon)
    if match and (heading_part(match[0]) is not Part.UNLABELLED or _is_administrative(match[0])):
        return match
    match = _BEFORE_COLON.search(text, earliest, colon)
    if match is None:
        return None
    opens_sentence = text[max(0, match.start() - 2) : match.start()].rstrip()[-1:] in ".?!:"
    return match if opens_sentence or match[0].isupper() or _HAS_CORE.search(match[0]) else None


def _is_administrative(heading: str) -> bool:
    return bool(_ADMINISTRATIVE.search(heading.lower()))
