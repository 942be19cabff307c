"""Grouping spans into conversations: by their conversation's id, or else by trace."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator

from dreamwell.errors import BadInput
from dreamwell.sessions.events import Event
from dreamwell.sessions.ids import subagent_id
from dreamwell.sessions.overlap import is_turn, turn_key
from dreamwell.sessions.reading import Problems, Reading, label
from dreamwell.sessions.traces.merging import Conversation, TracedSession
from dreamwell.sessions.traces.model_calls import ModelCall, model_calls
from dreamwell.sessions.traces.otlp import Span, SpanId
from dreamwell.sessions.traces.tools import is_tool

_MAX_DEPTH = 200


def read_conversations(
    spans: dict[SpanId, Span], problems: Problems, begin: Callable[[], Reading]
) -> Iterator[Reading]:
    """Yield a `Reading` for each conversation. Raises `BadInput` if the spans hold none."""
    conversations = _group(spans, problems)
    if not conversations:
        found = "".join(f"; {reason}" for reason in problems.reasons()[:3])
        raise BadInput(
            f"is a trace without GenAI messages: have its instrumentation capture their content{found}"
        )
    sessions: list[TracedSession] = []
    by_ending: dict[bytes, list[TracedSession]] = defaultdict(list)
    for conversation in conversations:
        session = TracedSession(conversation, begin)
        may_go_on = bool(conversation.calls) and not conversation.is_named and not conversation.parent
        earlier = (
            _continued(by_ending, session.events_of(conversation.calls[0][1].sent)) if may_go_on else None
        )
        if earlier:
            session = earlier
        else:
            sessions.append(session)
        session.add(conversation, problems)
        if may_go_on and session.latest:
            by_ending[_history_hashes(session.latest)[-1]].append(session)
    for session in sessions:
        yield session.finish()


def _continued(by_ending: dict[bytes, list[TracedSession]], history: list[Event]) -> TracedSession | None:
    """Return the session that ended with a start of this history, since each turn may have its own trace."""
    for ending in reversed(_history_hashes(history)):
        if by_ending.get(ending):
            return by_ending[ending].pop()
    return None


def _history_hashes(events: list[Event]) -> list[bytes]:
    """Return a hash of the first turn, one of the first two, and so on."""
    running, hashes = hashlib.sha256(), []
    for event in filter(is_turn, events):
        running.update(repr(turn_key(event)).encode())
        hashes.append(running.digest())
    return hashes or [b""]


def _group(spans: dict[SpanId, Span], problems: Problems) -> list[Conversation]:
    """Return the conversations, oldest first."""
    in_order = sorted(spans.values(), key=_began)
    calls = _innermost_calls(in_order, spans, problems)
    of_trace: dict[str, str] = {}
    for span in in_order:
        if name := _conversation_id(span):
            of_trace.setdefault(span.id[0], name)
    conversations: dict[str, Conversation] = {}
    for span in in_order:
        if span.id not in calls and not is_tool(span):
            continue
        chain = [span, *_ancestors(span, spans)]
        callers = [number for number, ancestor in enumerate(chain) if number and is_tool(ancestor)]
        outside = chain[callers[-1] :] if callers else chain
        name = next(filter(None, map(_conversation_id, outside)), of_trace.get(span.id[0], ""))
        id, parent = name or span.id[0], ""
        if callers:
            id, parent = subagent_id(id, chain[callers[0]].id[1]), id
        conversation = conversations.setdefault(id, Conversation(id, parent, is_named=bool(name)))
        if is_tool(span):
            conversation.tools.append(span)
        else:
            conversation.calls += [(span.line, call) for call in calls[span.id]]
    return list(conversations.values())


def _innermost_calls(
    in_order: list[Span], spans: dict[SpanId, Span], problems: Problems
) -> dict[SpanId, list[ModelCall]]:
    """Return each span's calls of a model. One that wraps such spans repeats them, and is left out."""
    calls = {}
    for span in in_order:
        try:
            if not is_tool(span) and (found := model_calls(span)):
                calls[span.id] = found
        except (AttributeError, LookupError, TypeError, ValueError):
            problems.add(span.line, "a span whose messages are cut off, or in an unknown form")
    for id in list(calls):
        for ancestor in _ancestors(spans[id], spans):
            if is_tool(ancestor):
                break
            calls.pop(ancestor.id, None)
    return calls


def _began(span: Span) -> float:
    return span.start or next((event.time for event in span.events if event.time), 0)


def _ancestors(span: Span, spans: dict[SpanId, Span]) -> list[Span]:
    found: list[Span] = []
    while span.parent and (parent := spans.get((span.id[0], span.parent))) and len(found) < _MAX_DEPTH:
        found.append(span := parent)
    return found


def _conversation_id(span: Span) -> str:
    for fields in (span.attributes, *(event.fields for event in span.events)):
        if id := fields.get("gen_ai.conversation.id") or fields.get("session.id"):
            return "".join(filter(str.isprintable, label(id)))
    return ""
