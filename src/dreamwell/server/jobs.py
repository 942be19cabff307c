"""A dream's life on a server. Its row is the truth: a queue only says who looks at it next."""

import secrets
import time
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, Connection, insert, select, tuple_, update

from dreamwell.app.models import RULES
from dreamwell.database.connection import Database
from dreamwell.database.schema.server import dream_jobs
from dreamwell.dream.journal import PREFIX
from dreamwell.errors import BadInput, Conflict, NotFound
from dreamwell.notes.catalog import Store
from dreamwell.notes.versions import writing
from dreamwell.redaction import redact
from dreamwell.server.keys import Key
from dreamwell.server.paging import between
from dreamwell.server.store_records import get_served
from dreamwell.server.transcripts import file_in
from dreamwell.settings import Settings, load_settings
from dreamwell.tasks import ledger
from dreamwell.tasks.backends import AGENT, model_name

JobStatus = Literal["pending", "running", "accepting", "completed", "failed", "canceled"]
"""Clients see `accepting` as `running`. From then on it cannot be canceled."""
IN_PROGRESS: tuple[JobStatus, ...] = ("pending", "running", "accepting")

columns = dream_jobs.c


@dataclass(frozen=True)
class DreamJob:
    id: str
    store: str
    key: str | None
    """None where the server started it, over all of the store's sessions."""
    session_ids: list[str]
    """With none, it reads all of the store's."""
    model: str
    backend: str | None
    instructions: str | None
    in_place: bool
    status: JobStatus
    created: float
    busy: bool = True
    attempt: int = 0
    erasures: int | None = None
    output: str | None = None
    error_type: str | None = None
    error: str | None = None
    ended: float | None = None
    archived: float | None = None

    @property
    def only_proposes(self) -> bool:
        """Whether a client asked for changes to review, and for no store."""
        return bool(self.key) and not self.session_ids


def backend_for(settings: Settings, model: str) -> str | None:
    """Return the back end for a model that a client names, or None for rules alone.

    Clients choose only among what the settings name, so that none can spend money unasked.
    """
    names = {RULES: RULES, **settings.server.models}
    backend = names.get(model) or names.get("*")
    if backend is None:
        raise BadInput(
            f"model: this server has no {model}, only {', '.join(names)}; see [server.models] in its settings"
        )
    if backend == AGENT:
        raise BadInput("a server has no agent to ask; name another back end in [server.models]")
    return None if backend == RULES else model_name(backend, settings)


def request_dream(
    database: Database,
    key: Key,
    *,
    store: str,
    session_ids: Sequence[str],
    model: str,
    instructions: str | None,
    in_place: bool,
    budget: float | None = None,
) -> DreamJob:
    """Add a client's dream to the queue. Raises `Conflict` if two would update one store in place.

    A `budget` can only lower what the server would spend.
    """
    if len(set(session_ids)) < len(session_ids):
        raise BadInput("session_ids: each may be given once")
    settings = load_settings(database.home)
    backend = backend_for(settings, model)
    if instructions:
        instructions = redact(instructions, settings.redact)
    served = get_served(database, store)
    served.check_open()
    file_in(database, key, served.store, session_ids)
    job = DreamJob(
        id=new_dream_id(),
        store=store,
        key=key.id,
        session_ids=sorted(session_ids),
        model=model,
        backend=backend,
        instructions=instructions,
        in_place=in_place,
        status="pending",
        created=time.time(),
    )
    if budget is not None:
        ledger.open_job(database, store, job.id, budget)
    with writing(database, served.store) as connection:
        rivals = (
            columns.store == store,
            columns.in_place,
            columns.key.is_not(None),
            columns.status.in_(IN_PROGRESS),
        )
        if in_place and (rival := connection.scalar(select(columns.id).where(*rivals))):
            raise Conflict(f"{rival} is still updating {store}")
        connection.execute(insert(dream_jobs).values(asdict(job)))
    return job


