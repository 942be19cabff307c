"""Whose a session is, where one path has held two repositories or two repositories have shared a store.

Most transcripts name a directory and no origin. One that was last written before the repository in that
directory was made belongs to whatever was there before, if another project is known to have been.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec
from sqlalchemy import Connection, delete, insert, select

from dreamwell.database.connection import Database
from dreamwell.database.schema.dreams import bookmarks
from dreamwell.database.schema.sessions import session_chunks, session_sources, sessions
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store, former_stores, is_known, keys_of, open_store
from dreamwell.notes.moving import was_brought
from dreamwell.project import Project, identify, keys_of_kind, made_at, origin_of, remote_key, retired_keys
from dreamwell.sessions.archive import SessionRow, chunks, entries, lock_store
from dreamwell.sessions.discovery import Found, discover, is_same_project, place_of
from dreamwell.sessions.scrubbing import inherit_erasures
from dreamwell.sessions.storage.opening import version_of

_SESSION_TABLES = (
    (sessions, sessions.c.id),
    (session_chunks, session_chunks.c.session),
    (bookmarks, bookmarks.c.session),
)


def discover_own(database: Database, project: Project, store: Store) -> tuple[Found, list[Path]]:
    """What `discover` finds, and apart from it the transcripts of repositories that had the path before."""
    known = keys_of(database, store)
    found = discover(project, _earlier_roots(database, known))
    formers = other_stores(database, project, store)
    made = made_at(project.keys)
    older = {file: place_of(file) for file in found.transcripts if _written(file) < made}
    origins = keys_of_kind([*known, *retired_keys(known)], "remote")
    foreign = set()
    for file, (_, remote) in older.items():
        if remote and origins and remote_key(remote) not in origins:
            foreign.add(file)
    if formers or foreign:
        for file, (directory, remote) in older.items():
            if not remote and (not directory or Path(directory).is_relative_to(project.root)):
                foreign.add(file)
    for former in formers:
        if not has_used(database, project, former):
            archived = _source_files(database, former)
            foreign.update(file for file in found.transcripts if str(file.resolve()) in archived)
    own = tuple(file for file in found.transcripts if file not in foreign)
    return replace(found, transcripts=own), sorted(foreign)


def _earlier_roots(database: Database, known: list[str]) -> list[str]:
    """Where a store's project was before it was renamed, if nothing else has been there."""
    roots = []
    for key in keys_of_kind(retired_keys(known), "path"):
        root = key.removeprefix("path:")
        is_shared = is_known(database, [key]) or len(former_stores(database, [key])) > 1
        if not is_shared and not Path(root).exists():
            roots.append(root)
    return roots


def renamed_store(database: Database, project: Project) -> Store | None:
    """For a path that is gone, the store of the project that was renamed from it."""
    if Path(project.root).exists() or origin_of(project.keys) or is_known(database, project.keys):
        return None
    return next(iter(former_stores(database, project.keys)), None)


def store_for_transcript(database: Database, directory: str, remote: str, file: Path | None) -> Store:
    """The store of the repository that a transcript ran in, which need not be there any more."""
    project = identify(directory, remote)
    if renamed := renamed_store(database, project):
        return renamed
    store = open_store(database, project.keys, project.name, Path(project.root))
    if file is None:
        return store
    is_older = _written(file) < made_at(project.keys)
    if remote:
        origin, known = remote_key(remote), keys_of(database, store)
        if is_older and origin_of(known) and origin not in [*known, *retired_keys(known)]:
            return open_store(database, [origin], origin.rpartition("/")[2])
        return store
    for former in other_stores(database, project, store):
        if is_older:
            return former
        if not has_used(database, project, former) and str(file) in _source_files(database, former):
            return former
    return store


def other_stores(database: Database, project: Project, store: Store) -> list[Store]:
    """The stores that the project's path or repository had before, unless the owner said they are its own."""
    formers = former_stores(database, project.keys)
    return [
        former for former in formers if former.id != store.id and not was_brought(database, former, store)
    ]


