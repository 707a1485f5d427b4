"""How well a heading, a label or a clause names a question's arms, its outcome and its time."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

from trialcast.models.reader.figures.amounts import Amount
from trialcast.models.reader.figures.primary import PRIMARY, PrimaryOutcome
from trialcast.models.reader.figures.spelling import Spelling
from trialcast.models.reader.figures.tables import SIZE
from trialcast.models.reader.question import Question
from trialcast.models.reader.statements import MAX_CHARACTERS
from trialcast.text.arms import looks_like_control
from trialcast.text.passages import Passage
from trialcast.text.patterns import folded
from trialcast.text.tokens import term, tokens, vocabulary

Times = frozenset[float]  # in hours

NAMED = 0.45  # the least strength that names an arm

_HOURS = {"mi": 1 / 60, "h": 1, "d": 24, "w": 168, "mo": 728, "y": 8736}
_UNIT = r"(min(?:ute)?|h(?:ou)?r|h|day|d|w(?:ee)?k|w|month|mo|y(?:ea)?r)s?"
_TIME = re.compile(
    rf"\b{_UNIT}[- ]?(?:\d{{1,4}}(?:–|-| to ))?(\d{{1,4}})\b(?![.%])"
    rf"|(?<![\w.])(\d{{1,4}}(?:\.\d)?)(?:st|nd|rd|th)?[- ]?{_UNIT}\b",
    re.IGNORECASE,
)
_BASELINE = re.compile(
    r"(?<!from )(?<!for )(?<!to )(?<![-–−] )(?<![-–−])\b(?:base[- ]?line|BL|T0|(?:week|day|month) 0"
    r"|pre(?:[- ]?(?:test|treatment|intervention|op\w*|training))?\b(?![- ]?(?:post|to|ecl|term))"
    r"|before|initial|at (?:entry|randomi[sz]ation|enrol+ment))\b(?! (?:to|and|through)\b)",
    re.IGNORECASE,
)
_AT_ENTRY = re.compile(
    r"^(?!.*(?:outcome|change|after|follow|\bpost|\bend\b|week|month))"
    r".*(?:base-?line|demograph|(?:patient|participant|subject)\W*s?\W* characteristic"
    r"|characteristics of (?:the )?(?:\w+ ){0,2}(?:patient|participant|subject|study|sample))",
    re.IGNORECASE,
)
_CHANGE = re.compile(
    r"chang|[Δ∆]|delta|\bgain|reduction|decrease|increase|improvement|from baseline", re.IGNORECASE
)
_PARTIAL = re.compile(
    r"sub-?(?:group|set|population)|per[- ]protocol|\bPP\b|completers|stratif|post[- ]hoc"
    r"|sensitivity analys|separately|interaction|heterogeneity|consistent (?:across|in|among)"
    r"|(?:\bamong|\bin|\bfor) (?:the )?(?:those|patients|participants|subjects|women|men|children) "
    r"(?:aged|older|younger|over|under|without|with (?:an? )?(?:baseline|high|low|severe|prior))"
    r"|(?:[<>≤≥].{0,24}|\b(?:among|in) (?:those|patients|participants) (?:\w+ ){1,6})"
    r" ?at (?:entry|baseline)",
    re.IGNORECASE,
)
_LATER = re.compile(r"\b(?:post\w*|after|follow[- ]?up|final|end\w*|T[1-9])\b", re.IGNORECASE)
_ASIDE = re.compile(r"\^\S+|[(\[][^()\[\]]*[)\]]")
_UNTELLING = vocabulary(
    "mean median sd se sem n no number patients participants subjects score total value rate "
    "incidence group arm ci range iqr primary secondary outcome outcomes endpoint any all overall "
    "change baseline follow up post after level mg kg ml dl l mmol mm cm g min h days months "
    "years weeks yes itt intention treat m variable parameter treatment ls least squares"
)
_OF_ANY_OUTCOME = vocabulary(
    "reduction improvement increase decrease gain difference effect amount proportion percentage "
    "prevalence occurrence frequency average risk characteristics concentration measured "
    "cause event point end composite first"
)
_OF_ANY_FINDING = vocabulary(
    "significant significantly statistically non not higher lower greater less more fewer similar "
    "compared comparison associated found observed showed seen reported occurred experienced among "
    "respectively p hazard odds ratio relative hr rr or confidence interval treated received "
    "receiving assigned those reduced improved differ different superior inferior therapy control "
    "intervention placebo study during however although while whereas respect adjusted percent "
    "trial population allocated randomised taking people year per log rank efficacy analysis "
    "nonsignificant"
)
_ALL_CAUSES = re.compile(r"(?i)\b(?:all|any)[- ]causes?\b")
_LISTS = re.compile(r"(?i)\b(?:or|and|composite|combined)\b|[,/]")
_CONTROL_ROLE = re.compile(
    r"(?i)\b(?:controls?|comparison|placebo|usual|untreated|non?[- ]?(?:intervention|treatment))\b"
)
_TREATED_ROLE = re.compile(
    r"(?i)\b(?:intervention(?:al)?|experiment(?:al)?|investigational|study|treatment|treated|test"
    r"|trial|cases?|active)(?: (?:group|arm)|\W*$)"
)
_MORE_ARMS = re.compile(
    r"(?i)\b(?:three|four|five|six|[3-6])[- ](?:\w+ ){0,2}(?:groups|arms?|conditions|regimens)\b"
    r"|\b\d ?: ?\d ?: ?\d\b|\bgroup (?:3|III)\b|groups A, B"
)
_COUNTED_OUTCOME = re.compile(
    r"(?i)\b(?:incidence|proportion|prevalence|occurrence|(?:success|response|failure) rates?"
    r"|(?:number|percentage) of (?:patients|participants|subjects))\b|^(?:the )?rates? of"
)
_MEASURED_OUTCOME = re.compile(r"(?i)\b(?:mean|average|scores?|levels|duration|length)\b")
_SURE_ORDER = 1.5  # a logit
_WITHOUT = re.compile(r"(?i)\W*(?:no|non|without)\b")
_COMPOSITE = re.compile(r"(?i)composite|combined (?:end ?point|outcome)")
_JOINING = frozenset(("or", "from", "due"))
_SAID_OF_IT = ("ed", "ing", "ly", "er", "s")


def times_in(text: str) -> Times:
    return frozenset(
        float(after or before) * (_HOURS.get(unit[:2]) or _HOURS[unit[0]])
        for first, after, before, last in _TIME.findall(text)
        for unit in [folded(first or last)]
    )


def is_at_baseline(text: str) -> bool:
    return bool(_BASELINE.search(text)) and not _CHANGE.search(text.replace("from baseline", ""))


def describes_entry(caption: str) -> bool:
    return bool(_AT_ENTRY.search(caption))


def is_only_before(caption: str) -> bool:
    return is_at_baseline(caption) and not (_LATER.search(caption) or times_in(caption))


def is_partial(text: str, question: Question) -> bool:
    """Whether it tells of a part of the trial, which the question does not ask about."""
    asked = " ".join((question.outcome_text, *question.arm_texts))
    return bool(_PARTIAL.search(text)) and not _PARTIAL.search(asked)


def is_change(text: str) -> bool:
    return bool(_CHANGE.search(text))


def without_times(text: str) -> str:
    return _LATER.sub(" ", _CHANGE.sub(" ", _BASELINE.sub(" ", _TIME.sub(" ", text))))


class Naming:
    def __init__(self, question: Question, ranked: Sequence[int]) -> None:
        self.question, self.document = question, question.document
        arms = [self.document.held_by(text) for text in question.arm_texts]
        self._own = arms[0] - arms[1], arms[1] - arms[0]
        self.times = times_in(question.outcome_text)
        self.wants_change = is_change(question.outcome_text)
        self.wants_baseline = is_at_baseline(question.outcome_text) or describes_entry(
            question.outcome_text
        )
        self.wants_counts = bool(_COUNTED_OUTCOME.search(question.outcome_text))
        self.wants_means = not self.wants_counts and bool(
            _MEASURED_OUTCOME.search(question.outcome_text)
        )
        self._as_asked = Spelling(question)
        self.held = lru_cache(maxsize=None)(self._held)
        self._asked = question.outcome | question.arms.all_terms
        self._plain = _ALL_CAUSES.sub("", question.outcome_text)
        self.primary = PrimaryOutcome(self.document, self._plain, self._telling)
        unsaid = question.outcome - self.document.held_by(self._plain)
        unsaid = unsaid if self._plain != question.outcome_text else frozenset()
        self.lead = lru_cache(maxsize=None)(self._lead)
        self._weights = {
            one: weight * (0.3 if one in _UNTELLING or one in _OF_ANY_OUTCOME else 1)
            for one, weight in question.outcome_weights.items()
            if self.document.count(one) or one not in _OF_ANY_OUTCOME
            if one not in unsaid  # plain "death" is of all causes
        }
        # "Pain in children with cancer": the report takes its own patients for granted.
        subject = re.split(r" (?:in|among|-) ", self._plain)[0]
        if self._telling(subject):
            for one in self._weights.keys() & self.document.title - self.held(subject):
                self._weights[one] *= 0.2
        self._total = sum(self._weights.values()) or 1
        # Questions are wordier than reports, so a text is judged against the report's best.
        best = max((self._weight(self.document.terms[index]) for index in ranked[:3]), default=0)
        self._whole = max(best, 0.7 * self._total)

    def _held(self, text: str) -> frozenset[str]:
        held = self.document.held_by(self._as_asked(text))
        return held | self.question.outcome if self.primary.is_named_in(text) else held

    def _telling(self, text: str) -> frozenset[str]:
        said = self.document.terms_of(without_times(_ALL_CAUSES.sub("", self._as_asked(text))))
        spelled = self.document.expanded(said) - self.document.long_forms.keys()
        return frozenset(
            one for one in spelled - _UNTELLING - _OF_ANY_OUTCOME if one[0].isalpha() and one[1:]
        ) - vocabulary("time")

    def held_at(self, index: int) -> frozenset[str]:
        held = self.document.terms[index]
        is_plain = PRIMARY not in held and held.isdisjoint(self._as_asked.short_forms)
        return held if is_plain else self.held(self.document.sentences[index].text)

    def is_another_outcome(self, text: str) -> bool:
        """Than the one whose words it holds: "cardiovascular death", "death or stroke"."""
        if self.primary.is_named_in(text):
            return False
        if _COMPOSITE.search(text) and not _LISTS.search(self._plain):
            return not re.search("(?i)composite (?:z-)?score", text)
        either = map(self._telling, self._plain.split(" or "))
        if " or " in self._plain and any(one and one.isdisjoint(self.held(text)) for one in either):
            return True
        written = [
            one for one in tokens(_ALL_CAUSES.sub("", self._as_asked(text))) if one not in "-‐–"
        ]
        telling = self._weights.keys() - _UNTELLING - _OF_ANY_OUTCOME
        own = [not telling.isdisjoint(self.held(one)) for one in written]
        strangers = self.strangers(text)

        def is_stranger(at: int) -> bool:
            return 0 <= at < len(written) and not strangers.isdisjoint(self.held(written[at]))

        def is_qualified(at: int) -> bool:
            before, after = written[at - 1] if at else "", "".join(written[at + 1 : at + 2])
            is_worded = term(before).isalpha() and not before.endswith(_SAID_OF_IT)
            is_joined = (after in _JOINING and (is_stranger(at + 2) or is_stranger(at + 3))) or (
                before in ("or", "/") and is_stranger(at - 2) and "," not in text
            )
            return (is_worded and is_stranger(at - 1)) or (
                is_joined and not _LISTS.search(self._plain)
            )

        return any(is_qualified(at) for at, is_own in enumerate(own) if is_own)

    def _weight(self, held: frozenset[str]) -> float:
        return sum(weight for one, weight in self._weights.items() if one in held)

    def share(self, held: frozenset[str]) -> float:
        return self._weight(held) / self._total

    def coverage(self, held: frozenset[str]) -> float:
        """Of the outcome: about 1 where it is named as fully as anywhere."""
        return self._weight(held) / self._whole

    def _lead(self, name: str) -> float:
        """Positive where it names the first arm, and negative where the second."""
        name = self._as_asked(SIZE.sub("", name))
        mentions = self.question.arms.mentions(Passage(f"{name}:", True, self.document.long_forms))
        held = self.held(name) - _UNTELLING
        fits = [
            max((one.strength for one in mentions if one.arm == arm), default=0)
            + sum(0.1 if one[0].isalpha() else 0.3 for one in sorted(held & own))
            for arm, own in enumerate(self._own)
        ]
        is_withheld = _WITHOUT.match(name) and not any(map(_WITHOUT.match, self.question.arm_texts))
        if is_withheld and fits[0] > fits[1] and self.has_two_arms:
            return fits[1] - fits[0]
        role = self.usual_role(name) if max(fits) < NAMED else None
        return fits[0] - fits[1] if role is None else NAMED * (1 - 2 * role)

    @cached_property
    def has_two_arms(self) -> bool:
        """And no more, as far as the report says."""
        document = self.document
        places = {
            at
            for one in vocabulary("group arm ratio regimen")
            for at in document.places.get(one, ())
        }
        texts = (document.sentences[at].text[:MAX_CHARACTERS] for at in places)
        is_timed = any(map(is_at_baseline, self.question.arm_texts))
        return not (is_timed or any(map(_MORE_ARMS.search, texts)))

    def usual_role(self, name: str) -> int | None:
        """The arm that "the study group" or "controls" must be."""
        role = 1 if _CONTROL_ROLE.search(name) else 0 if _TREATED_ROLE.search(name) else None
        question = self.question
        is_ordered = (
            looks_like_control(question.arm_texts[1]) or question.order_confidence > _SURE_ORDER
        )
        return role if role is not None and is_ordered and self.has_two_arms else None

    def misfit(self, amount: Amount) -> float:
        """A mean is no incidence, and a share no score."""
        is_vague = amount.is_count_alone and not amount.value  # "44 patients" may be any
        return (
            0.1 * is_vague
            + 0.15 * (self.wants_counts and amount.has_sign)
            + 0.1 * (self.wants_means and amount.count is not None)
        )

    def strangers(self, text: str) -> frozenset[str]:
        """Its telling terms that the question lacks."""
        said = self.document.terms_of(without_times(_ASIDE.sub(" ", self._as_asked(text))))
        return frozenset(
            one
            for one in said
            if one not in _UNTELLING and one not in _OF_ANY_OUTCOME and one not in _OF_ANY_FINDING
            if not (len(one) == 1 and one.isalpha()) and "." not in one
            if self._asked.isdisjoint(self.document.expanded([one]))
        )

    def is_partial(self, text: str) -> bool:
        return is_partial(text, self.question)

    def is_other_time(self, text: str) -> bool:
        """Than the question's. Twelve weeks are three months."""
        if is_at_baseline(text) and not self.wants_baseline:
            return True
        said = times_in(text)
        is_near = any(abs(one - asked) <= 0.09 * asked for one in said for asked in self.times)
        return bool(said and self.times) and not is_near
