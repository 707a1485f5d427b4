"""Finding the comparison in a sentence: Algorithm 2 of EBM-Net, and the forms that it misses."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from trialcast.domain.labels import DIRECTION_OF
from trialcast.mining import comparative_words as words
from trialcast.mining.directed_words import directed_words
from trialcast.mining.giveaways import without_asides
from trialcast.text.numbers import p_values, significance
from trialcast.text.patterns import Cued, letters_of

MAX_SENTENCE_CHARACTERS = 1_500

Span = tuple[int, int]


class Dropped(StrEnum):
    """Why a sentence gives no example."""

    BACKGROUND = "background"
    TABLE_ROW = "table_row"
    TOO_LONG = "too_long"
    NO_COMPARISON = "no_comparison"
    NOT_BETWEEN_ARMS = "not_between_arms"
    MIXED_DIRECTIONS = "mixed_directions"
    NOT_A_FINDING = "not_a_finding"
    NOT_SIGNIFICANT = "not_significant"
    REPEATED = "repeated"


_NO_COMPARISON = Dropped.NO_COMPARISON  # reading a member is slow enough to matter once a sentence


@dataclass(frozen=True, slots=True)
class Comparison:
    text: str  # the sentence without its asides, the reference arm last
    label: str
    spans: tuple[Span, ...]  # the phrases of `text` that state the result


_ADJECTIVES = words.ADJECTIVES | words.ADDED_ADJECTIVES
_DIRECTED = _ADJECTIVES | words.CHANGES
_CUES = frozenset(_DIRECTED) | words.EQUALITY_WORDS
_NEEDED_WORDS = frozenset(
    "relative versus vs over ratio hr rr no not never failed without t similar similarly "
    "equivalent equally identical same".split()
)
_DEGREE = (
    r"(?:(?!only|daily|weekly|monthly|elderly|family|early|anomaly|supply|\w*megaly)[a-z]{2,20}ly"
    r"|much|far|even|somewhat|(?:non-?|in)?significant|statistical|marked|substantial|slight"
    r"|modest|small|large|(?:[\d.]+|two|three|four|five|ten)[- ]?(?:fold|times)|twice|[\d.]+ ?%)"
)
_DEGREE_BEFORE = re.compile(rf"(?:(?<![\w-]){_DEGREE},? (?:and |but )?){{1,4}}$")
_DEGREE_ENDINGS = tuple(
    f"{ending} "
    for ending in "ly much far even somewhat significant statistical marked substantial slight "
    "modest small large fold times twice % , and but".split()
)
_DEGREE_AFTER = re.compile(r"(?: statistically)? (?:significantly|markedly|substantially|slightly)")
_NEGATION_BEFORE = Cued(
    r"(?:\b(?:(?:did|does|do) not|not|no|never|failed to|without(?: an?| any)?)|\b\w+n['’]t) "
    r"(?:(?:associated with|result in|lead to|show|have|produce|cause|experience) "
    r"(?:an? |any )?)?$",
    ("no ", "not ", "never ", "failed to ", "without ", "n't ", "n’t "),
)
_LINK = Cued(
    r"\b(?:than|(?:as |when |if )?compared (?:with|to)|in comparison (?:with|to)|relative to"
    r"|versus|vs\b\.?|(?<=(?:supe|infe)rior )to(?! [\d.]+ ?%)"
    r"|over(?= (?:the )?(?:placebo|control)))"
    r"(?![\w-])",
    ("than", "compar", "relative to", "versus", "vs", "rior to", "over "),
)
_FRONTED_REFERENCE = re.compile(
    r"(?P<lead>[^,]{1,40}, )?(?P<link>(?:as |when )?compared (?:with|to)|in comparison (?:with|to)"
    r"|relative to) (?P<arm>[^,]{1,150}), (?P<rest>.+?)\.?$",
    re.IGNORECASE,
)
_AMOUNT = (
    r"(?:about |approximately |or equal to )?(?:[-+<>≤≥$£€]?\.?\d|(?:half|once|twice|doubled?"
    r"|tripled?|one|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|thirty|fifty"
    r"|an? (?:third|quarter|half|year|month|week|day|decade|hour|hundred|thousand))\b)"
)
_THRESHOLD = re.compile(
    rf"\b(?:rather than|other than|(?:{'|'.join(_ADJECTIVES)}) than (?={_AMOUNT})"
    r"(?![\d.]+ ?(?:mg|[µμu]g|mcg|g|iu)\b(?!/[dm]?l)))"
)
_NOT_AN_ARM = re.compile(
    r" (?:(?:that|those|values?|levels?|at|in|the|their|its|was|were|we|had|been|of|to|with"
    r"|reported|observed|found|seen|described|findings?|results?|originally) ){0,6}"
    r"(?:baseline|before|pre-?(?:treatment|test|operative|intervention)|expected|anticipated"
    r"|predicted|previous|earlier stud|other stud|ever\b|usual\.|normal\.|chance|initial)"
)
_WITHIN_ARMS = re.compile(
    r"\b(?:both|all|each|either) (?:\w+ ){0,2}(?:groups?|arms?|treatments?|drugs|regimens|agents)\b"
    r"|^both\b|\bbaseline\b|\bover time\b|\bfrom (?:[\d.]|t\d|pre|week|day)"
    r"|\bwithin[- ]group|\bcorrelat|\bpredict"
)
_BETWEEN_ARM_FIGURES = Cued(
    r"\b(?:vs|versus|ratio|relative risk|HR|RR|OR)\b", ("vs", "versus", "ratio", " risk", "R")
)
_NAMES_AN_ARM = re.compile(r"\b(?:group|arm|with|by|receiv\w+|treated|taking|given|assigned)\b")
_NOT_A_FINDING = re.compile(
    r"\b(?:whether|hypothesi[sz]\w*|aim(?:s|ed)?|objective (?:was|of)|purpose|to (?:determine|test"
    r"|detect|compare|evaluate|assess|investigate|examine)|sample size|(?:we|was|were) (?:assum"
    r"|expect)\w+|would|might|may|could(?! be (?:found|detected|observed|seen|demonstrated|shown))"
    r"|should|will|indicat(?:e|es|ing) (?:better|worse|greater|more)|if(?! compared))\b|\?$"
)
_HEDGE = Cued(
    r"\b(?:not (?:\w+ ){0,2}significan|non-?significan|insignifican|trend|tend(?:ed|ency)"
    r"|numerically|failed to reach|no (?:statistical )?significan|ns\b)",
    ("significan", "trend", "tend", "numerically", "failed to reach", "ns"),
)
_NEITHER = Cued(r"\b(?:neither|nor|none)\b", ("neither", "nor", "none"))
_SURELY = r"(?:(?:statistical(?:ly)?|significant(?:ly)?|clinically|\w+ly|any|an?|other) ){0,3}"
_NO_DIFFERENCE = Cued(
    rf"\bno {_SURELY}(?:[\w-]+ ){{0,2}}?differences?\b"
    rf"|(?:\b(?:(?:did|does|do) not|failed to)|\b\w+n['’]t) {_SURELY}(?:differ\b"
    rf"|(?:show|find|reveal|observe|detect|demonstrate) {_SURELY}differences?\b)(?: significantly)?"
    rf"|\b(?:not|no) {_SURELY}different\b"
    rf"|\b(?:not|without) {_SURELY}differences?\b",
    ["no ", "not ", "failed to ", "n't ", "n’t ", "without "],
)
_NO_EFFECT = Cued(
    rf"\bno {_SURELY}effect\b|\b(?:(?:did|does) )?not {_SURELY}(?:affect|alter|influence)(?:ed)?\b",
    ("no ", "not "),
)
_DIFFERENCE_NOT_SIGNIFICANT = Cued(
    r"\bdifferences?\b.{0,150}?\b(?P<verdict>(?:not (?:statistically )?|non-?|in)significant)\b",
    ["significant"],
)
_SIMILAR = Cued(
    r"\b(?:(?:very|\w+ly) )?(?:similar(?:ly(?!,))?|comparable|equivalent(?! (?:of|dose))"
    r"|equally|identical|the same(?= (?:in|for|as|between|with) ))\b",
    ("similar", "comparable", "equivalent", "equally", "identical", "the same"),
)
_PAPERS_SIMILAR = Cued(r"\b(?:(?:very|\w+ly) )?similar\b", ["similar"])
_OTHER_WORK = re.compile(
    r"\b(?:stud(?:y|ies)(?! (?:group|arm|drug|period|treatment))|reports?|literature|et al"
    r"|(?:results?|findings?|trends?|patterns?) (?:was|were|is|are|have|has)|reported (?:by|in))\b"
)
_BETWEEN = re.compile(r"\bbetween\b(?: (?P<first>[^,;:]{1,120}?) (?P<and>and)\b)?")
_UNNAMED_ARMS = re.compile(r"(?:the )?(?:two |three |\d )?(?:\w+ )?(?:groups|arms|treatments)\b")
_EQUALITY_LINK = re.compile(r" (?:to|with|from|as)\b")
_BOTH_ARMS = re.compile(
    r"\b(?:groups?|arms?|between|among|across|both|treatments|regimens|placebo|controls?)\b"
    r"|\b(?:with|in|for) [^,;]{1,60} and\b"
)


def find_comparison(sentence: str, *, strict: bool = False) -> Comparison | Dropped:
    """`strict` keeps to the paper's forms: `than`, `no difference` and `similar`."""
    if len(sentence) > MAX_SENTENCE_CHARACTERS:
        return Dropped.TOO_LONG
    letters = letters_of(sentence).decode()
    cues = _CUES.intersection(said := letters.split())
    if not cues or not _may_compare(sentence, letters, said):
        return _NO_COMPARISON
    text = without_asides(sentence)
    lowered = _lowered(text)
    if not strict and ("compar" in lowered or "relative to" in lowered):
        text = _with_reference_last(text)
        lowered = _lowered(text)
    found = _Reading(sentence, lowered, cues, strict).comparison()
    if isinstance(found, Dropped):
        return found
    if _NOT_A_FINDING.search(lowered):
        return Dropped.NOT_A_FINDING
    label, spans = found
    return Comparison(text, label, tuple(sorted(spans)))


