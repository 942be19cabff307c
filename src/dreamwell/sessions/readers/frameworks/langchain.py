"""LangChain's and LangGraph's messages, as `model_dump`, `messages_to_dict` or `dumpd` writes them."""

from dreamwell.sessions.readers import chat
from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, text_of

_TYPES = ("human", "ai", "system", "tool", "function", "chat", "remove")


def recognises(record: JsonRecord) -> bool:
    if "role" in record:
        return record.get("type") == "chat" and "additional_kwargs" in record
    kind, fields = _unwrapped(record)
    return kind in _TYPES and ("content" in fields or kind == "remove")


def read(reading: Reading, record: JsonRecord) -> None:
    kind, fields = _unwrapped(record)
    if kind == "remove":
        return
    extras = fields.get("additional_kwargs") or {}
    reading.at(chat.time_of(chat.fields_of(extras | fields)))
    role = chat.role_of(fields) if kind == "chat" else chat.ROLES[kind]
    if role == "tool":
        _result(reading, fields, fields["content"])
    elif role == "user" and extras.get("lc_source"):
        # This marks what the framework wrote in a person's place, such as a summary.
        reading.message("recalled", text_of(fields["content"]))
    elif role:
        _message(reading, role, fields)
    else:
        reading.unknown("role", fields.get("role"))


def _unwrapped(record: JsonRecord) -> tuple[str, JsonRecord]:
    """Return a message's type, such as `human`, and its fields."""
    name, fields = record.get("type"), record
    if name == "constructor" and isinstance(path := record.get("id"), list) and path:
        name, fields = path[-1], record.get("kwargs", {})
    elif "content" not in record:
        fields = record.get("data", record)
    if not isinstance(fields, dict):
        return "", record
    return label(name).removesuffix("Chunk").removesuffix("Message").lower(), fields


def _message(reading: Reading, role: str, fields: JsonRecord) -> None:
    first = len(reading.events)
    calls = [*blocks(fields.get("tool_calls")), *blocks(fields.get("invalid_tool_calls"))]
    listed = {call.get("id") for call in calls} - {None}
    for block in blocks(fields["content"]):
        # A provider's own block for a call repeats the entry in `tool_calls`.
        if block.get("call_id", block.get("id")) not in listed:
            _block(reading, role, block)
    chat.sign(reading, first, fields.get("name"))
    for call in calls:
        reading.call(call.get("id"), call.get("name"), call.get("args"))


def _block(reading: Reading, role: str, block: JsonRecord) -> None:
    shape = block.get("type")
    if shape in ("tool_call", "server_tool_call"):
        reading.call(block.get("id"), block.get("name"), block.get("args"))
    elif shape == "server_tool_result":
        _result(reading, block, block.get("output"))
    elif shape == "text-plain" and "text" in block:
        reading.message("content", text_of(block["text"]))
    else:
        chat.read_block(reading, role, block)


def _result(reading: Reading, fields: JsonRecord, content: object) -> None:
    text = chat.content_text(reading, content) if isinstance(content, list) else chat.value_text(content)
    reading.result(
        fields.get("tool_call_id"), text, "failed" if fields.get("status") == "error" else "passed"
    )
