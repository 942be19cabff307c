"""What a server does unasked: dream over new sessions, let old ones go, and keep up with erasures."""

import time

from sqlalchemy import delete, func, select

from dreamwell.database.connection import Database
from dreamwell.database.schema.server import audit_log, store_details
from dreamwell.database.schema.sessions import sessions
from dreamwell.database.schema.stores import stores
from dreamwell.dream.forgetting import forget_sessions
from dreamwell.errors import NotFound
from dreamwell.notes.versions import writing
from dreamwell.search import index
from dreamwell.search.entries import drop_index
from dreamwell.server.audit import AuditedAct, log_fault, record
from dreamwell.server.jobs import columns, schedule_dream
from dreamwell.server.outputs import extent
from dreamwell.server.store_records import Served, list_served, set_details, unfiled_id
from dreamwell.settings import Settings

_DAY = 24 * 3600


def make_round(database: Database, settings: Settings) -> None:
    """Any number of processes may do this at once. A store with a folder is left to its owner's commands."""
    due = (
        func.coalesce(store_details.c.checked, stores.c.created)
        < time.time() - settings.server.dream_every_seconds
    )
    for served in list_served(database, due, stores.c.folder.is_(None)):
        try:
            with writing(database, served.store) as connection:
                still = (
                    select(stores.c.id).outerjoin(store_details).where(stores.c.id == served.store.id, due)
                )
                if not connection.scalar(still):
                    continue
                set_details(connection, served.store.id, checked=time.time())
            _retain(database, settings, served)
            if not served.archived and served.store.id != unfiled_id(database):
                _dream_if_new(database, settings, served)
        except NotFound:
            continue
        except Exception as error:  # noqa: BLE001 (one store must not keep the others waiting)
            log_fault(error, store=served.store.id)
    with database.write() as connection:
        connection.execute(
            delete(audit_log).where(audit_log.c.time < time.time() - settings.server.audit_days * _DAY)
        )


def _retain(database: Database, settings: Settings, served: Served) -> None:
    if days := served.retention_days or settings.server.retention_days:
        old = (
            sessions.c.store == served.store.id,
            ~sessions.c.deleted,
            sessions.c.imported < time.time() - days * _DAY,
        )
        with database.read() as connection:
            ids = list(connection.scalars(select(sessions.c.id).where(*old)))
        if ids:
            forget_sessions(database, served.store, ids)
            record(
                database,
                [AuditedAct(time.time(), None, "expire_session", served.store.id, id, 200) for id in ids],
            )


def _dream_if_new(database: Database, settings: Settings, served: Served) -> None:
    """One that failed is tried again, and pays for no answer twice."""
    store = served.store
    own = select(columns.status, columns.busy).where(columns.store == store.id, columns.key.is_(None))
    with writing(database, store) as connection:
        last = connection.execute(own.order_by(columns.created.desc()).limit(1)).first()
        now = extent(connection, store.id)
        if now and not (last and last.busy) and (now != served.dreamt or (last and last.status == "failed")):
            schedule_dream(connection, settings, store)
            set_details(connection, store.id, dreamt=now)


def drop_erased_indexes(database: Database) -> None:
    """Another host's erasure cannot reach this one's search indexes, which might not be searched again."""
    folders = [
        folder
        for folder in database.home.glob("index/memstore_*")
        if folder.is_dir() and any(folder.iterdir())
    ]
    with database.read() as connection:
        erasures = {row.id: row.erasures for row in connection.execute(select(stores))} if folders else {}
    for folder in (folder for folder in folders if erasures.get(folder.name) != 0):
        found = index.snapshot(folder)
        if not (found and found.labels.get("basis", "").endswith(f":{erasures.get(folder.name)}")):
            drop_index(database, folder.name)
