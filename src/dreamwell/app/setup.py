"""Setting a project up, and keeping an installation in order: `init`, the hook's side, and `doctor`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dreamwell.app import hook_files
from dreamwell.app.hook_files import refreshing
from dreamwell.database.connection import Database, open_database
from dreamwell.doctor.finding import Diagnosis, has_damage
from dreamwell.dream.sources import folder_store
from dreamwell.errors import BadInput, DreamwellError
from dreamwell.notes.catalog import Store, is_committed, set_untrusted
from dreamwell.notes.index import find_index
from dreamwell.notes.moving import Brought, bring_store, current_notes
from dreamwell.notes.sharing import merge_index_by_union, quoting_notes
from dreamwell.notes.starting import start
from dreamwell.notes.team_file import folder_named, write_team_file
from dreamwell.progress import Progress, Skipped, silent
from dreamwell.project import TEAM_FILE, Project, has_team_file, identify
from dreamwell.recall.layers import own_notes_of, set_shared, shared_of
from dreamwell.recall.queue import waiting


@dataclass(frozen=True)
class StartedProject:
    store: Store
    shared: Store | None
    """The store whose notes the project's sessions read too."""
    created: list[str]
    """The notes that an empty store was given."""
    brought: list[Brought]
    warnings: list[Skipped]
    """Notes that the owner may expect the project to have, and why it does not."""
    team_file: Path | None = None
    """The `.dreamwell.toml` that names the folder, if there is one."""
    to_commit: bool = False
    """Whether that file or its folder has just been set up, and so waits for a commit."""
    own: Store | None = None
    """The notes that the user had before the repository brought its team's."""
    quoting: Sequence[str] = ()
    """The notes in a repository that still quote sessions."""
    unnamed: str = ""
    """Why a folder in the repository could not be named in `.dreamwell.toml`."""


def init_project(
    database: Database,
    directory: Path,
    *,
    folder: Path | None = None,
    bring: Store | None = None,
    untrusted: bool | None = None,
    shared_folder: Path | None = None,
    no_shared: bool = False,
) -> StartedProject:
    """Start or change the store of the project that `directory` is in. None leaves a setting as it is.

    Its notes move to `folder`, and those of `bring` are copied in. No note is overwritten. A folder
    inside the repository is named in its `.dreamwell.toml`.
    """
    from dreamwell.sessions.projects import (
        default_index,
        move_project,
        named_if_sound,
        project_store,
        warnings_for,
    )
    from dreamwell.sessions.team import mark_team

    project = identify(str(directory))
    brought, name, unnamed = [], "", ""
    if folder:
        name, unnamed = _name_in_checkout(project, folder)
        store, own_notes = move_project(database, project, folder)
        brought.append(own_notes)
        if name and named_if_sound(project) != str(store.folder):
            write_team_file(project.checkout, name)
        mark_team(database, store, bool(name))
    else:
        store = project_store(database, project)
    with refreshing(database, store):
        if folder and (own := own_notes_of(database, store)):
            brought.append(bring_store(database, own, store))
        if bring:
            brought.append(bring_store(database, bring, store))
        warnings = warnings_for(database, project, store)
        if untrusted is not None:
            store = set_untrusted(database, store, untrusted)
        if shared_folder:
            set_shared(database, store, folder_store(database, shared_folder))
        elif no_shared:
            set_shared(database, store, None)
        created = start(database, store, default_index(store))
    notes = current_notes(database, store) if is_committed(database, store) else {}
    if name and store.folder:
        merge_index_by_union(store.folder, find_index(notes) or default_index(store))
    return StartedProject(
        store=store,
        shared=shared_of(database, store),
        created=created,
        brought=brought,
        warnings=warnings,
        team_file=Path(project.checkout, TEAM_FILE) if has_team_file(project) else None,
        to_commit=bool(name),
        own=own_notes_of(database, store),
        quoting=quoting_notes(notes),
        unnamed=unnamed,
    )


def _name_in_checkout(project: Project, folder: Path) -> tuple[str, str]:
    """Return what `.dreamwell.toml` is to call `folder`, or else why it cannot, for one in the repository.

    Raises `BadInput` if that file is there and cannot name the folder, since the file would win.
    """
    folder, checkout = folder.resolve(), Path(project.checkout)
    why_not = ""
    if folder.is_relative_to(checkout) and (checkout / ".git").exists():
        name = folder.relative_to(checkout).as_posix()
        try:
            folder_named(project.checkout, name)
        except BadInput as error:
            why_not = str(error)
        else:
            return name, ""
    if has_team_file(project):
        cause = why_not or f"{folder} lies outside the repository"
        raise BadInput(f"{cause}. To keep the notes there, first remove {checkout / TEAM_FILE}")
    return "", why_not


def prepare_hook(database: Database) -> None:
    """Bring the hook's files up to date for every project, as a newly installed hook needs."""
    hook_files.refresh_projects(database)


def check_and_mend(home: Path, progress: Progress = silent) -> list[Diagnosis]:
    """Check all that is stored in `home`, mend what can be mended, and return what was found."""
    from dreamwell.doctor.checkup import check_everything

    found = check_everything(home, progress)
    if has_damage(found, "database"):
        return found
    database = open_database(home)
    if stuck := _check_queue(database):
        found.append(stuck)
    # The checks may have changed any store, and have removed the hook's files that were damaged.
    try:
        prepare_hook(database)
    except (DreamwellError, OSError) as error:
        # Damage that is reported already is the likely cause.
        if all(diagnosis.mended for diagnosis in found):
            problem = f"the hook's files are not up to date: {error}"
            found.append(Diagnosis("hook", problem, "Mend that, and run it again."))
    return found


def _check_queue(database: Database) -> Diagnosis | None:
    """Archive the hook's queue, and report the transcripts that stay in it."""
    before = waiting(str(database.home))
    cause = f"they cannot be removed from {database.home / 'queue'}"
    try:
        hook_files.catch_up(database)
    except (DreamwellError, OSError) as error:
        cause = str(error)
    stuck = before.items() & waiting(str(database.home)).items()
    if not stuck:
        return None
    problem = f"the hook's queue is stuck with {len(stuck)} of its transcripts: {cause}"
    return Diagnosis("hook", problem, "Mend that, and the next command archives them.")
