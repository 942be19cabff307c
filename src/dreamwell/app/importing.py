"""Importing, for every door: transcripts on the disk, uploaded ones, and lists of chat messages."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from dreamwell.app.hook_files import catch_up, refresh_stores, refreshing
from dreamwell.database.connection import Database
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store, open_store
from dreamwell.progress import Progress, Skipped
from dreamwell.project import identify
from dreamwell.sessions.events import Session
from dreamwell.sessions.importer import Imported
from dreamwell.sessions.importing import add_messages, copy_session, import_paths, import_uploaded
from dreamwell.sessions.live import Added
from dreamwell.sessions.messages import Messages


def import_files(
    database: Database, paths: Sequence[Path], store: Store | None, *, directory: Path, progress: Progress
) -> Imported:
    """Archive the transcripts in these files and folders. What cannot be read is named in the result.

    Without a `store`, each session goes to that of the repository that it ran in. One that names no
    repository goes to the project that `directory` is in.
    """
    imported = import_paths(
        database, paths, store, fallback=lambda: store_of_directory(database, directory), progress=progress
    )
    refresh_stores(database, {session.store for session in imported.sessions})
    return imported


def import_from_managed_agents(
    database: Database, ids: Sequence[str], store: Store | None, *, directory: Path, progress: Progress
) -> tuple[Imported, dict[str, int]]:
    """Copy Managed Agents' memory stores and sessions. Also returns each store's number of notes, by id."""
    from dreamwell.remote.managed import import_managed

    imported, notes_by_store = import_managed(
        database, ids, store, lambda: store_of_directory(database, directory), progress
    )
    refresh_stores(database, {session.store for session in imported.sessions}.union(notes_by_store))
    return imported, notes_by_store


def import_queued(database: Database) -> tuple[Skipped, ...]:
    """Archive the transcripts that the hook has queued, and return those that could not be read."""
    return catch_up(database)


def import_upload(
    database: Database, store: Store, data: bytes, *, name: str, family: str | None
) -> Imported:
    """Archive a transcript's bytes. Raises `BadInput` if they hold no session.

    `name` is the session's id where the format has none. Sessions of one `family` count as one source.
    """
    with refreshing(database, store):
        imported = import_uploaded(database, store, data, name, family)
    if not imported.sessions:
        reasons = "; ".join(skipped.reason for skipped in imported.skipped)
        raise BadInput(f"cannot read the transcript: {reasons}")
    return imported


def import_messages(
    database: Database,
    store: Store,
    messages: Messages,
    session_id: str | None = None,
    *,
    only_new: bool = False,
    family: str | None = None,
) -> Added:
    """Archive a conversation, or add to the one with this id the turns that it lacks.

    With `only_new`, every message is a new turn. Sessions of one `family` count as one source, and another
    family's id gets a suffix. Raises `BadInput` if nothing is a message, or the session was forgotten.
    """
    with refreshing(database, store):
        return add_messages(database, store, messages, session_id, only_new=only_new, family=family)


def import_copies(database: Database, store: Store, sessions: Iterable[Session]) -> list[Session]:
    """Archive other stores' sessions in this one too, and return the copies."""
    with refreshing(database, store):
        return [copy_session(database, session, store) for session in sessions]


def store_of_directory(database: Database, directory: Path) -> Store:
    """Return the store of the project that a directory is in, creating it if it is new."""
    project = identify(str(directory))
    return open_store(database, project.keys, project.name, Path(project.root))
