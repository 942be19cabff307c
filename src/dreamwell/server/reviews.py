"""One queue of the changes that wait for a person, over all stores."""

from dataclasses import replace
from functools import cache

from sqlalchemy import func, select, tuple_

from dreamwell.app.reviewing import dream_to_review
from dreamwell.database.connection import Database
from dreamwell.database.schema.dreams import decisions, dreams
from dreamwell.database.schema.server import dream_jobs, store_details
from dreamwell.dream.carry_over import still_open
from dreamwell.dream.journal import JournalEntry, list_dreams, load_dream
from dreamwell.dream.report import Dream
from dreamwell.errors import BadInput, NotFound
from dreamwell.server.jobs import IN_PROGRESS, columns, list_jobs
from dreamwell.server.keys import Key

_REPORTED = ("completed", "partial")


def dreams_to_review(
    database: Database, key: Key, *, newer_than: tuple[float, str] | None, limit: int
) -> list[JournalEntry]:
    """Return the dreams with open changes that the key may review, oldest first.

    A change that a later dream has taken over counts as decided. `newer_than` is the time and id of the last
    dream on the page before.
    """

    @cache
    def reported_in(store: str) -> list[JournalEntry]:
        return [entry for entry in reversed(list_dreams(database, store)) if entry.status in _REPORTED]

    @cache
    def loaded(id: str) -> Dream:
        return load_dream(database, id)

    found = []
    for entry in _undecided(database, key, newer_than):
        waiting = entry.changes - entry.decided
        if later := [other.id for other in reported_in(entry.store) if other.created > entry.created]:
            waiting = len(still_open(loaded(entry.id), map(loaded, later)))
        if waiting:
            found.append(replace(entry, decided=entry.changes - waiting))
        if len(found) == limit:
            break
    return found


def _undecided(database: Database, key: Key, newer_than: tuple[float, str] | None) -> list[JournalEntry]:
    """Return the dreams with undecided changes that only clients' dreams have followed, oldest first.

    Any other dream reads the whole store, and offers again what earlier ones left open.
    """
    own, other = dreams.c, dreams.alias().c
    decided = select(func.count()).where(decisions.c.dream == own.id).scalar_subquery()
    by_client = select(dream_jobs).where(columns.id == other.id, columns.key.is_not(None))
    later_dream = select(other.id).where(
        other.store == own.store,
        other.status.in_(_REPORTED),
        other.created > own.created,
        ~by_client.exists(),
    )
    job_in_progress = select(dream_jobs).where(columns.id == own.id, columns.status.in_(IN_PROGRESS))
    archived = select(store_details).where(store_details.c.store == own.store, store_details.c.archived > 0)
    query = select(own.id, own.store, own.status, own.created, own.changes, decided, own.fingerprint).where(
        key.reaches("review", own.store),
        own.status.in_(_REPORTED),
        own.changes > decided,
        ~later_dream.exists(),
        ~job_in_progress.exists(),
        ~archived.exists(),
    )
    if newer_than:
        query = query.where(tuple_(own.created, own.id) > newer_than)
    with database.read() as connection:
        rows = connection.execute(query.order_by(own.created, own.id))
        return [JournalEntry(*row) for row in rows]


def report_of(database: Database, key: Key, id: str) -> Dream:
    """Return a dream that has ended. Raises `NotFound` also for one that the key may not read."""
    if list_jobs(
        database, columns.id == id, columns.status.in_(IN_PROGRESS), key.reaches("read", columns.store)
    ):
        raise BadInput(f"{id} has not ended, so it has no changes yet")
    own = dreams.c
    query = select(own.id).where(own.id == id, own.status.in_(_REPORTED), key.reaches("read", own.store))
    with database.read() as connection:
        if not connection.scalar(query):
            raise NotFound(f"there is no report of a dream {id}")
    return dream_to_review(database, id)
