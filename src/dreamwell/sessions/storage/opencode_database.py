"""OpenCode's database, with the tables of version 1, of version 2, or of both."""

from functools import partial
from pathlib import Path
from typing import Any

from dreamwell.sessions.reading import JsonRecord, blocks
from dreamwell.sessions.storage.scattered import Scattered, json_row, rows

_BOOKKEEPING = ("idle", "model-switched", "agent-switched", "location-switched")


def recognises(tables: set[str]) -> bool:
    return {"session", "message", "part"} <= tables or {"session_v2", "session_message"} <= tables


def sessions(database: Path, tables: set[str]) -> dict[str, Scattered]:
    """Return the sessions by id. One that is in both versions' tables is taken from the later written."""
    found: dict[str, Scattered] = {}
    updated: dict[str, int] = {}
    for table, pieces, gather in (
        ("session", "part", _version_1),
        ("session_v2", "session_message", _version_2),
    ):
        if not {table, pieces} <= tables:
            continue
        for row in rows(database, f"SELECT * FROM {table} WHERE id IN (SELECT session_id FROM {pieces})"):
            session = dict(row)
            id, time = session["id"], session.get("time_updated") or 0
            if time < updated.get(id, 0):
                continue
            info = {"id": id, "directory": session["directory"], "parentID": session.get("parent_id")}
            info["revert"] = json_row(session.get("revert"))
            updated[id] = time
            found[id] = Scattered(
                directory=session["directory"],
                measure=partial(_measure, database, pieces, id, time),
                gather=partial(gather, database, info),
            )
    return found


def _measure(database: Path, pieces: str, id: str, updated: int) -> tuple[int, float]:
    query = f"SELECT count(*), max(time_updated) FROM {pieces} WHERE session_id = ?"
    size, written = rows(database, query, id)[0]
    return size, max(written or 0, updated) / 1000


def _version_1(database: Path, info: JsonRecord) -> JsonRecord:
    messages: dict[str, JsonRecord] = {}
    query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    for id, data in rows(database, query, info["id"]):
        fields = json_row(data)
        messages[id] = {"info": fields and fields | {"id": id}, "parts": []}
    query = "SELECT message_id, data FROM part WHERE session_id = ? ORDER BY id"
    for id, data in rows(database, query, info["id"]):
        if id in messages:
            messages[id]["parts"].append(json_row(data) or {})
    return {"info": info, "messages": list(messages.values())}


def _version_2(database: Path, info: JsonRecord) -> JsonRecord:
    messages = []
    query = "SELECT id, type, time_created, data FROM session_message WHERE session_id = ? ORDER BY seq"
    for id, kind, created, data in rows(database, query, info["id"]):
        if kind not in _BOOKKEEPING:
            fields = {"id": id, "role": kind, "time": {"created": created}}
            messages.append({"info": fields, "parts": _parts(id, kind, json_row(data))})
    return {"info": info, "messages": messages}


def _parts(id: str, kind: str, data: Any) -> list[JsonRecord]:
    """Return a message of version 2 as the parts of version 1."""
    if data is None:
        return [{}]
    if kind == "assistant":
        return blocks(data.get("content"))
    if kind == "shell":
        output = data.get("output")
        state = {
            "status": data.get("status"),
            "input": {"command": data.get("command")},
            "output": output.get("output") if isinstance(output, dict) else output,
            "metadata": {"exit": data.get("exit", 0)},
        }
        return [{"type": "tool", "id": id, "tool": "bash", "state": state}]
    if kind == "compaction" or "text" in data:
        return [{"type": "text", "text": data.get("text") or data.get("summary")}]
    return [{"type": kind}]
