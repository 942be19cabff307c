"""Memories, which are notes, and their versions."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from fastapi import Query
from pydantic import Field
from sqlalchemy import false

from dreamwell.app.writing import erase_version
from dreamwell.database.schema.notes import note_versions
from dreamwell.errors import BadInput
from dreamwell.notes.versions import Operation
from dreamwell.server import keys, memories
from dreamwell.server.memories import Held
from dreamwell.server.middleware import ApiCall
from dreamwell.server.paging import Name, Number, Page, between, moment, moment_or_none, page_of, place_of
from dreamwell.server.routes.parts import STORE, Body, Limit, Routes, Since, Until
from dreamwell.server.store_records import get_served

route = Routes("Memories")

View = Literal["basic", "full"]
_FULL_PAGE = 20
_HASH = "^[0-9a-f]{64}$"
_SERVICE = "svac_dreamwell"
"""The actor of whatever no key did: a policy's accept, `forget`, an edit to a file."""
_columns = note_versions.c


class NewMemory(Body):
    path: Annotated[str, Field(min_length=2, max_length=1024, examples=["/notes.md"])]
    content: str


class Precondition(Body):
    type: Literal["content_sha256"]
    content_sha256: Annotated[str, Field(pattern=_HASH)]


class MemoryUpdate(Body):
    path: Annotated[str, Field(min_length=2, max_length=1024)] | None = None
    content: str | None = None
    precondition: Precondition | None = None


@dataclass(frozen=True)
class Memory:
    type: Literal["memory"]
    id: str
    memory_store_id: str
    memory_version_id: str
    path: str
    content: str | None
    content_sha256: str
    content_size_bytes: int
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True)
class Prefix:
    type: Literal["memory_prefix"]
    path: str


@dataclass(frozen=True)
class DeletedMemory:
    type: Literal["memory_deleted"]
    id: str


@dataclass(frozen=True)
class MemoryVersion:
    type: Literal["memory_version"]
    id: str
    memory_id: str
    memory_store_id: str
    operation: Operation
    path: str | None
    content: str | None
    content_sha256: str | None
    content_size_bytes: int | None
    created_at: datetime
    created_by: dict[str, str]
    author: str
    """As `dreamwell history` gives it, which names the dream too."""
    redacted_at: datetime | None
    redacted_by: dict[str, str] | None


@route("GET", f"{STORE}/memories/{{id}}")
def read_memory(call: ApiCall, store: str, id: str, view: View = "full") -> Memory:
    call.need(store, "read")
    return _memory(store, memories.get_memory(call.database, store, id), view)


@route("POST", f"{STORE}/memories/{{id}}")
def update_memory(call: ApiCall, store: str, id: str, body: MemoryUpdate, view: View = "basic") -> Memory:
    call.need(store, "write")
    served = get_served(call.database, store)
    served.check_open()
    expected = body.precondition.content_sha256 if body.precondition else None
    held = memories.update_memory(
        call.database, served.store, id, body.path, body.content, expected, call.key.id
    )
    return _memory(store, held, view)


@route("DELETE", f"{STORE}/memories/{{id}}")
def delete_memory(
    call: ApiCall,
    store: str,
    id: str,
    expected_content_sha256: Annotated[str | None, Query(pattern=_HASH)] = None,
) -> DeletedMemory:
    call.need(store, "write")
    served = get_served(call.database, store)
    memories.delete_memory(call.database, served.store, id, expected_content_sha256, call.key.id)
    return DeletedMemory("memory_deleted", id)


@route("POST", f"{STORE}/memories")
def create_memory(call: ApiCall, store: str, body: NewMemory, view: View = "basic") -> Memory:
    call.need(store, "write")
    served = get_served(call.database, store)
    served.check_open()
    held = memories.create_memory(call.database, served.store, body.path, body.content, call.key.id)
    call.target = held.version.note
    return _memory(store, held, view)


