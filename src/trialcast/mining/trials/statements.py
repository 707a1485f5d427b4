"""The outcome of a clause whose arms are marked, and which way its words say that it went."""

import re
from dataclasses import dataclass, replace

from trialcast.domain.labels import DIRECTION_OF, Direction
from trialcast.mining.comparative_words import ADDED_ADJECTIVES, ADJECTIVES, CHANGES
from trialcast.mining.trials.asides import ASIDE
from trialcast.mining.trials.design import PEOPLE
from trialcast.mining.trials.mentions import ARM
from trialcast.text.lexicon import lexicon
from trialcast.text.numbers import SIGNED
from trialcast.text.patterns import Caseless, folded
from trialcast.text.tokens import vocabulary

_MOST_WORDS = 25

_ADJECTIVES = {
    word: label
    for word, label in (ADJECTIVES | ADDED_ADJECTIVES).items()
    if label not in ("OLDER", "YOUNGER", "FURTHER")
}
_LABELS = _ADJECTIVES | CHANGES
_ADJ = rf"(?P<word>{'|'.join(_ADJECTIVES)})\b"
_CHANGED_WORDS = [word for word in CHANGES if word.endswith(("ed", "fell", "rose"))]
_CHANGED = rf"(?P<word>{'|'.join(_CHANGED_WORDS)})\b"
_CHANGES = (
    rf"(?P<word>{'|'.join(word for word in CHANGES if not re.search('tions?$|ments?$', word))})\b"
)
_VERY = (
    r"(?:(?:(?!only|daily|weekly|early)\w+ly|also|much|all|both|significant|statistical|marked"
    r"|[\d.]+(?:%|[- ]fold| times| points| \w+s)) (?:and )?){0,4}"
)
_WAS = r"(?:was|were|is|are|remained)(?: found to be)?"
_HAD = (
    r"(?:also )?(?:had|showed|experienced|reported|produced|resulted in|led to|achieved"
    r"|demonstrated"
    r"|(?:was|were) associated with|exhibited|caused|induced|provided|required|needed|used|yielded)"
)
_SEEN = (
    r"(?:(?:was|were) (?:also )?(?:observed|seen|found|noted|detected|reported|shown|evident"
    r"|achieved|recorded)|occurred)"
)
_THERE = r"(?:there (?:was|were|is|are)(?: also)?|we (?:found|observed|noted|detected|saw))"
_ABOUT = r"(?:in terms of|with (?:respect|regard) to|regarding|in|for|on)"
_GROUPS = r"(?:the |both )?(?:two |2 )?(?:treatment |study )?(?:groups|arms|treatments)"
_BOTH = rf"(?:{_GROUPS}|{ARM} and {ARM}|{ARM})"
_DIFFERENCE = rf"{_VERY}(?:[\w-]+ )?differences?"
_O = r"(?P<outcome>.+?)"
_REST = r"(?P<outcome>.+)"


def _shapes(*patterns: str | Caseless) -> list[re.Pattern[str] | Caseless]:
    return [re.compile(one, re.I) if isinstance(one, str) else one for one in patterns]


