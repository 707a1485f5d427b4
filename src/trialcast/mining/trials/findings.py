"""From one sentence of a trial's findings to its results, once the trial's arms are known."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from trialcast.domain.articles import Article
from trialcast.domain.estimates import ALPHA, Z_95
from trialcast.domain.labels import DIRECTIONS
from trialcast.domain.results import Result, Source
from trialcast.mining.trials.arms import TrialArm
from trialcast.mining.trials.asides import ASIDE, Folded, bare
from trialcast.mining.trials.design import PEOPLE, Trial
from trialcast.mining.trials.figures import Figures, figures_of, sign_of, with_figures
from trialcast.mining.trials.mentions import ARM, UNKNOWN, Mentions
from trialcast.mining.trials.statements import Statement, statement_of
from trialcast.text.numbers import p_values
from trialcast.text.patterns import folded
from trialcast.text.tokens import vocabulary

_SOME_PEOPLE = re.compile(
    rf"\b(?:in|among|for|of) (?:the )?(?:\d+ )?(?P<kind>(?:[a-z.-]+ ){{0,3}}?)(?P<who>{PEOPLE}"
    r"|those)\b"
    r"(?P<which> (?:with(?:out)?|who(?:se)?|aged|older|younger|over|under|at|not|having|receiving"
    rf"|taking) (?!{ARM})[^,;{ARM[1:-1]}{ASIDE[1:-1]}]+)?",
    re.I,
)
_ANYONE = vocabulary(
    "patients participants subjects those people individuals all more fewer significantly"
)
_CLAUSE_END = re.compile(
    rf"(?:;|,? (?:but|whereas|while|whilst|although)|, and|, as|(?<={ASIDE}) and)"
    r" (?=(?:(?!;|,? and |, ).)*\b(?:was|were|had|did|not|occurred)\b)"
)
_VERB = re.compile(rf"\b(?:was|were|is|are|had|did|led)\b|{ARM}")
_WITHIN = re.compile(
    r"\b(?:both|all|each|either) (?:\w+ ){0,2}(?:groups?|arms?|treatments?|periods?)|baseline"
    r"|\bfrom \d"
    r"|within[- ]",
    re.I,
)
_HEDGED = re.compile(
    r"\b(?:not (?:\w+ ){0,2}significan|non-?significan|insignifican|trend|tend(?:ed|ency)"
    r"|numerically)",
    re.I,
)
_PRIMARY = re.compile(
    r"^(?:(?:risk|incidence|rate) of )?(?:the |a )?(?:composite )?primary[- ](?:\w+ )?(?:outcome"
    r"|end[- ]?point)(?: events?| measure)?(?:,? (?:of )?(?:the )?|$)",
    re.I,
)
_HOLDS_FIGURES = re.compile(r"\d.*(?:%|\bv(?:s|ersus)?\b)|\b[Pp]\b|CI\b|ratio|\bNS\b|, -?\d|differ")
_COUNTED = re.compile(r"(?:proportion|percentage|number|%|\d)s? $")
_AGAINST = re.compile(r"\b(?:vs|versus|compared)\b")
_THE_GROUPS = re.compile(r"groups|arms|treatments|between-group")
_ONE_SIDED = re.compile(r"\b(?:one|1)[- ](?:side|tail)")
_MARGIN = re.compile(r"non-?inferior|equivalen", re.I)


class FindingReader:
    def __init__(self, article: Article, trial: Trial, arms: Sequence[TrialArm]) -> None:
        self._article, self._trial = article, trial
        self._mentions = Mentions(arms, trial.abbreviations)
        self._arms = sorted(arms, key=self._rank)
        self._may_imply = False
        self._everyone = vocabulary(f"{article.title} {trial.population}") | _ANYONE

    def trust_arms_if_borne_out(self, later: Sequence[Folded]) -> None:
        """Lets a clause leave either of the trial's two arms unnamed."""
        marked = (self._mentions.marked(bare(one.text)) for one in later)
        marks = (mark for text in marked for mark in re.findall(ARM, text) if mark != UNKNOWN)
        first = "" if self._arms[1].is_control else next(marks, "")
        self._may_imply = self._arms[1].is_control or any(mark != first for mark in marks)

    def results(self, sentence: Folded) -> Iterator[Result]:
        def if_of_figures(mark: re.Match[str]) -> str:
            return mark[0] if _HOLDS_FIGURES.search(sentence.unfolded(mark[0])) else ""

        text = self._mentions.marked(re.sub(f" ?{ASIDE}", if_of_figures, sentence.text))
        if any(map(self._are_only_some, _SOME_PEOPLE.finditer(text))):
            return
        for clause in _clauses(text):
            stated = None if UNKNOWN in clause else statement_of(clause)
            if stated and (result := self._result(stated, clause, sentence.unfolded(clause))):
                yield replace(result, sentence=sentence.whole)

    def _are_only_some(self, people: re.Match[str]) -> bool:
        which = re.split(r" (?:was|were|had|than|compared)\b", people["which"] or "")[0]
        said = vocabulary(f"{people['kind']} {people['who']} {which}")
        return not (said <= self._everyone or _COUNTED.search(people.string, 0, people.start()))

    def _pair(self, stated: Statement, clause: str) -> tuple[TrialArm, TrialArm, bool] | None:
        """The arm spoken of, the other, and whether the clause names them in that order."""
        marks = list(dict.fromkeys(re.findall(ARM, clause)))
        named = [self._mentions.arm(mark) for mark in marks]
        if len(named) == 2:
            if stated.sign and not (stated.reference or _AGAINST.search(clause)):
                return None
            turned = marks[0] == stated.reference
            return named[turned], named[not turned], not turned
        if len(named) > 2 or not self._may_imply or not set(named) <= set(self._arms):
            return None
        if not named:
            is_of_both = stated.sign is None or (not stated.sign and _THE_GROUPS.search(clause))
            return (self._arms[0], self._arms[1], False) if is_of_both else None
        other = self._arms[named[0] == self._arms[0]]
        return (other, named[0], False) if stated.reference else (named[0], other, True)

    def _result(self, stated: Statement, clause: str, whole: str) -> Result | None:
        """`whole` is the clause with its asides."""
        pair, outcome = self._pair(stated, clause), self._outcome(stated.outcome)
        if not (pair and outcome):
            return None
        (first, second, in_order), figures = pair, figures_of(whole)
        names_both = len(set(re.findall(ARM, clause))) == 2
        if not _compares_arms(stated, figures, whole, names_both, second.is_control):
            return None
        significant = _significance(stated, figures, whole)
        # An estimate is of the new treatment against the control, or of the arms as they are named.
        on_top = second.is_control - first.is_control or int(names_both)
        by_estimate = sign_of(figures.estimate, outcome) * on_top
        by_values = figures.sign_of_values(stated.scale) * (1 if in_order else -int(names_both))
        sign = stated.sign or (0 if figures.are_counts and by_values != by_estimate else by_values)
        if not sign and stated.scale == 1 and not (figures.values and significant):
            sign = by_estimate
        if significant is None or (significant and not sign):
            return None
        result = Result(
            intervention=self._spelt_out(first.name),
            comparator=self._spelt_out(second.name),
            outcome=outcome,
            direction=DIRECTIONS[1 + sign * significant],
            source=Source.ABSTRACT,
            population=self._trial.population,
            outcome_kind=self._kind(outcome, clause),
            phase=self._trial.phase,
            sample_size=self._size(first, second),
            published=self._article.published,
            nct_id=self._trial.nct_id,
            pmid=self._article.ids.pmid,
        )
        result = with_figures(result, figures, sign, as_usual=by_estimate == sign)
        return result if self._rank(first) <= self._rank(second) else result.swapped()

    def _rank(self, arm: TrialArm) -> tuple[bool, bool, int]:
        """The new treatment comes first."""
        is_bare = arm.name.endswith((" alone", " only"))
        return arm.is_control, is_bare, self._mentions.arms.index(arm)

    def _outcome(self, outcome: str) -> str:
        if primary := _PRIMARY.match(outcome):
            outcome = outcome[primary.end() :] or self._trial.primary_outcome
        return self._spelt_out(outcome)

    def _spelt_out(self, name: str) -> str:
        for short, long in self._trial.abbreviations.items():
            used = short in name and re.search(rf"(?<![\w(-]){short}(?![\w-])", name)
            if used and long not in name.lower():
                name = f"{name[: used.start()]}{long} ({short}){name[used.end() :]}"
        return name

    def _kind(self, outcome: str, clause: str) -> str:
        if said := re.search(r"\b(primary|secondary)[- ](?:\w+ )?(?:outcome|end)", clause, re.I):
            return folded(said[1])
        own, primary = vocabulary(outcome), vocabulary(self._trial.primary_outcome)
        return "primary" if len(own & primary) > 0.6 * min(len(own), len(primary)) else ""

    def _size(self, first: TrialArm, second: TrialArm) -> int | None:
        if first.size and second.size:
            return first.size + second.size
        return self._trial.size and round(self._trial.size * 2 / len(self._arms))


