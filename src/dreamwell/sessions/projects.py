"""A project's store, and the folder that is its working copy."""

from pathlib import Path

from sqlalchemy import delete, insert, update

from dreamwell.database.connection import Database
from dreamwell.database.schema.stores import store_keys, stores
from dreamwell.notes.paths import slug
from dreamwell.notes.stores import Store, bind_folder, get_store, open_store, store_of_folder
from dreamwell.project import Project, identify
from dreamwell.sessions.discovery import Found, discover, memory_folder


def project_store(database: Database, project: Project, found: Found | None = None) -> Store:
    """Its notes are in Claude Code's memory folder if that agent has worked here, or else in our home."""
    store = open_store(database, project.keys, project.name, Path(project.root))
    is_unused = store.folder is None or (
        store.folder.is_relative_to(database.home.resolve()) and not store.folder.exists()
    )
    if not is_unused:
        return store
    found = found or discover(project)
    if not (
        found.memory.parent.is_dir()
        or any(path.is_relative_to(found.looked_in[0]) for path in found.transcripts)
    ):
        return (
            store
            if store.folder
            else bind_folder(
                database, store, database.home / "notes" / f"{slug(project.name)}-{store.id[-6:]}"
            )
        )
    return move_project(database, project, found.memory)


def move_project(database: Database, project: Project, folder: Path) -> Store:
    """Make `folder` the project's notes. Any earlier folder keeps its files, and history its versions."""
    if owner := store_of_folder(database, folder):
        return _take_over(database, project, owner)
    return bind_folder(database, open_store(database, project.keys, project.name, Path(project.root)), folder)


def _take_over(database: Database, project: Project, store: Store) -> Store:
    """The folder was dreamt over by name before, and its history stays with it."""
    with database.write() as connection:
        connection.execute(delete(store_keys).where(store_keys.c.key.in_(project.keys)))
        connection.execute(insert(store_keys), [{"key": key, "store": store.id} for key in project.keys])
        connection.execute(
            update(stores).where(stores.c.id == store.id).values(root=project.root, name=project.name)
        )
    return get_store(database, store.id)


def default_index(store: Store) -> str:
    """Claude Code loads `MEMORY.md` and nothing else, so its folder gets that even while it is empty."""
    folder = store.folder
    if folder is None:
        return "index.md"
    if folder.name == "memory" and folder.parent.parent.name == "projects":
        return "MEMORY.md"
    return (
        "MEMORY.md"
        if store.root and memory_folder(identify(str(store.root))).resolve() == folder
        else "index.md"
    )
