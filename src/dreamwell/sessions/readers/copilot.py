"""Copilot CLI's `events.jsonl`: each event has a dotted type, and its fields in `data`."""

import re

from dreamwell.sessions.events import COMPACTION
from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, text_of

_SIGNS = ("session.start", "user.message", "assistant.message", "tool.execution_start")
_FAMILIES = "session assistant tool hook subagent permission user_input model abort".split()  # noqa: SIM905
_EXIT = re.compile(r"<(?:exited|shellId: \S{1,80} completed) with exit code (-?\d{1,10})>\s*+\Z")
_ANSWER = re.compile(r"User (?:selected|responded): (.*)", re.DOTALL)


def recognises(record: JsonRecord) -> bool:
    return record.get("type") in _SIGNS and isinstance(record.get("data"), dict)


def read(reading: Reading, record: JsonRecord) -> None:
    kind, data = label(record.get("type")), record.get("data") or {}
    reading.at(record.get("timestamp"), record.get("id"))
    if kind in ("session.start", "session.resume", "session.context_changed"):
        reading.state.id = reading.state.id or label(data.get("sessionId"))
        context = data.get("context") or data
        reading.move(context.get("cwd"), context.get("branch"))
    elif kind == "user.message":
        _prompt(reading, record, data)
    elif kind == "assistant.message":
        reading.message("assistant", text_of(data.get("content")))
        for request in blocks(data.get("toolRequests")):
            _call(reading, request.get("name"), request)
    elif kind in ("tool.execution_start", "tool.user_requested"):
        _call(reading, data.get("toolName"), data)
    elif kind == "tool.execution_complete":
        _result(reading, data)
    elif kind == "session.compaction_complete":
        reading.message("recalled", text_of(data.get("summaryContent")), sort=COMPACTION)
    elif kind in ("system.notification", "skill.invoked"):
        reading.message("content", text_of(data.get("content")))
    elif kind != "system.message" and kind.partition(".")[0] not in _FAMILIES:
        reading.unknown("type", kind.replace(".", "-"))


def _prompt(reading: Reading, record: JsonRecord, data: JsonRecord) -> None:
    text = text_of(data.get("content"))
    is_injected = data.get("source") not in (None, "user") or data.get("isAutopilotContinuation")
    if record.get("agentId") or data.get("parentToolCallId"):
        reading.message("assistant", text)
    elif is_injected or text.startswith(("<skill-context", "<system_notification", "<system_reminder")):
        reading.message("content", text)
    else:
        reading.typed(text)


def _call(reading: Reading, tool: object, data: JsonRecord) -> None:
    """Add a call, which the file gives twice: when it is asked for, and when it starts."""
    if label(data.get("toolCallId")) not in reading.state.calls:
        reading.call(data.get("toolCallId"), tool, data.get("arguments"))


def _result(reading: Reading, data: JsonRecord) -> None:
    id, error = label(data.get("toolCallId")), data.get("error") or {}
    call = reading.state.calls.get(id)
    text = text_of((data.get("result") or {}).get("content") or error.get("message"))
    if call and call.act == "shell" and (exited := _EXIT.search(text)):
        reading.exited(id, text[: exited.start()].rstrip(), exited[1])
    elif error.get("code") in ("denied", "rejected"):
        reading.result(id, text, "declined")
    else:
        reading.result(id, text, "failed" if data.get("success") is False else "passed")
    if call and call.tool == "ask_user" and (answer := _ANSWER.match(text)):
        reading.answered(answer[1])
