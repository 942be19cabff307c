"""Reading, for every door: notes, their history, and the events behind a citation."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from dreamwell.app.moments import When, read_moment
from dreamwell.database.connection import Database
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes import store as notes
from dreamwell.notes.catalog import Store
from dreamwell.notes.history import Version, history
from dreamwell.notes.index import find_index
from dreamwell.notes.note import Note
from dreamwell.notes.store import Scan
from dreamwell.recall.note_text import NoteText
from dreamwell.recall.past import text_on
from dreamwell.sessions.events import Event, Session
from dreamwell.sessions.showing import redacted_events
from dreamwell.text import holds_quote
from dreamwell.wiki.catalog import mapped_stores

__all__ = [
    "Scan",
    "SessionEvents",
    "current_versions",
    "event_label",
    "note_cited",
    "note_history",
    "note_paths",
    "position_of",
    "read_note",
    "read_note_at",
    "read_session",
    "scan_notes",
    "versions_of",
]


def read_note(database: Database, store: Store, path: str) -> Note | None:
    """Return a note as it is now, or None if there is none. Raises `BadInput` for a bad path."""
    return notes.read(database, store, path)


def note_cited(database: Database, path: str, preferred: Store | None) -> Note:
    """Return the note at this path in the preferred store, or else in any store that has a wiki.

    Raises `NotFound` if there is none, and `BadInput` if there are several.
    """
    if preferred and (note := notes.read(database, preferred, path)):
        return note
    found = [note for store in mapped_stores(database) if (note := notes.read(database, store, path))]
    if not found:
        raise NotFound(f"there is no note {path}")
    if len(found) > 1:
        raise BadInput(f"{len(found)} stores have a note {path}; run this in the project")
    return found[0]


def read_note_at(database: Database, store: Store, path: str, at: When) -> str | None:
    """Return a note's text with only the claims that held at a date, or None if there is no such note.

    It goes by the dates in the note as it is now, not by what was known then. The text is no version of the
    note, so it must not be written back. Raises `BadInput` for a bad path or date.
    """
    day = read_moment(at, "at").day
    note = notes.read(database, store, path)
    if note is None:
        return None
    others = notes.scan(database, store).notes.values() if find_index([path]) else ()
    return text_on(NoteText(path, note.text), day, [NoteText(other.path, other.text) for other in others])


def note_paths(database: Database, store: Store) -> list[str]:
    """Return the paths of a store's current notes, in order."""
    return [version.path for version in current_versions(database, store)]


def current_versions(database: Database, store: Store, prefix: str = "") -> list[Version]:
    """Return the current version of each note whose path starts with `prefix`, in the order of the paths."""
    return notes.list_notes(database, store, prefix)


def scan_notes(database: Database, store: Store, instruction_files: Sequence[Path] = ()) -> Scan:
    """Return every current note and the named instruction files, with those that cannot be read."""
    return notes.scan(database, store, instruction_files)


def note_history(database: Database, store: Store, path: str | None, *, limit: int) -> list[Version]:
    """Return the versions of one note or of all, newest first, the latest edits by hand among them.

    A note goes by its path in the store, or by its place on the disk. Raises `NotFound` if it never existed.
    """
    notes.catch_up(database, store)
    if not path:
        return versions_of(database, store, None, limit=limit)
    for name in (path, _path_in_store(store, Path(path).resolve())):
        if versions := versions_of(database, store, name, limit=limit):
            return versions
    raise NotFound(f"{store.name} has never had a note {path}")


def versions_of(
    database: Database,
    store: Store,
    path: str | None,
    *,
    limit: int,
    before: int | None = None,
    with_instruction_files: bool = True,
) -> list[Version]:
    """Return up to `limit` of the recorded versions, newest first. `before` is a version's number."""
    found: list[Version] = []
    while len(found) < limit:
        batch = history(database, store, path, before=before, limit=limit)
        for version in batch:
            if with_instruction_files or not PurePath(version.path).is_absolute():
                found.append(version)
        if len(batch) < limit:
            break
        before = batch[-1].number
    return found[:limit]


def _path_in_store(store: Store, file: Path) -> str:
    """Return the path by which history knows a file. That of an instruction file is absolute."""
    if store.folder and file.is_relative_to(store.folder):
        return file.relative_to(store.folder).as_posix()
    return str(file)


@dataclass(frozen=True)
class SessionEvents:
    """A session with all its events, redacted by today's patterns."""

    session: Session
    events: list[Event]

    def position(self, line: int, quote: str = "") -> int:
        """Return the place in `events` that a citation means. Raises `NotFound` if it is past the end."""
        position = position_of(self.events, max(line, 1), quote)
        if position is None:
            last = max((event.line for event in self.events), default=0)
            raise NotFound(f"the last event of {self.session.id} is on line {last}")
        return position

    def around(self, line: int, context: int) -> list[Event]:
        """Return all the events on a cited line, with `context` more on either side."""
        first = self.position(line)
        on_line = sum(event.line == self.events[first].line for event in self.events)
        return self.events[max(first - context, 0) : first + on_line + context]


def read_session(database: Database, session: Session) -> SessionEvents:
    """Return the events of a session as they may be shown."""
    return SessionEvents(session, redacted_events(database, session.store, session.id))


def position_of(events: Sequence[Event], line: int, quote: str) -> int | None:
    """Return the place of the event that a citation means, or None if there is none.

    Several events can share a line, and the quote tells which is meant. Failing that, it is the first event
    on the line or after it.
    """
    if line < 1:
        return None
    for position, event in enumerate(events):
        if event.line == line and holds_quote(event.text, quote):
            return position
    for position, event in enumerate(events):
        if event.line >= line:
            return position
    return None


def event_label(event: Event) -> str:
    """Return the few words that say what an event is, such as `tool Bash result failed`."""
    words: list[str] = [event.origin]
    if event.tool:
        words += [event.tool, event.kind]
    if event.outcome:
        words.append(event.outcome)
    return " ".join(words)
