"""Stored dreams, and what people decided about their changes."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace

import msgspec
from sqlalchemy import bindparam, delete, func, select

from dreamwell.database.blobs import get_blob, put_blob
from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.dreams import decisions, dismissals, dreams
from dreamwell.dream.report import Change, Decision, Dream, DreamStatus
from dreamwell.errors import BadInput, NotFound

PREFIX = "drm_"


@dataclass(frozen=True)
class JournalEntry:
    """A dream without its report."""

    id: str
    store: str
    status: DreamStatus
    created: float
    changes: int
    decided: int
    fingerprint: str


@dataclass(frozen=True)
class Decided:
    dream: str
    time: float
    change: Change


def short_id(id: str) -> str:
    return id.removeprefix(PREFIX)[:8]


def save_dream(database: Database, dream: Dream, fingerprint: str = "") -> None:
    with database.write() as connection:
        values = {
            "status": dream.status,
            "changes": len(dream.changes),
            "fingerprint": fingerprint,
            "report": put_blob(connection, msgspec.json.encode(dream)),
        }
        row = upsert(connection, dreams).values(
            id=dream.id, store=dream.store, created=dream.created, **values
        )
        connection.execute(row.on_conflict_do_update(index_elements=["id"], set_=values))


def load_dream(database: Database, id: str) -> Dream:
    """By its id or the start of it, with each change as it has been decided, and without dismissed leads."""
    wanted = PREFIX + id.removeprefix(PREFIX)
    with database.read() as connection:
        query = select(dreams.c.id, dreams.c.report).where(dreams.c.id.startswith(wanted, autoescape=True))
        rows = connection.execute(query.limit(2)).all()
        if not rows or wanted == PREFIX:
            raise NotFound(f"there is no dream {id}")
        if len(rows) > 1:
            raise BadInput(f"more than one dream starts with {id}")
        dream = msgspec.json.decode(get_blob(connection, rows[0].report), type=Dream)
        own = connection.execute(select(decisions).where(decisions.c.dream == dream.id))
        decided = {row.number: msgspec.json.decode(row.change, type=Change) for row in own}
    dream = replace(dream, changes=tuple(decided.get(change.number, change) for change in dream.changes))
    return without_dismissed(database, dream)


def list_dreams(database: Database, store: str | None = None, limit: int | None = None) -> list[JournalEntry]:
    """Newest first."""
    decided = select(func.count()).where(decisions.c.dream == dreams.c.id).scalar_subquery()
    columns = dreams.c
    query = select(
        columns.id,
        columns.store,
        columns.status,
        columns.created,
        columns.changes,
        decided,
        columns.fingerprint,
    )
    if store is not None:
        query = query.where(columns.store == store)
    with database.read() as connection:
        return [
            JournalEntry(*row)
            for row in connection.execute(query.order_by(columns.created.desc()).limit(limit))
        ]


def last_accepted(database: Database, store: str | None = None) -> str | None:
    """Return the id of the newest dream that has a change to take back."""
    query = select(dreams.c.id).join(decisions).where(decisions.c.decision.in_(("accepted", "accepting")))
    if store is not None:
        query = query.where(dreams.c.store == store)
    with database.read() as connection:
        return connection.scalars(query.order_by(dreams.c.created.desc()).limit(1)).first()


def decide(database: Database, dream: Dream, changes: Iterable[Change], decision: Decision) -> None:
    by_number = {change.number: change for change in changes}
    if not by_number:
        return
    own = (decisions.c.dream == dream.id) & (decisions.c.number == bindparam("chosen"))
    with database.write() as connection:
        connection.execute(delete(decisions).where(own), [{"chosen": number} for number in by_number])
        if decision != "open":
            shared = {"dream": dream.id, "store": dream.store, "decision": decision, "decided": time.time()}
            rows = [
                {
                    **shared,
                    "number": number,
                    "change": msgspec.json.encode(replace(change, decision=decision)),
                }
                for number, change in by_number.items()
            ]
            connection.execute(upsert(connection, decisions).on_conflict_do_nothing(), rows)


def decided_changes(database: Database, store: str, decision: Decision) -> list[Decided]:
    """Oldest first."""
    query = select(decisions).where(decisions.c.store == store, decisions.c.decision == decision)
    with database.read() as connection:
        rows = connection.execute(query.order_by(decisions.c.decided, decisions.c.number)).all()
    return [Decided(row.dream, row.decided, msgspec.json.decode(row.change, type=Change)) for row in rows]


def dismiss(database: Database, store: str, lead_ids: Iterable[str]) -> None:
    """Note that a store's owner never wants to see these leads again."""
    with database.write() as connection:
        for lead_id in lead_ids:
            row = upsert(connection, dismissals).values(store=store, lead=lead_id)
            connection.execute(row.on_conflict_do_nothing())


def dismissed_leads(database: Database, store: str) -> set[str]:
    """Return the `Lead.id` of each lead that was dismissed."""
    with database.read() as connection:
        return set(connection.scalars(select(dismissals.c.lead).where(dismissals.c.store == store)))


def without_dismissed(database: Database, dream: Dream) -> Dream:
    dismissed = dismissed_leads(database, dream.store) if dream.leads else set()
    if not dismissed:
        return dream
    return replace(dream, leads=tuple(lead for lead in dream.leads if lead.id not in dismissed))
