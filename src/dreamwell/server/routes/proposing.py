"""Dreams over a whole store that only propose, as `Memory.dream` and `Memory.promote` ask for them."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import msgspec
from pydantic import Field

from dreamwell.app import jobs as agent_jobs
from dreamwell.app.dreaming import choose_options
from dreamwell.app.unattended import begin_dream
from dreamwell.app.writing import promote_claims
from dreamwell.dream.journal import list_dreams, load_dream
from dreamwell.dream.report import Dream
from dreamwell.dream.sources import Sources
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import Store
from dreamwell.recall.layers import shared_of
from dreamwell.server import jobs
from dreamwell.server.middleware import ApiCall
from dreamwell.server.routes.parts import NO_NUL, STORE, Body, Id, Routes
from dreamwell.server.store_records import get_served
from dreamwell.settings import load_settings
from dreamwell.tasks.backends import AGENT

route = Routes("Dreams")

_TASKS_AT_ONCE = 8


class NewProposals(Body):
    model: Annotated[str, Field(min_length=1, max_length=256, pattern=NO_NUL)] | None = None
    focus: Annotated[str, Field(max_length=4096, pattern=NO_NUL)] = ""
    budget: Annotated[float, Field(ge=0, le=1e9)] | None = None


class Answer(Body):
    task: Id
    text: str


class TaskGivenUp(Body):
    task: Id
    reason: Annotated[str, Field(max_length=2000, pattern=NO_NUL)]


class Answers(Body):
    answers: list[Answer] = Field([], max_length=_TASKS_AT_ONCE)
    failures: list[TaskGivenUp] = Field([], max_length=_TASKS_AT_ONCE)
    """The tasks that will get no answer. The dream goes on without them, and ends as `partial`."""


class Claims(Body):
    claims: Annotated[list[Id], Field(max_length=1000)]


@dataclass(frozen=True)
class Task:
    id: str
    prompt: str
    answer_schema: dict[str, Any]


@dataclass(frozen=True)
class Proposing:
    """With neither tasks, a report nor an error, the dream is still at work."""

    dream_id: str
    tasks: list[Task] = field(default_factory=list)
    report: dict[str, Any] | None = None
    """As it is stored, for the Python client. Other programs should read `/v1/dreams/ID/changes`."""
    error: str | None = None


@route("POST", f"{STORE}/dreams")
def start_proposing(call: ApiCall, store: str, body: NewProposals) -> Proposing:
    """Dreams over all of the store's sessions, and changes nothing.

    With the model `agent`, the caller answers the tasks. With none, it is that of the server's own dreams.
    """
    call.need(store, "write", "upload")
    served = get_served(call.database, store)
    served.check_open()
    if body.model == AGENT:
        call.target = dream_id = jobs.new_dream_id()
        options = choose_options(call.database, model=AGENT, focus=body.focus, budget=body.budget)
        begin_dream(call.database, dream_id, Sources(served.store), options)
        return _next_tasks(call, dream_id)
    job = jobs.request_dream(
        call.database,
        call.key,
        store=store,
        session_ids=[],
        model=body.model or load_settings(call.database.home).server.model,
        instructions=body.focus or None,
        in_place=False,
        budget=body.budget,
    )
    call.target = job.id
    return Proposing(job.id)


@route("POST", f"{STORE}/dreams/{{id}}")
def go_on_proposing(call: ApiCall, store: str, id: str, body: Answers) -> Proposing:
    """Takes the answers to a dream's tasks, if it had any, and says where it stands."""
    call.need(store, "write", "upload")
    if found := jobs.list_jobs(call.database, jobs.columns.id == id, jobs.columns.store == store):
        return _state_of_job(call, found[0])
    served = get_served(call.database, store)
    dream = _own_dream(call, served.store, id)
    # Going on with any other model would spend the server's money.
    if dream.status != "waiting" or dream.options.model != AGENT:
        return _reported(dream)
    for answer in body.answers:
        agent_jobs.answer_dream_task(call.database, served.store, answer.task, answer.text)
    if body.failures:
        agent_jobs.give_up_tasks(
            call.database, id, {failure.task: failure.reason for failure in body.failures}
        )
    return _next_tasks(call, id)


@route("POST", f"{STORE}/promote")
def promote(call: ApiCall, store: str, body: Claims) -> Proposing:
    """Proposes claims, each an id or `PATH:LINE`, as a dream over the store's shared store."""
    call.need(store, "review")
    served = get_served(call.database, store)
    shared = shared_of(call.database, served.store)
    if shared is None:
        raise BadInput(f"{served.store.name} has no shared store")
    call.need(shared.id, "write")
    return _reported(promote_claims(call.database, served.store, body.claims))


def _own_dream(call: ApiCall, store: Store, id: str) -> Dream:
    if not any(entry.id == id for entry in list_dreams(call.database, store.id)):
        raise NotFound(f"{store.name} has no dream {id}")
    return load_dream(call.database, id)


def _state_of_job(call: ApiCall, job: jobs.DreamJob) -> Proposing:
    if job.status in jobs.IN_PROGRESS:
        return Proposing(job.id)
    # A model that failed leaves a report of what was found without it.
    if job.status == "completed" or job.error_type == "model_error":
        return _reported(load_dream(call.database, job.id))
    return Proposing(job.id, error=job.error or f"it has {job.status}")


def _next_tasks(call: ApiCall, dream_id: str) -> Proposing:
    state = agent_jobs.tasks_or_result(call.database, dream_id, _TASKS_AT_ONCE, write_folder=False)
    if isinstance(state, Dream):
        return _reported(state)
    return Proposing(dream_id, tasks=[Task(task.id, task.prompt, task.schema) for task in state.tasks])


def _reported(dream: Dream) -> Proposing:
    return Proposing(dream.id, report=msgspec.to_builtins(replace(dream, output=None)))
