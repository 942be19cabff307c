"""Deriving the hook's files from a team's Markdown. The hook comes here only when the notes have changed."""
# ruff: noqa: PTH118

import json
import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from dreamwell.errors import BadInput
from dreamwell.recall.cues.table_writing import write_table
from dreamwell.recall.guidance import guidance
from dreamwell.recall.hook_read import FORMAT, HookFiles, load, read_start, save, stamp, walk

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
    for note, seen in _unread(folder, from_store).items():
        text = files.text(note, seen)
        has_bare_returns = "\r" in text.rstrip() and "\n" not in text.rstrip()
        if (text and not has_bare_returns) or stamp(os.path.join(folder, note)).startswith("0 "):
            texts[note] = text
        else:
            skipped += 1
    scores = from_store.get("scores", {})
    found = gather(texts, folder=folder, skipped=skipped, scores=scores, patterns=patterns, has_hook=True)
    prepared = {
        "format": FORMAT,
        "state": state,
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
    return write_table(path, folder, _chosen(settings)[0], _unread(folder, load(known)), [])


def _unread(folder: str, from_store: dict[str, Any]) -> dict[str, list[str]]:
    """Return for each note a stamp that no file has, and the encoding to try if it is not in UTF-8."""
    encodings = from_store.get("encodings", {})
    return {note: ["unseen", encodings.get(note, "utf-16")] for note in walk(folder)[1]}


def _chosen(settings: str) -> tuple[list[str], str]:
    """Return the user's patterns for secrets, and their guidance. Commands report a fault in the settings."""
    try:
        values = tomllib.loads(read_start(settings, _MAX_SETTINGS_BYTES).decode("utf-8-sig", "replace"))
        return list(values.get("redact", [])), guidance(values.get("guidance", "minimal"))
    except (ValueError, TypeError, BadInput):
        return [], guidance()
