"""Archived events as they may be shown or sent on."""

from collections.abc import Sequence

from dreamwell.database.connection import Database
from dreamwell.redaction import redact_all
from dreamwell.sessions.archive import read_events
from dreamwell.sessions.erasure import rewrite
from dreamwell.sessions.events import Event
from dreamwell.settings import load_settings


def redacted_events(database: Database, store_id: str, session_id: str) -> list[Event]:
    """Return a session's events, redacted again: the user may have added a pattern since the import."""
    return redact_events(read_events(database, store_id, session_id), load_settings(database.home).redact)


def redact_events(events: list[Event], patterns: Sequence[str]) -> list[Event]:
    """Return the events without secrets, those of the user's own `patterns` included."""
    texts = list(
        {text for event in events for text in (event.text, event.target, event.directory, event.branch)}
    )
    redacted = dict(zip(texts, redact_all(texts, patterns), strict=True))
    return [rewrite(event, redacted.__getitem__) for event in events]
