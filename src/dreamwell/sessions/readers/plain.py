"""Chat messages in OpenAI's or Anthropic's shape, for any agent that has no reader of its own."""

from msgspec.structs import replace

from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, text_of

_ROLES = {
    **dict.fromkeys(("user", "human", "用户"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "bot", "agent", "gpt", "助手"), "assistant"),
    **dict.fromkeys(("system", "developer", "系统"), "system"),
    **dict.fromkeys(("tool", "function", "工具"), "tool"),
}
_TIMES = ("timestamp", "createdat", "createtime", "created", "time", "ts", "datetime", "date")


def recognises(record: JsonRecord) -> bool:
    fields = _fields(record)
    return "role" in fields and not fields.keys().isdisjoint(("content", "toolcalls", "text", "message"))


def read(reading: Reading, record: JsonRecord) -> None:
    fields = _fields(record)
    reading.at(next((fields[key] for key in _TIMES if key in fields), None))
    reading.move(fields.get("cwd"))
    role = _ROLES.get(label(fields.get("role")).strip().lower())
    content = next((fields[key] for key in ("content", "text", "message") if key in fields), None)
    if isinstance(content, dict) and "content" in content and "type" not in content:
        content = content["content"]
    if role == "tool":
        _result(reading, fields.get("toolcallid"), content, fields.get("iserror"))
    elif role:
        if content is None and fields.keys().isdisjoint(("content", "toolcalls", "functioncall")):
            reading.skip("a message without `content`")
        first = len(reading.events)
        for block in blocks(content):
            _block(reading, role, block)
        _sign(reading, first, label(fields.get("name")).strip())
        for call in blocks(fields.get("toolcalls") or fields.get("functioncall")):
            inner = call.get("function") or call.get("custom") or call
            reading.call(call.get("id"), inner.get("name"), inner.get("arguments") or inner.get("input"))
    elif fields.get("type") == "function_call":
        reading.call(fields.get("callid"), fields.get("name"), fields.get("arguments"))
    elif fields.get("type") == "function_call_output":
        _result(reading, fields.get("callid"), fields.get("output"), fields.get("iserror"))
    elif fields.get("type") != "reasoning":
        reading.unknown("role", fields.get("role"))


def _fields(record: JsonRecord) -> JsonRecord:
    """Return the record with its keys in one spelling: `tool_calls` and `toolCalls` are `toolcalls`."""
    return {
        key.lower().replace("_", "").replace(" ", "").replace("-", ""): value for key, value in record.items()
    }


def _block(reading: Reading, role: str, block: JsonRecord) -> None:
    shape = label(block.get("type"))
    if shape.endswith("tool_use"):
        reading.call(block.get("id"), block.get("name"), block.get("input"))
    elif shape.endswith("tool_result"):
        _result(reading, block.get("tool_use_id"), block.get("content"), block.get("is_error"))
    elif "text" not in block:
        if not shape:
            reading.skip("content that is neither text nor a block with a `type`")
    elif role == "user":
        reading.typed(text_of(block["text"]))
    else:
        # A system prompt is where an application injects memory.
        reading.message("assistant" if role == "assistant" else "recalled", text_of(block["text"]))


def _sign(reading: Reading, first: int, name: str) -> None:
    """Put the speaker's name before the messages from the event numbered `first` on.

    Search ranks by a leading `Name: `. On a line of its own, it leaves the rest as rules expect it.
    """
    if not name or not name.isprintable() or name.lower() in _ROLES:
        return
    for at in range(first, len(reading.events)):
        event = reading.events[at]
        spoken = event.kind == "message" and event.origin in ("user", "assistant")
        if spoken and not event.text.startswith((f"{name}:", f"{name}：")):
            reading.events[at] = replace(event, text=f"{name}: \n{event.text}")


def _result(reading: Reading, id: object, content: object, error: object) -> None:
    failed = label(error).strip().lower() in ("true", "1", "yes")
    reading.result(id, text_of(content), "failed" if failed else "passed")
