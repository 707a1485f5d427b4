"""From an amount as written to an arm's events, size, mean and SD. What is unsure stays blank."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from trialcast.domain.estimates import Z_95, error_from_interval
from trialcast.models.reader.figures.amounts import PEOPLE, is_share_of, value_of
from trialcast.models.reader.figures.legends import (
    Spread,
    declares_counts,
    is_mean,
    spread_declared,
)
from trialcast.models.reader.figures.pairs import Side, Size

_LARGE_ARM = 60  # from which the Cochrane Handbook takes an interval to be a normal one
_SMALL_ARM = 200  # in which no two counts are within a percentage's last decimal
_NOT_OF_PEOPLE = re.compile(
    r"\b(?:mean|median(?! (?:of|follow))|average|fraction|saturation|fat|Kaplan|survival|cumulative"
    r"|OS|[PDER]FS"
    r"|estimated|adjusted|actuarial|per \d+|(?:person|patient)-years|\d-year (?:\w+ )?(?:rate|risk)"
    r"|by(?= (?:\w+ )?(?:$|\d)))\b",
    re.IGNORECASE,
)
_OF_A_MEASURE = re.compile(r"(?i)\b(?:chang|reduc|decreas|increas|improve|score|HbA1c|level)")
_OF_PEOPLE = re.compile(
    rf"(?i)\b(?:{PEOPLE}|incidence|rates?\b|proportion|mortality|occurr|prevalence|risk|respon)"
)
_OF_TIME = re.compile(r"(?:%|[Pp]ercentage|[Pp]roportion) of (?:the )?(?:weeks|days|nights|time)")
_PER_YEAR = re.compile(r"\d ?% ?(?:per |/|a )(?:year|yr|annum)")
_SAYS_PERCENT = re.compile(r"(?<!95)(?<!95 )%|[Pp]ercent")
_SAYS_COUNT = re.compile(
    r"(?:^|[ (,])n\)?$|\b(?:No\.?|[Nn]umbers?) of (?:patients|participants|subjects|cases)"
    r"|[Aa]dverse (?:event|effect)|[Ss]ide[- ]effect|[Cc]omplications"
)


class Number(NamedTuple):
    value: float
    sentence: int
    is_derived: bool = False


Numbers = dict[str, Number]  # by "events", "size", "mean" and "sd"


def arm_numbers(side: Side, sizes: Sequence[Size], usual_spread: str) -> Numbers:
    """`sizes` are those that the report states elsewhere, and `usual_spread` is its legend."""
    amount, own = side.amount, side.legends[:2]
    sizes = [one for one in ([side.size] if side.size else sizes) if one[0]]
    named = spread_declared((amount.kind, *own), Spread.DEVIATION, Spread.ERROR)
    if amount.is_count_alone and not amount.value and is_mean(own):
        return {}
    if amount.is_share:
        return _counted(side, amount.count, amount.percent, sizes)
    if amount.bounds and amount.in_percent and is_mean(own) is None:
        return _counted(side, None, amount.value, sizes)
    is_whole = bool(re.fullmatch(r"\d+(?:,\d{3})*", amount.value))
    events = int(value_of(amount.value))
    if amount.spread and not (amount.has_sign or amount.kind):
        says_counts = any(map(declares_counts, own))
        fits = any(is_share_of(amount.spread, events, size) for size, _ in sizes)
        if is_whole and (says_counts or (fits and not named)):
            return _counted(side, events, amount.spread, sizes)
        second = int(amount.spread) if amount.spread.isdecimal() and not named else -1
        if any(is_share_of(amount.value, second, size) for size, _ in sizes):  # "30.0 (12)"
            return _counted(side, second, amount.value, sizes)
        if is_whole and not named and any(map(declares_counts, side.legends)):
            is_mixed = spread_declared(side.legends, Spread.DEVIATION, Spread.ERROR)
            return {} if is_mixed else _counted(side, events, amount.spread, sizes)
    if amount.is_bare and is_mean(own) is None:
        if any(map(_SAYS_PERCENT.search, own)) and len(side.legends) > 2:
            if any(map(declares_counts, own)):
                return _counted(side, events, "", sizes) if is_whole and not events else {}
            return _counted(side, None, amount.value, sizes)
        if is_whole and any(map(_SAYS_COUNT.search, side.legends)) and len(side.legends) > 2:
            return (
                {}
                if _SAYS_PERCENT.search(side.legends[3]) and events
                else _counted(side, events, "", sizes)
            )
        return {}
    return _measured(side, sizes[0] if sizes else None, usual_spread)


def _counted(side: Side, events: int | None, percent: str, sizes: Sequence[Size]) -> Numbers:
    amount, at = side.amount, side.sentence
    if amount.size and events is not None:
        is_sound = is_share_of(percent, events, amount.size) if percent else events <= amount.size
        is_sound = is_sound or (
            events <= amount.size and abs(100 * events / amount.size - value_of(percent)) < 3
        )
        return {"events": Number(events, at), "size": Number(amount.size, at)} if is_sound else {}
    if amount.either is not None:
        if any(is_share_of(percent, amount.either, size) for size, _ in sizes):
            events = amount.either
        elif amount.either in dict(sizes):
            sizes = [(amount.either, at)]
        else:
            return {}
    if events is not None:
        for size, source in sizes:
            if is_share_of(percent, events, size) if percent else events <= size:
                return {"events": Number(events, at), "size": Number(size, source)}
        if not percent:
            return {} if sizes else {"events": Number(events, at)}
        near = round(100 * events / value_of(percent)) if value_of(percent) else 0
        fitting = [size for size in range(near - 2, near + 3) if is_share_of(percent, events, size)]
        derived = {"size": Number(fitting[0], at, True)} if len(fitting) == 1 else {}
        return {"events": Number(events, at), **derived}
    if not _is_of_people(side):
        return {}
    for size, source in sizes[:1]:
        near = round(value_of(percent) * size / 100)
        # In a large arm several counts round to one percentage, and none of them is known.
        fitting = [one for one in (near - 1, near, near + 1) if _rounds_to(percent, one, size)]
        is_cut = "." in percent and size <= _SMALL_ARM and is_share_of(percent, near, size)
        if fitting == [near] or is_cut or (fitting and near >= 200 and "." in percent):
            return {"events": Number(near, at, True), "size": Number(size, source)}
    return {}


def _is_of_people(side: Side) -> bool:
    """Whether a percentage that stands alone is a share of its arm."""
    own = " ".join(side.legends[: 1 if len(side.legends) == 2 else 2])
    if _NOT_OF_PEOPLE.search(own) or any(
        one.search(text) for one in (_OF_TIME, _PER_YEAR) for text in side.legends[:2]
    ):
        return False
    return bool(_OF_PEOPLE.search(own)) or not _OF_A_MEASURE.search(own)


def _rounds_to(percent: str, events: int, size: int) -> bool:
    step = 10.0 ** -len(re.sub(r"^\d*[.,·]?", "", percent))
    return 0 <= events <= size and abs(100 * events / size - value_of(percent)) <= 0.501 * step


def _measured(side: Side, size: Size | None, usual_spread: str) -> Numbers:
    amount, at = side.amount, side.sentence
    legends = (amount.kind, *side.legends, usual_spread)
    mean, sd = value_of(amount.value), None
    says_mean = is_mean(side.legends[:2])
    if says_mean is False or (
        says_mean is None
        and is_mean(side.legends) is False
        and not amount.has_sign
        and not amount.kind
    ):
        return {}
    if amount.spread:
        kinds = (
            spread_declared(legends[:3], Spread.DEVIATION, Spread.ERROR, Spread.RANGE)
            if not amount.has_sign and len(side.legends) > 2
            else set()
        )
        kinds = kinds or spread_declared(legends, Spread.DEVIATION, Spread.ERROR)
        if len(kinds) > 1:
            kinds.discard(Spread.RANGE)
        if not kinds and not amount.has_sign and not says_mean:
            return {}
        if kinds == {Spread.DEVIATION} or (not kinds and amount.has_sign):
            sd = Number(value_of(amount.spread), at)
        elif kinds == {Spread.ERROR} and size:
            sd = Number(value_of(amount.spread) * math.sqrt(size[0]), at, True)
    elif not amount.bounds and len(side.legends) == 2:
        # In prose, a small whole number is as likely a figure's, a visit's or a count.
        if not is_mean(side.legends[:1]) or re.fullmatch(r"\d", amount.value):
            return {}
    elif amount.bounds:
        kinds = spread_declared(legends[:-1], Spread.INTERVAL, Spread.RANGE)
        if (
            not (says_mean or is_mean(side.legends))
            or not amount.bounds[0] <= mean <= amount.bounds[1]
        ):
            return {}
        low, high = amount.bounds
        is_even = abs(high + low - 2 * mean) <= 0.15 * (high - low)
        if kinds == {Spread.INTERVAL} and size and is_even:
            is_large = size[0] >= _LARGE_ARM
            error = (high - low) / 2 / Z_95 if is_large else error_from_interval(low, high, size[0])
            sd = Number(error * math.sqrt(size[0]), at, True)
    numbers = {"mean": Number(mean, at)}
    return numbers | ({"sd": sd} if sd else {}) | ({"size": Number(*size)} if size else {})
