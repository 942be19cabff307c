"""Who said the facts of a briefing, and when. Only conversations tell that, and never work on code."""

from functools import cached_property

from dreamwell.database.connection import Database
from dreamwell.notes.claims import Claim
from dreamwell.sessions.archive import events_between, list_sessions
from dreamwell.sessions.events import Event, Session
from dreamwell.sessions.times import local_day
from dreamwell.text import holds_quote

_CHAT_FORMATS = ("plain", "chatgpt", "claude.ai", "opentelemetry")


class Speakers:
    """Follows citations into one store's sessions, each of which is read at most once."""

    def __init__(self, database: Database, store_id: str) -> None:
        self._database, self._store_id = database, store_id
        self._events: dict[str, list[Event]] = {}

    def who_said(self, claim: Claim) -> tuple[str, str] | None:
        """Return the origin and the day of the first cited turn that holds its quote."""
        for citation in claim.evidence:
            for event in self._conversations(citation.session):
                if event.line == citation.line and holds_quote(event.text, citation.quote):
                    return event.origin, local_day(event.time, event.utc_offset) or ""
        return None

    @cached_property
    def _chats(self) -> dict[str, Session]:
        sessions = list_sessions(self._database, self._store_id)
        return {session.id: session for session in sessions if session.format in _CHAT_FORMATS}

    def _conversations(self, cited: str) -> list[Event]:
        """Return the events of the conversations that a citation may mean."""
        if cited not in self._events:
            ids = [cited] if cited in self._chats else [id for id in self._chats if id.startswith(cited)]
            self._events[cited] = [event for id in ids for event in self._read(self._chats[id])]
        return self._events[cited]

    def _read(self, session: Session) -> list[Event]:
        with self._database.read() as connection:
            events = events_between(connection, session.store, session.id, 0, session.events)
        is_work = any(event.act == "shell" or (event.act == "edit" and event.target) for event in events)
        return [] if is_work else events
