"""A file of chat messages that is uploaded again as the chat goes on. It is archived as a live one is.

A file's name is not quite an id: a chat that shares no turn with its namesakes is a session of its own.
"""

import time
from collections import Counter
from typing import NamedTuple

from sqlalchemy import case, or_, select

from dreamwell.database.schema.sessions import sessions
from dreamwell.errors import BadInput
from dreamwell.sessions.archive import SessionRow
from dreamwell.sessions.events import Event, Session
from dreamwell.sessions.files import TranscriptFile
from dreamwell.sessions.intake import Destination, Intake
from dreamwell.sessions.live import numbered, recent_events, unseen
from dreamwell.sessions.overlap import is_turn
from dreamwell.sessions.reading import UNSURE_TIME, Reading
from dreamwell.sessions.transcript import ReadPosition, read_transcript

_MOST_NAMESAKES = 8


class UploadedChat(NamedTuple):
    reading: Reading
    events: list[Event]
    skipped: list[str]


def read_chat(source: TranscriptFile, folders: tuple[str, ...]) -> UploadedChat | None:
    """Return the chat in a file, or None if it holds an agent's transcript, several chats or none."""
    place = ReadPosition()
    first = None
    events = []
    try:
        for reading in read_transcript(source, place, folders):
            first = first or reading
            if reading is not first or reading.format != "plain":
                return None
            events += reading.take()
    except BadInput:  # Whoever imports the file will name the trouble.
        return None
    return UploadedChat(first, events, place.reasons()) if first and events else None


def archive_chat(intake: Intake, store: str, chat: UploadedChat, family: str) -> Session | None:
    """Add a chat's new turns to its session, and return that, or None if it was forgotten."""
    reading = chat.reading
    events = intake.clean(store, chat.events)
    # This finds a session that the file repeats event for event, or else a free id.
    to = intake.destination(store, reading, events, before=[], family=family)
    if to is None:
        return None
    if not to.archived:
        namesakes = _namesakes(intake, reading.name, to, family)
        if continued := _continued(intake, namesakes, chat.events):
            to, events = continued
        elif any(entry.deleted for entry in namesakes):
            # Under a new system prompt, only its name can tell a forgotten chat.
            return None
    # With the time of arrival in place of one that cannot be read, "last month" would get the wrong date.
    arrived = None if UNSURE_TIME in reading.problems.found else time.time()
    intake.add(to, reading, events, family, arrived=arrived)
    intake.commit()
    return intake.session(store, to.id)


def _namesakes(intake: Intake, name: str, free: Destination, family: str) -> list[SessionRow]:
    """Return the family's chats that go by this name: the first, those that open alike, then the latest."""
    table = sessions.c
    query = select(table.id).where(
        table.store == free.store,
        table.format == "plain",
        or_(table.id == name, table.id.startswith(f"{name}~", autoescape=True)),
    )
    if family:
        query = query.where(table.family == family)
    opens_alike = table.id.startswith(free.id[: len(f"{name}~123abc")], autoescape=True)
    likelihood = case((table.id == name, 0), (opens_alike, 1), else_=2)
    with intake.database.read() as connection:
        ids = connection.scalars(
            query.order_by(likelihood, table.imported.desc()).limit(_MOST_NAMESAKES)
        ).all()
    # SQLite's LIKE ignores case.
    found = [intake.entry(free.store, id) for id in ids if id.startswith(name)]
    return [entry for entry in found if entry]


def _continued(
    intake: Intake, namesakes: list[SessionRow], sent: list[Event]
) -> tuple[Destination, list[Event]] | None:
    """Return the session that has most of the turns that were sent, and the events that it lacks."""
    sent_turns = sum(map(is_turn, sent))
    best, most_shared = None, -1
    for entry in namesakes:
        if entry.deleted:
            continue
        recent = recent_events(intake, entry)
        lacking = unseen(intake, entry, recent, sent)
        shared = sent_turns - sum(map(is_turn, lacking))
        is_another_chat = not shared and sent_turns and any(map(is_turn, recent))
        if shared > most_shared and not is_another_chat:
            best = Destination(entry.store, entry.id, Counter()), numbered(lacking, after=recent)
            most_shared = shared
    return best
