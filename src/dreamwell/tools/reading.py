"""The tools that look things up. Of a shared store they show the notes, and never its sessions."""

from typing import TYPE_CHECKING, Annotated, Literal

from dreamwell.errors import BadInput, NotFound
from dreamwell.text import squeeze
from dreamwell.tools.base import Tool, about, paged
from dreamwell.tools.base import ToolContext as Toolbox

if TYPE_CHECKING:
    from dreamwell.search.hits import Hit

_EVENTS_AROUND = 3
_NEIGHBOUR_CHARACTERS = 600
_LINES_BEFORE = 20
"""A document is read from this far above the cited line."""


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
    since: Annotated[str, about("Only events from this date on, such as 2026-01-31.", max_length=64)] = ""
    until: Annotated[str, about("Only events up to this date.", max_length=64)] = ""
    origin: Annotated[Literal["any", "user", "assistant", "tool"], about("Only events from this one.")] = (
        "any"
    )
    failures: Annotated[bool, about("Only calls that failed.")] = False

    def run(self, box: Toolbox) -> str:
        if self.within == "documents":
            return self._documents(box)
        from dreamwell.app.searching import scope_of_layers, search_memory, short_session_ids

        scope = scope_of_layers(box.layers)
        within = None if self.within == "all" else self.within
        hits = search_memory(
            box.database,
            scope,
            self.query,
            within=within,
            limit=self.limit,
            since=self.since or None,
            until=self.until or None,
            origin=None if self.origin == "any" else self.origin,
            failures=self.failures,
        )
        layer_names = {layer.store.id: layer.name for layer in box.layers}
        short_ids = short_session_ids(box.database, hits)
        claims, events = [], []
        for hit in hits:
            if hit.kind == "notes":
                claims.append(_hit_text(hit, layer_names[hit.store], hit.source))
            else:
                events.append(_hit_text(hit, "sessions", short_ids.get(hit.source, hit.source)))
        return "\n".join(claims + events) or "Nothing matches. Try other words; memory_read lists the notes."

    def _documents(self, box: Toolbox) -> str:
        from dreamwell.app.searching import SearchScope, search_memory
        from dreamwell.documents.corpora import list_corpora
        from dreamwell.wiki.coverage import pages_for

        _check_documents(box)
        corpora = list_corpora(box.database)
        if not corpora:
            raise NotFound("no folder of documents has been indexed")
        hits = search_memory(box.database, SearchScope(corpora=corpora), self.query, limit=self.limit)
        lines = [_hit_text(hit, "documents", f"{hit.store}/{hit.source}") for hit in hits]
        for page in pages_for(box.database, hits):
            covered = ", ".join(page.sources)
            lines.append(f"The wiki page “{page.title}”, in the file {page.path}, covers {covered}")
        return "\n".join(lines) or "No document matches. Try other words."


class ContextTool(Tool, frozen=True):
    """Get what memory knows that bears on a question, in one text: a short profile, facts with the dates on
    which they held, and the turns of earlier sessions behind them."""

    name = "memory_context"
    right = "read"

    question: Annotated[str, about("As it was asked, with names in place of pronouns.", min_length=1)]
    max_tokens: Annotated[int, about("The most to return.", ge=50, le=6000)] = 2000
    at: Annotated[str, about("For what held on an earlier date, such as 2026-01-31.", max_length=64)] = ""

    def run(self, box: Toolbox) -> str:
        from dreamwell.app.context import context_for
        from dreamwell.recall.fitting import CLOSING, OPENING

        context = context_for(
            box.database,
            box.project,
            self.question,
            max_tokens=self.max_tokens,
            at=self.at or None,
            layers=box.layers,
        )
        # Every reply is put between these markers anyway.
        return context.removeprefix(OPENING).removesuffix(CLOSING).strip()


class ReadTool(Tool, frozen=True):
    """Read a note, with the hash that memory_write needs. Without a path, list the notes. With the place
    `sessions`, read the events around a citation such as 3f8a21c0:88."""

    name = "memory_read"
    right = "read"

    path: Annotated[str, about("As a search hit or the list gives it.")] = ""
    place: Literal["project", "own", "shared", "scratch", "sessions", "documents"] = "project"
    offset: Annotated[int, about("Where to go on from, in a long text.", ge=0)] = 0

    def run(self, box: Toolbox) -> str:
        from dreamwell.app.reading import read_note

        if not self.path:
            return paged(_listing(box), self.offset)
        path, line = _split_citation(self.path)
        if self.place == "sessions":
            return paged(_events(box, path, line), self.offset)
        if self.place == "documents":
            return self._document(box, path, line)
        store = box.layer(self.place).store
        # A note's own name may end in a colon and digits.
        note = read_note(box.database, store, self.path) or read_note(box.database, store, path)
        if note is None:
            raise NotFound(f"there is no note {self.path} in {self.place}; leave out the path to list them")
        return f"{note.path}, hash {note.hash}\n\n{paged(note.text, self.offset)}"

    def _document(self, box: Toolbox, path: str, line: int) -> str:
        from dreamwell.documents.corpora import get_corpus, read_document

        _check_documents(box)
        corpus_name, _, path_in_corpus = path.partition("/")
        text = read_document(get_corpus(box.database, corpus_name), path_in_corpus)
        lines_above = text.split("\n")[: max(line - _LINES_BEFORE, 0)]
        start = sum(len(above) + 1 for above in lines_above)
        return paged(text, self.offset or min(start, len(text)))


def _check_documents(box: Toolbox) -> None:
    if "documents" not in box.rights:
        raise BadInput("documents are not open to this session")


def _split_citation(citation: str) -> tuple[str, int]:
    """Return the path and the line of `PATH:LINE`. Without a line, it is the first."""
    path, _, number = citation.rpartition(":")
    if path and number.isdecimal():
        return path, int(number[:9])
    return citation, 1


def _hit_text(hit: "Hit", place: str, path: str) -> str:
    from dreamwell.sessions.times import local_day

    heading = f"[{place}] {path}:{hit.line}"
    facts = [hit.status, hit.origin, local_day(hit.time, hit.utc_offset)]
    facts += [hit.since and f"since {hit.since}", hit.until and f"until {hit.until}"]
    if any(facts):
        heading += f" ({', '.join(filter(None, facts))})"
    return f"{heading}\n  {squeeze(hit.text)}"


def _listing(box: Toolbox) -> str:
    from dreamwell.app.reading import note_paths

    lines = []
    for layer in box.layers:
        paths = note_paths(box.database, layer.store)
        heading = f"[{layer.name}]"
        if not layer.writable:
            heading += " read-only"
        if not paths:
            heading += " no notes"
        lines.append(heading)
        lines += [f"  {path}" for path in paths]
    return "\n".join(lines)


def _events(box: Toolbox, prefix: str, line: int) -> str:
    """Return the events around a citation as text: the cited ones whole, and their neighbours cut short."""
    from dreamwell.app.reading import event_label, read_session
    from dreamwell.sessions.archive import find_session

    record = read_session(box.database, find_session(box.database, prefix, box.project.id))
    cited_line = record.events[record.position(line)].line
    shown = []
    for event in record.around(line, _EVENTS_AROUND):
        text = event.text
        if event.line != cited_line and len(text) > _NEIGHBOUR_CHARACTERS:
            text = text[:_NEIGHBOUR_CHARACTERS] + "…"
        shown.append(f"{prefix}:{event.line} {event_label(event)}\n{text}")
    return "\n\n".join(shown)
