"""A posted analysis, read as a two-sided test of a difference and checked against the arms."""

import math
import re
from dataclasses import dataclass, replace

from trialcast.domain.estimates import (
    ALPHA,
    Z_95,
    Bound,
    Estimate,
    Measure,
    as_limit,
    from_interval,
    p_from_z,
    z_from_p,
)
from trialcast.sources.registry.fields import Fields, number, text
from trialcast.sources.registry.rows import Cell
from trialcast.sources.registry.scales import Scale
from trialcast.text.numbers import p_value
from trialcast.text.patterns import Caseless

_NEARLY = 1.645  # the z of p = 0.1
_MARGIN = re.compile(r"non[- ]?inferior|equivalen|\bNI\b", re.I)
_ONE_SIDED = re.compile(r"\b(one|1)[- ]?(sided|tailed)", re.I)
_TWO_SIDED = re.compile(r"\b(two|2)[- ]?(sided|tailed)", re.I)
_ADJUSTED = re.compile(r"bonferroni|dunnett|tukey|hochberg|holm|sidak|multiplicity[- ]adj", re.I)
_ANOTHER_QUESTION = Caseless(
    r"within[- ](the |each )?(treatment )?(group|arm|treatment)|each (arm|group) separately"
    r"|(test|p-value) (for|of) (the )?([\w-]+ ){0,3}(interaction|trend|homogeneity)|subgroup"
    r"|time effect|effect of time|dose[- ]response|posterior prob",
    "within separately interaction trend homogeneity subgroup time response posterior".split(),
)
_PAIRED = re.compile(r"\b(paired|signed[- ]rank|mcnemar|one[- ]sample)", re.I)
_MEASURES = {
    Measure.HAZARD_RATIO: re.compile(r"^(?!log).*(hazard|\bhr\b|\bcox\b)"),
    Measure.ODDS_RATIO: re.compile(r"^(?!log).*odds"),
    Measure.RISK_RATIO: re.compile(r"risk ratio|relative risk(?! red)"),
    Measure.RATIO: re.compile(r"^(?!log).*\bratio"),
    Measure.DIFFERENCE: re.compile(r"diff|^(ls|least.squares?|adjusted) ?means?$|treatment effect"),
}


@dataclass(frozen=True, slots=True)
class Test:
    """Of the first arm against the second."""

    sign: int  # of the outcome's difference; 0 if it is unknown
    significant: bool
    estimate: Estimate | None
    p_value: float | None
    size_of_z: float
    bound: Bound = Bound.EXACT
    p_bound: Bound = Bound.EXACT
    computed: bool = False


def computed_test(estimate: Estimate | None, sign: int) -> Test | None:
    if estimate is None or estimate.z is None:
        return None
    z = abs(estimate.z)
    ends = [estimate.measure.scaled(end) for end in (estimate.lower, estimate.upper) if end]
    if len(ends) == 2 and (ends[0] * ends[1] > 0) != (z > Z_95):
        estimate = replace(estimate, lower=None, upper=None)  # too few events to trust them
    return Test(sign, z > Z_95, estimate, p_from_z(z), z, computed=True)


def found_nothing(analysis: Fields) -> bool:
    """Whatever it tested."""
    p = p_value(text(analysis, "pValue"))
    return p is not None and p.relation != "<" and not p.is_significant


def is_of_other_numbers(analysis: Fields, scale: Scale, first: Cell, second: Cell) -> bool:
    reported = _reported(analysis, scale)
    return reported is not None and _oriented(reported, scale, first, second) is None


def posted_test(
    analysis: Fields, scale: Scale, first: Cell, second: Cell, *, crossover: bool
) -> Test | None:
    method = text(analysis, "statisticalMethod")
    about_p = f"{method}. {text(analysis, 'pValueComment')}"
    described = text(analysis, "groupDescription")
    if _ANOTHER_QUESTION.search(f"{about_p}. {described}") or (
        _PAIRED.search(method) and not crossover
    ):
        return None
    sign = scale.sign(first, second)
    reported = _reported(analysis, scale)
    p, bound = _p_value(analysis, about_p, described)
    own = None if crossover else scale.test(first, second)
    own_z = None if own is None or own.z is None else abs(own.z)
    estimate = reported and _oriented(reported, scale, first, second)
    checked = reported.z if reported and reported.z is not None else own_z
    if (p, bound) == (ALPHA, Bound.AT_LEAST) and checked is not None and abs(checked) < _NEARLY:
        p = None  # some sponsors post the level of the test in place of its result
    if p is None:
        if estimate is None or estimate.z is None:
            return None
        sign = sign or _sign_of(estimate, scale)
        return Test(sign, abs(estimate.z) > Z_95, estimate, None, abs(estimate.z))
    if reported and reported.z is not None and not bound and p < 1:
        doubled = 2 * min(p, 1 - p)
        # Sponsors post one-sided p-values without saying so, and the interval gives them away.
        if 3 * abs(z_from_p(doubled) - abs(reported.z)) < abs(z_from_p(p) - abs(reported.z)) > 0.25:
            p = doubled
    significant = p < ALPHA or bound is Bound.AT_LEAST
    if reported and reported.measure is Measure.HAZARD_RATIO and not estimate:
        usual = _sign_of(reported, scale)  # sponsors nearly always put the new treatment on top
        if usual == (sign or _unreached(scale, first, second)):
            sign, estimate = usual, reported
        elif significant:
            return None
        else:
            sign = 0
    size = z_from_p(p)
    if significant and own_z is not None and own_z < size / 4:
        return None  # too far from the arms' numbers to be a test of them
    p_bound = bound
    if bound or _ADJUSTED.search(about_p):
        from_interval_z = abs(estimate.z) if estimate and estimate.z is not None else None
        for exact in (from_interval_z, own_z):
            within = exact is not None and (
                exact <= size if bound is Bound.AT_MOST else exact >= size
            )
            if exact is not None and within and (exact > Z_95) == significant:
                size, bound = exact, Bound.EXACT
                break
    return Test(sign, significant, estimate, p, size, bound, p_bound)


