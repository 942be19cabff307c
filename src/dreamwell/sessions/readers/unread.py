"""Formats that have no reader. They are known so that they are refused by name, and not read as another."""

from dreamwell.sessions.reading import JsonRecord


def name_of(record: JsonRecord) -> str:
    """Return what a record is part of, if that has no reader."""
    if record.get("type") == "session_start" and "id" in record:
        return "a session of Droid"
    return ""
