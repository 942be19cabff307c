"""Chat messages in OpenAI's or Anthropic's shape, and the pieces of them that frameworks' messages share."""

import msgspec
from msgspec.structs import replace

from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, text_of

ROLES = {
    **dict.fromkeys(("user", "human", "用户"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "bot", "agent", "gpt", "助手"), "assistant"),
    **dict.fromkeys(("system", "developer", "系统"), "system"),
    **dict.fromkeys(("tool", "function", "工具"), "tool"),
}
_TIMES = ("timestamp", "createdat", "createtime", "created", "time", "ts", "datetime", "date")
_REASONING = ("reasoning", "thinking", "redacted_thinking")
_MEDIA = ("image", "audio", "video", "file", "document", "media", "binary", "screenshot")


def recognises(record: JsonRecord) -> bool:
    fields = fields_of(record)
    return "role" in fields and not fields.keys().isdisjoint(("content", "toolcalls", "text", "message"))


def read(reading: Reading, record: JsonRecord) -> None:
    fields = fields_of(record)
    reading.at(time_of(fields))
    reading.move(fields.get("cwd"))
    role = role_of(fields)
    content = next((fields[key] for key in ("content", "text", "message") if key in fields), None)
    if isinstance(content, dict) and "content" in content and "type" not in content:
        content = content["content"]
    if role == "tool":
        _result(reading, fields.get("toolcallid"), content, fields.get("iserror"))
    elif role:
        if content is None and fields.keys().isdisjoint(("content", "toolcalls", "functioncall")):
            reading.skip("a message without `content`")
        first = len(reading.events)
        for block in blocks(fields.get("refusal") if content is None else content):
            read_block(reading, role, block)
        sign(reading, first, fields.get("name"))
        for call in blocks(fields.get("toolcalls") or fields.get("functioncall")):
            inner = call.get("function") or call.get("custom") or call
            reading.call(call.get("id"), inner.get("name"), inner.get("arguments") or inner.get("input"))
    elif "role" in fields:
        reading.unknown("role", fields["role"])
    else:
        reading.unknown("type", fields.get("type"))


def fields_of(record: JsonRecord) -> JsonRecord:
    """Return the record with its keys in one spelling: `tool_calls` and `toolCalls` are `toolcalls`."""
    return {
        key.lower().replace("_", "").replace(" ", "").replace("-", ""): value for key, value in record.items()
    }


def time_of(fields: JsonRecord) -> object:
    """Return the time among the `fields_of` a record, or None."""
    return next((fields[key] for key in _TIMES if key in fields), None)


def role_of(record: JsonRecord) -> str:
    """Return `user`, `assistant`, `system` or `tool`, or nothing for any other role."""
    return ROLES.get(label(record.get("role")).strip().lower(), "")


def read_block(reading: Reading, role: str, block: JsonRecord) -> None:
    """Read one piece of a message's content. What holds no text is skipped by name."""
    shape = label(block.get("type"))
    if shape in _REASONING:
        return
    if shape.endswith("tool_use"):
        reading.call(block.get("id"), block.get("name"), block.get("input"))
    elif shape.endswith("tool_result"):
        _result(reading, block.get("tool_use_id"), block.get("content"), block.get("is_error"))
    elif "text" in block:
        say(reading, role, text_of(block["text"]))
    elif shape == "refusal":
        say(reading, role, text_of(block.get("refusal")))
    elif shape == "text":
        reading.skip("a text whose words were not recorded")
    elif shape:
        reading.left_out(shape)
    else:
        reading.skip("content that is neither text nor a block with a `type`")


def say(reading: Reading, role: str, text: str) -> None:
    """Add what was said in this role."""
    if role == "user":
        reading.typed(text)
    else:
        # A system prompt is where an application injects memory.
        reading.message("assistant" if role == "assistant" else "recalled", text)


def sign(reading: Reading, first: int, speaker: object) -> None:
    """Put the speaker's name before the messages from the event numbered `first` on.

    Search ranks by a leading `Name: `. On a line of its own, it leaves the rest as rules expect it.
    """
    name = label(speaker).strip()
    if not name or not name.isprintable() or name.lower() in ROLES:
        return
    for at in range(first, len(reading.events)):
        event = reading.events[at]
        spoken = event.kind == "message" and event.origin in ("user", "assistant")
        if spoken and not event.text.startswith((f"{name}:", f"{name}：")):
            reading.events[at] = replace(event, text=f"{name}: \n{event.text}")


def value_text(value: object) -> str:
    """Return what a tool gave back as text: a string as it is, and any other value as JSON."""
    if value is None:
        return ""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def content_text(reading: Reading, content: object) -> str:
    """Return the text of a result that may be a list of blocks. Pictures and files are skipped by name."""
    if isinstance(content, str):
        return content
    kept = []
    for block in blocks(content):
        shape = label(block.get("type"))
        # A tool's own data may have any `type`, so that alone does not make it a picture.
        is_media = any(word in shape for word in _MEDIA) and (not text_of(block) or _holds_bytes(block))
        if is_media:
            reading.left_out(shape)
        else:
            kept.append(block)
    return text_of(kept)


def _holds_bytes(block: JsonRecord) -> bool:
    return not block.keys().isdisjoint(("data", "base64", "file_data", "mime_type", "mediaType"))


def is_true(value: object) -> bool:
    """Whether a flag is set, however it is spelled."""
    return label(value).strip().lower() in ("true", "1", "yes")


def _result(reading: Reading, id: object, content: object, error: object) -> None:
    reading.result(id, content_text(reading, content), "failed" if is_true(error) else "passed")
