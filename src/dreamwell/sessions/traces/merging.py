"""Making one session, in which every turn stands once, of calls that each repeat the history."""

import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from dreamwell.sessions.events import Event
from dreamwell.sessions.overlap import TurnKey, after_ending, is_turn, new_events, turn_key
from dreamwell.sessions.readers import plain
from dreamwell.sessions.reading import MADE_UP_ID, JsonRecord, Problems, Reading
from dreamwell.sessions.traces.model_calls import ModelCall
from dreamwell.sessions.traces.otlp import Span
from dreamwell.sessions.traces.tools import ToolRuns

_RECENT = 64


@dataclass
class Conversation:
    id: str
    parent: str
    """For an agent that a tool ran, the conversation in which that tool was called."""
    is_named: bool
    """Whether its id is a conversation's, and not merely a trace's."""
    calls: list[tuple[int, ModelCall]] = field(default_factory=list)
    """Each with its line in the file."""
    tools: list[Span] = field(default_factory=list)


class TracedSession:
    """The turns of one conversation, gathered from calls that each repeat its history."""

    def __init__(self, conversation: Conversation, begin: Callable[[], Reading]) -> None:
        self.latest: list[Event] = []
        """What the last call was sent, and its answer."""
        self._begin, self._reading = begin, begin()
        self._reading.state.id, self._reading.state.parent = conversation.id, conversation.parent
        self._events: list[Event] = []
        self._counts: Counter[object] = Counter()
        self._reported: set[str] = set()

    def add(self, conversation: Conversation, problems: Problems) -> None:
        tools = ToolRuns(conversation.tools, [call for _, call in conversation.calls])
        for line, call in conversation.calls:
            self._add_runs(tools, before=call.start)
            skipped = Problems()
            events = self.events_of([*tools.with_failures(call.sent), *call.answer], skipped)
            sent = [event for event in events if event.line <= len(call.sent)]
            unseen = after_ending(self._events[-_RECENT:], sent)
            if unseen is None or len(sent) > len(self._events) + len(unseen):
                unseen = new_events(self._events, sent)
            self._append(unseen, call.start, among=events)
            self._append(events[len(sent) :], call.end, among=events)
            self.latest = events
            for reason in [reason for reason in skipped.found if reason not in self._reported]:
                self._reported.add(reason)
                problems.add(line, reason)
        self._add_runs(tools, before=None)

    def events_of(self, messages: list[JsonRecord], skipped: Problems | None = None) -> list[Event]:
        """Return the events in messages that follow those of the session. Their lines number the messages."""
        reading = self._begin()
        reading.problems = skipped or Problems()
        reading.state.scripted = bool(self._reading.state.parent)
        reading.go_on_after(self._events[-_RECENT:])
        for reading.line, message in enumerate(messages, 1):
            try:
                plain.read(reading, message)
            except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
                reading.skip("a message that lacks the fields of its kind")
        return reading.take()

    def finish(self) -> Reading:
        self._reading.events = self._events
        return self._reading

    def _add_runs(self, tools: ToolRuns, *, before: float | None) -> None:
        """Add the runs of tools that began before a time, and that no call of a model shows."""
        for time, messages in tools.take_unshown(before):
            events = self.events_of(messages)
            self._append(events, time, among=events)

    def _append(self, new: list[Event], time: float | None, *, among: list[Event]) -> None:
        """Add events, each with an id that it also has in another file which repeats this history."""
        if not new:
            return
        turn_before: dict[int, TurnKey | None] = {}
        last = None
        for event in among:
            turn_before[id(event)] = last
            last = turn_key(event) if is_turn(event) else last
        line, message = self._events[-1].line if self._events else 0, None
        for event in new:
            if event.line != message:
                line, message = line + 1, event.line
            has_id = event.call and not event.call.startswith(MADE_UP_ID)
            identity = (event.kind, event.call) if has_id else (turn_before[id(event)], turn_key(event))
            self._counts[identity] += 1
            text = repr((self._reading.state.id, identity, self._counts[identity]))
            uid = hashlib.sha256(text.encode()).hexdigest()[:24]
            self._events.append(replace(event, line=line, time=event.time or time, uid=f"{uid}.0"))
