"""The new store that a client's dream yields. It appears whole, in one transaction, or not at all."""

from collections.abc import Mapping

from sqlalchemy import Connection, func, insert, literal, select, true, update

from dreamwell.database.connection import Database
from dreamwell.database.schema.server import grants, transcripts
from dreamwell.database.schema.sessions import session_chunks, sessions
from dreamwell.database.schema.stores import stores
from dreamwell.dream.inputs import original_notes
from dreamwell.dream.journal import short_id
from dreamwell.dream.output import new_notes
from dreamwell.dream.report import Dream
from dreamwell.notes.catalog import Store, insert_store
from dreamwell.notes.store import catch_up
from dreamwell.notes.versions import NoteWrite, record
from dreamwell.server.jobs import DreamJob
from dreamwell.server.store_records import Served, set_details


def output_notes(database: Database, store: Store, dream: Dream) -> dict[str, bytes]:
    """The notes that it read with all of its changes, and the others as they are."""
    present = catch_up(database, store).contents
    unread = {
        path: data for path, data in present.items() if data is not None and path not in dream.inputs.notes
    }
    return unread | {
        path: note.data for path, note in new_notes(dream, original_notes(database, dream)).items()
    }


def write_output(connection: Connection, source: Served, job: DreamJob, notes: Mapping[str, bytes]) -> str:
    """It has its source's policy and sessions, and the rights that the caller has there."""
    store = insert_store(connection, f"{source.store.name[:235]} (dream {short_id(job.id)})")
    connection.execute(update(stores).where(stores.c.id == store.id).values(untrusted=source.store.untrusted))
    author = f"dream {short_id(job.id)} {job.key}"
    record(connection, store, [NoteWrite(path, data, author, None) for path, data in notes.items()])
    # Every session goes along, since any may be quoted in a note, and `forget` must find that quote.
    for table in (sessions, session_chunks, transcripts, grants):
        rows = select(*(literal(store.id) if each.name == "store" else each for each in table.c))
        rows = rows.where(
            table.c.store == source.store.id, table.c.key == job.key if table is grants else true()
        )
        connection.execute(insert(table).from_select(list(table.c), rows))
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


def extent(connection: Connection, store: str) -> str | None:
    """Changes whenever a store's sessions do. None if it has no events."""
    count, events = connection.execute(
        select(func.count(), func.sum(sessions.c.events)).where(sessions.c.store == store)
    ).one()
    return f"{count} {events}" if events else None
