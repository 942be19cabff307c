"""Sessions that are on the disk and not yet whole in the archive. Nothing here writes."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from sqlalchemy import select

from dreamwell.database.connection import Database
from dreamwell.database.schema.sessions import session_sources
from dreamwell.errors import BadInput
from dreamwell.sessions.importer import Bookmark, path_text
from dreamwell.sessions.storage.opening import open_transcript, version_of
from dreamwell.sessions.transcript import ReadPosition, read_transcript

_SURELY_SPOKEN = 100_000
"""A file of more bytes is taken to hold messages, without being read."""
_NAMED_BY_FOLDER = ("events", "api_conversation_history")
_CODEX_PREFIX = len("rollout-2026-01-31T09-00-00-")


def unarchived_sessions(files: Iterable[Path]) -> dict[str, Path]:
    """Return those of these transcripts in which something was said, by the session id in their names."""
    found = {}
    for file in files:
        with suppress(OSError, BadInput):
            if version_of(file).size > _SURELY_SPOKEN or _has_events(file):
                name = file.name.partition(".json")[0].removesuffix(".messages")
                if name in _NAMED_BY_FOLDER:
                    name = file.parent.name
                found[name[_CODEX_PREFIX:] if name.startswith("rollout-") else name] = file
    return found


def behind_the_disk(database: Database, store_id: str, files: Iterable[Path]) -> dict[str, Path]:
    """Return the transcripts that a store has never read, or that have grown since, by session id."""
    with database.read() as connection:
        rows = connection.execute(select(session_sources).where(session_sources.c.store == store_id))
        known = {row.path: row for row in rows}
    grown, new = {}, []
    for file in files:
        with suppress(OSError, BadInput):
            row = known.get(path_text(file.resolve()))
            if row is None:
                new.append(file)
            elif row.size != version_of(file).size:
                _, session_id = msgspec.msgpack.decode(row.bookmark, type=Bookmark).sessions[-1]
                grown[session_id] = file
    return grown | unarchived_sessions(new)


def _has_events(file: Path) -> bool:
    readings = read_transcript(open_transcript(file), ReadPosition(), ())
    return any(reading.take() for reading in readings)
