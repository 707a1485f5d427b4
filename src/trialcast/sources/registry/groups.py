"""Which groups of a posted outcome are randomised arms, and what each of them was given.

An outcome's groups have their own titles. They may be the protocol's arms, but also totals,
subgroups, periods, orders of treatment, or those who crossed over.
"""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from trialcast.sources.registry.arms import PART, Arm, Role, arm_of, with_role
from trialcast.sources.registry.phrases import first_words, opening, plain, words
from trialcast.sources.registry.studies import Study
from trialcast.text.arms import DUMMY

_MOST_WORDS = 24
_TOTAL = re.compile(
    r"^(total|overall|all|entire|both|combined|pooled)\b(?![- ]trans)"
    r"(?! (knee|hip|body|intravenous|parenteral|oral|arm))|\b(total|overall|combined|pooled)\)?$",
    re.I,
)
_SWITCHED = re.compile(
    r"cross(ed|ing)?[- ]?over|\b(non-?randomi[sz]ed|not randomi[sz]ed|roll[- ]?in|run[- ]in"
    r"|lead[- ]in|escape|rescued?|re-?treat\w*|screen(ing| fail\w*)|registry|historical|tertile"
    r"|quartile|sub-?group|subset)\b",
    re.I,
)
_BY_OUTCOME = re.compile(r"(participants|subjects|patients) (with|who) (?!received)", re.I)
_EXTENSION = re.compile(r"\b(extension|OLE)\b", re.I)
_LATER = re.compile(r"\b(open[- ]label|OL|switch\w*)\b|->|→", re.I)
_ORDER = re.compile(r"\b(then|followed by|first|second|sequence|order|before|after)\b|->|→", re.I)
# What people are, or when they were seen: nobody is randomised to it.
_NOT_ASSIGNED = words(
    "healthy impairment impaired responder responders nonresponders male males female females men "
    "women adult adults pediatric paediatric children adolescents infants toddlers elderly young "
    "aged "
    "baseline smokers nonsmokers naive naïve experienced genotype mutant wild japanese caucasian "
    "caregivers caregiver parents diabetic obese volunteers pp itt"
)
_PERIOD = re.compile(r"\b(week|wk|month|day|year|visit|period|cycle) ?(\d+)\b", re.I)
_FILLER = words(
    "mg mcg ug µg μg g kg ml iu u m day daily once twice bid qd od tid dose doses of and or with "
    "plus the a in to for group arm tablet tablets capsule capsules oral treatment therapy "
    "injection iv sc hydrochloride hcl sodium drug comparator only alone participants subjects"
)
_VAGUE = words(
    "low lower high higher medium mid middle dose doses active experimental control standard test "
    "reference study drug treatment treated intervention group arm cohort comparator product "
    "medication subjects participants patients mg mcg ug µg g kg ml day qd bid daily combination "
    "therapy monotherapy investigational device regimen"
)
_DUMMIES = words("placebo placebos sham dummy vehicle")
_PREAMBLE = re.compile(
    r"^(?:(?!\b(?:no|not|never)\b).){0,60}?\b(?:receive[ds]?|given|administered|treated with|took"
    r"|take|undergo|underwent):? ",
    re.I,
)
_DOSE = re.compile(r"(?<!\d)(\d++(?:\.\d++)?) ?(?:mg|mcg|[uµμ]g|g|iu|u|%)(?![a-z])", re.I)


@dataclass(frozen=True, slots=True)
class Group:
    title: str
    name: str  # what it was given
    words: frozenset[str]
    role: Role
    arm: Arm | None  # the protocol's, if one fits


