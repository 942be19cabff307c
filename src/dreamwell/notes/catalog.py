"""Which stores exist, and the keys by which each is found."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, delete, exc, insert, select, update

from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.stores import store_keys, stores
from dreamwell.errors import BadInput, NotFound
from dreamwell.project import checkout_holding, checkouts_of, keys_of_kind, may_share, origin_of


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
    created: float = field(default=0, compare=False)


def find_store(database: Database, keys: Sequence[str]) -> Store | None:
    """The store that the earliest of these keys names, passing over that of another repository."""
    with database.read() as connection:
        return _choose(connection, keys, _holders(connection, keys))


def open_store(database: Database, keys: Sequence[str], name: str, root: Path | None = None) -> Store:
    """The store that `find_store` finds, created if there is none. It answers to these keys afterwards."""
    with database.read() as connection:
        holders = _holders(connection, keys)
        store = _choose(connection, keys, holders)
    if store and all(holders.get(key) == store for key in keys):
        return store
    with database.write() as connection:
        if not database.is_sqlite:
            connection.exec_driver_sql("LOCK TABLE store_keys IN EXCLUSIVE MODE")
        holders = _holders(connection, keys)
        store = _choose(connection, keys, holders) or insert_store(connection, name, root)
        origin = origin_of(keys)
        if origin and holders.get(origin) != store:
            # The next clone of the earlier origin is another project.
            retire_keys(connection, store, keys_of_kind(_keys_of(connection, store), "remote"))
        take_keys(connection, store, keys)
    return store


def is_known(database: Database, keys: Sequence[str]) -> bool:
    """Whether any store answers to one of these keys, even one that their project may not use."""
    with database.read() as connection:
        return bool(_holders(connection, keys))


def keys_of(database: Database, store: Store) -> list[str]:
    with database.read() as connection:
        return _keys_of(connection, store)


def keys_starting_with(database: Database, prefix: str) -> list[str]:
    query = select(store_keys.c.key).where(store_keys.c.key.startswith(prefix, autoescape=True))
    with database.read() as connection:
        return list(connection.scalars(query))


def name_key(name: str) -> str:
    """The key of the store that a program opens by this name."""
    return f"name:{name}"


def former_stores(database: Database, keys: Sequence[str]) -> list[Store]:
    """The stores that once answered to a project's path or repository, the newest first."""
    own = [*keys_of_kind(keys, "repository")[-1:], *keys_of_kind(keys, "path")[-1:]]
    is_retired = store_keys.c.key.in_([f"once:{key}:" + store_keys.c.store for key in own])
    holders = select(store_keys.c.store).where(is_retired)
    query = select(stores).where(stores.c.id.in_(holders)).order_by(stores.c.created.desc())
    with database.read() as connection:
        return [store_of_row(row) for row in connection.execute(query)]


def add_key(connection: Connection, store: Store, key: str) -> None:
    """Make `key` name this store, whichever it named before."""
    row = upsert(connection, store_keys).values(key=key, store=store.id)
    connection.execute(row.on_conflict_do_update(index_elements=["key"], set_={"store": store.id}))


def retire_keys(connection: Connection, store: Store, keys: Sequence[str]) -> None:
    """The store stops answering to these keys, and remembers that it once did."""
    for key in keys:
        connection.execute(delete(store_keys).where(store_keys.c.key == key, store_keys.c.store == store.id))
        add_key(connection, store, f"once:{key}:{store.id}")


def take_keys(connection: Connection, store: Store, keys: Sequence[str]) -> None:
    """Make a project's keys name this store. A store that loses its root lets go of the notes kept there."""
    holders = _holders(connection, keys)
    # A transcript's word for where it ran does not take a path from the repository that is there now.
    is_repository = bool(keys_of_kind(keys, "repository", "git"))
    for key in keys:
        holder = holders.get(key)
        if holder == store or (holder and key != keys[0] and not is_repository):
            continue
        if holder:
            retire_keys(connection, holder, [key])
            if _has_notes_at(holder, key):
                connection.execute(update(stores).where(stores.c.id == holder.id).values(folder=None))
        add_key(connection, store, key)


