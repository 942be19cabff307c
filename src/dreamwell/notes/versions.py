"""The rows that hold a store's versions, and which of them are current."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from sqlalchemy import Connection, Select, bindparam, delete, insert, select

from dreamwell.database.blobs import content_hash, put_blobs
from dreamwell.database.connection import Database
from dreamwell.database.schema.notes import note_heads, note_versions
from dreamwell.database.schema.stores import blobs, stores
from dreamwell.errors import NotFound
from dreamwell.notes.catalog import Store

Operation = Literal["created", "modified", "deleted"]

EXTERNAL = "external"
"""The author of whatever was done to a file by anything but Dreamwell."""


@dataclass(frozen=True)
class Version:
    id: str
    note: str
    """An id that stays the same across edits and renames."""
    path: str
    hash: str | None
    """None for a deletion, and once redacted."""
    size: int
    operation: Operation
    author: str
    created: float
    redacted: float | None = None
    """When its content and path were erased."""
    redacted_by: str | None = None
    conflict: bool = False
    """A write and an outside edit raced. Both are marked: the write is current, the edit only in history."""
    number: int = 0
    """Rises with each version of a store, in the order of their commits."""


@dataclass(frozen=True)
class NoteWrite:
    """What is to become of one note."""

    path: str
    data: bytes | None
    """None deletes it."""
    author: str
    head: Version | None
    """Its current version, which for a rename has another path."""
    request_id: str | None = None
    conflict: bool = False
    note: str = ""
    """The id for a new note, if it has been chosen."""


VERSIONS = select(*(note_versions.c[field.name] for field in fields(Version)))
HEADS = VERSIONS.join_from(note_heads, note_versions).where(note_heads.c.store == bindparam("store"))
_HEAD = HEADS.where(note_heads.c.path == bindparam("path"))
_HEADS_AT = HEADS.where(note_heads.c.path.in_(bindparam("paths", expanding=True)))
_PATHS_AT_ONCE = 500
CONTENTS = (
    select(note_heads.c.path, blobs.c.data)
    .select_from(note_heads.join(note_versions).join(blobs))
    .where(note_heads.c.store == bindparam("store"))
)
_REQUESTED = VERSIONS.where(
    note_versions.c.store == bindparam("store"), note_versions.c.request_id == bindparam("request_id")
)
_LOCK = select(stores.c.id).where(stores.c.id == bindparam("store")).with_for_update(key_share=True)
_ADD = insert(note_versions).returning(note_versions.c.id, note_versions.c.number)
_DROP_HEAD = delete(note_heads).where(
    note_heads.c.store == bindparam("store"), note_heads.c.path == bindparam("path")
)


@contextmanager
def writing(database: Database, store: Store) -> Iterator[Connection]:
    """A transaction during which nobody else changes this store's versions."""
    with database.write() as connection:
        if connection.execute(_LOCK, {"store": store.id}).first() is None:
            raise NotFound(f"there is no store {store.id}")
        yield connection


def fetch(connection: Connection, query: Select[*tuple[Any, ...]], **values: str) -> list[Version]:
    return [Version(*row) for row in connection.execute(query, values)]


def head_of(connection: Connection, store: Store, path: str) -> Version | None:
    return next(iter(fetch(connection, _HEAD, store=store.id, path=path)), None)


def heads_of(connection: Connection, store: Store) -> dict[str, Version]:
    return {head.path: head for head in fetch(connection, HEADS, store=store.id)}


def heads_at(connection: Connection, store: Store, paths: Sequence[str]) -> dict[str, Version]:
    """The current version of each of these paths that has one."""
    heads: dict[str, Version] = {}
    for start in range(0, len(paths), _PATHS_AT_ONCE):
        values = {"store": store.id, "paths": paths[start : start + _PATHS_AT_ONCE]}
        heads |= {row.path: Version(*row) for row in connection.execute(_HEADS_AT, values)}
    return heads


def requested(connection: Connection, store: Store, request_id: str | None) -> Version | None:
    """The version that an earlier try of this request made."""
    if request_id is None:
        return None
    return next(iter(fetch(connection, _REQUESTED, store=store.id, request_id=request_id)), None)


def new_note_id() -> str:
    return f"mem_{secrets.token_hex(12)}"


def record(connection: Connection, store: Store, writes: Sequence[NoteWrite]) -> list[Version]:
    """Add a version for each write, and make it current."""
    versions = _add(connection, store, writes, [_version(write) for write in writes])
    replaced = [{"store": store.id, "path": write.head.path} for write in writes if write.head]
    if replaced:
        connection.execute(_DROP_HEAD, replaced)
    heads = [{"store": store.id, "path": new.path, "version": new.number} for new in versions if new.hash]
    if heads:
        connection.execute(insert(note_heads), heads)
    return versions


def record_displaced(connection: Connection, store: Store, note: str, path: str, data: bytes) -> None:
    """Keep an outside edit that one of our writes pushed aside. It does not become current."""
    write = NoteWrite(path, data, EXTERNAL, None, conflict=True, note=note)
    _add(connection, store, [write], [replace(_version(write), operation="modified")])


def _version(write: NoteWrite) -> Version:
    return Version(
        id=f"memver_{secrets.token_hex(12)}",
        note=write.head.note if write.head else write.note or new_note_id(),
        path=write.path,
        hash=None if write.data is None else content_hash(write.data),
        size=len(write.data or b""),
        operation="deleted" if write.data is None else "modified" if write.head else "created",
        author=write.author,
        created=time.time(),
        conflict=write.conflict,
    )


def _add(
    connection: Connection, store: Store, writes: Sequence[NoteWrite], new: list[Version]
) -> list[Version]:
    if not writes:
        return []
    put_blobs(connection, [write.data for write in writes if write.data is not None])
    rows = [
        {**vars(version), "store": store.id, "request_id": write.request_id}
        for write, version in zip(writes, new, strict=True)
    ]
    for row in rows:
        del row["number"]
    numbers = {row.id: row.number for row in connection.execute(_ADD, rows)}
    return [replace(version, number=numbers[version.id]) for version in new]
