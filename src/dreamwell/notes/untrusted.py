"""What an agent may write where the public can steer it: nothing that a session would take as checked."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from dreamwell.database.connection import Database
from dreamwell.errors import BadInput
from dreamwell.notes import erasure
from dreamwell.notes.catalog import Store
from dreamwell.notes.claims import Claim, claims_in
from dreamwell.notes.history import history
from dreamwell.notes.index import PROFILE, find_index
from dreamwell.notes.labels import item_label, status_in
from dreamwell.notes.lead_ins import lead_ins
from dreamwell.notes.note import Note
from dreamwell.notes.plain_blocks import plain_blocks


def check_open_to_agents(path: str) -> None:
    """Raise `BadInput` for the notes that are briefed as they stand: the index, the profile and skills."""
    name = path.casefold()
    if name == PROFILE or find_index([name]) or PurePosixPath(name).name == "skill.md":
        raise BadInput(f"in an untrusted store, {path} is its owner's; write to another note")


def check_written_by(database: Database, store: Store, note: Note, author: str) -> None:
    """Raise `BadInput` unless history shows that `author` began a note, and no other writer added to it.

    A dream may have tidied it since.
    """
    latest = history(database, store, note.path, limit=1)
    is_known = bool(latest) and latest[0].hash == note.hash
    authors = [old.author for old in history(database, store, note=latest[0].note)] if is_known else []
    others = {name for name in authors if not name.startswith("dream ")} - {author, erasure.AUTHOR}
    if others or authors[-1:] != [author]:
        raise BadInput(f"in an untrusted store, {note.path} is its owner's; write to another note")


def check_nothing_confirmed(old: Note | None, new: Note | None, *, may_cite: bool = False) -> None:
    """Raise `BadInput` if an edit makes, changes or removes a claim that is vouched for.

    That is one which is confirmed, has a cue, cites evidence or held until a date.
    `may_cite` is for an edit whose citations the gate has checked.
    """
    if Counter(_vouched_for(new, may_cite)) != Counter(_vouched_for(old, may_cite)):
        raise BadInput(
            "in an untrusted store, only a dream confirms or retires a claim, cites evidence or sets a cue. "
            "Leave the claims that have those as they are, and write yours as plain sentences"
        )


def _vouched_for(note: Note | None, may_cite: bool) -> Iterator[Claim | str]:
    """Yield each claim of a note that is vouched for, and each line that could make one so."""
    if note is None or not note.data:
        return
    # What is not text is never briefed.
    with suppress(BadInput):
        # The hook has a parser of its own, and a text could be made that the two read differently.
        for claim in (*note.claims, *claims_in(plain_blocks(note.text))):
            was_true = claim.status == "retired" and bool(claim.until)
            if claim.status == "confirmed" or claim.cues or ((claim.evidence or was_true) and not may_cite):
                yield replace(claim, start=0, end=0, text_start=0, text_end=0, fields=(), generated=None)
        # A claim is shown after what leads in to it, which could turn its sense round.
        above = lead_ins(note.claims, note.lines)
        for claim in note.claims:
            if claim.status == "confirmed":
                yield from (lead_in.text for lead_in in above[claim.start])
        for line in note.lines:
            name, value = item_label(line)
            if name == "cue" or (name == "status" and status_in(value) == "confirmed"):
                yield line.strip()
