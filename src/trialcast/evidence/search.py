"""Ranking the corpus's findings for a query, from a bounded number of candidates."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import sqlalchemy as sa

from trialcast.corpus.store import CURRENT_FINDINGS
from trialcast.domain.citations import Citation, Query, last_day
from trialcast.domain.labels import Direction
from trialcast.domain.typography import as_typed
from trialcast.evidence.links import link_to
from trialcast.stores import corpus_tables as tables
from trialcast.stores import search_index as index
from trialcast.stores.database import Database
from trialcast.text.lexicon import synonyms
from trialcast.text.tokens import Words, indexed, terms

# Every finding with a rare term is ranked, up to this many; of the rest, only a sample.
_RARE_MATCHES = 1_200
_SAMPLE = 300
_MAX_COMMON_TERMS = 5
_UBIQUITOUS_SHARE, _UBIQUITOUS_COUNT = 0.1, 5_000
_TITLE_WEIGHT = 0.6
_USUAL_TERMS = 16  # in a sentence


class Found(NamedTuple):
    names: frozenset[str]  # every id of its article, such as `pmid:123`
    citation: Citation


class Rarity:
    """How much each term of some texts tells, by how few findings hold it or a synonym."""

    def __init__(self, connection: sa.Connection, texts: Iterable[Sequence[str]]) -> None:
        wordings: dict[str, set[Words]] = {}
        for said in texts:
            for start, end, names in synonyms().names(said):
                others = {indexed(name) for name in names if name != tuple(said[start:end])}
                for term in indexed(said[start:end]):
                    wordings.setdefault(term, {(term,)}).update(filter(None, others))
        asked = {term for names in wordings.values() for name in names for term in name}
        self.findings, counts = index.frequencies(connection, asked)
        self.wordings = {
            term: held
            for term, names in wordings.items()
            if (held := sorted(name for name in names if all(map(counts.get, name))))
        }
        self._others = [
            (t, one) for t, held in self.wordings.items() for one in held if one != (t,)
        ]
        self.counts = Counter[str]()
        for term, held in self.wordings.items():
            # No more findings hold a phrase than hold its rarest word.
            self.counts[term] = sum(min(counts[one] for one in name) for name in held)

    def held(self, entry_terms: str) -> set[str]:
        """An entry's terms, and those of ours that it has under another name."""
        own = set(entry_terms.split())
        return own | {term for term, name in self._others if own.issuperset(name)}

    def weight(self, term: str) -> float:
        return math.log(1 + (self.findings + 1) / (self.counts[term] + 0.5))

    def rarest_first(self, terms: Collection[str]) -> list[str]:
        """Without those that no finding holds."""
        return sorted(self.counts.keys() & terms, key=lambda term: (self.counts[term], term))

    def ranked(self, entries: Collection[index.Entry]) -> list[index.Entry]:
        """By the weight of the terms held, then the shorter and the later."""
        weights = {term: self.weight(term) for term in self.counts}

        def rank(entry: index.Entry) -> tuple[float, int, str]:
            sentence = self.held(entry.sentence_terms)
            title = self.held(entry.title_terms) - sentence
            held = math.fsum(weights[term] for term in weights.keys() & sentence)
            held += _TITLE_WEIGHT * math.fsum(weights[term] for term in weights.keys() & title)
            brevity = 1 + 0.1 * _USUAL_TERMS / (_USUAL_TERMS + len(entry.sentence_terms.split()))
            return -held * brevity, -entry.published_by, entry.sentence_terms

        return sorted(entries, key=rank)


def search(database: Database, query: Query) -> list[Citation]:
    with database.read() as connection:
        return [found.citation for found in best_findings(connection, query)]


def best_findings(connection: sa.Connection, query: Query) -> list[Found]:
    rarity = Rarity(connection, [terms(as_typed(query.text))])
    holding = partial(
        index.matches, connection, before=last_day(query.before), wordings=rarity.wordings
    )
    rare, common = _split(rarity.rarest_first(rarity.counts), rarity.counts)
    entries: set[index.Entry] = set()
    for alternatives in _ever_looser(_worth_looking_up(common, rarity)):
        entries.update(holding(alternatives, _SAMPLE))
        if len(entries) >= query.limit:
            break
    if rare:
        entries.update(holding([[term] for term in rare], _RARE_MATCHES))
    return described(connection, rarity.ranked(entries)[: query.limit])


def described(connection: sa.Connection, entries: Sequence[index.Entry]) -> list[Found]:
    """In the same order. The join is to the current articles: none is deleted or retracted."""
    article, finding = tables.articles.c, tables.findings.c
    query = (
        sa.select(
            *finding["id", "sentence", "direction"],
            *article["pmid", "names", "title", "published", "concern"],
        )
        .select_from(CURRENT_FINDINGS)
        .where(finding.id.in_([entry.id for entry in entries]))
    )
    found = {
        row.id: Found(
            frozenset(row.names.split("\n")),
            Citation(
                pmid=row.pmid,
                sentence=row.sentence,
                direction=Direction(row.direction),
                title=row.title,
                year=day.year if (day := last_day(row.published)) else None,
                link=link_to(row.names.split("\n")),
                concern=row.concern,
            ),
        )
        for row in connection.execute(query)
    }
    return [found[entry.id] for entry in entries if entry.id in found]


def _split(terms: list[str], counts: Counter[str]) -> tuple[list[str], list[str]]:
    total = 0
    for position, term in enumerate(terms):
        total += counts[term]
        if total > _RARE_MATCHES:
            return terms[:position], terms[position:]
    return terms, []


def _worth_looking_up(common: list[str], rarity: Rarity) -> list[str]:
    """A word such as "placebo" is slow to look up, and any sample holds it often enough."""
    most = max(rarity.findings * _UBIQUITOUS_SHARE, _UBIQUITOUS_COUNT)
    return [term for term in common[:_MAX_COMMON_TERMS] if rarity.counts[term] <= most] or common[
        :1
    ]


def _ever_looser(terms: list[str]) -> Iterator[Sequence[Sequence[str]]]:
    """All of the terms, then any of them less one, and so on down to each alone."""
    for size in range(len(terms), 1, -1):
        yield list(combinations(terms[: size + 1], size))
    for term in terms:
        yield [[term]]
