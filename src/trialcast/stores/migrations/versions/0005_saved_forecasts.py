"""The forecasts that a user chose to save, and the results they recorded."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "saved_forecasts",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
        sa.Column("saved", sa.Double, nullable=False),
        sa.Column("proposal", sa.JSON, nullable=False),
        sa.Column("study", sa.JSON, nullable=False),
        sa.Column("result", sa.Text, nullable=False),
        sa.Column("p_lower", sa.Double, nullable=False),
        sa.Column("p_no_difference", sa.Double, nullable=False),
        sa.Column("p_higher", sa.Double, nullable=False),
        sa.Column("model_version", sa.Text, nullable=False),
        sa.Column("actual", sa.Text),
        sa.Column("recorded", sa.Double),
        sa.Column("quote", sa.JSON, nullable=False),
        sa.Column("reader_version", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
