"""The new store that a client's dream yields. It appears whole, in one transaction, or not at all."""

from collections.abc import Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, Table, func, insert, literal, select, update

from dreamwell.database.schema.server import grants, transcripts
from dreamwell.database.schema.sessions import session_chunks, sessions
from dreamwell.database.schema.stores import stores
from dreamwell.dream.journal import short_id
from dreamwell.notes.catalog import insert_store
from dreamwell.notes.versions import NoteWrite, record
from dreamwell.server.jobs import DreamJob
from dreamwell.server.store_records import Served, set_details
from dreamwell.sessions.scrubbing import copy_erasures

_IDS_PER_QUERY = 500


def write_output(
    connection: Connection,
    source: Served,
    job: DreamJob,
    notes: Mapping[str, bytes],
    session_ids: Sequence[str],
) -> str:
    """Create the new store and return its id.

    It has these sessions, its source's policy, and the rights that the caller has there. What was forgotten
    in the source stays out of it too.
    """
    store = insert_store(connection, f"{source.store.name[:235]} (dream {short_id(job.id)})")
    connection.execute(update(stores).where(stores.c.id == store.id).values(untrusted=source.store.untrusted))
    author = f"dream {short_id(job.id)} {job.key}"
    record(connection, store, [NoteWrite(path, data, author, None) for path, data in notes.items()])
    _copy_sessions(connection, source.store.id, session_ids, to_store=store.id)
    copy_erasures(connection, source.store.id, store.id)
    own_grants = (grants.c.store == source.store.id) & (grants.c.key == job.key)
    _copy_rows(connection, grants, own_grants, to_store=store.id)
    set_details(
        connection,
        store.id,
        description=source.description,
        metadata=source.metadata,
        accept=source.accept,
        budget_usd=source.budget_usd,
        retention_days=source.retention_days,
        ancestors="".join(f"{id} " for id in (*source.ancestors, source.store.id)),
        dreamt=extent(connection, store.id),
    )
    return store.id


def _copy_sessions(connection: Connection, source_id: str, ids: Sequence[str], *, to_store: str) -> None:
    """Copy these sessions, and the empty rows that keep forgotten ones from being uploaded again."""
    in_source = sessions.c.store == source_id
    _copy_rows(connection, sessions, in_source & sessions.c.deleted, to_store=to_store)
    for start in range(0, len(ids), _IDS_PER_QUERY):
        batch = ids[start : start + _IDS_PER_QUERY]
        given = in_source & sessions.c.id.in_(batch) & ~sessions.c.deleted
        _copy_rows(connection, sessions, given, to_store=to_store)
        for table in (session_chunks, transcripts):
            given = (table.c.store == source_id) & table.c.session.in_(batch)
            _copy_rows(connection, table, given, to_store=to_store)


def _copy_rows(
    connection: Connection, table: Table, condition: ColumnElement[bool], *, to_store: str
) -> None:
    values = [literal(to_store) if column.name == "store" else column for column in table.c]
    connection.execute(insert(table).from_select(list(table.c), select(*values).where(condition)))


def extent(connection: Connection, store: str) -> str | None:
    """Return a text that changes whenever a store's sessions do, or None if it has no events."""
    count, events = connection.execute(
        select(func.count(), func.sum(sessions.c.events)).where(sessions.c.store == store)
    ).one()
    return f"{count} {events}" if events else None
