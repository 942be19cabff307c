"""The database's own soundness, and work that its rows show to be unfinished."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from sqlalchemy import delete, exists, func, insert, inspect, or_, select

from dreamwell.database.connection import Database
from dreamwell.database.schema import all_tables
from dreamwell.database.schema.dreams import decisions
from dreamwell.database.schema.notes import note_heads, note_versions, staged_writes
from dreamwell.database.schema.tasks import calls, jobs
from dreamwell.doctor.finding import Diagnosis
from dreamwell.dream.journal import JournalEntry, list_dreams, load_dream, save_dream, short_id
from dreamwell.dream.progress_file import stage_of
from dreamwell.notes.catalog import get_store, list_stores
from dreamwell.notes.folder import is_absolute
from dreamwell.notes.staging import locked
from dreamwell.notes.store import catch_up, scan
from dreamwell.notes.versions import EXTERNAL, heads_of
from dreamwell.recall.cues.lessons import broken_cues

NO_DATABASE = (
    "Nothing else was checked. If the file is damaged, put back a backup, or move it aside to start anew: "
    "notes in folders stay, and transcripts are read again."
)
_QUIET_SECONDS = 3600
"""Far longer than a model may take over one call."""


def check_database(database: Database) -> Iterator[Diagnosis]:
    with database.read() as connection:
        missing = sorted(all_tables().tables.keys() - inspect(connection).get_table_names())
    faults = _integrity(database) if database.is_sqlite else []
    if missing:
        yield Diagnosis("database", f"the database lacks the table {', '.join(missing)}", NO_DATABASE)
    elif faults:
        problem = f"{database.engine.url.database} is damaged: {faults[0]}"
        if all(" index " in fault for fault in faults):
            with database.write() as connection:
                connection.exec_driver_sql("REINDEX")
            faults = _integrity(database)
        yield Diagnosis("database", problem, NO_DATABASE if faults else "Rebuilt its indexes.", not faults)


def _integrity(database: Database) -> list[str]:
    with database.read() as connection:
        said = connection.exec_driver_sql("PRAGMA integrity_check").scalars()
        return [" ".join(line.split())[:200] for line in said if line != "ok"]


def check_history(database: Database) -> Iterator[Diagnosis]:
    """Each note's head must be its newest version, leaving aside edits that a write displaced."""
    heads, versions = note_heads.c, note_versions.c
    newest = select(func.max(versions.number)).where(or_(~versions.conflict, versions.author != EXTERNAL))
    headless = select(versions.store, versions.path, versions.number).where(
        versions.number.in_(newest.group_by(versions.note).correlate(None)),
        versions.hash.is_not(None),
        ~exists().where(heads.store == versions.store, heads.path == versions.path),
    )
    with database.write() as connection:
        dangling = delete(note_heads).where(~exists().where(versions.number == heads.version))
        lost = {
            (store, path) for store, path in connection.execute(dangling.returning(heads.store, heads.path))
        }
        found = {
            (store, path): number for store, path, number in connection.execute(headless.order_by("number"))
        }
        for (store, path), number in found.items():
            connection.execute(insert(note_heads).values(store=store, path=path, version=number))
    for id, path in sorted(lost | found.keys()):
        store = get_store(database, id)
        if has_file := bool(store.folder or is_absolute(path)):
            catch_up(database, store, [path] * is_absolute(path))
        remedy = "Its newest remaining version is current." if (id, path) in found else "No version remains."
        problem = f"history had lost the current version of {path} in {store.name}"
        yield Diagnosis("history", problem, "Recorded again from its file." if has_file else remedy, True)


def check_writes(database: Database) -> Iterator[Diagnosis]:
    with database.read() as connection:
        pending = connection.execute(select(staged_writes).where(staged_writes.c.pending)).all()
    for row in pending:
        store = get_store(database, row.store)
        with locked(database, store):
            problem = f"a write to {row.path} in {store.name} was cut short"
        yield Diagnosis("writes", problem, "History now says how far it got.", True)


def check_folders(database: Database) -> Iterator[Diagnosis]:
    for store in list_stores(database):
        if store.folder and not store.folder.is_dir():
            with database.read() as connection:
                has_notes = not all(map(is_absolute, heads_of(connection, store)))
            remedy = (
                f"Its notes are in `dreamwell history --store {store.id}`. Put the folder back, "
                "restore them, or give the store up with `forget --everything`."
            )
            if has_notes:
                yield Diagnosis("folders", f"the folder of {store.name}, {store.folder}, is missing", remedy)


def check_cues(database: Database) -> Iterator[Diagnosis]:
    """Name each cue that cannot be read, and so never fires."""
    for store in list_stores(database):
        # Only a folder can be given to a hook. A missing one has been reported.
        if not (store.folder and store.folder.is_dir()):
            continue
        for path, note in scan(database, store).notes.items():
            for line, why in broken_cues(note.text):
                problem = f"the cue at {store.folder / path}:{line} cannot be read: {why}"
                yield Diagnosis("cues", problem, "Mend that line or remove it; until then it never fires.")


def check_dreams(database: Database) -> Iterator[Diagnosis]:
    begun = defaultdict(list)
    with database.read() as connection:
        query = select(decisions.c.dream, decisions.c.number).where(decisions.c.decision == "accepting")
        for dream, number in connection.execute(query.order_by(decisions.c.number)):
            begun[short_id(dream)].append(str(number))
    for id, numbers in begun.items():
        remedy = f"Run `dreamwell accept {id} {' '.join(numbers)}` to finish, or `dreamwell undo {id}`."
        yield Diagnosis("dreams", f"accepting changes of dream {id} was cut short", remedy)
    for entry in list_dreams(database):
        if entry.status == "running" and _has_died(database, entry):
            failed = replace(load_dream(database, entry.id), status="failed", remarks=("It was killed.",))
            save_dream(database, failed)
            id = short_id(entry.id)
            remedy = f"Marked as failed. `dreamwell resume {id}` goes on, and pays for no answer twice."
            yield Diagnosis("dreams", f"dream {id} stopped while it was running", remedy, True)


def _has_died(database: Database, entry: JournalEntry) -> bool:
    stage = stage_of(database.home, entry.store)
    if stage and stage.dream == entry.id and stage.is_orphan:
        return True
    # It may be running on another host.
    with database.read() as connection:
        asked = select(func.max(calls.c.started)).join(jobs).where(jobs.c.store == entry.store)
        signs = [entry.created, connection.scalar(asked) or 0, stage.time if stage else 0]
    return bool(max(signs) < time.time() - _QUIET_SECONDS)
