"""Numbers, p-values and asides: the parts of a sentence that give its result away."""

import re

_BRACKET = re.compile(r"[()\[\]{}]")
_DECIMAL = r"\d*[.·,]\d+|\d+"
_P_VALUE = re.compile(
    r"[Pp](?<!\w.)(?:s?|[- ]values?)(?: for (?:trend|interaction))? ?"
    r"(?P<relation>[<>=≤≥⩽⩾]{1,2}(?: ?or ?=|/=)?|(?:less|greater) than(?: or equal to)?|of(?= ))"
    rf" ?(?P<value>{_DECIMAL}|NS\b|n\.s\.)(?P<power> ?[x×] ?10\S*|[Ee][-−]\d+)?"
)
_NUMBER = r"[-−–+±~≈<>≤≥=$£€]{0,2}(?:\d+(?:[.·,]\d+)*|[.·]\d+)(?:\^[-−]?\d+)?(?: ?(?:%|percent\b))?"
# Digits inside a name (GS-5734, HbA1c, IL-6) are not a quantity.
_QUANTITY = re.compile(
    rf"(?<![\w.·/^‐‑-]){_NUMBER}"
    rf"(?: ?(?:\+/-|[-–−±/:x×]|to\b|vs\b\.?|versus\b|and\b) ?{_NUMBER}){{0,6}}"
    r"(?:[- ]?fold\b| times\b|-(?=(?:hour|h|day|week|month|year|min|minute|mg|point)s?\b)"
    r"|(?=(?:mg|kg|g|m[lL]|mm|mmHg|cm|h|min)\b)|(?![\w%]|[.·,]\d|[‐‑-]\w))"
)
_ESTIMATE = re.compile(
    r"[,;:] ?(?:with an? )?(?:adjusted )?(?:a?(?:OR|RR|HR)|(?:odds|hazard|risk) ratio|relative risk"
    r"|\d\d ?% ?(?:CI|confidence interval))[ ,:=]{1,3}(?:of )?(?=[-−]?[\d.])"
)
_SPACE_BEFORE_PUNCTUATION = re.compile(r" (?=[,;:.](?: |$))")
_PUNCTUATION_RUN = re.compile(r"[,;:]+(?=[,;:.])")
_RESULT_WORDING = re.compile(
    r"\d ?% ?(?:ci\b|confidence)|\b(?:odds|hazard|risk) ratio[ ,:=(\[]+(?:of )?[\d.]"
    r"|\d ?%\)? (?:vs\b|versus|compared)|\d (?:vs\.?|versus) [-−]?\d[\d.]* ?[,;)%]"
    r"|\b(?:was|were|had|showed) (?:a |also |not |no )?(?:statistically )?significant"
    r"|\bsignificantly (?:\w+ed|\w+er|more|less|worse)\b"
    r"|\b(?:we found|results (?:show|suggest|indicate|reveal|demonstrate))"
    r"|^(?:results?|findings|conclusions?) ?:|^(?:in conclusion|we conclude)"
)
# Each form above holds one of these, and looking for them is ten times as fast.
_RESULT_CUES = (
    "%",
    " ratio",
    " vs",
    "versus",
    "signific",
    "we found",
    "result",
    "finding",
    "conclu",
)
_ALPHA_LEVEL = re.compile(r"\bconsidered\b|\bset at\b|\bpower\b|\balpha\b")


def without_asides(text: str) -> str:
    """Drops whatever is in brackets; one that never closes runs to the end."""
    kept, depth, start = [], 0, 0
    for bracket in _BRACKET.finditer(text):
        if depth == 0:
            kept.append(text[start : bracket.start()])
        depth = depth + 1 if bracket[0] in "([{" else max(depth - 1, 0)
        start = bracket.end()
    if depth == 0:
        kept.append(text[start:])
    return tidy(_P_VALUE.sub(" ", " ".join(kept)))


def without_numbers(text: str) -> str:
    return tidy(_QUANTITY.sub(" ", _ESTIMATE.sub(" ", text)))


def tidy(text: str) -> str:
    """Closes the gaps that a removal leaves."""
    text = _SPACE_BEFORE_PUNCTUATION.sub("", " ".join(text.split()))
    return _PUNCTUATION_RUN.sub("", text).strip(" ,;:")


def significance(text: str) -> list[bool]:
    """For each p-value in the text, whether it is at most 0.05."""
    return [_is_significant(match) for match in _P_VALUE.finditer(text)]


def _is_significant(p_value: re.Match[str]) -> bool:
    if p_value["value"][0] in "Nn" or p_value["relation"][0] in ">≥⩾g":
        return False
    value = float(p_value["value"].replace("·", ".").replace(",", "."))
    return bool(p_value["power"]) or value <= 0.05


def sounds_like_result(sentence: str) -> bool:
    lowered = sentence.lower()
    worded = any(cue in lowered for cue in _RESULT_CUES) and _RESULT_WORDING.search(lowered)
    return bool(worded or _P_VALUE.search(sentence)) and not _ALPHA_LEVEL.search(lowered)
