"""A crossover's arms are often orders of treatment, and it is the treatments that are compared."""

import re
from collections.abc import Sequence

from trialcast.sources.registry.arms import Arm, Role, with_role
from trialcast.sources.registry.phrases import words
from trialcast.sources.registry.protocol.treatments import is_placebo, telling

ORDER = re.compile(
    r"\b(?:then|followed by|first|sequence|order|cross\w*[- ]?over|wash-?out|period [12]"
    r"|vs)\b|->|→",
    re.I,
)
_THEN = re.compile(r",? ?\b(?:and )?(?:then|followed by|before)\b,?|-+>|→", re.I)
_STEPS = (_THEN, *map(re.compile, (" [-–] ", "[/,;]", "[-–]| to ")))
_NOT_A_TREATMENT = re.compile(r"^(?:sequence|order)[ \w]{0,5}:|\b(?:first|second|sequence)\b", re.I)


def are_orders(arms: Sequence[Arm], design: str) -> bool:
    if design != "CROSSOVER":
        return (
            len({words(arm.name) for arm in arms}) == 1
            and bool(_steps(arms))
            and all("placebo" in words(arm.label) for arm in arms)
        )
    if len(arms) == 1 or _steps(arms) or all(ORDER.search(arm.label) for arm in arms):
        return True
    if len({frozenset(arm.treatments) for arm in arms}) > 1:
        return False
    if len(arms[0].treatments) > 2 and any(arm.type == "PLACEBO_COMPARATOR" for arm in arms):
        return False  # each arm is one treatment, and is linked to all of them
    return len(arms[0].treatments) > 1 or all(ORDER.search(arm.description) for arm in arms)


def treatments_of(arms: Sequence[Arm]) -> tuple[list[Arm], bool]:
    """Each treatment as an arm, and whether the record shows that each has a period of its own."""
    listed = list(dict.fromkeys(name for arm in arms for name in arm.treatments))
    steps = _steps(arms)
    are_regimens = (
        len(steps) != len(listed) or "+" in "".join(steps) or any(map(_THEN.search, listed))
    )
    if are_regimens and steps and all(telling(s) or is_placebo(s) for s in steps):
        # The list also holds what every period gets, or the alternatives within one period.
        return [
            _as_arm(step, [t for t in listed if _names(step, t) and not _THEN.search(t)])
            for step in steps
        ], True
    alike = len({frozenset(arm.treatments) for arm in arms}) == 1
    is_sure = len(listed) == 2 or (alike and len(listed) <= max(len(arms), len(steps)))
    return [_as_arm(name, [name]) for name in listed], is_sure


def _names(step: str, treatment: str) -> bool:
    return is_placebo(step) == is_placebo(treatment) and bool(telling(step) & telling(treatment))


def _as_arm(label: str, treatments: Sequence[str]) -> Arm:
    kind = "PLACEBO_COMPARATOR" if is_placebo(label) else Role.OTHER.name
    return with_role(label, tuple(treatments[: len(treatments) == 1]), kind)


def _steps(arms: Sequence[Arm]) -> list[str]:
    """What the labels list, if all of them list the same things in different orders."""
    if all(re.search(r"(?i)\bfirst$", arm.name) and not _THEN.search(arm.name) for arm in arms):
        return [_NOT_A_TREATMENT.sub("", arm.name).strip() for arm in arms]
    for separator in _STEPS:
        orders = [
            [step.strip(" ,:") for step in separator.split(_NOT_A_TREATMENT.sub("", arm.name))]
            for arm in arms
        ]
        keys = [tuple(map(words, order)) for order in orders]
        if len(set(keys)) > 1 and len(set(map(frozenset, keys))) == 1 and all(keys[0]):
            steps = list(dict(zip(keys[0], orders[0], strict=True)).values())
            return steps if len(steps) > 1 else []
    # The second step is often shortened, as in "pacing on, then off".
    orders = [_THEN.split(_NOT_A_TREATMENT.sub("", arm.name)) for arm in arms]
    firsts = list(dict.fromkeys(order[0].strip(" ,:") for order in orders))
    return firsts if all(len(order) == len(firsts) > 1 for order in orders) else []
