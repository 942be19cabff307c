"""Holding the citations that a note gives against the archive.

Anyone can write `Status: confirmed` with a quote beside it. But a note also travels to machines that never
had its sessions, and the archive erases and shortens. So a quote counts as missing only where the archive
has all that the citation points at.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from dreamwell.dream.gate.evidence import CheckedEvidence, look_up
from dreamwell.dream.proposal import Evidence
from dreamwell.dream.record import Record, cite
from dreamwell.notes.claims import Citation, Claim
from dreamwell.search.tokens import terms
from dreamwell.sessions.erasure import ERASED
from dreamwell.sessions.events import Event, Session
from dreamwell.sessions.ids import main_id
from dreamwell.text import squeeze

CitationState = Literal["found", "inexact", "missing", "past the end", "unquoted", "obscured", "no session"]
"""`inexact`: it is on another line or in another form. `obscured`: the archive has only a part of it."""

_SHORT_ID = 8
_OPENING = 200
_GAP = re.compile(r"\[(?:erased|forgotten|redacted [^\]]{1,80}|[\d,]+ characters left out)\]")
_BREAK = re.compile(r"""…|\.{3}|["“”「」]|\\[nrt]""")
_EARLIER_END = re.compile(r"""(?<=\S)["”」](?=[\s,;，；][^"“「]*+["“「])""")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_RANDOM_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-4")


@dataclass(frozen=True)
class CheckedCitation:
    citation: Citation
    state: CitationState
    source: CheckedEvidence | None = None
    """For a quote that was found, what it can show."""
    nearest: Evidence | None = None
    """For any other, the start of the event that the session has in its place."""

    @property
    def is_wrong(self) -> bool:
        """Whether the session is here, and does not have the quote."""
        return self.state in ("missing", "past the end")


def check_citations(record: Record, claims: Iterable[Claim]) -> dict[Citation, CheckedCitation]:
    """Return what the archive says to each citation of these claims."""
    checked: dict[Citation, CheckedCitation] = {}
    wanted: dict[Citation, Evidence] = {}
    sessions = {session.id: session for session in record.sessions}
    for claim in claims:
        for citation in claim.evidence:
            if session_id := _session_meant(record, citation):
                wanted[citation] = Evidence(session_id, citation.line, citation.quote)
            else:
                checked[citation] = CheckedCitation(citation, "no session")
    found = look_up(record, wanted.values())
    by_name: dict[str, list[Session]] = defaultdict(list)
    for session in record.sessions:
        by_name[_name_of(session)].append(session)
    for citation, cited in wanted.items():
        source = found[cited]
        if isinstance(source, CheckedEvidence):
            checked[citation] = CheckedCitation(citation, "found", source=source)
            continue
        session = sessions[cited.session]
        kin = by_name[_name_of(session)]
        look = partial(_why_not_found, record, citation, session, kin)
        result = record.yields.of(("citation", citation, session, kin), CheckedCitation, look)
        if result.is_wrong and record.is_committed and not _RANDOM_ID.match(session.id):
            # A name, or an id that starts with the time, may be that of a teammate's session too.
            result = CheckedCitation(citation, "no session")
        checked[citation] = result
    return checked


def is_misquoted(record: Record, claim: Claim) -> bool:
    """Return whether the claim gives quotes, and each is missing from the session that it cites."""
    checked = check_citations(record, [claim]).values()
    quoted = [result for result in checked if result.citation.quote or result.state == "no session"]
    return bool(quoted) and all(result.state == "missing" for result in quoted)


def _session_meant(record: Record, citation: Citation) -> str:
    """Return the one session that a citation names, or "". In `a:1`, `a` is no start of an id."""
    if citation.session in record.short_ids:
        return citation.session
    named = record.named(citation.session) if len(citation.session) >= _SHORT_ID else []
    if len(named) != 1 or any(other.startswith(citation.session) for other in record.left_aside):
        return ""
    return named[0]


def _name_of(session: Session) -> str:
    """Return what a session has in common with its parent, its subagents and any other of the same name."""
    return main_id(session.id).partition("~")[0]


def _why_not_found(
    record: Record, citation: Citation, session: Session, kin: Sequence[Session]
) -> CheckedCitation:
    """Return the state of a citation whose line does not hold its quote word for word."""
    events = record.events(session.id)
    result = CheckedCitation(citation, "missing", nearest=_nearest(session, events, citation.line))
    if not citation.quote.strip():
        return replace(result, state="unquoted")
    calls = {event.call for event in events if event.line == citation.line and event.call}
    cited_text = "\n".join(
        event.text for event in events if event.line == citation.line or event.call in calls
    )
    if cited_text and set(terms(citation.quote)) <= set(terms(cited_text)):
        return replace(result, state="inexact")
    for other in kin:
        if holder := _holder(record.events(other.id), citation):
            return replace(result, state="inexact", nearest=_opening(other, holder))
    if _GAP.search(f"{citation.quote}\n{cited_text}") or any(ERASED in event.text for event in events):
        return replace(result, state="obscured")
    if citation.line > max(event.line for event in events):
        return replace(result, state="past the end", nearest=None)
    return result


def _holder(events: Sequence[Event], citation: Citation) -> Event | None:
    """Return an event that has each piece of the quote, with case and punctuation left aside."""
    pieces = [letters for piece in _BREAK.split(citation.quote) if (letters := _letters(piece))]
    # Of `"one" and then "two"`, only the first may be the quote.
    starts = [_letters(citation.quote[: end.start()]) for end in _EARLIER_END.finditer(citation.quote)]
    place = f"{citation.session}:{citation.line}"
    for event in events:
        if place in event.text:
            # This is the note itself, as it was written or read.
            continue
        text = _letters(event.text)
        if all(piece in text for piece in pieces) or any(start and start in text for start in starts):
            return event
    return None


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text).casefold()


def _nearest(session: Session, events: Sequence[Event], line: int) -> Evidence | None:
    """Cite the event on this line, or else the closest that can be evidence."""
    citable = [event for event in events if event.origin != "recalled" and event.text.strip()]
    if not citable:
        return None
    return _opening(session, min(citable, key=lambda event: abs(event.line - line)))


def _opening(session: Session, event: Event) -> Evidence:
    return cite(session.id, event, squeeze(event.text)[:_OPENING].rstrip())
