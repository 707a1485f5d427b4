"""The first ranking of an article's sentences, and what the trees see of each."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from trialcast.domain.articles import Part
from trialcast.models.calibration import Floats
from trialcast.models.reader.candidates import FAR, Candidate, relative_gap
from trialcast.models.reader.document import OPENING_SENTENCES, Document
from trialcast.models.reader.question import Question
from trialcast.models.reader.statements import CHANGES, Cue
from trialcast.models.reader.surroundings import TIMES, surroundings
from trialcast.text.tokens import term, vocabulary

Features = NDArray[np.float32]

MATCH_FEATURES = 18  # the first of a row, which measure overlap with the question

_PARTS = list(Part)
_PART_BONUS = {Part.RESULTS: 0.25, Part.BODY_RESULTS: 0.25, Part.UNLABELLED: 0.15, Part.TABLE: 0.1}
_RESULT_TERMS = vocabulary(
    "p significant significantly difference similar higher lower compared ci"
)
_HEADINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        "discussion",
        "conclu",
        "method|design|statistic",
        "introduction|background",
        "baseline|characteristic|demograph",
        r"\bfig",
    )
]
_TOPICS = [
    vocabulary(words)
    for words in (
        "baseline before pre",
        "both all either each",
        "respectively",
        "group arm",
        "study studies previous reported al literature",
        "may might could would should suggest",
        "measured assessed defined calculated recorded evaluated primary secondary",
        "shown presented summarized table figure",
        "correlated associated regression predictor",
        "within",
        "interaction",
    )
]
_HARMS = vocabulary(
    "pain depression anxiety symptoms severity disability fatigue stress distress mortality death "
    "adverse complications nausea vomiting infection pressure weight bmi glucose hba1c cholesterol "
    "ldl triglycerides vas risk fat waist resistance incidence duration stay time loss bleeding"
)
_BENEFITS = vocabulary(
    "quality function satisfaction survival response remission success knowledge strength activity "
    "adherence efficacy fev1 performance capacity health recovery improvement distance hdl ability"
)
_FALLS = vocabulary("reduction decrease decline loss drop fall lowering relief")
_GAINS = vocabulary("improvement increase gain")
_SIGN = {Cue.HIGHER: 1, Cue.LOWER: -1}
_MERIT = {Cue.BETTER: 1, Cue.WORSE: -1}


def first_ranking(question: Question) -> Floats:
    """A score for every sentence from word overlap alone, which takes about a millisecond."""
    document = question.document
    scores = np.array([_PART_BONUS.get(sentence.part, 0.0) for sentence in document.sentences])
    for one, weight in question.outcome_weights.items():
        scores[document.places.get(one, [])] += weight
    groups = (question.arms.naming_terms(0), question.arms.naming_terms(1), _RESULT_TERMS)
    for group, bonus in zip(groups, (0.08, 0.08, 0.2), strict=True):
        scores[list({index for one in group for index in document.places.get(one, ())})] += bonus
    headings = {name: question.coverage(found) for name, found in document.heading_terms.items()}
    scores += [0.15 * headings[sentence.section] for sentence in document.sentences]
    return scores


def features_of(question: Question, candidates: Sequence[Candidate], ranking: Floats) -> Features:
    """One row for each candidate. Stored trees know a feature by its place: add new ones last."""
    shared = _of_question(question)
    rows = np.array(
        [
            [*_match(question, one), *_place(question, one), *_verdict(question, one), *shared]
            for one in candidates
        ],
        dtype=np.float32,
    )
    scores = ranking[[one.index for one in candidates]]
    coverage = rows[:, 0]
    tested = np.array([bool(one.statement.p_values or one.cues) for one in candidates])
    rivals = (coverage[None, :] >= coverage[:, None] - 0.01) & tested
    relative = (
        scores,
        scores - ranking.max(),
        (ranking[None, :] > scores[:, None]).sum(axis=1),
        coverage - coverage.max(),
        coverage - (coverage * tested).max(),
        rivals.sum(axis=1),
        (rivals & (np.subtract.outer(*[[one.index for one in candidates]] * 2) > 0)).sum(axis=1),
    )
    around = [surroundings(question, one) for one in candidates]
    votes = _votes(question, candidates, coverage)
    return np.column_stack([rows, *relative, around, *votes]).astype(np.float32)


def _votes(question: Question, candidates: Sequence[Candidate], coverage: Features) -> list[Floats]:
    """Each sentence's direction with the lexicon's help, and what the others say of the outcome."""
    falls, merit = -1 if question.outcome & _FALLS else 1, question.hope or _merit(question)
    stated = np.array([_stated_direction(one, merit, falls) for one in candidates])
    gaps = np.sign([one.gap() for one in candidates])
    differs = np.array([_differs(one) for one in candidates], dtype=np.float64)
    sides = np.array([1 - 2 * one.subject for one in candidates], dtype=np.float64)
    weights = coverage**3 * np.array([1 + one.strength(0) + one.strength(1) for one in candidates])
    others = weights * (1 - np.eye(len(candidates)))
    others /= others.sum(axis=1, keepdims=True) + 1
    return [
        stated,
        differs,
        sides * question.hope,
        sides * merit * (1 + question.has_control),
        sides * (others @ (stated * sides)),
        sides * (others @ (gaps * sides)),
        others @ differs,
        (stated + 0.8 * gaps + 0.3 * sides * merit) + sides * (others @ (stated * sides)),
    ]


def _differs(candidate: Candidate) -> int:
    statement = candidate.statement
    tests = statement.p_values or statement.intervals
    cues = [(at, cue is not Cue.SAME) for at, cue in candidate.cues]
    return _sign_of(candidate.following(tests) or candidate.nearest(tests or cues))


def presence(question: Question) -> Features:
    """What tells whether the article addresses the question at all."""
    document = question.document
    opening = document.title.union(*document.terms[:OPENING_SENTENCES])
    row = [
        len(document.sentences),
        max(map(question.coverage, document.terms)),
        *_presence_of(question.outcome_terms, document, opening),
    ]
    for arm in (0, 1):
        row += _presence_of(question.arms.telling_terms(arm), document, opening)
    return np.array(row, dtype=np.float32)


def _presence_of(words: Sequence[str], document: Document, opening: frozenset[str]) -> list[float]:
    counts = [document.count(one) for one in words]
    return [
        len(words),
        _share(sum(map(bool, counts)), len(words)),
        _share(sum(one in opening for one in words), len(words)),
        _share(max(counts), len(document.sentences)) if words else -1,
        _share(min(counts), len(document.sentences)) if words else -1,
    ]


def _of_question(question: Question) -> list[float]:
    outcome = question.outcome
    return [
        len(question.outcome_terms),
        question.order_confidence,
        _merit(question),
        bool(outcome & _FALLS),
        bool(outcome & _GAINS),
        term("change") in outcome,
        term("baseline") in outcome,
        term("baseline") in question.arms.all_terms,
        bool(outcome & TIMES),
    ]


def _merit(question: Question) -> int:
    """1 where more of the outcome is better, -1 where it is worse, 0 if unknown."""
    if question.outcome & (_FALLS | _GAINS):
        return 1
    return bool(question.outcome & _BENEFITS) - bool(question.outcome & _HARMS)


def _match(question: Question, candidate: Candidate) -> list[float]:
    document, statement, index = question.document, candidate.statement, candidate.index
    found, heading = (
        document.terms[index],
        document.heading_terms[document.sentences[index].section],
    )
    before = document.terms[index - 1] if index else frozenset()
    content = [one for one in statement.terms if one]
    pairs = set(pairwise(question.outcome_terms))
    numbers = [one for one in question.outcome_terms if one[0].isdigit()]
    missing = [weight for one, weight in question.outcome_weights.items() if one not in found]
    label_end = min(statement.breaks, default=len(statement.terms))
    label = [at for at in range(label_end) if statement.terms[at]]
    strengths = candidate.strength(0), candidate.strength(1)
    return [
        question.coverage(found),
        question.coverage(found | heading),
        question.coverage(heading),
        question.coverage(before),
        question.coverage(found | before),
        _share(sum(one in found for one in question.outcome_terms), len(question.outcome_terms)),
        _share(len(pairs.intersection(pairwise(content))), len(pairs)),
        _share(sum(one in found for one in numbers), len(numbers)),
        max(missing, default=0),
        min((document.count(one) for one in question.outcome & found), default=FAR),
        _share(len(set(label).intersection(candidate.outcome_places)), len(label)),
        candidate.anchor,
        *strengths,
        min(strengths),
        len(candidate.mentions),
        _share(len(question.arms.all_terms & found), len(question.arms.all_terms)),
        sum(
            not any(m.start <= at < m.end for m in candidate.mentions)
            for at in statement.group_names
        ),
    ]


@lru_cache(maxsize=4096)
def _heading_kinds(section: str) -> tuple[bool, ...]:
    return tuple(bool(pattern.search(section)) for pattern in _HEADINGS)


def _place(question: Question, candidate: Candidate) -> list[float]:
    document, statement = question.document, candidate.statement
    sentence, found = document.sentences[candidate.index], document.terms[candidate.index]
    return [
        _PARTS.index(sentence.part),
        sentence.part.in_abstract,
        candidate.index / len(document.sentences),
        len(statement.tokens),
        len(statement.values),
        len(statement.links),
        len(statement.breaks),
        "between" in statement.words,
        "from" in statement.words,
        "*" in statement.words,
        "[" in sentence.text,
        *_heading_kinds(sentence.section),
        *(not topic.isdisjoint(found) for topic in _TOPICS),
    ]


def _verdict(question: Question, candidate: Candidate) -> list[float]:
    statement, document = candidate.statement, question.document
    row: list[float] = []
    for tests in (statement.p_values, statement.intervals):
        nearest = candidate.nearest(tests)
        row += [
            _sign_of(candidate.following(tests)),
            _sign_of(nearest),
            _sign_of(tests[-1] if tests else None),
        ]
        row += [candidate.distance(nearest[0]) if nearest else FAR]
        row += [sum(passed for _, passed in tests), sum(not passed for _, passed in tests)]
    row += [
        min((candidate.distance(at) for at, cue in candidate.cues if cue is kind), default=FAR)
        for kind in Cue
    ]
    nearest_cue = candidate.nearest(candidate.cues)
    row += [nearest_cue[1] if nearest_cue else -1, candidate.cues[-1][1] if candidate.cues else -1]
    following = document.statement(min(candidate.index + 1, len(document.sentences) - 1))
    row += [
        _sign_of(following.p_values[0] if following.p_values else None),
        following.cues[0][1] if following.cues else -1,
        candidate.subject,
        candidate.subject_confidence,
        candidate.strength(candidate.subject),
        candidate.strength(1 - candidate.subject),
        len(candidate.references),
    ]
    falls = -1 if question.outcome & _FALLS else 1
    stated = _stated_direction(candidate, _merit(question), falls)
    row += [stated, stated * candidate.subject_confidence]
    for mark in (candidate.directed, candidate.adjective, candidate.change):
        row += [_SIGN.get(mark[1], 0), _MERIT.get(mark[1], 0)] if mark else [0, 0]
    row.append(sum(_SIGN.get(cue, 0) / (3 + candidate.distance(at)) for at, cue in candidate.cues))
    for values in (candidate.values_by_arm(), candidate.values_in_order()):
        gap = relative_gap(values)
        row += [gap, abs(gap), gap * falls, min(values) < 0 if values else -1]
    # Trees cannot multiply or add, so they are given the votes' sum.
    row.append(stated + np.sign(candidate.gap()) * 0.8)
    return row


def _stated_direction(candidate: Candidate, merit: int, falls: int) -> float:
    """The comparison's words, composed: a greater reduction is lower, and better pain is too."""
    if candidate.directed is None:
        return 0

    def sign(cue: Cue) -> float:
        return _SIGN.get(cue) or _MERIT[cue] * (merit or 0.3)

    at, cue = candidate.directed
    if (
        candidate.adjective
        and candidate.change
        and abs(candidate.adjective[0] - candidate.change[0]) < 12
    ):
        size = candidate.adjective[1]
        if candidate.statement.words[candidate.change[0]].endswith(("ed", "ing")):
            return sign(cue)
        return _SIGN.get(size, _MERIT.get(size, 0)) * sign(candidate.change[1]) * falls
    return sign(cue) * (falls if candidate.statement.words[at] in CHANGES and cue in _SIGN else 1)


def _sign_of(test: tuple[int, bool] | None) -> int:
    return 0 if test is None else 1 if test[1] else -1


def _share(part: int, whole: int) -> float:
    return part / whole if whole else -1
