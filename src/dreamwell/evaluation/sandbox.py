"""A model's SQL reads one SQLite file, for a limited time, and can reach nothing else."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from dreamwell.errors import BadInput

SECONDS = 5
ROWS = 50
_CELL = 1_000
_RESULT = 6_000
_VALUE_BYTES = 1_000_000
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_PRAGMAS = (
    *("table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo"),
    *("foreign_key_list", "data_version"),
)


def select(file: Path, sql: str) -> tuple[list[str], list[list[str]]]:
    """Return the columns and up to `ROWS + 1` rows, as text. Raises `BadInput` if the SQL cannot run."""
    deadline = time.monotonic() + SECONDS
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", SECONDS, uri=True)) as connection:
            connection.execute("PRAGMA query_only = ON")
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _VALUE_BYTES)
            connection.set_authorizer(_authorize)
            connection.set_progress_handler(lambda: time.monotonic() > deadline, 100)
            connection.text_factory = lambda data: data.decode(errors="replace")
            cursor = connection.execute(sql)
            rows = [list(map(_cell, row)) for _, row in zip(range(ROWS + 1), cursor, strict=False)]
            return [column[0] for column in cursor.description or ()], rows
    except (sqlite3.Error, ValueError, MemoryError) as error:
        if time.monotonic() > deadline:
            raise BadInput(f"the query was stopped after {SECONDS} seconds") from error
        refused = str(error) in ("not authorized", "authorization denied")
        raise BadInput("not allowed: this database can only be read" if refused else str(error)) from error


def result_text(file: Path, sql: str) -> str:
    columns, rows = select(file, sql)
    text = "\n".join(" | ".join(row) for row in [columns, *rows[:ROWS]])
    if len(text) > _RESULT:
        return f"{text[:_RESULT]}\n(cut at {_RESULT:,} characters)"
    return text + (f"\n(only the first {ROWS} rows)" if len(rows) > ROWS else "" if rows else "\n(no rows)")


def check_database(file: Path) -> None:
    try:
        tables = select(file, "SELECT name FROM sqlite_master")[1]
    except BadInput as error:
        raise BadInput(f"cannot read {file} as a SQLite database: {error}") from error
    if not tables:
        raise BadInput(f"{file} has no tables")


def _authorize(action: int, name: str | None, *_: str | None) -> int:
    describes = action == sqlite3.SQLITE_PRAGMA and (name or "").lower() in _PRAGMAS
    # SQLite asks this to open `json_each` and its like. The file is read-only all the same.
    opens = action == sqlite3.SQLITE_UPDATE and name == "sqlite_master"
    return sqlite3.SQLITE_OK if action in _READING or describes or opens else sqlite3.SQLITE_DENY


def _cell(value: object) -> str:
    if isinstance(value, bytes):
        return f"({len(value):,} bytes)"
    text = "NULL" if value is None else str(value)
    return text if len(text) <= _CELL else f"{text[:_CELL]}…"
