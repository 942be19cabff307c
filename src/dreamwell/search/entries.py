"""A store's index: one entry for each event and claim, caught up from the database when it is needed."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import tantivy

from dreamwell.database.connection import Database
from dreamwell.documents.text import redact_in_place
from dreamwell.errors import NotFound
from dreamwell.notes.catalog import Store, get_store
from dreamwell.notes.note import Note
from dreamwell.notes.store import scan
from dreamwell.redaction import redact
from dreamwell.search import index
from dreamwell.search.hits import passages
from dreamwell.search.matching import with_flags
from dreamwell.search.tokens import spread, terms
from dreamwell.sessions.archive import list_sessions, read_events
from dreamwell.sessions.diagnostics import read_output
from dreamwell.sessions.events import Event
from dreamwell.sessions.showing import redacted_events
from dreamwell.settings import load_settings

_NEIGHBOURS = (-2, -1, 1)
_NEIGHBOUR_SIZE = 400
_ENDING = 1000
_MANY_SOURCES = 20
_SPEAKER = re.compile(r"(\w[\w .'-]{0,30})(?:: |：)")


class IndexedItem(NamedTuple):
    """What the index keeps of an event or a claim, or of one piece of a long one."""

    source: str
    line: int
    text: str
    status: str | None = None
    origin: str | None = None
    time: float | None = None
    uid: str = ""


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("text", "near"):
        builder.add_text_field(name, tokenizer_name=index.TOKENIZER, index_option="freq")
    builder.add_text_field("tag", tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("source", indexed=True, fast=True)
    builder.add_integer_field("speaker", fast=True)
    builder.add_integer_field("size", fast=True)
    builder.add_float_field("time", fast=True)
    builder.add_bytes_field("entry", stored=True)
    return builder.build()


SCHEMA = _schema()


def folder_of(database: Database, store_id: str) -> Path:
    return database.home / "index" / store_id


def drop_index(database: Database, store_id: str) -> None:
    """Remove this host's index of a store. Other hosts drop theirs when they next search it.

    Call it after the erasure is committed, holding no lock: it waits for a search that is indexing.
    """
    folder = folder_of(database, store_id)
    # Even with no folder yet, a search may be about to index what it read before the erasure.
    with index.locked(folder):
        index.wipe(folder)


def current_store(database: Database, store_id: str) -> Store:
    """Return the store as it is now. If it is gone, drop its index and raise `NotFound`."""
    try:
        return get_store(database, store_id)
    except NotFound:
        if store_id.isidentifier():
            drop_index(database, store_id)
        raise


def catch_up(database: Database, store: Store, within: Collection[str]) -> tantivy.Searcher:
    """Return the store's index, holding all that the store has now of the kinds in `within`."""
    folder = folder_of(database, store.id)
    patterns = load_settings(database.home).redact
    found = index.snapshot(folder)
    if found:
        revisions, _ = _sources(database, store, within)
        if _labels(store, patterns, revisions).items() <= found.labels.items():
            return found.searcher
    with index.locked(folder):
        # Read again under the lock, or an erasure could come between the reading and the writing.
        _update(database, get_store(database, store.id), within, patterns)
        if (found := index.snapshot(folder)) is None:
            raise ValueError("it cannot be opened")
        return found.searcher


def _sources(
    database: Database, store: Store, within: Collection[str]
) -> tuple[dict[str, dict[str, str]], dict[str, Note]]:
    """Return the revision of each note and session, by kind, and the notes themselves."""
    notes: dict[str, Note] = {}
    revisions = {}
    if "notes" in within:
        notes = scan(database, store).notes
        revisions["notes"] = {path: note.hash for path, note in notes.items()}
    if "sessions" in within:
        revisions["sessions"] = {
            session.id: session.revision for session in list_sessions(database, store.id)
        }
    return revisions, notes


def _labels(store: Store, patterns: Sequence[str], revisions: Mapping[str, dict[str, str]]) -> dict[str, str]:
    """Return the labels that an index has if it holds these revisions."""
    digests = {kind: str(index.key(repr(sorted(held.items())))) for kind, held in revisions.items()}
    return {"basis": f"{index.recipe(patterns)}:{store.erasures}", **digests}


