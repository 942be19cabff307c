"""Where a store or a project stands. Nothing here writes, or makes a store."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from dreamwell.app.stores import named_store
from dreamwell.database.connection import Database
from dreamwell.database.schema.sessions import sessions
from dreamwell.dream.journal import JournalEntry, list_dreams, load_dream
from dreamwell.dream.report import Dream, LessonRecord
from dreamwell.errors import DreamwellError, NotFound
from dreamwell.home import home_folder
from dreamwell.notes.catalog import Store, find_store, list_stores, store_of_folder
from dreamwell.notes.moving import current_notes, folder_notes
from dreamwell.project import Project, identify
from dreamwell.recall import queue
from dreamwell.recall.fitting import CLAUDE_CODE, CODEX
from dreamwell.recall.marks import session_digest
from dreamwell.sessions.archive import SessionRow, entries
from dreamwell.sessions.discovery import discover, discover_projects, is_same_project, place_of
from dreamwell.sessions.ownership import discover_own
from dreamwell.sessions.unarchived import behind_the_disk, unarchived_sessions


@dataclass(frozen=True)
class Status:
    """One store, or a project or folder that has none yet."""

    name: str
    store: Store | None = None
    root: Path | None = None
    """The project's directory. Only a project has hooks."""
    folder: Path | None = None
    notes: int = 0
    sessions: int = 0
    undreamt: int = 0
    """The sessions that no completed dream has read to their end."""
    unarchived: int = 0
    """Those of them that are still to be read from the disk."""
    read_by_rules_alone: int = 0
    """The dreamt sessions that no model has read to their end."""
    dream: JournalEntry | None = None
    """The latest."""
    open_changes: int = 0
    stale_changes: int = 0
    """Those of them that can no longer be accepted."""
    open_tasks: int = 0
    wrong_lines: int = 0
    """Those that the latest dream reported, and no change mends."""
    lessons: tuple[LessonRecord, ...] = ()
    """As the latest completed dream found them."""
    is_read_by_model: bool = False
    """Whether that dream's model had read every session. Only a model can tell that a wish was repeated."""
    agent: str = ""
    """The one of the latest archived session, among those that have hooks."""
    fired: Mapping[str, float] = field(default_factory=dict)
    """When the hook last left a mark in one of these sessions, by agent."""

    @property
    def changes_to_review(self) -> int:
        return self.open_changes - self.stale_changes

    @property
    def repeated(self) -> list[LessonRecord]:
        """The lessons that had to be said or learned again, the most often first."""
        return sorted((lesson for lesson in self.lessons if lesson.since), key=lambda lesson: -lesson.since)

    @property
    def not_repeated(self) -> list[LessonRecord]:
        """The lessons that later sessions were given and did not repeat, the most often given first."""
        followed = [lesson for lesson in self.lessons if lesson.sessions_since and not lesson.since]
        given = [lesson for lesson in followed if lesson.delivered or lesson.shown]
        return sorted(given, key=lambda lesson: (-lesson.delivered, -lesson.shown))


def status_of(
    database: Database | None, directory: Path, *, folder: Path | None = None, name: str | None = None
) -> Status:
    """Return the status of the store with this name, or else of this folder, or else of `directory`.

    `database` is None if there is none yet. Raises `NotFound` for a wrong name or folder.
    """
    if name:
        if database is None:
            raise NotFound(f"there is no store {name}")
        return status_of_store(database, named_store(database, name))
    if database and (store := store_of_folder(database, folder or directory)):
        return status_of_store(database, store)
    if folder:
        if not folder.is_dir():
            raise NotFound(f"there is no folder {folder}")
        folder = folder.resolve()
        return Status(folder.name, folder=folder, notes=len(folder_notes(folder)))
    project = identify(str(directory.absolute()))
    if database and (store := find_store(database, project.keys)):
        return status_of_store(database, store, project)
    return _of_new_project(project)


def status_of_all(database: Database | None) -> list[Status]:
    """Return, by name, every project that has a store or a transcript, and every other store in use."""
    found = []
    if database:
        for store in list_stores(database):
            status = status_of_store(database, store)
            if store.root or status.sessions or status.dream:
                found.append(status)
    for project in discover_projects():
        has_store = database and find_store(database, project.keys)
        if not has_store and Path(project.root).is_dir():
            found.append(_of_new_project(project))
    return sorted(found, key=lambda status: status.name.casefold())


def last_fired() -> float | None:
    """Return when the hook last left anything behind, in any project, or None if it has not."""
    home = Path(home_folder())
    times = [_modified(path) for name in ("told", "delivered", "queue") for path in (home / name).glob("*")]
    return max(times, default=0) or None


def _of_new_project(project: Project) -> Status:
    found = discover(project)
    on_disk = unarchived_sessions([*found.transcripts, *_queued(project)])
    return Status(
        project.name,
        root=Path(project.root),
        folder=found.memory if found.memory.is_dir() else None,
        notes=len(folder_notes(found.memory)),
        sessions=len(on_disk),
        undreamt=len(on_disk),
        unarchived=len(on_disk),
    )


