"""Gemini CLI's chats: one document, or lines in which a message comes again as it is completed."""

import re

from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, parsed, text_of

_EXIT = re.compile(r"^Exit Code: (-?\d{1,10})$", re.MULTILINE)
_FOOTER = re.compile(
    r"^(?:Error: \(none\)|Exit Code: .*|Signal: .*|Background PIDs: .*|Process Group PGID: .*)$\n?",
    re.MULTILINE,
)


def recognises(record: JsonRecord) -> bool:
    return (
        "projectHash" in record or record.get("type") == "gemini" or ("parts" in record and "role" in record)
    )


def read(reading: Reading, record: JsonRecord) -> None:
    kind = record.get("type") or record.get("role")
    if "sessionId" in record and not kind:
        reading.state.id = label(record["sessionId"])
        reading.state.scripted = record.get("kind") == "subagent"
        reading.move(record.get("cwd"))
    elif "$rewindTo" in record:
        reading.turns.rewind_to(label(record["$rewindTo"]))
    elif kind in ("user", "gemini", "model"):
        _turn(reading, record, kind)
    elif kind not in ("info", "warning", "error") and not any(key.startswith("$") for key in record):
        reading.unknown("type", kind)


def _turn(reading: Reading, record: JsonRecord, kind: str) -> None:
    """Read a message and its finished calls, but for what an earlier copy of the record held."""
    time = record.get("timestamp") or record.get("ts")
    id = f"{record['id']}@{time}" if record.get("id") else ""
    parts = blocks(record.get("content") or record.get("parts"))
    text = "\n".join(text_of(part["text"]) for part in parts if "text" in part and not part.get("thought"))
    reading.at(time, id)
    is_prompt = kind == "user" and bool(text)
    reading.turns.follow(reading.line, label(record.get("id")), "", "prompt" if is_prompt else "reply")
    if text and _is_new(reading, id):
        _message(reading, kind, text)
    for call in blocks(record.get("toolCalls")):
        is_finished = call.get("status") in ("success", "error", "cancelled", None)
        if is_finished and _is_new(reading, call.get("id")):
            reading.at(call.get("timestamp") or time, f"{id}:{call.get('id')}" if id else "")
            _call(reading, call)


def _is_new(reading: Reading, id: object) -> bool:
    """Note an id as seen, and return whether this is the first time."""
    new = not id or label(id) not in reading.state.marks
    reading.state.marks[label(id)] = ""
    return new


def _message(reading: Reading, kind: str, text: str) -> None:
    if kind != "user":
        reading.message("assistant", text)
    elif text.startswith(("<session_context>", "<state_snapshot>", "This is the Gemini CLI")):
        reading.message("recalled", text)
    else:
        text, _, hooked = text.partition("<hook_context>")
        words, _, files = text.partition("--- Content from referenced files ---")
        reading.typed(words)
        reading.message("content", files)
        reading.message("recalled", hooked)


def _call(reading: Reading, call: JsonRecord) -> None:
    reading.call(call.get("id"), call.get("name"), call.get("args"))
    replies = [
        (part.get("functionResponse") or {}).get("response") or part for part in blocks(call.get("result"))
    ]
    text = "\n".join(
        text_of(reply.get("output") or reply.get("error") or reply.get("text")) for reply in replies
    )
    if call.get("status") == "cancelled":
        reading.result(call.get("id"), text, "declined")
    elif call.get("status") == "error":
        reading.result(call.get("id"), text, "failed")
    elif call.get("name") == "run_shell_command":
        if text.startswith("Command: "):
            output = text.partition("\nOutput: ")[2]
        else:
            output = text.removeprefix("Output: ")
        codes = _EXIT.findall(text)
        reading.exited(call.get("id"), _FOOTER.sub("", output), codes[-1] if codes else "0")
    else:
        reading.result(call.get("id"), text, "passed")
        if call.get("name") == "ask_user" and isinstance(reply := parsed(text), dict):
            for answer in (reply.get("answers") or {}).values():
                reading.answered(answer)
