"""The `.dreamwell.toml` of each repository that is known, and of the one in which `doctor` runs."""

from collections.abc import Iterator
from pathlib import Path

from dreamwell.database.connection import Database
from dreamwell.doctor.finding import Diagnosis
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import find_store, keys_of, list_stores
from dreamwell.notes.team_file import team_folder
from dreamwell.project import checkouts_of, identify
from dreamwell.sessions.team import follow_checkout, is_team_store


def check_team_files(database: Database) -> Iterator[Diagnosis]:
    """Name each file that may not be followed. A store leaves a worktree that is gone for one that is not."""
    here = identify(".")
    projects = {here.checkout: here}
    for known in list_stores(database):
        for project in checkouts_of(keys_of(database, known)):
            projects.setdefault(project.checkout, project)
    for project in projects.values():
        try:
            named = team_folder(project)
        except BadInput as error:
            yield Diagnosis("team", str(error), "Until then the hook says nothing in that repository.")
            continue
        store = find_store(database, project.keys) if named and Path(named).is_dir() else None
        if store and is_team_store(database, store) and not (store.folder and store.folder.is_dir()):
            follow_checkout(database, store, Path(named))
