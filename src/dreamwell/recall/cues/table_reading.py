"""Finding, in the table of cues, the lessons that a happening may set off."""
# ruff: noqa: PTH118, PTH123

import json
import os
from typing import Any

from dreamwell.recall.cues.happening import Happening
from dreamwell.recall.cues.table import FIRST_LESSON, HAYSTACKS, haystacks_of, positions_in
from dreamwell.recall.hook_read import FORMAT, WATCHED_FILES, stamp


def read_table(path: str) -> list[bytes]:
    """Return a table's lines, or none if it is missing, damaged or of another version."""
    try:
        with open(path, "rb") as file:
            lines = file.read().split(b"\n")
        return lines if json.loads(lines[0])["format"] == FORMAT and len(lines) >= FIRST_LESSON else []
    except (OSError, ValueError, LookupError, TypeError):
        return []


def candidates(path: str, happening: Happening) -> list[list[Any]]:
    """Return the fields of each `Lesson` that the happening may set off, as the notes have it now."""
    lines = read_table(path)
    return candidates_in(path, lines, happening) if lines else []


def candidates_in(path: str, lines: list[bytes], happening: Happening) -> list[list[Any]]:
    """Like `candidates`, for a table that has been read."""
    rows = _rows(lines, happening)
    if _is_outdated(lines, rows):
        from dreamwell.recall.cues.table_writing import update_table

        rows = _rows(update_table(path, lines), happening)
    return [lesson for _, lesson in rows]


def _rows(lines: list[bytes], happening: Happening) -> list[list[Any]]:
    """Return the stamp of each candidate's note, with the candidate."""
    positions: set[int] = set()
    for haystack, text in haystacks_of(happening):
        positions |= positions_in(json.loads(lines[2 + HAYSTACKS.index(haystack)]), text)
    return [json.loads(lines[FIRST_LESSON + position]) for position in sorted(positions)]


def _is_outdated(lines: list[bytes], rows: list[list[Any]]) -> bool:
    head = json.loads(lines[0])
    if not head["folder"]:
        return False
    seen = head["folders"] | {lesson[0]: note_stamp for note_stamp, lesson in rows}
    if head["notes"] <= WATCHED_FILES:
        seen |= {path: note_stamp for path, (note_stamp, _) in json.loads(lines[1]).items()}
    return any(stamp(os.path.join(head["folder"], path)) != seen[path] for path in seen)
