"""What the timer and the server need for dreams that nobody watches, beside `dreaming` and `reviewing`."""

import secrets
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from sqlalchemy import delete, select

from dreamwell.app.dreaming import choose_options, start_dream
from dreamwell.app.forgetting import with_copies
from dreamwell.app.hook_files import catch_up, refreshing
from dreamwell.app.reviewing import AcceptPolicy, accept_by_policy
from dreamwell.database.blobs import drop_unused_blobs
from dreamwell.database.connection import Database
from dreamwell.database.schema.dreams import bookmarks, dreams
from dreamwell.database.schema.sessions import sessions
from dreamwell.dream import run
from dreamwell.dream.forgetting import forget_sessions
from dreamwell.dream.forgetting.carrying_out import carry_out
from dreamwell.dream.forgetting.plan import plan_quotes
from dreamwell.dream.inputs import original_notes
from dreamwell.dream.journal import PREFIX, load_dream, save_dream
from dreamwell.dream.output import new_notes
from dreamwell.dream.report import Dream, Inputs, Options, Runner
from dreamwell.dream.sources import Sources, of_project
from dreamwell.errors import DreamwellError, NotFound
from dreamwell.notes import store as notes
from dreamwell.notes.catalog import Store, get_store
from dreamwell.progress import silent
from dreamwell.project import identify
from dreamwell.sessions.archive import list_sessions
from dreamwell.tasks.ledger import erase_answers


def dream_nightly(
    database: Database, root: str, *, model: str | None, budget: float | None, policy: AcceptPolicy
) -> Dream:
    """Dream over the project in this folder, and accept what the policy allows.

    Returns the dream with those decisions in it.
    """
    if not Path(root).is_dir():
        raise NotFound(f"{root} is gone; run `dreamwell schedule` where the project is now")
    catch_up(database)
    options = choose_options(database, model=model, budget=budget)
    sources = of_project(database, identify(root), silent)
    dream = start_dream(database, sources, options, Runner()).dream
    accept_by_policy(database, dream, policy)
    return load_dream(database, dream.id)


def record_failure(database: Database, store_id: str, reason: str) -> None:
    """Store a failed dream, so that the store's next briefing tells of it.

    This raises nothing if it cannot, since the cause of the failure may well stand in its way too.
    """
    failed = Dream(
        id=PREFIX + secrets.token_hex(12),
        store=store_id,
        status="failed",
        created=time.time(),
        options=Options(),
        inputs=Inputs(),
        remarks=(reason,),
    )
    with suppress(DreamwellError, OSError), refreshing(database, get_store(database, store_id)):
        save_dream(database, failed)


def begin_dream(database: Database, dream_id: str, sources: Sources, options: Options) -> None:
    """Fix what a dream will read and store it under this id, for any process to `resume_dream`."""
    with refreshing(database, sources.store):
        dream, _ = run.begin(database, sources, options)
        save_dream(database, replace(dream, id=dream_id))


def discard_dream(database: Database, store_id: str, dream_id: str) -> None:
    """Delete a dream that has no decisions yet, with its saved answers and the store's bookmarks."""
    erase_answers(database, store_id, dream_id)
    with database.write() as connection:
        connection.execute(delete(dreams).where(dreams.c.id == dream_id))
        connection.execute(delete(bookmarks).where(bookmarks.c.store == store_id))
        drop_unused_blobs(connection)


def output_notes(database: Database, store: Store, dream: Dream) -> dict[str, bytes]:
    """Return the notes of a dream's new store: those that it read, changed, and the others as they are."""
    output = {}
    for path, data in notes.catch_up(database, store).contents.items():
        if data is not None and path not in dream.inputs.notes:
            output[path] = data
    for path, note in new_notes(dream, original_notes(database, dream)).items():
        output[path] = note.data
    return output


def expire_sessions(database: Database, store: Store, *, imported_before: float) -> list[str]:
    """Erase a store's old sessions, and return their ids. Its copies keep theirs for their own time."""
    query = select(sessions.c.id).where(
        sessions.c.store == store.id, ~sessions.c.deleted, sessions.c.imported < imported_before
    )
    with database.read() as connection:
        ids = list(connection.scalars(query))
    if ids:
        _erase_quotes_from_copies(database, store, ids)
        with refreshing(database, store):
            forget_sessions(database, store, ids)
    return ids


def _erase_quotes_from_copies(database: Database, store: Store, ids: list[str]) -> None:
    """Erase what copies quote from sessions that they do not hold, since nothing could trace it later."""
    for copy in with_copies(database, [store])[1:]:
        held = {session.id for session in list_sessions(database, copy.id)}
        if absent := set(ids) - held:
            with refreshing(database, copy):
                carry_out(database, partial(plan_quotes, database, {store: absent}, [copy]), preview=False)
