"""Formats that have no reader. They are known so that they are refused by name, and not read as another."""

from dreamwell.sessions.reading import JsonRecord, blocks


def name_of(record: JsonRecord) -> str:
    """Return what a record is part of, if that has no reader."""
    if record.get("type") == "session_start" and "id" in record:
        return "a session of Droid"
    if "mapping" in record and "current_node" in record:
        return "an export of ChatGPT"
    if "chat_messages" in record and "uuid" in record:
        return "an export of Claude.ai"
    if "resourceSpans" in record or ("role" in record and _has_typed_parts(record)):
        return "a trace in OpenTelemetry's format"
    return ""


def _has_typed_parts(record: JsonRecord) -> bool:
    parts = blocks(record.get("parts"))
    return "content" not in record and any("type" in part and "content" in part for part in parts)
