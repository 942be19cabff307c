"""What a dream reads: the notes as it found them, and the sessions behind them."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, Literal, TypeVar

import msgspec

from dreamwell.dream.attempts import Attempt, find_attempts
from dreamwell.dream.proposal import Evidence, Target
from dreamwell.dream.yields import Yields
from dreamwell.notes.claims import Citation, Claim
from dreamwell.notes.index import find_index
from dreamwell.notes.labels import Language, language_of
from dreamwell.notes.note import Note
from dreamwell.sessions.archive import short_ids
from dreamwell.sessions.events import Event, Session
from dreamwell.text import squeeze

_FOUND_QUOTE = 300
_TELLING_SESSIONS = 20
"""How many of the latest sessions decide what a store is about."""
_CODING_FORMATS = frozenset(
    """claude-code codex qwen-code gemini opencode copilot-cli cline cline-cli cursor openhands openhands-sdk
    mini-swe-agent""".split()  # noqa: SIM905
)
_T = TypeVar("_T")

if TYPE_CHECKING:
    from dreamwell.dream.repository import Repository


@dataclass(frozen=True)
class Trace:
    """The small part of a session that rules look at, without what a fork copied."""

    session: Session
    statements: tuple[Event, ...]
    """What a person typed, whole."""
    attempts: tuple[Attempt, ...]
    """In the order of their calls."""
    size: int = 0
    """Characters of conversation text."""
    recalled: tuple[Event, ...] = ()
    """The memory that it was shown."""
    stamp: bytes = b""
    """A hash of the session, with its revision, and of which events were left out as copies."""


@dataclass(frozen=True)
class Record:
    notes: Mapping[str, Note]
    """By path, which is absolute for an instruction file."""
    sessions: Sequence[Session]
    """Oldest first."""
    events: Callable[[str], Sequence[Event]]
    """All the events of the session with this id. Each call may decompress it, so prefer `traces`."""
    untrusted: bool = False
    default_index: str = "index.md"
    """The index that a store without one gets."""
    read_only: frozenset[str] = frozenset()
    """Paths that cannot be written, those of unreadable notes among them."""
    secret_patterns: tuple[str, ...] = ()
    documents: Callable[[str], str | None] | None = None
    """For a wiki, the text of the document at a path. Evidence then names documents, and notes are pages."""
    due: frozenset[Target] = frozenset()
    """The claims to check first."""
    repository: "Repository | None" = None
    wider_files: frozenset[str] = frozenset()
    """The instruction files that other projects load too, which one project's evidence cannot change."""
    is_committed: bool = False
    """The notes lie in a repository, where other people read them and git merges them."""
    yields: Yields = field(default_factory=Yields)
    belongs_to: Literal["project", "folder", "user"] = "project"
    """A store is a project's, or only a folder of notes, or was opened by an application for a user."""
    today: str = ""
    """The day on which the dream began."""
    left_aside: tuple[str, ...] = ()
    """The ids of the store's other sessions, which the dream was not given."""

    @cached_property
    def is_about_person(self) -> bool:
        """Whether its sessions are conversations with someone, and not an agent's work on a project.

        An application's agent may call its own tools meanwhile. In a mere folder, such calls are the work.
        """
        if self.belongs_to == "project" or any(note.is_instruction_file for note in self.notes.values()):
            return False
        doings: set[str] = set()
        for session in self.sessions[-_TELLING_SESSIONS:]:
            if self.belongs_to == "folder" and session.format in _CODING_FORMATS:
                return False
            doings.update(self.yields.of(("doings", session), list[str], partial(self._doings, session)))
        work = {"shell", "edit"} if self.belongs_to == "user" else {"shell", "edit", "read", "other"}
        return "talk" in doings and doings.isdisjoint(work)

    def _doings(self, session: Session) -> list[str]:
        """Return the acts of a session's calls, but for those on memory, and `talk` if a person spoke."""
        events = self.events(session.id)
        on_memory = {event.call for event in events if event.origin == "recalled"}
        doings = {"talk" for event in events if event.origin == "user"}
        for event in events:
            if event.kind != "call" or event.call in on_memory:
                continue
            # A tool such as `edit_booking` edits no file.
            doings.add("other" if event.act == "edit" and not event.target else event.act)
        return sorted(doings)

    @cached_property
    def index(self) -> str:
        return find_index(self.notes) or self.default_index

    @cached_property
    def short_ids(self) -> dict[str, str]:
        return short_ids([session.id for session in self.sessions])

    @cached_property
    def families(self) -> dict[str, str]:
        """By a session's id, what is equal for sessions that count as one."""
        return {session.id: session.family for session in self.sessions}

    @cached_property
    def written(self) -> tuple[str, ...]:
        """The path and the text of every note."""
        return tuple(f"{path}\n{note.text}" for path, note in self.notes.items())

    @cached_property
    def language(self) -> Language:
        """That of most notes, or where there are none, of the people in the latest sessions."""
        texts = [note.text[:2000] for note in islice(self.notes.values(), 50)]
        if not texts:
            for trace in self.traces[-20:]:
                texts += [event.text[:500] for event in trace.statements[:10]]
        in_chinese = sum(language_of(text) == "zh" for text in texts)
        return "zh" if 2 * in_chinese > len(texts) else "en"

    def unread_size(self, read: Mapping[str, int]) -> int:
        """Return the characters past these counts of events, taking a session's events to be of one size."""
        unread = 0
        for trace in self.traces:
            session = trace.session
            unread += trace.size - trace.size * read.get(session.id, 0) // max(session.events, 1)
        return unread

    def named(self, prefix: str) -> list[str]:
        """Return the sessions that a citation's id may mean."""
        if exact := self._ids_by_name.get(prefix):
            return list(exact)
        return [id for id in self.short_ids if id.startswith(prefix) and "/" not in id]

    @cached_property
    def _ids_by_name(self) -> dict[str, list[str]]:
        ids: dict[str, list[str]] = {}
        for id, short in self.short_ids.items():
            for name in {id, short}:
                ids.setdefault(name, []).append(id)
        return ids

    def quote_of(self, session: str, citation: Citation) -> str:
        """Return a citation's quote. A committed note has none, so there it is the cited event's start."""
        if citation.quote or not self.is_committed:
            return citation.quote
        texts = (event.text for event in self.events(session) if event.line == citation.line)
        return squeeze(max(texts, key=len, default=""))[:_FOUND_QUOTE]

    def is_always_loaded(self, target: Target) -> bool:
        """Return whether every session gets this claim, from the index or from an instruction file."""
        return target.path == self.index or target.is_in_instruction_file

    @cached_property
    def traces(self) -> tuple[Trace, ...]:
        """One for each session, oldest first."""
        seen: set[str] = set()
        traces = []
        for session in self.sessions:
            uids = self.yields.of(("uids", session), list[str], partial(self._uids, session))
            copied = seen.intersection(uids)
            seen.update(uids)
            stamp = hashlib.sha256(msgspec.msgpack.encode((session, sorted(copied)))).digest()[:16]
            traces.append(
                self.yields.of(("trace", stamp), Trace, partial(self._trace, session, copied, stamp))
            )
        return tuple(traces)

    def kept(self, trace: Trace, shape: type[_T], make: Callable[..., _T], *given: object) -> _T:
        """Return `make(trace, *given)`, from the last dream if it can. It may depend on nothing else."""
        key = (make.__module__, make.__qualname__, trace.stamp, given)
        return self.yields.of(key, shape, lambda: make(trace, *given))

    def kept_of_all(self, shape: type[_T], make: Callable[..., _T], *given: object) -> list[tuple[Trace, _T]]:
        """Return every trace, with what `kept` would return for it."""
        key, traces = (make.__module__, make.__qualname__, given), self.traces
        stamps = [trace.stamp for trace in traces]
        found = self.yields.of_all(key, shape, stamps, lambda number: make(traces[number], *given))
        return list(zip(traces, found, strict=True))

    def _uids(self, session: Session) -> list[str]:
        return [event.uid for event in self.events(session.id) if event.uid]

    def _trace(self, session: Session, copied: set[str], stamp: bytes) -> Trace:
        events = [event for event in self.events(session.id) if event.uid not in copied]
        return Trace(
            session=session,
            statements=tuple(event for event in events if event.origin == "user" and event.kind == "message"),
            attempts=find_attempts(session.id, events),
            size=sum(len(event.text) for event in events),
            recalled=tuple(event for event in events if event.origin == "recalled"),
            stamp=stamp,
        )

    @cached_property
    def claims(self) -> tuple[Target, ...]:
        """Those of every note, but for the facts that have come to their end."""
        return tuple(target for target in self.claims_ever if not self.has_ended(target.claim))

    @cached_property
    def claims_ever(self) -> tuple[Target, ...]:
        targets = []
        for path, note in self.notes.items():
            targets += [Target(path, claim) for claim in note.claims]
        return tuple(targets)

    def has_ended(self, claim: Claim) -> bool:
        """Whether a claim's last date has passed, or another fact has taken its place on a known date."""
        return bool(claim.until) and claim.is_over(self.today)

    @cached_property
    def known_claims(self) -> frozenset[Target]:
        return frozenset(self.claims)


def cite(session: str, event: Event, quote: str) -> Evidence:
    """Return evidence that quotes this event."""
    return Evidence(
        session=session,
        line=event.line,
        quote=quote,
        origin=event.origin,
        time=event.time,
        utc_offset=event.utc_offset,
    )
