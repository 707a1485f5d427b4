"""Sentence boundaries in clinical prose."""

import re

_CITATION = r"(?:\^?\d{1,3}(?:[,–-]\d{1,3}){0,9}|\[[\d,–\- ]{1,30}\])"
# A stop, its closing marks or a citation set after it, and the space before the next word.
_SPACED = rf"""(?:["'”’)\]]{{1,3}}|(?<=[a-z)\]]\.){_CITATION})? """
# PubMed joins some publishers' paragraphs with no space: "in 2 years.The", "P<0.05.Results".
_GLUED = r"(?<=[a-z\d)%]{2}\.)(?!Gov|Com\b|Org\b)(?=[A-Z][a-z]|A [a-z])"
_CAPITALS = "A-ZÀ-Þ" + "".join(filter(str.isupper, map(chr, range(0x100, 0x250))))  # İ, Š, Ł, Ș
# A capital or a digit, or a name that keeps its small letter: mRNA, p53, β-blockers, t-PA.
_OPENING = rf"""["'“‘(\[^]{{0,2}}(?:[{_CAPITALS}Α-Ωα-ω\d]|[a-z]{{1,3}}-?[A-Z]|[a-z]\d)"""
_AFTER_STOP = rf"(?>{_SPACED}|{_GLUED})(?={_OPENING})"
_STOP = re.compile(rf"[.?!]{_AFTER_STOP}")
_FULL_STOP = re.compile(rf"\.{_AFTER_STOP}")  # one character is found much faster than a choice
_DOTTED = re.compile(r"(?:[a-z]\.){1,4}[a-z]")
_WHOLE_PART = re.compile(r"(?:^0|[-−<=>(±/]\d)$")
_OPENING_WORD = re.compile(
    r"(?:The|This|These|Those|There|They|We|Our|It|In|On|At|An?|All|After|Before|During|For|Of"
    r"|No|Both|Each|When|However|Thus|Although|Patients|Participants|Subjects|Results?|RESULTS?"
    r"|Methods?|METHODS?|Conclusions?|CONCLUSIONS?)\b"
)
_NEVER_LAST = frozenset(
    "v vs v.s eg e.g ie i.e cf viz approx incl subsp ssp dr drs mr mrs prof st".split()
)
_SOMETIMES_LAST = frozenset("al etc inc ltd co corp sp spp jr resp iv".split())
_BEFORE_NUMBER = frozenset("fig figs tab ref refs no nos nr vol pp ca eq max suppl reg".split())
_DOSING_SCHEDULES = frozenset({"b.i.d", "t.i.d", "q.i.d", "t.d.s", "b.d", "o.d", "q.d", "p.r.n"})

# Looking no further than this keeps the time linear, and one unclosed bracket harmless.
_LONGEST_ASIDE = 120
_LONGEST_ABBREVIATION = 12


def single_spaced(text: str) -> str:
    # The only white space that counts as printable is the plain space.
    return text.strip() if text.isprintable() and "  " not in text else " ".join(text.split())


def split_sentences(text: str) -> list[str]:
    """The sentences in order, with white space collapsed and no other character changed."""
    return split_single_spaced(single_spaced(text))


def split_single_spaced(text: str) -> list[str]:
    sentences = []
    start = 0
    has_round, has_square = "(" in text, "[" in text
    for match in (_STOP if "?" in text or "!" in text else _FULL_STOP).finditer(text):
        stop, following = match.span()
        if (has_round and _is_inside("(", ")", text, start, following)) or (
            has_square and _is_inside("[", "]", text, start, following)
        ):
            continue
        # Most end in a word that is too long for an abbreviation.
        if (stop > 7 and text[stop - 8 : stop].isalpha()) or _ends_sentence(
            text, start, stop, following
        ):
            sentences.append(text[start:following].rstrip())
            start = following
    if text:
        sentences.append(text[start:])
    return sentences


def _ends_sentence(text: str, start: int, stop: int, following: int) -> bool:
    earliest = stop - _LONGEST_ABBREVIATION
    written = text[earliest if earliest > start else start : stop].rpartition(" ")[2].lstrip("([")
    word = written.lower()
    if word[-1:].isdigit():
        numbers_a_list = word.isdigit() and stop - start <= 2
        broken_decimal = text[following].isdigit() and _WHOLE_PART.search(word)
        return not (numbers_a_list or broken_decimal)
    if len(word) > 7:
        return True
    if word in _DOSING_SCHEDULES:
        return text[following : following + 2].istitle()
    if word in _NEVER_LAST:
        # With capitals it is a name: "stage V", "on the mRS".
        return written[-1].isupper() and word not in ("vs", "v.s", "e.g", "i.e")
    if word in _SOMETIMES_LAST or ("." in word and _DOTTED.fullmatch(word)):
        return written == "IV" or bool(_OPENING_WORD.match(text, following))
    if word in _BEFORE_NUMBER:
        return not any(map(str.isdigit, text[following : following + 8].partition(" ")[0]))
    return True


def _is_inside(opening: str, closing: str, text: str, start: int, position: int) -> bool:
    earliest = position - _LONGEST_ASIDE
    opened = text.rfind(opening, earliest if earliest > start else start, position)
    if opened < 0 or closing in text[opened:position]:
        return False
    closed = text.find(closing, position, position + _LONGEST_ASIDE)
    return closed >= 0 and opening not in text[position:closed]
