"""Notes by the rules of the Memory Stores API: found by id, with optional preconditions."""

import unicodedata
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from threading import Lock
from typing import Any

from sqlalchemy import ColumnElement, Row, and_, bindparam, exists, select

from dreamwell.app import writing
from dreamwell.database.blobs import content_hash, unpack
from dreamwell.database.connection import Database
from dreamwell.database.schema.notes import note_heads, note_versions
from dreamwell.database.schema.stores import blobs, stores
from dreamwell.errors import BadInput, Conflict, NotFound
from dreamwell.notes.catalog import Store, get_store
from dreamwell.notes.note import Note
from dreamwell.notes.paths import MAX_PATH_BYTES, check_path
from dreamwell.notes.versions import VERSIONS, Version, head_of

MAX_CONTENT_BYTES = 102_400

_TRIES = 100
_LAST = "\U0010ffff"
_TURNS = [Lock() for _ in range(64)]
_columns, _earlier = note_versions.c, note_versions.alias().c
_FIELDS = len(VERSIONS.selected_columns)
# An instruction file has an absolute path, and is no note of the store.
_IS_NOTE = and_(~_columns.path.startswith("/"), ~_columns.path.contains("\\", autoescape=True))
_BORN = select(_earlier.created).where(_earlier.note == _columns.note).order_by(_earlier.number).limit(1)
_CURRENT = (
    VERSIONS.add_columns(_BORN.scalar_subquery())
    .join_from(note_heads, note_versions)
    .where(note_heads.c.store == bindparam("store"), _IS_NOTE)
)
_DATA = select(blobs.c.data).where(blobs.c.hash == _columns.hash).scalar_subquery().label("data")
_FOLDER = select(stores.c.folder).where(stores.c.id == bindparam("store")).scalar_subquery().label("folder")
_IS_HEAD = exists().where(
    note_heads.c.store == bindparam("store"),
    note_heads.c.path == _columns.path,
    note_heads.c.version == _columns.number,
)
# Given a join, SQLite would walk the whole store.
_ONE = (
    VERSIONS.add_columns(_BORN.scalar_subquery(), _DATA, _FOLDER)
    .where(_columns.note == bindparam("note"), _IS_HEAD, _IS_NOTE)
    .order_by(_columns.number.desc())
    .limit(1)
)


class PathTaken(Conflict):
    def __init__(self, holder: Version) -> None:
        super().__init__(f"there is a memory at /{holder.path} already")
        self.holder = holder


class StaleMemory(Conflict):
    """A precondition does not hold."""


@dataclass(frozen=True)
class Held:
    version: Version
    born: float
    """When the note's first version was written."""
    data: bytes | None

    @property
    def text(self) -> str | None:
        if self.data is None:
            return None
        try:
            return self.data.decode()
        except UnicodeDecodeError:
            return _guessed(self.data)


def get_memory(database: Database, store: str, id: str, *, look: bool = True) -> Held:
    """In one query, unless the store has a folder to `look` at first."""
    with database.read() as connection:
        row = connection.execute(_ONE, {"store": store, "note": id}).first()
    if row is None:
        raise NotFound(f"there is no memory {id} in {store}")
    if row.folder and look:
        writing.record_outside_edits(database, get_store(database, store))
        return get_memory(database, store, id, look=False)
    return _held(row, True)


def list_memories(
    database: Database, store: Store, prefix: str, after: str, limit: int, *, rolled_up: bool, full: bool
) -> list[Held | str]:
    """In order of path. `rolled_up` gives a folder's path in place of all that is in it."""
    if store.folder:
        writing.record_outside_edits(database, store)
    path, found = note_heads.c.path, list[Held | str]()
    query = (_CURRENT.add_columns(_DATA) if full else _CURRENT).where(path < prefix + _LAST).order_by(path)
    with database.read() as connection:
        while len(found) < limit:
            # After a folder comes the first path that is not in it.
            start = path > max(prefix, after + _LAST if after.endswith("/") else after)
            rows = connection.execute(query.where(start).limit(limit - len(found)), {"store": store.id}).all()
            if not rows:
                break
            for row in rows:
                name, slash, _ = row.path.removeprefix(prefix).partition("/")
                place = prefix + name + slash if rolled_up else row.path
                if place != after:
                    found.append(place if rolled_up and slash else _held(row, full))
                after = place
    return found


