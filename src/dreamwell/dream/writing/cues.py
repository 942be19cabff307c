"""The `Cue` lines of a claim."""

from collections.abc import Iterable

from dreamwell.dream.proposal import Edit, ProposedCue, Target
from dreamwell.dream.record import Record
from dreamwell.dream.writing.entries import field
from dreamwell.dream.writing.revision import field_indent
from dreamwell.notes.labels import language_of


def can_hold_cues(record: Record, target: Target) -> bool:
    """Return whether cues can stand below this claim. What every session loads is kept free of them."""
    claim = target.claim
    return not (record.is_always_loaded(target) or claim.generated or claim.shape in ("code", "row"))


def add_cues(record: Record, target: Target, cues: Iterable[ProposedCue]) -> Edit:
    """Return the edit that puts these cues among a claim's fields."""
    note, claim = record.notes[target.path], target.claim
    indent, language = field_indent(note, claim), language_of(claim.text)
    lines = "".join(field("cue", cue.text, language, indent) for cue in cues)
    own = "".join(note.lines[claim.start - 1 : claim.end])
    return Edit(note.path, claim.start, claim.end, own.removesuffix("\n") + "\n" + lines)
