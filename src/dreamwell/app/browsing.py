"""Looking through what the search index leaves out: instruction files, and the latest dream's changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dreamwell.app.stores import store_at
from dreamwell.database.connection import Database
from dreamwell.dream.journal import list_dreams, load_dream
from dreamwell.dream.report import Change
from dreamwell.dream.sources import outside_store
from dreamwell.instruction_files import of_repository, of_user
from dreamwell.notes.catalog import Store, find_store, get_store
from dreamwell.notes.folder import is_absolute
from dreamwell.notes.note import Note
from dreamwell.notes.store import scan
from dreamwell.notes.versions import HEADS, fetch
from dreamwell.project import Project, has_team_file, identify
from dreamwell.redaction import redact
from dreamwell.search.hits import Hit
from dreamwell.search.tokens import terms
from dreamwell.sessions.discovery import memory_folder
from dreamwell.settings import load_settings


@dataclass(frozen=True)
class ChangeHit:
    store: Store
    dream_id: str
    change: Change


def open_undreamt_project(database: Database, directory: Path) -> Store | None:
    """Give the project at `directory` a store, if it has notes or instruction files to look at.

    It gets none while the latest dream is over named folders or the example: `accept` and `undo` reach such
    a dream only from a directory without a store.
    """
    from dreamwell.sessions.projects import project_store

    latest = list_dreams(database, limit=1)
    if latest and get_store(database, latest[0].store).root is None:
        return None
    project = identify(str(directory))
    has_notes = any(memory_folder(project).glob("*.md"))
    if has_notes or of_repository(project.checkout or project.root).files:
        return project_store(database, project)
    return None


def checkout_of(database: Database, store: Store, directory: Path | None) -> Project | None:
    """Return the worktree that holds `directory` if that is of the store's project, or else its main one."""
    if directory:
        project = identify(str(directory))
        own = find_store(database, project.keys)
        # A dream with `--memory` may have given the project's folder a store that knows of no project.
        if (own and own.id == store.id) or store.folder == memory_folder(project).resolve():
            return project
    return identify(str(store.root)) if store.root else None


def as_checked_out(database: Database, store: Store, directory: Path | None) -> Store:
    """Return the store with this worktree's copy of a team's notes, whichever copy was used last."""
    checkout = checkout_of(database, store, directory) if directory else None
    if directory and checkout and has_team_file(checkout) and directory.is_relative_to(checkout.checkout):
        return store_at(database, directory) or store
    return store


def instruction_files_of(database: Database, store: Store, directory: Path | None = None) -> list[Path]:
    """Return the instruction files that go with a store: all that it has history of, and that still exist.

    For someone who works in a `directory` on this host, those that the project's agents load are added.
    """
    with database.read() as connection:
        heads = fetch(connection, HEADS, store=store.id)
    files = sorted(Path(head.path) for head in heads if is_absolute(head.path))
    if directory and (checkout := checkout_of(database, store, directory)):
        top = checkout.checkout or checkout.root
        inside = [str(directory)] if directory.is_relative_to(top) else []
        files += map(Path, (*of_repository(top, directories=inside).files, *of_user(top).files))
    return [file for file in outside_store(store, list(dict.fromkeys(files))) if file.is_file()]


def search_instruction_files(database: Database, stores: Sequence[Store], query: str) -> list[Hit]:
    """Return the claims that hold every word of the query, in each store's instruction files."""
    wanted = set(terms(query))
    if not wanted:
        return []
    patterns = load_settings(database.home).redact
    hits = []
    for store in stores:
        for note in _instruction_notes(database, store):
            for claim in note.claims:
                text = redact(claim.text, patterns)
                if wanted <= set(terms(text)):
                    hit = Hit(
                        kind="notes",
                        store=store.id,
                        source=note.path,
                        line=claim.start,
                        text=text,
                        score=0,
                        status=claim.status,
                    )
                    hits.append(hit)
    return hits


def search_changes(database: Database, stores: Sequence[Store], query: str) -> list[ChangeHit]:
    """Return the changes of each store's latest dream that hold every word of the query."""
    wanted = set(terms(query))
    if not wanted:
        return []
    hits = []
    for store in stores:
        latest = list_dreams(database, store.id, 1)
        if not latest or not latest[0].changes:
            continue
        dream = load_dream(database, latest[0].id)
        for change in dream.changes:
            if wanted <= set(terms(f"{change.summary}\n{change.before}\n{change.after}")):
                hits.append(ChangeHit(store=store, dream_id=dream.id, change=change))
    return hits


def _instruction_notes(database: Database, store: Store) -> list[Note]:
    files = instruction_files_of(database, store)
    if not files:
        return []
    return [note for note in scan(database, store, files).notes.values() if note.is_instruction_file]
