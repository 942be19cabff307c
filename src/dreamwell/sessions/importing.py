"""Importing transcripts and messages into the archive.

An unchanged file costs a `stat`, a grown one its new bytes, and a rewritten one loses nothing that was
archived. Whatever cannot be read is named in the result, each time, and the rest goes on.
"""

import hashlib
import os
import stat
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from sqlalchemy import Row, select

from dreamwell.database.connection import Database
from dreamwell.database.schema.sessions import session_sources
from dreamwell.database.schema.stores import stores
from dreamwell.errors import BadInput, DreamwellError
from dreamwell.notes.stores import Store, get_store, open_store
from dreamwell.progress import Progress, Skipped, silent
from dreamwell.project import identify
from dreamwell.sessions.archive import read_events
from dreamwell.sessions.events import Event, Session
from dreamwell.sessions.files import Source
from dreamwell.sessions.intake import Destination, Intake, Overtaken
from dreamwell.sessions.reading import Problems, Reading, State
from dreamwell.sessions.rereading import key
from dreamwell.sessions.transcript import Place, read_transcript

_COMPANIONS = (".meta.json", "sessions-index.json")
_FORGOTTEN = "its session was forgotten"
_READERS_VERSION = " readers-1"
"""Ends a file's stamp. Change it when a reader is corrected, and files are read again, once."""
_REVISED = ("claude-code", "codex", "pi", "gemini", "dreamwell")
"""The formats whose reading can change. In the others, an event that is archived is final."""
_T = TypeVar("_T")


@dataclass(frozen=True)
class Imported:
    sessions: tuple[Session, ...]
    """Every session in what was named, changed or not."""
    new_events: int
    skipped: tuple[Skipped, ...]


class _Bookmark(msgspec.Struct):
    place: Place = msgspec.field(default_factory=Place)
    check: str = ""
    sessions: list[tuple[str, str]] = []
    """Their stores and ids."""
    events: int = 0
    """What the session held then. If that has changed, a copy of the file has added to it."""


def import_paths(
    database: Database,
    paths: Iterable[str | Path],
    store: Store | None = None,
    *,
    fallback: Callable[[], Store] | None = None,
    progress: Progress = silent,
) -> Imported:
    """Import files and folders. Naming a Claude Code session brings its subagents.

    With no `store`, each session goes to its repository's, or to `fallback()` if it names no directory.
    In the stores that it reaches, files that an older version archived are read again.
    """
    missed: list[Skipped] = []
    files = list(dict.fromkeys(file for path in paths for file in _files(Path(path), missed)))

    def attempt(intake: Intake) -> Imported:
        run = _Run(intake, store, fallback)
        run.skipped += missed
        known = _known(database, store, [_text(file) for file in files])
        for number, file in enumerate(files):
            progress("Reading sessions", number, len(files))
            try:
                run.file(file, known.get(_text(file)))
            except _Unreadable as error:
                run.skipped.append(Skipped(_text(file), str(error)))
        progress("Reading sessions", len(files), len(files))
        reached = {store.id} if store else run.stores()
        _read_outdated(intake, reached, {_text(file) for file in files}, progress)
        return run.finish()

    imported, new_events = _until_done(database, len(files) > 8, attempt)
    return Imported(imported.sessions, new_events, imported.skipped)


def _read_outdated(intake: Intake, store_ids: set[str], done: set[str], progress: Progress) -> None:
    """Correct the sessions that older readers archived from files other than those that are `done`."""
    table = session_sources.c
    query = select(session_sources).where(table.store.in_(store_ids), ~table.stamp.endswith(_READERS_VERSION))
    with intake.database.read() as connection:
        rows = connection.execute(query).all()
    rows = [row for row in rows if row.path not in done and os.path.isfile(row.path)]  # noqa: PTH113
    for number, row in enumerate(rows):
        progress("Reading sessions again", number, len(rows))
        run = _Run(intake, get_store(intake.database, row.store), None, adds_sessions=False)
        # Nobody asked for this file. If it is unreadable now, its session stays as it is.
        with suppress(_Unreadable):
            run.file(Path(row.path), row)


