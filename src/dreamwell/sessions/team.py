"""A store whose folder is the one that its repository names.

Worktrees and clones share the store, and each has a copy of that folder. The store goes to the copy of the
checkout in which a command runs, and takes the difference as it would a branch switch.
"""

from pathlib import Path

from sqlalchemy import Connection, update

from dreamwell.database.connection import Database
from dreamwell.database.schema.stores import stores
from dreamwell.notes.catalog import (
    Store,
    add_key,
    brought_key,
    drop_key,
    find_store,
    get_store,
    insert_store,
    own_key,
    team_key,
)
from dreamwell.notes.staging import locked
from dreamwell.project import Project, checkout_holding


def is_team_store(database: Database, store: Store) -> bool:
    return find_store(database, [team_key(store)]) is not None


def mark_team(database: Database, store: Store, is_team: bool) -> None:
    """Record whether the store's folder is the one that its repository names."""
    with database.write() as connection:
        if is_team:
            add_key(connection, store, team_key(store))
        else:
            drop_key(connection, team_key(store))


def is_team_copy(database: Database, project: Project, store: Store, folder: Path) -> bool:
    """Whether the store's folder is a copy of the team's, which this checkout has at `folder`."""
    if is_team_store(database, store):
        return True
    checkout = checkout_holding(str(store.folder)) if store.folder else ""
    if not (store.folder and checkout):
        return False
    return Path(project.checkout) / store.folder.relative_to(checkout) == folder


def follow_checkout(database: Database, store: Store, folder: Path) -> Store:
    """Make this copy of the team's notes the store's folder."""
    if store.folder == folder and is_team_store(database, store):
        return store
    # Taking the lock settles a write that was cut short in the folder that is left.
    with locked(database, store), database.write() as connection:
        _bind(connection, store, folder)
        add_key(connection, store, team_key(store))
    return get_store(database, store.id)


def set_aside(database: Database, store: Store, earlier: Path | None, team: Store, folder: Path) -> Store:
    """Give `team` the team's folder. The notes that `store` had in `earlier` stay there, as a layer."""
    own = find_store(database, [own_key(team)])
    with locked(database, store), database.write() as connection:
        if earlier:
            own = own or insert_store(connection, f"{team.name} (own)")
            _bind(connection, own, earlier)
            add_key(connection, own, own_key(team))
            drop_key(connection, brought_key(own, team))
        _bind(connection, team, folder)
        add_key(connection, team, team_key(team))
    return get_store(database, team.id)


def _bind(connection: Connection, store: Store, folder: Path) -> None:
    """Give a store this folder, whichever had it before."""
    connection.execute(update(stores).where(stores.c.folder == str(folder)).values(folder=None))
    connection.execute(update(stores).where(stores.c.id == store.id).values(folder=str(folder)))
