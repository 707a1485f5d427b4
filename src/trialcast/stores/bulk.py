"""Many rows in one statement, sent as one JSON value.

SQLAlchemy spends longer on each bound value than the database does, and psycopg2 makes a round
trip for each row of an upsert. Values must be text without NUL, integers, booleans or None.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import sqlalchemy as sa


def is_postgres(connection: sa.Connection) -> bool:
    return connection.dialect.name == "postgresql"


def among(
    connection: sa.Connection, column: sa.ColumnElement[Any], values: Iterable[object]
) -> sa.ColumnElement[bool]:
    """`column IN values`, for any number of values."""
    listed = sa.literal(_json(values), sa.Text)
    if not is_postgres(connection):
        return column.in_(sa.select(sa.column("value")).select_from(sa.func.json_each(listed)))
    # The planner cannot see how many there are, so it never trades the index for a table scan.
    each = sa.func.json_array_elements_text(sa.cast(listed, sa.JSON))
    return column == sa.any_(sa.func.array(sa.select(sa.cast(each, column.type)).scalar_subquery()))


def insert_rows(
    connection: sa.Connection,
    columns: Iterable[sa.ColumnElement[Any]],
    rows: Collection[Sequence[object]],
    on_conflict: str = "",
) -> None:
    """Each row holds a value for each of the columns, which are of one table."""
    if not rows:
        return
    columns = list(columns)
    if is_postgres(connection):
        source = "jsonb_array_elements(CAST(:rows AS jsonb))"
        types = (column.type.compile(connection.dialect) for column in columns)
        values = [f"CAST(value->>{place} AS {kind})" for place, kind in enumerate(types)]
    else:
        source = "json_each(:rows)"
        values = [f"json_extract(value, '$[{place}]')" for place in range(len(columns))]
    # Without a WHERE, SQLite would read ON as the start of a join.
    statement = (
        f"INSERT INTO {columns[0].table.name} ({_names(columns)}) "
        f"SELECT {', '.join(values)} FROM {source} WHERE true {on_conflict}"
    )
    connection.execute(sa.text(statement), {"rows": _json(rows)})


def upsert_rows(
    connection: sa.Connection, table: sa.Table, rows: Collection[Sequence[object]]
) -> None:
    """Whole rows, each of which replaces any other with its key."""
    updates = ", ".join(f'"{c.name}" = excluded."{c.name}"' for c in table.c if not c.primary_key)
    replace = f"ON CONFLICT ({_names(table.primary_key)}) DO UPDATE SET {updates}"
    if is_postgres(connection) or not rows:
        insert_rows(connection, table.c, rows, replace)
    else:
        # SQLite would read a row's JSON again for each of its many columns.
        marks = ", ".join("?" * len(table.c))
        statement = f"INSERT INTO {table.name} ({_names(table.c)}) VALUES ({marks}) {replace}"
        connection.exec_driver_sql(statement, list(map(tuple, rows)))


def _names(columns: Iterable[sa.ColumnElement[Any]]) -> str:
    return ", ".join(f'"{column.name}"' for column in columns)


def _json(values: Iterable[object]) -> str:
    return json.dumps(list(values), ensure_ascii=False, check_circular=False)
