"""Dreams, as Anthropic's API has them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import AwareDatetime, Field

from dreamwell.app.models import RULES
from dreamwell.errors import BadInput
from dreamwell.server import jobs
from dreamwell.server.jobs import DreamJob
from dreamwell.server.keys import KeyRight
from dreamwell.server.middleware import ApiCall
from dreamwell.server.paging import Name, Page, moment, moment_or_none, page_of, place_of
from dreamwell.server.routes.parts import NO_NUL, Body, Error, Id, Limit, Routes
from dreamwell.tasks.ledger import job_usage

route = Routes("Dreams")

MAX_SESSIONS = 20_000
ApiStatus = Literal["pending", "running", "completed", "failed", "canceled"]
_Model = Annotated[str, Field(min_length=1, max_length=256, pattern=NO_NUL, examples=[RULES])]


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
    stores = [given.memory_store_id for given in body.inputs if isinstance(given, StoreInput)]
    sessions = [given.session_ids for given in body.inputs if isinstance(given, SessionsInput)]
    if not (stores and sessions):
        raise BadInput("inputs: give exactly one `memory_store` and one `sessions`")
    store, output = stores[0], body.output_behavior
    if isinstance(output, UpdateExisting) and output.memory_store_id != store:
        raise BadInput("output_behavior: `update_existing` must name the input store")
    in_place = isinstance(output, UpdateExisting)
    call.need(store, *_rights_to_dream(in_place))
    job = jobs.request_dream(
        call.database,
        call.key,
        store=store,
        session_ids=sessions[0],
        model=body.model if isinstance(body.model, str) else body.model.id,
        instructions=body.instructions,
        in_place=in_place,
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
    found = jobs.list_readable_jobs(
        call.database,
        call.key,
        statuses=statuses or (),
        created_after=after,
        created_before=before,
        include_archived=include_archived,
        older_than=place_of(page, tuple[float, Name]),
        limit=limit + 1,
    )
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


def _rights_to_dream(in_place: bool) -> tuple[KeyRight, ...]:
    """Return the rights that a dream takes. It files sessions and spends money, which an agent must not."""
    return ("write", "upload", "review") if in_place else ("write", "upload")


def _job(call: ApiCall, id: str, *, changing: bool = False) -> DreamJob:
    """Return a job that the caller may read. Changing another key's job takes the right to review."""
    job = jobs.get_readable_job(call.database, call.key, id)
    call.need(job.store, "review" if changing and job.key != call.key.id else "read")
    return job


def _shown(call: ApiCall, job: DreamJob) -> Dream:
    store = {"type": "memory_store", "memory_store_id": job.store}
    outputs = []
    if job.output:
        outputs.append({"type": "memory_store", "memory_store_id": job.output})
    output_behavior = {"type": "create_new"}
    if job.in_place:
        output_behavior = {"type": "update_existing", "memory_store_id": job.store}
    error = None
    if job.error_type:
        error = Error(job.error_type, job.error or "its store has been erased")
    return Dream(
        type="dream",
        id=job.id,
        status="running" if job.status == "accepting" else job.status,
        inputs=[store, {"type": "sessions", "session_ids": job.session_ids}],
        outputs=outputs,
        model={"id": job.model, "speed": "standard"},
        instructions=job.instructions,
        output_behavior=output_behavior,
        session_id=None,
        error=error,
        created_at=moment(job.created),
        ended_at=moment_or_none(job.ended),
        archived_at=moment_or_none(job.archived),
        usage=_usage(call, job),
    )


def _usage(call: ApiCall, job: DreamJob) -> Usage:
    used = job_usage(call.database, job.id)
    return Usage(
        input_tokens=used.input_tokens - used.cache_write_tokens - used.cache_read_tokens,
        output_tokens=used.output_tokens,
        cache_creation_input_tokens=used.cache_write_tokens,
        cache_read_input_tokens=used.cache_read_tokens,
    )
