"""A dream as one HTML file, which runs no script and loads nothing."""

import base64
import re
from collections import defaultdict
from contextlib import suppress

from markupsafe import Markup

from dreamwell.database.connection import Database
from dreamwell.dream.proposal import Evidence
from dreamwell.dream.report import Dream
from dreamwell.errors import NotFound
from dreamwell.notes.catalog import get_store
from dreamwell.sessions.showing import redacted_events
from dreamwell.web.dreams import dream_values
from dreamwell.web.rendering import STATIC, render
from dreamwell.web.transcripts import ShownEvent, position_of, show

_QUOTES = 3
_EVENTS = 2


def report_html(database: Database, dream: Dream) -> str:
    style = "".join((STATIC / name).read_text(encoding="utf-8") for name in ("base.css", "dream.css"))
    style = re.sub(r'url\("([\w-]+\.woff2)"\)', _inline_font, style)
    return render(
        "report.html",
        store=get_store(database, dream.store),
        visit=None,
        style=Markup(style),
        surroundings=_surroundings(database, dream),
        **dream_values(database, dream, dream.changes),
    )


def _inline_font(found: re.Match[str]) -> str:
    return f'url("data:font/woff2;base64,{base64.b64encode((STATIC / found[1]).read_bytes()).decode()}")'


def _surroundings(database: Database, dream: Dream) -> dict[Evidence, list[ShownEvent]]:
    """The file leaves this machine, so it takes just a glimpse of the events around the first quotes."""
    wanted: dict[str, list[Evidence]] = defaultdict(list)
    for evidence in (each for change in dream.changes for each in change.evidence[:_QUOTES]):
        wanted[evidence.session].append(evidence)
    found = {}
    for session, cited in wanted.items():
        # A document, or a session that has been deleted, leaves the quote to stand alone.
        with suppress(NotFound):
            events = redacted_events(database, dream.store, session)
            for each in cited:
                if (at := position_of(events, each.line, each.quote)) is not None:
                    near = range(max(0, at - _EVENTS), min(at + _EVENTS + 1, len(events)))
                    found[each] = [show(events[place], each.quote, place == at, folded=0) for place in near]
    return found
