"""Carrying a plan out. An erasure that was cut short is finished by repeating it."""

import shutil
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from sqlalchemy import delete, select, update

from dreamwell.database.blobs import drop_unused_blobs
from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema import all_tables
from dreamwell.database.schema.server import dream_jobs, store_details
from dreamwell.database.schema.stores import stores
from dreamwell.dream.forgetting.answers import erase_model_work
from dreamwell.dream.forgetting.outputs import erase_outputs
from dreamwell.dream.forgetting.plan import ErasurePlan, StorePlan
from dreamwell.dream.forgetting.receipt import Receipt
from dreamwell.dream.forgetting.reports import save_cleaned
from dreamwell.dream.yields import yields_file
from dreamwell.errors import DreamwellError
from dreamwell.home import TEAM_CACHE, prepared_folder
from dreamwell.notes.erasure import rewrite_notes
from dreamwell.search.entries import drop_index, erase_from_index, folder_of
from dreamwell.sessions.archive import delete_sessions
from dreamwell.sessions.scrubbing import scrub


def carry_out(
    database: Database, make_plan: Callable[[], ErasurePlan], *, preview: bool
) -> dict[str, Receipt]:
    """Make a plan and, unless this is a preview, do what it says. Returns its receipts, by store id.

    Raises `DreamwellError` if a file could not be read or written, after all else has been erased.
    """
    plan = make_plan()
    if preview:
        return plan.receipts(erased=False)
    failures = []
    if changing := _changing(plan) | _interrupted(database, plan):
        with dreams_held(database, changing):
            # A server's dream may have copied a store, or saved an answer, while the plan was made.
            if _has_served_dreams(database, changing):
                plan = make_plan()
            is_complete = False
            try:
                failures = _apply(database, plan)
                is_complete = not failures
            finally:
                for store_id in sorted(changing | _changing(plan)):
                    drop_derived(database, store_id, keep_index=is_complete)
    else:
        _scrub_archives(database, plan)
    # The end of the hold counts as an erasure too, and an earlier one may have failed at the index.
    for part in plan.stores:
        if folder_of(database, part.store.id).exists():
            erase_from_index(database, part.store.id)
    failures += [file for part in plan.stores for file in part.unread]
    if failures:
        done = "the text was erased" if changing else "nothing was found"
        raise DreamwellError(f"{done}, but it may remain in {'; '.join(failures)}")
    return plan.receipts(erased=True)


def erase_from_dreams(database: Database, part: StorePlan) -> list[str]:
    """Erase from a store's dreams, with their outputs, tasks and answers. Returns the files that resisted."""
    failures = erase_outputs(part.outputs, part.rewrite)
    erase_model_work(database, part.store.id, part.model_work)
    for cleaned in part.dreams:
        save_cleaned(database, cleaned)
    with database.write() as connection:
        for statement in part.records:
            connection.execute(statement)
    return failures


def drop_derived(database: Database, store_id: str, *, keep_index: bool = False) -> None:
    """Remove what is made again when it is needed, and tell other hosts and synced copies to do the same.

    With `keep_index`, the search index loses only what the store has lost.
    """
    with database.write() as connection:
        for table in all_tables().sorted_tables:
            if table.info.get("transient"):
                connection.execute(delete(table).where(table.c.store == store_id))
        connection.execute(update(stores).filter_by(id=store_id).values(erasures=stores.c.erasures + 1))
        drop_unused_blobs(connection)
    shutil.rmtree(prepared_folder(str(database.home), store_id), ignore_errors=True)
    shutil.rmtree(prepared_folder(str(database.home), TEAM_CACHE), ignore_errors=True)
    if keep_index:
        erase_from_index(database, store_id)
    else:
        drop_index(database, store_id)


@contextmanager
def dreams_held(database: Database, store_ids: Collection[str]) -> Iterator[None]:
    """Stop a server's running dreams over these stores, and keep them waiting until the block ends.

    If the process is killed the mark stays, and the next erasure knows that this one did not finish.
    """

    def mark(since: float | None) -> None:
        with database.write() as connection:
            for id in sorted(store_ids):
                raised = update(stores).filter_by(id=id).values(erasures=stores.c.erasures + 1)
                if connection.execute(raised).rowcount:
                    row = upsert(connection, store_details).values(store=id, erasing=since)
                    connection.execute(
                        row.on_conflict_do_update(index_elements=["store"], set_={"erasing": since})
                    )

    mark(time.time())
    try:
        yield
    finally:
        mark(None)


def _apply(database: Database, plan: ErasurePlan) -> list[str]:
    """Sources go after what was made of them, since a repeat needs them to trace the pieces."""
    parts = [part for part in plan.stores if part.receipt.has_matches]
    failures: list[str] = []
    for part in parts:
        failures += map(part.rewrite.words, erase_from_dreams(database, part))
    for part in parts:
        if part.receipt.notes:
            failures += map(part.rewrite.words, rewrite_notes(database, part.store, part.rewrite))
    for part in parts:
        if part.removed_sessions:
            delete_sessions(database, part.store.id, part.removed_sessions)
    _scrub_archives(database, plan)
    return failures


def _scrub_archives(database: Database, plan: ErasurePlan) -> None:
    """A store that lacks the text so far keeps it out of later imports too."""
    if plan.texts:
        for part in plan.stores:
            scrub(database, part.store.id, plan.texts)
            # It may be of an earlier revision, or hold a word that the archive has only in quoted pieces.
            yields_file(database, part.store.id).unlink(missing_ok=True)


def _changing(plan: ErasurePlan) -> set[str]:
    return {part.store.id for part in plan.stores if part.receipt.has_matches}


def _interrupted(database: Database, plan: ErasurePlan) -> set[str]:
    with database.read() as connection:
        marked = connection.scalars(select(store_details.c.store).where(store_details.c.erasing.is_not(None)))
        return set(marked) & {part.store.id for part in plan.stores}


def _has_served_dreams(database: Database, store_ids: Collection[str]) -> bool:
    with database.read() as connection:
        return not set(connection.scalars(select(dream_jobs.c.store).distinct())).isdisjoint(store_ids)
