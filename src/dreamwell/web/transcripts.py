"""What a quote opens: a session around the cited event, or a wiki's document around the cited line."""

from dataclasses import dataclass

from markupsafe import Markup
from starlette.responses import Response

from dreamwell.app.reading import position_of, read_session
from dreamwell.sessions.archive import find_session
from dreamwell.sessions.events import Event
from dreamwell.web.access import Visit
from dreamwell.web.documents import show_cited_note, show_document
from dreamwell.web.rendering import page, part_shown
from dreamwell.web.text import TextSpan, find_quote, marked

__all__ = ["ShownEvent", "position_of", "show", "source"]

_EVENTS_AROUND = 15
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
    if visit.text("note"):
        return show_cited_note(visit)
    if corpus := visit.corpus_of(visit.store):
        return show_document(visit, corpus)
    session = find_session(visit.database, visit.text("id"), visit.store.id)
    record = read_session(visit.database, session)
    line, quote = visit.number("line"), visit.text("quote")
    cited = record.position(line, quote) if line else None
    part = part_shown(visit, len(record.events), middle=cited or 0, around=_EVENTS_AROUND)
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
