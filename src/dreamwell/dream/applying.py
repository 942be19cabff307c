"""Working out what the notes are to be when changes are accepted or undone, and writing all of it or none.

A note is the dream's original with some set of changes applied, so a review that was killed can be run
again. A note in any other state was edited by someone else, and is never forced. The index, which every new
note shares, takes a change beside such edits.
"""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from dreamwell.database.blobs import get_blob
from dreamwell.database.connection import Database
from dreamwell.dream.edits import NEW_INDEX, apply_edits, touched
from dreamwell.dream.inputs import original_notes
from dreamwell.dream.journal import short_id
from dreamwell.dream.premises import linked_notes, premises_of
from dreamwell.dream.proposal import CHECKOUT, Edit, Evidence
from dreamwell.dream.report import Change, Dream
from dreamwell.errors import BadInput, Conflict, DreamwellError
from dreamwell.notes import store as stored
from dreamwell.notes.batches import Replacement, write_batch
from dreamwell.notes.catalog import Store
from dreamwell.notes.folder import locate
from dreamwell.notes.history import history
from dreamwell.notes.index import find_index
from dreamwell.notes.merging import merge
from dreamwell.notes.note import Note
from dreamwell.notes.rebasing import rebase
from dreamwell.settings import load_settings

NoteStates = dict[str, Note | None]
"""By path. None stands for a note that does not exist."""


@dataclass(frozen=True)
class ReviewPlan:
    changes: list[Change]
    """Those that can go ahead."""
    stale: dict[int, str]
    """For the number of each other change, the note that is in its way."""
    wanted: NoteStates


