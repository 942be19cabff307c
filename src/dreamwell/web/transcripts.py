"""What a quote opens: a session around the cited event, or a wiki's document around the cited line."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup
from starlette.responses import Response

from dreamwell.documents.corpora import Corpus, read_document
from dreamwell.errors import NotFound
from dreamwell.sessions.archive import find_session
from dreamwell.sessions.events import Event
from dreamwell.sessions.showing import redacted_events
from dreamwell.web.access import PageForbidden, Visit
from dreamwell.web.rendering import page
from dreamwell.web.text import TextSpan, find_quote, marked

_EVENTS = 15
"""On each side of the cited one."""
_DOCUMENT_LINES = 60
_LINES, _CHARACTERS = 6, 500
_FOLDED = 20_000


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
    if corpus := visit.corpus_of(visit.store):
        return _document(visit, corpus)
    session = find_session(visit.database, visit.text("id"), visit.store.id)
    events = redacted_events(visit.database, visit.store.id, session.id)
    line, quote = visit.number("line"), visit.text("quote")
    cited = position_of(events, line, quote)
    if line and cited is None:
        raise NotFound(f"session {session.id} has no event on line {line} or after it")
    start = max(0, (cited or 0) - _EVENTS)
    start = min(visit.number("start", start + 1) or 1, len(events)) - 1
    end = min(start + 2 * _EVENTS + 1, len(events))
    return page(
        visit,
        "session.html",
        store=visit.store,
        session=session,
        shown=[show(events[at], quote, at == cited) for at in range(start, end)],
        start=start,
        later=len(events) - end,
        step=2 * _EVENTS + 1,
        line=line,
        quote=quote,
    )


def position_of(events: Sequence[Event], line: int, quote: str) -> int | None:
    """Several events can share a line, and the quote tells which is meant."""
    on_line = [at for at, event in enumerate(events) if event.line == line]
    later = (at for at, event in enumerate(events) if event.line >= line > 0)
    return next((at for at in on_line if find_quote(events[at].text, quote)), next(later, None))


def show(event: Event, quote: str, is_cited: bool, folded: int = _FOLDED) -> ShownEvent:
    text = event.text.strip("\n").rstrip()
    span = find_quote(text, quote) if is_cited else None
    start, end = _window(text, span or (0, 0), 3 if is_cited and not span else 1)
    html = marked(text[start:end], [(span[0] - start, span[1] - start)] if span else [])
    before, after = text[max(0, start - folded) : start], text[end : end + folded]
    left_out = len(text) - (end - start) - len(before) - len(after)
    return ShownEvent(event, is_cited, before.removesuffix("\n"), html, after.removeprefix("\n"), left_out)


def _window(text: str, span: TextSpan, times: int) -> TextSpan:
    """A few lines on each side. So little is not worth folding away that the window takes it in."""
    reach, lines = times * _CHARACTERS, times * _LINES
    before = "\n".join(text[max(0, span[0] - reach) : span[0]].split("\n")[-lines:])
    after = "\n".join(text[span[1] : span[1] + reach].split("\n")[:lines])
    start, end = span[0] - len(before), span[1] + len(after)
    return (0 if start < 80 else start), (len(text) if len(text) - end < 80 else end)


def _document(visit: Visit, corpus: Corpus) -> Response:
    if not visit.access.host_files:
        raise PageForbidden("a wiki's documents are files of this server, which only an admin key opens")
    path, line = visit.text("id"), visit.number("line")
    lines = read_document(corpus, path).split("\n")
    start = min(visit.number("start", max(1, line - _DOCUMENT_LINES)) or 1, len(lines)) - 1
    end = min(start + 2 * _DOCUMENT_LINES + 1, len(lines))
    span, offset, rows = None, 0, []
    for number in range(start + 1, end + 1):
        text = lines[number - 1]
        if number == line:
            span, offset = find_quote("\n".join(lines[line - 1 : end]), visit.text("quote")), 0
        inside = span and span[0] < offset + len(text) and offset < span[1]
        spans = [(max(0, span[0] - offset), span[1] - offset)] if span and inside else []
        rows.append((number, marked(text, spans)))
        offset += len(text) + 1
    return page(
        visit,
        "document.html",
        store=visit.store,
        path=path,
        rows=rows,
        start=start,
        later=len(lines) - end,
        step=2 * _DOCUMENT_LINES + 1,
        line=line,
        quote=visit.text("quote"),
    )
