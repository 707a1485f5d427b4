"""What an outcome measures, and whether it rises or falls with that measure."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from trialcast.text.lexicon import lexicon, synonyms
from trialcast.text.patterns import Cued
from trialcast.text.tokens import terms, vocabulary

_GENERIC = vocabulary(
    "mean median average total overall all cause any score scale level concentration value rate "
    "incidence frequency occurrence risk number proportion percentage percent patient participant "
    "subject intensity severity serum plasma body change baseline after during within hour day "
    "week month year minute one two three four five six twelve first end follow up measure "
    "assess assessment report self primary secondary outcome endpoint time duration length mg kg "
    "dl ml mmol mmhg absolute relative adjusted least square ls point study treatment visit over "
    "through post pre period phase double blind locf last observation carried forward final "
    "experience event index questionnaire inventory rating rated test analysis population itt "
    "cumulative daily weekly count status estimate kaplan meier least more less greater equal "
    "sitting seated trough cuff clinic office evaluation item version new develop increase gain "
    "rise elevation episode effect efficacy compared difference group arm dose randomisation"
)
_FRAMES = {
    name: re.compile(rf"\b(?:{pattern})\b")
    for name, pattern in {
        "wait": r"(?:time|days|hours|latency) (?:from \w+ )?(?:to|until)(?: (?:the )?onset of)?",
        "fall": r"reduc\w+|decreas\w+|declin\w+|drop|lowering|fall in|prevent\w+|inhibition"
        r"|(?<!blood )loss",
        "absent": r"free(?! (?:fatty|t[34]|thyrox|testo))|freedom|without|absence|no|not|zero"
        r"|(?:reporting|score of) 0(?![.-]| to)",
        "better": r"improv\w+|relie[fv]\w*|respon(?:se|der|d|ded|ding)s?|remi(?:ssion|tter)s?"
        r"|resol(?:ution|ved)|success\w*|recover\w+|control(?:led)?|normali[sz]\w+|clear\w*"
        r"|target|goals?|cure[sd]?|heal(?:ed|ing)|cessation|abstinen\w+|alleviat\w+|suppress\w+",
        "worse": r"worsen\w+|deteriorat\w+",
    }.items()
}
_REACHED = re.compile(r"\b(?:achiev|attain|reach|meet)\w*")
_BELOW = re.compile(
    r"(?:[<≤]=?|\b(?:less than|below|under|lower than)(?: or equal to)?)\W*\d|or (?:less|fewer)"
)
_ABOVE = re.compile(r"(?:[>≥]=?|\b(?:greater than|more than|above|at least)(?: or equal to)?)\W*\d")
_WHO = Cued(
    r"(?<=\w )(?:in|among|for) (?:the )?(?:\w+ )?(?:patients|participants|subjects|those|women|men"
    r"|children|adults) (?:with|who)\b[^:]*",
    ("patients w", "ants w", "subjects w", "those w", "men w", "children w", "adults w"),
)
# "With diabetes" may be the whole trial, but "with a baseline score over 25" is a part of it.
_SUBGROUP = re.compile(
    r"\bsub-?(?:group|set|population)s?\b|\b(?:in|among|for) (?:the )?(?:\w+ )?(?:patients"
    r"|participants|subjects|those|women|men) (?:without\b|(?:with|who)\b[^:]{0,60}?"
    r"(?:(?<!from )\b(?:baseline|screening|entry|prior|higher|lower(?! back| limb))\b|[<>≤≥]))"
)
_DETAIL = re.compile(
    r"\b(?:as (?:measured|assessed|determined|defined|evaluated)|(?:measured|assessed) (?:by|with)"
    r"|using|according to|based on|defined as)\b"
)
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_BEFORE_TREATMENT = re.compile(r"(?:\bat|[:-]) (?:baseline|screening)\W*$")
_SPAN = re.compile(r"\d[ -](?:minute|hour|day|week|month|year)s?\)? to (?=\d)")
_MOST_CHARACTERS = 400


class Endpoint(NamedTuple):
    terms: frozenset[str]  # of what is measured, in their usual wording
    details: frozenset[str]  # of how, and in whom
    measures: Mapping[str, int]  # the lexicon's, each 1 if this rises with it, or -1
    frames: frozenset[str]  # such as "fall" for a reduction, or "wait" for the time to an event
    sign: int  # 1 if it rises with what its terms name, -1 if it falls, and 0 if that is unknown
    is_of_subgroup: bool = False


class _Wording(NamedTuple):
    whole: str
    head: str  # without how, and in whom
    bare: str  # and without its frames
    terms: frozenset[str]
    is_its_frame: bool  # "response rate" is a measure in itself


def _wording(outcome: str) -> _Wording | None:
    whole = _SPAN.sub(" ", outcome[:_MOST_CHARACTERS].lower())
    if "change" not in whole and _BEFORE_TREATMENT.search(whole):
        return None
    title, _, row = _WHO.sub(" ", _ASIDE.sub(" ", whole)).partition(": ")
    head = f"{_DETAIL.split(title)[0]} : {row}"
    if not (telling := _telling(bare := _unframed(head))):
        head = whole
        telling = _telling(bare := _unframed(head))
    if "item " in bare:
        telling = _telling(bare := re.sub(r"\bitem (?:\d|of)", "subscale ", bare))
    if telling:
        return _Wording(whole, head, bare, telling, False)
    bare = _FRAMES["wait"].sub(" ", head)
    return _Wording(whole, head, bare, _telling(bare) or frozenset(terms(whole)), True)


def named_by(outcome: str) -> tuple[frozenset[str], frozenset[str]]:
    """Its endpoint's terms and details, and the names of its measures, in half the time."""
    if not (wording := _wording(outcome)):
        return frozenset(), frozenset()
    measures = lexicon().outcomes.read(_WHO.sub(" ", wording.whole)).measures
    return wording.terms | _telling(wording.whole), frozenset(measures)


