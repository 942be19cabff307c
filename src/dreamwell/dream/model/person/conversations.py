"""Conversations as a model reads them: all that people said, in order, each turn with its date."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import groupby

from dreamwell.dream.model.batches import Batch, split_lines
from dreamwell.dream.model.claims import show_claims
from dreamwell.dream.model.digest import Line, ends, pieces_of, show
from dreamwell.dream.proposal import Target, day
from dreamwell.dream.prose.wording import is_signed
from dreamwell.dream.record import Record
from dreamwell.search.ranking import Ranking
from dreamwell.sessions.events import Event

PART_CHARACTERS = 24_000
"""Nearly every turn may hold a fact, and a model that is given more passes over the small ones."""
_ALL_CLAIMS = 16_000
_NEAR = 3
_REPLY = 700
_CALL = 300
_CONTEXT = 2
"""How many turns that were read before come again, for the first new one may answer them."""
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def conversation_batches(record: Record, read: Mapping[str, int], size: int) -> list[Batch]:
    """Return what each reader is to read. `read` counts each session's events that a model has read."""
    lines: list[Line] = []
    copied: set[str] = set()
    for session in record.sessions:
        if read.get(session.id, 0) < session.events:
            lines += _turns(record, session.id, read.get(session.id, 0), copied)
    batches = []
    for part in split_lines(lines, min(size, PART_CHARACTERS)):
        sessions = []
        for session, own in groupby(part, key=lambda line: line.session):
            turns = "\n".join(line.text for line in own)
            sessions.append(f"## Session {record.short_ids[session]}\n{turns}")
        claims = nearest_claims(
            open_claims(record), [line.text for line in part if line.telling], _ALL_CLAIMS
        )
        batches.append(
            Batch(
                sessions=frozenset(line.session for line in part),
                digest="\n\n".join(sessions),
                claims=show_claims(claims, with_headings=False),
            )
        )
    return batches


def open_claims(record: Record) -> list[Target]:
    """Return the claims that a new fact could repeat or replace. A link in the index is none."""
    claims = [target for target in record.claims if target.claim.status != "retired"]
    return [target for target in claims if target.path != record.index or "](" not in target.claim.text]


def nearest_claims(targets: Sequence[Target], texts: Sequence[str], room: int) -> list[Target]:
    """Return all of these claims if they fit the room, or else those that are most like any of the texts."""
    if sum(len(target.claim.text) for target in targets) <= room:
        return list(targets)
    ranking = Ranking(f"{target.path} {target.claim.text} {target.claim.asked_as}" for target in targets)
    hits = [(rank, number) for text in texts for rank, (number, _) in enumerate(ranking.top(text, _NEAR))]
    chosen = set()
    for number in dict.fromkeys(number for _, number in sorted(hits)):
        if (room := room - len(targets[number].claim.text)) < 0:
            break
        chosen.add(number)
    return [targets[number] for number in sorted(chosen)]


def _turns(record: Record, session: str, read: int, copied: set[str]) -> Iterator[Line]:
    """Yield the lines of a session's new events. `copied` has the ids of those that were shown already."""
    for position, event in enumerate(record.events(session)):
        if position < read - _CONTEXT or event.origin == "recalled" or event.uid in copied:
            continue
        if event.uid:
            copied.add(event.uid)
        # Where people talk to each other, one of them may have been given the assistant's role.
        is_named = event.origin == "assistant" and is_signed(event.text)
        is_person = event.origin == "user" or is_named
        if position < read:
            texts = [f"(read before) {ends(event.text, _CALL)}"]
        elif is_person:
            texts = pieces_of(event.text)
        else:
            texts = [ends(event.text, _REPLY if event.kind == "message" else _CALL)]
        for text in texts:
            place, _, words = show(record, session, event, text).partition(" ")
            yield Line(session, event.line, f"{place} {_when(event)}{words}", telling=is_person)


def _when(event: Event) -> str:
    if event.time is None:
        return ""
    said = date.fromisoformat(day(event.time, event.utc_offset))
    return f"{said} {_WEEKDAYS[said.weekday()]} "
