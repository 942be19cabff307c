"""The Vercel AI SDK's `UIMessage`, and its `ModelMessage` where that holds more than plain chat."""

from dreamwell.sessions.events import CallOutcome
from dreamwell.sessions.readers import chat
from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, text_of

_NO_TURN = ("step-start", "tool-approval-request", "tool-approval-response")
_OUTCOMES: dict[str, CallOutcome] = {
    "error-text": "failed",
    "error-json": "failed",
    "execution-denied": "declined",
}


def recognises(record: JsonRecord) -> bool:
    if "role" not in record:
        return False
    if isinstance(record.get("parts"), list):
        return all("type" in part for part in blocks(record["parts"]))
    content = record.get("content")
    return isinstance(content, list) and any(
        label(part.get("type")).startswith("tool-") for part in blocks(content)
    )


def read(reading: Reading, record: JsonRecord) -> None:
    metadata = record.get("metadata")
    fields = chat.fields_of(metadata | record if isinstance(metadata, dict) else record)
    reading.at(chat.time_of(fields))
    role, first = chat.role_of(record), len(reading.events)
    if not role:
        reading.unknown("role", record["role"])
        return
    for part in blocks(record.get("parts") or record.get("content")):
        if part.get("type") not in _NO_TURN:
            _part(reading, role, part)
    chat.sign(reading, first, record.get("name"))


def _part(reading: Reading, role: str, part: JsonRecord) -> None:
    shape = label(part.get("type"))
    if "toolInvocation" in part:
        _ui_tool(reading, part["toolInvocation"])
    elif "state" in part and "toolCallId" in part:
        _ui_tool(reading, part)
    elif shape == "tool-call":
        _call(reading, part)
    elif shape == "tool-result":
        _result(reading, part)
    else:
        chat.read_block(reading, role, part)


def _call(reading: Reading, part: JsonRecord) -> None:
    tool = part.get("toolName") or label(part["type"]).removeprefix("tool-")
    reading.call(part["toolCallId"], tool, part.get("input") or part.get("args") or part.get("rawInput"))


def _result(reading: Reading, part: JsonRecord) -> None:
    id = part["toolCallId"]
    if "output" not in part:  # Before version 5.
        reading.result(id, chat.value_text(part.get("result")), "failed" if part.get("isError") else "passed")
        return
    shape, value = part["output"]["type"], part["output"].get("value", part["output"].get("reason"))
    text = chat.content_text(reading, value) if shape == "content" else chat.value_text(value)
    reading.result(id, text, _OUTCOMES.get(shape, "passed"))


def _ui_tool(reading: Reading, part: JsonRecord) -> None:
    """Read a part that holds a call and, once there is one, its result."""
    id, state = part["toolCallId"], part["state"]
    if state in ("input-streaming", "partial-call"):
        return
    _call(reading, part)
    if state == "result":
        _result(reading, part)
    elif state == "output-available" and not part.get("preliminary"):
        reading.result(id, chat.value_text(part.get("output")), "passed")
    elif state == "output-error":
        reading.result(id, text_of(part.get("errorText")), "failed")
    elif state == "output-denied":
        reading.result(id, text_of((part.get("approval") or {}).get("reason")), "declined")