class Design:
    """One study's arms. Its outcomes mostly repeat their groups, so each set is read once."""

    def __init__(self, study: Study) -> None:
        # A lone arm that gets both treatments, as to each eye, is its own control too.
        self.crossover = study.design == "CROSSOVER" or len(study.arms) == 1
        self._arms = [arm_of(group, study) for group in study.arms]
        self._in_cohorts = study.design == "SEQUENTIAL" or any(
            re.search("cohort|panel|escalat", arm.label, re.I) for arm in self._arms
        )
        self._named_arms = [
            (arm, words(arm.name) - _FILLER, _naming(words(" ".join(arm.treatments))))
            for arm in self._arms
        ]
        self._drugs = {
            name: own
            for name in (plain(one.name) for one in study.interventions)
            if (own := _naming(words(name)) - _VAGUE) and not DUMMY.search(name)
        }
        self._drug_words = (
            _naming(words(" ".join(one.name for one in study.interventions))) - _DUMMIES
        )
        self._read: dict[tuple[tuple[str, str], ...], Comparisons] = {}

    def comparisons(self, groups: tuple[tuple[str, str], ...]) -> "Comparisons":
        """`groups` holds each one's title and description."""
        if groups not in self._read:
            self._read[groups] = self._compare([self._group(*group) for group in groups])
        return self._read[groups]

    def _group(self, title: str, description: str) -> Group:
        titled = with_role(title)
        own = words(titled.label)
        arms = self._arms_for(titled, description)
        arm = arms[0] if len(arms) == 1 else None
        roles = {one.role for one in arms}
        role = roles.pop() if len(roles) == 1 and titled.role is not Role.CONTROL else titled.role
        return Group(titled.label, self._name(titled, arm, description), own, role, arm)

    def _arms_for(self, titled: Arm, description: str) -> list[Arm]:
        """The protocol's arms that fit best: by label, by what they get, or by description."""
        if same := [arm for arm in self._arms if words(arm.label) == words(titled.label)]:
            return same
        own = words(titled.name) - _FILLER
        # A placebo's label and interventions often name the drug that it imitates.
        is_drug = titled.role is not Role.CONTROL and not DUMMY.search(titled.label)
        is_drug = is_drug and bool(own & self._drug_words)
        fits = [
            (_overlap(own, name) + _overlap(_naming(own), given), given, arm)
            for arm, name, given in self._named_arms
            if not (is_drug and arm.type == "PLACEBO_COMPARATOR" and not _naming(own) >= given)
        ]
        if not any(fit for fit, _, _ in fits):
            described = _naming(words(description[:300]))
            fits = [(_overlap(described, given), given, arm) for _, given, arm in fits]
        best = max((fit for fit, _, _ in fits), default=0)
        return [arm for fit, _, arm in fits if fit and fit == best]

    def _name(self, titled: Arm, arm: Arm | None, description: str) -> str:
        name = titled.name
        own = _naming(words(name))
        if own & self._drug_words or (titled.role is Role.CONTROL and own - _VAGUE):
            if arm and own == _naming(words(arm.name)) and not _DOSE.search(name):
                name = arm.name if _DOSE.search(arm.name) else name
            return first_words(name, _MOST_WORDS)
        is_control = Role.CONTROL in (titled.role, arm.role if arm else None)
        given = [
            one
            for one in (arm.treatments if arm else ())
            if _naming(words(one)) - _VAGUE and (is_control or not DUMMY.search(one))
        ]
        alike = sum(arm is None or one.treatments == arm.treatments for one in self._arms)
        listed = " + ".join(given) if alike < len(self._arms) else ""
        described = "" if is_control else self._drugs_in(description)
        if own - _VAGUE - _DUMMIES:  # a brand or an abbreviation
            is_its_label = arm is not None and own == _naming(words(arm.name))
            extra = listed if is_its_label and listed and len(given) <= 3 else described
            # Naming only what every arm gets would make it seem to be this arm's treatment.
            is_common = all(words(extra) <= words(" ".join(a.treatments)) for a in self._arms)
            extra = "" if len(own) > 3 or (is_common and len(self._drugs) > 1) else extra
        elif listed and (name or alike == 1):
            doses = list(_DOSE.finditer(description))
            is_bare = not (_DOSE.search(f"{name} {listed}") or DUMMY.search(listed))
            has_one = len({dose[1] for dose in doses}) == len(given) == 1
            extra = f"{listed} {doses[0][0]}" if has_one and is_bare else listed
        else:
            extra = opening(_PREAMBLE.sub("", description), _MOST_WORDS - 6) or " + ".join(given)
            if name and not is_control and not words(extra) & self._drug_words:
                extra = described or self._drugs_in(None) or extra
        extra = "" if words(extra) <= words(name) else extra
        return first_words(f"{name} ({extra})" if name and extra else name or extra, _MOST_WORDS)

    def _drugs_in(self, description: str | None) -> str:
        """The one or two that a description names; with none given, the study's only one."""
        if description is None:
            shared = set.intersection(*self._drugs.values()) if self._drugs else set()
            return " ".join(w for w in next(iter(self._drugs), "").split() if words(w) & shared)
        said = words(description[:300])
        named = [drug for drug, own in self._drugs.items() if own <= said]
        return " + ".join(named) if len(named) < min(3, max(len(self._drugs), 2)) else ""

    def _compare(self, groups: Sequence[Group]) -> "Comparisons":
        usable = [at for at, group in enumerate(groups) if self._is_arm(group, groups)]
        allowed = {}
        for first, second in itertools.combinations(usable, 2):
            if self._differ_by_treatment(groups[first], groups[second]):
                turned = _comes_first(groups[second], groups[first])
                allowed[frozenset((first, second))] = (second, first) if turned else (first, second)
        return Comparisons(groups, allowed, self._planned(groups, list(allowed.values())))

    def _is_arm(self, group: Group, groups: Sequence[Group]) -> bool:
        if _has_a_twin(group, groups) or (self.crossover and _ORDER.search(group.title)):
            return False
        in_protocol = group.arm is not None and words(group.arm.label) == group.words
        if _SWITCHED.search(group.title) and not all(_SWITCHED.search(g.title) for g in groups):
            return False
        if _EXTENSION.search(group.title) and not all(
            _EXTENSION.search(a.label) for a in self._arms
        ):
            return False
        is_later = not in_protocol and _LATER.search(group.title)
        if is_later and sum(not _LATER.search(other.title) for other in groups) > 1:
            return False
        if _TOTAL.search(group.title) and not in_protocol and len(groups) > 2:
            return False
        return bool(words(group.name)) and not _BY_OUTCOME.match(group.title)

    def _differ_by_treatment(self, one: Group, other: Group) -> bool:
        apart = one.words ^ other.words
        if not apart or words(one.name) == words(other.name) or apart & _NOT_ASSIGNED:
            return False
        for pattern in (PART, _PERIOD):
            first, second = (pattern.findall(group.title) for group in (one, other))
            if first and second and first != second:
                return False
        if (one.role is Role.CONTROL) != (other.role is Role.CONTROL):
            return True
        if self._in_cohorts and _naming(one.words) == _naming(other.words):
            return False  # rising doses are given in turn, not at random
        if one.arm and other.arm and (one.arm is not other.arm or not self.crossover):
            return one.arm is not other.arm
        return bool(apart & self._drug_words) or _doses(one) != _doses(other)

    def _planned(
        self, groups: Sequence[Group], pairs: list[tuple[int, int]]
    ) -> list[tuple[int, int]]:
        """Each arm against its own control of each kind, or failing any, against one other arm."""
        pairs = [
            (tested, control)
            for tested, control in pairs
            if groups[tested].role is not Role.CONTROL or len(groups) == 2
        ]
        unequal = [pair for pair in pairs if _rank(groups[pair[0]]) != _rank(groups[pair[1]])]
        closest: dict[tuple[int, Role], tuple[float, int]] = {}
        for tested, control in unequal or pairs:
            key = tested, groups[control].role
            fit = _overlap(groups[tested].words, groups[control].words)
            if fit > closest.get(key, (-1, 0))[0]:
                closest[key] = fit, control
        planned = [(tested, control) for (tested, _), (_, control) in closest.items()]
        return sorted(planned, key=lambda pair: (-_rank(groups[pair[1]]), _rank(groups[pair[0]])))


