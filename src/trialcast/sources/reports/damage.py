"""Mends what typesetting does to words. The rest of the text is the dictionary."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise

from trialcast.domain.typography import as_seen

_WORD = re.compile(r"[^\W\d]+(?:-[^\W\d]+)*")
_SOFT_HYPHEN = re.compile(r"\u00ad(?: *\n *)?")
_LINE_END = re.compile(r"(?<!\w)(\w{1,40})[-‐] *\n *(?=(\w{1,40}))")
# Words that are whole before a hyphen, and seldom a first syllable.
_COMPOUNDS = frozenset(
    """self well all cross half ill non long short high low double single placebo open follow first
    second third dose time health disease treatment drug event progression intention end two three
    four five six seven eight nine twenty thirty forty fifty sixty seventy eighty ninety""".split()
)
_SECOND_WORDS = frozenset(
    """based related free controlled blind blinded term dependent induced associated specific
    treated adjusted reported up to of group label risk dose year month week day""".split()
)
_ENDINGS = re.compile(r"(?:s|e[drn]s?|est|ings?|ly|ness|ful|less|teen(?:th)?|ty|ies|y|ow\w*)$")
# English has few words with a ligature, and a trial's report fewer still.
_WITH_LIGATURE = re.compile(
    r"(?:in|un|non|re|co|dis)?(?:signific|differ|effect|effic|difficul|suffic|suffer|stiff|affect"
    r"|offer|offic|staff|effort|effus|diffus|cutoff|coffee|caffe|benefi|specifi|confi|defin|defici"
    r"|identifi|classifi|stratifi|modifi|verifi|satisfi|qualifi|quantifi|justifi|certifi|profil"
    r"|scientifi|artifici|superfici|fibr|fiber|fibul|first|five$|fift|find|final|finish|finger|field"
    r"|figur|fistul|fixed|fixat|fitness|filtr|filter|fill|fulfil|inflam|influ|inflat|infiltr|refl"
    r"|conflict|fluid|fluor|fluct|flush|flow|flex|flare|flutter|flatul|briefl)[a-z]*"
)
_GAP = re.compile(r"\b([A-Za-z]{0,12}f[fil]) ([a-z]+)")
_STAND_IN = r"[VWXY®¯Þß\ufffd\x0b\x0c\x0e\x1b-\x1f\ue000-\uf8ff]"
_MISPRINTED = re.compile(rf"(?<![A-Za-z])([A-Za-z]?[a-z]{{0,12}}){_STAND_IN}([a-z]*)(?![A-Za-z])")
_SIGNS = {
    re.compile(r"(?<=[A-Za-z)])( ?)¼(?= ?[-−–]?\.?\d)"): r"\1=",
    re.compile("-—"): "—",
    re.compile(r"[⫽ϭ]"): "=",
    re.compile(r"(?<=\d)( ?)[⫾Ϯ]"): r"\1±",
    re.compile(r"[⫺Ϫ](?=[\d.])"): "−",
}


def mended(text: str) -> str:
    """Joins hyphenated lines, and restores ligatures and signs."""
    text = unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", text))
    text = as_seen(_SOFT_HYPHEN.sub("", text))
    words = Counter(_WORD.findall(_LINE_END.sub("_", text).lower().replace("‐", "-")))
    for compound in [word for word in words if word.count("-") > 1]:
        parts = compound.split("-")
        words.update(map("-".join, pairwise(parts)))
    text = _LINE_END.sub(lambda end: end[1] + "-" * _is_compound(end[1], end[2], words), text)
    text = _MISPRINTED.sub(_with_ligature, _GAP.sub(_closed, text))
    for garbled, sign in _SIGNS.items():
        text = garbled.sub(sign, text)
    return text


def _is_compound(first: str, second: str, words: Counter[str]) -> bool:
    if (
        not (first[-1].isalpha() and second[0].isalpha())
        or first[-1].isupper() != second[0].isupper()
    ):
        return True
    first, second = first.lower(), second.lower()
    hyphenated, closed = words[f"{first}-{second}"], words[first + second]
    if hyphenated or closed:
        return hyphenated > closed
    if _ENDINGS.fullmatch(second):
        return False
    are_words = min(len(first), len(second)) > 3 and words[first] and words[second]
    return bool(are_words) or first in _COMPOUNDS or (second in _SECOND_WORDS and len(first) > 3)


def _closed(gap: re.Match[str]) -> str:
    """`signifi cant`, but not `staff were`."""
    whole = gap[1] + gap[2]
    if gap[1].endswith("ff"):
        is_split = gap[1].lower() in ("eff", "diff", "aff", "suff") or gap[2] in ("ness", "ered")
    else:
        is_split = gap[1].islower() or bool(_WITH_LIGATURE.fullmatch(whole.lower()))
    return whole if is_split and gap[1] != "sanofi" else gap[0]


def _with_ligature(word: re.Match[str]) -> str:
    """Some fonts give one odd character for a ligature: `stiVness`, `signi®cant`."""
    if word[1] or not word[0][0].isascii() or word[0][0] in "WX":
        for ligature in ("ff", "fi", "fl", "ffi", "ffl"):
            whole = word[1] + ligature + word[2]
            if _WITH_LIGATURE.fullmatch(whole.lower()) and word[0].lower() not in ("wind", "will"):
                return whole
    return word[0]
