"""Three-way merge by lines."""

from difflib import SequenceMatcher

from dreamwell.errors import BadInput
from dreamwell.notes.note import Note

_Hunk = tuple[int, int, tuple[str, ...]]


def merge(base: Note, ours: Note, theirs: Note) -> bytes | None:
    """`base` with both sides' edits, saved as `theirs` is; `None` if they changed the same lines."""
    lines: list[str] = []
    done, previous = 0, None
    try:
        for start, end, new in sorted(_hunks(base, ours) | _hunks(base, theirs)):
            if start < done or (start, end) == previous:
                return None
            lines += [*base.lines[done:start], *new]
            done, previous = end, (start, end)
        lines += base.lines[done:]
        # What was the last line may no longer be.
        lines[:-1] = [line if line.endswith("\n") else line + theirs.newline for line in lines[:-1]]
        return theirs.decoded.encode("".join(lines))
    except BadInput:
        return None


def _hunks(base: Note, edited: Note) -> set[_Hunk]:
    steps = SequenceMatcher(None, base.lines, edited.lines).get_opcodes()
    return {(i, j, tuple(edited.lines[k:m])) for tag, i, j, k, m in steps if tag != "equal"}
