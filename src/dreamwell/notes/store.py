"""Reading and writing a store's notes.

Every acknowledged write stays in history, and no outside edit is destroyed. Where a store has a folder the
files decide what is current, as they always do for instruction files. Otherwise a write is one transaction.
"""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from sqlalchemy import Connection, bindparam

from dreamwell.database.blobs import content_hash, get_blob, unpack
from dreamwell.database.connection import Database
from dreamwell.database.schema.notes import note_heads
from dreamwell.errors import BadInput, Conflict, DreamwellError, NotFound
from dreamwell.notes.catalog import Store
from dreamwell.notes.folder import (
    MARKDOWN,
    MAX_NOTE_BYTES,
    FolderFiles,
    check_new_name,
    is_absolute,
    locate,
    read_file,
    read_files,
)
from dreamwell.notes.note import Note
from dreamwell.notes.paths import check_path
from dreamwell.notes.staging import collect_late_edits, locked, write_files
from dreamwell.notes.versions import (
    CONTENTS,
    EXTERNAL,
    HEADS,
    NoteWrite,
    Version,
    head_of,
    heads_of,
    record,
    requested,
    writing,
)
from dreamwell.progress import Skipped

_CONTENT = CONTENTS.where(note_heads.c.path == bindparam("path"))


@dataclass(frozen=True)
class Scan:
    notes: dict[str, Note]
    """The readable notes in order of path, then the instruction files."""
    skipped: tuple[Skipped, ...]


def scan(database: Database, store: Store, files: Sequence[Path] = ()) -> Scan:
    """The current notes and the named instruction files, with outside edits recorded as versions.

    A file that is named twice, as through a link, goes by its first name.
    """
    named: dict[str, str] = {}
    for file in files:
        named.setdefault(os.path.realpath(file), os.path.abspath(file))  # noqa: PTH100 - keeps links, drops ..
    found = catch_up(database, store, named.values())
    notes, skipped = {}, found.skipped
    for path in [*sorted(found.contents.keys() - named.values()), *named.values()]:
        data = found.contents.get(path)
        if is_absolute(path):
            if data is None and path in found.contents:
                skipped.append(Skipped(path, "there is no such file"))
        elif named and store.folder and f"{store.folder}{os.sep}{path.replace('/', os.sep)}" in named:
            continue
        if data is not None:
            note = Note(path, data)
            if reason := _unreadable(note):
                skipped.append(Skipped(path, reason))
            else:
                notes[path] = note
    return Scan(notes, tuple(skipped))


def catch_up(database: Database, store: Store, instruction_files: Collection[str] = ()) -> FolderFiles:
    """Bring history up to date with the files, and return the current bytes of everything."""
    files = FolderFiles()
    if store.folder or instruction_files:
        with locked(database, store):
            collect_late_edits(database, store)
            with database.read() as connection:
                heads = heads_of(connection, store)
            files = read_files(store, heads, instruction_files)
            _record_outside_edits(database, store, heads, files.contents)
    if store.folder is None:
        files.contents.update(stored_notes(database, store, files.skipped))
    return files


def stored_notes(database: Database, store: Store, skipped: list[Skipped] | None = None) -> dict[str, bytes]:
    """The current notes as the database has them, without instruction files.

    A damaged one raises, unless it can be named in `skipped`.
    """
    with database.read() as connection:
        rows = connection.execute(CONTENTS, {"store": store.id}).all()
    found = {}
    for path, data in (row for row in rows if not is_absolute(row.path)):
        try:
            found[path] = unpack(data)
        except DreamwellError as error:
            if skipped is None:
                raise
            skipped.append(Skipped(path, str(error)))
    return found


def list_notes(
    database: Database, store: Store, prefix: str = "", *, after: str = "", limit: int | None = None
) -> list[Version]:
    """The current version of each note whose path starts with `prefix` and sorts after `after`, by path."""
    if store.folder:
        catch_up(database, store)
    path = note_heads.c.path
    query = HEADS.where(path >= prefix, path < f"{prefix}\U0010ffff", path > after)
    # Instruction files are not notes of the store.
    query = query.where(~path.startswith("/"), ~path.contains("\\", autoescape=True))
    with database.read() as connection:
        rows = connection.execute(query.order_by(path).limit(limit), {"store": store.id})
        return [Version(*row) for row in rows]


def read(database: Database, store: Store, path: str, *, instruction_file: bool = False) -> Note | None:
    if is_on_disk(store, path, instruction_file):
        data = _read(store, path)
        return None if data is None else Note(path, data)
    with database.read() as connection:
        row = connection.execute(_CONTENT, {"store": store.id, "path": path}).first()
    return Note(path, unpack(row.data)) if row else None


def write(
    database: Database,
    store: Store,
    path: str,
    data: bytes,
    expected: str | None,
    author: str,
    *,
    request_id: str | None = None,
    instruction_file: bool = False,
) -> Version:
    """Write a note that has the hash `expected`, or that does not exist if that is None.

    Raises `Conflict` otherwise. Writing the bytes that it has already adds no version, and repeating a
    `request_id` returns the version that the first try made.
    """
    request = _Request(path, path, data, expected, author, request_id)
    return _apply(database, store, request, instruction_file)


