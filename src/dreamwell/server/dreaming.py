"""Seeing one dream through, in any process, however often it has been begun before.

It writes to a store only once it has succeeded. A cancel, an erasure from its store or another process
taking it over stops it at its next step.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import Event, Thread

from sqlalchemy import ColumnElement, Connection, delete, func, select

from dreamwell.database.blobs import drop_unused_blobs
from dreamwell.database.connection import Database
from dreamwell.database.schema.dreams import bookmarks, dreams
from dreamwell.database.schema.server import fleet_tasks
from dreamwell.database.schema.stores import stores
from dreamwell.database.schema.tasks import calls
from dreamwell.database.schema.tasks import jobs as task_jobs
from dreamwell.dream import review, run
from dreamwell.dream.journal import load_dream, save_dream
from dreamwell.dream.report import Dream, Options, Runner
from dreamwell.dream.sources import Sources
from dreamwell.errors import DreamwellError, NotFound
from dreamwell.notes.versions import writing
from dreamwell.server.audit import is_outage, log, log_fault
from dreamwell.server.jobs import UNFINISHED, DreamJob, change, columns, get_job, list_jobs
from dreamwell.server.outputs import output_notes, write_output
from dreamwell.server.store_records import Served, descendants, get_served
from dreamwell.server.transcripts import sessions_named
from dreamwell.settings import load_settings
from dreamwell.tasks.asker import Asker
from dreamwell.tasks.call import Request
from dreamwell.tasks.ledger import erase_answers
from dreamwell.tasks.run import TaskOutcome

HandOver = Callable[[Request, Event], TaskOutcome]
"""Has a task done elsewhere, until the event is set. It sets the event if the task is withdrawn."""

_ATTEMPTS = 10
_WATCH_SECONDS = 0.3
_ERASURE_SECONDS = 600
"""How long a dream waits for an erasure, whose process may have died."""


class _Stopped(BaseException):
    """No `Exception`, or the dream would be stored as failed by a process that no longer has it."""


class _Failed(Exception):
    """Its arguments are an error's type and message."""


def carry_out(database: Database, id: str, hand_over: HandOver | None = None) -> None:
    """If this raises, as when the database is away, the dream keeps its turn and is begun again."""
    with database.write() as connection:
        if not change(connection, id, columns.busy, attempt=columns.attempt + 1):
            return
        change(connection, id, columns.status == "pending", status="running")
        attempt = connection.scalar(select(columns.attempt).where(columns.id == id))
    ours = columns.attempt == attempt
    try:
        while (job := get_job(database, id)).status in UNFINISHED and job.attempt == attempt:
            with suppress(_Stopped):
                _try(database, job, hand_over)
    except _Failed as failure:
        with database.write() as connection:
            error = dict(zip(("error_type", "error"), failure.args, strict=True))
            change(
                connection,
                id,
                ours,
                columns.status.in_(UNFINISHED),
                status="failed",
                ended=time.time(),
                **error,
            )
    job = get_job(database, id)
    if job.attempt == attempt and job.status != "completed":
        _discard_if_erased(database, job)
    with database.write() as connection:
        if change(connection, id, ours, busy=False):
            connection.execute(delete(fleet_tasks).where(fleet_tasks.c.job == id))
            left = (dreams.c.id == id) & (dreams.c.status == "running")
            connection.execute(dreams.update().where(left).values(status=job.status))
    log({"event": "dream", "id": id, "store": job.store, "status": job.status, "error": job.error_type})


def _try(database: Database, job: DreamJob, hand_over: HandOver | None) -> None:
    if job.attempt > _ATTEMPTS:
        raise _Failed("internal_error", f"it was begun {_ATTEMPTS} times, and never ended")
    served = _input(database, job)
    is_held = served.erasing and time.time() < served.erasing + _ERASURE_SECONDS
    # The job was read first, so an erasure may have ended in between.
    if is_held or get_job(database, job.id) != job:
        time.sleep(_WATCH_SECONDS)
        raise _Stopped
    try:
        if job.status == "running":
            job = _begin(database, job, served)
            with _watched(database, job, hand_over) as runner:
                dream = run.resume(database, job.id, runner, folder=False)
            if _erasures(database, job) != job.erasures:
                raise _Stopped
            if dream.status != "completed":
                raise _Failed("model_error", " ".join(dream.remarks))
            _deliver(database, job, dream)
        else:
            _accept(database, job, served)
    except _Failed:
        raise
    except Exception as error:
        if _erasures(database, job) != served.store.erasures:
            raise _Stopped from error
        if not isinstance(error, DreamwellError):
            log_fault(error, dream=job.id)
        elif is_outage(error):
            raise
        said = str(error) if isinstance(error, DreamwellError) else "the server's log says what went wrong"
        raise _Failed("internal_error", said) from error


