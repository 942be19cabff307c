"""Budgets, spend and saved answers. They live in the database, so they hold across kills and processes.

A call is entered before it is made, at its estimate, and holds what it could cost beyond that. If its process
dies the estimate stands, since the provider may well have billed it.
"""

import math
import secrets
import time
from collections.abc import Collection
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, and_, case, delete, func, insert, select, update

from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.stores import stores
from dreamwell.database.schema.tasks import answers, calls, jobs, paces
from dreamwell.errors import BadInput, NotFound
from dreamwell.settings import Settings
from dreamwell.tasks.backends import backend
from dreamwell.tasks.call import CALL_SECONDS, TOO_LONG, Request
from dreamwell.tasks.prices import estimate_input, expected, price, priced
from dreamwell.tasks.task import Usage

_USAGE_COLUMNS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cost_usd")


class OverBudget(Exception):
    """What is left of the budget does not cover a call."""


@dataclass(frozen=True)
class LedgerEntry:
    """Leave to make one call."""

    id: str
    estimate: Usage
    output_limit: int


@dataclass(frozen=True)
class TaskHistory:
    """How one model has done in one job."""

    answered: int
    bad: int
    plain: bool
    """Whether its server turned out to refuse schemas."""
    faults: list[str]
    """What was wrong with each reply to one task, in order."""
    last_fault: str | None
    """In any task."""
    cut_offs: int
    """Replies that reached the output limit, in any task and any run."""


def open_job(database: Database, store: str, job: str, budget: float | None) -> None:
    """Create a job if it is new. A budget replaces its earlier one, and None keeps that."""
    if budget is not None and not 0 <= budget < math.inf:
        raise BadInput(f"a budget is a number of dollars, zero or more, and not {budget}")
    with database.write() as connection:
        if not connection.scalar(select(stores.c.id).where(stores.c.id == store)):
            raise NotFound(f"there is no store {store}")
        connection.execute(upsert(connection, jobs).values(id=job, store=store).on_conflict_do_nothing())
        if connection.scalar(select(jobs.c.store).where(jobs.c.id == job)) != store:
            raise BadInput(f"the job {job} belongs to another store")
        if budget is not None:
            connection.execute(update(jobs).where(jobs.c.id == job).values(budget=budget))


def budget_of(database: Database, job: str) -> float | None:
    """Return the budget that a job was opened with, if it has one."""
    with database.read() as connection:
        budget: float | None = connection.scalar(select(jobs.c.budget).where(jobs.c.id == job))
    return budget


def start_run(database: Database, job: str) -> None:
    """Free what the calls of an earlier run still hold, and stop counting its bad replies."""
    with database.write() as connection:
        connection.execute(update(calls).where(calls.c.job == job, calls.c.held > 0).values(held=0))
        connection.execute(
            update(calls).where(calls.c.job == job, calls.c.state == "bad").values(state="sent")
        )


def limits(budget: float | None, settings: Settings) -> tuple[float, float]:
    """Return a job's dollars, and its tokens for calls with no price. A budget moves both in proportion."""
    if budget is None:
        return settings.budget_usd, settings.budget_tokens
    return budget, settings.budget_tokens * (budget / settings.budget_usd if settings.budget_usd else 1)


def take_turn(database: Database, model: str, calls_per_minute: int) -> float:
    """Book the model's next free moment, and return the seconds until then."""
    now, gap = time.time(), 60 / calls_per_minute
    later = {"next": case((paces.c.next > now, paces.c.next), else_=now) + gap}
    with database.write() as connection:
        row = upsert(connection, paces).values(model=model, next=now + gap)
        row = row.on_conflict_do_update(index_elements=["model"], set_=later)
        return float(connection.scalar(row.returning(paces.c.next)) or 0) - gap - time.time()


def enter(
    connection: Connection, request: Request, settings: Settings, output_limit: int, state: str = "sent"
) -> LedgerEntry | None:
    """Enter a call if the budget covers the most that it can cost. None means: wait for calls in flight.

    The last of a budget buys a call with a lower output limit. Raises `OverBudget` when not even that fits.
    """
    job = connection.execute(select(jobs).where(jobs.c.id == request.job).with_for_update()).first()
    if job is None:
        raise NotFound(f"the store {request.store} has been deleted")
    model = backend(request.model, settings)
    text_tokens = estimate_input(request.instructions, request.prompt, request.schema)
    usual = expected(model, text_tokens, request.output_tokens)
    read, likely = usual.input_tokens, min(usual.output_tokens, output_limit)
    rate = price(model, read)
    dollars, tokens = limits(job.budget, settings)
    spent, held = _taken(connection, request, in_dollars=rate is not None)
    if rate is None:
        # A program may report a cost that could not be known beforehand.
        if (reported := _taken(connection, request, in_dollars=True)[0]) and reported >= dollars:
            raise OverBudget(f"the budget of ${dollars:g} is spent")
        left = tokens - spent - read
        per_token, budget = 1.0, f"{tokens:,.0f} tokens"
    else:
        left = dollars - spent - read * rate.cache_write / 1e6
        per_token, budget = rate.output / 1e6, f"${dollars:g}"
    if held and left - held < output_limit * per_token:
        return None
    if left < likely * per_token:
        raise OverBudget(f"what is left of the budget of {budget} does not cover the next call")
    if left < output_limit * per_token:
        output_limit = max(likely, int(left / per_token))
    entry = LedgerEntry(secrets.token_hex(6), priced(Usage(1, read, likely), model), output_limit)
    row = {"id": entry.id, "job": request.job, "key": request.key, "model": request.model, "state": state}
    more = {"held": (output_limit - likely) * per_token, "started": time.time()}
    connection.execute(insert(calls).values(**row, **more, **_columns(entry.estimate)))
    return entry


