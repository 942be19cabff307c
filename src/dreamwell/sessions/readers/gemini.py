"""Gemini CLI's chats: one document, or lines in which a message comes again as it is completed."""

import re

from dreamwell.sessions.ids import subagent_id
from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, parsed, text_of

_EXIT = re.compile(r"^Exit Code: (-?\d{1,10})$", re.MULTILINE)
_UNTRUSTED = re.compile(r"\A\s*+<untrusted_context>\n?|\n?</untrusted_context>\s*+\Z")
_FOOTER = re.compile(
    r"^(?:Error: \(none\)|Exit Code: .*|Signal: .*|Background PIDs: .*|Process Group PGID: .*)$\n?",
    re.MULTILINE,
)


def recognises(record: JsonRecord) -> bool:
    if "projectHash" in record or record.get("type") == "gemini":
        return True
    # Other formats have a role and parts too, and give each part a type.
    parts = record.get("parts") if "role" in record else None
    return isinstance(parts, list) and any(not isinstance(part, dict) or "type" not in part for part in parts)


def begin(reading: Reading, header: JsonRecord) -> None:
    state = reading.state
    state.id, state.scripted = label(header.get("sessionId")), header.get("kind") == "subagent"
    if state.scripted and reading.path and reading.path.parent.parent.name == "chats":
        state.parent = label(reading.path.parent.name)
        state.id = subagent_id(state.parent, state.id)


def read(reading: Reading, record: JsonRecord) -> None:
    kind = record.get("type") or record.get("role")
    if "sessionId" in record and not kind:
        begin(reading, record)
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
        if kind == "user":
            read_prompt(reading, text)
        else:
            reading.message("assistant", text)
    for call in blocks(record.get("toolCalls")):
        is_finished = call.get("status") in ("success", "error", "cancelled", None)
        if is_finished and _is_new(reading, call.get("id")):
            reading.at(call.get("timestamp") or time, f"{id}:{call.get('id')}" if id else "")
            reading.call(call.get("id"), call.get("name"), call.get("args"))
            read_result(reading, call)


def _is_new(reading: Reading, id: object) -> bool:
    """Note an id as seen, and return whether this is the first time."""
    new = not id or label(id) not in reading.state.marks
    reading.state.marks[label(id)] = ""
    return new


def read_prompt(reading: Reading, text: str) -> None:
    """Add a prompt, apart from the files and the context that were put into it."""
    if text.startswith(("<session_context>", "<state_snapshot>", "This is the Gemini CLI")):
        reading.message("recalled", text)
    else:
        text, _, hooked = text.partition("<hook_context>")
        words, _, files = text.partition("--- Content from referenced files ---")
        reading.typed(words)
        reading.message("content", files)
        reading.message("recalled", hooked)


def read_result(reading: Reading, call: JsonRecord) -> None:
    """Add the result of a call, given with its `id`, `name`, `status` and `result`."""
    replies = [
        (part.get("functionResponse") or {}).get("response") or part for part in blocks(call.get("result"))
    ]
    text = "\n".join(
        text_of(reply.get("output") or reply.get("error") or reply.get("text")) for reply in replies
    )
    text = _UNTRUSTED.sub("", text)
    is_shell = call.get("name") == "run_shell_command"
    code = ["0", *_EXIT.findall(text)][-1] if is_shell else "0"
    if call.get("status") == "cancelled":
        reading.result(call.get("id"), text, "declined")
    elif call.get("status") == "error" and code == "0":
        reading.result(call.get("id"), text, "failed")
    elif is_shell:
        if text.startswith("Command: "):
            output = text.partition("\nOutput: ")[2]
        else:
            output = text.removeprefix("Output: ")
        reading.exited(call.get("id"), _FOOTER.sub("", output), code)
    else:
        reading.result(call.get("id"), text, "passed")
        if call.get("name") == "ask_user" and isinstance(reply := parsed(text), dict):
            for answer in (reply.get("answers") or {}).values():
                reading.answered(answer)
