"""What a quote opens: a session around the cited event, or a wiki's document around the cited line."""

from dataclasses import dataclass

from markupsafe import Markup
from starlette.responses import Response

from dreamwell.app.reading import position_of, read_session
from dreamwell.documents.corpora import Corpus, read_document
from dreamwell.sessions.archive import find_session
from dreamwell.sessions.events import Event
from dreamwell.web.access import PageForbidden, Visit
from dreamwell.web.rendering import page
from dreamwell.web.text import TextSpan, find_quote, marked

__all__ = ["ShownEvent", "position_of", "show", "source"]

_EVENTS_AROUND = 15
_DOCUMENT_LINES_AROUND = 60
_UNFOLDED_LINES = 6
_UNFOLDED_CHARACTERS = 500
_FOLDED_CHARACTERS = 20_000
_TOO_LITTLE_TO_FOLD = 80


@dataclass(frozen=True)
class ShownEvent:
    """An event, with all but the part that matters folded away."""

    event: Event
    is_cited: bool
    before: str
    html: Markup
    after: str
    left_out: int = 0


def source(visit: Visit) -> Response:
    """Show the session or the document that a citation points at, with the quote marked."""
    if corpus := visit.corpus_of(visit.store):
        return _document(visit, corpus)
    session = find_session(visit.database, visit.text("id"), visit.store.id)
    record = read_session(visit.database, session)
    line, quote = visit.number("line"), visit.text("quote")
    cited = record.position(line, quote) if line else None
    part = _part_shown(visit, len(record.events), middle=cited or 0, around=_EVENTS_AROUND)
    return page(
        visit,
        "session.html",
        store=visit.store,
        session=session,
        shown=[show(record.events[position], quote, is_cited=position == cited) for position in part],
        start=part.start,
        later=len(record.events) - part.stop,
        step=2 * _EVENTS_AROUND + 1,
        line=line,
        quote=quote,
    )


def show(event: Event, quote: str, is_cited: bool, folded: int = _FOLDED_CHARACTERS) -> ShownEvent:
    """Return an event as a page shows it: open around the quote, with `folded` characters on either side."""
    text = event.text.strip("\n").rstrip()
    span = find_quote(text, quote) if is_cited else None
    if span:
        start, end = _unfolded(text, span, scale=1)
        html = marked(text[start:end], [(span[0] - start, span[1] - start)])
    else:
        # Of a cited event whose quote is not found, more is shown, for the reader to look through.
        start, end = _unfolded(text, (0, 0), scale=3 if is_cited else 1)
        html = marked(text[start:end], [])
    before = text[max(0, start - folded) : start]
    after = text[end : end + folded]
    return ShownEvent(
        event=event,
        is_cited=is_cited,
        before=before.removesuffix("\n"),
        html=html,
        after=after.removeprefix("\n"),
        left_out=len(text) - len(before) - (end - start) - len(after),
    )


def _unfolded(text: str, span: TextSpan, scale: int) -> TextSpan:
    """Return the span with a few lines on each side, and with any remainder too short to fold away."""
    reach, lines = scale * _UNFOLDED_CHARACTERS, scale * _UNFOLDED_LINES
    start, end = span
    lines_before = text[max(0, start - reach) : start].split("\n")[-lines:]
    lines_after = text[end : end + reach].split("\n")[:lines]
    start -= len("\n".join(lines_before))
    end += len("\n".join(lines_after))
    if start < _TOO_LITTLE_TO_FOLD:
        start = 0
    if len(text) - end < _TOO_LITTLE_TO_FOLD:
        end = len(text)
    return start, end


def _part_shown(visit: Visit, total: int, *, middle: int, around: int) -> range:
    """Return the positions on one page: from the address's `start`, counted from 1, or around `middle`."""
    start = visit.number("start", default=middle - around + 1) - 1
    start = max(0, min(start, total - 1))
    return range(start, min(start + 2 * around + 1, total))


def _document(visit: Visit, corpus: Corpus) -> Response:
    if not visit.access.host_files:
        raise PageForbidden("a wiki's documents are files of this server, which only an admin key opens")
    path, line, quote = visit.text("id"), visit.number("line"), visit.text("quote")
    lines = read_document(corpus, path).split("\n")
    part = _part_shown(visit, len(lines), middle=line - 1, around=_DOCUMENT_LINES_AROUND)
    # The quote starts on the cited line, and may run on.
    cited = line - 1 if line - 1 in part else part.stop
    html = [marked(text, []) for text in lines[part.start : cited]]
    html += _with_quote_marked(lines[cited : part.stop], quote)
    return page(
        visit,
        "document.html",
        store=visit.store,
        path=path,
        rows=list(enumerate(html, start=part.start + 1)),
        start=part.start,
        later=len(lines) - part.stop,
        step=2 * _DOCUMENT_LINES_AROUND + 1,
        line=line,
        quote=quote,
    )


def _with_quote_marked(lines: list[str], quote: str) -> list[Markup]:
    """Return each line as HTML, with its share of the quote marked."""
    start, end = find_quote("\n".join(lines), quote) or (0, 0)
    html = []
    for text in lines:
        has_share = start < len(text) and end > 0
        html.append(marked(text, [(max(0, start), end)] if has_share else []))
        start -= len(text) + 1
        end -= len(text) + 1
    return html
