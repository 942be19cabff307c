"""A store's index: one entry for each event and claim, caught up from the database when it is needed.

It is made of parts. When a note or a session changes, its part is deleted and the rest of that part is
indexed again. So the files never hold a word that the store had lost at the last catching up.
A long session that grows gets parts of its own, one for each of its `stretches`.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
import tantivy

from dreamwell.database.connection import Database
from dreamwell.errors import DreamwellError, NotFound
from dreamwell.notes.catalog import Store, get_store
from dreamwell.notes.note import Note
from dreamwell.notes.store import scan
from dreamwell.search import index, segments
from dreamwell.search.claim_fields import claim_entries
from dreamwell.search.fields import SCHEMA, Entry, event_entries
from dreamwell.search.segments import Segment
from dreamwell.search.stretches import FEWEST_EVENTS, Stretch, stretch_entries, stretches_of
from dreamwell.search.tokens import Vocabulary
from dreamwell.sessions.archive import list_sessions, read_events
from dreamwell.sessions.events import Event, Session
from dreamwell.sessions.showing import redacted_events
from dreamwell.settings import load_settings

# Raise it with any change to the fields of a store's index. The indexes of documents then stay as they are.
_LAYOUT = 3
# Smaller parts make a change cheaper, and every query dearer.
_PART_ENTRIES = 4000
_PART_SOURCES = 500
_MOST_SMALL_PARTS = 8
_MOST_GROWING = 4
"""So many sessions are kept in stretches: those that changed last."""


class _Part(msgspec.Struct):
    """Some notes or some sessions, which were indexed together and are dropped together."""

    kind: str
    revisions: dict[str, str] = {}
    """By a note's path or a session's id."""
    entries: int = 0
    segments: list[Segment] = []
    stretch: Stretch | None = None
    """If it holds only this much of one session."""

    @property
    def fullness(self) -> float:
        return max(self.entries / _PART_ENTRIES, len(self.revisions) / _PART_SOURCES)


def folder_of(database: Database, store_id: str) -> Path:
    return database.home / "index" / store_id


def drop_index(database: Database, store_id: str) -> None:
    """Remove this host's index of a store. Other hosts drop theirs when they next search it.

    Call it after the erasure is committed, holding no lock: it waits for a search that is indexing.
    """
    folder = folder_of(database, store_id)
    # Even with no folder yet, a search may be about to index what it read before the erasure.
    with index.locked(folder):
        index.wipe(folder)


def erase_from_index(database: Database, store_id: str) -> None:
    """Take out of this host's index what was erased from a store, and keep the rest.

    Call it as you would `drop_index`. An index that cannot be brought up to date is dropped.
    """
    folder = folder_of(database, store_id)
    with index.locked(folder):
        try:
            store, patterns = get_store(database, store_id), load_settings(database.home).redact
            basis = _basis_of(folder, patterns)
            if basis is None:
                index.wipe(folder)
            elif basis != _basis(store, patterns):
                _update(database, store, (), patterns)
        except BaseException as error:
            index.wipe(folder)
            if not (isinstance(error, DreamwellError) or index.is_damage(error)):
                raise


def current_store(database: Database, store_id: str) -> Store:
    """Return the store as it is now. If it is gone, drop its index and raise `NotFound`."""
    try:
        return get_store(database, store_id)
    except NotFound:
        if store_id.isidentifier():
            drop_index(database, store_id)
        raise


def catch_up(database: Database, store: Store, within: Collection[str]) -> tantivy.Searcher:
    """Return the store's index, holding all that the store has now of the kinds in `within`."""
    folder = folder_of(database, store.id)
    patterns = load_settings(database.home).redact
    found = index.snapshot(folder)
    if found:
        revisions, _, _ = _sources(database, store, within)
        if _labels(store, patterns, revisions).items() <= found.labels.items():
            return found.searcher
    with index.locked(folder):
        # Read again under the lock, or an erasure could come between the reading and the writing.
        _update(database, get_store(database, store.id), within, patterns)
        if (found := index.snapshot(folder)) is None:
            raise ValueError("it cannot be opened")
        return found.searcher