_EQUAL = _shapes(
    rf"(?:{_THERE} |{_BOTH} {_HAD} )?no {_DIFFERENCE}(?: {_SEEN})? {_ABOUT} {_REST}",
    rf"{_BOTH} (?:did not {_VERY}differ(?: significantly)?|{_WAS} {_VERY}(?:similar|comparable"
    rf"|not {_VERY}different)) {_ABOUT} {_REST}",
    rf"{_BOTH} {_HAD} (?:an? )?(?:similar|comparable|no {_VERY}effect on) {_REST}",
    rf"{ARM} (?:did not|failed to) {_VERY}(?:{_CHANGES}|affect|alter|change|lower|influence)"
    rf" {_REST}",
    rf"{ARM} (?:was not associated with|did not (?:result in|lead to)) (?:an? |any )?{_VERY}"
    rf"(?:{_ADJ}|\w+ in|\w+ed) {_REST}",
    rf"{ARM} {_WAS} (?:not|no) {_VERY}(?:superior|better|more effective) (?:{_ABOUT}|at) {_REST}",
    rf"(?:the )?{_DIFFERENCE} in {_O} (?:{_WAS} not {_VERY}significant|did not reach)",
    Caseless(
        rf"{_O} (?:did not {_VERY}differ|(?:{_WAS}|occurred at) {_VERY}(?:similar|comparable"
        rf"|the same)|showed no {_DIFFERENCE}"
        rf"|{_WAS} (?:not|no) {_VERY}(?:different|affected|{'|'.join(_LABELS)})\b)",
        (" no ", " not ", "similar", "comparable", "the same"),
    ),
)
_UNEQUAL = _shapes(
    rf"{ARM} {_WAS} {_VERY}(?P<word>more|less) likely to (?:have |be |experience |report |develop "
    rf"|achieve )?{_REST}",
    rf"{ARM} {_WAS} {_VERY}(?P<word>superior|inferior|better|(?:more|less)(?= effective))"
    rf"(?P<good> effective)? (?:{_ABOUT}|at) {_REST}",
    rf"(?:an? )?{_VERY}(?:{_ADJ} (?:(?:proportion|percentage|number)s? of )?)(?:{PEOPLE}|{ARM}) "
    rf"(?:{_HAD} |developed |were |reached )?{_REST}",
    rf"(?:{ARM} {_HAD}|{_THERE}) (?:an? )?{_VERY}{_ADJ} {_REST}",
    rf"(?:an? )?{_VERY}{_ADJ} {_O} {_SEEN}",
    Caseless(
        rf"{_O} (?:{_SEEN}|developed) (?:in )?{_VERY}(?P<word>more|less|fewer) (?:often|frequently"
        rf"|commonly|{PEOPLE})",
        ("more ", "less ", "fewer "),
    ),
    Caseless(
        rf"{_O} (?:{_WAS} )?{_VERY}{_CHANGED} {_VERY}(?:to a |by a )?{_VERY}(?P<extent>more|less"
        r"|greater|lesser)\b",
        ("more", "less", "greater"),
    ),
    rf"{_O} {_WAS} {_VERY}{_ADJ}(?! than \d| likely| (?:reduced|decreased|increased|improved"
    r"|pronounced"
    r"|marked))",
)
# Without a named reference, these may tell of a change within one arm.
_CHANGE = _shapes(
    rf"{ARM} {_VERY}{_CHANGES} (?!(?:in|by|from|to|with|at|after|more|less)\b){_REST}",
    rf"(?:{ARM} {_HAD}|{_THERE}) (?:an? )?{_VERY}(?:relative )?(?:(?P<word>reduction|decrease"
    r"|increase|improvement)s? (?:in|of)|(?P<verb>reduced|decreased|increased|improved"
    rf"|prolonged)) {_REST}",
    Caseless(
        rf"{_O} (?:{_WAS} )?{_VERY}{_CHANGED}(?! (?:by |from )?{SIGNED}.* {SIGNED})", _CHANGED_WORDS
    ),
)
_NUMERIC = _shapes(
    r"(?:the )?(?:[\w-]+ ){0,4}?(?:(?:hazard|odds|risk|rate) ratio|relative risk|difference|HR"
    rf"|OR|RR) (?:for|of|in) {_O},? (?:was|were) {SIGNED}",
    rf"{_O} (?:(?:had )?(?:{_SEEN}|developed) (?:in|by)|was|were|averaged|(?P<word>decreased"
    rf"|increased|fell|rose|improved|declined)(?: by)?) (?:a mean of )?{SIGNED}",
    rf"(?:a total of )?{SIGNED}.* (?:{_HAD}|developed|reached|(?=died)) ?{_REST}",
)
_LINK = (
    r"(?:than|(?:as |when )?compared (?:with|to)|in comparison (?:with|to)|relative to|versus|vs\.?"
    r"|over|(?:(?<=rior )|(?<=similar ))to|(?<=differ )from|(?<=different )from)"
)
_IN = r"(?:in|with|for|among|after|on|by|during|following|under)"
_REFERENCE = Caseless(
    rf",? ?\b{_LINK} (?:(?:{_IN}|that|those|did|was|were|it|{PEOPLE}) ){{0,4}}({ARM})(?: did\b)?"
    r"(?:,(?= ))?",
    ("than ", "compar", "relative ", "versus ", "vs", "over ", "rior ", "similar ", "differ"),
)
_OTHER_REFERENCE = Caseless(
    rf"\b(?:than|compar(?:ed|ison) (?:with|to)|relative to) (?!{SIGNED}|{ASIDE})",
    ("than ", "compar", "relative "),
)
_ALSO_A_REFERENCE = re.compile(
    rf"(?: {ASIDE})? (?:or|and) (?:with )?{ARM}(?! {_HAD}| {_WAS}| {_VERY}\w+ed)"
)
_WHERE = re.compile(
    rf" ?\b(?:(?:{_IN}|between|of) (?:both )?{ARM}(?: {ASIDE})?(?: and (?:{_IN} )?{ARM})?"
    rf"|(?:between|among|across) {_GROUPS})| between-groups?",
    re.I,
)
_LEAD_IN = re.compile(
    r"^(?:[, ]+|(?:and|but|results?:) |(?:the )?(?:results|analys[ie]s|study) \w+ed that "
    r"|(?:however|moreover|furthermore|likewise|overall|also|\w+ly|(?:in|at|after|during|over|by|on"
    r"|within|from)\b[^,]{1,70}), "
    r"|(?:at|after|by) (?:[\w-]+ ){0,2}?(?:weeks?|months?|years?|days?)(?: \d+)? )+",
    re.I,
)
_OUTCOME_LEAD = re.compile(
    r"^(?:(?:the|an?|both|either|their|also|overall(?! surv| resp)|significant(?:ly)?|frequent) )+",
    re.I,
)
_OUTCOME_TAIL = re.compile(
    rf"(?: ?{ASIDE}|[;:]| {_SEEN}| by (?:about |a mean of |an average of )?{SIGNED}| from {SIGNED}"
    r"|,? (?:with an?|but|which|as well as|resulting|although|when|and (?:a|had|was|were"
    r"|\w+ed))\b"
    r"|,? (?:[Pp] ?[<=>]|hazard ratio|odds ratio|relative risk)|(?:,| and) (?:an? )?"
    rf"(?:{'|'.join(_ADJECTIVES)}) |, {SIGNED}| significantly| more$|,? to an?$| also$| (?:in|for) "
    r"(?:both"
    r"|either|all|the two) ).*"
)
# A phrase with an arm, a verb or a loose end was cut in the wrong place.
_NO_OUTCOME = re.compile(
    rf"{ARM}|\b(?:was|were|is|are|had|has|did|we|there|these|this|that|they|it|those|who|groups?"
    r"|arms?|placebo|than|versus|vs|compared|differences?|results?|neither|no|not|other|only|any of"
    r"|(?<!from )baseline|trend|pre-?(?:operative|treatment)|while|whereas|included|among"
    r"|and (?:in|de)creases?|characteristics"
    r"|demographics?"
    r"|age|sex|population|analysis|effects? of|efficacy of|respectively|showed|ratio (?:for|of))\b"
    rf"|^(?:{PEOPLE}|in|at|as|of|for|with|to|on|and|when|although|while)\b|\b(?:of|the|and|in)$",
    re.I,
)
_NAMES_NO_MEASURE = vocabulary(
    "mean median percentage proportion number rate score change baseline week month day year last "
    "first patients participants benefit fall rise reduction increase decrease improvement effect "
    "effectiveness efficacy advantage outcome overall follow up time period duration during after "
    "treatment end point average value level corresponding"
)
_MOVES = re.compile(
    r"^(?:(?:mean|median|average|percent(?:age)?|absolute|relative|adjusted) )*"
    r"(?:(?P<noun>reduction|decrease|decline|fall|drop|increase|rise|improvement)s?"
    r"(?: from baseline)? (?:in|of|on)|(?P<verb>reducing|lowering|preventing|decreasing|relieving"
    r"|increasing|improving)) (?:the )?",
    re.I,
)
_TESTED_IN_AN_ASIDE = re.compile(rf"(significant(?:ly)?) {ASIDE}(?= \w)")
_UNCHANGED = re.compile(rf"\bnot {_VERY}(?:{_CHANGES}|change|alter|affect)")
_TIME = re.compile(r"\b(?:time|duration|onset|latency|stay)\b", re.I)


