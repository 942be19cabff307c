"""Opening the database, and its two kinds of transaction."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, Table, create_engine, event, exc, func, inspect, make_url, select
from sqlalchemy.engine import URL

from dreamwell.database.schema import all_tables
from dreamwell.errors import BadInput, DreamwellError
from dreamwell.home import home_folder

FORMAT = "0002"
"""The newest migration."""
SQLITE = ""
"""The address of the database file in the home folder."""

_FILE = "dreamwell.db"
_OLDEST_SQLITE = (3, 35)
"""The first with `RETURNING`."""
_LOCK_WAIT_SECONDS = 60
_SCHEMA_LOCK = 0x647265616D


@dataclass(frozen=True)
class Database:
    home: Path
    """This host's folder for the settings and for derived files."""
    engine: Engine

    @property
    def is_sqlite(self) -> bool:
        return self.engine.dialect.name == "sqlite"

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Open a connection for reading, with no transaction."""
        with self._explained(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Open one transaction. They do not nest.

        SQLite admits one writer at a time and PostgreSQL many, so read with `with_for_update()`
        whatever the write depends on.
        """
        with self._explained(), self.engine.begin() as connection:
            # On SQLite, taking the lock late would fail at once, not wait, if another writer had it.
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")
            yield connection

    @contextmanager
    def reviewing(self, store_id: str) -> Iterator[None]:
        """Keep other reviews of a store waiting, on every host, through any number of transactions.

        A host has one at a time, so those that wait hold no connection. A killed process frees the lock.
        """
        from filelock import FileLock, Timeout

        try:
            lock = FileLock(self.home / "review.lock", mode=0o600).acquire(2 * _LOCK_WAIT_SECONDS, 0.01)
        except Timeout as error:
            raise DreamwellError("another accept, reject or undo has not ended; try again") from error
        with lock, ExitStack() as held:
            if not self.is_sqlite:
                connection = held.enter_context(self.write())
                connection.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(store_id, 0))))
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn a failure of the database itself into a `DreamwellError` that says where it is."""
        try:
            yield
        except (exc.IntegrityError, exc.ProgrammingError):
            raise
        except exc.DatabaseError as error:
            place = self.engine.url.database if self.is_sqlite else self.engine.url
            raise DreamwellError(f"cannot use the database at {place}: {error.orig}") from error


def upsert(connection: Connection, table: Table) -> Any:
    """Return an INSERT with `on_conflict_do_nothing` and `on_conflict_do_update`, on either database."""
    if connection.dialect.name == "sqlite":
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


def open_database(home: str | Path | None = None, url: str | None = None) -> Database:
    """Open the database, creating or migrating it as needed. A process opens each one once.

    With no `url` it follows `DREAMWELL_DATABASE_URL`. `SQLITE` asks for the file in `home` regardless.
    """
    if url is None:
        url = os.environ.get("DREAMWELL_DATABASE_URL", SQLITE)
    return _open(Path(home or home_folder()).absolute(), url, os.getpid())


def existing_database() -> Database | None:
    """Open the database as `open_database` does, or return None if that would have to create its file."""
    if os.environ.get("DREAMWELL_DATABASE_URL") or Path(home_folder(), _FILE).exists():
        return open_database()
    return None


@cache
def _open(home: Path, url: str, process: int) -> Database:
    # `process` is in the cache's key because a forked child must not share its parent's connections.
    try:
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        engine = _postgresql(url) if url else _sqlite(home / _FILE)
    except OSError as error:
        raise BadInput(f"cannot use {home} as Dreamwell's home: {error.strerror}") from error
    database = Database(home, engine)
    with database.read() as connection:
        current = _format(connection) == FORMAT
    if not current:
        with database.write() as connection:
            _prepare(connection)
    return database


def _sqlite(path: Path) -> Engine:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        found, needed = (
            ".".join(map(str, version)) for version in (sqlite3.sqlite_version_info, _OLDEST_SQLITE)
        )
        raise BadInput(
            f"this Python has SQLite {found}, and Dreamwell needs {needed} or later: use a Python "
            "that brings its own, such as uv's or conda's, or set DREAMWELL_DATABASE_URL to use PostgreSQL"
        )
    os.close(os.open(path, os.O_CREAT | os.O_RDONLY, 0o600))
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _LOCK_WAIT_SECONDS, "isolation_level": None},
        max_overflow=-1,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        # The rollback journal stays: with several writers, WAL can corrupt a file before SQLite 3.51.3.
        connection.execute("PRAGMA synchronous = EXTRA")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")

    return engine


def _postgresql(url: str) -> Engine:
    try:
        address = make_url(url)
        if address.get_backend_name() not in ("postgresql", "postgres"):
            raise BadInput("DREAMWELL_DATABASE_URL must start with postgresql://")
        # As on SQLite, only a write is a transaction. For a read, one would take two more round trips.
        address = address.set(drivername="postgresql+psycopg")
        return create_engine(address, pool_size=20, max_overflow=10, connect_args={"autocommit": True})
    except (exc.ArgumentError, ValueError) as error:
        raise BadInput("DREAMWELL_DATABASE_URL is not a database address") from error
    except ImportError as error:
        raise BadInput("PostgreSQL needs the `fleet` extra: pip install '.[fleet]'") from error


def _format(connection: Connection) -> str | None:
    """Return the last migration that was applied, or None for an empty database."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _prepare(connection: Connection) -> None:
    """Create the tables, or migrate them to `FORMAT`."""
    if connection.dialect.name != "sqlite":
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_SCHEMA_LOCK})")
    found = _format(connection)
    if found is None:
        # Importing Alembic would take longer than a first dream. A test holds both ways to one schema.
        all_tables().create_all(connection, checkfirst=False)
        connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)")
        connection.exec_driver_sql(f"INSERT INTO alembic_version VALUES ('{FORMAT}')")
    elif found > FORMAT:
        raise BadInput(f"this data has format {found}, and this Dreamwell reads up to {FORMAT}: upgrade it")
    elif found < FORMAT:
        from dreamwell.database.migrations import migrate

        migrate(connection)
