"""The results that a randomised study has posted, from its record in API v2's shape."""

import functools
import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from trialcast.domain.estimates import Bound
from trialcast.domain.labels import Direction
from trialcast.domain.readings import Posted, PostedArm
from trialcast.domain.results import Result, Source
from trialcast.sources.registry.analyses import (
    Test,
    computed_test,
    found_nothing,
    is_of_other_numbers,
    posted_test,
)
from trialcast.sources.registry.fields import (
    Fields,
    at,
    items,
    number,
    short_text,
    short_texts,
    text,
    texts,
)
from trialcast.sources.registry.groups import Design
from trialcast.sources.registry.phrases import first_words, phase, plain, words
from trialcast.sources.registry.rows import (
    Cell,
    Row,
    is_about_baseline,
    row_named,
    rows_of,
    sizes_of,
    telling_rows,
)
from trialcast.sources.registry.scales import Kind, Scale, scale_of
from trialcast.sources.registry.studies import ArmGroup, Intervention, Study

MAX_RESULTS = 30  # of one study
MAX_RESULTS_OF_AN_OUTCOME = 6

_MOST_GROUPS = 40
_MOST_LISTED = 200  # arms, interventions, outcomes or analyses
_MOST_TREATMENTS = 40  # of one arm
# Twice the most that one of 10,000 real studies takes. Outcomes past it are left out.
_MOST_EFFORT = 150_000
_EFFORT_OF_A_ROW = 20
_KINDS = {"PRIMARY": "primary", "SECONDARY": "secondary", "OTHER_PRE_SPECIFIED": "", "": ""}
_DATE = re.compile(r"\d{4}(-\d\d){0,2}")
_RELATIONS = {Bound.EXACT: "=", Bound.AT_LEAST: "<", Bound.AT_MOST: ">"}
_SAYS = {
    Direction.LOWER: "was lower with {} than with {}",
    Direction.NO_DIFFERENCE: "did not differ significantly between {} and {}",
    Direction.HIGHER: "was higher with {} than with {}",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class PostedStudy:
    nct_id: str  # empty if the record has none, and then it has no results either
    revised: str = ""  # when this revision was posted
    title: str = ""
    summary: str = ""
    enrolment: int | None = None
    pmids: tuple[str, ...] = ()  # of its own reports
    other_names: tuple[tuple[str, ...], ...] = ()  # each intervention's name, then its others
    mesh_terms: tuple[str, ...] = ()  # of its interventions, which the record does not tell apart
    mesh_classes: tuple[str, ...] = ()  # their ancestors
    results: tuple[Result, ...] = ()  # primary outcomes first

    @property
    def background(self) -> str:
        return f"{self.title.rstrip('.')}. {self.summary}".strip(". ")


def posted_study(record: object) -> PostedStudy:
    """Whatever cannot be read for sure is left out: no JSON makes this raise."""
    protocol = at(record, "protocolSection")
    browse = at(record, "derivedSection", "interventionBrowseModule")
    nct_id = text(protocol, "identificationModule", "nctId").strip().upper()
    enrolment = number(protocol, "designModule", "enrollmentInfo", "count")
    references = items(protocol, "referencesModule", "references")
    reports = (
        text(one, "pmid") for one in references if text(one, "type") in ("RESULT", "DERIVED")
    )
    study = PostedStudy(
        nct_id=nct_id if re.fullmatch(r"NCT[0-9]{8}", nct_id) else "",
        revised=_date(protocol, "lastUpdatePostDateStruct"),
        title=plain(text(protocol, "identificationModule", "briefTitle")),
        summary=plain(text(protocol, "descriptionModule", "briefSummary")),
        enrolment=int(enrolment) if enrolment and 1 <= enrolment < 1e8 else None,
        pmids=tuple(dict.fromkeys(filter(str.isdecimal, reports))),
        other_names=tuple(
            tuple(map(plain, (text(one, "name"), *others)))
            for one in items(protocol, "armsInterventionsModule", "interventions")[:_MOST_LISTED]
            if (others := texts(one, "otherNames"))
        ),
        mesh_terms=tuple(plain(text(one, "term")) for one in items(browse, "meshes")),
        mesh_classes=tuple(plain(text(one, "term")) for one in items(browse, "ancestors")),
    )
    if (
        not study.nct_id
        or text(protocol, "designModule", "designInfo", "allocation") != "RANDOMIZED"
    ):
        return study
    first = itertools.islice(posted_comparisons(record, study), MAX_RESULTS)
    return replace(study, results=tuple(one.result for one in first))


def posted_comparisons(record: object, study: PostedStudy) -> Iterator[Posted]:
    """Of a randomised study, primary outcomes first."""
    protocol = at(record, "protocolSection")
    design = Design(arms := _arms(protocol))
    of_study = functools.partial(
        Result,
        source=Source.REGISTRY,
        population=plain("; ".join(texts(protocol, "conditionsModule", "conditions"))),
        phase=phase(texts(protocol, "designModule", "phases")),
        published=_date(protocol, "resultsFirstPostDateStruct") or study.revised,
        nct_id=study.nct_id,
    )
    # In a crossover the same people are in both arms.
    most_people = study.enrolment if design.crossover else None
    outcomes = items(record, "resultsSection", "outcomeMeasuresModule", "outcomeMeasures")
    seen, effort = set(), 0
    for posted_kind, kind in _KINDS.items():
        new_result = functools.partial(of_study, outcome_kind=kind)
        for outcome in (one for one in outcomes[:_MOST_LISTED] if text(one, "type") == posted_kind):
            if (effort := effort + _effort(outcome, len(arms.arms))) > _MOST_EFFORT:
                return
            of_outcome = _of_outcome(outcome, design, most_people, new_result)
            for posted in itertools.islice(of_outcome, MAX_RESULTS_OF_AN_OUTCOME):
                result = posted.result
                if (key := (result.intervention, result.comparator, result.outcome)) not in seen:
                    seen.add(key)
                    yield posted


def _effort(outcome: Fields, arms: int) -> int:
    """Each group is set against each arm and group, and each row against each analysis."""
    groups, analyses = (len(items(outcome, name)) for name in ("groups", "analyses"))
    rows = sum(len(items(one, "categories")) for one in items(outcome, "classes"))
    return groups * (groups + arms) + rows * (_EFFORT_OF_A_ROW + groups + analyses)


def _date(protocol: object, name: str) -> str:
    date = text(protocol, "statusModule", name, "date")
    return date if _DATE.fullmatch(date) else ""


def _arms(protocol: object) -> Study:
    module = at(protocol, "armsInterventionsModule")
    arms = [
        ArmGroup.model_construct(
            label=short_text(arm, "label"),
            type=text(arm, "type"),
            intervention_names=tuple(short_texts(arm, "interventionNames")[:_MOST_TREATMENTS]),
        )
        for arm in items(module, "armGroups")[:_MOST_LISTED]
    ]
    interventions = [
        Intervention.model_construct(
            name=short_text(one, "name"),
            arm_group_labels=tuple(short_texts(one, "armGroupLabels")[:_MOST_LISTED]),
        )
        for one in items(module, "interventions")[:_MOST_LISTED]
    ]
    design = text(protocol, "designModule", "designInfo", "interventionModel")
    return Study.model_construct(
        design=design, arms=tuple(arms), interventions=tuple(interventions)
    )


def _of_outcome(
    outcome: Fields, design: Design, most_people: int | None, new_result: Callable[..., Result]
) -> Iterator[Posted]:
    groups = items(outcome, "groups")
    if not 2 <= len(groups) <= _MOST_GROUPS or not words(plain(text(outcome, "title"))):
        return
    ids = [text(group, "id") for group in groups]
    compared = design.comparisons(
        tuple((short_text(g, "title"), text(g, "description")) for g in groups)
    )
    if not compared.allowed or not (rows := rows_of(outcome, ids)):
        return
    scales = {rows[0]: (scale := scale_of(outcome, rows[0]))}
    telling = telling_rows(rows, text(outcome, "title"), of_people=bool(scale and scale.of_people))
    analyses: dict[tuple[int, int], list[Fields]] = {}
    for analysis in items(outcome, "analyses")[:_MOST_LISTED]:
        places = frozenset(ids.index(one) for one in texts(analysis, "groupIds") if one in ids)
        if places in compared.allowed:
            analyses.setdefault(compared.allowed[places], []).append(analysis)
    sizes = sizes_of(outcome)
    for pair in dict.fromkeys((*analyses, *compared.planned)):
        names = [compared.groups[place].name for place in pair]
        by_row, are_sure = _analyses_by_row(analyses.get(pair, ()), rows, telling)
        for row, own in by_row:
            first, second = (row.cells.get(ids[place]) for place in pair)
            scale = scales[row] = scales[row] if row in scales else scale_of(outcome, row)
            if not (first and second and scale) or 0 in (first.size, second.size):
                continue
            if not are_sure and any(is_of_other_numbers(one, scale, first, second) for one in own):
                own = []
            if test := _test(own, scale, first, second, crossover=design.crossover):
                overall = [sizes.get(ids[place], 0) for place in pair]
                size = sum(map(min, overall, (first.size or 1e8, second.size or 1e8)))
                people = int(min(size, most_people or size)) if all(overall) else None
                unit = plain(text(outcome, "unitOfMeasure"))
                values = f"{_shown(first, scale)} against {_shown(second, scale)} {unit}".strip()
                yield Posted(
                    _result(
                        functools.partial(new_result, sample_size=people),
                        names,
                        scale,
                        row,
                        test,
                        values,
                    ),
                    (_arm(first, scale), _arm(second, scale)),
                    _RELATIONS[test.p_bound],
                )


def _arm(cell: Cell, scale: Scale) -> PostedArm:
    size, level = int(cell.size or 0), scale.level(cell)
    if not size or level is None or scale.opposed:
        return PostedArm(size or None)
    if scale.of_people and 0 <= level <= 1:
        events, is_counted = round(level * size), scale.kind is Kind.PEOPLE
        # A percentage that no count gives is an estimate, such as Kaplan and Meier's.
        decimals = len(f"{cell.value:g}".partition(".")[2]) + 2 * (scale.kind is Kind.PERCENT)
        if is_counted or abs(events / size - level) <= 0.51 * 10.0**-decimals:
            return PostedArm(size, events, derived=() if is_counted else ("events",))
    if scale.centre not in ("MEAN", "LEAST_SQUARES_MEAN"):
        return PostedArm(size)
    if cell.spread is not None and "error" in scale.dispersion:
        return PostedArm(size, None, level, _rounded(cell.spread * math.sqrt(size)), ("sd",))
    return PostedArm(size, None, level, cell.spread if "deviation" in scale.dispersion else None)


def _analyses_by_row(
    analyses: Sequence[Fields], rows: Sequence[Row], telling: Sequence[Row]
) -> tuple[list[tuple[Row, list[Fields]]], bool]:
    """The rows to report, each with its analyses, and whether the record says which are its own."""
    analyses = [one for one in analyses if not is_about_baseline(text(one, "groupDescription"))]
    if len(rows) == 1:
        return [(rows[0], analyses)], True
    named = [(row_named(rows, text(one, "groupDescription")), one) for one in analyses]
    if tested := [row for row in rows if any(row is other for other, _ in named)]:
        if set(telling).isdisjoint(tested):
            telling = telling_rows(tested, "", of_people=False)
        return [(row, [one for other, one in named if other is row]) for row in telling], True
    if (
        len(analyses) == len(rows)
        and len({text(one, "statisticalMethod") for one in analyses}) == 1
    ):
        in_turn = zip(rows, analyses, strict=True)
        return [(row, [one]) for row, one in in_turn if row in telling], False
    return [(row, analyses if len(telling) == len(analyses) == 1 else []) for row in telling], False


def _test(
    analyses: Sequence[Fields], scale: Scale, first: Cell, second: Cell, *, crossover: bool
) -> Test | None:
    posted = (posted_test(one, scale, first, second, crossover=crossover) for one in analyses)
    test = next(filter(None, posted), None)
    # Arms of the same people need their pairing for a test, and the record does not have it.
    if test is None and not crossover:
        test = computed_test(scale.test(first, second), scale.sign(first, second))
        if test and test.significant and any(map(found_nothing, analyses)):
            return None  # such as a standard error that is posted as a deviation
    return test if test and (test.sign or not test.significant) else None


def _result(
    new_result: Callable[..., Result],
    names: Sequence[str],
    scale: Scale,
    row: Row,
    test: Test,
    values: str,
) -> Result:
    direction = Direction.NO_DIFFERENCE
    if test.significant:
        direction = Direction.HIGHER if test.sign > 0 else Direction.LOWER
    outcome = first_words(scale.title, 60).rstrip(".")
    # A row that counts the deaths is not what "survival" is higher or lower in.
    is_named = words(row.label) <= words(outcome) and not re.search(r",| and ", outcome)
    if row.label and not is_named and not (scale.opposed and scale.against_hazard):
        outcome = f"{outcome}: {first_words(row.label, 20)}"
    numbers = [f"posted as {values}" if scale.opposed else values]
    estimate = test.estimate
    if estimate:
        value, lower, upper = (
            _rounded(one) for one in (estimate.value, estimate.lower, estimate.upper)
        )
        interval = "" if lower is None else f", 95% CI {lower:g} to {upper:g}"
        numbers.append(f"{estimate.measure} {value:g}{interval}")
    else:
        value = lower = upper = None
    if test.p_value is not None:
        relation = _RELATIONS[test.p_bound]
        stated = "p < 0.0001" if test.p_value < 1e-4 else f"p {relation} {test.p_value:.3g}"
        numbers.append(f"{stated}, computed from the arms' numbers" if test.computed else stated)
    has_z = test.sign or test.size_of_z < 0.1
    return new_result(
        intervention=names[0],
        comparator=names[1],
        outcome=outcome,
        direction=direction,
        measure=estimate.measure if estimate else None,
        estimate=value,
        ci_lower=lower,
        ci_upper=upper,
        p_value=_rounded(test.p_value),
        z=test.sign * test.size_of_z if has_z else None,
        z_bound=test.bound if has_z else Bound.EXACT,
        computed=test.computed,
        sentence=f"{outcome} {_SAYS[direction].format(*names)} ({'; '.join(numbers)}).",
    )


def _rounded(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.4g}")


def _shown(cell: Cell, scale: Scale) -> str:
    if cell.value is None:
        return "NA"
    counted = scale.kind is Kind.PEOPLE and cell.size
    return f"{cell.value:.0f} of {cell.size:.0f}" if counted else f"{cell.value + 0.0:.10g}"
