"""The passes that work on notes and words, run through the gate."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from dreamwell.database.connection import Database
from dreamwell.dream.changes import ChangeList
from dreamwell.dream.edits import apply_edits
from dreamwell.dream.proposal import Lead, Verdict
from dreamwell.dream.prose.literals import literals, missing
from dreamwell.dream.record import Record
from dreamwell.dream.report import Change, Refused
from dreamwell.dream.rules.audit import proposals as audit
from dreamwell.dream.rules.instructions import proposals as instructions
from dreamwell.dream.rules.tidy import index as tidy_index
from dreamwell.dream.rules.tidy import proposals as tidy
from dreamwell.notes.catalog import create_store
from dreamwell.notes.note import Note
from dreamwell.sessions.archive import list_sessions, read_events
from dreamwell.sessions.importing import import_paths


@dataclass(frozen=True)
class Outcome:
    record: Record
    changes: tuple[Change, ...]
    refused: list[Refused]
    leads: list[Lead]
    verdicts: list[Verdict]

    def accepting(self, changes: Iterable[Change] | None = None) -> Record:
        """The record with these changes made, or all of them."""
        chosen = self.changes if changes is None else changes
        edited = apply_edits(self.record.notes, [edit for change in chosen for edit in change.edits])
        notes = {path: note for path, note in {**self.record.notes, **edited}.items() if note}
        return replace(self.record, notes=notes)


def record_of(database: Database, notes: Mapping[str, str], transcripts: Iterable[Path] = ()) -> Record:
    store = create_store(database, "trial")
    import_paths(database, transcripts, store)
    return Record(
        {path: Note(path, text.encode()) for path, text in notes.items()},
        list_sessions(database, store.id),
        cache(partial(read_events, database, store.id)),
    )


def lost_literals(before: Record, after: Record) -> list[str]:
    held = {each for note in before.notes.values() for each in literals(note.text)}
    return missing(held, [note.text for note in after.notes.values()])


def run(record: Record) -> Outcome:
    changes = ChangeList(record, (), max_new_notes=12)
    found = [each.propose(record) for each in (audit, instructions, tidy)]
    changes.offer([proposal for each in found for proposal in each.proposals])
    found.append(tidy_index.propose(record, changes.edits))
    changes.offer(found[-1].proposals)
    leads = [lead for each in found for lead in each.leads]
    return Outcome(record, changes.changes, changes.refused, leads, list(found[0].verdicts))
