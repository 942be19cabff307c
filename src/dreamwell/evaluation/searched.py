"""What the wiki task's arms with search look in: a folder's documents, or a store's sessions and notes."""

from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from dreamwell.database.connection import Database
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import Store
from dreamwell.notes.store import scan
from dreamwell.progress import Progress, Skipped
from dreamwell.recall.timing import period_text
from dreamwell.search.hits import Hit
from dreamwell.search.links import search_documents
from dreamwell.sessions.archive import find_session, list_sessions, short_ids
from dreamwell.sessions.events import Event
from dreamwell.sessions.showing import redacted_events
from dreamwell.text import clip, squeeze
from dreamwell.wiki.conversation import day_of
from dreamwell.wiki.sources import WikiSources
from dreamwell.wiki.statements import source_at

StoreSearch = Callable[[Database, Store, str], list[Hit]]
"""What `dreamwell search` finds in a store for a query."""

_HITS = 8
_OF_A_TOOL = 300


class Documents:
    moves = (
        "- `search`: the text is keywords. You get the best passages of the documents.\n"
        "- `read`: the text is a document's path, or PATH:LINE to start at a line."
    )

    def __init__(self, database: Database, folder: Path, wiki: Path, progress: Progress) -> None:
        self._database = database
        self._sources = WikiSources(database, folder, wiki, progress)
        self.skipped = self._sources.skipped
        if not self._sources.documents:
            raise BadInput(f"found no documents in {folder}")

    def search(self, query: str) -> list[str]:
        hits = search_documents(self._database, self._sources.corpus, query, 5 * _HITS)
        own = [hit for hit in hits if hit.source in self._sources.documents]
        return [f"{hit.source}:{hit.line}\n{hit.text}" for hit in own[:_HITS]]

    def text_from(self, path: str, line: int) -> str | None:
        """Return a document from a line on, or None if there is none. `path` may be a citation's link."""
        source = self._sources.read(source_at("topics/page.md", self._sources.base, path) or path)
        return from_line(source.original, line) if source else None


class SessionsAndNotes:
    moves = (
        "- `search`: the text is keywords. You get the best passages of the documents, which are an "
        "agent's past sessions and its notes, each with its place and date.\n"
        "- `read`: the text is SESSION:LINE, for the events from that line on, or a note's PATH or PATH:LINE."
    )

    def __init__(self, database: Database, store: Store, search: StoreSearch) -> None:
        self._database, self._store, self._search = database, store, search
        self._ids = short_ids(session.id for session in list_sessions(database, store.id))
        found = scan(database, store)
        self._notes = found.notes
        self.skipped: list[Skipped] = list(found.skipped)

    def search(self, query: str) -> list[str]:
        shown = []
        for hit in self._search(self._database, self._store, query):
            place = f"{self._ids.get(hit.source, hit.source)}:{hit.line}"
            facts = [place, hit.origin, hit.status, day_of(hit.time), period_text(hit.since, hit.until)]
            shown.append(f"{'  '.join(filter(None, facts))}\n{squeeze(hit.text)}")
        return shown

    def text_from(self, name: str, line: int) -> str | None:
        """Return a note or a session from a line on, or None if there is none.

        As in `dreamwell show`, the events on that line are whole. After it, so is all that was said.
        """
        if name in self._notes:
            return from_line(self._notes[name].text, line)
        try:
            session = find_session(self._database, name, self._store.id)
        except NotFound:
            return None
        events = [
            own for own in redacted_events(self._database, self._store.id, session.id) if own.line >= line
        ]
        shown = []
        for place, (_, on_line) in enumerate(groupby(events, key=lambda event: event.line)):
            shown += [_event_text(event, is_whole=place == 0) for event in on_line]
        return "\n\n".join(shown)


def from_line(text: str, line: int) -> str:
    return "\n".join(text.split("\n")[max(line - 1, 0) :])


def _event_text(event: Event, *, is_whole: bool) -> str:
    is_said = event.kind == "message" and event.origin in ("user", "assistant")
    text = event.text.strip() if is_whole or is_said else clip(event.text, _OF_A_TOOL)
    facts = [event.origin, event.tool and f"{event.tool} {event.kind}", event.outcome, day_of(event.time)]
    return f"{event.line}  {' '.join(filter(None, facts))}\n{text}"
