"""Erasing from what was asked of models and what they answered. An answer was paid for, so few go."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import msgspec
from sqlalchemy import delete, select, update

from dreamwell.database.connection import Database
from dreamwell.database.schema.tasks import answers, calls, jobs, queue
from dreamwell.dream.forgetting.reports import Cleaner


@dataclass(frozen=True)
class ModelWork:
    """What goes from a store's ledger. Spend always stays."""

    stopped_jobs: frozenset[str]
    """They read what goes, so none of their tasks stays open, and no reply on its way is saved."""
    tasks: tuple[str, ...]
    answers: tuple[str, ...]
    calls: tuple[str, ...]
    """Those that lose their key and their fault."""


def find_model_work(
    database: Database, store_id: str, cleaner: Cleaner, exposed: Collection[str], others: Collection[str]
) -> ModelWork:
    """`exposed` are the store's dreams that read what goes, and `others` are those that did not.

    An answer goes if it holds a named text. A session can be retold in any words, so when one goes, an
    answer stays only if it was given to a dream that never read it.
    """
    query = select(calls, queue.c.prompt).select_from(calls.join(jobs).outerjoin(queue))
    with database.read() as connection:
        made = connection.execute(query.where(jobs.c.store == store_id).order_by(calls.c.id)).all()
        saved = connection.execute(select(answers).where(answers.c.store == store_id)).all()
    stopped = set(exposed)
    asked_by = defaultdict(set)
    for call in made:
        asked_by[call.key].add(call.job)
        if call.prompt and not cleaner.is_clean(call.prompt):
            stopped.add(call.job)
    is_retellable = not cleaner.eraser.texts and bool(exposed or cleaner.eraser.events_in(store_id))
    doomed = set()
    for row in saved:
        may_retell = is_retellable and asked_by[row.key].isdisjoint(others)
        if may_retell or not _is_clean_answer(row.answer, cleaner):
            doomed.add(row.key)
    tasks, blanked = [], []
    for call in made:
        is_unanswered = call.key and call.state != "answered" and call.job in stopped
        if is_unanswered and call.state == "owed":
            tasks.append(call.id)
        elif is_unanswered or call.key in doomed or not cleaner.is_clean(call.reason):
            blanked.append(call.id)
    return ModelWork(frozenset(stopped), tuple(tasks), tuple(sorted(doomed)), tuple(blanked))


def erase_model_work(database: Database, store_id: str, work: ModelWork) -> None:
    with database.write() as connection:
        for task in work.tasks:
            connection.execute(delete(calls).where(calls.c.id == task))
        for call in work.calls:
            connection.execute(update(calls).where(calls.c.id == call).values(key="", reason=None))
        for key in work.answers:
            connection.execute(delete(answers).where(answers.c.store == store_id, answers.c.key == key))


def _is_clean_answer(answer: str, cleaner: Cleaner) -> bool:
    try:
        values = list(_values(msgspec.json.decode(answer)))
    except msgspec.DecodeError:
        return cleaner.is_clean(answer)
    for name, value in values:
        if not cleaner.is_clean(value):
            return False
        if name == "asked_as" and not cleaner.are_clean_search_words([value]):
            return False
        # A model reads a shortened session, so its quote may run across a cut.
        if name == "quote" and any(cleaner.eraser.spoils(piece, None, None) for piece in value.split("…")):
            return False
    return True


def _values(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    """Each string in decoded JSON, with the name of its field."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _values(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from _values(inner, name)
