"""Stores as a server has them: with a description, a policy, and perhaps archived."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, select, update

from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.server import store_details
from dreamwell.database.schema.stores import store_keys, stores
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import Store, find_store, insert_store, name_key, open_store, store_of_row
from dreamwell.notes.versions import writing

Accept = Literal["none", "safe", "all"]
MAX_METADATA = 16

_UNFILED = "server:unfiled"
_STORES = select(stores, store_details).outerjoin(store_details)
_STORE = _STORES.where(stores.c.id == bindparam("id"))
LISTED = stores.c.id.not_in(select(store_keys.c.store).where(store_keys.c.key == _UNFILED))


@dataclass(frozen=True)
class Served:
    store: Store
    description: str
    metadata: dict[str, str]
    created: float
    updated: float
    archived: float | None
    accept: Accept
    """Which changes of the server's own dreams are accepted unattended."""
    budget_usd: float | None
    """For any 24 hours, shared with the stores that dreams made from this one."""
    retention_days: float | None
    ancestors: list[str]
    dreamt: str | None
    erasing: float | None

    def check_open(self) -> None:
        if self.archived:
            raise BadInput(f"{self.store.id} is archived")


def get_served(database: Database, id: str) -> Served:
    with database.read() as connection:
        return _get(connection, id)


def list_served(
    database: Database, *conditions: ColumnElement[bool], limit: int | None = None
) -> list[Served]:
    """Newest first."""
    query = _STORES.where(*conditions).order_by(stores.c.created.desc(), stores.c.id.desc()).limit(limit)
    with database.read() as connection:
        return [_served(row) for row in connection.execute(query)]


def descendants(database: Database, id: str) -> list[Store]:
    """The stores that dreams made from this one, and from those."""
    made = store_details.c.ancestors.contains(f"{id} ", autoescape=True)
    return [served.store for served in list_served(database, made)]


def unfiled(database: Database) -> Store:
    """It holds the transcripts that admins sent without naming a store, and is in no list."""
    return open_store(database, [_UNFILED], "Transcripts without a store")


def unfiled_id(database: Database) -> str | None:
    store = find_store(database, [_UNFILED])
    return store.id if store else None


def create_served(database: Database, name: str, description: str, metadata: Mapping[str, str]) -> Served:
    with database.write() as connection:
        store = insert_store(connection, name)
        set_details(connection, store.id, description=description, metadata=metadata)
        return _get(connection, store.id)


def update_served(
    database: Database, id: str, name: str | None, description: str | None, patch: Mapping[str, str | None]
) -> Served:
    with writing(database, Store(id, "")) as connection:
        old = _get(connection, id)
        old.check_open()
        metadata = {key: value for key, value in {**old.metadata, **patch}.items() if value is not None}
        if len(metadata) > MAX_METADATA:
            raise BadInput(f"metadata: a store has at most {MAX_METADATA} pairs")
        name, description = name or old.store.name, old.description if description is None else description
        if (name, description, metadata) != (old.store.name, old.description, old.metadata):
            connection.execute(update(stores).where(stores.c.id == id).values(name=name))
            if name != old.store.name:
                # Whoever opens the old name next means another store.
                old_key = store_keys.c.key == name_key(old.store.name)
                connection.execute(delete(store_keys).where(old_key, store_keys.c.store == id))
            set_details(connection, id, description=description, metadata=metadata, updated=time.time())
        return _get(connection, id)


def archive_served(database: Database, id: str) -> Served:
    with writing(database, Store(id, "")) as connection:
        if not _get(connection, id).archived:
            now = time.time()
            set_details(connection, id, archived=now, updated=now)
        return _get(connection, id)


def set_policy(database: Database, id: str, untrusted: bool | None = None, **details: object) -> Served:
    with writing(database, Store(id, "")) as connection:
        if untrusted is not None:
            connection.execute(update(stores).where(stores.c.id == id).values(untrusted=untrusted))
        if details:
            set_details(connection, id, **details)
        return _get(connection, id)


def set_details(connection: Connection, id: str, **values: object) -> None:
    row = upsert(connection, store_details).values(store=id, **values)
    connection.execute(row.on_conflict_do_update(index_elements=["store"], set_=values))


def _get(connection: Connection, id: str) -> Served:
    row = connection.execute(_STORE, {"id": id}).first()
    if row is None:
        raise NotFound(f"there is no store {id}")
    return _served(row)


def _served(row: Row[Any]) -> Served:
    return Served(
        store_of_row(row),
        row.description or "",
        row.metadata or {},
        row.created,
        row.updated or row.created,
        row.archived,
        row.accept or "none",
        row.budget_usd,
        row.retention_days,
        (row.ancestors or "").split(),
        row.dreamt,
        row.erasing,
    )
