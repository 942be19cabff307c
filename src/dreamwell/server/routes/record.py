"""The record behind the notes: uploading, searching, reading and erasing it, and who did so."""

from dataclasses import dataclass
from datetime import datetime
from operator import itemgetter
from typing import Annotated, Literal

from fastapi import Depends, Query
from pydantic import Field

from dreamwell.app import forgetting
from dreamwell.app.briefing import briefing_for
from dreamwell.app.forgetting import Receipt
from dreamwell.app.reading import read_session
from dreamwell.app.searching import SearchKind, scope_of_layers, search_memory
from dreamwell.database.schema.server import audit_log
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import Store
from dreamwell.recall.layers import layers_of
from dreamwell.search.hits import Hit
from dreamwell.server import transcripts
from dreamwell.server.audit import list_acts
from dreamwell.server.keys import Forbidden, find_key
from dreamwell.server.middleware import UPLOADS, ApiCall
from dreamwell.server.paging import Number, Page, moment, moment_or_none, page_of, place_of
from dreamwell.server.routes.parts import (
    NO_NUL,
    STORE,
    Body,
    Id,
    Limit,
    Moment,
    Routes,
    body_bytes,
    readable_layers,
)
from dreamwell.server.store_records import get_served, list_served, unfiled_id
from dreamwell.server.transcripts import Uploaded
from dreamwell.sessions.events import Origin

route = Routes("Sessions, search and erasure")


class Search(Body):
    query: Annotated[str, Field(min_length=1, max_length=2000)]
    within: SearchKind | None = None
    limit: Annotated[int, Field(ge=1, le=100)] = 10
    since: Moment | None = None
    until: Moment | None = None
    origin: str | list[str] | None = None
    failures: bool = False
    retired: bool = False
    at: Moment | None = None


class Forget(Body):
    """One of `text`, `session_id` and `everything`. Without a store, every store that the key may review."""

    text: Annotated[str, Field(min_length=1, max_length=100_000, pattern=NO_NUL)] | None = None
    session_id: Id | None = None
    everything: bool = False
    """All that the named store holds. It takes an admin key."""
    memory_store_id: Id | None = None
    preview: bool = False


@dataclass(frozen=True)
class Hits:
    hits: list[Hit]


@dataclass(frozen=True)
class Briefing:
    text: str


@dataclass(frozen=True)
class Event:
    session: str
    line: int
    kind: Literal["message", "call", "result"]
    origin: Origin
    text: str
    time: datetime | None


@dataclass(frozen=True)
class Receipts:
    erased: bool
    stores: dict[str, Receipt]
    """By id, those that held it and that the key may read."""
    other_stores: int
    unreached: list[str]
    """For an admin: where else it may remain, and what to do."""


@dataclass(frozen=True)
class AuditEntry:
    time: datetime
    api_key_id: str | None
    action: str
    memory_store_id: str | None
    target: str | None
    status: int


@route("POST", UPLOADS)
def upload_transcript(
    call: ApiCall,
    data: Annotated[bytes, Depends(body_bytes)],
    memory_store_id: str | None = None,
    name: Annotated[str | None, Query(max_length=200)] = None,
) -> Uploaded:
    """The body is a file's bytes. `name` is the session's id where the format has none."""
    store = memory_store_id or transcripts.default_store(call.database, call.key)
    call.need(store, "upload")
    uploaded = transcripts.upload(call.database, call.key, store, data, name)
    call.target = uploaded.id
    return uploaded


@route("POST", f"{STORE}/search")
def search_store(call: ApiCall, store: str, body: Search) -> Hits:
    """A POST, so that no proxy logs the query."""
    call.need(store, "read")
    scope = scope_of_layers(readable_layers(call, get_served(call.database, store).store))
    return Hits(search_memory(call.database, scope, **body.model_dump()))


@route("GET", f"{STORE}/briefing")
def read_briefing(call: ApiCall, store: str, at: str | None = None) -> Briefing:
    """What to put in front of an agent when its session starts."""
    call.need(store, "read")
    served = get_served(call.database, store)
    for layer in layers_of(call.database, served.store):
        call.need(layer.store.id, "read")
    return Briefing(briefing_for(call.database, served.store, at=at).text)