def has_used(database: Database, project: Project, former: Store) -> bool:
    """False if the store is known to have served only other repositories than this one."""
    known = keys_of(database, former)
    ever_known = [*known, *retired_keys(known)]
    if not keys_of_kind(ever_known, "repository"):
        return True
    return any(key in ever_known for key in keys_of_kind(project.keys, "repository", "git"))


def sessions_of(database: Database, store: Store, project: Project) -> list[str]:
    """The ids of the store's sessions that ran in this repository."""
    files = _files_by_session(database, store)
    own = []
    with database.read() as connection:
        for entry in entries(connection, sessions.c.store == store.id, ~sessions.c.deleted):
            directory, written = _place_and_time(connection, entry, files.get(entry.id))
            if not directory:
                continue
            there = identify(directory)
            if is_same_project(project, there) and written >= made_at(there.keys):
                own.append(entry.id)
    return own


def move_sessions(database: Database, source: Store, target: Store, ids: Collection[str]) -> None:
    """Move sessions to another store in one transaction. What was forgotten stays forgotten in both."""
    with database.write() as connection:
        for store_id in sorted([source.id, target.id]):
            lock_store(connection, store_id)
        inherit_erasures(connection, source.id, target.id)
        present = {entry.id: entry for entry in entries(connection, sessions.c.store == target.id)}
        for entry in entries(connection, sessions.c.store == source.id):
            twin = present.get(entry.id)
            if entry.deleted and twin is None:
                connection.execute(insert(sessions).values(entry._replace(store=target.id)._asdict()))
            if entry.deleted or entry.id not in ids:
                continue
            if twin and (twin.deleted or twin.events >= entry.events):
                _remove_session(connection, source.id, entry.id)
                continue
            _remove_session(connection, target.id, entry.id)
            for table, column in _SESSION_TABLES:
                rows = table.update().where(table.c.store == source.id, column == entry.id)
                connection.execute(rows.values(store=target.id))
        _move_sources(connection, source, target, ids)


def _remove_session(connection: Connection, store_id: str, session_id: str) -> None:
    for table, column in _SESSION_TABLES:
        connection.execute(delete(table).where(table.c.store == store_id, column == session_id))


def _move_sources(connection: Connection, source: Store, target: Store, ids: Collection[str]) -> None:
    """Move the bookmarks too, or the files would be read again, with any text that was erased from them."""
    columns = session_sources.c
    for row in connection.execute(select(session_sources).where(columns.store == source.id)).all():
        bookmark = msgspec.msgpack.decode(row.bookmark)
        if not all(session_id in ids for _, session_id in bookmark["sessions"]):
            continue
        bookmark["sessions"] = [(target.id, session_id) for _, session_id in bookmark["sessions"]]
        both = columns.store.in_([source.id, target.id])
        connection.execute(delete(session_sources).where(columns.path == row.path, both))
        moved = row._asdict() | {"store": target.id, "bookmark": msgspec.msgpack.encode(bookmark)}
        connection.execute(insert(session_sources).values(moved))


def _place_and_time(connection: Connection, entry: SessionRow, file: Path | None) -> tuple[str, float]:
    """Where a session began and when it was last written: by its file, or else by the archive."""
    if file and (directory := place_of(file)[0]):
        return directory, _written(file)
    for _, events in chunks(connection, entry.store, entry.id):
        for event in events:
            if event.directory:
                return event.directory, entry.ended or entry.imported
    return "", 0


def _files_by_session(database: Database, store: Store) -> dict[str, Path]:
    files = {}
    with database.read() as connection:
        for row in connection.execute(select(session_sources).where(session_sources.c.store == store.id)):
            for _, session_id in msgspec.msgpack.decode(row.bookmark)["sessions"]:
                files[session_id] = Path(row.path)
    return files


def _source_files(database: Database, store: Store) -> set[str]:
    with database.read() as connection:
        return set(
            connection.scalars(select(session_sources.c.path).where(session_sources.c.store == store.id))
        )


def _written(file: Path) -> float:
    with suppress(BadInput):
        return version_of(file).written
    return 0
