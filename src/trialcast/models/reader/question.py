"""A question as one article words it, with the arms in an order that owes nothing to the user's."""

from collections import Counter
from dataclasses import astuple, dataclass
from typing import NamedTuple

import numpy as np

from trialcast.domain.proposals import Proposal
from trialcast.domain.typography import as_typed
from trialcast.models.calibration import Floats
from trialcast.models.reader.document import Document
from trialcast.models.reader.statements import Statement
from trialcast.text.arms import is_weak, looks_like_control
from trialcast.text.group_names import CONTROL_NAMES, TREATED_NAMES
from trialcast.text.lexicon import lexicon
from trialcast.text.passages import term_or_name
from trialcast.text.phrases import is_contradicted
from trialcast.text.tokens import tokens, vocabulary, words
from trialcast.text.trial_arms import TrialArms

# These tell a new treatment from its reference. A version stores their weights in this order.
_TELLING_WORDS = (
    "1 2 A after alone b baseline before care combined control conventional education "
    "experimental healthy high I ii intervention low mg monotherapy new no non normal only open "
    "placebo plus post pre program regular routine saline sham standard supplementation "
    "traditional training untreated usual vehicle waiting water without"
).split()
_GENERIC_OUTCOME_TERMS = vocabulary(
    "mean median average level rate score number total change value patients incidence proportion "
    "percentage after during group overall concentration baseline difference"
)
# Each is part of many outcomes' names, and most reports hold it whatever they measured.
_QUALIFIERS = vocabulary(
    "all cause free major minor severe serious acute chronic early late first time duration length "
    "quality life function functional symptoms intensity severity capacity status index density "
    "blood body heart hospital disease treatment clinical physical general health related risk "
    "pressure loss gain live fasting progression strength visual infection events use control "
    "response improvement reduction frequency days weeks months years mass volume activity"
)
ARM_TRAITS = len(_TELLING_WORDS) + 14


def arm_traits(document: Document, arm: str, other: str) -> Floats:
    """What suggests that `arm` is the trial's new treatment. A version weighs the first so many."""
    written = document.terms_of(arm)
    own = sorted(document.expanded(written) - document.expanded(document.terms_of(other)))
    used = [one for one in own if document.count(one) and one[0].isalpha()]
    first_use = min((document.places[one][0] for one in used), default=20)
    doses = [float(one) for one in own if one.replace(".", "", 1).isdecimal() and len(one) < 9]
    return np.array(
        [
            *(term_or_name(one) in written for one in _TELLING_WORDS),
            looks_like_control(arm),
            "+" in tokens(arm),
            np.log1p(len(own)),
            np.log1p(len(document.title.intersection(used))),
            np.log1p(first_use),
            np.log1p(max(map(document.count, used), default=0)),
            np.log1p(max(doses, default=0)),
            not used,
            *_standing(document, own, used),
            np.log1p(len(written)),
        ],
        dtype=np.float64,
    )


def _standing(document: Document, own: list[str], used: list[str]) -> list[float]:
    """How the article itself speaks of an arm with these words."""
    telling = {one for one in used if not is_weak(one)}
    described = [
        sum(len(telling & said) for name in names for said in document.name_descriptions[name])
        for names in (TREATED_NAMES, CONTROL_NAMES)
    ]
    abstract = [at for at, one in enumerate(document.sentences) if one.part.in_abstract]
    in_title = [at for at, one in enumerate(document.title_terms) if one in telling]
    return [
        *np.log1p(described),
        1 / (1 + in_title[0] / 4) if in_title else 0,
        np.log1p(sum(len(telling & document.terms[at]) for at in abstract[-2:])),
        np.log1p(sum(document.name_counts[one] for one in own)),
    ]


def _with_drug(document: Document, arm: str, other: str) -> str:
    """An arm that is given as a class, led by the report's own drug of that class."""
    treatments = lexicon().treatments
    if not (called := treatments.classes_called(words(arm))):
        return arm
    drugs = Counter(
        " ".join(named)
        for kind, named in document.opening_treatments
        if kind and not called.isdisjoint(treatments.lineage(kind))
        if not treatments.classes_called(tuple(named))
    )
    unsaid = [drug for drug in drugs if drug not in " ".join(words(other))]
    is_sure = len(unsaid) == 1 and unsaid[0] not in " ".join(words(arm))
    return f"{unsaid[0]} {arm}" if is_sure else arm