@lru_cache(maxsize=100_000)
def endpoint(outcome: str) -> Endpoint:
    if not (wording := _wording(outcome)):
        return Endpoint(frozenset(), frozenset(), {}, frozenset(), 0)
    whole, head, bare, telling, is_its_frame = wording
    frames = {name for name, pattern in _FRAMES.items() if pattern.search(head)}
    if is_its_frame:
        frames &= {"wait"}
    known = lexicon().outcomes
    if not frames & {"fall", "better", "worse"}:
        if _BELOW.search(head) or (_BELOW.search(whole) and _REACHED.search(head)):
            frames.add("below")
        elif _REACHED.search(head) and not _ABOVE.search(whole):
            frames.add("better")
    plain = known.read(_BELOW.sub(" ", bare))
    sign = _sign(frames, plain.hope)
    # The lexicon turns a measure by rules of its own. Where ours disagree, the way is unknown.
    measures = {
        name: 0 if plain.measures.get(name, 0) * sign == -own else own
        for name, own in known.read(_WHO.sub(" ", whole)).measures.items()
    }
    details, is_of_subgroup = _telling(whole) - telling, bool(_SUBGROUP.search(whole))
    return Endpoint(telling, details, measures, frozenset(frames), sign, is_of_subgroup)


def _sign(frames: set[str], hoped: int) -> int:
    if "fall" in frames or "below" in frames:  # "responders, by a 50% reduction"
        sign = -1
    elif "worse" in frames:
        sign = -hoped
    elif "better" in frames:
        sign = hoped
    else:
        sign = 1
    if "absent" in frames:
        sign = 0 if frames & {"fall", "below", "better"} else -sign
    return -sign if "wait" in frames else sign


def _unframed(text: str) -> str:
    for pattern in (*_FRAMES.values(), _REACHED):
        text = pattern.sub(" ", text)
    return text


def _telling(text: str) -> frozenset[str]:
    usual = synonyms().usual(terms(text))
    return frozenset(one for one in usual if one not in _GENERIC and one[0].isalpha() and one[1:])
