"""Opening a session by its path, however it is kept. A session in a database has the path `DATABASE/ID`."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import msgspec

from dreamwell.errors import BadInput
from dreamwell.sessions.files import TranscriptFile
from dreamwell.sessions.storage import (
    cursor_database,
    openclaw_database,
    opencode_database,
    opencode_folder,
    openhands_folder,
)
from dreamwell.sessions.storage.scattered import Scattered, is_database, tables

_DATABASES = (opencode_database, openclaw_database, cursor_database)
_listed: dict[Path, dict[str, Scattered]] = {}
"""Each database's sessions when it was last listed. Listing it for every session would take too long."""


class Version(NamedTuple):
    """What tells whether a session has changed."""

    size: int
    written: float
    stamp: str


def sessions_in(database: Path) -> list[Path]:
    """Return the paths of the sessions in a database. Raises `BadInput`."""
    return [database / name for name in _list(database)]


def scattered(path: Path) -> Scattered | None:
    """Return the session at a path, or None if it is an ordinary file. Raises `BadInput`."""
    if not os.path.isfile(path.parent):  # noqa: PTH113
        return opencode_folder.session(path) or openhands_folder.session(path)
    if found := _listed.get(path.parent, {}).get(path.name) or _list(path.parent).get(path.name):
        return found
    raise BadInput("the database holds no such session")


def version_of(path: Path) -> Version:
    """Return a session's version without reading it. Raises `BadInput`."""
    with _named_trouble():
        if session := scattered(path):
            size, written = session.measure()
            return Version(size, written, repr(written))
        status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise BadInput("not an ordinary file")
    return Version(status.st_size, status.st_mtime, f"{status.st_mtime_ns} {status.st_ctime_ns}")


def open_transcript(path: Path) -> TranscriptFile:
    """Return a session's file, or one that is made of its pieces. Raises `BadInput`."""
    with _named_trouble():
        session = scattered(path)
        if session is None:
            return TranscriptFile(path.name, path)
        document = session.gather()
    if not document["messages"]:
        raise BadInput("holds no messages")
    source = TranscriptFile(path.name, msgspec.json.encode(document))
    source.path = path
    return source


def _list(database: Path) -> dict[str, Scattered]:
    if not is_database(database):
        raise BadInput("not a database")
    names = tables(database)
    for layout in _DATABASES:
        if layout.recognises(names):
            with _named_trouble():
                found = layout.sessions(database, names)
                _listed[database] = {quote(id, safe=""): session for id, session in found.items()}
            return _listed[database]
    raise BadInput("a database, but not one of OpenCode, OpenClaw or Cursor")


@contextmanager
def _named_trouble() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"cannot be read: {error.strerror}") from error
    except (AttributeError, LookupError, TypeError) as error:
        # Agents change their tables without notice, and that must not stop the other imports.
        raise BadInput("is laid out in a way that is not known") from error
