"""The one reader of numbers, p-values and confidence intervals."""

import math
import re
from typing import Literal, NamedTuple

from trialcast.domain.estimates import ALPHA, Measure
from trialcast.text.patterns import folded, letters_of

_MINUS = "[-−–‐‑⁻]"
_GROUPED = r"[1-9]\d{0,2}(?:[,\u2009\u202f]\d{3}){1,4}(?!\d)(?:[.·]\d{1,20})?"
# Patterns to build on. A comma groups thousands where it can, and is otherwise a decimal point.
NUMBER = rf"(?:{_GROUPED}|\d{{1,20}}(?:[.·∙⋅,]\d{{1,20}})?|[.·]\d{{1,20}})(?!\d)"
SIGNED = rf"(?:(?:{_MINUS}|\+) ?)?{NUMBER}"
_EXPONENT = r"[\d⁰¹²³⁴-⁹]{1,3}"
_OF_TEN = rf"10 ?(?:\^|\*\*)?(?:[({{]{_MINUS} ?{_EXPONENT}[)}}]|{_MINUS} ?\^?{_EXPONENT})"
_POWER = rf" ?[Ee](?:{_MINUS}|\+)\d{{1,3}}| ?[xX×*·⋅∙] ?(?:{_OF_TEN}|10\^?{_EXPONENT})"
_WHOLE_NUMBER = re.compile(rf"\s*({SIGNED})({_POWER})?\s*")
_THOUSANDS = re.compile(rf"[-+]?{_GROUPED}")
_SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"
).split()
_WORTH = dict(zip(_SMALL, [*range(1, 20), *range(20, 100, 10)], strict=True))
_BELOW_100 = (
    rf"(?:(?:{'|'.join(_SMALL[19:])})(?:[- ](?:{'|'.join(_SMALL[:9])}))?|{'|'.join(_SMALL)})\b"
)
_BELOW_1000 = rf"{_BELOW_100}(?:[- ]hundred\b(?:(?: and)?[- ]{_BELOW_100})?)?"
# A whole number in digits or in words.
COUNT = (
    r"(?:(?:[1-9]\d{0,2}(?:[, \u00a0\u2009\u202f]\d{3}){1,2}|\d{1,9})(?![.·,]?\d)"
    rf"|\b(?i:{_BELOW_1000}(?:[- ]thousand\b(?:(?: and|,)? {_BELOW_1000})?)?))"
)
_PLAIN = str.maketrans("−–‐‑⁻·∙⋅⁰¹²³⁴⁵⁶⁷⁸⁹", "-----...0123456789", " ")

# What publishers' symbol fonts give for each sign once the font is lost. These count only before
# a bare fraction, as does no sign at all.
_GARBLED_LESS, _GARBLED_MORE = r"\\b,o!B#£", r"\[N.4C$"
_LESS, _MORE = "<≤⩽≦＜‹⬍Ͻ", ">≥⩾≧＞›⬎Ͼ"
_SIGN = rf"[{_LESS}{_MORE}=＝≈~¼⫽ϭ]"
_OTHER_TEST = r"trend|interaction|int|heterogeneity|het|non-?inferiority|equivalence"
_P_VALUE = re.compile(
    r"[Pp](?<![^\W\d].)(?<![^\W\d]/.)(?<![\d.]\d.)s?(?:[-‐ ]?[Vv]alues?)?"
    rf"(?:(?: for |[-_ ]| ?\()?(?:(?P<other>{_OTHER_TEST})|adj(?:usted)?|difference|superiority"
    r"|log-?rank)\)?)?\s?"
    rf"(?:(?:: ?|(?:was|were|is|of) )?(?P<sign>{_SIGN}(?: ?(?:or|/)? ?{_SIGN})?|1⁄4"
    r"|(?:less|lower|smaller|greater|more|higher) than(?: or equal to)?|equal to|below|above)\s?"
    r"|(?:(?:was|were|is|of|:|(?<! )-) ?)?(?=0?[.·]\d|0,\d|NS\b|n\.?s\b)(?!(?<=[Pp])\.)"
    rf"|(?P<garbled>(?<![a-z] )[{_GARBLED_LESS}{_GARBLED_MORE}5\x00-\x1f\ufffd])"
    r"(?: ?(?=0[.·]\d)| (?=\.\d)|(?<![\d.])(?=\.\d)))"
    rf"(?:(?P<tiny>{_OF_TEN})|(?P<value>(?:0 ?)?[.·∙⋅] ?\d{{1,20}}|0\d{{1,4}}"
    r"|\d(?:[.·∙⋅,]\d{1,20})?)"
    rf"(?:(?P<power>{_POWER})|(?P<percent> ?%))?(?!\d)|(?i:n\.s\b\.?|ns\b|not significant))"
)
# Trying only each p that stands alone is several times as quick as a search.
_LONE_P = re.compile(rb" p(?=.? |val|tre|int|het|adj)")
_IS_LESS = re.compile(rf"[{_LESS}]|^(?:[{_GARBLED_LESS}]$|less|lower|smaller|below)")
_IS_MORE = re.compile(rf"[{_MORE}]|^(?:[{_GARBLED_MORE}]$|greater|more|higher|above)")