def _p_value(analysis: Fields, about_p: str, described: str) -> tuple[float | None, Bound]:
    """Two-sided, and only if it says on which side of 0.05 a test of a difference fell."""
    found = p_value(text(analysis, "pValue"))
    of_margin = _MARGIN.search(
        f"{text(analysis, 'nonInferiorityType').replace('_', ' ')} {about_p} {described}"
    )
    if not found or of_margin or analysis.get("testedNonInferiority") is True:
        return None, Bound.EXACT
    p, bound = as_limit(found.relation, found.value)
    if _ONE_SIDED.search(about_p) and not _TWO_SIDED.search(about_p) and p <= 1:
        if p > 0.5 and bound:
            return None, Bound.EXACT
        p = max(2 * min(p, 1 - p), 1e-4 if p > 0.5 else 0)
    undecided = p > ALPHA if bound is Bound.AT_LEAST else bound is Bound.AT_MOST and p < ALPHA
    return (None, Bound.EXACT) if undecided or p > 1 else (p, bound)


def _reported(analysis: Fields, scale: Scale) -> Estimate | None:
    name, value = text(analysis, "paramType").lower(), number(analysis, "paramValue")
    measure = next((one for one, pattern in _MEASURES.items() if pattern.search(name)), None)
    if measure is None or value is None:
        return None
    if measure is Measure.DIFFERENCE and scale.of_people:
        measure = Measure.RISK_DIFFERENCE
    elif measure is Measure.DIFFERENCE and "MEAN" in scale.centre and "median" not in name:
        measure = Measure.MEAN_DIFFERENCE
    level = (number(analysis, "ciPctValue") or 95) / 100
    if text(analysis, "ciNumSides") == "ONE_SIDED":
        level = 2 * level - 1
    lower, upper = number(analysis, "ciLowerLimit"), number(analysis, "ciUpperLimit")
    return from_interval(measure, value, lower, upper, level)


def _oriented(reported: Estimate, scale: Scale, first: Cell, second: Cell) -> Estimate | None:
    """The record does not say which arm is on top, so the estimate must resemble the arms' gap."""
    one, other, measure = scale.level(first), scale.level(second), reported.measure
    if one is None or other is None:
        return None
    if measure is Measure.ODDS_RATIO and scale.of_people and max(one, other) < 1:
        one, other = one / (1 - one), other / (1 - other)
    if measure is Measure.HAZARD_RATIO and scale.against_hazard and not scale.opposed:
        if scale.of_people and min(one, other) > 0 and max(one, other) < 1:
            one, other = -math.log(one), -math.log(other)
        else:
            one, other = other, one
    if measure.is_ratio and min(one, other) <= 0:
        return None
    gap, value = measure.scaled(one) - measure.scaled(other), measure.scaled(reported.value)
    gaps = (gap * 100, gap) if measure is Measure.RISK_DIFFERENCE else (gap,)
    if not any(abs(gap) / 2 <= abs(value) <= abs(gap) * 2 for gap in gaps if gap):
        return None
    oriented = reported if gap * value > 0 else reported.turned()
    if not scale.opposed or measure is Measure.HAZARD_RATIO:
        return oriented
    return None if measure.is_ratio else oriented.turned()


def _sign_of(estimate: Estimate, scale: Scale) -> int:
    value = estimate.measure.scaled(estimate.value)
    turned = estimate.measure is Measure.HAZARD_RATIO and scale.against_hazard
    return ((value > 0) - (value < 0)) * (-1 if turned else 1)


def _unreached(scale: Scale, first: Cell, second: Cell) -> int:
    """A median time is NA when fewer than half had the event, so it is the longer one."""
    is_median_time = scale.against_hazard and scale.centre == "MEDIAN"
    return (first.value is None) - (second.value is None) if is_median_time else 0
