"""Which stores exist, and the keys by which each is found."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, exc, insert, select, update

from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.stores import store_keys, stores
from dreamwell.errors import BadInput, NotFound


@dataclass(frozen=True)
class Store:
    id: str
    name: str
    folder: Path | None = None
    """Its working copy. Without one, the notes live in the database alone."""
    root: Path | None = None
    """The project's directory, for a coding agent's store."""
    untrusted: bool = False
    erasures: int = 0


def find_store(database: Database, keys: Sequence[str]) -> Store | None:
    """The store that the earliest of these keys names."""
    with database.read() as connection:
        return _find(connection, keys)[0]


def open_store(database: Database, keys: Sequence[str], name: str, root: Path | None = None) -> Store:
    """The store that any of these keys names, created if there is none. It answers to all of them after."""
    with database.read() as connection:
        store, unknown = _find(connection, keys)
    if store and not unknown:
        return store
    with database.write() as connection:
        if not database.is_sqlite:
            connection.exec_driver_sql("LOCK TABLE store_keys IN EXCLUSIVE MODE")
        store = _find(connection, keys)[0] or insert_store(connection, name, root)
        rows = [{"key": key, "store": store.id} for key in keys]
        connection.execute(upsert(connection, store_keys).on_conflict_do_nothing(), rows)
    return store


def create_store(database: Database, name: str) -> Store:
    """A new store, found by its id alone."""
    with database.write() as connection:
        return insert_store(connection, name)


def get_store(database: Database, id: str) -> Store:
    with database.read() as connection:
        row = connection.execute(select(stores).where(stores.c.id == id)).first()
    if row is None:
        raise NotFound(f"there is no store {id}")
    return store_of_row(row)


def store_of_folder(database: Database, folder: Path) -> Store | None:
    with database.read() as connection:
        row = connection.execute(select(stores).where(stores.c.folder == str(folder.resolve()))).first()
    return store_of_row(row) if row else None


def list_stores(database: Database) -> list[Store]:
    with database.read() as connection:
        return [store_of_row(row) for row in connection.execute(select(stores).order_by(stores.c.created))]


def bind_folder(database: Database, store: Store, folder: Path) -> Store:
    """Make `folder` the store's working copy. It need not exist before the first write."""
    try:
        return _update(database, store, folder=str(folder.resolve()))
    except exc.IntegrityError as error:
        raise BadInput(f"{folder} already holds the notes of another store") from error


def set_untrusted(database: Database, store: Store, untrusted: bool) -> Store:
    return _update(database, store, untrusted=untrusted)


def _update(database: Database, store: Store, **values: object) -> Store:
    with database.write() as connection:
        connection.execute(update(stores).where(stores.c.id == store.id).values(**values))
    return get_store(database, store.id)


def _find(connection: Connection, keys: Sequence[str]) -> tuple[Store | None, list[str]]:
    query = select(stores, store_keys.c.key).join(store_keys).where(store_keys.c.key.in_(keys))
    found = {row.key: store_of_row(row) for row in connection.execute(query)}
    return next((found[key] for key in keys if key in found), None), [key for key in keys if key not in found]


def insert_store(connection: Connection, name: str, root: Path | None = None) -> Store:
    store = Store(f"memstore_{secrets.token_hex(12)}", name, root=root)
    values = {"id": store.id, "name": name, "root": root and str(root), "untrusted": False}
    connection.execute(insert(stores).values(**values, created=time.time()))
    return store


def store_of_row(row: Row[Any]) -> Store:
    folder, root = (Path(value) if value else None for value in (row.folder, row.root))
    return Store(row.id, row.name, folder, root, row.untrusted, row.erasures)
