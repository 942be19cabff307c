"""Gathering what a dream is to read: a project's own sessions and notes, or exactly what is named."""

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dreamwell.database.blobs import content_hash
from dreamwell.database.connection import Database
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import Store, bind_folder, open_store, store_of_folder
from dreamwell.notes.folder import MARKDOWN
from dreamwell.progress import Progress, Skipped
from dreamwell.project import Project, identify
from dreamwell.sessions.importing import import_paths
from dreamwell.text import count


class NothingToRead(NotFound):
    """There are neither sessions nor notes."""


@dataclass(frozen=True)
class Sources:
    """What a dream is to read."""

    store: Store
    files: tuple[Path, ...] = ()
    """Instruction files, such as CLAUDE.md."""
    sessions: frozenset[str] | None = None
    """None for all that the store has."""
    skipped: tuple[Skipped, ...] = ()
    looked_in: tuple[Path, ...] = ()
    """The places to name if nothing was found."""
    checkout: Path | None = None
    """The top of the repository that the notes are about."""
    wider_files: tuple[Path, ...] = ()
    """Those of `files` that other projects load too: the user's own, and those of parent folders."""


def of_project(database: Database, project: Project, progress: Progress) -> Sources:
    """Import a project's transcripts, and return them with its notes and all that its agents load."""
    from dreamwell.sessions.ownership import discover_own
    from dreamwell.sessions.projects import project_store, warnings_for

    store = project_store(database, project)
    found, foreign = discover_own(database, project, store)
    imported = import_paths(database, found.transcripts, store, progress=progress)
    looked_in = list(found.looked_in)
    if store.folder:
        looked_in.append(store.folder)
    looked_in.append(Path(project.root))
    skipped = [*imported.skipped, *found.skipped, *warnings_for(database, project, store)]
    for folder, number in Counter(file.parent for file in foreign).items():
        reason = (
            f"{count(number, 'transcript')} of another repository that was at this path. "
            f"To read one anyway: `dreamwell import FILE --store {store.id}`"
        )
        skipped.append(Skipped(str(folder), reason))
    files = outside_store(store, found.instruction_files)
    top = Path(project.checkout or project.root).resolve()
    wider = tuple(file for file in files if not file.resolve().is_relative_to(top))
    return Sources(
        store,
        wider_files=wider,
        files=files,
        skipped=tuple(skipped),
        looked_in=tuple(looked_in),
        checkout=repository_of(project),
    )


def with_files(sources: Sources, files: Sequence[Path]) -> Sources:
    """Return the sources with more instruction files. Raises `NotFound` if one of them is no file."""
    for file in files:
        if not file.is_file():
            raise NotFound(f"there is no file {file}")
    added = outside_store(sources.store, [file.resolve() for file in files])
    wider = tuple(file for file in sources.wider_files if file.resolve() not in added)
    return replace(sources, files=tuple(dict.fromkeys([*sources.files, *added])), wider_files=wider)


def repository_of(project: Project) -> Path | None:
    """Return the top of a project's checkout. Without git, too little can be told to change a note by."""
    top = Path(project.checkout or project.root).resolve()
    return top if (top / ".git").exists() else None


def outside_store(store: Store, files: Sequence[Path]) -> tuple[Path, ...]:
    """Leave out the store's own notes, which an instruction file may import, so that none is read twice."""
    return tuple(file for file in files if not (store.folder and _is_note_in(store.folder, file)))


def _is_note_in(folder: Path, file: Path) -> bool:
    if not file.is_relative_to(folder) or not file.name.lower().endswith(MARKDOWN):
        return False
    return not any(name.startswith(".") for name in file.relative_to(folder).parts)


def named(
    database: Database,
    memory: Path | None,
    sessions: Sequence[Path],
    files: Sequence[Path],
    progress: Progress,
) -> Sources:
    """Import exactly these paths. Without `memory` the notes start empty, and live in the database."""
    paths = [path.resolve() for path in (*sessions, *files)]
    if memory:
        store = folder_store(database, memory)
    else:
        key = content_hash("\0".join(sorted(map(str, paths))).encode(errors="replace"))
        store = open_store(database, [f"paths:{key}"], paths[0].name)
    imported = import_paths(database, sessions, store, progress=progress)
    ids = frozenset(session.id for session in imported.sessions)
    looked_in = [memory, *paths] if memory else paths
    return Sources(
        store,
        files=tuple(files),
        sessions=ids,
        skipped=imported.skipped,
        looked_in=tuple(looked_in),
        checkout=repository_of(identify(str(files[0].resolve().parent))) if files else None,
    )


def of_example(database: Database, progress: Progress) -> Sources:
    """Import the bundled example. Its notes are copied to our home, once, so that changes can be accepted."""
    bundled = Path(__file__).parents[1] / "example"
    notes = database.home / "example"
    if not notes.exists():
        shutil.copytree(bundled / "memory", notes, copy_function=shutil.copyfile)
        for path in (notes, *notes.rglob("*")):
            path.chmod(0o700 if path.is_dir() else 0o600)
    return named(database, notes, [bundled / "sessions"], [], progress)


def folder_store(database: Database, folder: Path) -> Store:
    """Return the store whose notes are in this folder, creating it if there is none."""
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is not a folder")
    folder = folder.resolve()
    if store := store_of_folder(database, folder):
        return store
    name = folder.parent.name if folder.name == "memory" else folder.name
    key = f"folder:{content_hash(bytes(folder))}"
    return bind_folder(database, open_store(database, [key], name), folder)
