"""What a span says that a model was sent, and answered. The conventions have had four forms for that."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import msgspec

from dreamwell.sessions.reading import JsonRecord, blocks, label
from dreamwell.sessions.traces.otlp import Span, SpanEvent

_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_NUMBERED = re.compile(
    r"gen_ai\.(prompt|completion)\.(\d{1,6})\.(?:tool_calls\.(\d{1,6})\.)?(?:function\.)?(\w+)"
)


@dataclass
class ModelCall:
    start: float | None
    end: float | None
    sent: list[JsonRecord] = field(default_factory=list)
    """Messages, as the plain reader takes them."""
    answer: list[JsonRecord] = field(default_factory=list)


def model_calls(span: Span) -> list[ModelCall]:
    """Return the calls whose messages a span holds: one or none, unless the logs of several name it."""
    attributes = dict(span.attributes)
    for event in span.events:
        attributes |= event.fields
    times = [event.time for event in span.events if event.time]
    start, end = span.start or min(times, default=None), span.end or max(times, default=None)
    for form in (_current, _numbered, _whole):
        sent, answers = form(attributes)
        if sent or answers:
            # Of several choices, a program goes on with the first.
            return [ModelCall(start, end, sent, answers[:1] if form is _numbered else answers)]
    # pydantic-ai once kept the events in an attribute.
    listed = blocks(_decoded(attributes.get("events")))
    events = span.events + [SpanEvent(label(item.get("event.name")), None, item) for item in listed]
    return _from_events(events, start, end)


def _current(attributes: JsonRecord) -> tuple[list[JsonRecord], list[JsonRecord]]:
    sent = _messages(attributes.get("gen_ai.input.messages"), "user")
    answer = _messages(attributes.get("gen_ai.output.messages"), "assistant")
    instructions = blocks(_decoded(attributes.get("gen_ai.system_instructions")))
    if instructions and (sent or answer):
        sent.insert(0, {"role": "system", "parts": instructions})
    return sent, answer


def _whole(attributes: JsonRecord) -> tuple[list[JsonRecord], list[JsonRecord]]:
    """Read `gen_ai.prompt` and `gen_ai.completion`. A prompt that is only text does not say who wrote it."""
    sent = _messages(attributes.get("gen_ai.prompt"), "system")
    return sent, _messages(attributes.get("gen_ai.completion"), "assistant")


def _numbered(attributes: JsonRecord) -> tuple[list[JsonRecord], list[JsonRecord]]:
    """Read attributes such as `gen_ai.prompt.0.content`."""
    messages: dict[tuple[str, int], JsonRecord] = defaultdict(dict)
    calls: dict[tuple[str, int], dict[int, JsonRecord]] = defaultdict(lambda: defaultdict(dict))
    for key, value in attributes.items():
        if found := _NUMBERED.fullmatch(key):
            place = found[1], int(found[2])
            message = messages[place]
            owner = message if found[3] is None else calls[place][int(found[3])]
            owner[found[4]] = value
    sent, answers = [], []
    for place, message in sorted(messages.items()):
        message["content"] = _content(message.get("content"))
        message["tool_calls"] = [call for _, call in sorted(calls[place].items())]
        if place[0] == "prompt":
            sent.append(message)
        else:
            answers.append({"role": "assistant"} | message)
    return sent, answers


def _from_events(events: list[SpanEvent], start: float | None, end: float | None) -> list[ModelCall]:
    """Read an event for each message, and `gen_ai.choice` for the answer."""
    calls: list[ModelCall] = []
    for event in events:
        named = _MESSAGE_EVENT.fullmatch(event.name)
        if not named and event.name != "gen_ai.choice":
            continue
        if not calls or (named and calls[-1].answer):
            calls.append(ModelCall(event.time or start, end))
        body = _decoded(event.fields.get("gen_ai.event.content") or event.fields.get("body"))
        fields = event.fields | body if isinstance(body, dict) else event.fields
        if named:
            calls[-1].sent += _event_message(fields, named[1])
        elif not calls[-1].answer:
            message = _decoded(fields.get("message"))
            inner = message if isinstance(message, dict) else {"content": fields.get("message")}
            calls[-1].answer, calls[-1].end = _event_message(fields | inner, "assistant"), event.time or end
    return [call for call in calls if call.sent or call.answer]


def _event_message(fields: JsonRecord, role: str) -> list[JsonRecord]:
    """Return an event's message, or none if its content was not recorded."""
    content, calls = _content(fields.get("content")), blocks(_decoded(fields.get("tool_calls")))
    if content is None and not calls:
        return []
    if isinstance(content, list) and any(block.get("type") == "tool_result" for block in blocks(content)):
        role = "user"
    return [{"role": role, "content": content, "tool_calls": calls, "tool_call_id": fields.get("id")}]


def _messages(value: object, role: str) -> list[JsonRecord]:
    """Return the messages in an attribute. If it holds only text, that is one message in this role."""
    decoded = _decoded(value)
    if isinstance(decoded, list) or (isinstance(decoded, dict) and "role" in decoded):
        return blocks(decoded)
    if isinstance(value, str) and value.startswith("[{"):
        raise ValueError("The exporter has cut it short.")
    return [{"role": role, "content": value}] if value else []


def _content(content: object) -> object:
    """Return a message's content. An attribute can hold a list of blocks only as a string of JSON."""
    decoded = _decoded(content)
    if not isinstance(decoded, list) or not all(isinstance(block, dict) for block in decoded):
        return content
    typed = [_from_bedrock(block) for block in decoded]
    return typed if all("type" in block or "text" in block for block in typed) else content


def _from_bedrock(block: JsonRecord) -> JsonRecord:
    """Return a block of Amazon Bedrock, whose key is its type, in Anthropic's shape."""
    if call := block.get("toolUse"):
        return {**call, "type": "tool_use", "id": call.get("toolUseId")}
    if result := block.get("toolResult"):
        failed = result.get("status") == "error"
        return {**result, "type": "tool_result", "tool_use_id": result.get("toolUseId"), "is_error": failed}
    for key, shape in (("image", "image"), ("document", "document"), ("reasoningContent", "reasoning")):
        if block.keys() == {key}:
            return {"type": shape}
    return block


def _decoded(value: object) -> Any:
    """Return the list or object that a string of JSON holds, and anything else as it is."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        try:
            return msgspec.json.decode(value)
        except (msgspec.DecodeError, RecursionError):
            pass
    return value
