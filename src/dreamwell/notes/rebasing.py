"""Making an edit to an index that somebody else has edited too.

An index is a list of independent lines, so unlike a three-way merge this lets both sides add lines at one
place. An edit that is there already is not made twice.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher, get_close_matches

from dreamwell.errors import BadInput
from dreamwell.notes.note import Note


def rebase(base: Note, ours: Note, theirs: Note) -> Note | None:
    """Return `theirs` with the edit from `base` to `ours`, or None if both changed the same line."""
    try:
        lines = _rebased_lines(_bare(base), _bare(ours), theirs)
        if lines is None:
            return None
        # What was the last line may no longer be.
        lines[:-1] = [line if line.endswith("\n") else line + theirs.newline for line in lines[:-1]]
        return Note(theirs.path, theirs.decoded.encode("".join(lines)))
    except BadInput:
        return None


def _rebased_lines(base: list[str], ours: list[str], note: Note) -> list[str] | None:
    theirs = _bare(note)
    places: dict[int, int] = {}
    for block in SequenceMatcher(None, base, theirs).get_matching_blocks():
        places.update((block.a + offset, block.b + offset) for offset in range(block.size))
    added = set(theirs) - set(base)
    by_hand = list(added - set(ours))

    kept = list(note.lines)
    inserted = [""] * (len(theirs) + 1)
    for tag, start, end, new_start, new_end in SequenceMatcher(None, base, ours).get_opcodes():
        if tag == "equal":
            continue
        new = _still_to_add(ours[new_start:new_end], added)
        for number in range(start, end):
            if number in places:
                kept[places[number]] = ""
            elif base[number].strip() and (new or get_close_matches(base[number], by_hand, 1, 0.75)):
                return None
        place = places.get(start) if start < end else None
        if place is None:
            place = _insertion_point(start, places, theirs, new)
        inserted[place] += "".join(line + note.newline for line in new)

    pieces = [piece for pair in zip(inserted, [*kept, ""], strict=True) for piece in pair]
    return [piece for piece in pieces if piece]


def _still_to_add(lines: list[str], present: set[str]) -> list[str]:
    if not any(line.strip() and line in present for line in lines):
        return lines
    return [line for line in lines if line.strip() and line not in present]


def _insertion_point(number: int, places: dict[int, int], theirs: Sequence[str], new: Sequence[str]) -> int:
    """Where lines go that belong before the base's line `number`. Every line stays under its own heading."""
    first = max((place + 1 for line, place in places.items() if line < number), default=0)
    last = min((place for line, place in places.items() if line >= number), default=len(theirs))
    if any(line.startswith("#") for line in new):
        return last
    for place in range(first, last):
        if theirs[place].startswith("##"):
            while place > first and not theirs[place - 1].strip():
                place -= 1
            return place
    return last


def _bare(note: Note) -> list[str]:
    return [line.rstrip("\r\n") for line in note.lines]
