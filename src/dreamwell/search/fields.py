"""What a store's index keeps of each event and claim, and the terms that it is found by."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import tantivy

from dreamwell.documents.text import redact_in_place
from dreamwell.notes.note import Note
from dreamwell.redaction import redact
from dreamwell.search import index
from dreamwell.search.hits import passages
from dreamwell.search.matching import with_flags
from dreamwell.search.tokens import Vocabulary, terms
from dreamwell.sessions.diagnostics import read_output
from dreamwell.sessions.events import Event

_NEIGHBOURS = (-2, -1, 1)
_NEIGHBOUR_SIZE = 400
_ENDING = 1000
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


Entry = tuple[IndexedItem, dict[str, Any]]
"""An item, and its values for the other fields of `SCHEMA`."""


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("text", "near"):
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("tag", tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("source", indexed=True, fast=True)
    builder.add_integer_field("speaker", fast=True)
    builder.add_integer_field("size", fast=True)
    builder.add_float_field("time", fast=True)
    builder.add_bytes_field("entry", stored=True)
    return builder.build()


SCHEMA = _schema()


def event_entries(session: str, events: Sequence[Event], vocabulary: Vocabulary) -> Iterator[Entry]:
    """Yield each piece of each event, with the fields that it is found by."""
    openings = [
        vocabulary.terms_of(event.text[:_NEIGHBOUR_SIZE]) if event.origin != "recalled" else ""
        for event in events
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
            cause = "" if call is None else vocabulary.terms_of(_command(events[call]))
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
            text = with_flags(piece)
            is_opening = openings[position] and text == event.text[:_NEIGHBOUR_SIZE]
            own = openings[position] if is_opening else vocabulary.terms_of(text)
            yield entry, {**shared, "text": f"{own} {cause}", "near": context}
            context = ""


def _command(call: Event) -> str:
    """Return the opening of a call, with its short options as words."""
    if call.origin == "recalled":
        return ""
    return with_flags(unicodedata.normalize("NFKC", call.text[:_NEIGHBOUR_SIZE]))


def _hides_failure(call: Event, result: Event) -> bool:
    """Whether a call passed only because a pipeline or a list has the status of its last step."""
    can_hide = call.act == "shell" and result.origin == "tool" and ("|" in call.text or ";" in call.text)
    return can_hide and result.outcome == "passed" and read_output(result.text[-_ENDING:], False)[1]


def _speaker(event: Event) -> int:
    """Return the key of the name in a message's leading `Name: `, or 0."""
    named = _SPEAKER.match(event.text) if event.kind == "message" else None
    name = terms(named[1]) if named else []
    return index.key(name[0]) if name else 0


def claim_entries(note: Note, patterns: Sequence[str], vocabulary: Vocabulary) -> Iterator[Entry]:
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
            fields = {
                "text": vocabulary.terms_of(with_flags(f"{piece}\n{subject}")),
                "tag": ["notes", status],
            }
            yield IndexedItem(source=note.path, line=start, text=piece, status=status), fields
