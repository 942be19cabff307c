"""A note as it held on a day, going by the dates of its claims."""

from collections.abc import Sequence

from dreamwell.recall.echoes import in_step, is_current
from dreamwell.recall.entries import index_entries
from dreamwell.recall.note_text import NoteText
from dreamwell.recall.timing import Day


def text_on(note: NoteText, day: Day, others: Sequence[NoteText] = ()) -> str:
    """Return a note without the claims that did not hold on that day. All other lines stay as they are.

    If it is an index, the lines go too that repeat such a claim of the `others`.
    """
    gone: set[int] = set()
    for claim in note.labelled:
        if not is_current(claim, day):
            gone.update(range(claim.start, claim.end + 1), note.nested_in(claim))
    claims = [(other, claim) for other in others if other.path != note.path for claim in other.labelled]
    listed = index_entries(note.text, note.path)[0] if claims else []
    for entry in in_step(listed, claims, day):
        if not entry.is_current(day) and "\n" not in entry.text:
            gone.add(entry.line)
    return "\n".join(line for number, line in enumerate(note.text.split("\n"), 1) if number not in gone)