def _sources(
    database: Database, store: Store, within: Collection[str]
) -> tuple[dict[str, dict[str, str]], dict[str, Note], list[Session]]:
    """Return the revision of each note and session, by kind, and the notes and sessions themselves."""
    sessions: list[Session] = []
    notes: dict[str, Note] = {}
    revisions = {}
    if "notes" in within:
        notes = scan(database, store).notes
        revisions["notes"] = {path: note.hash for path, note in notes.items()}
    if "sessions" in within:
        sessions = list_sessions(database, store.id)
        revisions["sessions"] = {session.id: session.revision for session in sessions}
    return revisions, notes, sessions


def _labels(store: Store, patterns: Sequence[str], revisions: Mapping[str, dict[str, str]]) -> dict[str, str]:
    """Return the labels that an index has if it holds these revisions."""
    digests = {kind: str(index.key(repr(sorted(held.items())))) for kind, held in revisions.items()}
    return {"basis": _basis(store, patterns), **digests}


def _recipe(patterns: Sequence[str]) -> str:
    return f"parts{_LAYOUT}-{index.recipe(patterns)}:"


def _basis(store: Store, patterns: Sequence[str]) -> str:
    """Return a label for how the index is made, and how many erasures it has followed."""
    return f"{_recipe(patterns)}{store.erasures}"


def _basis_of(folder: Path, patterns: Sequence[str]) -> str | None:
    """Return the basis of the index that is there, or None if nothing of it can be kept."""
    found = index.snapshot(folder)
    basis = found.labels.get("basis", "") if found else ""
    return basis if basis.startswith(_recipe(patterns)) else None


def _update(database: Database, store: Store, within: Collection[str], patterns: Sequence[str]) -> None:
    """Bring the kinds in `within` up to date, and after an erasure every kind that the index has."""
    folder = folder_of(database, store.id)
    basis = _basis_of(folder, patterns)
    is_erasing = basis != _basis(store, patterns)
    parts: list[_Part] = []
    kinds: list[str] = []
    if basis is None:
        segments.start(folder, SCHEMA)
    else:
        kinds, parts = _manifest(folder)
    wanted, notes, sessions = _sources(database, store, {*within, *kinds} if is_erasing else within)
    held = _revisions(kinds, parts)
    if held == held | wanted and not is_erasing:
        return
    vocabulary = Vocabulary()

    def entries_of(kind: str, name: str) -> Iterator[Entry]:
        if kind == "notes":
            return claim_entries(notes[name], patterns, vocabulary)
        return event_entries(name, _read(database, store, name, patterns), vocabulary)

    # An erasure changes sessions without their growing, and stretches take more memory to build.
    for session in () if is_erasing else _growing(sessions, held.get("sessions", {})):
        parts = _in_stretches(database, session, parts, patterns, vocabulary)
    for kind, revisions in wanted.items():
        kept = _parts_to_keep([part for part in parts if part.kind == kind], revisions)
        parts = [part for part in parts if part.kind != kind] + kept
        for waiting in _to_index(revisions, held.get(kind, {}), kept):
            while waiting:
                part = _Part(kind)
                part.segments = segments.build(folder, SCHEMA, _fill(part, waiting, entries_of))
                parts.append(part)
    held |= wanted
    listed = [segment for part in parts for segment in part.segments]
    contents = msgspec.json.encode((list(held), parts))
    segments.publish(folder, listed, _labels(store, patterns, held), contents, erasing=is_erasing)


def _manifest(folder: Path) -> tuple[list[str], list[_Part]]:
    """Return the kinds that the index has taken in, and its parts."""
    try:
        return msgspec.json.decode(index.manifest(folder), type=tuple[list[str], list[_Part]])
    except msgspec.DecodeError as error:
        raise ValueError("the list of its parts is damaged") from error