@dataclass(frozen=True, slots=True)
class Comparisons:
    """Pairs are places in `groups`, with the new treatment first."""

    groups: Sequence[Group]
    allowed: dict[frozenset[int], tuple[int, int]]  # that a posted test may compare
    planned: list[tuple[int, int]]  # that are worth a test of ours


def _naming(some: frozenset[str]) -> set[str]:
    """The words that could name a treatment: a code's digits may, and a dose's may not."""
    return {word for word in some - _FILLER if len(word) > (3 if word[0].isdigit() else 1)}


def _overlap(one: frozenset[str] | set[str], other: frozenset[str] | set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)


def _doses(group: Group) -> list[float]:
    return [float(dose) for dose in _DOSE.findall(group.title)]


def _has_a_twin(group: Group, groups: Sequence[Group]) -> bool:
    """Such as "A/B" and "B/A", or "HER2+" and "HER2-"."""
    return any(other is not group and other.words == group.words for other in groups)


def _rank(group: Group) -> int:
    order = (Role.EXPERIMENTAL, Role.OTHER, Role.ACTIVE_COMPARATOR, Role.CONTROL)
    return order.index(group.role)


def _comes_first(group: Group, other: Group) -> bool:
    dummy, others_dummy = (bool(DUMMY.search(one.title)) for one in (group, other))
    if dummy != others_dummy and Role.CONTROL not in (group.role, other.role):
        return others_dummy
    if _rank(group) != _rank(other):
        return _rank(group) < _rank(other)
    own, others = (_naming(words(one.name)) - _VAGUE for one in (group, other))
    if own == others:
        return _doses(group) > _doses(other)
    return own > others or (dummy < others_dummy)