@dataclass(frozen=True)
class Wording:
    """The three parts of a question. Unlike a proposal's, any may be empty."""

    intervention: str = ""
    comparator: str = ""
    outcome: str = ""

    @classmethod
    def of(cls, proposal: Proposal) -> "Wording":
        return cls(proposal.intervention, proposal.comparator, proposal.outcome)


class Asking(NamedTuple):
    """What the network reads of a question."""

    outcome: str
    arms: tuple[str, str]  # the likelier new treatment first
    hope: int  # 1 if the outcome is wanted higher, -1 if lower, 0 if unknown


class Question:
    """All later steps see only `arm_texts`, so swapping the arms changes nothing but `swapped`."""

    def __init__(self, document: Document, wording: Wording, order_weights: Floats) -> None:
        wording = Wording(*map(as_typed, astuple(wording)))
        self.document, self.outcome_text = document, wording.outcome
        given = (
            _with_drug(document, wording.intervention, wording.comparator),
            _with_drug(document, wording.comparator, wording.intervention),
        )
        first, second = sorted(given)
        traits = arm_traits(document, first, second) - arm_traits(document, second, first)
        lead = float(traits[: len(order_weights)] @ order_weights)
        self.arm_texts = (first, second) if lead >= 0 else (second, first)
        self.order_confidence = abs(lead)
        self.swapped = self.arm_texts != given
        self.arms_are_alike = tokens(first.casefold()) == tokens(second.casefold())
        self.has_control = looks_like_control(self.arm_texts[1])
        self.hope = lexicon().outcomes.read(wording.outcome).hope
        self.outcome_terms = document.terms_of(wording.outcome)
        self.outcome = document.expanded(self.outcome_terms)
        self.arms = TrialArms(document, self.arm_texts, self.outcome)
        self.outcome_weights = self._outcome_weights()
        self._outcome_names = self.outcome.union(
            short
            for short, long_form in document.long_forms.items()
            if 2 * len(long_form & self.outcome) > len(long_form)
        )

    @property
    def asking(self) -> Asking:
        return Asking(self.outcome_text, self.arm_texts, self.hope)

    def coverage(self, found: frozenset[str]) -> float:
        """The share of the outcome's words, by weight, that are among `found`."""
        return sum(weight for one, weight in self.outcome_weights.items() if one in found)

    def outcome_places(self, statement: Statement) -> list[int]:
        places = range(len(statement.said))
        return [at for at in places if not self._outcome_names.isdisjoint(statement.held(at))]

    def weight_at(self, statement: Statement, at: int) -> float:
        return self.coverage(self.document.expanded(statement.held(at)))

    def outcome_is_named(self) -> bool:
        """By its subject, and not only by a word that many outcomes share, or as its contrary."""
        document, held = self.document, self.document.places
        own = {one for one in self.outcome - _GENERIC_OUTCOME_TERMS if one[0].isalpha()}
        if subject := own - _QUALIFIERS:
            is_named = any(one in held for one in subject)
        else:  # "quality of life" is named only by its words together
            wanted = own.intersection(self.outcome_terms) or own
            most = max((len(wanted & found) for found in document.terms), default=0)
            is_named = most >= min(len(wanted), 2) if own else not self.outcome.isdisjoint(held)
        return is_named and not is_contradicted(self.outcome_terms, held)

    def _outcome_weights(self) -> dict[str, float]:
        weights = {
            one: self.document.rarity(one)
            * (0.4 if one in _GENERIC_OUTCOME_TERMS or not self.document.count(one) else 1)
            * (0.6 if one in self.arms.all_terms else 1)
            for one in sorted(self.outcome)
        }
        total = sum(weights.values())
        return {one: weight / total for one, weight in weights.items()}
