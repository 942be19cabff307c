"""What a wiki's citation or a search's hit opens: a document or a note, as numbered lines of redacted text.

An address names the source and the line. With `from` and `at` it also names the statement that cites them,
from which the quotes are read, and by which it is known whether the source has changed since.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from markupsafe import Markup
from starlette.responses import Response

from dreamwell.app.reading import read_note, versions_of
from dreamwell.documents.corpora import Corpus, read_document
from dreamwell.errors import NotFound
from dreamwell.notes.catalog import Store
from dreamwell.text import holds_quote, unspaced
from dreamwell.web.access import PageForbidden, Visit
from dreamwell.web.claims import version_text
from dreamwell.web.landing import passage_in
from dreamwell.web.rendering import page, part_shown
from dreamwell.web.text import find_quote, marked, safe_lines
from dreamwell.web.wikis import page_lines, wiki_of
from dreamwell.wiki.pages import Page
from dreamwell.wiki.parsing import read_statements
from dreamwell.wiki.reading import read_source
from dreamwell.wiki.source import Source
from dreamwell.wiki.sources import WikiSources
from dreamwell.wiki.statements import Citation, Quote

_LINES_AROUND = 60
_MAY_BE_TRANSCRIPTS = (".jsonl", ".json", ".ndjson", ".traj")
_KEPT_IN_ADDRESS = ("id", "note", "line", "quote", "wiki", "from", "at", "part")
_CHANGED = "It has changed here since the page was written, and may no longer say what the page does."
_QUOTE_GONE = "It no longer has the quoted words. They were at line {line:,}."
_QUOTE_MOVED = "It has changed, and the quoted words have moved. They are shown where they stand now."


@dataclass(frozen=True)
class _Highlight:
    lines: range = range(0)
    quote: str = ""
    warning: str = ""


def show_document(visit: Visit, corpus: Corpus) -> Response:
    """Show one of a wiki's documents as it is now, around what is cited."""
    if not visit.access.host_files:
        raise PageForbidden("a wiki's documents are files of this server, which only an admin key opens")
    path, line, quote = visit.text("id"), visit.number("line"), visit.text("quote")
    try:
        text = read_document(corpus, path)
    except NotFound:
        if not visit.text("from"):
            raise
        return _gone(visit, visit.store, path, f"This document is no longer in {corpus.name}.")
    conversation = _conversation(visit, corpus, path, text)
    lines = (conversation.original if conversation else text).split("\n")
    if cited := _cited_on_page(visit, path, line):
        highlight = _of_citation(conversation or read_source(path, text), *cited, part=visit.number("part"))
    else:
        highlight = _of_quote(lines, line, quote)
    return _listing(visit, visit.store, path, lines, highlight)


def show_cited_note(visit: Visit) -> Response:
    """Show a note as it is now, around the line that a wiki over its store cites."""
    path, line, quote = visit.text("note"), visit.number("line"), visit.text("quote")
    wiki = visit.readable(visit.text("wiki"))
    note = read_note(visit.database, visit.store, path)
    if note is None:
        return _gone(visit, wiki, path, f"This note is no longer in {visit.store.name}.")
    lines = safe_lines(note.text, visit.secret_patterns)
    place = passage_in(lines, line, quote)
    highlight = _Highlight(place.lines, quote)
    # A page may quote a note without its markup, so only the note's history tells of a change.
    then = _lines_when_cited(visit, wiki, path)
    has_changed = then is not None and then[line - 1 : line] != lines[line - 1 : line]
    if line and (has_changed or line > len(lines)):
        has_moved = bool(quote) and not place.is_gone
        highlight = replace(highlight, warning=_QUOTE_MOVED if has_moved else _CHANGED)
    return _listing(visit, wiki, path, lines, highlight)


def _lines_when_cited(visit: Visit, wiki: Store, path: str) -> list[str] | None:
    """Return a note as it was when the citing page was written, if its history reaches that far."""
    written = versions_of(visit.database, wiki, visit.text("from"), limit=1)
    if not written:
        return None
    earlier = versions_of(visit.database, visit.store, path, limit=1, before=written[0].number)
    if not earlier:
        return None
    return safe_lines(version_text(visit.database, visit.store, earlier[0]), visit.secret_patterns)


def _conversation(visit: Visit, corpus: Corpus, path: str, text: str) -> Source | None:
    """Return a transcript as a build reads it, unless the address quotes the file's own text."""
    quote, folder = visit.text("quote"), visit.store.folder
    if not path.lower().endswith(_MAY_BE_TRANSCRIPTS) or folder is None or holds_quote(text, quote):
        return None
    return WikiSources(visit.database, corpus.folder, folder).read(path)


