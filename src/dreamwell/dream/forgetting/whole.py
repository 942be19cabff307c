"""Erasing a whole store, or one whole version of a note."""

import shutil
from pathlib import Path

from sqlalchemy import delete, func, select, update

from dreamwell.database.connection import Database
from dreamwell.database.schema import all_tables
from dreamwell.database.schema.stores import blobs, stores
from dreamwell.database.schema.tasks import answers, calls, jobs
from dreamwell.dream.forgetting.carrying_out import drop_derived, erase_from_dreams
from dreamwell.dream.forgetting.erasers import SessionEraser
from dreamwell.dream.forgetting.outputs import files_written
from dreamwell.dream.forgetting.plan import plan_store, read_holdings
from dreamwell.dream.forgetting.receipt import Receipt
from dreamwell.dream.journal import list_dreams, load_dream
from dreamwell.dream.output import outputs_folder
from dreamwell.notes.catalog import Store
from dreamwell.notes.erasure import erase_notes
from dreamwell.notes.history import Version, history, redact_version
from dreamwell.recall.layers import scratchpads
from dreamwell.recall.marks import log_file
from dreamwell.sessions.archive import delete_sessions, list_sessions


def forget_store(database: Database, store: Store, *, preview: bool = False, drop: bool = False) -> Receipt:
    """Erase all that a store holds. Files in a folder of the owner's stay.

    So does an empty store that keeps its transcripts from being imported again, unless it is to `drop` too.
    """
    sessions = list_sessions(database, store.id)
    dreams = [load_dream(database, entry.id) for entry in list_dreams(database, store.id)]
    own_outputs = outputs_folder(database, store.id)
    files = sorted({folder / path for dream in dreams for folder, path in files_written(database, dream)})
    pads = [forget_store(database, pad, preview=preview, drop=drop) for pad in scratchpads(database, store)]
    with database.read() as connection:
        saved = connection.scalar(select(func.count()).where(answers.c.store == store.id))
        owed = select(func.count()).select_from(calls.join(jobs)).where(calls.c.state == "owed")
        tasks = connection.scalar(owed.where(jobs.c.store == store.id))
    receipt = Receipt(
        store=store.name,
        erased=not preview,
        sessions=len(sessions),
        events=sum(session.events for session in sessions),
        notes=tuple(sorted({version.path for version in history(database, store) if version.path})),
        dreams=len(dreams),
        scratch_notes=sum(len(pad.notes) for pad in pads),
        tasks=tasks or 0,
        answers=saved or 0,
        outputs=tuple(map(str, [*sorted(own_outputs.glob("*")), *files])),
    )
    if preview:
        return receipt
    shutil.rmtree(own_outputs, ignore_errors=True)
    for file in files:
        file.unlink()
    erase_notes(database, store)
    if store.folder and store.folder.is_relative_to(database.home.resolve() / "notes"):
        shutil.rmtree(store.folder, ignore_errors=True)
    delete_sessions(database, store.id, [session.id for session in sessions])
    _delete_rows(database, store, drop=drop)
    Path(log_file(str(database.home), store.id)).unlink(missing_ok=True)
    drop_derived(database, store.id)
    return receipt


def forget_version(database: Database, store: Store, id: str, author: str) -> Version:
    """Redact an old version of a note, and drop what the dreams that read it made out of it."""
    version = redact_version(database, store, id, author)
    held = read_holdings(database, store)
    read = {hash for dream in held.dreams for hash in dream.inputs.notes.values()}
    with database.read() as connection:
        lost = {hash for hash in read if not connection.scalar(select(blobs.c.hash).filter_by(hash=hash))}
    erase_from_dreams(database, plan_store(database, held, SessionEraser(database, doomed={}), lost))
    drop_derived(database, store.id, keep_index=True)
    return version


def _delete_rows(database: Database, store: Store, *, drop: bool) -> None:
    with database.write() as connection:
        for table in reversed(all_tables().sorted_tables):
            if "store" in table.c and not table.info.get("outlives_erasure"):
                connection.execute(delete(table).where(table.c.store == store.id))
            elif blank := {column.name: None for column in table.c if column.info.get("free_text")}:
                connection.execute(update(table).where(table.c.store == store.id).values(blank))
        if drop:
            connection.execute(delete(stores).where(stores.c.id == store.id))