def import_bytes(
    database: Database, store: Store, data: bytes, name: str, family: str | None = None
) -> Imported:
    """Import a file's content. Sessions that are given one `family` never count as independent."""

    def attempt(intake: Intake) -> Imported:
        run = _Run(intake, store, None, family or "")
        try:
            run.report(name, run.read(Source(name, data), _Bookmark()))
        except _Unreadable as error:
            run.skipped.append(Skipped(name, str(error)))
        return run.finish()

    imported, new_events = _until_done(database, False, attempt)
    return Imported(imported.sessions, new_events, imported.skipped)


def copy_session(database: Database, session: Session, store: Store) -> Session:
    """Archive another store's session in this one too, less any text that was erased here."""
    events = read_events(database, session.store, session.id)

    def attempt(intake: Intake) -> Session:
        source = intake.entry(session.store, session.id)
        parent, family = (source.parent, source.family) if source else ("", "")
        reading = Reading(session.format, session.id, State(session.id, parent), Problems(), (), None)
        cleaned = intake.clean(store.id, events)
        if to := intake.destination(store.id, reading, cleaned, [], family):
            is_revised = to.archived and session.format in _REVISED
            archive = intake.revise if is_revised else intake.add
            archive(to, reading, cleaned, family)
            intake.commit()
        if to and (copy := intake.session(store.id, to.id)):
            return copy
        raise BadInput(f"session {session.id} was forgotten in {store.id}, and cannot be added again")

    return _until_done(database, False, attempt)[0]


def add_messages(database: Database, store: Store, messages: Iterable[Any], id: str | None = None) -> Session:
    """Archive a conversation: chat messages as dictionaries, or as an SDK's objects.

    Calling again with the same `id` appends, whether the list repeats the earlier messages or not.
    Raises `BadInput`, and stores nothing, if a message cannot be read.
    """
    data = _encode(messages)
    name = hashlib.sha256(data).hexdigest()[:32] if id is None else id
    if not isinstance(name, str) or not name.strip() or len(name) > 200 or not name.isprintable():
        raise BadInput("a session's id must be 1 to 200 printable characters")

    def attempt(intake: Intake) -> Session:
        place = Place()
        try:
            reading, *_ = read_transcript(Source(name, data), place, _folders(database))
        except BadInput as error:
            raise BadInput(
                "messages need a `role` and `content`, in OpenAI's or Anthropic's shape"
            ) from error
        if reasons := place.reasons():
            raise BadInput(reasons[0].replace("line", "message", 1).removesuffix("; the text was kept"))
        events, entry = intake.clean(store.id, reading.take()), intake.entry(store.id, name)
        if entry and entry.deleted:
            raise BadInput(f"session {name} was forgotten, and cannot be added again")
        if entry:
            old = read_events(database, store.id, name)
            done = _overlap(intake.keys(store.id, name), [key(event) for event in events])
            events = events[done:]
            shift = max(0, old[-1].line + 1 - events[0].line) if events else 0
            events = [msgspec.structs.replace(event, line=event.line + shift) for event in events]
        intake.add(Destination(store.id, name, Counter()), reading, events)
        intake.commit()
        if session := intake.session(store.id, name):
            return session
        raise BadInput("the messages hold no text")

    return _until_done(database, False, attempt)[0]


def read_again(database: Database, store: str, session: str) -> Iterator[list[Event]]:
    """The events in each file that a session was imported from, as they would be archived now."""
    with database.read() as connection:
        rows = connection.execute(select(session_sources).where(session_sources.c.store == store)).all()
    for row in rows:
        if (store, session) in msgspec.msgpack.decode(row.bookmark, type=_Bookmark).sessions:
            path, intake = Path(row.path), Intake(database, many=False)
            with suppress(BadInput):
                events: list[Event] = []
                for reading in read_transcript(Source(path.name, path), Place(), _folders(database)):
                    events += intake.clean(store, reading.take())
                yield reading.turns.without_rewound_words(events)


def _encode(messages: Iterable[Any]) -> bytes:
    import json

    def plain(value: Any) -> Any:
        return value.model_dump(mode="json") if hasattr(value, "model_dump") else msgspec.to_builtins(value)

    if isinstance(messages, str | bytes | dict):
        raise BadInput("messages must be a list")
    try:
        return json.dumps({"messages": list(messages)}, default=plain).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise BadInput(f"the messages cannot be written as JSON: {error}") from error


