"""A dream as one HTML file, which runs no script and loads nothing."""

import base64
import re
from collections import defaultdict

from markupsafe import Markup

from dreamwell.database.connection import Database
from dreamwell.dream.proposal import Evidence
from dreamwell.dream.report import Dream
from dreamwell.errors import NotFound
from dreamwell.notes.catalog import get_store
from dreamwell.sessions.showing import redacted_events
from dreamwell.web.cards import dream_values
from dreamwell.web.rendering import STATIC, render
from dreamwell.web.transcripts import ShownEvent, position_of, show

_QUOTES = 3
_EVENTS = 2


def report_html(database: Database, dream: Dream) -> str:
    """Return the whole file, with its styles and fonts inside it."""
    style = "".join((STATIC / name).read_text(encoding="utf-8") for name in ("base.css", "dream.css"))
    style = re.sub(r'url\("([\w-]+\.woff2)"\)', _inline_font, style)
    return render(
        "report.html",
        store=get_store(database, dream.store),
        visit=None,
        style=Markup(style),
        surroundings=_surroundings(database, dream),
        **dream_values(database, dream, dream.changes, host_files=True),
    )


def _inline_font(found: re.Match[str]) -> str:
    return f'url("data:font/woff2;base64,{base64.b64encode((STATIC / found[1]).read_bytes()).decode()}")'


def _surroundings(database: Database, dream: Dream) -> dict[Evidence, list[ShownEvent]]:
    """Return the events around each change's first quotes: only a few, since the file leaves this machine."""
    by_session: dict[str, list[Evidence]] = defaultdict(list)
    for change in dream.changes:
        for cited in change.evidence[:_QUOTES]:
            by_session[cited.session].append(cited)
    found = {}
    for session, evidence in by_session.items():
        try:
            events = redacted_events(database, dream.store, session)
        except NotFound:
            # A document, or a session that has been deleted, leaves the quote to stand alone.
            continue
        for cited in evidence:
            at = position_of(events, cited.line, cited.quote)
            if at is None:
                continue
            near = range(max(0, at - _EVENTS), min(at + _EVENTS + 1, len(events)))
            found[cited] = [show(events[place], cited.quote, place == at, folded=0) for place in near]
    return found
