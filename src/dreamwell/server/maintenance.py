"""What a server does unasked: dream over new sessions, let old ones go, and keep up with erasures."""

import time

from sqlalchemy import ColumnElement, delete, func, select

from dreamwell.app.unattended import expire_sessions
from dreamwell.database.connection import Database
from dreamwell.database.schema.server import audit_log, store_details
from dreamwell.database.schema.stores import stores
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
    """Expire old sessions and schedule dreams in the stores that are due, and trim the audit log.

    Any number of processes may do this at once. A store with a folder is left to its owner's commands.
    """
    last_checked = func.coalesce(store_details.c.checked, stores.c.created)
    is_due = last_checked < time.time() - settings.server.dream_every_seconds
    for served in list_served(database, is_due, stores.c.folder.is_(None)):
        try:
            if not _mark_checked(database, served, is_due):
                continue
            _expire_sessions(database, settings, served)
            if not served.archived and served.store.id != unfiled_id(database):
                _dream_if_new(database, settings, served)
        except NotFound:
            continue
        except Exception as error:  # noqa: BLE001 (one store must not keep the others waiting)
            log_fault(error, store=served.store.id)
    oldest_kept = time.time() - settings.server.audit_days * _DAY
    with database.write() as connection:
        connection.execute(delete(audit_log).where(audit_log.c.time < oldest_kept))


def _mark_checked(database: Database, served: Served, is_due: ColumnElement[bool]) -> bool:
    """Take a store's round for this process. Returns False if another process was quicker."""
    still_due = select(stores.c.id).outerjoin(store_details).where(stores.c.id == served.store.id, is_due)
    with writing(database, served.store) as connection:
        if not connection.scalar(still_due):
            return False
        set_details(connection, served.store.id, checked=time.time())
    return True


def _expire_sessions(database: Database, settings: Settings, served: Served) -> None:
    days = served.retention_days or settings.server.retention_days
    if not days:
        return
    ids = expire_sessions(database, served.store, imported_before=time.time() - days * _DAY)
    acts = [
        AuditedAct(
            time=time.time(), key=None, action="expire_session", store=served.store.id, target=id, status=200
        )
        for id in ids
    ]
    if acts:
        record(database, acts)


def _dream_if_new(database: Database, settings: Settings, served: Served) -> None:
    """Schedule a dream if the store's sessions have changed, or if its last scheduled dream failed."""
    store = served.store
    scheduled = select(columns.status, columns.busy).where(columns.store == store.id, columns.key.is_(None))
    with writing(database, store) as connection:
        last = connection.execute(scheduled.order_by(columns.created.desc()).limit(1)).first()
        present = extent(connection, store.id)
        if not present or (last and last.busy):
            return
        if present != served.dreamt or (last and last.status == "failed"):
            schedule_dream(connection, settings, store)
            set_details(connection, store.id, dreamt=present)


def drop_erased_indexes(database: Database) -> None:
    """Delete this host's search indexes that are older than an erasure.

    Another host's erasure cannot reach them, and they might not be searched again.
    """
    folders = [
        folder
        for folder in database.home.glob("index/memstore_*")
        if folder.is_dir() and any(folder.iterdir())
    ]
    if not folders:
        return
    with database.read() as connection:
        erasures = {row.id: row.erasures for row in connection.execute(select(stores))}
    for folder in folders:
        erased = erasures.get(folder.name)
        if erased == 0:
            continue
        snapshot = index.snapshot(folder)
        if not (snapshot and snapshot.labels.get("basis", "").endswith(f":{erased}")):
            drop_index(database, folder.name)