def _cited_on_page(visit: Visit, path: str, line: int) -> tuple[Citation, Sequence[Quote]] | None:
    """Return the citation of this line that the address names and its quotes, if the page still has it."""
    name = visit.text("from")
    wiki = wiki_of(visit, visit.store)
    if not name or wiki is None:
        return None
    text = "\n".join(page_lines(visit, visit.store, name))
    statements = dict(read_statements(Page(name, title="", base=wiki.base, source=path), text))
    statement = statements.get(visit.number("at"))
    if statement is None:
        return None
    for place, citation in enumerate(statement.citations):
        if (citation.source, citation.line) == (path, line):
            return citation, statement.quotes if place == 0 else ()
    return None


def _of_citation(source: Source, citation: Citation, quotes: Sequence[Quote], part: int) -> _Highlight:
    """Return the lines of a citation, or of its quote with the number `part`, and what has become of them."""
    cited = range(citation.line, max(citation.line, citation.last_line) + 1)
    has_changed = bool(citation.fingerprint) and not citation.stands_in(source)
    if not quotes:
        return _Highlight(cited, warning=_CHANGED if has_changed else "")
    wanted = min(max(part, 1), len(quotes)) - 1
    # Release 0.1 quoted a source with its markup.
    reading = source if unspaced(quotes[wanted].words) in unspaced(source.text) else source.with_markup
    places = _places_of(quotes, reading.text.split("\n"), citation.line)
    if not places[wanted]:
        return _Highlight(cited[:1], warning=_QUOTE_GONE.format(line=citation.line))
    warning = _CHANGED if has_changed else ""
    if places[wanted].start < citation.line or (places[0] and places[0].start != citation.line):
        warning = _QUOTE_MOVED
    is_whole_citation = not part and not warning
    return _Highlight(cited if is_whole_citation else places[wanted], quotes[wanted].words, warning)


def _places_of(quotes: Sequence[Quote], lines: Sequence[str], line: int) -> list[range]:
    """Return the lines of quotes that follow one another from `line` on. One that is gone has none."""
    places: list[range] = []
    for quote in quotes:
        # The sentence that introduces a command often holds it too.
        if quote.is_code and places:
            line += 1
        found = []
        # Of a list or a table, a quote may leave out some items.
        for piece in [quote.words] if quote.is_code else filter(str.strip, quote.words.split("\n")):
            found.append(passage_in(lines, line, piece))
            line = found[-1].lines[-1]
        if not found or any(place.is_gone for place in found):
            places.append(range(0))
        else:
            numbers = [number for place in found for number in place.lines]
            places.append(range(min(numbers), max(numbers) + 1))
    return places


def _of_quote(lines: Sequence[str], line: int, quote: str) -> _Highlight:
    """Return the lines of a quote that the address itself holds, and what has become of it."""
    place = passage_in(lines, line, quote)
    if place.is_gone:
        return _Highlight(place.lines, warning=_QUOTE_GONE.format(line=line))
    if line > len(lines) and not quote:
        return _Highlight(place.lines, warning=f"It has no line {line:,}.")
    return _Highlight(place.lines, quote, _QUOTE_MOVED if line and place.lines.start != line else "")


def _listing(visit: Visit, wiki: Store, path: str, lines: Sequence[str], highlight: _Highlight) -> Response:
    first = highlight.lines.start
    part = part_shown(visit, len(lines), middle=min(first, len(lines)) - 1, around=_LINES_AROUND)
    rows = {position + 1: marked(lines[position], []) for position in part}
    cited = _with_quote_marked(lines[first - 1 : highlight.lines.stop - 1], highlight.quote) if first else []
    rows |= {number: html for number, html in enumerate(cited, first) if number in rows}
    # In a very long line, it is the quote that must come into view.
    has_mark = "<mark>" in rows.get(first, "")
    if has_mark:
        rows[first] = Markup(str(rows[first]).replace("<mark>", '<span id="cited"></span><mark>', 1))
    return page(
        visit,
        "document.html",
        store=visit.store,
        path=path,
        back=_way_back(visit, wiki),
        warning=highlight.warning,
        rows=rows,
        cited=highlight.lines,
        anchor=0 if has_mark else min(first, len(lines)),
        start=part.start,
        later=len(lines) - part.stop,
        step=2 * _LINES_AROUND + 1,
        asked={name: visit.text(name) for name in _KEPT_IN_ADDRESS},
    )


def _gone(visit: Visit, wiki: Store, path: str, warning: str) -> Response:
    back = _way_back(visit, wiki)
    return page(
        visit, "document.html", 404, store=visit.store, path=path, back=back, warning=warning, rows={}
    )


def _way_back(visit: Visit, wiki: Store) -> str:
    """Return the address of the citing statement on its page, or nothing if the visitor came from none."""
    if not visit.text("from"):
        return ""
    return visit.within(wiki, "notes", path=visit.text("from"), line=visit.number("at")) + "#found"


def _with_quote_marked(lines: Sequence[str], quote: str) -> list[Markup]:
    """Return each line as HTML, with its share of the quote marked."""
    start, end = find_quote("\n".join(lines), quote) or (0, 0)
    html = []
    for text in lines:
        has_share = start < len(text) and end > 0
        html.append(marked(text, [(max(0, start), end)] if has_share else []))
        start -= len(text) + 1
        end -= len(text) + 1
    return html