def _revisions(kinds: Sequence[str], parts: Sequence[_Part]) -> dict[str, dict[str, str]]:
    held: dict[str, dict[str, str]] = {kind: {} for kind in kinds}
    for part in parts:
        held[part.kind] |= part.revisions
    return held


def _growing(sessions: Sequence[Session], held: Mapping[str, str]) -> list[Session]:
    """Return the latest of the long sessions that have changed since they were indexed."""
    changed = [session for session in sessions if held.get(session.id) not in (None, session.revision)]
    long = [session for session in changed if session.events >= FEWEST_EVENTS]
    return sorted(long, key=lambda session: session.ended or 0)[-_MOST_GROWING:]


def _in_stretches(
    database: Database, session: Session, parts: list[_Part], patterns: Sequence[str], vocabulary: Vocabulary
) -> list[_Part]:
    """Return the parts with one for each of the session's stretches last. Only new ones are indexed."""
    built = {part.stretch: part for part in parts if part.stretch and part.stretch.session == session.id}
    parts = [part for part in parts if part.stretch not in built]
    for stretch in stretches_of(database, session):
        part = built.get(stretch)
        if part is None:
            part = _Part("sessions", stretch=stretch)
            entries = stretch_entries(database, session.store, stretch, patterns, vocabulary)
            documents = _documents(part, session.id, entries)
            part.segments = segments.build(folder_of(database, session.store), SCHEMA, documents)
        part.revisions = {session.id: session.revision}
        parts.append(part)
    return parts


def _parts_to_keep(parts: Sequence[_Part], revisions: Mapping[str, str]) -> list[_Part]:
    """Return the parts that are current, less the small ones if there are enough of those to join.

    Of the sessions in stretches, only the last few stay so.
    """
    current = [part for part in parts if part.revisions.items() <= revisions.items()]
    whole = [part for part in current if not part.stretch]
    large = [part for part in whole if part.fullness >= 0.5]
    growing = list(dict.fromkeys(part.stretch.session for part in current if part.stretch))[-_MOST_GROWING:]
    stretched = [part for part in current if part.stretch and part.stretch.session in growing]
    return (large if len(whole) - len(large) >= _MOST_SMALL_PARTS else whole) + stretched


def _to_index(
    revisions: Mapping[str, str], held: Mapping[str, str], kept: Sequence[_Part]
) -> tuple[deque[tuple[str, str]], deque[tuple[str, str]]]:
    """Return the names and revisions that no kept part has: those that are as they were, and the others.

    What has just changed is likely to change again, so it gets a part apart.
    """
    covered = {name for part in kept for name in part.revisions}
    unchanged: deque[tuple[str, str]] = deque()
    changed: deque[tuple[str, str]] = deque()
    for name, revision in sorted(revisions.items()):
        if name not in covered:
            (unchanged if held.get(name) == revision else changed).append((name, revision))
    return unchanged, changed


def _fill(
    part: _Part, waiting: deque[tuple[str, str]], entries_of: Callable[[str, str], Iterator[Entry]]
) -> Iterator[tantivy.Document]:
    """Move notes or sessions from `waiting` into the part until it is full, and yield their documents."""
    while waiting and part.fullness < 1:
        name, revision = waiting.popleft()
        part.revisions[name] = revision
        yield from _documents(part, name, entries_of(part.kind, name))


def _documents(part: _Part, name: str, entries: Iterator[Entry]) -> Iterator[tantivy.Document]:
    """Yield the documents for the entries of one note or session, and count them in the part."""
    source = index.key(f"{part.kind}:{name}")
    for item, fields in entries:
        part.entries += 1
        fields |= {"source": source, "entry": msgspec.msgpack.encode(item)}
        yield tantivy.Document.from_dict(fields, SCHEMA)


def _read(database: Database, store: Store, session: str, patterns: Sequence[str]) -> list[Event]:
    try:
        if patterns:
            return redacted_events(database, store.id, session)
        return read_events(database, store.id, session)
    except NotFound:
        # Erased since it was listed, which the next search will see.
        return []
