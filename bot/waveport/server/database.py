"""Our few tables beside those of DBOS, and the number of the format that both are in."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine import ExceptionContext

from waveport.server.settings import SettingsError

# The format covers these tables, and each workflow's name, id, arguments and steps. A new table, or
# a new field with a default, keeps it, and so does a new form of id beside the old.
# Any other change appends a step here: the first converts
# format 1 to format 2. An older release then refuses to start on the database.
MIGRATIONS: tuple[Callable[[sa.Connection], None], ...] = ()

_SETTING = "WAVEPORT_DATABASE_URL"
_SCHEMA_LOCK = 0x77617665  # replicas that start together take turns to create the tables
_TABLES = sa.MetaData()
# DBOS words a query anew for each length of a list, and each of its twenty connections would keep
# 128 of them compiled.
_SQLITE_STATEMENTS = 8
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)  # the second under a quota

NUMBERS = sa.Table(
    "waveport_numbers",
    _TABLES,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("value", sa.BigInteger, nullable=False),
)
REPLICAS = sa.Table(
    "waveport_replicas",
    _TABLES,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("beats", sa.BigInteger, nullable=False),
)
HOLDS = sa.Table(
    "waveport_holds",
    _TABLES,
    sa.Column("installation", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("until", sa.Double, nullable=False),  # seconds since 1970
)
QUIET = sa.Table(
    "waveport_quiet",
    _TABLES,
    sa.Column("pull", sa.Text, primary_key=True),
    sa.Column("since", sa.Double, nullable=False, index=True),
)


class Database:
    """Creates what is missing. Raises SettingsError."""

    def __init__(self, url: str) -> None:
        self.file = url.removeprefix("sqlite:///") if url.startswith("sqlite:///") else None
        self.url = url if self.file else f"postgresql+psycopg://{url.partition('://')[2]}"
        try:
            self.engine = self._connect()
        except sqlite3.Error as error:
            raise SettingsError(f"{_SETTING}: {self.file}: {error}") from None
        except (sa.exc.ArgumentError, ValueError):
            raise SettingsError(
                f"{_SETTING} should be postgresql://USER:PASSWORD@HOST/NAME"
            ) from None
        try:
            self._prepare()
        except sa.exc.DBAPIError as error:
            raise SettingsError(f"{_SETTING}: {str(error.orig).splitlines()[0]}") from None
        finally:
            self.close()

    @property
    def engine_options(self) -> dict[str, Any]:
        """For DBOS's engine."""
        cache = {"connect_args": {"cached_statements": _SQLITE_STATEMENTS}} if self.file else {}
        return {"hide_parameters": True, **cache}

    def close(self) -> None:
        """A later use connects again."""
        self.engine.dispose()

    def index_jobs(self) -> None:
        """DBOS's indexes on the status are partial, and SQLite uses none for our look-ups."""
        if self.file:
            with self.engine.begin() as connection:
                connection.exec_driver_sql(
                    "CREATE INDEX IF NOT EXISTS waveport_job_status"
                    " ON workflow_status (status, completed_at)"
                )

    def insert(self, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
        return sqlite.insert(table) if self.file else postgresql.insert(table)

    def number(self, name: str) -> int | None:
        with self.engine.connect() as connection:
            value = connection.scalar(sa.select(NUMBERS.c.value).where(NUMBERS.c.name == name))
        return None if value is None else int(value)

    def set_number(self, name: str, value: int) -> None:
        self._write_number(name, first=value, later=value)

    def count(self, name: str) -> int:
        """1, 2, 3 and so on, across replicas."""
        return self._write_number(name, first=1, later=NUMBERS.c.value + 1)

    def _write_number(self, name: str, first: int, later: int | sa.ColumnElement[int]) -> int:
        write = self.insert(NUMBERS).values(name=name, value=first)
        write = write.on_conflict_do_update(index_elements=["name"], set_={"value": later})
        with self.engine.begin() as connection:
            return int(connection.execute(write.returning(NUMBERS.c.value)).scalar_one())

    def _connect(self) -> sa.Engine:
        """Commits do not wait for the disk: DBOS's next one syncs whatever we wrote before."""
        if self.file is None:
            limits = {"connect_timeout": 5, "tcp_user_timeout": 10_000}
            # A replica that vanished inside a transaction would keep rows locked for all others.
            return sa.create_engine(
                self.url,
                pool_pre_ping=True,
                connect_args=limits,
                isolation_level="AUTOCOMMIT",
                pool_events=[_on_connect("SET synchronous_commit = off")],
            )
        with closing(sqlite3.connect(self.file)) as file:
            file.execute("PRAGMA journal_mode=WAL")  # readers never hold up a delivery
        events = [_on_connect("PRAGMA synchronous=NORMAL")]
        return sa.create_engine(self.url, connect_args={"timeout": 30}, pool_events=events)

    def _prepare(self) -> None:
        lock = "BEGIN IMMEDIATE" if self.file else f"SELECT pg_advisory_xact_lock({_SCHEMA_LOCK})"
        isolation = "SERIALIZABLE" if self.file else "READ COMMITTED"
        with self.engine.execution_options(isolation_level=isolation).begin() as connection:
            connection.exec_driver_sql(lock)
            NUMBERS.create(connection, checkfirst=True)
            found = connection.scalar(sa.select(NUMBERS.c.value).where(NUMBERS.c.name == "format"))
            latest = len(MIGRATIONS) + 1
            if found is None:
                connection.execute(NUMBERS.insert().values(name="format", value=latest))
            elif found < latest:
                for migrate in MIGRATIONS[found - 1 :]:
                    migrate(connection)
                connection.execute(
                    NUMBERS.update().where(NUMBERS.c.name == "format").values(value=latest)
                )
            elif found > latest:
                raise SettingsError(
                    f"{_SETTING}: the database is in format {found}, and this release reads up to"
                    f" {latest}; run the newer release"
                )
            _TABLES.create_all(connection)


@contextmanager
def waiting_out_a_full_disk() -> Iterator[None]:
    """DBOS waits for a locked SQLite file, but gives up a write that found no room.

    The job would then count as running for ever, and hold up its pull request.
    """
    sa.event.listen(sa.Engine, "handle_error", _as_locked)
    try:
        yield
    finally:
        sa.event.remove(sa.Engine, "handle_error", _as_locked)


def _as_locked(context: ExceptionContext) -> None:
    error = context.original_exception
    if getattr(error, "sqlite_errorcode", 0) & 0xFF in _NO_ROOM:
        locked = sqlite3.OperationalError(f"database is locked until it can be written: {error}")
        raise sa.exc.OperationalError(None, None, locked)


def _on_connect(statement: str) -> tuple[Callable[[Any, object], None], str]:
    def run(connection: Any, _: object) -> None:
        connection.execute(statement)
        connection.commit()

    return run, "connect"
