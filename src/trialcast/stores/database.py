"""The state store: one SQLAlchemy Core interface over SQLite and Postgres."""

import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql
from sqlalchemy.dialects import sqlite as sqlite_dialect

from trialcast.errors import InputError, UnavailableError

# Each file in `versions` is named after its revision, a number of four digits.
MIGRATIONS = Path(__file__).parent / "migrations"

metadata = sa.MetaData()

LOCK_IDLE_SECONDS = 120
_SQLITE_WAIT_SECONDS = 120
_POSTGRES_OPTIONS = {"connect_timeout": 5, "keepalives_idle": 15, "tcp_user_timeout": 60_000}


class Database:
    """Opening it brings the schema up to date. Safe to share between threads."""

    def __init__(self, engine: sa.Engine, name: str) -> None:
        self._engine = engine
        self.name = name  # for messages: it holds no password
        self.is_postgres = engine.dialect.name == "postgresql"
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    @classmethod
    def sqlite(cls, path: Path) -> Self:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot keep data in {path.parent}: {error.strerror}") from None
        url = sa.URL.create("sqlite", database=str(path))
        if not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists():
            url = url.set(
                database=path.absolute().as_uri(), query={"uri": "true", "immutable": "1"}
            )
        engine = sa.create_engine(
            url,
            connect_args={"timeout": _SQLITE_WAIT_SECONDS, "isolation_level": None},
            hide_parameters=True,
        )
        sa.event.listen(engine, "connect", _configure_sqlite)
        return cls(engine, str(path))

    @classmethod
    def postgres(cls, address: str) -> Self:
        try:
            url = sa.make_url(address)
        except (sa.exc.ArgumentError, ValueError):
            url = None
        if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
            raise InputError("the database URL must read postgresql://user:password@host:port/name")
        engine = sa.create_engine(
            url.set(drivername="postgresql+psycopg2"),
            connect_args={k: v for k, v in _POSTGRES_OPTIONS.items() if k not in url.query},
            pool_pre_ping=True,
            hide_parameters=True,
        )
        return cls(engine, f"Postgres database {url.database} at {url.host}:{url.port or 5432}")

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """Commits on leaving, unless by an exception. SQLite runs one at a time."""
        with self._connect() as connection, connection.begin():
            if not self.is_postgres:
                # A transaction that starts by reading cannot wait for the write lock later.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """Sees the data as of one moment, and blocks no writer."""
        with self._connect() as connection:
            if self.is_postgres:
                connection.execution_options(isolation_level="REPEATABLE READ")
            else:
                connection.exec_driver_sql("BEGIN")
            yield connection

    def lock(self, connection: sa.Connection, name: str) -> None:
        """Keeps other transactions that take the same lock waiting until this one ends."""
        if self.is_postgres:
            # A frozen process would otherwise hold up all the others for ever.
            _take_lock(
                connection, name, "idle_in_transaction_session_timeout", LOCK_IDLE_SECONDS * 1000
            )

    @contextmanager
    def exclusively(self, name: str) -> Iterator[None]:
        """Keeps others with the same name waiting, for a long job of several transactions."""
        if self.is_postgres:
            with self.transaction() as connection:
                # It may be idle for long, so only the death of its machine is watched for.
                _take_lock(connection, name, "tcp_keepalives_idle", LOCK_IDLE_SECONDS)
                yield
        else:
            from filelock import FileLock

            with FileLock(f"{self.name}.{name}.lock"):
                yield

    def insert(self, table: sa.Table) -> postgresql.Insert | sqlite_dialect.Insert:
        """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
        return postgresql.insert(table) if self.is_postgres else sqlite_dialect.insert(table)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except sa.exc.TimeoutError:
            raise UnavailableError(f"{self.name} has no free connection") from None
        except sa.exc.DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            outage = isinstance(error, sa.exc.OperationalError | sa.exc.InterfaceError)
            if outage or error.connection_invalidated:
                raise UnavailableError(f"{self.name} is unavailable: {cause}") from None
            if type(error.orig) is sqlite3.DatabaseError:
                raise InputError(f"{self.name} is damaged: {cause}") from None
            raise

    def _migrate(self) -> None:
        with self.read() as connection:
            if self._is_current(connection):
                return
        # Importing Alembic takes a good part of a cold forecast's time.
        from alembic import command
        from alembic.config import Config

        if not self.is_postgres:
            self._let_readers_run_beside_a_writer()
        with self.transaction() as connection:
            self.lock(connection, "migrations")
            if not self._is_current(connection):
                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
                command.upgrade(config, "head")

    def _let_readers_run_beside_a_writer(self) -> None:
        # SQLite fails at once, without waiting, when two processes switch the journal.
        with self.exclusively("journal"), self._connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    def _is_current(self, connection: sa.Connection) -> bool:
        if not sa.inspect(connection).has_table("alembic_version"):
            return False
        found = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
        known = sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
        if found is not None and found not in known:
            raise InputError(
                f"{self.name} has schema {found}, and this Trialcast reads up to schema "
                f"{known[-1]}: upgrade Trialcast"
            )
        return bool(found == known[-1])


def _take_lock(connection: sa.Connection, name: str, setting: str, value: int) -> None:
    for_this_transaction = sa.func.set_config(setting, str(value), True)
    lock = sa.func.pg_advisory_xact_lock(zlib.crc32(name.encode()))
    connection.execute(sa.select(for_this_transaction, lock))


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
