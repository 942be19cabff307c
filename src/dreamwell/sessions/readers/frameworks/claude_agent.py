"""The Claude Agent SDK's messages: Python's dataclasses, which name no types, and the JSON on its wire.

They come from Claude Code, so its reader tells a person's words from those of the harness.
"""

from dreamwell.sessions.readers import chat, claude_code
from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label

SIGN = "parent_tool_use_id"
"""A key that its messages have, and the records in Claude Code's own files lack."""

_TYPE_BY_KEY = {"text": "text", "tool_use_id": "tool_result", "input": "tool_use", "thinking": "thinking"}
_KNOWN = ("text", "tool_use", "tool_result", "thinking", "redacted_thinking")


def recognises(record: JsonRecord) -> bool:
    if "role" in record:
        return False
    if record.get("type") in ("user", "assistant"):
        return isinstance(record.get("message"), dict)
    is_notice = "subtype" in record and "data" in record
    return SIGN in record or is_notice or ("session_id" in record and "uuid" in record)


def read(reading: Reading, record: JsonRecord) -> None:
    kind = record.get("type") or ("assistant" if "model" in record else "user")
    message = record.get("message", record)
    if kind not in ("user", "assistant") or "content" not in message:
        return  # Progress, pieces of a stream, or the final result, which repeats the last reply.
    content = [_typed(block) for block in blocks(message["content"])]
    for block in content:
        if block["type"] not in _KNOWN:
            reading.left_out(block["type"])
        elif block["type"] == "tool_result":
            block["content"] = chat.content_text(reading, block.get("content"))
    as_in_a_file = {
        "type": kind,
        "message": {"content": content},
        "timestamp": record.get("timestamp"),
        "origin": record.get("origin"),
        "toolUseResult": record.get("tool_use_result"),
        "isSidechain": bool(record.get(SIGN)),
        "isMeta": record.get("isSynthetic"),
        "isApiErrorMessage": record.get("error"),
    }
    claude_code.read(reading, as_in_a_file)


def _typed(block: JsonRecord) -> JsonRecord:
    """Return a block with its `type`. A tool that Anthropic runs counts as any other."""
    shape = label(block.get("type")) or next((_TYPE_BY_KEY[key] for key in _TYPE_BY_KEY if key in block), "")
    if shape.endswith("tool_use"):
        return block | {"type": "tool_use"}
    if shape.endswith("tool_result"):
        content = block.get("content")
        is_error = isinstance(content, dict) and label(content.get("type")).endswith("_error")
        return block | {"type": "tool_result", "is_error": block.get("is_error") or is_error}
    return block | {"type": shape}
