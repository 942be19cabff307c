"""Writing placements and taking them back. Each write is a version in a store's history."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from dreamwell.database.connection import Database
from dreamwell.dream.journal import decided_changes, short_id
from dreamwell.dream.placing.splicing import choose_insertion, find_sentence, without_claim
from dreamwell.dream.report import Dream, Placement
from dreamwell.errors import BadInput, Conflict
from dreamwell.notes import store as stored
from dreamwell.notes.catalog import Store, get_store
from dreamwell.notes.claims import Kind
from dreamwell.notes.folder import is_absolute
from dreamwell.notes.note import Note


class Draft:
    """One file as it is to be, once some lessons have been added to it."""

    def __init__(
        self, database: Database, store: Store, dream: Dream, path: str, beginning: str = ""
    ) -> None:
        """`store` keeps the file's history, and a file that does not exist starts with `beginning`."""
        self._database, self._store, self._dream = database, store, dream
        self.found = stored.read(database, store, path, instruction_file=True)
        if self.found and is_absolute(path) and not os.access(path, os.W_OK):
            raise BadInput(f"{path} is read-only, so nothing was changed")
        self._note = self.found or Note(path, beginning.encode())
        self._earlier: list[Placement] = []
        for decided in decided_changes(database, dream.store, "accepted"):
            self._earlier += decided.change.placements
        self._blank = Placement(store.id, path, text="", made=self._made(path))

    def says(self, sentence: str) -> bool:
        return find_sentence(self._note, sentence) is not None

    def add_sentence(self, sentence: str, kind: Kind, field: str = "") -> Placement:
        note = self._note
        insertion = choose_insertion(note, sentence, kind)
        placement = replace(self._blank, text=sentence, is_spaced=insertion.is_spaced, frame=insertion.frame)
        # Whichever lesson is undone last takes away the heading that the first one brought.
        for earlier in self._earlier:
            above = find_sentence(note, earlier.text) if earlier.path == note.path else None
            if above and above.end == insertion.after and not insertion.frame:
                placement = replace(placement, frame=earlier.frame)
        self._note = insertion.applied(note, sentence, field)
        self._earlier.append(placement)
        return placement

    def fill(self, text: str) -> Placement:
        """Make this the whole of a new file."""
        self._note = Note(self._note.path, text.encode())
        return replace(self._blank, text=text, is_whole_file=True)

    def write(self, by: str) -> None:
        """Raises `Conflict` if someone has written the file since it was read."""
        if self._note != self.found:
            _replace(self._database, self._store, self.found, self._note, _author(self._dream, by))

    def _made(self, path: str) -> tuple[str, ...]:
        """Return the file and the folders above it, as far as they exist only for our lessons."""
        ours: set[str] = set()
        for placement in self._earlier:
            ours.update(placement.made)
        made = [path] if self.found is None or path in ours else []
        if made and is_absolute(path):
            made += [
                str(folder) for folder in Path(path).parents if str(folder) in ours or not folder.exists()
            ]
        return tuple(made)


def is_there(database: Database, placement: Placement) -> bool:
    """Return whether the file still has what was written into it."""
    note = _read(database, placement)
    return note is not None and _without(note, placement) != note


def remove(database: Database, dream: Dream, placement: Placement, by: str) -> None:
    """Take out a placement that `is_there`, keeping every other edit of its file."""
    note = _read(database, placement)
    left = _without(note, placement) if note else None
    _replace(database, get_store(database, placement.store), note, left, _author(dream, by))
    for folder in placement.made[1:]:
        # A folder that holds anything stays.
        with suppress(OSError):
            Path(folder).rmdir()


def shown_path(store: Store, path: str) -> str:
    return str(store.folder / path) if store.folder else path


def _without(note: Note, placement: Placement) -> Note | None:
    if placement.is_whole_file:
        return None if note.text.replace("\r\n", "\n") == placement.text else note
    claim = find_sentence(note, placement.text)
    if claim is None:
        return note
    left = without_claim(note, claim, is_spaced=placement.is_spaced, frame=placement.frame)
    has_words = bool(left.claims) or any(line.startswith(("#", "<")) for line in left.lines)
    return left if has_words or not placement.made else None


def _read(database: Database, placement: Placement) -> Note | None:
    return stored.read(database, get_store(database, placement.store), placement.path, instruction_file=True)


def _replace(database: Database, store: Store, old: Note | None, new: Note | None, author: str) -> None:
    expected = old.hash if old else None
    try:
        if new:
            stored.write(database, store, new.path, new.data, expected, author, instruction_file=True)
        elif old:
            stored.delete(database, store, old.path, expected, author, instruction_file=True)
    except Conflict as conflict:
        raise Conflict(f"{conflict}; run the command again") from conflict


def _author(dream: Dream, by: str) -> str:
    return f"dream {short_id(dream.id)} {by}".rstrip()