@dataclass(frozen=True, slots=True)
class Statement:
    outcome: str
    sign: int | None  # in the arm spoken of: 0 for no difference; None if only numbers can tell
    reference: str = ""  # the mark of the arm that the other is set against, if the words say
    may_be_within: bool = False
    scale: int = 1  # -1 where the numbers are of a fall in the outcome


def statement_of(clause: str) -> Statement | None:
    reference = _REFERENCE.search(clause)
    text = _TESTED_IN_AN_ASIDE.sub(r"\1", _REFERENCE.sub("", clause) if reference else clause)
    if _OTHER_REFERENCE.search(text) or (
        reference and _ALSO_A_REFERENCE.match(clause, reference.end())
    ):
        return None
    text = _LEAD_IN.sub("", " ".join(_WHERE.sub("", text).split())).rstrip(".")
    text = re.sub(rf"^({ARM}),? (?:{ASIDE} )?", r"\1 ", text)
    for shapes in (_EQUAL, _UNEQUAL, _CHANGE, _NUMERIC):
        if not (found := next(filter(None, (shape.match(text) for shape in shapes)), None)):
            continue
        parts = found.groupdict("")
        if ";" in found[0][: found.end("outcome")] and found.end("outcome") < len(found[0]):
            continue  # the verb is another clause's
        outcome = _OUTCOME_LEAD.sub("", _OUTCOME_TAIL.sub("", parts["outcome"])).strip(" ,")
        names_one = any(one[0].isalpha() for one in vocabulary(outcome) - _NAMES_NO_MEASURE)
        if not names_one or _NO_OUTCOME.search(outcome) or len(outcome.split()) > _MOST_WORDS:
            continue
        outcome = re.sub(r"^(?:obtained|attained|achieved) ", "", outcome)
        outcome = "death" if outcome.split()[0] in ("died", "die") else outcome
        word = folded(parts.get("word") or parts.get("verb", ""))
        stated = Statement(outcome, None, reference[1] if reference else "", shapes is _CHANGE)
        if shapes is _EQUAL:
            unchanged = bool(_UNCHANGED.search(found[0]))
            return _of_the_measure(replace(stated, sign=0, may_be_within=unchanged))
        if shapes is _NUMERIC:
            return _of_the_measure(_moved(stated, _LABELS[word]) if word else stated)
        label = {"more": "BETTER", "less": "WORSE"}[word] if parts.get("good") else _LABELS[word]
        is_less = folded(parts.get("extent", "")).startswith("less")
        return _directed(stated, label, -1 if is_less else 1)
    return None


