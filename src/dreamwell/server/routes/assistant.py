"""What a per-user assistant needs of a store: its name, live messages, context, notes by path, an export."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Query
from pydantic import Field

from dreamwell.app import reading, users
from dreamwell.app.context import Source, context_for
from dreamwell.recall.layers import shared_of
from dreamwell.server import memories, transcripts
from dreamwell.server.middleware import MESSAGES, ApiCall
from dreamwell.server.naming import open_by_name
from dreamwell.server.routes.parts import NO_NUL, STORE, Body, Id, Moment, Routes, body_bytes, readable_layers
from dreamwell.server.store_records import get_served
from dreamwell.server.transcripts import AddedMessages

route = Routes("Assistants")

_Path = Annotated[str, Field(min_length=1, max_length=1024, pattern=NO_NUL, examples=["profile.md"])]


class NamedStore(Body):
    """What is left out stays as it is."""

    name: Annotated[str, Field(min_length=1, max_length=255)]
    untrusted: bool | None = None
    shared_id: Id | None = None


class ContextRequest(Body):
    question: str | list[dict[str, Any]]
    """Some words, or a chat's last messages, each with a `role` and `content`."""
    max_tokens: int = 2000
    at: Moment | None = None


class NoteUpdate(Body):
    path: _Path
    text: str | None
    """Null deletes the note."""
    expected: Id | None = None
    """The hash of the note as the writer last saw it. Without one, the note must be new."""


@dataclass(frozen=True)
class OpenedStore:
    id: str
    name: str
    untrusted: bool
    shared_id: str | None


@dataclass(frozen=True)
class TurnContext:
    text: str
    sources: list[Source]


@dataclass(frozen=True)
class NoteState:
    path: str
    text: str | None
    """Null if there is no such note."""
    hash: str | None


@dataclass(frozen=True)
class Sessions:
    data: list[users.SessionSummary]


@route("POST", "/v1/named_stores")
def open_named_store(call: ApiCall, body: NamedStore) -> OpenedStore:
    """Finds the store with this name. An admin key creates it if it is new, and may change its settings."""
    store = open_by_name(
        call.database, call.key, body.name, untrusted=body.untrusted, shared_id=body.shared_id
    )
    call.need(store.id)
    shared = shared_of(call.database, store)
    return OpenedStore(store.id, store.name, store.untrusted, shared.id if shared else None)


@route("POST", f"{STORE}{MESSAGES}")
def add_messages(
    call: ApiCall,
    store: str,
    data: Annotated[bytes, Depends(body_bytes)],
    session_id: Annotated[str | None, Query(max_length=200)] = None,
    only_new: bool = False,
) -> AddedMessages:
    """The body is a JSON list of messages. Each turn is stored once, unless all are said to be `only_new`."""
    call.need(store, "upload")
    added = transcripts.add_messages(call.database, call.key, store, data, session_id, only_new=only_new)
    call.target = added.id
    return added


@route("POST", f"{STORE}/context")
def read_context(call: ApiCall, store: str, body: ContextRequest) -> TurnContext:
    """A profile, and the facts and turns that bear on a question. A POST, so that no proxy logs it."""
    call.need(store, "read")
    own = get_served(call.database, store).store
    context = context_for(
        call.database,
        own,
        body.question,
        max_tokens=body.max_tokens,
        at=body.at,
        layers=readable_layers(call, own),
    )
    return TurnContext(str(context), list(context.sources))


@route("GET", f"{STORE}/note")
def read_note(call: ApiCall, store: str, path: str, at: str | None = None) -> NoteState:
    """With `at`, the text has only the claims that held on that date, and no hash."""
    call.need(store, "read")
    own = get_served(call.database, store).store
    path = memories.note_path(f"/{path}")
    if at is not None:
        return NoteState(path, reading.read_note_at(call.database, own, path, at), None)
    note = reading.read_note(call.database, own, path)
    return NoteState(path, note.text, note.hash) if note else NoteState(path, None, None)


@route("POST", f"{STORE}/note")
def write_note(call: ApiCall, store: str, body: NoteUpdate) -> NoteState:
    """409 if the note is not as `expected`."""
    call.need(store, "write")
    served = get_served(call.database, store)
    served.check_open()
    version = memories.put_memory(
        call.database, served.store, f"/{body.path}", body.text, expected=body.expected, author=call.key.id
    )
    call.target = version.note
    return NoteState(body.path, body.text, version.hash)


@route("GET", f"{STORE}/sessions")
def list_sessions(call: ApiCall, store: str) -> Sessions:
    """All of them, oldest first."""
    call.need(store, "read")
    return Sessions(users.session_summaries(call.database, get_served(call.database, store).store))


@route("GET", f"{STORE}/export")
def export_store(call: ApiCall, store: str) -> dict[str, Any]:
    """The store's `name`, its current `notes` by path, and its `sessions` with their events."""
    call.need(store, "read")
    return users.export_store(call.database, get_served(call.database, store).store)
