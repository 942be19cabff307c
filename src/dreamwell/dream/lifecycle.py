"""The states of a dream, which a wiki's build shares.

It starts as `running`, and ends in one of these. All but the first can be resumed.

- `completed`: all of the work is done.
- `partial`: some tasks went unanswered, and the report holds what the others gave.
- `waiting`: an agent owes answers.
- `canceled`: Ctrl-C came while the model was at work.
- `failed`: an error ended it, and is its one remark.
"""

import secrets
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from sqlalchemy import select

from dreamwell.database.connection import Database
from dreamwell.database.schema.wiki import wiki_builds
from dreamwell.dream.journal import PREFIX, save_dream, short_id
from dreamwell.dream.report import Dream, Inputs, Options
from dreamwell.errors import BadInput
from dreamwell.tasks.task import Waiting

if TYPE_CHECKING:
    from dreamwell.tasks.asker import Asker

Result = TypeVar("Result")


def new_dream(store_id: str, options: Options, inputs: Inputs, output: str | None = None) -> Dream:
    """Return a running dream with a new id. It is not stored yet."""
    return Dream(
        id=PREFIX + secrets.token_hex(12),
        store=store_id,
        status="running",
        created=time.time(),
        options=options,
        inputs=inputs,
        output=output,
    )


def reopen(dream: Dream, *, budget: float | None = None, instead: str) -> Dream:
    """Return the dream as it began, ready to be run again. A `budget` replaces the one that it had.

    Raises `BadInput`, with `instead` as advice, if any of its changes has been decided.
    """
    if any(change.decision != "open" for change in dream.changes):
        raise BadInput(f"some changes of dream {short_id(dream.id)} have been decided; {instead} instead")
    return Dream(
        id=dream.id,
        store=dream.store,
        status="running",
        created=dream.created,
        options=dream.options if budget is None else replace(dream.options, budget=budget),
        inputs=dream.inputs,
        output=dream.output,
    )


def carry_out(
    database: Database,
    dream: Dream,
    work: Callable[[], Dream],
    *,
    fingerprint: str = "",
    resumable: bool = True,
) -> Dream:
    """Do a dream's work, and store and return the report that it gives.

    A `resumable` dream is also stored before the work starts, and as `failed` if the work raises. Any other
    leaves nothing behind unless it gets to the end.
    """
    if resumable:
        save_dream(database, dream, fingerprint)
    try:
        report = work()
    except Exception as error:
        if resumable:
            _save_failure(database, dream, error)
        raise
    if report.status == "running":
        report = replace(report, status="completed")
    save_dream(database, report, fingerprint)
    return report


def ask_model(dream: Dream, asker: "Asker", work: Callable[[], Result]) -> tuple[Dream, Result | None]:
    """Do the part of the work that asks a model. Returns the dream with its usage, and the work's result.

    The dream is still `running` if every task was answered. There is no result if it is `waiting` or
    `canceled`.
    """
    try:
        result = work()
    except Waiting:
        return replace(dream, status="waiting", usage=asker.usage), None
    except KeyboardInterrupt:
        return replace(dream, status="canceled", usage=asker.usage), None
    if asker.problems:
        dream = replace(dream, status="partial", remarks=tuple(map(not_done, asker.problems)))
    return replace(dream, usage=asker.usage), result


def not_done(reason: str) -> str:
    """Return the remark that tells of tasks which went unanswered."""
    return f"Not done: {reason}"


def is_build(database: Database, dream_id: str) -> bool:
    """Whether a stored dream is a wiki's build, which only `wiki.build` can resume."""
    with database.read() as connection:
        return bool(connection.scalar(select(wiki_builds.c.dream).where(wiki_builds.c.dream == dream_id)))


def _save_failure(database: Database, dream: Dream, error: Exception) -> None:
    # A dream by rules alone need not wait for the back ends to be imported.
    from dreamwell.tasks.ledger import job_usage

    usage = job_usage(database, dream.id)
    save_dream(database, replace(dream, status="failed", usage=usage, remarks=(str(error),)))
