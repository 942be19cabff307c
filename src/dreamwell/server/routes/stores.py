"""Memory stores, and our own policy for each."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field
from sqlalchemy import tuple_

from dreamwell.app.forgetting import forget_everything
from dreamwell.database.schema.server import store_details
from dreamwell.database.schema.stores import stores
from dreamwell.server import store_records
from dreamwell.server.middleware import ApiCall
from dreamwell.server.paging import Name, Page, between, moment, moment_or_none, page_of, place_of
from dreamwell.server.routes.parts import NO_NUL, STORE, Body, Limit, Routes, Since, Until
from dreamwell.server.store_records import Accept, Served

route = Routes("Stores")

_Name = Annotated[str, Field(min_length=1, max_length=255, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]
_Description = Annotated[str, Field(max_length=1024, pattern=NO_NUL)]
_Label = Annotated[str, Field(min_length=1, max_length=64)]
_Value = Annotated[str, Field(max_length=512)]


class NewStore(Body):
    name: _Name
    description: _Description = ""
    metadata: dict[_Label, _Value] = Field({}, max_length=store_records.MAX_METADATA)


class StoreUpdate(Body):
    name: _Name | None = None
    description: _Description | None = None
    metadata: dict[_Label, _Value | None] | None = None


class Policy(Body):
    """In an update, what is left out stays as it is."""

    accept: Accept = "none"
    budget_usd: Annotated[float, Field(ge=0, le=1e9)] | None = None
    retention_days: Annotated[float, Field(gt=0, le=1e9)] | None = None
    untrusted: bool = False


@dataclass(frozen=True)
class MemoryStore:
    type: Literal["memory_store"]
    id: str
    name: str
    description: str
    metadata: dict[str, str]
    created_at: datetime
    updated_at: datetime
    archived_at: datetime | None
    erasures: int
    """Rises with each erasure, which tells a copy to drop its own history."""


@dataclass(frozen=True)
class DeletedStore:
    type: Literal["memory_store_deleted"]
    id: str
    deleted_copies: list[str]
    remaining_copies: list[str]
    """The stores that dreams made from it, which still hold its notes and some of its sessions."""


@dataclass(frozen=True)
class StorePolicy:
    accept: Accept
    budget_usd: float | None
    retention_days: float | None
    untrusted: bool


@route("POST", "/v1/memory_stores")
def create_store(call: ApiCall, body: NewStore) -> MemoryStore:
    call.need_admin()
    served = store_records.create_served(call.database, body.name, body.description, body.metadata)
    call.need(served.store.id)
    return _shown(served)


@route("GET", "/v1/memory_stores")
def list_stores(
    call: ApiCall,
    since: Since = None,
    until: Until = None,
    include_archived: bool = False,
    limit: Limit = 20,
    page: str | None = None,
) -> Page[MemoryStore]:
    """Those that the key may read, newest first."""
    conditions = [
        store_records.LISTED,
        call.key.reaches("read", stores.c.id),
        *between(stores.c.created, since, until),
    ]
    if not include_archived:
        conditions.append(store_details.c.archived.is_(None))
    if place := place_of(page, tuple[float, Name]):
        conditions.append(tuple_(stores.c.created, stores.c.id) < place)
    found = store_records.list_served(call.database, *conditions, limit=limit + 1)
    return page_of(found, limit, _shown, lambda served: (served.created, served.store.id))


@route("GET", STORE)
def read_store(call: ApiCall, store: str) -> MemoryStore:
    call.need(store, "read")
    return _shown(store_records.get_served(call.database, store))


@route("POST", STORE)
def update_store(call: ApiCall, store: str, body: StoreUpdate) -> MemoryStore:
    call.need_admin(store)
    return _shown(
        store_records.update_served(call.database, store, body.name, body.description, body.metadata or {})
    )


@route("DELETE", STORE)
def delete_store(call: ApiCall, store: str, with_copies: bool = False) -> DeletedStore:
    """Erases its notes, versions, sessions and dreams' reports.

    `with_copies` also deletes the stores that dreams made from it, and from those.
    """
    call.need_admin(store)
    call.erases = True
    served = store_records.get_served(call.database, store)
    # The copies go first, so that a request that was cut short can be repeated.
    deleted = _delete_copies(call, store) if with_copies else []
    forget_everything(call.database, served.store, drop=True)
    if with_copies:
        # A dream may have ended meanwhile.
        deleted += _delete_copies(call, store)
    remaining = [copy.id for copy in store_records.descendants(call.database, store)]
    return DeletedStore("memory_store_deleted", store, deleted_copies=deleted, remaining_copies=remaining)


@route("POST", f"{STORE}/archive")
def archive_store(call: ApiCall, store: str) -> MemoryStore:
    call.need_admin(store)
    return _shown(store_records.archive_served(call.database, store))


@route("GET", f"{STORE}/policy")
def read_policy(call: ApiCall, store: str) -> StorePolicy:
    call.need(store, "read")
    return _policy(store_records.get_served(call.database, store))


@route("POST", f"{STORE}/policy")
def update_policy(call: ApiCall, store: str, body: Policy) -> StorePolicy:
    call.need_admin(store)
    return _policy(store_records.set_policy(call.database, store, **body.model_dump(exclude_unset=True)))


def _delete_copies(call: ApiCall, store: str) -> list[str]:
    """Delete the stores that dreams made from this one, each with an audit entry. Returns their ids."""
    copies = store_records.descendants(call.database, store)
    for copy in copies:
        call.need_admin(copy.id)
        forget_everything(call.database, copy, drop=True)
    return [copy.id for copy in copies]


def _policy(served: Served) -> StorePolicy:
    return StorePolicy(served.accept, served.budget_usd, served.retention_days, served.store.untrusted)


def _shown(served: Served) -> MemoryStore:
    store = served.store
    times = moment(served.created), moment(served.updated), moment_or_none(served.archived)
    return MemoryStore(
        "memory_store", store.id, store.name, served.description, served.metadata, *times, store.erasures
    )
