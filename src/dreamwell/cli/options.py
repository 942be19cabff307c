"""Options that several commands share, and the store that they name."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from dreamwell.database.connection import Database
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import Store, find_store, former_stores, is_known, list_stores, store_of_folder
from dreamwell.project import identify

_Command = TypeVar("_Command", bound=Callable[..., object])

FOLDER = click.Path(file_okay=False, path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def store_options(command: _Command) -> _Command:
    """Adds `memory` and `store_name`, for `chosen_store`."""
    command = click.option("--store", "store_name", metavar="NAME", help="The store with this name or id.")(
        command
    )
    return click.option("--memory", type=FOLDER, help="The store whose notes are in this folder.")(command)


def current_store(database: Database) -> Store | None:
    """The store whose folder this is, or that of the project that this directory is in."""
    if store := store_of_folder(database, Path.cwd()):
        return store
    project = identify(str(Path.cwd()))
    if not is_known(database, project.keys):
        return None
    store = find_store(database, project.keys)
    if store and store.root == Path(project.root) and not former_stores(database, project.keys):
        return store
    # It may have been renamed, or have left a store that it shared.
    from dreamwell.sessions.projects import project_store

    return project_store(database, project)


def chosen_store(database: Database, memory: Path | None, name: str | None) -> Store:
    if memory and name:
        raise click.UsageError("give --memory or --store, not both")
    if name:
        return named_store(database, name)
    if memory:
        from dreamwell.dream.sources import folder_store

        if not (memory.is_dir() or store_of_folder(database, memory)):
            raise NotFound(f"there is no folder {memory}")
        return folder_store(database, memory)
    if store := current_store(database):
        return store
    raise NotFound(
        f"{Path.cwd()} has no store yet. Run `dreamwell dream` here, or name one with --memory or --store"
    )


def named_store(database: Database, name: str) -> Store:
    if store := find_store(database, [f"name:{name}"]):
        return store
    stores = [store for store in list_stores(database) if name in (store.id, store.name)]
    if not stores:
        raise NotFound(f"there is no store {name}")
    if len(stores) > 1:
        raise BadInput(
            f"{len(stores)} stores are called {name}; "
            f"give one of their ids: {', '.join(store.id for store in stores[:5])}"
        )
    return stores[0]
