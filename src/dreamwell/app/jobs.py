"""Going on with a job (a dream, a wiki's build or an evaluation), and the tasks that wait for an agent."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import msgspec
from sqlalchemy import select

from dreamwell.app.dreaming import choose_options, resume_dream, start_dream
from dreamwell.database.connection import Database
from dreamwell.database.schema.dreams import dreams
from dreamwell.database.schema.tasks import calls, jobs, queue
from dreamwell.dream.journal import list_dreams, load_dream
from dreamwell.dream.report import Dream, Runner
from dreamwell.dream.sources import Sources
from dreamwell.errors import NotFound
from dreamwell.evaluation import homes
from dreamwell.notes.catalog import Store
from dreamwell.progress import Progress
from dreamwell.redaction import redact
from dreamwell.settings import load_settings
from dreamwell.tasks import agent
from dreamwell.tasks.agent import LEASE_SECONDS, OpenTask, open_tasks
from dreamwell.tasks.backends import AGENT
from dreamwell.text import squeeze

if TYPE_CHECKING:
    from dreamwell.evaluation.report import Report
    from dreamwell.wiki.build import Build

__all__ = [
    "LEASE_SECONDS",
    "Handout",
    "OpenTask",
    "SavedAnswer",
    "answer_dream_task",
    "answer_task",
    "dream_with_agent",
    "find_dream_task",
    "give_up_tasks",
    "next_tasks",
    "open_tasks",
    "resume_job",
    "tasks_or_result",
    "waiting_jobs",
]


@dataclass(frozen=True)
class Handout:
    """What an agent gets when it asks for tasks."""

    tasks: list[OpenTask]
    taken: list[str] = field(default_factory=list)
    """If no task was free: the ids of those that agents are at work on."""


@dataclass(frozen=True)
class SavedAnswer:
    job: str
    """The id to resume."""
    still_open: int
    """How many of that job's tasks have no answer yet."""


def resume_job(
    database: Database, id: str, *, budget: float | None, progress: Progress
) -> "Dream | Build | Report":
    """Go on with the dream, wiki or evaluation that has this id. A new `budget` counts what is spent."""
    # Each kind takes long to import, and only one is needed.
    if id.startswith(homes.PREFIX):
        from dreamwell.app.evaluating import resume_evaluation

        return resume_evaluation(database.home, id, budget, progress)

    from dreamwell.dream.lifecycle import is_build

    dream = load_dream(database, id)
    if dream.status != "completed" and is_build(database, dream.id):
        from dreamwell.app.wikis import resume_wiki

        return resume_wiki(database, dream, budget=budget, progress=progress)
    return resume_dream(database, dream.id, Runner(progress), budget=budget)


def next_tasks(database: Database, count: int = 1, *, again: bool = False) -> Handout:
    """Hand out up to `count` free tasks. Those of evaluations, which have their own databases, come last.

    With `again`, if every task is taken, the one that was taken first is handed out again.
    """
    sources = [database, *homes.waiting_homes(database.home)]
    taken = []
    for source in sources:
        if tasks := agent.next_task(source, count=count, again=False):
            return Handout(tasks)
        taken += agent.open_task_ids(source)
    if again:
        for source in sources:
            if tasks := agent.next_task(source):
                return Handout(tasks, taken)
    return Handout([], taken)


def waiting_jobs(database: Database) -> list[str]:
    """Return the ids of the dreams, wikis and evaluations that stopped for an agent's answers."""
    waiting = [entry.id for entry in list_dreams(database) if entry.status == "waiting"]
    return waiting + [evaluation.home.name for evaluation in homes.waiting_homes(database.home)]