@route("GET", f"{STORE}/memories")
def list_memories(
    call: ApiCall,
    store: str,
    path_prefix: str = "/",
    depth: Annotated[int, Query(ge=0, le=1)] = 0,
    view: View = "basic",
    limit: Limit = 20,
    page: str | None = None,
) -> Page[Memory | Prefix]:
    """In order of path."""
    call.need(store, "read")
    if not path_prefix.endswith("/"):
        raise BadInput("path_prefix: it must end with /")
    prefix = "" if path_prefix == "/" else memories.note_path(path_prefix[:-1]) + "/"
    limit, served = _capped(limit, view), get_served(call.database, store)
    after = place_of(page, Name) or ""
    found = memories.list_memories(
        call.database, served.store, prefix, after, limit + 1, rolled_up=depth == 1, full=view == "full"
    )
    return page_of(
        found,
        limit,
        lambda each: (
            Prefix("memory_prefix", f"/{each}") if isinstance(each, str) else _memory(store, each, view)
        ),
        lambda item: item if isinstance(item, str) else item.version.path,
    )


@route("GET", f"{STORE}/memory_versions")
def list_versions(
    call: ApiCall,
    store: str,
    memory_id: str | None = None,
    operation: Operation | None = None,
    session_id: str | None = None,
    api_key_id: str | None = None,
    service_account_id: str | None = None,
    since: Since = None,
    until: Until = None,
    view: View = "basic",
    limit: Limit = 20,
    page: str | None = None,
) -> Page[MemoryVersion]:
    """Newest first. No version is written by a session, so `session_id` matches none."""
    call.need(store, "read")
    get_served(call.database, store)
    by_key = _columns.author.contains(keys.PREFIX, autoescape=True)
    filters = [
        (memory_id, _columns.note == memory_id),
        (operation, _columns.operation == operation),
        (session_id, false()),
        (api_key_id, by_key & (" " + _columns.author).endswith(f" {api_key_id}", autoescape=True)),
        (service_account_id, ~by_key if service_account_id == _SERVICE else false()),
    ]
    conditions = [condition for given, condition in filters if given] + between(
        _columns.created, since, until
    )
    if number := place_of(page, Number):
        conditions.append(_columns.number < number)
    limit = _capped(limit, view)
    found = memories.list_versions(call.database, store, conditions, limit + 1, view == "full")
    return page_of(found, limit, lambda held: _version(store, held, view), lambda held: held.version.number)


@route("GET", f"{STORE}/memory_versions/{{id}}")
def read_version(call: ApiCall, store: str, id: str, view: View = "full") -> MemoryVersion:
    call.need(store, "read")
    return _version(store, memories.get_version(call.database, store, id), view)


@route("POST", f"{STORE}/memory_versions/{{id}}/redact")
def redact_version(call: ApiCall, store: str, id: str) -> MemoryVersion:
    call.need(store, "review")
    call.erases = True
    memories.get_version(call.database, store, id)
    version = erase_version(call.database, get_served(call.database, store).store, id, author=call.key.id)
    return _version(store, Held(version, version.created, None), "basic")


def _capped(limit: int, view: View) -> int:
    return min(limit, _FULL_PAGE) if view == "full" else limit


def _memory(store: str, held: Held, view: View) -> Memory:
    version = held.version
    return Memory(
        "memory",
        version.note,
        store,
        version.id,
        f"/{version.path}",
        held.text if view == "full" else None,
        version.hash or "",
        version.size,
        moment(held.born),
        moment(version.created),
    )


def _version(store: str, held: Held, view: View) -> MemoryVersion:
    version = held.version
    return MemoryVersion(
        "memory_version",
        version.id,
        version.note,
        store,
        version.operation,
        None if version.redacted else f"/{version.path}",
        held.text if view == "full" else None,
        version.hash,
        version.size if version.hash else None,
        moment(version.created),
        _actor(version.author),
        version.author,
        moment_or_none(version.redacted),
        _actor(version.redacted_by or "") if version.redacted else None,
    )


def _actor(author: str) -> dict[str, str]:
    last = author.rpartition(" ")[2]
    if last.startswith(keys.PREFIX):
        return {"type": "api_actor", "api_key_id": last}
    return {"type": "service_account_actor", "service_account_id": _SERVICE}
