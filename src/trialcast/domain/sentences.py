"""Sentence boundaries in clinical prose."""

import re

_CITATION = r"(?:\^?\d{1,3}(?:[,–-]\d{1,3}){0,9}|\[[\d,–\- ]{1,30}\])"
# A stop, its closing marks or a citation set after it, and the space before the next word.
_SPACED = rf"""(?:["'”’)\]]{{1,3}}|(?<=[a-z)\]]\.){_CITATION})? """
# PubMed joins some publishers' paragraphs with no space: "in 2 years.The", "P<0.05.Results".
_GLUED = r"(?<=[a-z\d)%]{2}\.)(?!Gov|Com\b|Org\b)(?=[A-Z][a-z]|A [a-z])"
_STOP = re.compile(rf"[.?!](?:{_SPACED}|{_GLUED})")
# A capital or a digit, or a name that keeps its small letter: mRNA, p53, β-blockers, t-PA.
_OPENING = re.compile(r"""["'“‘(\[^]{0,2}(?:[A-ZÀ-ÞΑ-Ωα-ω\d]|[a-z]{1,3}-?[A-Z]|[a-z]\d)""")
_DOTTED = re.compile(r"(?:[a-z]\.){1,4}[a-z]")
_WHOLE_PART = re.compile(r"(?:^0|[-−<=>(±/]\d)$")
_OPENING_WORD = re.compile(
    r"(?:The|This|These|Those|There|They|We|Our|It|In|On|At|An?|All|After|Before|During|For|Of"
    r"|No|Both|Each|When|However|Thus|Although|Patients|Participants|Subjects|Results?|RESULTS?"
    r"|Methods?|METHODS?|Conclusions?|CONCLUSIONS?)\b"
)
_NEVER_LAST = re.compile(r"vs?|v\.s|e\.?g|i\.?e|cf|viz|approx|incl|subsp|ssp|drs?|mrs?|prof|st")
_SOMETIMES_LAST = re.compile(r"al|etc|inc|ltd|co|corp|spp?|jr|resp|iv")
_BEFORE_NUMBER = re.compile(r"figs?|tab|refs?|nos?|nr|vol|pp|ca|eq|max|suppl|reg")
_DOSING_SCHEDULES = frozenset({"b.i.d", "t.i.d", "q.i.d", "t.d.s", "b.d", "o.d", "q.d", "p.r.n"})

# Looking no further than this keeps the time linear, and one unclosed bracket harmless.
_LONGEST_ASIDE = 120
_LONGEST_ABBREVIATION = 12


def split_sentences(text: str) -> list[str]:
    """The sentences in order, with white space collapsed and no other character changed."""
    text = " ".join(text.split())
    sentences = []
    start = 0
    for stop in _STOP.finditer(text):
        following = stop.end()
        if _OPENING.match(text, following) and _ends_sentence(text, start, stop.start(), following):
            sentences.append(text[start:following].rstrip())
            start = following
    if text:
        sentences.append(text[start:])
    return sentences


def _ends_sentence(text: str, start: int, stop: int, following: int) -> bool:
    if _inside_brackets(text, start, following):
        return False
    written = text[max(start, stop - _LONGEST_ABBREVIATION) : stop].rpartition(" ")[2]
    written = written.lstrip("([")
    word = written.lower()
    if word[-1:].isdigit():
        numbers_a_list = word.isdigit() and stop - start <= 2
        broken_decimal = text[following].isdigit() and _WHOLE_PART.search(word)
        return not (numbers_a_list or broken_decimal)
    if len(word) > 7:
        return True
    if word in _DOSING_SCHEDULES:
        return text[following : following + 2].istitle()
    if _NEVER_LAST.fullmatch(word):
        # With capitals it is a name: "stage V", "on the mRS".
        return written[-1].isupper() and word not in ("vs", "v.s", "e.g", "i.e")
    if _SOMETIMES_LAST.fullmatch(word) or _DOTTED.fullmatch(word):
        return written == "IV" or bool(_OPENING_WORD.match(text, following))
    if _BEFORE_NUMBER.fullmatch(word):
        return not any(map(str.isdigit, text[following : following + 8].partition(" ")[0]))
    return True


def _inside_brackets(text: str, start: int, position: int) -> bool:
    earliest = max(start, position - _LONGEST_ASIDE)
    for opening, closing in ("()", "[]"):
        opened = text.rfind(opening, earliest, position)
        if opened >= 0 and text.find(closing, opened, position) < 0:
            closed = text.find(closing, position, position + _LONGEST_ASIDE)
            if closed >= 0 and text.find(opening, position, closed) < 0:
                return True
    return False
