"""Which wikis this host has built over which stores."""

from pathlib import Path

from sqlalchemy import select

from dreamwell.database.connection import Database
from dreamwell.database.schema.stores import stores
from dreamwell.database.schema.wiki import wikis
from dreamwell.errors import NotFound
from dreamwell.notes.catalog import Store, get_store, store_of_row

STORE = "store:"
"""With a store's id, it stands in the place of the way to a folder of sources."""


def wikis_of(database: Database, store_id: str) -> list[Store]:
    """Return the stores of the wikis that map a store, the newest first."""
    query = select(stores).join(wikis).where(wikis.c.sources == STORE + store_id)
    with database.read() as connection:
        return [store_of_row(row) for row in connection.execute(query.order_by(stores.c.created.desc()))]


def mapped_stores(database: Database) -> list[Store]:
    """Return the stores that have a wiki."""
    query = select(stores).where((STORE + stores.c.id).in_(select(wikis.c.sources)))
    with database.read() as connection:
        return [store_of_row(row) for row in connection.execute(query.order_by(stores.c.created))]


def mapped_store(database: Database, wiki: Path, store_id: str) -> Store:
    """Return the store that a wiki's log names. Raises `NotFound` if this host does not have it."""
    try:
        return get_store(database, store_id)
    except NotFound as error:
        raise NotFound(f"{wiki} maps the store {store_id}, which this Dreamwell home lacks") from error
