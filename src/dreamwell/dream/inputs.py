"""Fixing what a dream reads, and getting exactly that back later."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from dreamwell.database.blobs import get_blob
from dreamwell.database.connection import Database
from dreamwell.dream.report import Dream
from dreamwell.notes.catalog import Store, is_committed, keys_of
from dreamwell.notes.note import Note
from dreamwell.sessions.archive import list_sessions, read_events
from dreamwell.sessions.events import Event
from dreamwell.settings import load_settings

if TYPE_CHECKING:
    from dreamwell.dream.record import Record

_OPEN_SESSIONS = 64


def original_notes(database: Database, dream: Dream, paths: Iterable[str] | None = None) -> dict[str, Note]:
    """Return the notes as the dream found them: all, or those of `paths` that existed."""
    hashes = dream.inputs.notes
    wanted = hashes if paths is None else [path for path in paths if path in hashes]
    with database.read() as connection:
        return {path: Note(path, get_blob(connection, hashes[path])) for path in wanted}


def open_record(
    database: Database, store: Store, dream: Dream, notes: dict[str, Note] | None = None
) -> "Record":
    """Return the dream's notes and sessions as it found them, without what was added later."""
    from dreamwell.dream.record import Record

    counts = dream.inputs.sessions
    notes = original_notes(database, dream) if notes is None else notes

    @lru_cache(maxsize=_OPEN_SESSIONS)
    def events(session: str) -> Sequence[Event]:
        return read_events(database, store.id, session)[: counts[session]]

    patterns, repository = load_settings(database.home).redact, None
    if dream.inputs.checkout and Path(dream.inputs.checkout).is_dir():
        from dreamwell.dream.repository import Repository

        repository = Repository(Path(dream.inputs.checkout), notes, store.folder, patterns)
    archived = list_sessions(database, store.id)
    return Record(
        notes=notes,
        sessions=[
            replace(session, events=counts[session.id]) for session in archived if session.id in counts
        ],
        left_aside=tuple(session.id for session in archived if session.id not in counts),
        events=events,
        untrusted=store.untrusted,
        default_index=dream.options.default_index,
        read_only=_read_only(store, notes, [skipped.path for skipped in dream.inputs.skipped]),
        secret_patterns=patterns,
        repository=repository,
        wider_files=frozenset(dream.inputs.wider_files),
        is_committed=is_committed(database, store),
        belongs_to=_belongs_to(database, store),
        today=datetime.fromtimestamp(dream.created, UTC).date().isoformat(),
    )


def _belongs_to(database: Database, store: Store) -> Literal["project", "folder", "user"]:
    if store.root is not None:
        return "project"
    is_named = any(key.startswith("name:") for key in keys_of(database, store))
    return "user" if is_named or store.folder is None or store.untrusted else "folder"


def _read_only(store: Store, notes: Collection[str], skipped: Sequence[str]) -> frozenset[str]:
    """Return the paths that no change may touch: files that cannot be written, or could not be read."""
    if store.folder is None:
        locked = [path for path in notes if Path(path).is_absolute() and not os.access(path, os.W_OK)]
        return frozenset([*locked, *(path for path in skipped if not Path(path).is_absolute())])
    folder = store.folder
    unreadable = [
        (folder / path).relative_to(folder).as_posix()
        for path in skipped
        if (folder / path).is_relative_to(folder)
    ]
    return frozenset([*unreadable, *(path for path in notes if not _writable(folder / path))])


def _writable(path: Path) -> bool:
    return not path.exists() or os.access(path, os.W_OK)
