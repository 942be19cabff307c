"""Keeping the hook's side in step: archiving what it queued, and preparing what it reads."""

import json
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import func, select

from dreamwell.database.blobs import content_hash
from dreamwell.database.connection import Database
from dreamwell.database.schema.dreams import decisions
from dreamwell.database.schema.notes import note_versions
from dreamwell.database.schema.scores import scores
from dreamwell.database.schema.stores import stores
from dreamwell.dream.journal import JournalEntry, decided_changes, list_dreams, load_dream, short_id
from dreamwell.errors import DreamwellError
from dreamwell.notes import store as notes
from dreamwell.notes.catalog import Store, get_store, keys_of, may_be_merged, team_key
from dreamwell.notes.moving import left_behind
from dreamwell.progress import Skipped
from dreamwell.project import identify, keys_of_kind
from dreamwell.recall import queue
from dreamwell.recall.guidance import guidance
from dreamwell.recall.hook_read import FORMAT, LAYOUT, key_file, load, save, store_file
from dreamwell.recall.layers import layers_of
from dreamwell.settings import load_settings
from dreamwell.version import __version__
from dreamwell.wiki.catalog import wikis_of

_KEPT_SECONDS = 30 * 24 * 3600


def catch_up(database: Database) -> tuple[Skipped, ...]:
    """Archive the transcripts that the hook has queued. Returns what could not be read."""
    taken = queue.waiting(str(database.home))
    if not taken:
        return ()
    from dreamwell.sessions.importing import import_paths

    # A session in which nothing was said leaves no file.
    paths = [path for _, path in taken.values() if Path(path).is_file()]
    imported = import_paths(database, paths)
    queue.remove(taken)
    for id in {session.store for session in imported.sessions}:
        refresh(database, get_store(database, id), rescan=True)
    _drop_old_marks(database.home / "told")
    return imported.skipped


def _drop_old_marks(folder: Path) -> None:
    """Remove what the hook remembers of sessions that are long over."""
    for marks in folder.glob("*"):
        with suppress(OSError):
            if marks.stat().st_mtime > time.time() - _KEPT_SECONDS:
                continue
            if marks.is_dir():
                shutil.rmtree(marks)
            else:
                marks.unlink()


@contextmanager
def refreshing(database: Database, store: Store) -> Iterator[None]:
    """Wrap whatever changes a store, so that the hook's files follow, even if the change fails halfway."""
    try:
        yield
    finally:
        refresh(database, store)


def refresh(database: Database, store: Store, *, rescan: bool = False) -> None:
    """Rewrite what the hook reads of this store, if anything has changed. Only a project has a hook.

    With `rescan`, edits made by hand since the last scan count too.
    """
    store = get_store(database, store.id)
    if store.root is None:
        for project in _projects_above(database, store):
            refresh(database, project)
        return
    home, layers = str(database.home), layers_of(database, store)
    for layer in layers:
        if rescan:
            notes.catch_up(database, layer.store)
        _refresh_layer(database, layer.store)
    keys = keys_of(database, store)
    project_first = sorted(layers, key=lambda layer: layer.name != "project")
    head: dict[str, object] = {
        "format": FORMAT,
        "layers": [[layer.name, layer.store.id] for layer in project_first],
        "preface": [guidance(load_settings(database.home).guidance), *notices(database, store)],
        "wikis": wiki_folders(database, store),
        "keys": keys,
        "root": str(store.root),
        "created": store.created,
        "folder": str(store.folder or ""),
        "is_team": team_key(store) in keys,
    }
    if head["is_team"]:
        from dreamwell.sessions.discovery import memory_folder

        head["memory"] = str(memory_folder(identify(str(store.root))))
    _save_if_new(store_file(home, store.id, "project"), head)
    for key in keys_of_kind(keys, "remote", "repository", "path", "git"):
        _save_if_new(key_file(home, key), load(key_file(home, key)) | {"format": FORMAT, key: store.id})


def refresh_stores(database: Database, ids: Iterable[str]) -> None:
    """Refresh the stores that a change turned out to reach, where those could not be known beforehand."""
    for store_id in ids:
        refresh(database, get_store(database, store_id))


