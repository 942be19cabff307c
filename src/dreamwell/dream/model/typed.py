"""All that people typed, in the order of time, for the step that looks for their wishes.

It is a small part of the record, and a wish shows only across sessions, so it is read in as few tasks as fit.
"""

from collections.abc import Iterator, Mapping

from dreamwell.dream.model.digest import Line, pieces_of, show
from dreamwell.dream.record import Record
from dreamwell.sessions.events import COMMAND, Event
from dreamwell.text import clip, squeeze

_QUESTION = 200
"""How much is shown of what a person was answering."""
_SHORT_REPLY = 300
"""A longer message explains itself."""
_EARLIER = 30_000
"""How much of what a model has read before comes again, the latest first."""


def typed_lines(record: Record, read: Mapping[str, int]) -> list[Line]:
    """Return the lines to read, or none if nothing is new or there is only one session to compare."""
    copied: set[str] = set()
    first_said: dict[str, str] = {}
    by_session = [list(_session(record, session.id, copied, first_said)) for session in record.sessions]
    new = {line.session for lines in by_session for at, line in lines if at >= read.get(line.session, 0)}
    room = _EARLIER
    kept: list[Line] = []
    for own in reversed(by_session):
        lines = [line for _, line in own]
        if lines and lines[0].session not in new:
            room -= sum(len(line.text) for line in lines)
            if room < 0:
                continue
        kept[:0] = lines
    return kept if new and len({line.session for line in kept}) > 1 else []


def _session(
    record: Record, session: str, copied: set[str], first_said: dict[str, str]
) -> Iterator[tuple[int, Line]]:
    """Yield a session's lines, each with the position of its event."""
    question: Event | None = None
    for position, event in enumerate(record.events(session)):
        is_copy = event.uid in copied
        if event.uid:
            copied.add(event.uid)
        if event.origin == "assistant" and event.kind == "message" and not event.tool:
            question = event
        elif event.kind == "call":
            # A menu, or a call that the person then refused.
            question = event
        if is_copy or not (event.origin == "user" or event.tool == COMMAND):
            continue
        if question and event.origin == "user" and len(event.text) < _SHORT_REPLY:
            yield position, Line(session, question.line, show(record, session, question, _gist(question)))
        question = None
        for text in _texts(record, session, event, first_said):
            yield position, Line(session, event.line, show(record, session, event, text), telling=True)


def _gist(event: Event) -> str:
    """Return the start of a call, or the end of a message, where its question stands."""
    if event.kind == "call":
        return clip(event.text[: _QUESTION * 4], _QUESTION)
    text = squeeze(event.text[-_QUESTION * 4 :])
    return text if len(text) <= _QUESTION else f"… {text[-_QUESTION:]}"


def _texts(record: Record, session: str, event: Event, first_said: dict[str, str]) -> list[str]:
    """Return a message in pieces. A long one that was pasted before is given by its start."""
    if len(event.text) > _SHORT_REPLY:
        place = f"{record.short_ids[session]}:{event.line}"
        first = first_said.setdefault(squeeze(event.text), place)
        if first != place:
            return [f"{clip(event.text, _QUESTION)} (the same as {first})"]
    return pieces_of(event.text)
