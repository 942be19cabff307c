"""OpenClaw's database, whose rows are the lines of its older files."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from sqlite3 import Row
from typing import Any

import zstandard

from dreamwell.sessions.reading import JsonRecord
from dreamwell.sessions.storage.scattered import Scattered, json_row, rows

_LARGEST_EVENT = 4 << 20
"""OpenClaw's own limit for one that it compresses."""


def recognises(tables: set[str]) -> bool:
    return "transcript_events" in tables


def sessions(database: Path, tables: set[str]) -> dict[str, Scattered]:
    scripted = set()
    if "session_windows" in tables:
        for window in map(dict, rows(database, "SELECT * FROM session_windows")):
            if window.get("spawned_by") or window.get("hook_external_content_source"):
                scripted.add(window["session_id"])
    found = {}
    firsts = "SELECT session_id, min(seq) AS seq FROM transcript_events GROUP BY session_id"
    for row in rows(database, f"SELECT * FROM ({firsts}) JOIN transcript_events USING (session_id, seq)"):
        id = row["session_id"]
        found[id] = Scattered(
            directory=str((_event(row) or {}).get("cwd") or ""),
            measure=partial(_measure, database, id),
            gather=partial(_gather, database, id, is_scripted=id in scripted),
        )
    return found


def _measure(database: Path, id: str) -> tuple[int, float]:
    query = "SELECT count(*), max(created_at) FROM transcript_events WHERE session_id = ?"
    size, written = rows(database, query, id)[0]
    return size, (written or 0) / 1000


def _gather(database: Path, id: str, *, is_scripted: bool) -> JsonRecord:
    events = rows(database, "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq", id)
    return {"scripted": is_scripted, "messages": [_event(row) for row in events]}


def _event(row: Row) -> Any:
    if packed := dict(row).get("event_zstd"):
        with suppress(zstandard.ZstdError):
            return json_row(zstandard.ZstdDecompressor().stream_reader(packed).read(_LARGEST_EVENT))
    return json_row(row["event_json"])
