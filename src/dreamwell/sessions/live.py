"""Archiving a conversation while it goes on. Only as much of it is read back as the messages can repeat."""

import hashlib
import json
import time
from collections import Counter
from dataclasses import dataclass
from itertools import count
from typing import Any

from msgspec.structs import replace

from dreamwell.errors import BadInput
from dreamwell.sessions.archive import SessionRow
from dreamwell.sessions.events import Event, Session
from dreamwell.sessions.importer import note_folders
from dreamwell.sessions.intake import Destination, Intake
from dreamwell.sessions.messages import read_messages
from dreamwell.sessions.overlap import after_ending, is_prompt, is_turn, new_events

_RECENT = 64
"""Events at the end of a session that are always read back."""


@dataclass(frozen=True)
class Added:
    session: Session
    """It has no events, and is not archived, as long as no message has held anything to keep."""
    new_events: int
    skipped: tuple[str, ...]
    """A sentence for each kind of thing that was passed over, with the number of its first message."""


def session_name(records: list[Any], id: str | None, *, only_new: bool) -> str:
    """Return the id, or without one, a hash of the messages. Raises `BadInput` for an unfit id."""
    if id is None and not only_new:
        return hashlib.sha256(json.dumps({"messages": records}).encode()).hexdigest()[:32]
    if not isinstance(id, str) or not id.strip() or len(id) > 200 or not id.isprintable():
        raise BadInput("a session's id must be 1 to 200 printable characters")
    return str(id)


def archive_messages(
    intake: Intake, store: str, name: str, records: list[Any], *, only_new: bool, family: str
) -> Added:
    """Add the messages' new turns to a session. Raises `BadInput`, or `Overtaken` by another writer."""
    id, entry = _own_session(intake, store, name, family)
    recent = recent_events(intake, entry) if entry else []
    reading, events, skipped = read_messages(records, folders=note_folders(intake.database), after=recent)
    if not (entry or events or skipped or only_new):
        raise BadInput("the messages hold no text")
    repeated = None if only_new else entry
    events = unseen(intake, repeated, recent, events) if repeated else intake.clean(store, events)
    events = numbered(events, after=recent)
    intake.add(Destination(store, id, Counter()), reading, events, family, arrived=time.time())
    intake.commit()
    session = intake.session(store, id) or Session(
        id=id,
        store=store,
        format=reading.format,
        family=family,
        started=None,
        ended=None,
        events=0,
        revision="",
    )
    return Added(session=session, new_events=len(events), skipped=skipped)


def recent_events(intake: Intake, entry: SessionRow) -> list[Event]:
    """Return the last events of a session."""
    return intake.stretch(entry, entry.events - _RECENT, entry.events)


def _own_session(intake: Intake, store: str, name: str, family: str) -> tuple[str, SessionRow | None]:
    """Return the session's id and row. One family cannot add to another's session, and gets a suffix."""
    id, numbers = name, count()
    while entry := intake.entry(store, id):
        if entry.deleted:
            raise BadInput(f"session {id} was forgotten, and cannot be added again")
        if not family or entry.family == family:
            break
        suffix = hashlib.sha256(f"{family} {next(numbers)}".encode()).hexdigest()[:6]
        id = f"{name[:193]}~{suffix}"
    return id, entry


def unseen(intake: Intake, entry: SessionRow, recent: list[Event], sent: list[Event]) -> list[Event]:
    """Return those of the events that the session lacks, cleaned."""
    ending = after_ending(recent, intake.clean(entry.store, sent[-_RECENT:]))
    if ending is not None and sum(map(is_turn, sent)) <= entry.events + len(ending):
        return ending
    return new_events(_within_reach(intake, entry, recent, sent), intake.clean(entry.store, sent))


def _within_reach(intake: Intake, entry: SessionRow, recent: list[Event], sent: list[Event]) -> list[Event]:
    """Return the session's opening, and as many of its last exchanges as were sent."""
    tail, prompts = recent, sum(map(is_prompt, sent))
    while len(tail) < entry.events and (len(tail) < 2 * len(sent) or sum(map(is_prompt, tail)) < prompts):
        start = entry.events - len(tail)
        earlier = intake.stretch(entry, start - max(len(tail), len(sent)), start)
        if not earlier:  # It was forgotten meanwhile, which the commit finds out.
            break
        tail = earlier + tail
    return intake.stretch(entry, 0, min(len(sent) + 1, entry.events - len(tail))) + tail


def numbered(events: list[Event], *, after: list[Event]) -> list[Event]:
    """Return the events with lines past all that they come `after`. Those of one message share a line."""
    last = max((event.line for event in after), default=0)
    lines: dict[int, int] = {}
    for event in events:
        if event.line not in lines:
            last = lines[event.line] = max(last + 1, event.line)
    return [replace(event, line=lines[event.line]) for event in events]
