"""The stores that one session sees: a shared one that it only reads, its project's, and a scratchpad.

Only a trusted project sees the common shared store unasked. Any other store sees one that it was given.
"""

import getpass
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import select

from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.stores import store_keys
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store, bind_folder, find_store, get_store, open_store

LayerName = Literal["shared", "project", "scratch"]

_COMMON = "shared"


@dataclass(frozen=True)
class Layer:
    name: LayerName
    store: Store
    writable: bool


def layers_of(database: Database, store: Store, owner: str | None = None) -> list[Layer]:
    """Those that exist, the widest first. The scratchpad is that of `owner`, or else of this user."""
    shared = shared_of(database, store)
    scratch = find_store(database, [_scratch_key(database, store, owner)])
    return [
        *([Layer("shared", shared, False)] if shared else []),
        Layer("project", store, True),
        *([Layer("scratch", scratch, True)] if scratch else []),
    ]


def shared_of(database: Database, store: Store) -> Store | None:
    found = find_store(database, [f"shared-of:{store.id}", *([_COMMON] if _sees_common(store) else [])])
    return found if found and found.id != store.id else None


def open_shared(database: Database, store: Store) -> Store:
    """The store that this one's lessons move up to. A project without one gets the common one."""
    if found := shared_of(database, store):
        return found
    if not _sees_common(store) or find_store(database, [_COMMON]):
        raise BadInput(f"{store.name} has no shared store")
    common = open_store(database, [_COMMON], _COMMON)
    return bind_folder(database, common, database.home / "notes" / _COMMON)


def set_shared(database: Database, store: Store, shared: Store | None) -> None:
    """With None, the store sees no shared store, not even the common one."""
    if shared:
        _check_apart(store, shared)
    target = (shared or store).id
    with database.write() as connection:
        row = upsert(connection, store_keys).values(key=f"shared-of:{store.id}", store=target)
        connection.execute(row.on_conflict_do_update(index_elements=["key"], set_={"store": target}))


def open_scratch(database: Database, store: Store, owner: str | None = None) -> Store:
    """It has no folder and no sessions, so nothing in it reaches a repository or the project's dreams."""
    return open_store(database, [_scratch_key(database, store, owner)], f"{store.name} (scratch)")


def scratchpads(database: Database, store: Store) -> list[Store]:
    """Every owner's. What is erased from a store must be erased from these too."""
    query = select(store_keys.c.store).where(
        store_keys.c.key.startswith(f"scratch:{store.id}:", autoescape=True)
    )
    with database.read() as connection:
        ids = connection.scalars(query).all()
    return [get_store(database, id) for id in ids]


def _sees_common(store: Store) -> bool:
    return store.root is not None and not store.untrusted


def _check_apart(store: Store, shared: Store) -> None:
    if shared.id == store.id:
        raise BadInput(f"{store.name} cannot be its own shared store")
    one, other = store.folder, shared.folder
    if one and other and (one.is_relative_to(other) or other.is_relative_to(one)):
        raise BadInput(f"the shared notes in {other} must lie apart from the project's in {one}")


def _scratch_key(database: Database, store: Store, owner: str | None) -> str:
    if owner is None:
        # A SQLite file has one user, whatever name a hook's bare environment gives them.
        owner = "" if database.is_sqlite else getpass.getuser()
    return f"scratch:{store.id}:{owner}"