def _sign(label: str) -> int:
    return 1 if DIRECTION_OF[label] is Direction.HIGHER else -1


def _directed(stated: Statement, label: str, extent: int) -> Statement | None:
    sign, outcome = _sign(label) * extent, stated.outcome
    if label in ("BETTER", "WORSE"):
        stated = replace(stated, sign=sign)
        return _of_the_measure(stated) if _MOVES.match(outcome) else _moved(stated, "BETTER")
    if label in ("FASTER", "SLOWER", "EARLIER", "LATER"):
        if label in ("FASTER", "SLOWER") and not _TIME.search(outcome):
            return _of_the_measure(replace(stated, sign=sign))
        sign *= -1 if label in ("FASTER", "SLOWER") else 1
        outcome = outcome if _TIME.search(outcome) else f"time to {outcome}"
    if re.search(r"\bchanges?\b", outcome, re.I) and label not in ("LOWER", "HIGHER"):
        return replace(stated, sign=None)  # a greater change may be a fall or a rise
    return _of_the_measure(replace(stated, outcome=outcome, sign=sign))


def _of_the_measure(stated: Statement) -> Statement:
    """A greater reduction in pain is lower pain."""
    if not (found := _MOVES.match(stated.outcome)):
        return stated
    word = folded(found["noun"] or found["verb"])
    label = (
        "BETTER"
        if word.startswith("improv")
        else "HIGHER"
        if word.startswith(("incr", "rise"))
        else "LOWER"
    )
    return _moved(replace(stated, outcome=stated.outcome[found.end() :]), label)


def _moved(stated: Statement, label: str) -> Statement:
    """Restates what was said of a fall, a rise or an improvement in the outcome."""
    turn = _sign(label)
    if label == "BETTER":
        good = lexicon().outcomes.good_direction(stated.outcome)
        if good is None:
            return (
                stated
                if stated.sign == 0
                else replace(stated, outcome=f"improvement in {stated.outcome}", scale=0)
            )
        turn = 1 if good is Direction.HIGHER else -1
    return replace(stated, sign=stated.sign and stated.sign * turn, scale=turn)