def _clauses(text: str) -> Iterator[str]:
    """The ", and" of "nausea, pain, and fever were lower" ends none."""
    start = 0
    for end in _CLAUSE_END.finditer(text):
        if _VERB.search(text, start, end.start()):
            yield text[start : end.start()]
            start = end.end()
    yield text[start:]


def _compares_arms(
    stated: Statement, figures: Figures, clause: str, names_both: bool, against_control: bool
) -> bool:
    if stated.sign is None:
        of_several = "respectively" in clause and len(p_values(clause)) > 1
        return not of_several and bool(figures.estimate or (names_both and figures.values))
    may_be_two_times = stated.may_be_within and not (names_both or re.match(ARM, clause))
    has_two_values = not may_be_two_times and re.search(r"\b(?:vs|versus)\b", clause)
    if stated.reference or figures.estimate or has_two_values:
        return True
    if stated.may_be_within:  # "A reduced pain" is against the placebo, if there is one
        return against_control and bool(re.match(ARM, clause)) and not _WITHIN.search(clause)
    return bool(stated.sign or names_both or against_control or _THE_GROUPS.search(clause))


def _significance(stated: Statement, figures: Figures, clause: str) -> bool | None:
    """None if the clause does not say, or says both."""
    z = figures.estimate.z if figures.estimate else None
    tested = None if z is None else abs(z) > Z_95 + 1e-9
    if (p := figures.p) and (p.is_significant or p.relation != "<") and not _MARGIN.search(clause):
        tested = p.is_significant
    unhedged, hedges = _HEDGED.subn("", clause)
    if _ONE_SIDED.search(clause) and z is None and tested and (not p or p.value > ALPHA / 2):
        return None
    if hedges and stated.sign and "significant" in unhedged and tested is None:
        return None  # one of the two is said of another outcome
    if stated.sign == 0 or hedges:
        return None if tested else False
    if tested is None and stated.sign and "significant" in clause:
        return True
    return tested
