"""Sessions of pi, and of OpenClaw, which is built on it."""

from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, text_of
from dreamwell.sessions.turns import TurnRole

_BOOKKEEPING = (
    "model_change",
    "thinking_level_change",
    "custom",
    "label",
    "session_info",
    "usage",
    "context_edit",
)


def recognises(record: JsonRecord) -> bool:
    kind = record.get("type")
    return (kind == "session" and "id" in record) or (
        kind == "message" and isinstance(record.get("message"), dict)
    )


def begin(reading: Reading, header: JsonRecord) -> None:
    reading.state.scripted = header.get("scripted") is True


def read(reading: Reading, record: JsonRecord) -> None:
    kind, time = record.get("type"), record.get("timestamp")
    # A fork keeps its entries' ids, which are too short to be unique alone.
    reading.at(time, f"{record['id']}@{time}" if record.get("id") else "")
    _follow(reading, record)
    if kind == "session":
        reading.state.id = reading.state.id or label(record.get("id"))
        reading.move(record.get("cwd"))
    elif kind == "message":
        _message(reading, record["message"])
    elif kind in ("compaction", "branch_summary", "custom_message"):
        reading.message("recalled", text_of(record.get("summary") or record.get("content")))
    elif kind not in _BOOKKEEPING:
        reading.unknown("type", kind)


def _follow(reading: Reading, record: JsonRecord) -> None:
    """Place an entry in the session's tree. A branch summary marks a move to another branch."""
    is_prompt = record.get("type") == "branch_summary" or (record.get("message") or {}).get("role") == "user"
    parent = record.get("parentId", "")
    role: TurnRole = "prompt" if is_prompt else "other"
    reading.turns.follow(reading.line, label(record.get("id")), parent and label(parent), role)


def _message(reading: Reading, message: JsonRecord) -> None:
    role, content = message.get("role"), message.get("content")
    sender = (message.get("provenance") or {}).get("kind", "external_user")
    if role == "user" and sender != "external_user":
        reading.message("assistant" if sender == "inter_session" else "content", text_of(content))
    elif role == "user":
        _user(reading, text_of([block for block in blocks(content) if block.get("type") == "text"]))
        for block in blocks(content):
            if block.get("type") not in ("text", "image"):
                reading.unknown("type", block.get("type"))
    elif role == "assistant":
        for block in blocks(content):
            if block.get("type") == "toolCall":
                reading.call(block.get("id"), block.get("name"), block.get("arguments"))
            elif block.get("type") == "text":
                reading.message("assistant", text_of(block))
            elif block.get("type") not in ("thinking", "image"):
                reading.unknown("type", block.get("type"))
    elif role == "toolResult":
        _result(reading, message)
    elif role == "bashExecution":
        reading.call("", "bash", {"command": message.get("command")})
        code = -1 if message.get("cancelled") else message.get("exitCode")
        reading.exited("", text_of(message.get("output")), code)
    else:
        reading.message("recalled", text_of(content or message.get("summary")))


def _result(reading: Reading, message: JsonRecord) -> None:
    id, text, details = message.get("toolCallId"), text_of(message.get("content")), message.get("details")
    output, _, last = text.rstrip().rpartition("\n")
    if not message.get("isError"):
        reading.exited(id, text, details.get("exitCode") if isinstance(details, dict) else None)
    elif last.startswith("Command exited with code "):
        reading.exited(id, output, last.rpartition(" ")[2])
    elif last.startswith(("Command aborted", "Command timed")):
        reading.result(id, text, "aborted")
    else:
        reading.result(id, text, "failed")


def _user(reading: Reading, text: str) -> None:
    for tag in ("skill", "file"):
        if text.startswith(f"<{tag} name="):
            attached, _, text = text.rpartition(f"</{tag}>")
            reading.message("content", attached)
    # Its patterns take long to compile, and most people have no such transcript.
    from dreamwell.sessions.readers.gateway import unwrap

    for origin, part in unwrap(text):
        if origin == "user":
            reading.typed(part)
        else:
            reading.message(origin, part)