def status_of_store(database: Database, store: Store, project: Project | None = None) -> Status:
    """Return a store's status. Its `project` is looked up if it is not given."""
    with database.read() as connection:
        rows = entries(connection, sessions.c.store == store.id)
    archived = [row for row in rows if not row.deleted]
    hooked = [row for row in archived if row.format in (CLAUDE_CODE, CODEX)]
    if project is None and store.root:
        project = identify(str(store.root))
    on_disk = _on_disk(database, store, project) if project else {}
    for forgotten in (row.id for row in rows if row.deleted):
        on_disk.pop(forgotten, None)

    journal = list_dreams(database, store.id)
    completed = [entry for entry in journal if entry.status == "completed"]
    last_completed = load_dream(database, completed[0].id) if completed else None
    unread = _unread(database, archived, last_completed, completed[1:])
    undreamt = {row.id for row in unread}.union(on_disk)
    dreamt = [row for row in archived if row.id not in undreamt]
    status = Status(
        store.name,
        store=store,
        root=Path(project.root) if project else None,
        folder=store.folder,
        notes=len(current_notes(database, store)),
        sessions=len({row.id for row in archived}.union(on_disk)),
        undreamt=len(undreamt),
        unarchived=len(on_disk),
        read_by_rules_alone=_unread_by_model(database, dreamt, last_completed) if last_completed else 0,
        lessons=last_completed.lessons if last_completed else (),
        is_read_by_model=bool(last_completed and not last_completed.unread),
        agent=max(hooked, key=lambda row: row.ended or 0).format if hooked else "",
        fired=_fired(hooked, on_disk),
    )
    if not journal:
        return status
    latest = journal[0]
    report = last_completed if last_completed and last_completed.id == latest.id else None
    report = report or load_dream(database, latest.id)
    return replace(
        status,
        dream=latest,
        open_changes=max(0, latest.changes - latest.decided),
        stale_changes=_stale_changes(database, store, report),
        open_tasks=_open_tasks(database, latest),
        wrong_lines=sum(lead.is_wrong_line for lead in report.leads),
    )


def _on_disk(database: Database, store: Store, project: Project) -> dict[str, Path]:
    """Return the project's transcripts that the archive lacks, whole or in part, by session id."""
    # Whatever is at a path that the project has left belongs to another.
    if find_store(database, project.keys) != store:
        return {}
    found, _ = discover_own(database, project, store)
    return behind_the_disk(database, store.id, [*found.transcripts, *_queued(project)])


def _queued(project: Project) -> list[Path]:
    """Return the project's transcripts in the hook's queue."""
    own = []
    for _, transcript in queue.waiting(home_folder()).values():
        directory, remote = place_of(Path(transcript))
        if directory and is_same_project(project, identify(directory, remote)):
            own.append(Path(transcript))
    return own


def _unread(
    database: Database, archived: list[SessionRow], latest: Dream | None, earlier: list[JournalEntry]
) -> list[SessionRow]:
    """Return the sessions that none of these dreams read to their end."""

    def left_by(dream: Dream, rows: list[SessionRow]) -> list[SessionRow]:
        return [row for row in rows if row.events > dream.inputs.sessions.get(row.id, 0)]

    unread = left_by(latest, archived) if latest else archived
    # A dream over named files reads only those, so an earlier one may have read the rest.
    for entry in earlier:
        if entry.created < min((row.imported for row in unread), default=time.time()):
            break
        unread = left_by(load_dream(database, entry.id), unread)
    return unread


def _unread_by_model(database: Database, rows: list[SessionRow], latest: Dream) -> int:
    """Count the sessions that no model has read to their end, with no focus or with this dream's."""
    from dreamwell.dream.carry_over import bookmarks_of

    for focus in {"", latest.options.focus}:
        read = bookmarks_of(database, latest.store, focus)
        rows = [row for row in rows if row.events > read.get(row.id, 0)]
    return len(rows)


def _stale_changes(database: Database, store: Store, dream: Dream) -> int:
    if not any(change.decision == "open" for change in dream.changes):
        return 0
    from dreamwell.app.staleness import stale_changes

    try:
        return len(stale_changes(database, store, dream))
    except (DreamwellError, OSError):
        # A note that cannot be read is not known to have changed. Accepting will name it.
        return 0


def _open_tasks(database: Database, dream: JournalEntry) -> int:
    if dream.status != "waiting":
        return 0
    from dreamwell.tasks.agent import open_tasks

    return open_tasks(database, dream.id)


def _fired(hooked: list[SessionRow], on_disk: Mapping[str, Path]) -> dict[str, float]:
    agents = {row.id: row.format for row in hooked}
    for session_id, file in on_disk.items():
        agents.setdefault(session_id, CODEX if file.name.startswith("rollout-") else CLAUDE_CODE)
    told = Path(home_folder(), "told")
    fired: dict[str, float] = {}
    for session_id, agent in agents.items():
        if modified := _modified(told / session_digest(session_id)):
            fired[agent] = max(modified, fired.get(agent, 0))
    return fired


def _modified(path: Path) -> float:
    """Return when a file was last written, or 0 if there is none."""
    with suppress(OSError):
        return path.stat().st_mtime
    return 0
