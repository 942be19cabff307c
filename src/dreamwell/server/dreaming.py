"""Seeing one dream through, in any process, however often it has been begun before.

It writes to a store only once it has succeeded. A cancel, an erasure from its store or another process
taking it over stops it at its next step.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import Event, Thread
from typing import Literal

from sqlalchemy import ColumnElement, Connection, delete, func, select

from dreamwell.app.dreaming import choose_options, resume_dream
from dreamwell.app.models import RULES
from dreamwell.app.reviewing import accept_by_policy
from dreamwell.app.unattended import begin_dream, discard_dream, output_notes
from dreamwell.database.connection import Database
from dreamwell.database.schema.dreams import dreams
from dreamwell.database.schema.server import fleet_tasks
from dreamwell.database.schema.stores import stores
from dreamwell.database.schema.tasks import calls
from dreamwell.database.schema.tasks import jobs as task_jobs
from dreamwell.dream.journal import load_dream
from dreamwell.dream.report import Dream, Runner
from dreamwell.dream.sources import Sources
from dreamwell.errors import DreamwellError, NotFound
from dreamwell.notes.versions import writing
from dreamwell.server.audit import is_outage, log, log_fault
from dreamwell.server.jobs import IN_PROGRESS, DreamJob, columns, get_job, list_jobs, update_job
from dreamwell.server.outputs import write_output
from dreamwell.server.store_records import Served, descendants, get_served
from dreamwell.server.transcripts import sessions_named
from dreamwell.settings import load_settings
from dreamwell.tasks.asker import Asker
from dreamwell.tasks.call import Request
from dreamwell.tasks.ledger import budget_of
from dreamwell.tasks.run import TaskOutcome

HandOver = Callable[[Request, Event], TaskOutcome]
"""Has a task done elsewhere, until the event is set. It sets the event if the task is withdrawn."""

JobErrorType = Literal[
    "internal_error", "model_error", "input_memory_store_unavailable", "input_session_unavailable"
]

_ATTEMPTS = 10
_WATCH_SECONDS = 0.3
_ERASURE_SECONDS = 600
"""How long a dream waits for an erasure, whose process may have died."""


class _Stopped(BaseException):
    """The job has changed under this attempt, and must be read again.

    It is no `Exception`, or the dream would be stored as failed by a process that no longer has it.
    """


class _Failed(Exception):
    """The job has failed for good. Clients see the type and the message."""

    def __init__(self, error_type: JobErrorType, message: str) -> None:
        super().__init__(message)
        self.error_type = error_type


def carry_out(database: Database, id: str, hand_over: HandOver | None = None) -> None:
    """Take a job over and run it until it ends, or until another process takes it.

    If this raises, as when the database is away, the job keeps its turn and is begun again.
    """
    with database.write() as connection:
        if not update_job(connection, id, columns.busy, attempt=columns.attempt + 1):
            return
        update_job(connection, id, columns.status == "pending", status="running")
        attempt = connection.scalar(select(columns.attempt).where(columns.id == id))
    is_ours = columns.attempt == attempt
    try:
        while (job := get_job(database, id)).status in IN_PROGRESS and job.attempt == attempt:
            with suppress(_Stopped):
                _advance(database, job, hand_over)
    except _Failed as failure:
        with database.write() as connection:
            update_job(
                connection,
                id,
                is_ours,
                columns.status.in_(IN_PROGRESS),
                status="failed",
                ended=time.time(),
                error_type=failure.error_type,
                error=str(failure),
            )
    job = get_job(database, id)
    if job.attempt == attempt and job.status != "completed":
        _discard_if_erased(database, job)
    with database.write() as connection:
        if update_job(connection, id, is_ours, busy=False):
            connection.execute(delete(fleet_tasks).where(fleet_tasks.c.job == id))
            left_running = (dreams.c.id == id) & (dreams.c.status == "running")
            connection.execute(dreams.update().where(left_running).values(status=job.status))
    log({"event": "dream", "id": id, "store": job.store, "status": job.status, "error": job.error_type})


def _advance(database: Database, job: DreamJob, hand_over: HandOver | None) -> None:
    """Take the job's next step: dreaming, or accepting. Raises `_Stopped`, `_Failed` or an outage."""
    if job.attempt > _ATTEMPTS:
        raise _Failed("internal_error", f"it was begun {_ATTEMPTS} times, and never ended")
    served = _input_store(database, job)
    is_being_erased = served.erasing and time.time() < served.erasing + _ERASURE_SECONDS
    # The job was read first, so an erasure may have ended in between.
    if is_being_erased or get_job(database, job.id) != job:
        time.sleep(_WATCH_SECONDS)
        raise _Stopped
    try:
        if job.status == "running":
            _dream(database, _begin(database, job, served), hand_over)
        else:
            _accept(database, job, served)
    except _Failed:
        raise
    except Exception as error:
        if _erasures(database, job) != served.store.erasures:
            raise _Stopped from error
        if not isinstance(error, DreamwellError):
            log_fault(error, dream=job.id)
            raise _Failed("internal_error", "the server's log says what went wrong") from error
        if is_outage(error):
            raise
        raise _Failed("internal_error", str(error)) from error