@route("GET", f"{STORE}/events")
def list_events(
    call: ApiCall, store: str, session: str, line: int = 1, limit: Limit = 20, page: str | None = None
) -> Page[Event]:
    """A session's events from `line` on. `session` is a `sesn_` id, or as evidence cites it."""
    call.need(store, "read")
    found = transcripts.session_cited(call.database, call.key, store, session)
    call.target = transcripts.id_of(store, found.id)
    already_shown = place_of(page, Number) or 0
    remaining = []
    for number, event in enumerate(read_session(call.database, found).events, start=1):
        if number > already_shown and event.line >= line:
            shown = Event(
                session=found.id,
                line=event.line,
                kind=event.kind,
                origin=event.origin,
                text=event.text,
                time=moment_or_none(event.time),
            )
            remaining.append((number, shown))
    return page_of(remaining, limit, show=itemgetter(1), place=itemgetter(0))


@route("POST", "/v1/forget")
def forget(call: ApiCall, body: Forget) -> Receipts:
    """Erases from a store, from the stores that dreams made of it, and from every record of those dreams."""
    places = _stores_to_erase_from(call, body.memory_store_id)
    call.action = "preview_forget" if body.preview else "forget"
    call.erases = True
    call.target = body.session_id
    if sum(map(bool, (body.text, body.session_id, body.everything))) != 1:
        raise BadInput("give one of `text`, `session_id` and `everything`")
    if body.text:
        forgotten = forgetting.forget_text(call.database, places, body.text, preview=body.preview)
    elif body.session_id:
        named = _sessions_to_erase(call, places, body.session_id)
        forgotten = forgetting.forget_sessions(call.database, named, preview=body.preview)
    elif body.memory_store_id:
        call.need_admin(body.memory_store_id)
        forgotten = forgetting.forget_everything(call.database, places[0], preview=body.preview)
    else:
        raise BadInput("`everything` needs a `memory_store_id`")
    held = {id: receipt for id, receipt in forgotten.receipts.items() if not receipt.is_empty}
    call.stores |= dict.fromkeys(held)
    shown = {id: receipt for id, receipt in held.items() if call.key.may("read", id)}
    return Receipts(
        erased=not body.preview,
        stores=shown,
        other_stores=len(held) - len(shown),
        unreached=list(forgotten.unreached) if call.key.admin else [],
    )


def _stores_to_erase_from(call: ApiCall, named: str | None) -> list[Store]:
    """Return the named store, or all that the key may review. An admin also reaches unfiled transcripts."""
    if named:
        call.need(named, "review")
        unfiled = unfiled_id(call.database) if call.key.admin else None
        return [get_served(call.database, id).store for id in (named, unfiled) if id]
    # Looked up again, since a dream may have granted it rights after the server remembered it.
    key = find_key(call.database, call.key.id)
    reviewed = [served.store for served in list_served(call.database) if key.may("review", served.store.id)]
    if reviewed:
        return reviewed
    if key.admin:
        raise NotFound("there are no stores")
    raise Forbidden("this key may review no store")


def _sessions_to_erase(call: ApiCall, places: list[Store], id: str) -> dict[Store, list[str]]:
    named = {}
    for store in forgetting.with_copies(call.database, places):
        if sessions := transcripts.sessions_named(call.database, store.id, [id])[id]:
            named[store] = sessions
    if not named:
        raise NotFound(f"there is no session {id}")
    return named


@route("GET", "/v1/audit")
def read_audit(
    call: ApiCall,
    memory_store_id: str | None = None,
    api_key_id: str | None = None,
    action: str | None = None,
    limit: Limit = 20,
    page: str | None = None,
) -> Page[AuditEntry]:
    """Newest first. An action is the `operationId` of its route."""
    call.need_admin()
    call.audit.flush()
    given = {"store": memory_store_id, "key": api_key_id, "action": action}
    conditions = [audit_log.c[name] == value for name, value in given.items() if value]
    if number := place_of(page, Number):
        conditions.append(audit_log.c.number < number)
    return page_of(
        list_acts(call.database, *conditions, limit=limit + 1),
        limit,
        show=lambda row: AuditEntry(
            time=moment(row.time),
            api_key_id=row.key,
            action=row.action,
            memory_store_id=row.store,
            target=row.target,
            status=row.status,
        ),
        place=lambda row: row.number,
    )
