"""The `agent` back end: tasks wait in the database until whatever agent the user has answers them."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

import msgspec
from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, true, update

from dreamwell.database.connection import Database
from dreamwell.database.schema.tasks import calls, jobs, queue
from dreamwell.errors import NotFound
from dreamwell.settings import Settings
from dreamwell.tasks import ledger
from dreamwell.tasks.backends import AGENT
from dreamwell.tasks.call import Request
from dreamwell.tasks.prices import estimate_tokens
from dreamwell.tasks.run import BAD_REPLIES_A_JOB, BAD_REPLIES_A_TASK
from dreamwell.tasks.schemas import read_answer, to_json
from dreamwell.tasks.task import Schema, Unanswered, Usage

LEASE_SECONDS = 600
_WAITING = Unanswered("waiting for an agent's answer", cause="waiting")
_GIVEN_UP = "given_up"
"""The state of a call whose agent has said that it has no answer."""


@dataclass(frozen=True)
class OpenTask:
    id: str
    prompt: str
    schema: Schema
    job: str


def post(database: Database, requests: list[Request], settings: Settings) -> dict[str, Unanswered]:
    """Open one job's tasks, as far as its budget goes. Opening a task again changes nothing."""
    outcomes = dict.fromkeys((request.key for request in requests), _WAITING)
    with database.write() as connection:
        connection.execute(select(jobs.c.id).where(jobs.c.id == requests[0].job).with_for_update())
        owed = select(calls.c.key).where(calls.c.job == requests[0].job, calls.c.state == "owed")
        already = set(connection.scalars(owed))
        given_up, hopeless = _given_up(connection, requests[0].job)
        for request in (request for request in requests if request.key not in already):
            if reason := given_up.get(request.key, hopeless):
                outcomes[request.key] = Unanswered(reason, cause="bad_replies")
                continue
            try:
                entry = ledger.enter(connection, request, settings, request.output_tokens, state="owed")
            except ledger.OverBudget as error:
                outcomes[request.key] = Unanswered(str(error), cause="over_budget")
                continue
            if entry:
                row = {"prompt": request.whole_prompt, "schema": to_json(request.schema), "handed_out": 0}
                connection.execute(insert(queue).values(call=entry.id, **row))
    return outcomes


def _of(job: str | None) -> ColumnElement[bool]:
    return true() if job is None else calls.c.job == job


def next_task(
    database: Database, job: str | None = None, count: int = 1, *, again: bool = True
) -> list[OpenTask]:
    """Hand out up to `count` tasks that nobody else is at work on.

    With `again`, when all are leased, the one handed out longest ago goes out again, since its agent may
    have gone. The list is then empty only if no answer is owed.
    """
    query = select(queue, calls.c.job).join(calls).where(_of(job))
    with database.write() as connection:
        if not database.is_sqlite:
            connection.exec_driver_sql("LOCK TABLE task_queue IN EXCLUSIVE MODE")
        rows = connection.execute(
            query.order_by(queue.c.handed_out, calls.c.started).limit(max(count, 1))
        ).all()
        now = time.time()
        chosen = [row for row in rows if row.handed_out < now - LEASE_SECONDS]
        if again and not chosen:
            chosen = list(rows[:1])
        ids = [row.call for row in chosen]
        connection.execute(update(queue).where(queue.c.call.in_(ids)).values(handed_out=now))
    return [OpenTask(row.call, row.prompt, msgspec.json.decode(row.schema), row.job) for row in chosen]


def answer_task(database: Database, id: str, text: str) -> str:
    """Save an answer and return its job. If two agents answer one task, the first answer stands.

    Raises `BadInput`, naming what is wrong, if it does not fit the schema. The task then stays open.
    """
    query = select(calls, jobs.c.store, queue.c.schema).select_from(calls.join(jobs).outerjoin(queue))
    with database.read() as connection:
        row = connection.execute(query.where(calls.c.id == id, calls.c.model == AGENT)).first()
    if row is None:
        raise NotFound(f"there is no task {id}; it may have been canceled")
    if row.schema is not None:
        answer = read_answer(text, msgspec.json.decode(row.schema))
        usage = Usage(1, row.input_tokens, estimate_tokens(answer), cost_usd=None)
        same = select(calls.c.id).join(jobs).where(jobs.c.store == row.store, calls.c.key == row.key)
        with database.write() as connection:
            if connection.execute(delete(queue).where(queue.c.call == id)).rowcount:
                ledger.settle(connection, id, usage, answer=answer)
                # Another job of the store may be waiting for the same answer.
                connection.execute(delete(calls).where(calls.c.id.in_(same), calls.c.state == "owed"))
    return str(row.job)


def give_up(database: Database, job: str, reasons: Mapping[str, str]) -> None:
    """Close those of a job's open tasks that have these ids, each with the reason why it has no answer.

    After as many failures as any other model is allowed, the job's other tasks are withdrawn.
    """
    owed = (calls.c.job == job) & (calls.c.state == "owed")
    with database.write() as connection:
        for id, reason in reasons.items():
            closing = update(calls).where(owed, calls.c.id == id)
            if connection.execute(closing.values(state=_GIVEN_UP, reason=reason, held=0)).rowcount:
                connection.execute(delete(queue).where(queue.c.call == id))
        _, hopeless = _given_up(connection, job)
        if hopeless:
            connection.execute(delete(calls).where(owed))


def allow_new_tries(database: Database, job: str) -> None:
    """Have a job ask again, if it is resumed, the tasks that were given up."""
    with database.write() as connection:
        connection.execute(update(calls).filter_by(job=job, state=_GIVEN_UP).values(state="sent"))


def _given_up(connection: Connection, job: str) -> tuple[dict[str, str], str]:
    """Return why each of a job's tasks was given up, by its key, and why no other is worth asking, or ""."""
    query = select(calls.c.key, calls.c.reason).filter_by(job=job, state=_GIVEN_UP).order_by(calls.c.started)
    # An erasure blanks the reason.
    reasons = {row.key: row.reason for row in connection.execute(query) if row.reason}
    answered = connection.scalar(select(func.count()).select_from(calls).filter_by(job=job, state="answered"))
    if len(reasons) * BAD_REPLIES_A_TASK < BAD_REPLIES_A_JOB + (answered or 0) // 4:
        return reasons, ""
    return reasons, f"cannot use the model: too many of its replies were useless ({[*reasons.values()][-1]})"


def open_tasks(database: Database, job: str | None = None) -> int:
    """Count the answers that are owed."""
    with database.read() as connection:
        return connection.scalar(select(func.count()).select_from(queue.join(calls)).where(_of(job))) or 0


def open_task_ids(database: Database, job: str | None = None) -> list[str]:
    """Return the ids of the tasks whose answers are owed, those handed out longest ago first."""
    query = select(queue.c.call).join(calls).where(_of(job)).order_by(queue.c.handed_out, calls.c.started)
    with database.read() as connection:
        return list(connection.scalars(query))


def cancel_tasks(database: Database, job: str) -> int:
    """Withdraw a job's open tasks, and return how many. The answers that it has stay."""
    with database.write() as connection:
        return connection.execute(delete(calls).where(calls.c.job == job, calls.c.state == "owed")).rowcount
