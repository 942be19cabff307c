"""One queue of the changes that wait for a person, over all stores."""

from sqlalchemy import ColumnElement, func, select

from dreamwell.database.connection import Database
from dreamwell.database.schema.dreams import decisions, dreams
from dreamwell.database.schema.server import dream_jobs, store_details
from dreamwell.dream.journal import JournalEntry, load_dream
from dreamwell.dream.report import Dream
from dreamwell.errors import BadInput, NotFound
from dreamwell.server.jobs import UNFINISHED, columns, list_jobs
from dreamwell.server.keys import Key

_REPORTED = ("completed", "partial")


def waiting(
    database: Database, key: Key, *conditions: ColumnElement[bool], limit: int | None = None
) -> list[JournalEntry]:
    """Oldest first. Only a store's latest dream counts, since it offers again what earlier ones left open."""
    own, later = dreams.c, dreams.alias().c
    decided = select(func.count()).where(decisions.c.dream == own.id).scalar_subquery()
    query = select(own.id, own.store, own.status, own.created, own.changes, decided, own.fingerprint).where(
        key.reaches("review", own.store),
        own.status.in_(_REPORTED),
        ~select(later.id)
        .where(later.store == own.store, later.status.in_(_REPORTED), later.created > own.created)
        .exists(),
        ~select(dream_jobs).where(columns.id == own.id, columns.status.in_(UNFINISHED)).exists(),
        ~select(store_details)
        .where(store_details.c.store == own.store, store_details.c.archived > 0)
        .exists(),
        own.changes > decided,
        *conditions,
    )
    with database.read() as connection:
        return [
            JournalEntry(*row) for row in connection.execute(query.order_by(own.created, own.id).limit(limit))
        ]


def report_of(database: Database, key: Key, id: str) -> Dream:
    """A dream that the key may not read is as good as absent."""
    if list_jobs(
        database, columns.id == id, columns.status.in_(UNFINISHED), key.reaches("read", columns.store)
    ):
        raise BadInput(f"{id} has not ended, so it has no changes yet")
    own = dreams.c
    query = select(own.id).where(own.id == id, own.status.in_(_REPORTED), key.reaches("read", own.store))
    with database.read() as connection:
        if not connection.scalar(query):
            raise NotFound(f"there is no report of a dream {id}")
    return load_dream(database, id)