class PValue(NamedTuple):
    """`NS` is read as over 0.05, and `≤` as `<`."""

    relation: Literal["<", "=", ">"]
    value: float
    span: tuple[int, int]
    of_difference: bool = True  # not of a trend, an interaction or non-inferiority

    @property
    def is_significant(self) -> bool:
        return self.relation != ">" and self.value <= ALPHA


class Interval(NamedTuple):
    low: float
    high: float
    span: tuple[int, int]  # of the bounds and their label, without the estimate
    level: float | None = None  # in percent
    estimate: float | None = None
    measure: Measure | None = None  # None for one arm's own value too

    @property
    def is_significant(self) -> bool | None:
        """Whether it leaves out the value that means no effect, if that is known."""
        return not self.low <= self.measure.is_ratio <= self.high if self.measure else None


_MEASURES = {
    "none": r"(?i:(?:relative )?(?:risk|hazard|odds) reductions?|efficacy|median|range)|IQR|RRR",
    "RISK_RATIO": r"(?i:relative risks?|risk ratios?)|a?RRs?",
    "ODDS_RATIO": r"(?i:odds[- ]ratios?)|[aA]?ORs?",
    "HAZARD_RATIO": r"(?i:hazards?[- ]ratios?|relative hazards?)|[aAsS]?HRs?",
    "RATIO": r"(?i:ratios?|relative rates?)|a?IRRs?|GMRs?",
    "STANDARDISED_DIFFERENCE": r"(?i:standardi[sz]ed (?:mean )?differences?"
    r"|effect[- ]sizes?|cohen.?s d|hedges.? g)|SMDs?",
    "RISK_DIFFERENCE": r"(?i:(?:risk|rate) differences?"
    r"|absolute (?:risk )?(?:reduction|increase)s?)|A?RD|ARR",
    "MEAN_DIFFERENCE": r"(?i:mean (?:[\w-]+ )?differences?|differences? in means?)|(?:a|W|LS)?MDs?",
    "DIFFERENCE": r"(?i:differences?)",
}
_MEASURE = re.compile(
    r"\b(?:median differences?|"
    + "|".join(f"(?P<{name}>{wording})" for name, wording in _MEASURES.items())
    + r")\b"
)
_LABEL = r"(?:\b(?:CIs?|CrI)\b|\bC\.I\.|(?i:(?:confidence|credible) (?:interval|limit)s?))"
_UNIT = r"(?: ?%| [a-zA-Zµμ/]{1,12}(?= to ))?"
_BOUNDS = rf"(?P<low>{SIGNED}){_UNIT} ?(?:to|and|[-−–—‐‑,;~]) ?(?P<high>{SIGNED})(?![.·]\d)%?"
_INTERVAL = re.compile(
    rf"(?:(?<![\d.·])(?P<level>[89]\d(?:[.·]\d\d?)?) ?(?:%|percent)[- ]?[(\[]?)?{_LABEL}"
    rf"(?: ?9\d ?%(?=[ ,:=]{{1,3}}\S?\d))?[^\d.·−–-]{{0,24}}?{_BOUNDS}"
)
# "1.41 (1.07-1.85)" and "HR 0.8, 0.7 to 0.9", which name no interval.
_UNLABELLED = re.compile(
    rf"(?<![\w.·]){SIGNED}(?: ?%| [\w/]{{1,10}})?(?: ?[(\[]|[,;] )(?P<bounds>{_BOUNDS})(?=[)\];,])"
)
_ANNOUNCED = re.compile(rf"(?:\b([89]\d) ?% ?)?{_LABEL}")
_VALUE = re.compile(rf"(?<![\w.·^/])(?<![^\W\d][-(])(?<![^\W\d]\(-){SIGNED}|(?<=[=:]){SIGNED}")
_OWN_VALUE = re.compile(r"\d ?%|\bmean\b|\d (?!cases|events|deaths)[a-z]")
_REACH = 250  # characters before an interval in which its measure may be named
_ESTIMATE_REACH = 60


def number(text: str) -> float | None:
    """The value of a text that is one number, such as `−0·5`, `1,200` or `2 × 10^-3`."""
    if not (found := _WHOLE_NUMBER.fullmatch(text)):
        return None
    value = _value(found[1]) * (10.0 ** min(_exponent(found[2]), 300) if found[2] else 1)
    return value if math.isfinite(value) else None


def count(text: str) -> int:
    """The value of a match of `COUNT`."""
    total = int(re.sub(r"\D", "", text) or 0)
    for word in re.split("[-, ]", folded(text)):
        if word == "hundred":
            total += total % 1000 * 99
        else:
            total = total * 1000 if word == "thousand" else total + _WORTH.get(word, 0)
    return total


