"""The full-text index of findings, filled from those that the corpus holds."""

import sqlalchemy as sa
from alembic import op

from trialcast.stores.search_index import Described, reindex

revision = "0004"
down_revision = "0003"

_ROWID = "({0}.published_by / 100 << 40) + {0}.id"
_TERMS = "{0}.sentence_terms || ' ' || {0}.title_terms"
_NEW, _OLD = (f"{_ROWID}, {_TERMS}".format(row) for row in ("new", "old"))
_SQLITE = (
    # Terms are split at spaces alone, and their positions are never asked for.
    "CREATE VIRTUAL TABLE search_text USING fts5("
    "terms, content='', tokenize='ascii', detail=none, columnsize=0)",
    "CREATE TRIGGER search_entry_added AFTER INSERT ON search_entries BEGIN "
    f"INSERT INTO search_text (rowid, terms) VALUES ({_NEW}); END",
    "CREATE TRIGGER search_entry_removed AFTER DELETE ON search_entries BEGIN "
    f"INSERT INTO search_text (search_text, rowid, terms) VALUES ('delete', {_OLD}); END",
)
_POSTGRES = (
    # Every search reads the whole list of pending entries, so it is kept short (in kB).
    "CREATE INDEX search_entries_by_term ON search_entries USING gin (array_to_tsvector("
    "array_remove(string_to_array(sentence_terms || ' ' || title_terms, ' '), ''))) "
    "WITH (gin_pending_list_limit = 512)",
)


def upgrade() -> None:
    op.create_table(
        "search_entries",
        sa.Column(
            "id",
            sa.BigInteger().with_variant(sa.Integer, "sqlite"),
            primary_key=True,
            autoincrement=False,
        ),
        sa.Column("extract", sa.BigInteger, nullable=False),
        sa.Column("published_by", sa.Integer, nullable=False),
        sa.Column("sentence_terms", sa.Text, nullable=False),
        sa.Column("title_terms", sa.Text, nullable=False),
        sa.Index("search_entries_by_extract", "extract"),
    )
    op.create_table(
        "search_frequencies",
        sa.Column("term", sa.Text, primary_key=True),
        sa.Column("findings", sa.BigInteger, nullable=False),
    )
    connection = op.get_bind()
    for statement in _POSTGRES if connection.dialect.name == "postgresql" else _SQLITE:
        connection.exec_driver_sql(statement)
    articles = connection.exec_driver_sql(
        "SELECT extract, title, published FROM articles WHERE extract IS NOT NULL ORDER BY extract"
    )
    reindex(connection, [], map(Described._make, articles))
