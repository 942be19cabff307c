"""Deriving the hook's files from a team's Markdown. The hook comes here only when the notes have changed."""

import json
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from dreamwell.errors import BadInput
from dreamwell.recall.cues.table_writing import write_table
from dreamwell.recall.guidance import guidance
from dreamwell.recall.hook_read import FORMAT, WATCHED_FILES, HookFiles, load, read_start, save, walk
from dreamwell.recall.timing import today

_MAX_SETTINGS_BYTES = 1_000_000


def prepare_briefing(path: str, folder: str, settings: str, known: str, state: object) -> dict[str, Any]:
    """Return the entries of a folder's notes, and keep them at `path` if that can be written.

    `known` is the file in which a store left what only it knows: track records and encodings.
    """
    from dreamwell.recall.gathering import gather

    patterns, guiding_text = _chosen(settings)
    from_store = load(known)
    files = HookFiles(folder, patterns)
    texts, skipped = {}, 0
    folders, stamps = walk(folder)
    for note, seen in _unread(stamps, from_store).items():
        text = files.text(note, seen)
        has_bare_returns = "\r" in text.rstrip() and "\n" not in text.rstrip()
        if (text and not has_bare_returns) or stamps[note].startswith("0 "):
            texts[note] = text
        else:
            skipped += 1
    scores = from_store.get("scores", {})
    found = gather(
        texts, folder=folder, skipped=skipped, scores=scores, patterns=patterns, has_hook=True, day=today()
    )
    if len(stamps) > WATCHED_FILES:
        # Git replaces the files that it changes, which their folders show.
        stamps = {entry.path: stamps[entry.path] for entry in found.material.entries}
    prepared = {
        "format": FORMAT,
        "state": state,
        "watched": folders | stamps,
        "guidance": guiding_text,
        "entries": [list(entry) for entry in found.material.entries],
        "beyond": found.material.beyond,
    }
    with suppress(OSError):
        save(path, json.dumps(prepared))
    return prepared


def prepare_cues(path: str, folder: str, settings: str, known: str) -> list[bytes]:
    """Write the table of a folder's cues, in the place of any earlier one, and return its lines."""
    table = Path(path)
    with suppress(OSError):
        for earlier in table.parent.glob(f"{table.name.rpartition('-')[0]}-*"):
            earlier.unlink()
    return write_table(path, folder, _chosen(settings)[0], _unread(walk(folder)[1], load(known)), [])


def _unread(notes: Iterable[str], from_store: dict[str, Any]) -> dict[str, list[str]]:
    """Return for each note a stamp that no file has, and the encoding to try if it is not in UTF-8."""
    encodings = from_store.get("encodings", {})
    return {note: ["unseen", encodings.get(note, "utf-16")] for note in notes}


def _chosen(settings: str) -> tuple[list[str], str]:
    """Return the user's patterns for secrets, and their guidance. Commands report a fault in the settings."""
    try:
        values = tomllib.loads(read_start(settings, _MAX_SETTINGS_BYTES).decode("utf-8-sig", "replace"))
        return list(values.get("redact", [])), guidance(values.get("guidance", "minimal"))
    except (ValueError, TypeError, BadInput):
        return [], guidance()
