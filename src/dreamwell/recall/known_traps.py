"""Recognising the traps that rules found, by the signatures of their errors and the features of their calls.

That tells more apart than a cue's words can, but lives in the database and not in the note. The hook shares
this module.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from dreamwell.recall.entries import BriefingEntry, holds_on
from dreamwell.recall.hook_read import FORMAT, HookFiles, digest, entry_of
from dreamwell.triggers import Trigger, bare, call_features, explains, foresees, signature

_END_LINES = 150
_LONGEST = 2_500


class KnownTrap(NamedTuple):
    trigger: Trigger
    entry: BriefingEntry
    has_cues: bool


def explaining(path: str, tool: str, output: str, branch: str) -> list[KnownTrap]:
    """Return the traps in this file whose error the output shows."""
    signatures = {signature(bare(line)) for line in _ends(output)}
    return [trap for trap in _filed(path, signatures, branch) if explains(trap.trigger, tool, signatures)]


def foreseeing(path: str, tool: str, text: str, branch: str) -> list[KnownTrap]:
    """Return the confirmed traps in this file by which the call is expected to fail."""
    steps = call_features(tool, text)
    traps = _filed(path, frozenset().union(*steps), branch)
    return [
        trap for trap in traps if trap.entry.section == "confirmed" and foresees(trap.trigger, tool, steps)
    ]


def _filed(path: str, keys: Iterable[str], branch: str) -> Iterator[KnownTrap]:
    """Yield the live traps that are filed under any of these signatures or features.

    The file's second line maps digests to places in the rest, so its size hardly matters.
    """
    with open(path, "rb") as file:  # noqa: PTH123
        head, table = json.loads(file.readline()), file.readline()
        if head["format"] != FORMAT:
            return
        start, files = file.tell(), HookFiles(head["folder"], [])
        places: set[int] = set()
        for key in keys:
            if (found := table.find(f" {digest(key)}:".encode())) >= 0:
                places.update(map(int, table[found + 10 : table.index(b" ", found + 1)].split(b",")))
        for place in sorted(places):
            file.seek(start + place)
            row: dict[str, Any] = json.loads(file.readline())
            entry = entry_of(row["entry"])
            if entry.echo and files.changed(*head["index"]) and entry.echo not in files.text(*head["index"]):
                continue
            is_fit = holds_on(branch, entry.branches) and len(entry.text) <= _LONGEST
            if is_fit and files.still_says(entry, row["seen"]):
                yield KnownTrap(Trigger(*row["trigger"]), entry, row.get("has_cues", False))


def _ends(output: str) -> set[str]:
    """Return the first and last lines, where errors are."""
    if len(output) > 200_000:
        output = f"{output[:100_000]}\n{output[-100_000:]}"
    lines = output.splitlines()
    return {line.strip() for line in (*lines[:_END_LINES], *lines[-_END_LINES:])} - {""}