class Raced(Exception):
    """Someone wrote a note between our reading and our writing it. Our own writes have been taken back."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.path = path


class PartlyWritten(DreamwellError):
    """A write failed, and so did taking back the earlier ones."""


class Workspace:
    """The notes that some of a dream's changes concern, as the dream found them and as they are now."""

    def __init__(self, database: Database, store: Store, dream: Dream, changes: Sequence[Change]) -> None:
        self._database = database
        self._store = store
        self._dream = dream
        self._changes = changes
        self._author = f"dream {short_id(dream.id)}"
        self._index = find_index(dream.inputs.notes) or dream.options.default_index
        self._accepted = [change for change in dream.changes if change.decision == "accepted"]
        self._begun = [change for change in dream.changes if change.decision == "accepting"]
        self._moves = [edit for edit in _edits([*self._accepted, *self._begun, *changes]) if edit.move_to]

        named: set[str] = set()
        for change in changes:
            named.update(target.path for target in change.proposal.targets)
        self._originals = original_notes(database, dream, touched(_edits([*dream.changes, *changes])) | named)
        self._premises = {
            change.number: premises_of(change.proposal, change.edits, self._originals, dream.inputs.notes)
            for change in changes
        }
        rested_on: set[str] = set()
        for premises in self._premises.values():
            rested_on.update(premise.path for premise in premises)
        self._originals |= original_notes(database, dream, rested_on - self._originals.keys())
        moved_to = {edit.move_to for edit in self._moves if edit.path in rested_on}
        self._current = self._read(self.paths(changes) | rested_on | moved_to)

    def paths(self, changes: Iterable[Change]) -> set[str]:
        """Return the notes that these changes write, with those to which their lines are moved."""
        edits = _edits(changes)
        paths = touched(edits)
        for move in self._moves:
            for edit in edits:
                if edit.path == move.path and move.start <= edit.start and edit.end <= move.end:
                    paths.add(move.move_to)
        return paths

    def plan_accept(self, blocked: Collection[str]) -> ReviewPlan:
        """Plan to apply the changes. One that writes a path in `blocked` is stale."""
        edited = self._edited([[], self._accepted, self._accepted + self._begun]) - {self._index}
        with_lessons = self._with_placed_lessons(edited)
        edited -= with_lessons
        stale = self._outdated_by_checkout() | self._touching(self._changes, {*edited, *blocked})
        for change in self._changes:
            for premise in self._premises[change.number]:
                if premise.path in edited:
                    stale.setdefault(change.number, premise.path)
        while True:
            changes = [change for change in self._changes if change.number not in stale]
            wanted = self._state(self._accepted + changes, self.paths(changes))
            obstacle = (
                self._fit_into_index(changes, wanted)
                or self._fit_beside_lessons(changes, wanted, with_lessons)
                or self._broken_premise(changes, wanted)
            )
            if not obstacle:
                return ReviewPlan(changes, stale, wanted)
            stale |= obstacle

    def plan_undo(self, blocked: Collection[str]) -> ReviewPlan:
        """Plan to take the changes back, keeping later edits to other lines."""
        applied = self._accepted + self._begun
        stale = self._touching(self._changes, set(blocked))
        while True:
            changes = [change for change in self._changes if change.number not in stale]
            staying = [change for change in applied if change not in changes]
            paths = self.paths(changes)
            before, wanted = self._state(applied, paths), self._state(staying, paths)
            stuck = set()
            for path in self._edited([applied, self._accepted, staying, []]) & paths:
                wanted[path] = self._undone(before[path], wanted[path], self._current[path])
                if wanted[path] is None:
                    stuck.add(path)
            if not stuck:
                return ReviewPlan(changes, stale, wanted)
            stale |= self._touching(changes, stuck)

    def write(self, wanted: NoteStates, by: str) -> None:
        """Write all of `wanted`, or leave every note as it was and raise.

        Raises `Raced` if a note has changed since it was read, and `PartlyWritten` if the notes could not
        be put back either.
        """
        author = f"{self._author} {by}".rstrip()
        paths = [path for path in wanted if wanted[path] != self._current[path]]
        # Text arrives in its new place before it leaves the old one.
        paths.sort(key=lambda path: (_size(self._current[path]) - _size(wanted[path]), path))
        for path in paths:
            self._check_writable(path)
        growing = [path for path in paths if _size(wanted[path]) >= _size(self._current[path])]
        written: list[str] = []
        in_doubt: list[str] = []
        try:
            # Two batches, so that the order holds across a power cut too.
            for batch in (growing, paths[len(growing) :]):
                in_doubt = batch
                count = self._write_batch(batch, self._current, wanted, author)
                written += batch[:count]
                for path in batch[count:]:
                    in_doubt = [path]
                    self._replace(path, self._current[path], wanted[path], author)
                    written.append(path)
        except Conflict as error:
            self._take_back(written, [], wanted, author, error)
            raise Raced(in_doubt[0]) from error
        except (DreamwellError, OSError, KeyboardInterrupt) as error:
            self._take_back(written, in_doubt, wanted, author, error)
            raise

    def _take_back(
        self, written: list[str], in_doubt: list[str], wanted: NoteStates, author: str, cause: BaseException
    ) -> None:
        try:
            # A write can fail after its file has changed.
            found = self._read(set(in_doubt)) if in_doubt else {}
            changed = [path for path in in_doubt if found[path] == wanted[path]]
            paths = list(dict.fromkeys([*written, *changed]))[::-1]
            for path in paths[self._write_batch(paths, wanted, self._current, author) :]:
                self._replace(path, wanted[path], self._current[path], author)
        except (DreamwellError, OSError) as error:
            raise PartlyWritten(
                f"{cause}. The notes are half changed, and could not be put back: "
                f"run the command again, or `dreamwell undo {short_id(self._dream.id)}`"
            ) from error

    def _write_batch(self, paths: Sequence[str], before: NoteStates, after: NoteStates, author: str) -> int:
        """Return how many of the notes were written. The rest are for `_replace`."""
        replacements = []
        for path in paths:
            old, new = before[path], after[path]
            replacements.append(Replacement(path, new.data if new else None, old.hash if old else None))
        return write_batch(self._database, self._store, replacements, author)

    def _replace(self, path: str, old: Note | None, new: Note | None, author: str) -> None:
        database, store, expected = self._database, self._store, old.hash if old else None
        try:
            if new:
                is_outside = new.is_instruction_file
                stored.write(database, store, path, new.data, expected, author, instruction_file=is_outside)
            else:
                stored.delete(database, store, path, expected, author)
        except Conflict as conflict:
            # Another process that does the same review may have been quicker.
            if new is None or conflict.hash != new.hash:
                raise

    def _check_writable(self, path: str) -> None:
        is_file = self._current[path] is not None and (self._store.folder or Path(path).is_absolute())
        if is_file and not os.access(locate(self._store, path), os.W_OK):
            numbers = ", ".join(map(str, self._touching(self._changes, {path})))
            raise BadInput(f"{path} is read-only (change {numbers}), so nothing was changed")

    def _read(self, paths: set[str]) -> NoteStates:
        files = [Path(path) for path in paths if Path(path).is_absolute()]
        present = stored.scan(self._database, self._store, files).notes
        return {
            path: present.get(path) or stored.read(self._database, self._store, path, instruction_file=True)
            for path in paths
        }

    def _state(self, changes: Sequence[Change], paths: Iterable[str]) -> NoteStates:
        """Return these notes as the dream found them, with the changes applied."""
        ordered = sorted(changes, key=lambda change: change.number)
        after = {**self._originals, **apply_edits(self._originals, _edits(ordered))}
        return {path: after.get(path) for path in paths}

    def _edited(self, choices: Iterable[Sequence[Change]]) -> set[str]:
        """Return the notes that are not what any of these choices of changes would make them."""
        states = [self._state(changes, self._current) for changes in choices]
        edited = set()
        for path, note in self._current.items():
            if all(note != state[path] for state in states):
                edited.add(path)
        return edited

    def _outdated_by_checkout(self) -> dict[int, str]:
        """Return the changes whose evidence the checkout no longer shows, as on another branch."""
        checkout = self._dream.inputs.checkout
        resting = [change for change in self._changes if _seen_in_checkout(change)]
        if not (checkout and resting and Path(checkout).is_dir()):
            return {}
        from dreamwell.dream.repository import Repository

        patterns = load_settings(self._database.home).redact
        repository = Repository(Path(checkout), self._originals, self._store.folder, patterns)
        outdated = {}
        for change in resting:
            for cited in _seen_in_checkout(change):
                if repository.look_up(cited) is None:
                    outdated[change.number] = str(Path(checkout, cited.session.removeprefix(CHECKOUT)))
        return outdated

    def _touching(self, changes: Iterable[Change], paths: set[str]) -> dict[int, str]:
        """For each change that writes one of `paths`, return the first that it writes."""
        found = {}
        for change in changes:
            if shared := self.paths([change]) & paths:
                found[change.number] = min(shared)
        return found

    def _fit_into_index(self, changes: Sequence[Change], wanted: NoteStates) -> dict[int, str]:
        """Keep in `wanted` what others did to the index. Returns the first change that this rules out."""
        path = self._index
        if path not in wanted or path not in self._edited([self._accepted, self._accepted + self._begun]):
            return {}
        index, applied = self._current[path], list(self._accepted)
        for change in changes:
            own = [edit for edit in change.edits if path in (edit.path, edit.move_to)]
            if not own:
                continue
            # Which lines to move out of the index was decided by all that it held then.
            if index is None or any(edit.move_to for edit in own):
                return {change.number: path}
            before = self._state(applied, [path])[path]
            applied.append(change)
            index = self._rebased(before, self._state(applied, [path])[path], index)
            deleted = [other for other in touched(change.edits) if wanted[other] is None]
            if index is None or linked_notes(index.text, path, deleted):
                return {change.number: path}
        wanted[path] = index
        return {}

    def _with_placed_lessons(self, paths: set[str]) -> set[str]:
        """Return those of `paths` into which a lesson of this dream has been accepted."""
        written = {file for change in self._accepted for file in change.files_written}
        return {path for path in paths if Path(path).is_absolute() and os.path.realpath(path) in written}

    def _fit_beside_lessons(
        self, changes: Sequence[Change], wanted: NoteStates, paths: set[str]
    ) -> dict[int, str]:
        """Keep in `wanted` the lessons that these files have been given. Returns the changes that clash."""
        for path in sorted(paths & wanted.keys()):
            before, after, current = (
                self._state(self._accepted, [path])[path],
                wanted[path],
                self._current[path],
            )
            data = merge(before, after, current) if before and after and current else None
            if data is None:
                return self._touching(changes, {path})
            wanted[path] = Note(path, data)
        return {}

    def _broken_premise(self, changes: Sequence[Change], wanted: NoteStates) -> dict[int, str]:
        """Return the last change that rests on something which would not be there."""
        after = self._current | wanted
        for change in reversed(changes):
            for premise in self._premises[change.number]:
                if not premise.holds(after, self._moves):
                    return {change.number: premise.path}
        return {}

    def _undone(self, before: Note | None, after: Note | None, current: Note | None) -> Note | None:
        """Return `current`, which someone else has edited, changed as `before` was to give `after`."""
        if before is None or current is None:
            return None
        if current.path != self._index:
            data = merge(before, after or Note(before.path, b""), current)
            return Note(before.path, data) if data else None
        undone = self._rebased(before, after, current)
        # An earlier version has the very line ends, blank lines and headings that there were.
        for earlier in self._versions_since_edit(current.path):
            is_same = undone is not None and _entries(earlier) == _entries(undone)
            if is_same and self._rebased(after, before, earlier) == current:
                return earlier
        return undone

    def _versions_since_edit(self, path: str) -> list[Note]:
        """Return the last version that someone else wrote, and then this dream's."""
        hashes = []
        for version in history(self._database, self._store, path):
            if version.hash:
                hashes.append(version.hash)
            if not version.author.startswith(self._author):
                break
        with self._database.read() as connection:
            return [Note(path, get_blob(connection, hash)) for hash in reversed(hashes)]

    def _rebased(self, before: Note | None, after: Note | None, current: Note) -> Note | None:
        empty = Note(self._index, NEW_INDEX.encode())
        return rebase(before or empty, after or empty, current)


def _seen_in_checkout(change: Change) -> list[Evidence]:
    return [cited for cited in change.evidence if cited.origin == "checkout"]


def _edits(changes: Iterable[Change]) -> list[Edit]:
    edits: list[Edit] = []
    for change in changes:
        if change.is_in_notes:
            edits.extend(change.edits)
    return edits


def _entries(index: Note) -> list[bytes]:
    return [line for line in index.data.splitlines() if line.strip() and not line.startswith(b"#")]


def _size(note: Note | None) -> int:
    return len(note.data) if note else 0
