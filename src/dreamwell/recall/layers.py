"""The stores that one session sees: a shared one that it only reads, its project's, and a scratchpad.

Where a repository brought its team's notes, those that its user had before are a layer too, called `own`.
Only a trusted project sees the common shared store unasked. Any other store sees one that it was given.
"""

import getpass
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sqlalchemy import select

from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.stores import store_keys
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import (
    Store,
    bind_folder,
    brought_key,
    find_store,
    get_store,
    keys_of,
    open_store,
    own_key,
)
from dreamwell.project import keys_of_kind

LayerName = Literal["shared", "project", "own", "scratch"]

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
    own = own_notes_of(database, store)
    return [
        *([Layer("shared", shared, False)] if shared else []),
        Layer("project", store, True),
        *([Layer("own", own, False)] if own else []),
        *([Layer("scratch", scratch, True)] if scratch else []),
    ]


def own_notes_of(database: Database, store: Store) -> Store | None:
    """The store of the notes that this one had before it took up its team's, until they are copied in."""
    own = find_store(database, [own_key(store)])
    return own if own and not find_store(database, [brought_key(own, store)]) else None


def root_served_by(database: Database, store: Store) -> Path | None:
    """The directory of the project whose notes, or whose user's own earlier notes, these are."""
    for key in keys_of_kind(keys_of(database, store), "own"):
        with suppress(NotFound):
            return get_store(database, key.removeprefix("own:")).root
    return store.root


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
    """Every owner's, and the user's own earlier notes. What is erased from a store is erased there too."""
    is_scratch = store_keys.c.key.startswith(f"scratch:{store.id}:", autoescape=True)
    query = select(store_keys.c.store).where(is_scratch | (store_keys.c.key == own_key(store)))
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
