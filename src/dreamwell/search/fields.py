"""The fields of a store's index, and what it keeps of each event. For claims, see `claim_fields`."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import tantivy

from dreamwell.search import index
from dreamwell.search.hits import Fact, passages
from dreamwell.search.matching import with_flags
from dreamwell.search.tokens import Vocabulary, terms
from dreamwell.sessions.diagnostics import read_output
from dreamwell.sessions.events import Event

LOOK_BACK, LOOK_AHEAD = 128, 1
"""An event's entries depend on no more than so many events before it, and so many after it."""

_NEIGHBOURS = (-2, -1, LOOK_AHEAD)
_NEIGHBOUR_SIZE = 400
_ENDING = 1000
_SPEAKER = re.compile(r"(\w[\w .'-]{0,30})(?:: |：)")
# A number, or a capital in the middle of a sentence that does not address someone.
_PARTICULAR = re.compile(r"(?<=[a-z] )[A-Z][a-z]++(?![,!])|\d++")

_NEW_WORDS = 0.7
_EARLY = 1.3
_PARTICULARS = 0.5
_ASKING = -0.5


class IndexedItem(NamedTuple):
    """What the index keeps of an event or a claim, or of one piece of a long one."""

    source: str
    line: int
    text: str
    status: str | None = None
    origin: str | None = None
    time: float | None = None
    uid: str = ""
    position: int = 0
    """An event's place in its session, from 0."""
    part: str = ""
    """Of a tool's use, which part it is: `call`, `result` or `error`. Empty for a message."""
    follows: bool = False
    continues: bool = False
    """Whether the event has another piece before this one, and another after it."""
    fact: Fact | None = None
    utc_offset: int = 0


_decode = msgspec.msgpack.Decoder(IndexedItem).decode


def item_at(searcher: tantivy.Searcher, address: tantivy.DocAddress) -> IndexedItem:
    return _decode(searcher.doc(address)["entry"][0])


Entry = tuple[IndexedItem, dict[str, Any]]
"""An item, and its values for the other fields of `SCHEMA`."""


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("text", "near", "about"):
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    for name in ("tag", "session"):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    for name in ("source", "speaker", "line"):
        builder.add_integer_field(name, indexed=True, fast=True)
    for name in ("size", "length", "position"):
        builder.add_integer_field(name, fast=True)
    for name in ("asks", "by_user"):
        builder.add_boolean_field(name, fast=True)
    for name in ("time", "substance"):
        builder.add_float_field(name, fast=True)
    builder.add_bytes_field("entry", stored=True)
    return builder.build()


SCHEMA = _schema()


def event_entries(
    session: str,
    events: Sequence[Event],
    vocabulary: Vocabulary,
    *,
    first: int = 0,
    only: range | None = None,
) -> Iterator[Entry]:
    """Yield each piece of each event, with the fields that it is found by.

    The events are the session's from position `first` on. With `only`, those at other positions serve just
    as surroundings.
    """
    openings = [
        vocabulary.terms_of(event.text[:_NEIGHBOUR_SIZE]) if event.origin != "recalled" else ""
        for event in events
    ]
    calls: dict[str, int] = {}
    last_said: dict[str, int] = {}
    for at, event in enumerate(events):
        position = first + at
        earliest = max(at - LOOK_BACK, 0)
        words = set(openings[at].split()) if event.kind == "message" else set()
        new_words = [word for word in words if last_said.get(word, -1) < earliest]
        last_said.update(dict.fromkeys(words, at))
        if event.kind == "call":
            calls[event.call] = at
        if only is not None and position not in only:
            continue
        near = {at + step for step in _NEIGHBOURS if 0 <= at + step < len(events)}
        shared: dict[str, Any] = {"tag": ["sessions", event.origin], "speaker": _speaker(event)}
        shared |= {"session": session, "line": event.line, "position": position}
        if event.kind == "message":
            shared["size"] = len(event.text)
            shared["asks"] = _asks(event)
            shared["by_user"] = event.origin == "user"
            shared["substance"] = _substance(event, position, len(new_words))
        if event.time is not None:
            shared["time"] = event.time
        has_call = event.kind == "result" and event.call and calls.get(event.call, -1) >= earliest
        call = calls[event.call] if has_call else None
        cause = ""
        if event.outcome == "failed" or (call is not None and _hides_failure(events[call], event)):
            shared["tag"].append("failed")
            # People look for a failure by its command, which its output seldom repeats.
            cause = "" if call is None else vocabulary.terms_of(_command(events[call]))
        elif call is not None:
            near.add(call)
        context = " ".join(openings[other] for other in near)
        pieces = [piece for _, piece in passages(event.text)]
        for number, piece in enumerate(pieces):
            entry = IndexedItem(
                source=session,
                line=event.line,
                text=piece,
                origin=event.origin,
                time=event.time,
                uid=event.uid,
                position=position,
                part=_part(event),
                follows=number > 0,
                continues=number + 1 < len(pieces),
                utc_offset=event.utc_offset,
            )
            text = with_flags(piece)
            is_opening = openings[at] and text == event.text[:_NEIGHBOUR_SIZE]
            own = openings[at] if is_opening else vocabulary.terms_of(text)
            yield entry, {**shared, "text": f"{own} {cause}", "near": context, "length": len(piece)}
            context = ""


def _part(event: Event) -> str:
    if event.kind == "message":
        return ""
    return "error" if event.outcome == "failed" else event.kind


def _asks(message: Event) -> bool:
    ending = message.text[-_NEIGHBOUR_SIZE:]
    return "?" in ending or "？" in ending


def _substance(message: Event, position: int, new_words: int) -> float:
    """Return how likely a message is to be asked about later, whatever the question, as log odds.

    People bring their news early, in words that the session has not had lately, with names and numbers.
    """
    particulars = len(_PARTICULAR.findall(message.text[:_NEIGHBOUR_SIZE]))
    return (
        _NEW_WORDS * math.log1p(new_words)
        + _EARLY / math.sqrt(position + 1)
        + _PARTICULARS * min(particulars, 2)
        + _ASKING * _asks(message)
    )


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