def refresh_projects(database: Database) -> None:
    for project in _projects(database):
        refresh(database, project)


def wiki_folders(database: Database, store: Store) -> list[str]:
    """Return where wikis of this store were built, the newest first. They may have gone since."""
    return [str(wiki.folder) for wiki in wikis_of(database, store.id) if wiki.folder]


def notices(database: Database, store: Store) -> list[str]:
    """What the last dream, or the store itself, needs from the user."""
    dreams = list_dreams(database, store.id, limit=1)
    if dreams:
        said = _dream_notices(database, dreams[0])
    elif left_behind(database, store):
        said = [
            "This project's origin changed, or another project was at this path, so earlier notes were "
            "left behind. `dreamwell init` tells the user how to bring them along."
        ]
    else:
        said = []
    if may_be_merged(database, store):
        said.append("This memory may be mixed with another project's. The user can run `dreamwell doctor`.")
    return [" ".join([*said, "Mention this once; do not act on it unasked."])] if said else []


def _dream_notices(database: Database, last: JournalEntry) -> list[str]:
    id = short_id(last.id)
    said = []
    if last.status == "waiting":
        said.append(f"Dream {id} is waiting for an agent to answer its tasks (the dream skill does that).")
    elif last.status in ("failed", "partial"):
        reason = " ".join("".join(load_dream(database, last.id).remarks[:1]).split())[:200].rstrip(".")
        outcome = "failed" if last.status == "failed" else "did not finish"
        said.append(f"Dream {id} {outcome}: {reason}." if reason else f"Dream {id} {outcome}.")
    if left := max(0, last.changes - last.decided):
        changes = "1 change is" if left == 1 else f"{left} changes are"
        said.append(f"{changes} waiting for the user's review: `dreamwell review {id}`.")
    return said


def _projects(database: Database) -> list[Store]:
    with database.read() as connection:
        ids = connection.scalars(select(stores.c.id).where(stores.c.root.is_not(None))).all()
    return [get_store(database, id) for id in ids]


def _projects_above(database: Database, store: Store) -> list[Store]:
    """Those of which it may be a layer. A customer's store is none, and is told by its keys alone."""
    keys = keys_of(database, store)
    if "shared" in keys:
        return _projects(database)
    ids = {key.split(":")[1] for key in keys if key.startswith(("scratch:", "shared-of:", "own:"))}
    with database.read() as connection:
        query = select(stores.c.id).where(stores.c.id.in_(ids), stores.c.root.is_not(None))
        found = connection.scalars(query).all() if ids else []
    return [get_store(database, id) for id in found]


def _refresh_layer(database: Database, store: Store) -> None:
    # Another process may change the store while this one writes, and must not be overwritten by it.
    for _ in range(4):
        state = _state(database, store)
        is_current = load(store_file(str(database.home), store.id, "briefing")).get("state") == state
        if is_current and Path(store_file(str(database.home), store.id, "cues")).is_file():
            return
        from dreamwell.recall.hook_write import AcceptedTrap, prepare

        accepted = [decided.change for decided in decided_changes(database, store.id, "accepted")]
        traps = [
            AcceptedTrap(change.proposal.trigger, change.proposal.text, change.after)
            for change in accepted
            if change.proposal.trigger and change.action != "cue"
        ]
        prepare(database, store, traps, state)


def _state(database: Database, store: Store) -> str:
    queries = (
        select(stores).where(stores.c.id == store.id),
        select(func.max(note_versions.c.number)).where(note_versions.c.store == store.id),
        select(func.count(), func.max(decisions.c.decided)).where(decisions.c.store == store.id),
        select(scores).where(scores.c.store == store.id).order_by(scores.c.claim),
    )
    with database.read() as connection:
        rows = [tuple(row) for query in queries for row in connection.execute(query)]
    return content_hash(repr([__version__, LAYOUT, rows, load_settings(database.home).redact]).encode())


def _save_if_new(path: str, value: dict[str, object]) -> None:
    if load(path) != value:
        try:
            save(path, json.dumps(value))
        except OSError as error:
            raise DreamwellError(f"cannot write {path}: {error.strerror}") from error
