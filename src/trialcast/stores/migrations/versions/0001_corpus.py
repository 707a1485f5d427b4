"""The corpus: its ledger, records, articles, findings and shards."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "source_files",
        sa.Column("sequence", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
        sa.Column("numbered", sa.Boolean, nullable=False),
        sa.Column("year", sa.Integer, nullable=False),
        sa.Column("file", sa.Integer, nullable=False),
        sa.Column("records", sa.Integer, nullable=False),
        sa.Column("applied_at", sa.Double),
        sa.Index("source_files_by_number", "year", "file"),
    )
    op.create_table(
        "records",
        sa.Column("owner", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("year", sa.Integer, nullable=False),
        sa.Column("file", sa.Integer, nullable=False),
        sa.Column("sequence", sa.Integer, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("published", sa.Text, nullable=False),
        sa.Column("concern", sa.Boolean, nullable=False),
        sa.Column("licence", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
    )
    op.create_table(
        "aliases",
        sa.Column("owner", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Index("aliases_by_name", "name"),
    )
    op.create_table(
        "extracts",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("examples", sa.Integer, nullable=False),
        sa.Column("shard", sa.Text),
        sa.Column("watermark", sa.BigInteger),
        sa.Index("extracts_by_owner", "owner"),
        sa.Index("extracts_by_shard", "shard"),
        sa.Index("extracts_by_watermark", "watermark"),
    )
    op.create_table(
        "articles",
        sa.Column("owner", sa.Text, primary_key=True),
        sa.Column("pmid", sa.Text, nullable=False),
        sa.Column("names", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("published", sa.Text, nullable=False),
        sa.Column("concern", sa.Boolean, nullable=False),
        sa.Column("licence", sa.Text, nullable=False),
        sa.Column("extract", sa.BigInteger),
        sa.Index("articles_by_extract", "extract"),
    )
    op.create_table(
        "findings",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("extract", sa.BigInteger, nullable=False),
        sa.Column("sentence", sa.Text, nullable=False),
        sa.Column("direction", sa.Text, nullable=False),
        sa.Index("findings_by_extract", "extract"),
    )
    op.create_table(
        "shards",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("examples", sa.Integer, nullable=False),
    )
    op.create_table(
        "corpus_counters",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.BigInteger, nullable=False),
    )