def _dream(database: Database, job: DreamJob, hand_over: HandOver | None) -> None:
    with _watched(database, job, hand_over) as runner:
        dream = resume_dream(database, job.id, runner, write_folder=False)
    if _erasures(database, job) != job.erasures:
        raise _Stopped
    if dream.status != "completed":
        raise _Failed("model_error", " ".join(dream.remarks))
    _deliver(database, job, dream)


def _input_store(database: Database, job: DreamJob) -> Served:
    with suppress(NotFound):
        served = get_served(database, job.store)
        if not served.archived or job.status == "accepting":
            return served
    raise _Failed("input_memory_store_unavailable", f"{job.store} has been archived or deleted")


def _begin(database: Database, job: DreamJob, served: Served) -> DreamJob:
    """Fix the inputs, unless an earlier attempt did and nothing has been erased since."""
    store = served.store
    if job.erasures == store.erasures:
        return job
    _discard_if_erased(database, job)
    job = replace(job, erasures=store.erasures)
    sources = Sources(store, sessions=_chosen_sessions(database, job))
    options = choose_options(
        database,
        model=job.backend or RULES,
        focus=job.instructions or "",
        budget=_budget(database, job, served),
        # The model's key may be with another worker.
        will_call=False,
    )
    begin_dream(database, job.id, sources, options)
    with database.write() as connection:
        update_job(connection, job.id, erasures=job.erasures)
    return job


def _chosen_sessions(database: Database, job: DreamJob) -> frozenset[str] | None:
    """Return the sessions that a client named, or None for all of the store's."""
    if not job.session_ids:
        return None
    chosen: set[str] = set()
    for id, sessions in sessions_named(database, job.store, job.session_ids).items():
        if not sessions:
            raise _Failed("input_session_unavailable", f"{id} has been erased")
        chosen.update(sessions)
    return frozenset(chosen)


def _budget(database: Database, job: DreamJob, served: Served) -> float | None:
    """Return what the server allows this dream, or what its client asked for if that is less."""
    allowed = _budget_left(database, served)
    asked = budget_of(database, job.id)
    if asked is None:
        return allowed
    return min(asked, load_settings(database.home).budget_usd if allowed is None else allowed)


def _budget_left(database: Database, served: Served) -> float | None:
    """Return what the last 24 hours have left of the budget that a store shares with its copies.

    Tokens without a price count as the settings' two budgets compare.
    """
    if served.budget_usd is None:
        return None
    root = served.ancestors[0] if served.ancestors else served.store.id
    sharing = [root, *(copy.id for copy in descendants(database, root))]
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
    """Discard the job's work if its store was erased from meanwhile, since it may repeat what is gone."""
    if job.erasures is None or _erasures(database, job) == job.erasures:
        return
    with database.write() as connection:
        connection.execute(delete(fleet_tasks).where(fleet_tasks.c.job == job.id))
    discard_dream(database, job.store, job.id)


def _is_ours(job: DreamJob) -> tuple[ColumnElement[bool], ...]:
    """Return the conditions under which this attempt may go on."""
    erasures = select(stores.c.erasures).where(stores.c.id == job.store).scalar_subquery()
    return columns.status == "running", columns.attempt == job.attempt, erasures == job.erasures


@contextmanager
def _watched(database: Database, job: DreamJob, hand_over: HandOver | None) -> Iterator[Runner]:
    """Yield a runner that stops the dream once the job is canceled, erased from or taken over."""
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

    runner = Runner(progress=check, on_asker=askers.append)
    if hand_over:
        runner = replace(runner, hand_over=lambda request: hand_over(request, stop))
    Thread(target=watch, daemon=True).start()
    try:
        yield runner
    finally:
        done.set()
        stop.set()


def _deliver(database: Database, job: DreamJob, dream: Dream) -> None:
    """Write the new store and complete the job or, for a dream in place, move it on to accepting."""
    served = _input_store(database, job)
    if job.only_proposes:
        with database.write() as connection:
            if not update_job(connection, job.id, *_is_ours(job), status="completed", ended=time.time()):
                raise _Stopped
        return
    notes = {} if job.in_place else output_notes(database, served.store, dream)
    with writing(database, served.store) as connection:
        if not update_job(connection, job.id, *_is_ours(job), status="accepting", output=job.store):
            raise _Stopped
        if not job.in_place:
            output = write_output(connection, served, job, notes, list(dream.inputs.sessions))
            _complete(connection, job, output)


def _accept(database: Database, job: DreamJob, served: Served) -> None:
    """Accept every change where a client asked for that, and otherwise what the store's policy allows."""
    policy = "all" if job.key else served.accept
    accept_by_policy(database, load_dream(database, job.id), policy, by=job.key or "")
    with database.write() as connection:
        _complete(connection, job, job.store)


def _complete(connection: Connection, job: DreamJob, output: str) -> None:
    update_job(connection, job.id, status="completed", output=output, ended=time.time())