def schedule_dream(connection: Connection, settings: Settings, store: Store) -> None:
    """Add to the queue a dream of the server's own, over all of the store's sessions."""
    model = settings.server.model
    job = DreamJob(
        id=new_dream_id(),
        store=store.id,
        key=None,
        session_ids=[],
        model=model,
        backend=backend_for(settings, model),
        instructions=None,
        in_place=True,
        status="pending",
        created=time.time(),
    )
    connection.execute(insert(dream_jobs).values(asdict(job)))


def list_jobs(
    database: Database, *conditions: ColumnElement[bool], limit: int | None = None
) -> list[DreamJob]:
    """Return the jobs that meet the conditions, newest first."""
    query = select(dream_jobs).where(*conditions).order_by(columns.created.desc(), columns.id.desc())
    with database.read() as connection:
        return [DreamJob(*row) for row in connection.execute(query.limit(limit))]


def get_job(database: Database, id: str, *conditions: ColumnElement[bool]) -> DreamJob:
    if found := list_jobs(database, columns.id == id, *conditions):
        return found[0]
    raise NotFound(f"there is no dream {id}")


def list_readable_jobs(
    database: Database,
    key: Key,
    *,
    statuses: Collection[JobStatus],
    created_after: datetime | None,
    created_before: datetime | None,
    include_archived: bool,
    older_than: tuple[float, str] | None,
    limit: int,
) -> list[DreamJob]:
    """Return the jobs over stores that the key may read, newest first.

    No `statuses` stands for all. `older_than` is the time and id of the last job on the page before.
    """
    conditions = [
        key.reaches("read", columns.store),
        *between(columns.created, created_after, created_before, inclusive=False),
    ]
    if "running" in statuses:
        statuses = [*statuses, "accepting"]
    if statuses:
        conditions.append(columns.status.in_(statuses))
    if not include_archived:
        conditions.append(columns.archived.is_(None))
    if older_than:
        conditions.append(tuple_(columns.created, columns.id) < older_than)
    return list_jobs(database, *conditions, limit=limit)


def get_readable_job(database: Database, key: Key, id: str) -> DreamJob:
    """Return a job. Raises `NotFound` also for one over a store that the key may not read."""
    return get_job(database, id, key.reaches("read", columns.store))


def next_in_turn(database: Database) -> list[str]:
    """Return the id of each store's oldest busy job. A store has one at a time: each builds on the last."""
    query = select(columns.store, columns.id).where(columns.busy).order_by(columns.created, columns.id)
    first: dict[str, str] = {}
    with database.read() as connection:
        rows = connection.execute(query.add_columns(columns.attempt)).all()
    # One that has begun keeps its turn, whatever another server's clock says.
    for row in sorted(rows, key=lambda row: not row.attempt):
        first.setdefault(row.store, row.id)
    return list(first.values())


def update_job(connection: Connection, id: str, *conditions: ColumnElement[bool], **values: object) -> bool:
    """Set a job's columns if the conditions still hold, and return whether they did."""
    result = connection.execute(update(dream_jobs).where(columns.id == id, *conditions).values(values))
    return bool(result.rowcount)


def cancel_job(database: Database, id: str) -> DreamJob:
    with database.write() as connection:
        update_job(
            connection, id, columns.status.in_(["pending", "running"]), status="canceled", ended=time.time()
        )
    job = get_job(database, id)
    if job.status != "canceled":
        state = "is already writing its result" if job.status == "accepting" else f"has {job.status}"
        raise BadInput(f"{id} {state}, so it cannot be canceled")
    return job


def archive_job(database: Database, id: str) -> DreamJob:
    with database.write() as connection:
        update_job(
            connection,
            id,
            columns.status.not_in(IN_PROGRESS),
            columns.archived.is_(None),
            archived=time.time(),
        )
    job = get_job(database, id)
    if not job.archived:
        raise BadInput(f"{id} has not ended, so it cannot be archived; cancel it first")
    return job


def new_dream_id() -> str:
    return PREFIX + secrets.token_hex(12)
