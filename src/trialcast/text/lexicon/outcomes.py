"""What an outcome measures, and which way a trial hopes that it will go."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from trialcast.domain.labels import Direction
from trialcast.text.lexicon.phrases import Phrases
from trialcast.text.lexicon.word_order import WordOrder
from trialcast.text.patterns import Caseless
from trialcast.text.tokens import Words, words

DECOY = "other"

_OUTCOMES_REMEMBERED = 512
_WANTED = {"good": 1, "bad": -1, "harm": -1}
_LEANS = {"vague_good": 1, "vague_bad": -1}
_TURNS = frozenset({"gain", "worse", "fall", "lack", "wait", "below"})
_RULES = "gain", "fall", "below"
_PREPOSITIONS = frozenset("of in at on during after with for from by due among following".split())
# These end the words that name the measure. After a setting, a measure is only the circumstance.
_SETTINGS = frozenset(
    "in at on during after among following without before despite while about".split()
)
_LINKS = _PREPOSITIONS | _SETTINGS | set("a an and or to as using per than when that who".split())
_ASIDE = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_WHEN = r"\s*=?\s*[\d.]+[\s-]*(?:h|d|w|y|mo|hours?|days?|weeks?|wks?|months?|years?|min\w*)\b"
_BELOW = Caseless(
    rf"(?:\bof\s+)?(?:[<≤]|\b(?:less|lower|fewer) than|\bbelow|\bunder(?= \d))(?!{_WHEN})",
    ("<", "≤", " than", "below", "under "),
)
_TAG = re.compile(r"</?[a-z]{1,6}>")  # pasted markup, whose "<" is no limit
_ZERO = Caseless(r"\b(?:of|grade)\W+(?:0|zero)\b(?![.-]|\s*to)", ("0", "zero"))
_COUNT = re.compile(
    r"\b(?:number|percent\w*|proportion) of .{0,40}?(?:participants|subjects|patients)\b", re.I
)
# In these scales' names the word says nothing of direction.
_RATED_IMPROVEMENT = Caseless(
    r"((?:impression|cgi|pgi|clinical global)[^,;]{0,20}?)improvement", ["improvement"]
)
# With nothing more exact, these speak of whatever illness the treatment is for.
_ILLNESS = re.compile(
    r"\b(?:symptom|respon[sd]|recover|improve|relie|resol|better|success|illness)"
)
_BREAK = re.compile(r"[,;:/]|\.\s|\s[-–]\s")


class Outcome(NamedTuple):
    hope: int  # 1 if it is wanted higher, -1 if lower, 0 if unknown
    measures: dict[str, int]  # 1 if the outcome rises with the measure, -1 as "pain relief" does
    is_harm: bool  # whether it is the sort of thing that treatments cause


class _Part(NamedTuple):
    kind: str | None
    said: Sequence[str]
    wanted: int = 0
    measure: str = ""


class Outcomes:
    def __init__(self, tables: Mapping[str, Mapping[str, Any]]) -> None:
        self._remembered = lru_cache(_OUTCOMES_REMEMBERED)(self._for_anyone)
        self._kinds = Phrases(tables["outcomes"])
        self._measures = Phrases(tables["measures"])
        self._scales = Phrases(tables.get("scales", {}))
        self._order = WordOrder(self._measures, tables.get("alike_outcomes", {}))
        self._general, self._ruling = (
            tables.get("ranks", {}).get(rank, "").split() for rank in ("general", "ruling")
        )
        self._opposites = tables["opposites"]
        wanted = tables.get("wanted", {"either": " ".join(tables["measures"])})
        self._wanted = {name: way for way, names in wanted.items() for name in names.split()}
        self._turned = {
            measure: Phrases({measure: people})
            for measure, people in tables.get("turned", {}).items()
        }

    def kinds(self, outcome: Words) -> list[str]:
        return self._kinds.kinds(outcome)

    def head_kinds(self, outcome: Words) -> list[str]:
        """Without what only qualifies the measure: "pain" of "pain on walking"."""
        kinds: list[str] = []
        for kind, named in self._kinds.split(outcome):
            if kind:
                kinds.append(kind)
            elif named[0] in _PREPOSITIONS and not _WANTED.keys().isdisjoint(kinds):
                break
        return kinds

    def measures(self, outcome: Words) -> dict[str, int]:
        """As `read` finds them, which also sees marks such as "<"."""
        return self._read(outcome, self._scales.kinds(outcome)).measures

    def good_direction(self, outcome: str, population: str = "") -> Direction | None:
        return {1: Direction.HIGHER, -1: Direction.LOWER}.get(self.read(outcome, population).hope)

    def read(self, outcome: str, population: str = "") -> Outcome:
        found = self._remembered(outcome)
        for measure in list(found.measures)[:1]:
            if (people := self._turned.get(measure)) and people.kinds(words(population)):
                return found._replace(hope=-found.hope)
        return found

    def _for_anyone(self, outcome: str) -> Outcome:
        outcome = _TAG.sub("", outcome)
        scales, count = self._scales.kinds(words(outcome)), _COUNT.search(outcome)
        counted = outcome[count.end() :] if count else outcome
        found = self._read(_in_order(counted), scales, is_count=bool(count))
        # The registry adds the row of a table after a colon: "Lipids at Week 12: HDL".
        title, _, row = outcome.rpartition(": ")
        if title and found.measures.keys().isdisjoint(self._ruling):
            of_row = self._read(_in_order(row), self._scales.kinds(words(row)) or scales)
            titled = _head(self._parts(_in_order(title))) if of_row.measures else None
            if titled is not None and _TURNS.isdisjoint(part.kind for part in titled):
                return of_row
        return found

    def _read(self, said: Words, scales: Sequence[str], *, is_count: bool = False) -> Outcome:
        parts = self._parts(said)
        if any(part.measure in self._ruling for part in parts):
            parts = [part for part in parts if not part.wanted or part.measure in self._ruling]
        head = _head(parts)
        core = next((part for part in reversed(head) if part.wanted), None)
        # A scale has its own direction, whatever it is a scale of, unless it defines a success.
        if scales and not (core and "gain" in self._kinds.kinds(core.said)):
            wanted = 1 if scales[0] == "higher" else -1
        else:
            leans = (_LEANS[part.kind] for part in reversed(head) if part.kind in _LEANS)
            wanted = core.wanted if core else next(leans, 0)
        if is_count and _TURNS.isdisjoint(part.kind for part in head):
            # A count's rule may come late: "Participants With a Score of Pain and Itch < 3".
            rest = takewhile(lambda part: not _is_setting(part), parts[len(head) :])
            hope = _turned(
                wanted, [*head, *(p for p in rest if p.kind in _RULES)][: len(head) + 1], core
            )
        else:
            hope = _turned(wanted, head, core)
        measures = {}
        for place, part in enumerate(parts):
            if place >= len(head) and _is_setting(part):
                break
            # In "stroke knowledge", the stroke is not measured.
            if part.measure and not (core and place < len(head) and part.wanted != core.wanted):
                sign = hope * part.wanted * (-1 if part.measure in self._opposites else 1)
                measures[self._opposites.get(part.measure, part.measure)] = sign
        specific = {name: sign for name, sign in measures.items() if name not in self._general}
        if not core and hope and not scales and self._general and _ILLNESS.search(" ".join(said)):
            measures = {"symptoms": -hope}
        if core and core.kind == "neither" and not scales and not _judges(head):
            hope = 0
        is_harm = "harm" in self.kinds(tuple(one for part in head for one in part.said))
        return Outcome(hope, specific or measures, is_harm)

    def _parts(self, said: Words) -> list[_Part]:
        """Measures first, then the kinds of the words between them."""
        parts: list[_Part] = []
        between: list[str] = []
        for measure, named in (*self._measures.split(self._order.mended(said)), (DECOY, ())):
            if not measure:
                between += named
                continue
            parts += [_Part(k, w, _WANTED.get(k or "", 0)) for k, w in self._kinds.split(between)]
            between = []
            if measure == DECOY:
                parts.append(_Part(DECOY, named))
            elif (way := self._wanted.get(measure)) == "either":
                wanted = hoped_sign(self._kinds.kinds(named))
                parts.append(
                    _Part("measure" if wanted else "neither", named, wanted or -1, measure)
                )
            else:
                parts.append(_Part("measure", named, 1 if way == "higher" else -1, measure))
        return parts


def hoped_sign(kinds: Sequence[str]) -> int:
    """The vote of these kinds of word, blind to their order: `Outcomes.read` knows better."""
    wanted = _WANTED | _LEANS | {"worse": -1}
    votes = [wanted[kind] for kind in kinds if kind in wanted]
    # In a tie the last word decides, as the head of the phrase: "pain threshold".
    sign = max(-1, min(1, sum(votes) or sum(votes[-1:])))
    if "gain" in kinds or "lack" in kinds:
        sign = 1
    elif "fall" in kinds:
        sign = -sign or 1
    return (-sign or -1) if "wait" in kinds else sign


def _in_order(outcome: str) -> Words:
    """Its words, with marks spelt out and what is in brackets last."""
    outcome = _ZERO.sub(" below ", _BELOW.sub(" below ", _RATED_IMPROVEMENT.sub(r"\1", outcome)))
    pieces = _ASIDE.split(outcome)
    return words(_BREAK.sub(" or ", " by ".join([" ".join(pieces[::2]), *pieces[1::2]])))


def _head(parts: list[_Part]) -> list[_Part]:
    """Up to the end of the first phrase that names something good or bad."""
    wanted = 0
    for place, (part, following) in enumerate(pairwise([*parts, _Part(None, ())])):
        if not part.kind and part.said[0] in ("and", "or") and following.wanted == wanted:
            continue  # a list goes on: "nausea and vomiting relief"
        if wanted and (part.kind == "lack" or (not part.kind and part.said[0] in _LINKS)):
            return parts[:place]
        wanted = part.wanted or wanted
    return parts


def _is_setting(part: _Part) -> bool:
    return part.kind is None and part.said[0] in _SETTINGS


def _judges(head: list[_Part]) -> bool:
    return any(part.kind in ("gain", "worse") for part in head)


def _turned(wanted: int, head: list[_Part], core: _Part | None) -> int:
    """The hope, after the words around the core, nearest first: time to [loss of [response]]."""
    place = head.index(core) if core else len(head)
    # A limit turns only what it follows.
    first = next(
        (place for place, part in enumerate(head) if part.wanted or part.kind in _LEANS), 0
    )
    before = [
        head[at].kind for at in reversed(range(place)) if head[at].kind != "below" or at > first
    ]
    after = [part.kind for part in head[place + 1 :]]
    # "Hypoglycemia below 54" and "neutropenia below 500" only define the event.
    is_event = core and re.match(r"hypo|low$|.*(?:penia|emia)$", core.said[0])
    last = None
    for kind in (*after, *before):
        if kind not in _TURNS or kind == last or (kind == "below" and is_event):
            continue
        if kind == "fall" and last == "below":  # "a fall in pressure to below 140" turns once
            continue
        wanted = {"gain": 1, "worse": -1}.get(kind, -wanted)
        last = kind
    return wanted
