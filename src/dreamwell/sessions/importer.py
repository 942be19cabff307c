"""Reading one transcript file into the archive, from where its bookmark says that reading stopped."""

import os
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import Row, select

from dreamwell.database.connection import Database
from dreamwell.database.schema.stores import stores
from dreamwell.errors import BadInput, DreamwellError
from dreamwell.notes.catalog import Store
from dreamwell.progress import Skipped
from dreamwell.sessions.events import Event, Session
from dreamwell.sessions.files import TranscriptFile
from dreamwell.sessions.intake import Destination, Intake
from dreamwell.sessions.ownership import store_for_transcript
from dreamwell.sessions.reading import Problems, Reading
from dreamwell.sessions.storage.opening import open_transcript, version_of
from dreamwell.sessions.transcript import ReadPosition, read_transcript

FORGOTTEN = "its session was forgotten"
READERS_VERSION = " readers-1"
"""Ends a file's stamp. Change it when a reader is corrected, and files are read again, once."""
REVISED = ("claude-code", "codex", "pi", "gemini", "dreamwell", "opencode", "qwen-code", "cursor")
"""The formats whose reading can change. In the others, an event that is archived is final."""


@dataclass(frozen=True)
class Imported:
    sessions: tuple[Session, ...]
    """Every session in what was named, changed or not."""
    new_events: int
    skipped: tuple[Skipped, ...]


class Bookmark(msgspec.Struct):
    place: ReadPosition = msgspec.field(default_factory=ReadPosition)
    check: str = ""
    sessions: list[tuple[str, str]] = []
    """Their stores and ids."""
    events: int = 0
    """What the session held then. If that has changed, a copy of the file has added to it."""


class Unreadable(Exception):
    """Trouble with one file. Other bad input, such as a setting, stops the whole import."""


