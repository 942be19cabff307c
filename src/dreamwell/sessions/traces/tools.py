"""The spans of tools. They say which calls failed, and hold the results that no model was sent."""

from collections import defaultdict, deque
from collections.abc import Iterator

from dreamwell.sessions.readers import chat
from dreamwell.sessions.readers.frameworks import genai
from dreamwell.sessions.reading import JsonRecord, blocks, label
from dreamwell.sessions.traces.model_calls import ModelCall
from dreamwell.sessions.traces.otlp import Span

_CALLS = ("tool_call", "tool_use")


def is_tool(span: Span) -> bool:
    operation = span.attributes.get("gen_ai.operation.name")
    return operation == "execute_tool" or (operation is None and "gen_ai.tool.name" in span.attributes)


class ToolRuns:
    """The runs of tools in one conversation, in order, set against its calls of a model."""

    def __init__(self, spans: list[Span], calls: list[ModelCall]) -> None:
        self._failed: set[str] = set()
        self._unshown: deque[tuple[float | None, list[JsonRecord]]] = deque()
        if not spans:
            return
        asked = [ask for call in calls for message in call.answer for ask in _calls_in(message)]
        shown = {id for call in calls for message in call.sent for id, _ in _results_in(message)}
        called = {id for id, _ in asked}
        own_ids = {label(span.attributes.get("gen_ai.tool.call.id")) for span in spans}
        unclaimed: dict[str, deque[str]] = defaultdict(deque)
        for id, name in asked:
            if not id or id not in own_ids:
                unclaimed[name].append(id)
        for span in spans:
            id = label(span.attributes.get("gen_ai.tool.call.id"))
            if not id:
                # A span that names no call is the run of the next call of its tool.
                waiting = unclaimed[label(span.attributes.get("gen_ai.tool.name"))]
                id = waiting.popleft() if waiting else span.id[1]
            if id and _has_failed(span):
                self._failed.add(id)
            if id not in shown:
                self._unshown.append((span.start, _messages(span, id, with_call=id not in called)))

    def with_failures(self, messages: list[JsonRecord]) -> list[JsonRecord]:
        """Mark the results whose runs failed, which a model's input does not show. Returns the messages."""
        for message in messages if self._failed else []:
            for id, result in _results_in(message):
                if id in self._failed:
                    result["is_error"] = True
        return messages

    def take_unshown(self, before: float | None) -> Iterator[tuple[float | None, list[JsonRecord]]]:
        """Yield the time and the messages of each run that no model was sent, up to a time or else all."""
        while self._unshown and (before is None or (self._unshown[0][0] or 0) < before):
            yield self._unshown.popleft()


def _parts(message: JsonRecord) -> list[JsonRecord]:
    return blocks(message.get("parts") or message.get("content"))


def _calls_in(message: JsonRecord) -> Iterator[tuple[str, str]]:
    """Yield the id and the tool of each call in a message."""
    typed = [part for part in _parts(message) if part.get("type") in _CALLS]
    for call in [*typed, *blocks(message.get("tool_calls"))]:
        function = call.get("function")
        yield label(call.get("id")), label((function if isinstance(function, dict) else call).get("name"))


def _results_in(message: JsonRecord) -> Iterator[tuple[str, JsonRecord]]:
    """Yield each result in a message, after the id of its call."""
    if message.get("role") == "tool" and "parts" not in message:
        yield label(message.get("tool_call_id")), message
    for part in _parts(message):
        if part.get("type") in (*genai.RESPONSES, "tool_result"):
            yield label(part.get("id") or part.get("tool_use_id")), part


def _has_failed(span: Span) -> bool:
    return span.error is not None or "error.type" in span.attributes


def _messages(span: Span, id: str, *, with_call: bool) -> list[JsonRecord]:
    attributes = span.attributes
    text = chat.value_text(attributes.get("gen_ai.tool.call.result"))
    if _has_failed(span) and not text:
        raised = [event.fields.get("exception.message") for event in span.events]
        text = chat.value_text(span.error or next(filter(None, raised), attributes.get("error.type")))
    result = {"role": "tool", "tool_call_id": id, "content": text, "is_error": _has_failed(span)}
    if not with_call:
        return [result]
    call = {
        "id": id,
        "name": attributes.get("gen_ai.tool.name"),
        "arguments": attributes.get("gen_ai.tool.call.arguments"),
    }
    return [{"role": "assistant", "tool_calls": [call]}, result]
