"""Which store is meant, and opening one by its name.

Nearly every command starts here, so what only a change needs is imported when there is one.
"""

from pathlib import Path

from dreamwell.database.connection import Database
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import (
    Store,
    bind_folder,
    find_store,
    former_stores,
    is_known,
    keys_starting_with,
    list_stores,
    name_key,
    open_store,
    set_untrusted,
    store_of_folder,
)
from dreamwell.notes.team_file import team_folder
from dreamwell.project import identify
from dreamwell.recall.layers import set_shared, shared_of

_LONGEST_NAME = 255


def choose_store(
    database: Database, directory: Path, *, folder: Path | None = None, name: str | None = None
) -> Store:
    """Return the store with this name, or else that of this folder, or else the one at `directory`.

    A folder that has no store yet gets one. Raises `NotFound` if there is no such store or folder.
    """
    if name:
        return named_store(database, name)
    if folder:
        from dreamwell.dream.sources import folder_store

        if not (folder.is_dir() or store_of_folder(database, folder)):
            raise NotFound(f"there is no folder {folder}")
        return folder_store(database, folder)
    directory = directory.absolute()
    if store := store_at(database, directory):
        return store
    raise NotFound(
        f"{directory} has no store yet. Run `dreamwell dream` here, or name one with --memory or --store"
    )


def store_at(database: Database, directory: Path) -> Store | None:
    """Return the store whose folder `directory` is, or that of the project that it is in, if there is one."""
    if store := store_of_folder(database, directory):
        return store
    project = identify(str(directory))
    named = team_folder(project)
    if not (named or is_known(database, project.keys)):
        return None
    store = find_store(database, project.keys)
    is_in_place = store and store.root == Path(project.root) and named in ("", str(store.folder))
    if is_in_place and not former_stores(database, project.keys):
        return store
    # It may have been renamed, have left a store that it shared, or have been given a team's notes.
    from dreamwell.sessions.projects import project_store

    return project_store(database, project)


def named_store(database: Database, name: str) -> Store:
    """Return the store with this name or id. Raises `NotFound` for none, and `BadInput` for several."""
    if store := find_store(database, [name_key(name)]):
        return store
    stores = [store for store in list_stores(database) if name in (store.id, store.name)]
    if not stores:
        raise NotFound(f"there is no store {name}")
    if len(stores) > 1:
        ids = ", ".join(store.id for store in stores[:5])
        raise BadInput(f"{len(stores)} stores are called {name}; give one of their ids: {ids}")
    return stores[0]


def open_named_store(
    database: Database,
    name: str,
    *,
    folder: Path | None = None,
    untrusted: bool | None = None,
    shared: Store | None = None,
) -> Store:
    """Return the store called `name`, made if it is new, with these settings. None leaves one as it is.

    Raises `BadInput` for a bad name, and for a new folder if the store has notes already.
    """
    check_name(name)
    if folder is not None and folder.is_file():
        raise BadInput(f"{folder} is not a folder")
    store = open_store(database, [name_key(name)], name)
    return configure_store(database, store, folder=folder, untrusted=untrusted, shared=shared)


def check_name(name: str) -> None:
    """Raise `BadInput` unless a store may be called so."""
    if not isinstance(name, str) or not name.strip() or not name.isprintable() or len(name) > _LONGEST_NAME:
        raise BadInput(f"a store's name must be 1 to {_LONGEST_NAME} printable characters")


def store_names(database: Database) -> list[str]:
    """Return the names that `open_named_store` has been given, in order."""
    prefix = name_key("")
    return sorted(key.removeprefix(prefix) for key in keys_starting_with(database, prefix))


def configure_store(
    database: Database,
    store: Store,
    *,
    folder: Path | None = None,
    untrusted: bool | None = None,
    shared: Store | None = None,
) -> Store:
    """Give a store these settings, and return it. None leaves one as it is."""
    changes_trust = untrusted not in (None, store.untrusted)
    changes_folder = folder is not None and store.folder != folder.resolve()
    changes_shared = shared is not None and shared_of(database, store) != shared
    if not (changes_trust or changes_folder or changes_shared):
        return store
    from dreamwell.app.hook_files import refreshing

    with refreshing(database, store):
        if changes_trust:
            store = set_untrusted(database, store, bool(untrusted))
        if folder is not None and changes_folder:
            store = _give_folder(database, store, folder)
        if changes_shared:
            set_shared(database, store, shared)
    return store


def _give_folder(database: Database, store: Store, folder: Path) -> Store:
    from dreamwell.notes.store import list_notes

    if list_notes(database, store, limit=1):
        raise BadInput(f"{store.name} has notes already, so it cannot move to {folder}")
    return bind_folder(database, store, folder)
