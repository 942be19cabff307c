"""The record behind the notes: uploading, searching, reading and erasing it, and who did so."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from fastapi import Depends, Query, Request
from pydantic import Field

from dreamwell.app import forgetting
from dreamwell.database.schema.server import audit_log
from dreamwell.database.schema.stores import stores
from dreamwell.dream.forgetting import Receipt
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import Store
from dreamwell.recall.briefing import brief
from dreamwell.recall.layers import layers_of
from dreamwell.search.hits import Hit
from dreamwell.search.query import KINDS, SearchKind, search
from dreamwell.server import transcripts
from dreamwell.server.audit import list_acts
from dreamwell.server.keys import Forbidden
from dreamwell.server.middleware import UPLOADS, ApiCall
from dreamwell.server.paging import Number, Page, moment, moment_or_none, page_of, place_of
from dreamwell.server.routes.parts import NO_NUL, STORE, Body, Id, Limit, Routes
from dreamwell.server.store_records import get_served, list_served, unfiled_id
from dreamwell.server.transcripts import Uploaded
from dreamwell.sessions.archive import find_session
from dreamwell.sessions.events import Origin
from dreamwell.sessions.showing import redacted_events

route = Routes("Sessions, search and erasure")


class Search(Body):
    query: Annotated[str, Field(min_length=1, max_length=2000)]
    within: SearchKind | None = None
    limit: Annotated[int, Field(ge=1, le=100)] = 10


class Forget(Body):
    """One of `text` and `session_id`. Without a store, every store that the key may review."""

    text: Annotated[str, Field(min_length=1, max_length=100_000, pattern=NO_NUL)] | None = None
    session_id: Id | None = None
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


@dataclass(frozen=True)
class AuditEntry:
    time: datetime
    api_key_id: str | None
    action: str
    memory_store_id: str | None
    target: str | None
    status: int


async def _bytes(request: Request) -> bytes:
    return await request.body()


@route("POST", UPLOADS)
def upload_transcript(
    call: ApiCall,
    data: Annotated[bytes, Depends(_bytes)],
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
    served, within = get_served(call.database, store), [body.within] if body.within else KINDS
    return Hits(search(call.database, [served.store], body.query, within=within, limit=body.limit))


@route("GET", f"{STORE}/briefing")
def read_briefing(call: ApiCall, store: str) -> Briefing:
    """What to put in front of an agent when its session starts."""
    call.need(store, "read")
    served = get_served(call.database, store)
    for layer in layers_of(call.database, served.store):
        call.need(layer.store.id, "read")
    return Briefing(brief(call.database, served.store).text)


@route("GET", f"{STORE}/events")
def list_events(
    call: ApiCall, store: str, session: str, line: int = 1, limit: Limit = 20, page: str | None = None
) -> Page[Event]:
    """A session's events from `line` on. `session` is a `sesn_` id, or as evidence cites it."""
    call.need(store, "read")
    uploaded = transcripts.holders(call.database, call.key, [session]).get(session, {}).get(store)
    id = find_session(call.database, min(uploaded) if uploaded else session, store).id
    call.target = transcripts.id_of(store, id)
    start = place_of(page, Number) or 0
    events = [
        each for each in enumerate(redacted_events(call.database, store, id), 1) if each[1].line >= line
    ]
    return page_of(
        [each for each in events if each[0] > start],
        limit,
        lambda each: Event(
            id, each[1].line, each[1].kind, each[1].origin, each[1].text, moment_or_none(each[1].time)
        ),
        lambda each: each[0],
    )


@route("POST", "/v1/forget")
def forget(call: ApiCall, body: Forget) -> Receipts:
    """Erases from a store, from the stores that dreams made of it, and from every record of those dreams."""
    places = _stores_to_erase_from(call, body.memory_store_id)
    call.action = "preview_forget" if body.preview else "forget"
    call.erases = True
    call.target = body.session_id
    if body.text and not body.session_id:
        forgotten = forgetting.forget_text(call.database, places, body.text, preview=body.preview)
    elif body.session_id and not body.text:
        named = _sessions_to_erase(call, places, body.session_id)
        forgotten = forgetting.forget_sessions(call.database, named, preview=body.preview)
    else:
        raise BadInput("give one of `text` and `session_id`")
    held = {id: receipt for id, receipt in forgotten.receipts.items() if not receipt.is_empty}
    call.stores |= dict.fromkeys(held)
    shown = {id: receipt for id, receipt in held.items() if call.key.may("read", id)}
    return Receipts(not body.preview, shown, len(held) - len(shown))


def _stores_to_erase_from(call: ApiCall, named: str | None) -> list[Store]:
    """The named store, or all that the key may review. An admin also reaches transcripts without a store."""
    if named:
        call.need(named, "review")
        unfiled = unfiled_id(call.database) if call.key.admin else None
        return [get_served(call.database, id).store for id in (named, unfiled) if id]
    reviewed = list_served(call.database, call.key.reaches("review", stores.c.id))
    if not reviewed:
        raise NotFound("there are no stores") if call.key.admin else Forbidden("this key may review no store")
    return [served.store for served in reviewed]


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
        lambda row: AuditEntry(moment(row.time), row.key, row.action, row.store, row.target, row.status),
        lambda row: row.number,
    )
