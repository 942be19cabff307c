"""Finding things in the record for a model that has asked for more."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from dreamwell.dream.model.claims import show_claims
from dreamwell.dream.model.digest import ends, show
from dreamwell.dream.proposal import CHECKOUT
from dreamwell.dream.record import Record
from dreamwell.search.ranking import Ranking
from dreamwell.sessions.events import Event

_PASSAGE = 400
_READ_OF_OUTPUT = 12_000
_HITS = 6
_EVENTS = 20
_EVENT_LENGTH = 900


@dataclass(frozen=True, slots=True)
class Excerpt:
    session: str
    position: int
    event: Event
    text: str


def passages(record: Record) -> Iterator[Excerpt]:
    """What came from outside the agent, in short pieces. Text that recurs is given where it last stood."""
    seen: set[int] = set()
    for session in reversed(record.sessions):
        for position, event in enumerate(record.events(session.id)):
            if event.origin not in ("user", "tool", "content") or event.act == "edit" or event.kind == "call":
                continue
            text = event.text if event.origin == "user" else event.text[:_READ_OF_OUTPUT]
            bare = Event(event.line, event.kind, event.origin, "", outcome=event.outcome)
            for piece in _pieces(text):
                if hash(piece) not in seen:
                    seen.add(hash(piece))
                    yield Excerpt(session.id, position, bare, piece)


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = start + _PASSAGE
        if end < len(text):
            end = max(text.rfind(mark, start + _PASSAGE // 2, end) for mark in ("\n", ". ", "。")) + 1 or end
        if piece := text[start:end].strip():
            yield piece
        start = end


class Lookup:
    def __init__(self, record: Record) -> None:
        self._record = record

    def answer(self, request: str) -> str:
        """A citation or a range of lines gives those events. Anything else but the checkout is a search."""
        if request.strip().startswith(CHECKOUT):
            return self._in_checkout(request.strip().removeprefix(CHECKOUT))
        if match := re.fullmatch(r"\s*(\S+):(\d{1,9})(?:-(\d{1,9}))?\s*", request):
            first = int(match[2])
            return self.lines(match[1], first, int(match[3] or first), _EVENT_LENGTH * (1 if match[3] else 4))
        record = self._record
        found = [self._passages[number] for number, _ in self._ranking.top(request, _HITS)]
        claims = [record.claims[number] for number, _ in self._claims.top(request, _HITS // 2)]
        shown = "\n".join(show(record, excerpt.session, excerpt.event, excerpt.text) for excerpt in found)
        return f"{shown or '(no event matches)'}\nClaims in memory:\n{show_claims(claims)}"

    def lines(self, session: str, first: int, last: int, length: int = _EVENT_LENGTH) -> str:
        """Return the events on these lines, and if they are too many, say where to go on from."""
        record = self._record
        if session.startswith(CHECKOUT):
            return self._in_checkout(f"{session.removeprefix(CHECKOUT)}:{first}-{last}")
        named = record.named(session)
        if not named:
            return "(no such lines)"
        events = [event for event in record.events(named[0]) if first <= event.line <= last]
        shown = [show(record, named[0], event, ends(event.text, length)) for event in events[:_EVENTS]]
        if len(events) > _EVENTS:
            rest = f"{record.short_ids[named[0]]}:{events[_EVENTS].line}-{last}"
            shown.append(f"(cut short: {len(events) - _EVENTS} more events are in {rest})")
        return "\n".join(shown) or "(no such lines)"

    def _in_checkout(self, request: str) -> str:
        repository = self._record.repository
        return repository.answer(request) if repository else "(this dream has no checkout)"

    @cached_property
    def _passages(self) -> list[Excerpt]:
        return list(passages(self._record))

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(excerpt.text for excerpt in self._passages)

    @cached_property
    def _claims(self) -> Ranking:
        return Ranking(target.claim.text for target in self._record.claims)
