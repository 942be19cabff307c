"""`forget` on a server, which also has the copies that dreams made of a store to think of."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import update

from dreamwell.database.connection import Database
from dreamwell.database.schema.stores import stores
from dreamwell.dream.forgetting import Receipt, forget_sessions, forget_text
from dreamwell.errors import NotFound
from dreamwell.notes.stores import Store
from dreamwell.server.catalog import descendants, set_details
from dreamwell.server.transcripts import sessions_named


def with_copies(database: Database, named: Sequence[Store]) -> list[Store]:
    found = (each for store in named for each in (store, *descendants(database, store.id)))
    return list({store.id: store for store in found}.values())


def erase_text(database: Database, places: Sequence[Store], text: str, preview: bool) -> dict[str, Receipt]:
    """By store id. A store that lacks the text is erased from too, which keeps it out of later uploads."""
    with _no_dreams(database, [] if preview else places):
        return {store.id: forget_text(database, store, text, preview=preview) for store in places}


def erase_session(database: Database, places: Sequence[Store], id: str, preview: bool) -> dict[str, Receipt]:
    held = {store: ids for store in places if (ids := sessions_named(database, store.id, [id])[id])}
    if not held:
        raise NotFound(f"there is no session {id}")
    with _no_dreams(database, [] if preview else list(held)):
        return {
            store.id: forget_sessions(database, store, ids, preview=preview) for store, ids in held.items()
        }


@contextmanager
def _no_dreams(database: Database, places: Sequence[Store]) -> Iterator[None]:
    """Stop the stores' running dreams and keep them waiting, or one might make another copy meanwhile."""

    def mark(since: float | None) -> None:
        with database.write() as connection:
            for id in sorted(store.id for store in places):
                raised = update(stores).where(stores.c.id == id).values(erasures=stores.c.erasures + 1)
                if connection.execute(raised).rowcount:
                    set_details(connection, id, erasing=since)

    mark(time.time())
    try:
        yield
    finally:
        mark(None)