class Importer:
    """Reads files into `store`, or each into its project's, and gathers what there is to report."""

    def __init__(
        self,
        intake: Intake,
        store: Store | None,
        fallback: Callable[[], Store] | None,
        family: str = "",
        *,
        adds_sessions: bool = True,
    ) -> None:
        self._adds_sessions = adds_sessions
        self.skipped: list[Skipped] = []
        self.sequels: list[Bookmark] = []
        """The bookmarks of the files that go on after a rewind."""
        self._intake, self._store, self._fallback, self._family = intake, store, fallback, family
        self._folders = note_folders(intake.database)
        self._sessions: dict[tuple[str, str], None] = {}

    def file(self, path: Path, known: Row[Any] | None) -> None:
        """Archive what is new in a file. `known` is its row from the last import. Raises `Unreadable`."""
        try:
            version = version_of(path)
        except BadInput as error:
            raise Unreadable(str(error)) from error
        stamp = version.stamp + READERS_VERSION
        mark = msgspec.msgpack.decode(known.bookmark, type=Bookmark) if known else Bookmark()
        held = [self._intake.entry(*session) for session in mark.sessions]
        if known and all(held) and (known.size, known.stamp) == (version.size, stamp):
            self.report(path_text(path), mark)
            return
        is_outdated = known is not None and not known.stamp.endswith(READERS_VERSION)
        if known and is_outdated and not any(entry and entry.format in REVISED for entry in held):
            is_outdated = False
            if all(held) and (known.size, known.stamp + READERS_VERSION) == (version.size, stamp):
                self._intake.remember(known._asdict() | {"stamp": stamp})
                self.report(path_text(path), mark)
                return
        grown = known and version.size > known.size and held[0] and held[0].events == mark.events
        place = mark.place
        try:
            source = open_transcript(path)
            if is_outdated or not (grown and place.offset and source.check(place.offset) == mark.check):
                mark.place = ReadPosition()
            mark = self.read(source, mark)
            mark.check = source.check(mark.place.offset)
        except DreamwellError as error:
            # Damage in an archived session must not stop every import after an upgrade.
            if not is_outdated and not isinstance(error, BadInput):
                raise
            raise Unreadable(str(error)) from error
        routed = known.routed if known and not self._adds_sessions else self._store is None
        if self._intake.holds_erased(mark.sessions[0][0], msgspec.msgpack.encode(mark.place.state)):
            mark.place = ReadPosition(problems=mark.place.problems)
        row = {
            "path": path_text(path),
            "store": mark.sessions[0][0],
            "routed": routed,
            "size": version.size,
            "stamp": stamp,
            "bookmark": msgspec.msgpack.encode(mark),
        }
        self._intake.remember(row)
        self.report(path_text(path), mark)

    def read(self, source: TranscriptFile, mark: Bookmark, *, is_second: bool = False) -> Bookmark:
        """Archive what the file holds past the bookmark, and return the new bookmark."""
        before: dict[str, list[str]] = defaultdict(list)
        for _, id in mark.sessions:
            before[_unsuffixed(id)].append(id)
        resumed = Destination(*mark.sessions[0], Counter()) if mark.place.offset else None
        found = dict.fromkeys(mark.sessions if resumed else [])
        is_settled = True
        empty: list[Reading] = []
        for reading, batches in groupby(_readings(source, mark.place, self._folders)):
            events = (batch.take() for batch in batches)
            to, was_merged = self._archive(reading, events, resumed, before, mark.place.problems)
            if to is None:
                empty.append(reading)
                continue
            found[to.store, to.id] = None
            if not was_merged and (reading.turns.reaches_back or reading.turns.rewound()):
                is_settled = False
        forgotten = FORGOTTEN in mark.place.problems.found
        if not found:
            nothing = f"holds no messages when read as {empty[0].format}" if empty else "holds no messages"
            raise Unreadable(FORGOTTEN if forgotten else "; ".join([nothing, *mark.place.reasons()[:3]]))
        if not forgotten:
            for reading in empty:
                mark.place.problems.add(1, f"session {reading.name} holds no messages as {reading.format}")
        if not is_settled and not is_second:
            # A rewind changes events that are archived already, so the whole file is merged with them.
            return self.read(source, Bookmark(sessions=list(found)), is_second=True)
        first = self._intake.entry(*next(iter(found)))
        return Bookmark(place=mark.place, sessions=list(found), events=first.events if first else 0)

    def _archive(
        self,
        reading: Reading,
        batches: Iterator[list[Event]],
        to: Destination | None,
        before: dict[str, list[str]],
        problems: Problems,
    ) -> tuple[Destination | None, bool]:
        """Archive one session's events. Returns where they went, and whether they were merged whole."""
        whole: list[Event] | None = None
        for batch in filter(None, batches):
            store = to.store if to else self._route(reading)
            events = self._intake.clean(store, batch)
            if to is None:
                namesakes = before.get(_unsuffixed(reading.state.id or reading.name), [])
                to = self._intake.destination(store, reading, events, namesakes, self._family)
                if to is None:
                    problems.add(events[0].line, FORGOTTEN)
                    deque(batches, maxlen=0)  # The rest is read and dropped, batch by batch.
                    return None, False
                if not self._adds_sessions and not (to.id in namesakes and to.archived):
                    raise Unreadable("holds another session now")
                if to.archived and reading.format in REVISED:
                    whole = []
            if whole is None:
                self._intake.add(to, reading, events, self._family)
            else:
                whole += events
        if to and whole:
            self._intake.revise(to, reading, reading.turns.without_rewound_words(whole), self._family)
        return to, bool(whole)

    def _route(self, reading: Reading) -> str:
        """Return the id of the store that a session goes to."""
        if self._store:
            return self._store.id
        if reading.home:
            return store_for_transcript(self._intake.database, reading.home, reading.remote, reading.path).id
        if self._fallback is None:
            raise Unreadable("names no directory, so it needs a store to go to")
        return self._fallback().id

    def report(self, path: str, mark: Bookmark) -> None:
        """Add a file's sessions, and what was passed over in it, to the result."""
        kept = [session for session in mark.sessions if self._intake.session(*session)]
        self._sessions |= dict.fromkeys(kept)
        if mark.place.state.is_sequel:
            self.sequels.append(mark)
        reasons = mark.place.reasons() if kept else [FORGOTTEN]
        self.skipped += [Skipped(path, reason) for reason in reasons]

    def stores(self) -> set[str]:
        """Return the stores of the sessions that were read."""
        return {store for store, _ in self._sessions}

    def finish(self) -> Imported:
        """Commit, and return the result of the import."""
        self._intake.finish()
        found = (self._intake.session(*session) for session in self._sessions)
        return Imported(tuple(filter(None, found)), self._intake.new_events, tuple(self.skipped))


def _unsuffixed(id: str) -> str:
    """Return what the ids of sessions that go by one name have in common."""
    return id.partition("~")[0]


def _readings(source: TranscriptFile, place: ReadPosition, folders: tuple[str, ...]) -> Iterator[Reading]:
    try:
        yield from read_transcript(source, place, folders)
    except BadInput as error:
        raise Unreadable(str(error)) from error


def note_folders(database: Database) -> tuple[str, ...]:
    """Return the folders in which notes are kept, spelled as commands may spell them."""
    with database.read() as connection:
        bound = (
            connection.execute(select(stores.c.folder).where(stores.c.folder.is_not(None))).scalars().all()
        )
    folders = [str(folder).replace("\\", "/") for folder in (*bound, database.home)]
    home = os.path.expanduser("~").replace("\\", "/")  # noqa: PTH111
    spellings = list(folders)
    for folder in folders:
        if folder.startswith(f"{home}/"):
            rest = folder.removeprefix(home)
            spellings += [f"~{rest}", f"$HOME{rest}"]
    return tuple(spellings)


def path_text(path: Path | str) -> str:
    """Return a path as text that can be stored, whatever bytes are in its name."""
    return str(path).encode(errors="backslashreplace").decode()
