"""Where a text stands in another form than the one that `forget` was given."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from dreamwell.database.connection import Database
from dreamwell.errors import DreamwellError
from dreamwell.notes.history import history, version_content
from dreamwell.notes.note import Note
from dreamwell.notes.paths import slug
from dreamwell.notes.store import scan
from dreamwell.notes.stores import Store
from dreamwell.sessions.archive import list_sessions, read_events, short_ids

_GAP = r"[\s_.-]"
_SHORTEST_START = 4


def other_spellings(database: Database, store: Store, text: str, apart: Sequence[str] = ()) -> dict[str, str]:
    """The text in other capitals or with other gaps between its words, each with one place that has it.

    What stands within the text itself, or within any of `apart`, does not count.
    """
    words = [re.escape(word) for word in re.split(_GAP, text) if word]
    if not words:
        return {}
    pattern = re.compile(f"{_GAP}{{1,20}}+".join(words), re.IGNORECASE)
    found: dict[str, str] = {}
    for place, held in _texts(database, store):
        for each in (*apart, text):
            held = held.replace(each, "\0")
        for spelling in pattern.findall(held):
            found.setdefault(spelling, pattern.sub("…", place))
    return found


def every_spelling(database: Database, stores: Sequence[Store], text: str) -> list[str]:
    for store in stores:
        scan(database, store)
    others = (each for store in stores for each in other_spellings(database, store, text))
    return list(dict.fromkeys([text, *others]))


def remnants(database: Database, store: Store, text: str) -> list[str]:
    """What dreams made of the text in the notes that hold it: file names, and lines cut short inside it."""
    found: set[str] = set()
    starts = tuple(text[:size] for size in range(_SHORTEST_START, min(len(text), 200)))
    named = slug(text)
    named_starts = tuple(named[:size] for size in range(_SHORTEST_START, len(named)))
    for note in (note for note in all_versions(database, store) if text in note.text):
        found.update(f"{start}…" for start in starts if f"{start}…" in note.text)
        quotes = (each.quote for claim in note.claims for each in claim.evidence)
        found.update(quote for quote in quotes if quote.endswith(starts))
        for name in PurePosixPath(note.path).with_suffix("").parts * (not note.is_instruction_file):
            # A name of one word may as well be an ordinary word in other notes.
            if "-" in name and (named in name or name.endswith(named_starts)):
                found.add(name)
    return sorted((each for each in found if text not in each), key=len, reverse=True)


def all_versions(database: Database, store: Store) -> Iterator[Note]:
    """Each content that history holds and that is text, newest first."""
    for version in {(each.path, each.hash): each for each in history(database, store) if each.hash}.values():
        with suppress(DreamwellError):
            note = Note(version.path, version_content(database, store, version.id) or b"")
            if note.text:
                yield note


def _texts(database: Database, store: Store) -> Iterator[tuple[str, str]]:
    for note in all_versions(database, store):
        yield note.path, f"{note.path}\0{note.text}"
    for id, short in short_ids(each.id for each in list_sessions(database, store.id)).items():
        for event in read_events(database, store.id, id):
            yield f"{short}:{event.line}", f"{event.text}\0{event.target}\0{event.directory}\0{event.branch}"
