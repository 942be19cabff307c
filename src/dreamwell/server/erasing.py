"""`forget` on a server, which also has the copies that dreams made of a store to think of."""

from collections.abc import Sequence

from sqlalchemy import update

from dreamwell.database.connection import Database
from dreamwell.database.schema.stores import stores
from dreamwell.dream.forgetting import Receipt, forget_sessions, forget_text
from dreamwell.errors import NotFound
from dreamwell.notes.stores import Store
from dreamwell.server.catalog import descendants
from dreamwell.server.transcripts import sessions_named


def with_copies(database: Database, named: Sequence[Store]) -> list[Store]:
    found = (each for store in named for each in (store, *descendants(database, store.id)))
    return list({store.id: store for store in found}.values())


def erase_text(database: Database, places: Sequence[Store], text: str, preview: bool) -> dict[str, Receipt]:
    """By store id. A store that lacks the text is erased from too, which keeps it out of later uploads."""
    if not preview:
        _stop_dreams(database, places)
    return {store.id: forget_text(database, store, text, preview=preview) for store in places}


def erase_session(database: Database, places: Sequence[Store], id: str, preview: bool) -> dict[str, Receipt]:
    held = {store: ids for store in places if (ids := sessions_named(database, store.id, [id])[id])}
    if not held:
        raise NotFound(f"there is no session {id}")
    if not preview:
        _stop_dreams(database, list(held))
    return {store.id: forget_sessions(database, store, ids, preview=preview) for store, ids in held.items()}


def _stop_dreams(database: Database, places: Sequence[Store]) -> None:
    """The count rises after an erasure too. Before it, it keeps a running dream from making one more copy."""
    with database.write() as connection:
        for id in sorted(store.id for store in places):
            connection.execute(update(stores).where(stores.c.id == id).values(erasures=stores.c.erasures + 1))
