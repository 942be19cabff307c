"""Telling that a user is trying the example or a named folder, and not working where they stand."""

from pathlib import Path

from dreamwell.app.stores import store_at
from dreamwell.database.connection import Database
from dreamwell.dream.journal import list_dreams
from dreamwell.notes.catalog import Store, get_store
from dreamwell.notes.moving import folder_notes
from dreamwell.project import identify
from dreamwell.recall.layers import shared_of
from dreamwell.sessions.discovery import memory_folder


def folder_being_tried(database: Database, directory: Path) -> Path | None:
    """Return the latest dream's folder, if that is no project's and `directory` has no memory at all.

    Such a directory should get no store: `accept` and `undo` reach that dream only from one without.
    """
    latest = list_dreams(database, limit=1)
    if not latest:
        return None
    dreamt = get_store(database, latest[0].store)
    if dreamt.root or not dreamt.folder or store_at(database, directory):
        return None
    project = identify(str(directory))
    unsaved = Store(id="", name=project.name, root=Path(project.root))
    if folder_notes(memory_folder(project)) or shared_of(database, unsaved):
        return None
    return dreamt.folder
