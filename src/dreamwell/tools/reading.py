"""The tools that look things up. Of a shared store they show the notes, and never its sessions."""

from typing import Annotated, Literal

from dreamwell.dream.writing.entries import day
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes import store as notes
from dreamwell.notes.index import find_index
from dreamwell.search.hits import Hit
from dreamwell.sessions.archive import find_session, list_sessions, short_ids
from dreamwell.sessions.showing import redacted_events
from dreamwell.text import squeeze
from dreamwell.tools.toolbox import Tool, Toolbox, about, paged

_AROUND = 3
_NEIGHBOUR = 600


class SearchTool(Tool, frozen=True):
    """Search memory: the notes, and the record of what happened in earlier sessions. Where a note and the
    record disagree, the record wins. Each hit starts with its place, path and line, for memory_read."""

    name = "memory_search"
    right = "read"

    query: Annotated[str, about("Plain words, a command or an error message.", min_length=1, max_length=2000)]
    within: Annotated[
        Literal["all", "notes", "sessions", "documents"], about("Where to look. `all` leaves out documents.")
    ] = "all"
    limit: Annotated[int, about("How many hits.", ge=1, le=30)] = 8

    def run(self, box: Toolbox) -> str:
        if self.within == "documents":
            return self._documents(box)
        from dreamwell.search.query import search

        hits: list[Hit] = []
        if self.within != "sessions":
            stores = [layer.store for layer in box.layers]
            claims = search(box.database, stores, self.query, within=["notes"], limit=self.limit)
            hits += _without_pointers(claims)
        if self.within != "notes":
            events = search(box.database, [box.project], self.query, within=["sessions"], limit=self.limit)
            # Many events repeat one another, and must not crowd out the note that sums them up.
            hits = [*hits[: max((self.limit + 1) // 2, self.limit - len(events))], *events][: self.limit]
        ids = short_ids(each.id for each in list_sessions(box.database, box.project.id))
        names = {layer.store.id: layer.name for layer in box.layers}
        lines = [
            _line(hit, names[hit.store], hit.source)
            if hit.kind == "notes"
            else _line(hit, "sessions", ids.get(hit.source, hit.source))
            for hit in hits
        ]
        return "\n".join(lines) or "Nothing matches. Try other words; memory_read lists the notes."

    def _documents(self, box: Toolbox) -> str:
        from dreamwell.documents.corpora import list_corpora
        from dreamwell.search.links import search_documents
        from dreamwell.wiki.coverage import pages_for

        _check_documents(box)
        if not list_corpora(box.database):
            raise NotFound("no folder of documents has been indexed")
        hits = search_documents(box.database, None, self.query, self.limit)
        lines = [_line(hit, "documents", f"{hit.store}/{hit.source}") for hit in hits]
        lines += [
            f"The wiki page “{page.title}”, in the file {page.path}, covers {', '.join(page.sources)}"
            for page in pages_for(box.database, hits)
        ]
        return "\n".join(lines) or "No document matches. Try other words."


class ReadTool(Tool, frozen=True):
    """Read a note, with the hash that memory_write needs. Without a path, list the notes. With the place
    `sessions`, read the events around a citation such as 3f8a21c0:88."""

    name = "memory_read"
    right = "read"

    path: Annotated[str, about("As a search hit or the list gives it.")] = ""
    place: Literal["project", "shared", "scratch", "sessions", "documents"] = "project"
    offset: Annotated[int, about("Where to go on from, in a long text.", ge=0)] = 0

    def run(self, box: Toolbox) -> str:
        if not self.path:
            return paged(_listing(box), self.offset)
        path, _, number = self.path.rpartition(":")
        path, line = (path, int(number[:9])) if path and number.isdecimal() else (self.path, 1)
        if self.place == "sessions":
            return paged(_events(box, path, line), self.offset)
        if self.place == "documents":
            return self._document(box, path, line)
        store = box.layer(self.place).store
        note = notes.read(box.database, store, self.path) or notes.read(box.database, store, path)
        if note is None:
            raise NotFound(f"there is no note {self.path} in {self.place}; leave out the path to list them")
        return f"{note.path}, hash {note.hash}\n\n{paged(note.text, self.offset)}"

    def _document(self, box: Toolbox, path: str, line: int) -> str:
        from dreamwell.documents.corpora import get_corpus, read_document

        _check_documents(box)
        corpus, _, path = path.partition("/")
        text = read_document(get_corpus(box.database, corpus), path)
        start = sum(len(each) + 1 for each in text.split("\n")[: max(line - 20, 0)])
        return paged(text, self.offset or min(start, len(text)))


def _check_documents(box: Toolbox) -> None:
    if "documents" not in box.rights:
        raise BadInput("documents are not open to this session")


def _without_pointers(hits: list[Hit]) -> list[Hit]:
    """An index line repeats the note that it links to, and lacks that note's status."""
    return [
        hit
        for hit in hits
        if not find_index([hit.source])
        or not any(other.store == hit.store and f"]({other.source})" in hit.text for other in hits)
    ]


def _line(hit: Hit, place: str, path: str) -> str:
    facts = ", ".join(filter(None, [hit.status, hit.origin, day(hit.time) if hit.time else ""]))
    return f"[{place}] {path}:{hit.line}{f' ({facts})' if facts else ''}\n  {squeeze(hit.text)}"


def _listing(box: Toolbox) -> str:
    lines = []
    for layer in box.layers:
        paths = [version.path for version in notes.list_notes(box.database, layer.store)]
        lines.append(f"[{layer.name}]{'' if layer.writable else ' read-only'}{'' if paths else ' no notes'}")
        lines += [f"  {path}" for path in paths]
    return "\n".join(lines)


def _events(box: Toolbox, prefix: str, line: int) -> str:
    session = find_session(box.database, prefix, box.project.id)
    events = redacted_events(box.database, session.store, session.id)
    at = next((position for position, event in enumerate(events) if event.line >= line), None)
    if at is None:
        raise NotFound(f"the last event of {prefix} is on line {events[-1].line}")
    shown = []
    for event in events[max(at - _AROUND, 0) : at + _AROUND + 1]:
        what = " ".join(
            filter(None, [event.origin, event.tool and f"{event.tool} {event.kind}", event.outcome])
        )
        is_whole = event.line == events[at].line or len(event.text) <= _NEIGHBOUR
        shown.append(
            f"{prefix}:{event.line} {what}\n{event.text if is_whole else event.text[:_NEIGHBOUR] + '…'}"
        )
    return "\n\n".join(shown)