def _input(database: Database, job: DreamJob) -> Served:
    with suppress(NotFound):
        if not (served := get_served(database, job.store)).archived or job.status == "accepting":
            return served
    raise _Failed("input_memory_store_unavailable", f"{job.store} has been archived or deleted")


def _begin(database: Database, job: DreamJob, served: Served) -> DreamJob:
    """Fix the inputs, unless an earlier attempt did and nothing has been erased since."""
    store = served.store
    if job.erasures == store.erasures:
        return job
    _discard_if_erased(database, job)
    job = replace(job, erasures=store.erasures)
    named = sessions_named(database, store.id, job.session_ids)
    if missing := [id for id, sessions in named.items() if not sessions]:
        raise _Failed("input_session_unavailable", f"{missing[0]} has been erased")
    chosen = frozenset(each for sessions in named.values() for each in sessions) if job.key else None
    most = load_settings(database.home).max_new_notes
    options = Options(job.backend, job.instructions or "", _budget(database, served), most)
    dream = replace(run.begin(database, Sources(store, sessions=chosen), options)[0], id=job.id)
    save_dream(database, dream)
    with database.write() as connection:
        change(connection, job.id, erasures=job.erasures)
    return job


def _budget(database: Database, served: Served) -> float | None:
    """What the last 24 hours have left. Tokens without a price count as the settings' two budgets compare."""
    if served.budget_usd is None:
        return None
    root = [*served.ancestors, served.store.id][0]
    sharing = [root, *(each.id for each in descendants(database, root))]
    settings = load_settings(database.home)
    tokens = (calls.c.input_tokens + calls.c.output_tokens) * 1.0
    cost = func.coalesce(calls.c.cost_usd, tokens * (settings.budget_usd / settings.budget_tokens))
    query = select(func.sum(cost)).join_from(calls, task_jobs).where(task_jobs.c.store.in_(sharing))
    with database.read() as connection:
        spent = connection.scalar(query.where(calls.c.started > time.time() - 24 * 3600))
    return max(0, served.budget_usd - float(spent or 0))


def _erasures(database: Database, job: DreamJob) -> int | None:
    with database.read() as connection:
        count: int | None = connection.scalar(select(stores.c.erasures).where(stores.c.id == job.store))
    return count


def _discard_if_erased(database: Database, job: DreamJob) -> None:
    """What it stored after an erasure may repeat what it had read before."""
    if job.erasures is not None and _erasures(database, job) != job.erasures:
        erase_answers(database, job.store, job.id)
        with database.write() as connection:
            connection.execute(delete(fleet_tasks).where(fleet_tasks.c.job == job.id))
            connection.execute(delete(dreams).where(dreams.c.id == job.id))
            connection.execute(delete(bookmarks).where(bookmarks.c.store == job.store))
            drop_unused_blobs(connection)


def _is_ours(job: DreamJob) -> tuple[ColumnElement[bool], ...]:
    erasures = select(stores.c.erasures).where(stores.c.id == job.store).scalar_subquery()
    return columns.status == "running", columns.attempt == job.attempt, erasures == job.erasures


@contextmanager
def _watched(database: Database, job: DreamJob, hand_over: HandOver | None) -> Iterator[Runner]:
    stop, done = Event(), Event()
    askers: list[Asker] = []

    def watch() -> None:
        while not done.wait(_WATCH_SECONDS):
            with suppress(DreamwellError):
                if not list_jobs(database, columns.id == job.id, *_is_ours(job)):
                    stop.set()
                    for asker in askers:
                        asker.cancel()

    def check(stage: str, count: int, total: int) -> None:
        if stop.is_set():
            raise _Stopped

    Thread(target=watch, daemon=True).start()
    try:
        yield Runner(check, None, hand_over and (lambda request: hand_over(request, stop)), askers.append)
    finally:
        done.set()
        stop.set()


def _deliver(database: Database, job: DreamJob, dream: Dream) -> None:
    served = _input(database, job)
    notes = {} if job.in_place else output_notes(database, served.store, dream)
    with writing(database, served.store) as connection:
        if not change(connection, job.id, *_is_ours(job), status="accepting", output=job.store):
            raise _Stopped
        if not job.in_place:
            _complete(connection, job, write_output(connection, served, job, notes))


def _accept(database: Database, job: DreamJob, served: Served) -> None:
    """All of it where a client asked for that, and otherwise what the store's policy allows."""
    policy = "all" if job.key else served.accept
    changes = load_dream(database, job.id).changes
    chosen = [each for each in changes if policy == "all" or (policy == "safe" and each.is_safe)]
    if numbers := [each.number for each in chosen if each.decision in ("open", "accepting")]:
        review.accept(database, job.id, numbers, by=job.key or "")
    with database.write() as connection:
        _complete(connection, job, job.store)


def _complete(connection: Connection, job: DreamJob, output: str) -> None:
    change(connection, job.id, status="completed", output=output, ended=time.time())
