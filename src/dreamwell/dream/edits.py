"""Applying edits by splicing lines. Bytes outside an edit stay as they were."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from dreamwell.dream.proposal import Edit
from dreamwell.notes.note import Note

END = 1_000_000_000
"""A start line past the end of every note."""
NEW_INDEX = "# Memory\n\n"
"""What an index that a dream creates starts with."""


def append(path: str, text: str) -> Edit:
    """Return an edit that adds `text` at the end of a note."""
    return Edit(path, start=END, end=END - 1, text=text)


def touched(edits: Iterable[Edit]) -> set[str]:
    """Return the paths of the notes that these edits change."""
    paths: set[str] = set()
    for edit in edits:
        paths.update((edit.path, edit.move_to))
    return paths - {""}


def clash(one: Edit, other: Edit) -> bool:
    """Whether the two cannot both be applied. An edit inside a moved range travels with it."""
    if one.path != other.path or one == other or one.start > other.end or other.start > one.end:
        return False
    if bool(one.move_to) == bool(other.move_to):
        return True
    move, inner = (one, other) if one.move_to else (other, one)
    return not (move.start <= inner.start and inner.end <= move.end)


def apply_edits(notes: Mapping[str, Note], edits: Iterable[Edit]) -> dict[str, Note | None]:
    """Return the notes that these edits touch, as they leave them; `None` for one that is gone.

    Equal edits count once, which lets several changes each bring the heading that they all need.
    """
    by_path: dict[str, list[Edit]] = defaultdict(list)
    edits = list(dict.fromkeys(edits))
    for edit in edits:
        by_path[edit.path].append(edit)
    moved: dict[Edit, list[str]] = {}
    lines = {path: _splice(notes.get(path), own, moved) for path, own in by_path.items()}
    for edit in edits:
        if edit not in moved:
            continue
        there = notes.get(edit.move_to)
        lead_in = edit.lead_in.replace("\n", there.newline if there else "\n")
        if edit.move_to not in lines:
            lines[edit.move_to] = list(there.lines) if there else []
        lines[edit.move_to] += [lead_in, *moved[edit]]
    return {path: _note(path, notes.get(path), text) for path, text in lines.items()}


def _splice(note: Note | None, edits: list[Edit], moved: dict[Edit, list[str]]) -> list[str]:
    """Return the pieces of a note's text after its edits. What a move takes away is put in `moved`."""
    newline = note.newline if note else "\n"
    # Line n is slot 2n - 1, and the even slots hold what is inserted between lines.
    slots = [""]
    if note:
        for line in note.lines:
            slots += (line, "")
    last = len(slots) - 1
    for edit in sorted(edits, key=lambda edit: bool(edit.move_to)):
        text = edit.text.replace("\r\n", "\n").replace("\n", newline)
        first, stop = 2 * edit.start - 1, min(2 * edit.end, last)
        if first >= stop:
            slots[min(first - 1, last)] += text
            continue
        if edit.move_to:
            moved[edit] = slots[first:stop]
        slots[first:stop] = [text] + [""] * (stop - first - 1)
    return slots


def _note(path: str, original: Note | None, pieces: list[str]) -> Note | None:
    """Return the note that these pieces make, in its original encoding. None if nothing is left of it."""
    pieces = [piece for piece in pieces if piece]
    newline = original.newline if original else "\n"
    ended = [piece if piece.endswith("\n") else piece + newline for piece in pieces[:-1]]
    text = "".join(ended + pieces[-1:])
    if not text.strip() and not (original and original.is_instruction_file):
        return None
    return Note(path, original.decoded.encode(text) if original else text.lstrip("\n").encode())
