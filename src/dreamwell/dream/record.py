"""What a dream reads: the notes as it found them, and the sessions behind them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from dreamwell.dream.attempts import Attempt, find_attempts
from dreamwell.dream.proposal import Evidence, Target
from dreamwell.notes.note import Note
from dreamwell.sessions.events import Event, Session


@dataclass(frozen=True)
class Trace:
    """The small part of a session that rules look at, without what a fork copied."""

    session: Session
    statements: tuple[Event, ...]
    """What a person typed, whole."""
    attempts: tuple[Attempt, ...]
    """In the order of their calls."""


@dataclass(frozen=True)
class Record:
    notes: Mapping[str, Note]
    """By path, which is absolute for an instruction file."""
    sessions: Sequence[Session]
    """Oldest first."""
    events: Callable[[str], Sequence[Event]]
    """All the events of the session with this id. Each call may decompress it, so prefer `traces`."""
    untrusted: bool = False

    @cached_property
    def traces(self) -> tuple[Trace, ...]:
        seen: set[str] = set()
        traces = []
        for session in self.sessions:
            events = [event for event in self.events(session.id) if event.uid not in seen]
            seen.update(event.uid for event in events if event.uid)
            said = tuple(event for event in events if event.origin == "user" and event.kind == "message")
            traces.append(Trace(session, said, find_attempts(session.id, events)))
        return tuple(traces)

    @cached_property
    def claims(self) -> tuple[Target, ...]:
        return tuple(Target(path, claim) for path, note in self.notes.items() for claim in note.claims)


def cite(session: str, event: Event, quote: str) -> Evidence:
    return Evidence(session, event.line, quote, event.origin, event.time)
