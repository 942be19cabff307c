"""Erasing texts from the archived sessions of a store, and keeping them out of later imports."""

from collections.abc import Iterator, Sequence

import msgspec
from sqlalchemy import Connection, delete, select, update

from dreamwell.database.blobs import drop_unused_blobs, put_blob
from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.sessions import erased_texts, session_chunks, session_sources, sessions
from dreamwell.database.schema.stores import store_keys
from dreamwell.sessions.archive import SessionRow, chunks, entries, lock_store, next_revision
from dreamwell.sessions.erasure import ERASED, Erased, erase, fingerprint, free_texts, rewrite
from dreamwell.sessions.events import Event
from dreamwell.spans import find_copies

_INHERITED = "erased-in:"
"""Opens a store's key that names another store, whose erased texts stay out of this one too."""


def all_events(database: Database, store_id: str) -> Iterator[tuple[str, Event]]:
    """Yield every event of the store, with its session's id."""
    with database.read() as connection:
        found = entries(connection, sessions.c.store == store_id)
    for entry in found:
        with database.read() as connection:
            events = [event for _, chunk in chunks(connection, store_id, entry.id) for event in chunk]
        for event in events:
            yield entry.id, event


def holds(event: Event, texts: Sequence[str]) -> bool:
    """Whether `scrub` would change the event."""
    return any(find_copies(field, texts, ERASED) for field in free_texts(event))


def scrub(database: Database, store_id: str, texts: Sequence[str]) -> bool:
    """Put a marker for each copy of the texts, now and in later imports. Returns whether there was any."""
    with database.write() as connection:
        lock_store(connection, store_id)
        _remember(connection, store_id, texts)
        changed = False
        for entry in entries(connection, sessions.c.store == store_id):
            for start, events in chunks(connection, store_id, entry.id):
                if any(holds(event, texts) for event in events):
                    erased = [rewrite(event, lambda field: erase(field, *texts)) for event in events]
                    _replace_chunk(connection, entry, start, erased)
                    changed = True
        if changed:
            drop_unused_blobs(connection)
    return changed


def kept_out(connection: Connection, store_id: str) -> list[Erased]:
    """Return the fingerprints of the texts that may not come into this store again."""
    query = select(erased_texts).where(erased_texts.c.store.in_(_erasing_stores(connection, store_id)))
    found = []
    for row in connection.execute(query):
        salt, _, hash = row.hash.rpartition(":")
        found.append(Erased(salt or row.store, hash, row.size, row.sketch))
    return found


def copy_erasures(connection: Connection, source_id: str, copy_id: str) -> None:
    """Keep what was forgotten in a store out of its new copy, even after the store itself is deleted.

    A hash cannot be salted anew without its text, so each is stored with the id that salted it.
    """
    rows = [
        erased._replace(store=copy_id, hash=f"{erased.store}:{erased.hash}")._asdict()
        for erased in kept_out(connection, source_id)
    ]
    if rows:
        connection.execute(upsert(connection, erased_texts).on_conflict_do_nothing(), rows)


def inherit_erasures(connection: Connection, source_id: str, heir_id: str) -> None:
    """Keep what was forgotten in one store out of another, which takes over some of its sessions."""
    for store_id in _erasing_stores(connection, source_id):
        key = {"key": f"{_INHERITED}{store_id}:{heir_id}", "store": heir_id}
        connection.execute(upsert(connection, store_keys).values(key).on_conflict_do_nothing())


def _erasing_stores(connection: Connection, store_id: str) -> list[str]:
    query = select(store_keys.c.key).where(
        store_keys.c.store == store_id, store_keys.c.key.startswith(_INHERITED)
    )
    return [store_id, *(key.split(":")[1] for key in connection.scalars(query))]


def _remember(connection: Connection, store_id: str, texts: Sequence[str]) -> None:
    rows = [fingerprint(store_id, text)._asdict() for text in texts]
    connection.execute(upsert(connection, erased_texts).on_conflict_do_nothing(), rows)
    # A bookmark names the session's directory and branch. Without one, its file is just read again.
    own = session_sources.c.store == store_id
    for source in connection.execute(select(session_sources).where(own)).all():
        if find_copies(source.bookmark.decode(errors="replace"), texts, ERASED):
            connection.execute(delete(session_sources).where(own, session_sources.c.path == source.path))


def _replace_chunk(connection: Connection, entry: SessionRow, start: int, events: list[Event]) -> None:
    hash = put_blob(connection, msgspec.msgpack.encode(events))
    chunk = update(session_chunks).filter_by(store=entry.store, session=entry.id, start=start)
    connection.execute(chunk.values(hash=hash))
    session = update(sessions).filter_by(store=entry.store, id=entry.id)
    connection.execute(session.values(revision=next_revision(entry.revision, hash.encode())))