def list_versions(
    database: Database, store: str, conditions: Sequence[ColumnElement[bool]], limit: int, full: bool
) -> list[Held]:
    """Newest first."""
    query = VERSIONS.add_columns(_columns.created.label("born"), *([_DATA] if full else []))
    query = query.where(_columns.store == store, _IS_NOTE, *conditions)
    with database.read() as connection:
        rows = connection.execute(query.order_by(_columns.number.desc()).limit(limit))
        return [_held(row, full) for row in rows]


def get_version(database: Database, store: str, id: str) -> Held:
    if found := list_versions(database, store, [_columns.id == id], 1, True):
        return found[0]
    raise NotFound(f"there is no version {id} in {store}")


def create_memory(database: Database, store: Store, path: str, content: str, author: str) -> Held:
    path, data = note_path(path), _bytes(content)
    for _ in range(_TRIES):
        try:
            with _turn(database, store):
                version = writing.write_note(database, store, path, data, expected=None, author=author)
            return Held(version, version.created, data)
        except Conflict:
            _check_free(database, store, path)
    raise Conflict("other writers keep changing this path")


def update_memory(
    database: Database,
    store: Store,
    id: str,
    path: str | None,
    content: str | None,
    expected: str | None,
    author: str,
) -> Held:
    """A stale hash is no failure if the note is already as asked, since that may be a retry."""
    path, given = path and note_path(path), None if content is None else _bytes(content)
    for _ in range(_TRIES):
        with _turn(database, store):
            old = get_memory(database, store.id, id)
            head, data = old.version, (old.data or b"") if given is None else given
            if (path or head.path, content_hash(data)) == (head.path, head.hash):
                return old
            _check_hash(head, expected)
            if path and path != head.path:
                _check_free(database, store, path)
            with suppress(Conflict):
                new = writing.rename_note(
                    database,
                    store,
                    head.path,
                    path or head.path,
                    expected=head.hash,
                    author=author,
                    data=data,
                )
                return Held(new, old.born, data)
    raise Conflict("other writers keep changing this memory")


def delete_memory(database: Database, store: Store, id: str, expected: str | None, author: str) -> None:
    for _ in range(_TRIES):
        with _turn(database, store):
            head = get_memory(database, store.id, id).version
            _check_hash(head, expected)
            with suppress(Conflict):
                writing.delete_note(database, store, head.path, expected=head.hash, author=author)
                return
    raise Conflict("other writers keep changing this memory")


def put_memory(
    database: Database, store: Store, path: str, content: str | None, *, expected: str | None, author: str
) -> Version:
    """Write a note, or with no `content`, delete it. Raises `Conflict` unless it is as `expected`."""
    path = note_path(path)
    with _turn(database, store):
        if content is None:
            return writing.delete_note(database, store, path, expected=expected, author=author)
        return writing.write_note(database, store, path, _bytes(content), expected=expected, author=author)


def note_path(path: str) -> str:
    """The API's paths start with a slash, and the library's do not."""
    if not path.startswith("/"):
        raise BadInput("path: it must start with /")
    if len(path.encode()) > MAX_PATH_BYTES:
        raise BadInput(f"path: it is longer than {MAX_PATH_BYTES} bytes")
    if not unicodedata.is_normalized("NFC", path):
        raise BadInput("path: it must be in Unicode Normalization Form C")
    return check_path(path[1:])


def _turn(database: Database, store: Store) -> AbstractContextManager[object]:
    """Threads queue here, since SQLite's waiters sleep and PostgreSQL's hold a connection."""
    return _TURNS[0 if database.is_sqlite else hash(store.id) % len(_TURNS)]


def _bytes(content: str) -> bytes:
    data = content.encode()
    if len(data) > MAX_CONTENT_BYTES:
        raise BadInput(f"content: it is larger than {MAX_CONTENT_BYTES:,} bytes")
    return data


def _check_hash(head: Version, expected: str | None) -> None:
    if expected not in (None, head.hash):
        raise StaleMemory(f"{head.note} has changed since it was read")


def _check_free(database: Database, store: Store, path: str) -> None:
    with database.read() as connection:
        holder = head_of(connection, store, path)
    if holder:
        raise PathTaken(holder)


def _held(row: Row[Any], full: bool) -> Held:
    return Held(Version(*row[:_FIELDS]), row[_FIELDS], unpack(row.data) if full and row.data else None)


def _guessed(data: bytes) -> str:
    """A file in a store's folder may be in any encoding, or be no text at all."""
    try:
        return Note("", data).text
    except BadInput:
        return data.decode(errors="replace")
