"""Every version of every note: listing, reading, restoring and redacting them."""

import time

from sqlalchemy import Connection, select, update

from dreamwell.database.blobs import drop_unused_blobs, get_blob
from dreamwell.database.connection import Database
from dreamwell.database.schema.notes import note_versions
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import Store
from dreamwell.notes.folder import is_absolute
from dreamwell.notes.staging import unstaged
from dreamwell.notes.store import catch_up, delete, read, write
from dreamwell.notes.versions import HEADS, VERSIONS, Version, fetch, head_of, writing

__all__ = [
    "Version",
    "get_version",
    "head_of_note",
    "history",
    "redact_version",
    "restore",
    "version_content",
]

_columns = note_versions.c


def history(
    database: Database,
    store: Store,
    path: str | None = None,
    *,
    note: str | None = None,
    before: int | None = None,
    limit: int | None = None,
) -> list[Version]:
    """Versions, newest first: all, or those of one `note` id, or of every note that ever had `path`.

    `before` is a version's number. Outside edits appear once a scan or a write has seen them.
    """
    query = VERSIONS.where(_columns.store == store.id).order_by(_columns.number.desc()).limit(limit)
    if path is not None:
        named = note_versions.alias()
        notes = select(named.c.note).where(named.c.store == store.id, named.c.path == path)
        query = query.where(_columns.note.in_(notes))
    if note is not None:
        query = query.where(_columns.note == note)
    if before is not None:
        query = query.where(_columns.number < before)
    with database.read() as connection:
        return fetch(connection, query)


def head_of_note(database: Database, store: Store, note: str) -> Version | None:
    """The current version of the note with this id, unless it was deleted."""
    with database.read() as connection:
        return next(iter(fetch(connection, HEADS.where(_columns.note == note), store=store.id)), None)


def get_version(database: Database, store: Store, version_id: str) -> Version:
    """The version with this id, or whose id starts so. The `memver_` may be left out."""
    with database.read() as connection:
        return _find(connection, store, version_id)


def version_content(database: Database, store: Store, version_id: str) -> bytes | None:
    """A version's exact bytes. A deletion and a redacted version have none."""
    with database.read() as connection:
        version = _find(connection, store, version_id)
        return get_blob(connection, version.hash) if version.hash else None


def restore(database: Database, store: Store, version_id: str, author: str) -> Version:
    """Make a version's path what it was then, as a new version. What is there now stays in history."""
    version = get_version(database, store, version_id)
    if version.redacted:
        raise BadInput(f"{version.id} was redacted, so it cannot be restored")
    data = version_content(database, store, version.id)
    present = read(database, store, version.path, instruction_file=True)
    if data is not None:
        expected = present.hash if present else None
        return write(database, store, version.path, data, expected, author, instruction_file=True)
    if present is None:
        raise BadInput(f"{version.id} is the deletion of {version.path}; restore the version before it")
    return delete(database, store, version.path, present.hash, author, instruction_file=True)


def redact_version(database: Database, store: Store, version_id: str, author: str = "") -> Version:
    """Erase an old version's content and path for good. Who wrote it, and when, is kept."""
    version = get_version(database, store, version_id)
    if version.redacted:
        return version
    if store.folder or is_absolute(version.path):
        catch_up(database, store, [version.path] if is_absolute(version.path) else [])
    with unstaged(database, store), writing(database, store) as connection:
        head = head_of(connection, store, version.path)
        if head and head.id == version.id:
            raise BadInput(f"{version.id} is the current version of {head.path}: edit or delete it first")
        erased = {"path": "", "hash": None, "size": 0, "redacted": time.time(), "redacted_by": author}
        connection.execute(update(note_versions).where(_columns.id == version.id).values(erased))
        drop_unused_blobs(connection)
        return _find(connection, store, version.id)


def _find(connection: Connection, store: Store, version_id: str) -> Version:
    digits = version_id.removeprefix("memver_")
    found = []
    if digits.isalnum():
        whole = f"memver_{digits}"
        query = VERSIONS.where(_columns.store == store.id).limit(2)
        found = fetch(connection, query.where(_columns.id == whole))
        found = found or fetch(connection, query.where(_columns.id.startswith(whole, autoescape=True)))
    if not found:
        raise NotFound(f"there is no version {version_id} in {store.name}")
    if len(found) > 1:
        raise BadInput(f"more than one version starts with {version_id}")
    return found[0]