def _overlap(old: list[bytes], new: list[bytes]) -> int:
    """How many of the new events are archived already: as a common start, or as the end of the old."""
    common = next(
        (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )
    # A caller that keeps a window of the latest messages may still put its system prompt first.
    rest = new[common:]
    sizes = range(min(len(old) - common, len(rest)), 0, -1)
    return common + next((size for size in sizes if old[-size] == rest[0] and old[-size:] == rest[:size]), 0)


def _until_done(database: Database, many: bool, attempt: Callable[[Intake], _T]) -> tuple[_T, int]:
    new_events = 0
    while True:
        intake = Intake(database, many=many)
        try:
            return attempt(intake), new_events + intake.new_events
        except Overtaken:
            new_events += intake.new_events


class _Unreadable(Exception):
    """Trouble with one file. Other bad input, such as a setting, stops the whole import."""


class _Run:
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
        self._intake, self._store, self._fallback, self._family = intake, store, fallback, family
        self._folders = _folders(intake.database)
        self._stores: dict[tuple[str, str], str] = {}
        self._sessions: dict[tuple[str, str], None] = {}

    def file(self, path: Path, known: Row[Any] | None) -> None:
        try:
            status = path.stat()
        except OSError as error:
            raise _Unreadable(f"cannot be read: {error.strerror}") from error
        if not stat.S_ISREG(status.st_mode):
            raise _Unreadable("not an ordinary file")
        stamp = f"{status.st_mtime_ns} {status.st_ctime_ns}{_READERS_VERSION}"
        mark = msgspec.msgpack.decode(known.bookmark, type=_Bookmark) if known else _Bookmark()
        held = [self._intake.entry(*session) for session in mark.sessions]
        if known and all(held) and (known.size, known.stamp) == (status.st_size, stamp):
            self.report(_text(path), mark)
            return
        is_outdated = known is not None and not known.stamp.endswith(_READERS_VERSION)
        if known and is_outdated and not any(entry and entry.format in _REVISED for entry in held):
            is_outdated = False
            if all(held) and (known.size, known.stamp + _READERS_VERSION) == (status.st_size, stamp):
                self._intake.remember(known._asdict() | {"stamp": stamp})
                self.report(_text(path), mark)
                return
        grown = known and status.st_size > known.size and held[0] and held[0].events == mark.events
        source, place = Source(path.name, path), mark.place
        try:
            if is_outdated or not (grown and place.offset and source.check(place.offset) == mark.check):
                mark.place = Place()
            mark = self.read(source, mark)
            mark.check = source.check(mark.place.offset)
        except DreamwellError as error:
            # Damage in an archived session must not stop every import after an upgrade.
            if not is_outdated and not isinstance(error, BadInput):
                raise
            raise _Unreadable(str(error)) from error
        routed = known.routed if known and not self._adds_sessions else self._store is None
        row = {"path": _text(path), "store": mark.sessions[0][0], "routed": routed}
        self._intake.remember(
            row | {"size": status.st_size, "stamp": stamp, "bookmark": msgspec.msgpack.encode(mark)}
        )
        self.report(_text(path), mark)

    def read(self, source: Source, mark: _Bookmark, *, is_second: bool = False) -> _Bookmark:
        """Archive what the file holds past the bookmark, and return the new bookmark."""
        before = [id for _, id in mark.sessions]
        resumed = Destination(*mark.sessions[0], Counter()) if mark.place.offset else None
        found = dict.fromkeys(mark.sessions if resumed else [])
        is_settled = True
        for reading, batches in groupby(_readings(source, mark.place, self._folders)):
            events = (batch.take() for batch in batches)
            to, was_merged = self._archive(reading, events, resumed, before, mark.place.problems)
            if to is None:
                continue
            found[to.store, to.id] = None
            if not was_merged and (reading.turns.reaches_back or reading.turns.rewound()):
                is_settled = False
        if not found:
            reasons = mark.place.reasons()
            forgotten = _FORGOTTEN in mark.place.problems.found
            raise _Unreadable(_FORGOTTEN if forgotten else "; ".join(["holds no messages", *reasons[:3]]))
        if not is_settled and not is_second:
            # A rewind changes events that are archived already, so the whole file is merged with them.
            return self.read(source, _Bookmark(sessions=list(found)), is_second=True)
        first = self._intake.entry(*next(iter(found)))
        return _Bookmark(mark.place, "", list(found), first.events if first else 0)

    def _archive(
        self,
        reading: Reading,
        batches: Iterator[list[Event]],
        to: Destination | None,
        before: list[str],
        problems: Problems,
    ) -> tuple[Destination | None, bool]:
        """Archive one session's events. Returns where they went, and whether they were merged whole."""
        whole: list[Event] | None = None
        for batch in filter(None, batches):
            store = to.store if to else self._route(reading)
            events = self._intake.clean(store, batch)
            if to is None:
                to = self._intake.destination(store, reading, events, before, self._family)
                if to is None:
                    problems.add(events[0].line, _FORGOTTEN)
                    deque(batches, maxlen=0)  # The rest is read and dropped, batch by batch.
                    return None, False
                if not self._adds_sessions and to.id not in before:
                    raise _Unreadable("holds another session now")
                whole = [] if to.archived and reading.format in _REVISED else None
            if whole is None:
                self._intake.add(to, reading, events, self._family)
            else:
                whole += events
        if to and whole:
            self._intake.revise(to, reading, reading.turns.without_rewound_words(whole), self._family)
        return to, bool(whole)

    def _route(self, reading: Reading) -> str:
        if self._store:
            return self._store.id
        place = reading.home, reading.remote
        if place not in self._stores:
            if reading.home:
                project = identify(*place)
                store = open_store(self._intake.database, project.keys, project.name, Path(project.root))
            elif self._fallback:
                store = self._fallback()
            else:
                raise _Unreadable("names no directory, so it needs a store to go to")
            self._stores[place] = store.id
        return self._stores[place]

    def report(self, path: str, mark: _Bookmark) -> None:
        kept = [session for session in mark.sessions if self._intake.session(*session)]
        self._sessions |= dict.fromkeys(kept)
        self.skipped += [Skipped(path, reason) for reason in (mark.place.reasons() if kept else [_FORGOTTEN])]

    def stores(self) -> set[str]:
        """The stores of the sessions that were read."""
        return {store for store, _ in self._sessions}

    def finish(self) -> Imported:
        self._intake.finish()
        found = (self._intake.session(*session) for session in self._sessions)
        return Imported(tuple(filter(None, found)), self._intake.new_events, tuple(self.skipped))


def _readings(source: Source, place: Place, folders: tuple[str, ...]) -> Iterator[Reading]:
    try:
        yield from read_transcript(source, place, folders)
    except BadInput as error:
        raise _Unreadable(str(error)) from error


def _folders(database: Database) -> tuple[str, ...]:
    """Where notes are kept, spelled as commands may spell it."""
    with database.read() as connection:
        bound = (
            connection.execute(select(stores.c.folder).where(stores.c.folder.is_not(None))).scalars().all()
        )
    folders = [str(folder).replace("\\", "/") for folder in (*bound, database.home)]
    home = os.path.expanduser("~").replace("\\", "/")  # noqa: PTH111
    inside = [folder.removeprefix(home) for folder in folders if folder.startswith(f"{home}/")]
    return (*folders, *(start + rest for rest in inside for start in ("~", "$HOME")))


def _known(database: Database, store: Store | None, paths: list[str]) -> dict[str, Row[Any]]:
    table = session_sources.c
    query = select(session_sources).where(table.store == store.id if store else table.routed)
    with database.read() as connection:
        batches = (
            query.where(table.path.in_(paths[start : start + 500])) for start in range(0, len(paths), 500)
        )
        return {row.path: row for batch in batches for row in connection.execute(batch)}


def _files(path: Path, missed: list[Skipped]) -> Iterator[Path]:
    def note(error: OSError) -> None:
        missed.append(Skipped(_text(error.filename), f"cannot be read: {error.strerror}"))

    path = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111
    if not os.path.isdir(path):  # noqa: PTH112
        yield path
        path = path.parent / path.name.partition(".")[0] / "subagents"
        if not os.path.isdir(path):  # noqa: PTH112
            return
    for folder, inner, names in os.walk(path, onerror=note):
        beside_sessions = any(name.endswith(".jsonl") for name in names)
        passed = (".git", "node_modules", "tool-results", "memory" if beside_sessions else "")
        inner[:] = sorted(name for name in inner if name not in passed)
        yield from (
            Path(folder, name) for name in sorted(names) if name[0] != "." and not name.endswith(_COMPANIONS)
        )


def _text(path: Path | str) -> str:
    return str(path).encode(errors="backslashreplace").decode()
