"""Importing transcripts and messages into the archive.

An unchanged file costs a `stat`, a grown one its new bytes, and a rewritten one loses nothing that was
archived. Whatever cannot be read is named in the result, each time, and the rest goes on.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from sqlalchemy import Row, select

from dreamwell.database.connection import Database
from dreamwell.database.schema.sessions import session_sources
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store
from dreamwell.progress import Progress, Skipped, silent
from dreamwell.sessions.archive import read_events
from dreamwell.sessions.correcting import read_outdated, rewind_earlier_files
from dreamwell.sessions.events import Event, Session
from dreamwell.sessions.files import TranscriptFile
from dreamwell.sessions.importer import (
    FORGOTTEN,
    REVISED,
    Bookmark,
    Imported,
    Importer,
    Unreadable,
    note_folders,
    path_text,
)
from dreamwell.sessions.intake import Intake, Overtaken
from dreamwell.sessions.live import Added, archive_messages, session_name
from dreamwell.sessions.messages import Messages, plain_messages
from dreamwell.sessions.readers import cline, cline_cli
from dreamwell.sessions.reading import Problems, ReaderState, Reading
from dreamwell.sessions.storage import opencode_folder, openhands_folder
from dreamwell.sessions.storage.opening import open_transcript, sessions_in
from dreamwell.sessions.storage.scattered import is_database
from dreamwell.sessions.transcript import ReadPosition, read_transcript
from dreamwell.sessions.uploads import archive_chat, read_chat

_COMPANIONS = (".meta.json", "sessions-index.json", ".db-wal", ".db-shm", ".sqlite-wal", ".sqlite-shm")
_T = TypeVar("_T")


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
    files: list[Path] = []
    for path in paths:
        for file in _files(Path(path), missed):
            files += _sessions_of(file, missed)
    files = list(dict.fromkeys(files))

    def attempt(intake: Intake) -> Imported:
        importer = Importer(intake, store, fallback)
        importer.skipped += missed
        known = _known(database, store, [path_text(file) for file in files])
        for number, file in enumerate(files):
            progress("Reading sessions", number, len(files))
            try:
                importer.file(file, known.get(path_text(file)))
            except Unreadable as error:
                importer.skipped.append(Skipped(path_text(file), str(error)))
        progress("Reading sessions", len(files), len(files))
        reached = {store.id} if store else importer.stores()
        sequels = read_outdated(intake, reached, {path_text(file) for file in files}, progress)
        rewind_earlier_files(intake, importer.sequels + sequels)
        return importer.finish()

    imported, new_events = _until_done(database, attempt, many=len(files) > 8)
    return Imported(imported.sessions, new_events, imported.skipped)


def import_bytes(
    database: Database, store: Store, data: bytes, name: str, family: str | None = None
) -> Imported:
    """Import a file's content. Sessions that are given one `family` never count as independent."""

    def attempt(intake: Intake) -> Imported:
        importer = Importer(intake, store, fallback=None, family=family or "")
        try:
            importer.report(name, importer.read(TranscriptFile(name, data), Bookmark()))
        except Unreadable as error:
            importer.skipped.append(Skipped(name, str(error)))
        return importer.finish()

    imported, new_events = _until_done(database, attempt)
    return Imported(imported.sessions, new_events, imported.skipped)


def import_uploaded(database: Database, store: Store, data: bytes, name: str, family: str | None) -> Imported:
    """Do as `import_bytes` does, but take one list of chat messages for a conversation that goes on."""
    chat = read_chat(TranscriptFile(name, data), note_folders(database))
    if chat is None:
        return import_bytes(database, store, data, name, family)
    session, new_events = _until_done(
        database, lambda intake: archive_chat(intake, store.id, chat, family or "")
    )
    if session is None:
        return Imported((), new_events, (Skipped(name, FORGOTTEN),))
    return Imported((session,), new_events, tuple(Skipped(name, reason) for reason in chat.skipped))


def copy_session(database: Database, session: Session, store: Store) -> Session:
    """Archive another store's session in this one too, less any text that was erased here."""
    events = read_events(database, session.store, session.id)

    def attempt(intake: Intake) -> Session:
        source = intake.entry(session.store, session.id)
        parent, family = (source.parent, source.family) if source else ("", "")
        reading = Reading(
            format=session.format,
            name=session.id,
            state=ReaderState(id=session.id, parent=parent),
            problems=Problems(),
            folders=(),
            path=None,
        )
        cleaned = intake.clean(store.id, events)
        if to := intake.destination(store.id, reading, cleaned, before=[], family=family):
            if to.archived and session.format in REVISED:
                intake.revise(to, reading, cleaned, family)
            else:
                intake.add(to, reading, cleaned, family)
            intake.commit()
        if to and (copy := intake.session(store.id, to.id)):
            return copy
        raise BadInput(f"session {session.id} was forgotten in {store.id}, and cannot be added again")

    return _until_done(database, attempt)[0]