def _value(written: str) -> float:
    plain = written.translate(_PLAIN)
    if _THOUSANDS.fullmatch(plain):
        return float(re.sub(r"[^-\d.]", "", plain))
    return float(plain.replace(",", "."))


def _exponent(power: str) -> int:
    return int(re.sub(r"^[^Ee\d]*10|[^-\d]", "", power.translate(_PLAIN)))


def p_values(text: str) -> list[PValue]:
    read: list[PValue] = []
    # Most sentences have neither a sign nor a fraction, and the miner asks this of each.
    has_sign = "=" in text or "<" in text or ">" in text or not text.isascii()
    if not (has_sign or "." in text[:-1] or "0," in text or "NS" in text):
        return read
    letters, done = letters_of(f" {text}"), 0
    while lone := _LONE_P.search(letters, done):
        start, done = lone.span()
        if (found := _P_VALUE.match(text, start)) and (one := _p_value(found)).value <= 1:
            read.append(one)
    return read


def p_value(cell: str) -> PValue | None:
    """Of a table's cell or a record's field, which may leave out the `p`: `<0.001`, `.03`, `NS`."""
    cell = cell.strip()
    lead = "" if cell[:1] in "Pp" else "p=" if cell[0] in "0123456789.Nn" else "p "
    found = p_values(lead + cell)
    return found[0]._replace(span=(0, len(cell))) if found and not found[0].span[0] else None


def _p_value(found: re.Match[str]) -> PValue:
    sign, written, tiny = found["sign"] or found["garbled"] or "", found["value"], found["tiny"]
    of_difference = not found["other"]
    if not (written or tiny):
        return PValue(">", ALPHA, found.span(), of_difference)
    plain = written.translate(_PLAIN).replace(",", ".") if written else "1"
    value = float(f".{plain}" if plain[0] == "0" and plain.isdecimal() else plain)  # "p < 05"
    if power := tiny or found["power"]:
        value = float(f"{value:.20f}e-{abs(_exponent(power))}")  # a raised minus is often lost
    elif found["percent"]:
        value /= 100
    if _IS_LESS.search(sign):
        return PValue("<", value, found.span(), of_difference)
    return PValue(">" if _IS_MORE.search(sign) else "=", value, found.span(), of_difference)


def significance(text: str) -> list[bool]:
    """For each test of a difference in the text, whether it found one."""
    return [one.is_significant for one in p_values(text) if one.of_difference]


def measure_of(text: str) -> Measure | None:
    """The last that the text names."""
    names = [found.lastgroup or "DIFFERENCE" for found in _MEASURE.finditer(text)]
    return Measure.__members__.get(names[-1]) if names else None


def intervals(text: str) -> list[Interval]:
    """The confidence intervals of one sentence or row, in order. A range is none."""
    found = {one.start("low"): one for one in _UNLABELLED.finditer(text)}
    found |= {one.start("low"): one for one in _INTERVAL.finditer(text)}
    read: list[Interval] = []
    for _, match in sorted(found.items()):
        previous = read[-1] if read else None
        if (one := _interval(match, previous)) and (not read or read[-1].span[1] <= one.span[0]):
            read.append(one)
    return read


def _interval(found: re.Match[str], previous: Interval | None) -> Interval | None:
    text, is_labelled = found.string, found.re is _INTERVAL
    start, end = found.span() if is_labelled else found.span("bounds")
    low, high = sorted((_value(found["low"]), _value(found["high"])))
    since = max(previous.span[1] if previous else 0, start - _REACH)
    values = list(_VALUE.finditer(text, max(since, start - _ESTIMATE_REACH), start))
    within = [one for one in values[-3:] if low <= _value(one[0]) <= high]
    estimate = _value(within[-1][0]) if within else None
    lead = text[since:start]
    measure = measure_of(lead + found[0] if is_labelled else lead)
    if previous and not _MEASURE.search(lead) and not _OWN_VALUE.search(lead):
        measure = previous.measure  # "hazard ratios were 0.7 (...) for death and 0.9 (...)"
    if measure is Measure.DIFFERENCE and "ifference" not in text[max(start - 70, 0) : end]:
        measure = None  # "no difference was seen in nausea, which 27% (15% to 43%) had"
    if measure and measure.is_ratio and (low < 0 or "%" in text[found.start("low") : end]):
        measure = None
    if is_labelled:
        level = found["level"]
    else:
        announced = _ANNOUNCED.search(text, max(start - 4 * _REACH, 0), start)
        is_ratio = measure and measure.is_ratio and "." in found["bounds"].translate(_PLAIN)
        if not (within and within[-1] is values[-1] and measure and (announced or is_ratio)):
            return None
        level = announced[1] if announced else None
    return Interval(low, high, (start, end), _value(level) if level else None, estimate, measure)
