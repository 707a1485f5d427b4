"""The full-text index of the current findings: FTS5 on SQLite, a GIN index on Postgres.

Both only say which findings hold given terms. The terms and the ranking are ours, so that the two
stores agree.
"""

import datetime
import json
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from trialcast.domain.evidence import last_day
from trialcast.domain.search_terms import terms_of
from trialcast.stores.batching import batched
from trialcast.stores.corpus_tables import findings
from trialcast.stores.database import metadata

_UNDATED = 99_999_999  # later than any date that can be asked for
_ALL = ""  # the term that every finding is counted under
_VALUES_PER_QUERY = 5_000

entries = sa.Table(
    "search_entries",
    metadata,
    sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("extract", sa.BigInteger, nullable=False),
    sa.Column("published_by", sa.Integer, nullable=False),  # YYYYMMDD
    sa.Column("sentence_terms", sa.Text, nullable=False),
    sa.Column("title_terms", sa.Text, nullable=False),  # those that the sentence lacks
    sa.Index("search_entries_by_extract", "extract"),
)
_frequencies = sa.Table(
    "search_frequencies",
    metadata,
    sa.Column("term", sa.Text, primary_key=True),
    sa.Column("findings", sa.BigInteger, nullable=False),
)

_COLUMNS = "e.id, e.extract, e.published_by, e.sentence_terms, e.title_terms"
_SQLITE_MATCH = sa.text(
    f"SELECT {_COLUMNS} FROM search_text CROSS JOIN search_entries e ON e.id = search_text.rowid "
    "WHERE search_text MATCH :query AND e.published_by <= :day "
    "ORDER BY search_text.rowid DESC LIMIT :limit"
)
# An ORDER BY would fetch every match.
_POSTGRES_MATCH = sa.text(
    f"SELECT {_COLUMNS} FROM search_entries e "
    "WHERE array_to_tsvector(array_remove("
    "string_to_array(sentence_terms || ' ' || title_terms, ' '), '')) @@ CAST(:query AS tsquery) "
    "AND e.published_by <= :day LIMIT :limit"
)
_COUNT = (
    "INSERT INTO search_frequencies (term, findings) "
    "SELECT key, CAST(value AS BIGINT) FROM {each} WHERE true ON CONFLICT (term) "
    "DO UPDATE SET findings = search_frequencies.findings + excluded.findings"
)


class Described(NamedTuple):
    """What the index needs of an article."""

    extract: int
    title: str
    published: str


class Entry(NamedTuple):
    id: int  # the finding's
    extract: int
    published_by: int
    sentence_terms: str
    title_terms: str


def reindex(
    connection: sa.Connection, removed: Iterable[Described], added: Iterable[Described]
) -> None:
    changes: Counter[str] = Counter()
    for extracts in batched([article.extract for article in removed], _VALUES_PER_QUERY):
        deletion = entries.delete().where(entries.c.extract.in_(extracts))
        for texts in connection.execute(
            deletion.returning(*entries.c["sentence_terms", "title_terms"])
        ):
            changes.subtract([_ALL, *" ".join(texts).split()])
    for some in batched(added, _VALUES_PER_QUERY):
        if rows := _entries(connection, some):
            # FTS5 flushes after each statement. With RETURNING, one holds a thousand rows.
            insert = entries.insert().returning(entries.c.id)
            connection.execute(insert, [row._asdict() for row in rows]).all()
        for row in rows:
            changes.update([_ALL, *row.sentence_terms.split(), *row.title_terms.split()])
    if changes:
        each = (
            "json_each_text(CAST(:counts AS json))"
            if _is_postgres(connection)
            else "json_each(:counts)"
        )
        connection.execute(sa.text(_COUNT.format(each=each)), {"counts": json.dumps(changes)})


def frequencies(connection: sa.Connection, terms: Collection[str]) -> tuple[int, Counter[str]]:
    """How many findings there are, and how many hold each of the terms."""
    query = _frequencies.select().where(_frequencies.c.term.in_([_ALL, *terms]))
    counts = Counter({row.term: row.findings for row in connection.execute(query)})
    return counts.pop(_ALL, 0), +counts


def matches(
    connection: sa.Connection,
    alternatives: Sequence[Collection[str]],
    limit: int,
    before: datetime.date | None = None,
) -> list[Entry]:
    """Up to `limit` findings that hold every term of one of the alternatives.

    Terms come from `terms_of`, so they are letters and digits, and no user's text is an operator.
    """
    if _is_postgres(connection):
        # With a LIMIT the planner would bet on a scan of the table, and lose on a rare pair.
        connection.exec_driver_sql("SET LOCAL enable_seqscan = off")
        statement, quote, both, either = _POSTGRES_MATCH, "'", " & ", " | "
    else:
        statement, quote, both, either = _SQLITE_MATCH, '"', " AND ", " OR "
    query = either.join(
        f"({both.join(quote + term + quote for term in sorted(terms))})" for terms in alternatives
    )
    values = {"query": query, "day": _day(before), "limit": limit}
    return list(map(Entry._make, connection.execute(statement, values)))


def _entries(connection: sa.Connection, articles: Sequence[Described]) -> list[Entry]:
    known = {
        article.extract: (terms_of(article.title), _day(last_day(article.published)))
        for article in articles
    }
    query = sa.select(*findings.c["id", "extract", "sentence"]).where(findings.c.extract.in_(known))
    rows = []
    for finding, extract, sentence in connection.execute(query.order_by(findings.c.id)):
        title, day = known[extract]
        terms = terms_of(sentence)
        others = [term for term in title if term not in terms]
        rows.append(Entry(finding, extract, day, " ".join(terms), " ".join(others)))
    return rows


def _day(date: datetime.date | None) -> int:
    return date.year * 10_000 + date.month * 100 + date.day if date else _UNDATED


def _is_postgres(connection: sa.Connection) -> bool:
    return connection.dialect.name == "postgresql"