def _update(database: Database, store: Store, within: Collection[str], patterns: Sequence[str]) -> None:
    folder = folder_of(database, store.id)
    wanted, notes = _sources(database, store, within)
    found = index.snapshot(folder)
    held: dict[str, dict[str, str]] = {}
    if found and _labels(store, patterns, {}).items() <= found.labels.items():
        held = json.loads(index.manifest(folder))
        if held == held | wanted:
            return
    else:
        index.wipe(folder)
    stale = _stale(held, wanted)
    with index.writing(folder, SCHEMA, large=len(stale) > _MANY_SOURCES) as writer:
        for kind, name in stale:
            source = index.key(f"{kind}:{name}")
            if name in held.get(kind, {}):
                writer.delete_documents_by_term("source", source)
            if name not in wanted[kind]:
                continue
            if kind == "notes":
                entries = _claims(notes[name], patterns)
            else:
                entries = _events(name, _read(database, store, name, patterns))
            for entry, fields in entries:
                fields |= {"source": source, "entry": msgspec.msgpack.encode(entry)}
                writer.add_document(tantivy.Document.from_dict(fields, SCHEMA))
        held |= wanted
        index.commit(folder, writer, _labels(store, patterns, held), json.dumps(held).encode())


def _stale(held: Mapping[str, dict[str, str]], wanted: Mapping[str, dict[str, str]]) -> list[tuple[str, str]]:
    """Return the kind and name of each note or session that is new, changed or gone."""
    stale = []
    for kind, revisions in wanted.items():
        indexed = held.get(kind, {})
        for name in sorted(revisions.keys() | indexed.keys()):
            if revisions.get(name) != indexed.get(name):
                stale.append((kind, name))
    return stale


def _read(database: Database, store: Store, session: str, patterns: Sequence[str]) -> list[Event]:
    try:
        if patterns:
            return redacted_events(database, store.id, session)
        return read_events(database, store.id, session)
    except NotFound:
        # Erased since it was listed, which makes the next search start again.
        return []


def _events(session: str, events: Sequence[Event]) -> Iterator[tuple[IndexedItem, dict[str, Any]]]:
    """Yield each piece of each event, with the fields that it is found by."""
    openings = [
        spread(event.text[:_NEIGHBOUR_SIZE]) if event.origin != "recalled" else "" for event in events
    ]
    calls = {event.call: position for position, event in enumerate(events) if event.kind == "call"}
    for position, event in enumerate(events):
        near = {position + step for step in _NEIGHBOURS if 0 <= position + step < len(events)}
        shared: dict[str, Any] = {"tag": ["sessions", event.origin], "speaker": _speaker(event)}
        if event.kind == "message":
            shared["size"] = len(event.text)
        if event.time is not None:
            shared["time"] = event.time
        call = calls.get(event.call) if event.kind == "result" and event.call else None
        cause = ""
        if event.outcome == "failed" or (call is not None and _hides_failure(events[call], event)):
            shared["tag"].append("failed")
            # People look for a failure by its command, which its output seldom repeats.
            cause = "" if call is None else with_flags(openings[call])
        elif call is not None:
            near.add(call)
        context = " ".join(openings[other] for other in near)
        for _, piece in passages(event.text):
            entry = IndexedItem(
                source=session,
                line=event.line,
                text=piece,
                origin=event.origin,
                time=event.time,
                uid=event.uid,
            )
            yield entry, {**shared, "text": f"{spread(with_flags(piece))} {cause}", "near": context}
            context = ""


def _hides_failure(call: Event, result: Event) -> bool:
    """Whether a call passed only because a pipeline or a list has the status of its last step."""
    can_hide = call.act == "shell" and result.origin == "tool" and ("|" in call.text or ";" in call.text)
    return can_hide and result.outcome == "passed" and read_output(result.text[-_ENDING:], False)[1]


def _speaker(event: Event) -> int:
    """Return the key of the name in a message's leading `Name: `, or 0."""
    named = _SPEAKER.match(event.text) if event.kind == "message" else None
    name = terms(named[1]) if named else []
    return index.key(name[0]) if name else 0


def _claims(note: Note, patterns: Sequence[str]) -> Iterator[tuple[IndexedItem, dict[str, Any]]]:
    """Yield each piece of each of a note's claims, with the fields that it is found by."""
    lines = redact_in_place(note.text, patterns).replace("\r\n", "\n").split("\n")
    spans = [(claim.start, claim.end, claim.heading, claim.status) for claim in note.claims]
    summary = " ".join(note.front_matter.get(name, "") for name in ("name", "title", "description"))
    for start, end, heading, stated in spans or [(1, len(lines), "", None)]:
        status = stated or "unconfirmed"
        text = "\n".join(lines[start - 1 : end])
        missing_heading = "" if heading in text else heading
        subject = redact(f"{note.path.rpartition('.')[0]}\n{missing_heading}\n{summary}", patterns)
        summary = ""
        for _, piece in passages(text):
            fields = {"text": spread(with_flags(f"{piece}\n{subject}")), "tag": ["notes", status]}
            yield IndexedItem(source=note.path, line=start, text=piece, status=status), fields