def _taken(connection: Connection, request: Request, in_dollars: bool) -> tuple[float, float]:
    """Return what the job has spent, and what its calls in flight hold besides."""
    amount = calls.c.cost_usd if in_dollars else calls.c.input_tokens + calls.c.output_tokens
    # An earlier call for this same task, or one older than any call can be, has lost its process.
    live = and_(calls.c.started > time.time() - CALL_SECONDS, calls.c.key != request.key)
    spent, held = connection.execute(
        select(func.sum(amount), func.sum(case((live, calls.c.held)))).where(
            calls.c.job == request.job,
            calls.c.cost_usd.is_not(None) if in_dollars else calls.c.cost_usd.is_(None),
        )
    ).one()
    return float(spent or 0), float(held or 0)


def _columns(usage: Usage) -> dict[str, object]:
    return {name: value for name, value in asdict(usage).items() if name in _USAGE_COLUMNS}


def settle(
    connection: Connection,
    call: str,
    usage: Usage,
    *,
    answer: str | None = None,
    fault: str | None = None,
    plain: bool = False,
) -> None:
    """Record a call's cost together with its answer or its fault. With neither, the model is not to blame."""
    query = select(calls.c.key, jobs.c.store).join(jobs).where(calls.c.id == call)
    row = connection.execute(query.with_for_update(of=calls)).first()
    # An erasure blanks the key, and a reply that was on its way may repeat what was erased.
    kept = row is not None and row.key
    state = "answered" if answer else "bad" if fault else "sent"
    values = {"state": state, "reason": fault if kept else None, "plain": plain, "held": 0}
    connection.execute(update(calls).where(calls.c.id == call).values(**values, **_columns(usage)))
    if row and kept and answer:
        saved = upsert(connection, answers).values(store=row.store, key=row.key, answer=answer)
        connection.execute(saved.on_conflict_do_nothing())


def cancel_call(database: Database, call: str) -> None:
    """Remove a call that the server turned away."""
    with database.write() as connection:
        connection.execute(delete(calls).where(calls.c.id == call))


def history(database: Database, request: Request) -> TaskHistory:
    """Return how the request's model has done in its job."""
    ours = and_(calls.c.job == request.job, calls.c.model == request.model)
    counts = select(
        func.count().filter(calls.c.state == "answered"),
        func.count().filter(calls.c.plain),
        func.count().filter(calls.c.reason == TOO_LONG),
    )
    faults = select(calls.c.key, calls.c.reason).where(ours, calls.c.state == "bad").order_by(calls.c.started)
    with database.read() as connection:
        answered, plain, cut_offs = connection.execute(counts.where(ours)).one()
        bad = connection.execute(faults).all()
    own = [row.reason for row in bad if row.key == request.key]
    return TaskHistory(
        answered=answered,
        bad=len(bad),
        plain=bool(plain),
        faults=own,
        last_fault=bad[-1].reason if bad else None,
        cut_offs=cut_offs,
    )


def job_usage(database: Database, job: str) -> Usage:
    """Return all that the job has spent, in every run."""
    sums = [func.coalesce(func.sum(calls.c[name]), 0) for name in _USAGE_COLUMNS]
    query = select(func.count(), func.count(calls.c.cost_usd), *sums)
    with database.read() as connection:
        row = connection.execute(query.where(calls.c.job == job, calls.c.state != "owed")).one()
    made, with_price, *tokens, cost = row
    read, written, cache_read, cache_write = map(int, tokens)
    return Usage(made, read, written, cache_read, cache_write, float(cost) if with_price == made else None)


def task_usage(database: Database, key: str) -> Usage:
    """Return what the calls for one task have cost, leaving out the counts of cached tokens."""
    query = select(calls.c.input_tokens, calls.c.output_tokens, calls.c.cost_usd).where(calls.c.key == key)
    total = Usage()
    with database.read() as connection:
        for read, written, cost in connection.execute(query):
            total += Usage(calls=1, input_tokens=read, output_tokens=written, cost_usd=cost)
    return total


def saved_answers(database: Database, store: str, keys: Collection[str]) -> dict[str, str]:
    """Return the store's answers for those of the keys that have one."""
    found: dict[str, str] = {}
    wanted = list(keys)
    query = select(answers.c.key, answers.c.answer).where(answers.c.store == store)
    with database.read() as connection:
        for start in range(0, len(wanted), 500):
            rows = connection.execute(query.where(answers.c.key.in_(wanted[start : start + 500])))
            found.update((row.key, row.answer) for row in rows)
    return found


def erase_answers(database: Database, store: str, job: str | None = None) -> int:
    """Erase the answers and open tasks of a store, or of one of its jobs, and count them. Spend stays."""
    own_jobs = select(jobs.c.id).where(jobs.c.store == store)
    own_answers = delete(answers).where(answers.c.store == store)
    if job is not None:
        own_jobs = own_jobs.where(jobs.c.id == job)
        own_answers = own_answers.where(answers.c.key.in_(select(calls.c.key).where(calls.c.job == job)))
    own_calls = calls.c.job.in_(own_jobs)
    with database.write() as connection:
        erased = connection.execute(delete(calls).where(own_calls, calls.c.state == "owed")).rowcount
        erased += connection.execute(own_answers).rowcount
        connection.execute(update(calls).where(own_calls).values(key="", reason=None))
    return erased