def answer_task(database: Database, task_id: str, text: str) -> SavedAnswer:
    """Save the answer to any task. Raises `BadInput` if it does not fit the task's schema."""
    for evaluation in homes.waiting_homes(database.home):
        try:
            agent.answer_task(evaluation, task_id, text)
        except NotFound:
            continue
        # An evaluation's dreams are resumed with it.
        return SavedAnswer(job=evaluation.home.name, still_open=open_tasks(evaluation))
    job = agent.answer_task(database, task_id, text)
    return SavedAnswer(job=job, still_open=open_tasks(database, job))


def dream_with_agent(
    database: Database,
    store: Store,
    *,
    focus: str,
    gather: Callable[[], Sources] | None = None,
    count: int = 1,
) -> Handout | Dream:
    """Start a dream whose model is the calling agent, or go on with the one that is waiting for it.

    Returns up to `count` of its tasks, or the dream once no answer is owed. A new dream reads what `gather`
    returns, or else the store as it is.
    """
    focus = redact(focus, load_settings(database.home).redact)
    if waiting := _waiting_for_agent(database, store, focus):
        return tasks_or_result(database, waiting.id, count)
    options = choose_options(database, model=AGENT, focus=focus)
    sources = gather() if gather else Sources(store)
    dream = start_dream(database, sources, options, Runner()).dream
    if dream.status == "waiting":
        return tasks_or_result(database, dream.id, count)
    return dream


def answer_dream_task(database: Database, store: Store, task_id: str, text: str) -> SavedAnswer:
    """Save the answer to a task of this store's dreams."""
    find_dream_task(database, store, task_id)
    job = agent.answer_task(database, task_id, text)
    return SavedAnswer(job=job, still_open=open_tasks(database, job))


def give_up_tasks(database: Database, dream_id: str, reasons: Mapping[str, str]) -> None:
    """Close these tasks of a dream, by id. It will end as `partial`, with the reasons among its remarks."""
    patterns = load_settings(database.home).redact
    cleaned = {id: squeeze(redact(reason, patterns)) or "no reason given" for id, reason in reasons.items()}
    agent.give_up(database, dream_id, cleaned)


def tasks_or_result(
    database: Database, dream_id: str, count: int = 1, *, write_folder: bool = True
) -> Handout | Dream:
    """Hand out up to `count` of a dream's free tasks. When no answer is owed, resume it first."""
    while True:
        if tasks := agent.next_task(database, dream_id, count, again=False):
            return Handout(tasks)
        if taken := agent.open_task_ids(database, dream_id):
            return Handout([], taken)
        dream = resume_dream(database, dream_id, Runner(), write_folder=write_folder)
        if dream.status != "waiting" or not open_tasks(database, dream_id):
            agent.allow_new_tries(database, dream_id)
            return dream


def find_dream_task(database: Database, store: Store, task_id: str) -> OpenTask | None:
    """Return a task of this store's dreams, or None if it has been answered.

    Raises `NotFound` for any other task, so that nobody learns of another store's.
    """
    own_dreams = select(dreams.c.id).where(dreams.c.store == store.id)
    query = (
        select(calls.c.job, queue.c.prompt, queue.c.schema)
        .select_from(calls.join(jobs).outerjoin(queue))
        .where(calls.c.id == task_id, jobs.c.store == store.id, calls.c.job.in_(own_dreams))
    )
    with database.read() as connection:
        row = connection.execute(query).first()
    if row is None:
        raise NotFound(f"there is no task {task_id}; memory_dream gives the next one")
    if row.prompt is None:
        return None
    return OpenTask(id=task_id, prompt=row.prompt, schema=msgspec.json.decode(row.schema), job=row.job)


def _waiting_for_agent(database: Database, store: Store, focus: str) -> Dream | None:
    """Return the store's last dream, if it is under way with the agent and has no other focus."""
    entries = list_dreams(database, store.id, limit=1)
    if not entries or entries[0].status not in ("waiting", "running"):
        return None
    dream = load_dream(database, entries[0].id)
    # Resuming a dream that has any other model would spend the user's money.
    if dream.options.model == AGENT and focus in ("", dream.options.focus):
        return dream
    return None
