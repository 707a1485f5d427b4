"""Trials' results, and the index of the current ones: FTS5 on SQLite, a GIN index on Postgres."""

import datetime
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields
from typing import NamedTuple

import sqlalchemy as sa

from trialcast.domain.citations import last_day
from trialcast.domain.estimates import Bound, Measure
from trialcast.domain.labels import Direction
from trialcast.domain.reports import NCT, Entry, Report, day_number
from trialcast.domain.results import Result, Source
from trialcast.stores.bulk import among, insert_rows, is_postgres
from trialcast.stores.database import metadata
from trialcast.text.comparisons.keys import Lookup, keys_of

MAX_RESULTS_OF_A_REPORT = 64  # an entry's id is its report's times this, plus its place there

# Rows stay, though emptied, so that a trial is never new again.
reports = sa.Table(
    "reports",
    metadata,
    sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("owner", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("watermark", sa.BigInteger),  # null until its results are first current
    sa.Column("names", sa.Text, nullable=False),  # one a line; empty unless it is current
    sa.Column("concern", sa.Boolean, nullable=False),
    *(
        sa.Column(name, sa.Text, nullable=False)
        for name in ("title", "background", "links", "text", "results")
    ),
    sa.Index("reports_by_owner", "owner"),
    sa.Index("reports_by_watermark", "watermark"),
)
entries = sa.Table(
    "result_entries",
    metadata,
    sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("report", sa.BigInteger, nullable=False),
    sa.Column("day", sa.Integer, nullable=False),
    sa.Column("keys", sa.Text, nullable=False),
    sa.Index("result_entries_by_report", "report"),
)
# Which papers report which registered studies, by the word of a current report.
links = sa.Table(
    "trial_links",
    metadata,
    sa.Column("report", sa.BigInteger, primary_key=True),
    sa.Column("study", sa.Text, primary_key=True),
    sa.Column("paper", sa.Text, primary_key=True),
    sa.Index("trial_links_by_study", "study"),
    sa.Index("trial_links_by_paper", "paper"),
)
# What was asked of the registry, and the day from which its changes are still wanted.
registry_queries = sa.Table(
    "registry_queries",
    metadata,
    sa.Column("query", sa.Text, primary_key=True),
    sa.Column("since", sa.Text, nullable=False),
)

# FTS5's rowid is the day above 36 bits of id, so it can start from a date.
_SQLITE_MATCH = sa.text(
    "SELECT e.id, e.report, e.day, e.keys FROM result_text CROSS JOIN result_entries e "
    "ON e.id = result_text.rowid & ((1 << 36) - 1) WHERE result_text MATCH :query "
    "AND result_text.rowid < (:day + 1) << 36 ORDER BY result_text.rowid DESC LIMIT :limit"
)
_POSTGRES_MATCH = sa.text(
    "SELECT id, report, day, keys FROM result_entries "
    "WHERE array_to_tsvector(string_to_array(keys, ' ')) @@ CAST(:query AS tsquery) "
    "AND day <= :day ORDER BY day DESC, id DESC LIMIT :limit"
)
_FIELDS = [one.name for one in fields(Result)]
_COMPACT = json.JSONEncoder(separators=(",", ":"), check_circular=False)


class ReportRow(NamedTuple):
    """The results that one record of the corpus states."""

    id: int
    owner: str
    kind: str
    version: int
    watermark: int | None = None
    names: str = ""
    concern: bool = False
    title: str = ""
    background: str = ""
    links: str = ""  # the names that it gives for its trial's other reports, one a line
    text: str = ""  # a digest of its abstract
    results: str = ""  # JSON, one a line

    @property
    def key(self) -> tuple[str, str, int]:
        return self.owner, self.kind, self.version

    @property
    def lines(self) -> list[str]:
        return self.results.split("\n") if self.results else []


def result_line(result: Result) -> str:
    given = {name: value for name in _FIELDS if (value := getattr(result, name)) not in (None, "")}
    return _COMPACT.encode(given)


def result_of(line: str) -> Result:
    given = {"intervention": "", "comparator": "", "outcome": ""} | json.loads(line)
    kinds = {"direction": Direction, "source": Source, "measure": Measure, "z_bound": Bound}
    return Result(**given | {name: kinds[name](given[name]) for name in kinds.keys() & given})


def line_keys(line: str) -> tuple[int, str]:
    return result_keys(result_of(line))


def result_keys(result: Result) -> tuple[int, str]:
    """The day and the keys of its entry."""
    return day_number(last_day(result.published)), " ".join(sorted(keys_of(result))) or "none"


def index_reports(
    connection: sa.Connection,
    removed: Collection[int],
    added: Sequence[ReportRow],
    known: Mapping[str, tuple[int, str]] | None = None,
) -> None:
    """`known` has `line_keys` that were worked out before the corpus was locked."""
    for table in (entries, links) if removed else ():
        connection.execute(table.delete().where(among(connection, table.c.report, removed)))
    rows = [
        Entry(
            row.id * MAX_RESULTS_OF_A_REPORT + place,
            row.id,
            *((known or {}).get(line) or line_keys(line)),
        )
        for row in added
        for place, line in enumerate(row.lines)
    ]
    # FTS5 writes a new segment whenever a rowid is lower than the last.
    insert_rows(connection, entries.c, sorted(rows, key=lambda entry: (entry.day, entry.id)))
    pairs = {
        (row.id, *((own, other) if own.startswith(NCT) else (other, own)))
        for row in added
        for own in [lead_name(row.names.split("\n"))]
        for other in row.links.split()
    }
    insert_rows(connection, links.c, sorted(pairs))


def lead_name(names: Iterable[str]) -> str:
    """The one by which a report is linked: the registry knows papers by PMID alone."""
    return min(names, key=lambda name: (not name.startswith("pmid:"), name))


def linked_names(connection: sa.Connection, names: Collection[str]) -> dict[str, set[str]]:
    """For each of these reports, its trial's others: a study's papers, and a paper's studies."""
    linked: dict[str, set[str]] = {name: set() for name in names}
    for own, other in (links.c["study", "paper"], links.c["paper", "study"]):
        query = sa.select(own, other).where(among(connection, own, names))
        for name, found in connection.execute(query):
            linked[name].add(found)
    return linked


class StoredIndex:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        self._rows: dict[int, ReportRow] = {}

    def entries(self, lookup: Lookup, limit: int, before: datetime.date | None) -> list[Entry]:
        if is_postgres(self._connection):
            # With a LIMIT the planner would bet on a scan of the table, and lose on a rare pair.
            self._connection.exec_driver_sql("SET LOCAL enable_seqscan = off")
            statement, quote, both, either = _POSTGRES_MATCH, "'", " & ", " | "
        else:
            statement, quote, both, either = _SQLITE_MATCH, '"', " AND ", " OR "
        groups = (either.join(quote + key + quote for key in keys) for keys in lookup)
        query = both.join(f"({group})" for group in groups)
        values = {"query": query, "day": day_number(before), "limit": limit}
        return list(map(Entry._make, self._connection.execute(statement, values)))

    def read(self, entries: Sequence[Entry]) -> list[tuple[Entry, Result]]:
        wanted = among(self._connection, reports.c.id, {entry.report for entry in entries})
        found = self._connection.execute(reports.select().where(wanted))
        self._rows = {row.id: row for row in map(ReportRow._make, found)}
        lines = {id_: row.lines for id_, row in self._rows.items()}
        return [
            (entry, result_of(lines[entry.report][entry.id % MAX_RESULTS_OF_A_REPORT]))
            for entry in entries
        ]

    def reports(self, ids: Collection[int]) -> dict[int, Report]:
        """Of those that were last read."""
        names = {id_: frozenset(self._rows[id_].names.split("\n")) for id_ in ids}
        linked = linked_names(self._connection, {lead_name(one) for one in names.values()})
        return {
            id_: Report(
                own,
                frozenset(linked[lead_name(own)]),
                title=(row := self._rows[id_]).title,
                concern=row.concern,
                watermark=row.watermark or 0,
                text=row.text,
            )
            for id_, own in names.items()
        }