def _may_compare(sentence: str, letters: str, said: list[str]) -> bool:
    """A comparison needs a link to an arm, a test, a negation or a word of likeness."""
    return (
        not _NEEDED_WORDS.isdisjoint(said)
        or ("than" in letters or "compar" in letters)
        or ("significant" in letters or "rior " in letters)
        or ("OR" in sentence or "İ" in sentence)
        or bool(p_values(sentence))
    )


def _lowered(text: str) -> str:
    return text.replace("İ", "I").lower()  # the one letter whose small form would shift offsets


def _cues_in(text: str) -> frozenset[str]:
    return _CUES.intersection(letters_of(text).decode().split())


def _with_reference_last(text: str) -> str:
    """ "Compared with B, A was lower" becomes "A was lower compared with B"."""
    if ", " not in text or not (fronted := _FRONTED_REFERENCE.match(text)):
        return text
    lead = fronted["lead"] or ""
    if _cues_in(lead):
        return text
    return f"{lead}{fronted['rest']} {fronted['link'].lower()} {fronted['arm']}."


class _Phrase(NamedTuple):
    label: str
    span: Span
    negated: bool = False


class _Reading:
    """The comparative phrases of one sentence, and what they add up to."""

    def __init__(self, sentence: str, text: str, cues: frozenset[str], strict: bool) -> None:
        self.sentence, self.cues, self.strict = sentence, cues, strict
        # Blanking "more than half" keeps the offsets and hides both of its words.
        self.text = _THRESHOLD.sub(lambda m: "_" * len(m[0]), text) if " than" in text else text
        self.has_threshold = self.text != text
        self.links: list[Span] = []
        self.other_links = 0
        self._verdicts: list[bool] | None = None
        for link in _LINK.matches(self.text):
            if strict and link[0] != "than":
                continue
            if _NOT_AN_ARM.match(self.text, link.end()):
                self.other_links += 1
            else:
                self.links.append(link.span())

    def comparison(self) -> tuple[str, list[Span]] | Dropped:
        directed, equal = self._directed_phrases(), self._equal_phrases()
        if self.strict and self.links:
            equal = []
        elif self.strict:
            directed = []
        if equal:
            # In "similar reductions", the reduction is the thing compared.
            stated = [p for p in directed if self._is_stated(p) and not p.negated]
            return Dropped.MIXED_DIRECTIONS if stated else self._equality(equal)
        if directed:
            return self._inequality(directed)
        return Dropped.NOT_BETWEEN_ARMS if self.has_threshold else Dropped.NO_COMPARISON

    def _tests(self) -> list[bool]:
        if self._verdicts is None:
            self._verdicts = significance(self.sentence)
        return self._verdicts

    def _is_stated(self, phrase: _Phrase) -> bool:
        wording = self.text[slice(*phrase.span)]
        return "significantly" in wording or wording.split()[-1] in _ADJECTIVES

    def _directed_phrases(self) -> list[_Phrase]:
        known = words.ADJECTIVES if self.strict else _DIRECTED
        if self.cues <= words.EQUALITY_WORDS:
            return []
        found = directed_words(self.text, self.cues, known)
        return [self._widened(word, known[word[0]]) for word in found]

    def _widened(self, word: re.Match[str], label: str) -> _Phrase:
        start, end = word.span()
        if self.text.endswith(_DEGREE_ENDINGS, 0, start) and (
            degree := _DEGREE_BEFORE.search(self.text, max(start - 70, 0), start)
        ):
            start = degree.start()
        if degree := _DEGREE_AFTER.match(self.text, end):
            end = degree.end()
        if negation := _NEGATION_BEFORE.search_between(self.text, start - 40, start):
            return _Phrase("NODIFF", (negation.start(), end), negated=True)
        return _Phrase(label, (start, end))

    def _equal_phrases(self) -> list[_Phrase]:
        if self.cues.isdisjoint(words.EQUALITY_WORDS):
            return []
        differs = "differ" in self.text
        spans = [m.span() for m in _NO_DIFFERENCE.matches(self.text)] if differs else []
        if not self.strict:
            spans += [m.span() for m in _NO_EFFECT.matches(self.text)]
            if differs and not spans and (match := _DIFFERENCE_NOT_SIGNIFICANT.search(self.text)):
                spans = [match.span("verdict")]
        similar = (_PAPERS_SIMILAR if self.strict else _SIMILAR).matches(self.text)
        return [_Phrase("NODIFF", span) for span in spans] + [
            _Phrase("SIMILAR", m.span(), self.text.endswith("not ", 0, m.start())) for m in similar
        ]

    def _inequality(self, phrases: list[_Phrase]) -> tuple[str, list[Span]] | Dropped:
        if len({DIRECTION_OF[phrase.label] for phrase in phrases}) > 1:
            return Dropped.MIXED_DIRECTIONS
        first = phrases[0]
        links = [link for link in self.links if link[0] >= first.span[1]]
        if not links and not self.strict:
            # "With A versus B, pain was lower" also names the reference arm second.
            links = [link for link in self.links if self.text[link[0]] == "v"]
        if not links and not self._implies_a_reference(first):
            return Dropped.NOT_BETWEEN_ARMS
        if not first.negated:
            tests = self._tests()
            if _HEDGE.search(self.text) or (tests and not any(tests)):
                return Dropped.NOT_SIGNIFICANT
            if _NEITHER.search(self.text[: first.span[0]]):
                return Dropped.NOT_SIGNIFICANT
        # The paper's word is the one that "than" completes.
        central = max(
            (p for p in phrases if links and p.span[1] <= links[0][0]),
            key=lambda phrase: phrase.span,
            default=first,
        )
        return central.label, [phrase.span for phrase in phrases] + links

    def _implies_a_reference(self, phrase: _Phrase) -> bool:
        """ "Aspirin significantly reduced mortality" leaves the control arm unsaid."""
        if self.strict or self.other_links:
            return False
        start, end = phrase.span
        wording, before, after = self.text[start:end], self.text[:start], self.text[end:]
        tested = "significant" in wording or _BETWEEN_ARM_FIGURES.search(self.sentence)
        if not (tested or phrase.negated or any(self._tests())):
            return False
        acts_on_outcome = (
            wording.split()[-1] in words.CHANGES
            and re.search(r"(?<!\bwas)(?<!\bwere)(?<!\bis)(?<!\bare)(?<!\bbeen) $", before)
            and re.match(r" (?!in |by |from |to |after |with |during |at |over |and )\w", after)
        )
        names_an_arm = acts_on_outcome or _NAMES_AN_ARM.search(self.text)
        return bool(names_an_arm) and not _WITHIN_ARMS.search(self.text)

    def _equality(self, phrases: list[_Phrase]) -> tuple[str, list[Span]] | Dropped:
        first = min(phrases, key=lambda phrase: phrase.span)
        if any(phrase.negated for phrase in phrases):
            return Dropped.NO_COMPARISON
        if self.other_links or (first.label == "SIMILAR" and _OTHER_WORK.search(self.text)):
            return Dropped.NOT_BETWEEN_ARMS
        spans = [phrase.span for phrase in phrases] + self.links
        link = _EQUALITY_LINK.match(self.text, first.span[1])
        if link and _NOT_AN_ARM.match(self.text, link.end()):
            return Dropped.NOT_BETWEEN_ARMS
        if link and not self.text.startswith((" with respect", " with regard"), link.start()):
            spans.append(link.span())
        elif between := _BETWEEN.search(self.text):
            spans.append((between.start(), between.start() + len("between")))
            if between["and"] and not _UNNAMED_ARMS.match(between["first"]):
                spans.append(between.span("and"))
        elif first.label == "SIMILAR" and not (self.links or _BOTH_ARMS.search(self.text)):
            return Dropped.NOT_BETWEEN_ARMS
        if (tests := self._tests()) and all(tests):
            return Dropped.MIXED_DIRECTIONS
        return first.label, spans
