"""`sync`: which folder follows a server's store, and bringing the two in step."""

from pathlib import Path

from dreamwell.app.hook_files import refreshing
from dreamwell.app.importing import import_queued, store_of_directory
from dreamwell.database.connection import Database
from dreamwell.dream.sources import folder_store
from dreamwell.errors import NotFound
from dreamwell.notes.catalog import Store, store_of_folder
from dreamwell.progress import Progress, silent
from dreamwell.project import identify
from dreamwell.remote import sync
from dreamwell.sessions.projects import project_store


def store_to_sync(database: Database, directory: Path, folder: Path | None, *, create: bool) -> Store:
    """Return the store of `folder`, or without one, the store whose folder or project `directory` is.

    Raises `NotFound` if `folder` has no store, unless it is to `create` one.
    """
    if folder is None:
        return store_of_folder(database, directory) or project_store(database, identify(str(directory)))
    if create:
        return folder_store(database, folder)
    if store := store_of_folder(database, folder):
        return store
    raise NotFound(f"{folder} follows no server yet: give --url and --store")


def follow_server(
    database: Database, store: Store, directory: Path, *, url: str, remote: str, key: str
) -> None:
    """Bind the store to the one on a server that has the name or id `remote`.

    A store that is no project will also send the sessions of the project that `directory` is in.
    """
    project_here = store_of_directory(database, directory) if store.root is None else None
    sync.bind(database, store, url, remote, key, project_here)


def stop_following(database: Database, store: Store) -> None:
    """Unbind the store from its server. Its notes stay."""
    sync.unbind(database, store)


def sync_store(
    database: Database, store: Store, key: str, *, notes_only: bool = False, progress: Progress = silent
) -> sync.Synced:
    """Exchange notes with the store's server, and send it the sessions that it lacks."""
    unread = () if notes_only else import_queued(database)
    with refreshing(database, store):
        synced = sync.sync(database, store, key, notes_only=notes_only, progress=progress)
    synced.skipped += unread
    return synced
