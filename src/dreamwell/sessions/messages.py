"""Messages that a program hands over, of any supported framework. Nothing here needs the database."""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, Self

import msgspec

from dreamwell.errors import BadInput
from dreamwell.sessions.events import Event
from dreamwell.sessions.files import TranscriptFile
from dreamwell.sessions.readers import chat
from dreamwell.sessions.readers.frameworks import claude_agent
from dreamwell.sessions.reading import UNSURE_TIME, Problems, ReaderState, Reading
from dreamwell.sessions.transcript import format_of, read_records

Messages = Iterable[Any] | str | bytes
"""A list of messages, as objects or as dictionaries, or the JSON of such a list."""


class SessionId(str):
    """A session's id, which also says what was `skipped` of the messages that were just added."""

    skipped: tuple[str, ...]

    def __new__(cls, id: str, skipped: Iterable[str] = ()) -> Self:
        self = super().__new__(cls, id)
        self.skipped = tuple(skipped)
        return self


class Said(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


class MessagesRead(NamedTuple):
    reading: Reading
    events: list[Event]
    """Each one's line is the number of its message."""
    skipped: tuple[str, ...]


def plain_messages(messages: Messages) -> list[Any]:
    """Return the messages as JSON values that mean the same. Raises `BadInput` if they are no list.

    An object that has no such form becomes `{"type": "ITS_CLASS"}`, which is later skipped by that name.
    """
    if isinstance(messages, str):
        data = messages.encode(errors="replace")
    elif isinstance(messages, bytes):
        data = messages
    elif isinstance(messages, Iterable) and not isinstance(messages, Mapping):
        encoder = json.JSONEncoder(default=_plain_value, skipkeys=True)
        data = f"[{','.join(_encoded(encoder, message) for message in messages)}]".encode()
    else:
        raise BadInput("messages must be a list")
    try:
        values = TranscriptFile("", data).document()
    except BadInput as error:
        raise BadInput(f"messages must be a list, or the JSON of one: {error}") from error
    if len(values) != 1 or not isinstance(values[0], list):
        raise BadInput("messages must be a list")
    return [_from_pair(message) for message in values[0]]


def what_was_said(messages: Messages) -> list[Said]:
    """Return the user's and the assistant's words, without system prompts, tools or a framework's own text.

    Raises `BadInput` as `read_messages` does, except that an empty list says nothing.
    """
    records = plain_messages(messages)
    if not records:
        return []
    said = []
    for event in read_messages(records).events:
        if event.kind == "message" and not event.tool and event.origin in ("user", "assistant"):
            said.append(Said("user" if event.origin == "user" else "assistant", event.text))
    return said


def read_messages(
    records: list[Any], *, folders: tuple[str, ...] = (), after: Iterable[Event] = ()
) -> MessagesRead:
    """Read `plain_messages`. They may hold results of the calls in the events that they come `after`.

    Raises `BadInput` if nothing among them is a message, or if a time cannot be read.
    """
    format = format_of(records)
    if not format:
        raise BadInput(
            "found no message: each needs a `role` and `content`, or the shape of a supported framework"
        )
    if format == "claude-code" and any(claude_agent.SIGN in r for r in records if isinstance(r, dict)):
        format = "plain"
    problems = Problems()
    reading = Reading(
        format=format, name="", state=ReaderState(), problems=problems, folders=folders, path=None
    )
    reading.go_on_after(after)
    events = []
    for batch in read_records(reading, enumerate(records, 1)):
        events += batch.take()
    if UNSURE_TIME in problems.found:
        # With the time of arrival in its place, "last month" would be given the wrong date.
        number, _ = problems.found[UNSURE_TIME]
        raise BadInput(f"message {number}: {UNSURE_TIME.partition(';')[0]}")
    return MessagesRead(reading, events, tuple(problems.reasons("message")))


def _encoded(encoder: json.JSONEncoder, message: object) -> str:
    try:
        return encoder.encode(message)
    except (ValueError, RecursionError):  # It holds itself.
        return encoder.encode({"type": type(message).__name__})


def _plain_value(value: Any) -> object:
    """Return what stands for an object that JSON does not know."""
    if hasattr(value, "raw_item"):
        # An item of the OpenAI Agents SDK also holds its agent, with the client and its key.
        return value.raw_item
    if hasattr(value, "model_dump"):
        try:
            return value.model_dump(mode="json")
        except ValueError:  # A field holds an object of the program's own.
            return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = [field.name for field in dataclasses.fields(value) if not field.name.startswith("_")]
        return {name: getattr(value, name, None) for name in names}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, bytes | bytearray):
        return {"type": "bytes"}
    try:
        return msgspec.to_builtins(value)
    except TypeError:
        return {"type": type(value).__name__}


def _from_pair(message: Any) -> Any:
    """Return LangChain's shorthand `("user", "Hello")` as a message, and anything else as it is."""
    if isinstance(message, list) and len(message) == 2 and chat.role_of({"role": message[0]}):
        return {"role": message[0], "content": message[1]}
    return message