def delete(
    database: Database,
    store: Store,
    path: str,
    expected: str | None,
    author: str,
    *,
    request_id: str | None = None,
    instruction_file: bool = False,
) -> Version:
    """Delete a note that has the hash `expected`. Its versions stay."""
    request = _Request(path, path, None, expected, author, request_id, deletes=True)
    return _apply(database, store, request, instruction_file)


def rename(
    database: Database,
    store: Store,
    path: str,
    new_path: str,
    expected: str | None,
    author: str,
    *,
    data: bytes | None = None,
    request_id: str | None = None,
) -> Version:
    """Move a note to a path that is free, keeping its id. With `data`, its content changes too."""
    request = _Request(path, check_path(new_path), data, expected, author, request_id)
    return _apply(database, store, request)


@dataclass(frozen=True)
class _Request:
    path: str
    new_path: str
    data: bytes | None
    """None keeps the content."""
    expected: str | None
    author: str
    id: str | None
    deletes: bool = False


def _apply(database: Database, store: Store, request: _Request, instruction_file: bool = False) -> Version:
    if not is_on_disk(store, request.path, instruction_file):
        with writing(database, store) as connection:
            plan = _plan(connection, store, request)
            return plan if isinstance(plan, Version) else record(connection, store, [plan])[0]
    with locked(database, store):
        for _ in range(3):
            _look_at(database, store, request)
            with database.read() as connection:
                plan = _plan(connection, store, request)
            if isinstance(plan, Version):
                return plan
            if plan.head and not os.access(locate(store, request.path), os.W_OK):
                raise BadInput(f"{request.path} is read-only")
            if versions := write_files(database, store, [plan]):
                return versions[0]
    raise Conflict(f"{request.path} keeps being changed by another program")


def _look_at(database: Database, store: Store, request: _Request) -> None:
    """Record any outside edit of the files that a request touches."""
    contents = {path: _read(store, path) for path in (request.path, request.new_path)}
    with database.read() as connection:
        heads = {path: head for path in contents if (head := head_of(connection, store, path))}
    for path in contents.keys() - heads.keys():
        if store.folder and not is_absolute(path):
            check_new_name(store.folder, path)
    _record_outside_edits(database, store, heads, contents)


def _plan(connection: Connection, store: Store, request: _Request) -> NoteWrite | Version:
    """The write that a request calls for, or the version that satisfies it already."""
    if earlier := requested(connection, store, request.id):
        if earlier.path != request.new_path and not earlier.redacted:
            raise BadInput(f"request {request.id} was already used for {earlier.path}")
        return earlier
    head = head_of(connection, store, request.path)
    if (head.hash if head else None) != request.expected:
        raise _conflict(connection, request.path, head, request.expected)
    renamed = request.new_path != request.path
    data = request.data
    if data is None and not request.deletes and head and head.hash:
        data = get_blob(connection, head.hash)
    if head is None and (renamed or data is None):
        raise NotFound(f"there is no note {request.path}")
    if renamed and (taken := head_of(connection, store, request.new_path)):
        raise _conflict(connection, request.new_path, taken, None)
    if data is not None and len(data) > MAX_NOTE_BYTES:
        raise BadInput(f"{request.path} would be larger than {MAX_NOTE_BYTES >> 20} MB")
    if head and not renamed and data is not None and content_hash(data) == head.hash:
        return head
    return NoteWrite(request.new_path, data, request.author, head, request.id)


def _conflict(connection: Connection, path: str, head: Version | None, expected: str | None) -> Conflict:
    if head is None or head.hash is None:
        return Conflict(f"{path} was deleted after it was read")
    note = Note(path, get_blob(connection, head.hash))
    try:
        text = note.text
    except BadInput:
        text = None
    return Conflict(
        f"{path} {'changed after it was read' if expected else 'exists already'}", head.hash, text
    )


def _record_outside_edits(
    database: Database, store: Store, heads: Mapping[str, Version], contents: Mapping[str, bytes | None]
) -> None:
    writes = [
        NoteWrite(path, data, EXTERNAL, heads.get(path))
        for path, data in contents.items()
        if (None if data is None else content_hash(data)) != (heads[path].hash if path in heads else None)
    ]
    if writes:
        with writing(database, store) as connection:
            record(connection, store, writes)


def is_on_disk(store: Store, path: str, instruction_file: bool) -> bool:
    """Whether a file holds this note. Raises `BadInput` for a path that the caller may not use."""
    if instruction_file and is_absolute(path) and "\0" not in path:
        return True
    check_path(path)
    return store.folder is not None


def _read(store: Store, path: str) -> bytes | None:
    try:
        return read_file(locate(store, path))
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from error


def _unreadable(note: Note) -> str:
    name = note.path.lower()
    if not (name.endswith((*MARKDOWN, ".txt")) or note.is_instruction_file or not PurePosixPath(name).suffix):
        return "it is not Markdown"
    try:
        text = note.text
    except BadInput as error:
        return str(error.__cause__)
    if "\r" in text.rstrip() and "\n" not in text.rstrip():
        return "its lines end in carriage returns alone; save it with LF or CRLF"
    return ""
