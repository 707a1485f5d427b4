"""A registered arm: its name, its treatments, and whether it is a control."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from trialcast.sources.registry.phrases import plain, words
from trialcast.sources.registry.studies import ArmGroup, Study
from trialcast.text.arms import is_dummy, is_untreated

_CODE = r"(?:[A-Z]\d?|\d{1,2}[a-zA-Z]?|[IV]{1,4}[ab]?)(?![\w.]\w|\w)"
_NUMBERING = re.compile(
    rf"(?i:\b(?:treatment |study )?(?:arm|group|cohort|treatment|regimen|part|sub-?study|study"
    rf"|control|experimental|intervention) ?){_CODE}"
    r"|^(?i:experimental|(?:active|placebo|sham) comparator) ?:(?= \w)"
    rf"|^{_CODE}(?=[:)]|\. |$)|(?i:\b(?:the )?(?:arm|group)s?\b)"
)
SAYS_NOTHING = words(
    "experimental experiment intervention interventional treatment test study active comparator "
    "comparison control controlled investigational arm group the"
)
PART = re.compile(rf"(?i:\b(part|study|sub-?study|phase|stage|cohort|stratum) ?)({_CODE})")
_CALLED_CONTROL = re.compile(
    r"^((active|attention|positive|negative) )?(control|comparator|comparison)s?\b(?!-)"
    r"|\((active )?control\)|[-:] control$",
    re.IGNORECASE,
)


class Role(Enum):
    EXPERIMENTAL = auto()
    ACTIVE_COMPARATOR = auto()
    OTHER = auto()
    CONTROL = auto()  # a placebo, no treatment, or whatever the record's label calls the control


@dataclass(frozen=True, slots=True)
class Arm:
    label: str
    treatments: tuple[str, ...]
    description: str = ""
    role: Role = Role.OTHER
    type: str = ""

    @property
    def name(self) -> str:
        """The label without words such as "Arm B" or "experimental group"."""
        return unnumbered(self.label)


@lru_cache(maxsize=1_024)
def unnumbered(label: str) -> str:
    name = " ".join(re.sub(r"\(\s*\)", "", _NUMBERING.sub("", label)).split())
    name = name.strip(" :-–,.").lstrip(")").strip()
    name = name[1:-1] if re.fullmatch(r"\(([^()]|\([^()]*\))*\)", name) else name
    return "" if words(name) <= SAYS_NOTHING else name


def arm_of(group: ArmGroup, study: Study) -> Arm:
    label = plain(group.label).casefold()
    # Records link arms and interventions from either side, and in no shared order.
    names = [re.sub(r"^[A-Za-z ]+: ", "", name) for name in group.intervention_names] + [
        one.name for one in study.interventions if label in _folded(one.arm_group_labels)
    ]
    treatments = tuple(dict.fromkeys(filter(words, map(plain, names))))
    return with_role(group.label, treatments, group.type, group.description)


@lru_cache(maxsize=256)
def _folded(labels: tuple[str, ...]) -> frozenset[str]:
    return frozenset(plain(label).casefold() for label in labels)


@lru_cache(maxsize=256)
def with_role(
    label: str, treatments: tuple[str, ...] = (), arm_type: str = "", description: str = ""
) -> Arm:
    """Sponsors often type a placebo arm as experimental, so its label and drugs count too."""
    arm = Arm(plain(label), treatments)
    is_control = (
        arm_type in ("PLACEBO_COMPARATOR", "SHAM_COMPARATOR", "NO_INTERVENTION")
        or is_dummy(arm.name)
        or bool(treatments and all(map(is_dummy, treatments)))
        or is_untreated(arm.name)
        or _CALLED_CONTROL.search(arm.label)
    )
    role = Role.CONTROL if is_control else Role.__members__.get(arm_type, Role.OTHER)
    return Arm(arm.label, treatments, description, role, arm_type)