def is_shared_on_purpose(database: Database, store: Store) -> bool:
    """Whether projects were given one folder, by `init FOLDER` or by a setting of the agent's."""
    known = keys_of(database, store)
    if keys_of_kind(known, "joined"):
        return True
    folder = store.folder
    if folder is None or is_agents_folder(folder) or folder.is_relative_to(database.home.resolve()):
        return False
    # Older versions kept no record of it. Projects that met through a template have one origin too many.
    origins = {origin_of(project.keys) for project in checkouts_of(known)} - {""}
    return set(keys_of_kind(known, "remote")) == origins


def may_be_merged(database: Database, store: Store) -> bool:
    """Whether the store answers to several origins by accident, as older versions allowed."""
    origins = keys_of_kind(keys_of(database, store), "remote")
    return len(origins) > 1 and not is_shared_on_purpose(database, store)


def is_agents_folder(folder: Path) -> bool:
    """Whether this is a memory folder that Claude Code names after a project's path."""
    return folder.name == "memory" and folder.parent.parent.name == "projects"


def is_committed(database: Database, store: Store) -> bool:
    """Whether the store's notes lie in a repository, where other people read them and git merges them."""
    return store.folder is not None and is_in_repository(database, store.folder)


def is_in_repository(database: Database, folder: Path) -> bool:
    """Whether a folder lies in a repository. Our home and Claude Code's are private wherever they lie."""
    folder = folder.resolve()
    is_private = is_agents_folder(folder) or folder.is_relative_to(database.home.resolve())
    return not is_private and bool(checkout_holding(str(folder)))


def team_key(store: Store) -> str:
    """The key of a store whose folder is the one that its repository names."""
    return f"team:{store.id}"


def own_key(store: Store) -> str:
    """The key of the store that holds the notes which this one had before it took up its team's."""
    return f"own:{store.id}"


def brought_key(source: Store, target: Store) -> str:
    """The key that `target` has once the notes of `source` are among its own."""
    return f"brought:{target.id}:{source.id}"


def drop_key(connection: Connection, key: str) -> None:
    connection.execute(delete(store_keys).where(store_keys.c.key == key))


def _has_notes_at(store: Store, key: str) -> bool:
    """Whether `key` is the store's root, and whoever works there also writes to the store's folder."""
    if not (store.root and store.folder and key.startswith("path:")):
        return False
    if Path(key.removeprefix("path:")) != store.root:
        return False
    return is_agents_folder(store.folder) or store.folder.is_relative_to(store.root)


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


def _holders(connection: Connection, keys: Sequence[str]) -> dict[str, Store]:
    query = select(stores, store_keys.c.key).join(store_keys).where(store_keys.c.key.in_(keys))
    return {row.key: store_of_row(row) for row in connection.execute(query)}


def _choose(connection: Connection, keys: Sequence[str], holders: dict[str, Store]) -> Store | None:
    is_project = bool(keys_of_kind(keys, "path"))
    for store in dict.fromkeys(holders[key] for key in keys if key in holders):
        if not is_project:
            return store
        if may_share(keys, _keys_of(connection, store), str(store.root or ""), store.created):
            return store
    return None


def _keys_of(connection: Connection, store: Store) -> list[str]:
    query = select(store_keys.c.key).where(store_keys.c.store == store.id).order_by(store_keys.c.key)
    return list(connection.scalars(query))


def insert_store(connection: Connection, name: str, root: Path | None = None) -> Store:
    store = Store(f"memstore_{secrets.token_hex(12)}", name, root=root, created=time.time())
    values = {"id": store.id, "name": name, "root": root and str(root), "untrusted": False}
    connection.execute(insert(stores).values(**values, created=store.created))
    return store


def store_of_row(row: Row[Any]) -> Store:
    folder, root = (Path(value) if value else None for value in (row.folder, row.root))
    return Store(row.id, row.name, folder, root, row.untrusted, row.erasures, row.created)
