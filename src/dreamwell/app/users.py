"""One user's store as a whole, for a builder who keeps many: listing and exporting."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from dreamwell.app.reading import note_paths, read_note, read_session
from dreamwell.database.connection import Database
from dreamwell.notes.catalog import Store
from dreamwell.sessions.archive import list_sessions
from dreamwell.sessions.events import Session
from dreamwell.sessions.times import local_time


@dataclass(frozen=True)
class SessionSummary:
    id: str
    started: datetime | None
    ended: datetime | None
    events: int
    """How many messages, calls and results it holds."""


def session_summaries(database: Database, store: Store) -> list[SessionSummary]:
    """Return a summary of each of the store's sessions, oldest first."""
    summaries = []
    for session in _oldest_first(database, store):
        summaries.append(
            SessionSummary(
                id=session.id,
                started=_moment(session.started),
                ended=_moment(session.ended),
                events=session.events,
            )
        )
    return summaries


def export_store(database: Database, store: Store) -> dict[str, Any]:
    """Return the store's current notes and all its sessions, as plain JSON values."""
    notes = {}
    for path in note_paths(database, store):
        if note := read_note(database, store, path):
            notes[path] = note.text
    sessions = []
    for session in _oldest_first(database, store):
        events = []
        for event in read_session(database, session).events:
            moment = None if event.time is None else local_time(event.time, event.utc_offset)
            events.append(
                {
                    "line": event.line,
                    "time": moment.isoformat() if moment else None,
                    "kind": event.kind,
                    "origin": event.origin,
                    "tool": event.tool,
                    "outcome": event.outcome,
                    "text": event.text,
                }
            )
        sessions.append({"id": session.id, "events": events})
    return {"name": store.name, "notes": notes, "sessions": sessions}


def _oldest_first(database: Database, store: Store) -> list[Session]:
    return sorted(list_sessions(database, store.id), key=lambda session: (session.started or 0, session.id))


def _moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)