def add_messages(
    database: Database,
    store: Store,
    messages: Messages,
    id: str | None = None,
    *,
    only_new: bool = False,
    family: str | None = None,
) -> Added:
    """Archive a conversation, or add to the one with this `id` the turns that it lacks.

    With `only_new`, every message is a new turn. Sessions that are given one `family` never count as
    independent. Raises `BadInput`, and stores nothing, if nothing is a message or a time is unreadable.
    """
    records = plain_messages(messages)
    name = session_name(records, id, only_new=only_new)

    def attempt(intake: Intake) -> Added:
        return archive_messages(intake, store.id, name, records, only_new=only_new, family=family or "")

    return _until_done(database, attempt)[0]


def read_again(database: Database, store: str, session: str) -> Iterator[list[Event]]:
    """Yield the events of each session in the files that this one came from, as they read now."""
    with database.read() as connection:
        rows = connection.execute(select(session_sources).where(session_sources.c.store == store)).all()
    for row in rows:
        if (store, session) in msgspec.msgpack.decode(row.bookmark, type=Bookmark).sessions:
            path, intake = Path(row.path), Intake(database, many=False)
            with suppress(BadInput):
                readings = read_transcript(open_transcript(path), ReadPosition(), note_folders(database))
                for reading, batches in groupby(readings):
                    events = [event for batch in batches for event in intake.clean(store, batch.take())]
                    yield reading.turns.without_rewound_words(events)


def _until_done(database: Database, attempt: Callable[[Intake], _T], *, many: bool = False) -> tuple[_T, int]:
    """Repeat `attempt` until no other process overtakes it. Returns its result and the new events' count."""
    new_events = 0
    while True:
        intake = Intake(database, many=many)
        try:
            return attempt(intake), new_events + intake.new_events
        except Overtaken:
            new_events += intake.new_events


def _known(database: Database, store: Store | None, paths: list[str]) -> dict[str, Row[Any]]:
    """Return what the last import recorded of each of these files, by path."""
    table = session_sources.c
    query = select(session_sources).where(table.store == store.id if store else table.routed)
    rows = {}
    with database.read() as connection:
        for start in range(0, len(paths), 500):
            for row in connection.execute(query.where(table.path.in_(paths[start : start + 500]))):
                rows[row.path] = row
    return rows


def _sessions_of(file: Path, missed: list[Skipped]) -> list[Path]:
    """Return the sessions in a database, or any other file itself."""
    if file.suffix == ".jsonl" or not is_database(file):
        return [file]
    try:
        if found := sessions_in(file):
            return found
        reason = "holds no sessions"
    except BadInput as error:
        reason = str(error)
    missed.append(Skipped(path_text(file), reason))
    return []


def _is_companion(name: str, beside: set[str]) -> bool:
    """Whether a file only describes a session that is beside it."""
    if cline.FILE_NAME in beside:
        return name in ("ui_messages.json", "task_metadata.json", "context_history.json")
    if name == "base_state.json":
        return "events" in beside
    return name.endswith(_COMPANIONS) or name.removesuffix(".json") + cline_cli.ENDING in beside


def _files(path: Path, missed: list[Skipped]) -> Iterator[Path]:
    """Yield the files that `path` stands for, and add unreadable folders to `missed`."""

    def note(error: OSError) -> None:
        missed.append(Skipped(path_text(error.filename), f"cannot be read: {error.strerror}"))

    path = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111
    if not os.path.isdir(path):  # noqa: PTH112
        yield path
        path = path.parent / path.name.partition(".")[0] / "subagents"
        if not os.path.isdir(path):  # noqa: PTH112
            return
    for folder, inner, names in os.walk(path, onerror=note):
        if openhands_folder.is_events(Path(folder)):
            yield Path(folder)
            continue
        if "part" in inner and opencode_folder.is_storage(Path(folder)):
            inner[:] = ["session"]
            continue
        beside = {*names, *inner}
        passed_over = {".git", "node_modules", "tool-results"}
        if any(name.endswith(".jsonl") for name in names):
            passed_over.add("memory")
        inner[:] = sorted(name for name in inner if name not in passed_over)
        for name in sorted(names):
            if not name.startswith(".") and not _is_companion(name, beside):
                yield Path(folder, name)
