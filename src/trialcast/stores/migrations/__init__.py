"""Alembic migrations, which `Database` applies when it opens."""
