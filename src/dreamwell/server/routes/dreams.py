"""Dreams, as Anthropic's API has them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import AwareDatetime, Field
from sqlalchemy import tuple_

from dreamwell.errors import BadInput
from dreamwell.server import jobs
from dreamwell.server.jobs import DreamJob, columns
from dreamwell.server.keys import KeyRight
from dreamwell.server.middleware import ApiCall
from dreamwell.server.paging import Name, Page, between, moment, moment_or_none, page_of, place_of
from dreamwell.server.routes.parts import NO_NUL, Body, Error, Id, Limit, Routes
from dreamwell.tasks.ledger import job_usage

route = Routes("Dreams")

MAX_SESSIONS = 20_000
ApiStatus = Literal["pending", "running", "completed", "failed", "canceled"]
_Model = Annotated[str, Field(min_length=1, max_length=256, pattern=NO_NUL, examples=[jobs.RULES])]


class StoreInput(Body):
    type: Literal["memory_store"]
    memory_store_id: Id


class SessionsInput(Body):
    type: Literal["sessions"]
    session_ids: Annotated[list[Id], Field(min_length=1, max_length=MAX_SESSIONS)]


class ModelChoice(Body):
    id: _Model
    speed: Literal["standard"] | None = None


class CreateNew(Body):
    type: Literal["create_new"]


class UpdateExisting(Body):
    type: Literal["update_existing"]
    memory_store_id: Id


class NewDream(Body):
    inputs: Annotated[
        list[Annotated[StoreInput | SessionsInput, Field(discriminator="type")]], Field(max_length=2)
    ]
    model: _Model | ModelChoice
    instructions: Annotated[str, Field(min_length=1, max_length=4096, pattern=NO_NUL)] | None = None
    output_behavior: Annotated[CreateNew | UpdateExisting, Field(discriminator="type")] | None = None


@dataclass(frozen=True)
class Usage:
    input_tokens: int
    output_tokens: int
    cache_creation_input_tokens: int
    cache_read_input_tokens: int


@dataclass(frozen=True)
class Dream:
    type: Literal["dream"]
    id: str
    status: ApiStatus
    inputs: list[dict[str, Any]]
    outputs: list[dict[str, str]]
    model: dict[str, str]
    instructions: str | None
    output_behavior: dict[str, str]
    session_id: None
    error: Error | None
    created_at: datetime
    ended_at: datetime | None
    archived_at: datetime | None
    usage: Usage


@route("POST", "/v1/dreams")
def create_dream(call: ApiCall, body: NewDream) -> Dream:
    stores = [each.memory_store_id for each in body.inputs if isinstance(each, StoreInput)]
    sessions = [each.session_ids for each in body.inputs if isinstance(each, SessionsInput)]
    if not (stores and sessions):
        raise BadInput("inputs: give exactly one `memory_store` and one `sessions`")
    target = (
        body.output_behavior.memory_store_id if isinstance(body.output_behavior, UpdateExisting) else None
    )
    if target not in (None, stores[0]):
        raise BadInput("output_behavior: `update_existing` must name the input store")
    call.need(stores[0], *_rights(bool(target)))
    model = body.model if isinstance(body.model, str) else body.model.id
    job = jobs.request_dream(
        call.database, call.key, stores[0], sessions[0], model, body.instructions, bool(target)
    )
    call.target = job.id
    return _shown(call, job)


@route("GET", "/v1/dreams")
def list_dreams(
    call: ApiCall,
    statuses: Annotated[list[ApiStatus] | None, Query(alias="statuses[]")] = None,
    after: Annotated[AwareDatetime | None, Query(alias="created_at[gt]")] = None,
    before: Annotated[AwareDatetime | None, Query(alias="created_at[lt]")] = None,
    include_archived: bool = False,
    limit: Limit = 20,
    page: str | None = None,
) -> Page[Dream]:
    """Those over stores that the key may read, newest first."""
    conditions = [
        call.key.reaches("read", columns.store),
        *between(columns.created, after, before, inclusive=False),
    ]
    if statuses:
        conditions.append(columns.status.in_({*statuses, *(["accepting"] if "running" in statuses else [])}))
    if not include_archived:
        conditions.append(columns.archived.is_(None))
    if place := place_of(page, tuple[float, Name]):
        conditions.append(tuple_(columns.created, columns.id) < place)
    found = jobs.list_jobs(call.database, *conditions, limit=limit + 1)
    return page_of(found, limit, lambda job: _shown(call, job), lambda job: (job.created, job.id))


@route("GET", "/v1/dreams/{id}")
def read_dream(call: ApiCall, id: str) -> Dream:
    return _shown(call, _job(call, id))


@route("POST", "/v1/dreams/{id}/cancel")
def cancel_dream(call: ApiCall, id: str) -> Dream:
    return _shown(call, jobs.cancel_job(call.database, _job(call, id, changing=True).id))


@route("POST", "/v1/dreams/{id}/archive")
def archive_dream(call: ApiCall, id: str) -> Dream:
    return _shown(call, jobs.archive_job(call.database, _job(call, id, changing=True).id))


def _rights(in_place: bool) -> tuple[KeyRight, ...]:
    """A dream files sessions in its store and spends its budget, which an agent's key must not do."""
    return ("write", "upload", "review") if in_place else ("write", "upload")


def _job(call: ApiCall, id: str, changing: bool = False) -> DreamJob:
    job = jobs.get_job(call.database, id, call.key.reaches("read", columns.store))
    call.need(job.store, "review" if changing and job.key != call.key.id else "read")
    return job


def _shown(call: ApiCall, job: DreamJob) -> Dream:
    used = job_usage(call.database, job.id)
    cached = used.cache_write_tokens, used.cache_read_tokens
    store = {"type": "memory_store", "memory_store_id": job.store}
    return Dream(
        "dream",
        job.id,
        "running" if job.status == "accepting" else job.status,
        [store, {"type": "sessions", "session_ids": job.session_ids}],
        [store | {"memory_store_id": job.output}] if job.output else [],
        {"id": job.model, "speed": "standard"},
        job.instructions,
        store | {"type": "update_existing"} if job.in_place else {"type": "create_new"},
        None,
        Error(job.error_type, job.error or "its store has been erased") if job.error_type else None,
        moment(job.created),
        moment_or_none(job.ended),
        moment_or_none(job.archived),
        Usage(used.input_tokens - sum(cached), used.output_tokens, *cached),
    )
