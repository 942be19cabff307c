"""A session that is kept in pieces, and the means to read the pieces without changing them."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dreamwell.errors import BadInput
from dreamwell.sessions.files import TranscriptFile
from dreamwell.sessions.reading import JsonRecord

_SQLITE = b"SQLite format 3\0"
_WAL_MODE = b"\2\2"


@dataclass(frozen=True)
class Scattered:
    directory: str
    """Where it began, if that is known."""
    measure: Callable[[], tuple[int, float]]
    """Returns a size, and when it was last written. One of them changes whenever the session does."""
    gather: Callable[[], JsonRecord]
    """Returns it as one document, for a reader."""


def _header(file: Path) -> bytes:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return opened.read(20)
    return b""


def is_database(file: Path) -> bool:
    return _header(file).startswith(_SQLITE)


@contextmanager
def read_only(database: Path) -> Iterator[sqlite3.Connection]:
    """Open another program's database, so that nothing can be written. Trouble raises `BadInput`."""
    database = database.resolve()
    address = f"{database.as_uri()}?mode=ro"
    if _header(database).endswith(_WAL_MODE) and not Path(f"{database}-wal").exists():
        # Nobody has it open. Even a reader would make a log beside it, and leave that there.
        address += "&immutable=1"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=2)) as connection:
            connection.row_factory = sqlite3.Row
            connection.text_factory = lambda data: data.decode(errors="replace")
            yield connection
    except sqlite3.Error as error:
        raise BadInput(f"cannot be read: {error}") from error


def rows(database: Path, query: str, *values: object) -> list[sqlite3.Row]:
    with read_only(database) as connection:
        return connection.execute(query, values).fetchall()


def tables(database: Path) -> set[str]:
    return {row["name"] for row in rows(database, "SELECT name FROM sqlite_master WHERE type = 'table'")}


def json_row(value: str | bytes | None) -> Any:
    """Return the object in a column. A damaged one gives None, which is reported when it is read."""
    with suppress(BadInput):
        data = value.encode() if isinstance(value, str) else value
        if isinstance(data, bytes) and isinstance(found := TranscriptFile("", data).value(data), dict):
            return found
    return None


def json_object(file: Path) -> JsonRecord:
    """Return the object in a small file. Raises `BadInput`."""
    values = TranscriptFile(file.name, file).document() if os.path.isfile(file) else []  # noqa: PTH113
    if len(values) != 1 or not isinstance(values[0], dict):
        raise BadInput("holds no JSON object")
    return values[0]


def json_piece(file: Path) -> Any:
    """Like `json_row`, for a file."""
    with suppress(BadInput):
        return json_object(file)
    return None


def measure_files(files: Iterable[Path]) -> tuple[int, float]:
    """Return the files' total size, and when the last was written."""
    size, written = 0, 0.0
    for file in files:
        with suppress(OSError):
            status = file.stat()
            size, written = size + status.st_size, max(written, status.st_mtime)
    return size, written
