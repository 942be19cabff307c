"""The part of the sessions that a model reads. This is where a dream's cost goes.

What people said, failures and what followed them, and events that something points at are always kept.
The rest is given in as much detail as a fixed share of the text allows. Nothing is cut by position.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.record import Record, Trace
from dreamwell.dream.rules.traps.failures import find_failures
from dreamwell.sessions.events import CHATTER, COMMAND, Event
from dreamwell.text import clip, squeeze
from dreamwell.triggers import signature

SHARE = 1 / 12
"""Of the conversation's text. Claims, instructions and later steps bring a dream to about an eighth."""
SMALL = 40_000
"""Characters that are too few to be worth saving on."""
MARK_TOOL = "mark_moment"

_RULER = re.compile(r"([^\w\s])\1{7,}")
_BOOKKEEPING = re.compile(r"todo|task_?(?:create|update|list)|update_plan", re.IGNORECASE)
_STACK_FRAME = re.compile(r'^[ \t]++(?:at \S.*+|File ".*+|❯ \S++:\d.*+)$', re.MULTILINE)
_REMOVES = re.compile(r"(?:^|[;&] )(?:git )?(?:rm|mv) |\*\*\* (?:Delete File|Move to):", re.MULTILINE)
_PIECE = 4000
_STATEMENT = 700
_CHATTER = 60
_REPEATS = 2
_AFTERMATH = 3


@dataclass(frozen=True)
class Line:
    session: str
    line: int
    text: str
    telling: bool = False
    """Whether the claims that it bears on should come with it."""


@dataclass(frozen=True)
class _Detail:
    """Characters for each sort of event; none leaves it out."""

    call: int
    outcome: int
    assistant: int
    content: int


_CLOSE = _Detail(360, 240, 320, 160)
_DETAILS = (
    _Detail(800, 1500, 1000, 600),
    _Detail(300, 400, 300, 160),
    _Detail(200, 160, 160, 0),
    _Detail(160, 100, 0, 0),
    _Detail(130, 0, 0, 0),
    _Detail(0, 0, 0, 0),
)


def digest(
    record: Record,
    read: Mapping[str, int],
    pinned: Mapping[tuple[str, int], str],
    *,
    whole_statements: bool = True,
) -> list[Line]:
    """Return the lines to read. `read` counts the events of each session that were read before.

    `pinned` gives an excerpt to show. A long message of a person's can be cut if another step reads it whole.
    """
    failures = {
        (failure.attempt.session, failure.attempt.call.call): list(failure.errors.values())
        for failure in find_failures(record.traces)
    }
    allowance = max(SMALL, SHARE * record.unread_size(read))
    for detail in _DETAILS:
        writer = _Writer(record, detail, failures, pinned, whole_statements)
        lines: list[Line] = []
        size = 0
        for trace in record.traces:
            own = list(writer.session(trace, read.get(trace.session.id, 0)))
            lines += own
            size += sum(len(line.text) for line in own)
            if size > allowance and detail is not _DETAILS[-1]:
                break
        else:
            break
    return lines


def show(record: Record, session: str, event: Event, text: str, failed: bool = False) -> str:
    """One event on one line: its citation, its origin, then its words."""
    if event.kind == "call":
        role = "$" if event.act == "shell" else f"call {event.tool}:"
    elif event.tool == COMMAND and event.origin != "user":
        role = "command:"
    else:
        outcome = "failed" if failed else event.outcome
        role = event.origin + (f" {outcome.upper()}" if outcome not in ("", "passed") else "") + ":"
    return f"{record.short_ids[session]}:{event.line} {role} {squeeze(_RULER.sub('…', text))}".rstrip()


def pieces_of(text: str) -> list[str]:
    """Return a long message in pieces. They overlap, so that no sentence is seen only in halves."""
    return [text[max(0, start - 200) : start + _PIECE] for start in range(0, len(text), _PIECE)]


def ends(text: str, length: int) -> str:
    """A command says how it went at the end of its output."""
    if len(text) <= length * 4 and len(text := squeeze(text)) <= length:
        return text
    return f"{squeeze(text[: length * 2])[: length // 2]} … {squeeze(text[-length * 2 :])[-length // 2 :]}"


class _Writer:
    def __init__(
        self,
        record: Record,
        detail: _Detail,
        failures: Mapping[tuple[str, str], list[str]],
        pinned: Mapping[tuple[str, int], str],
        whole_statements: bool,
    ) -> None:
        self._whole_statements = whole_statements
        self._record, self._detail, self._failures, self._pinned = record, detail, failures, pinned
        self._copied: set[str] = set()
        self._seen: Counter[str] = Counter()

    def session(self, trace: Trace, read: int) -> Iterator[Line]:
        id = trace.session.id
        events = self._record.events(id)
        attempts = {attempt.call.call: attempt for attempt in trace.attempts}
        close = self._close(id, events, attempts)
        left_out: set[str] = set()
        for position, event in enumerate(events):
            excerpt = self._pinned.get((id, event.line), "")
            excerpt = excerpt if excerpt and excerpt[:40] in event.text else ""
            if event.uid in self._copied or event.origin == "recalled" or (position < read and not excerpt):
                continue
            if event.origin == "user" and position >= read:
                yield from self._statement(id, event)
                continue
            attempt = attempts.get(event.call)
            if event.kind == "call" and position not in close and not self._is_news(event):
                left_out.add(event.call)
            text = None if event.call in left_out else self._words(id, event, attempt, position in close)
            if excerpt and squeeze(excerpt) not in (text or ""):
                text = f"{text} … {excerpt}" if text else excerpt
            if text is not None:
                failed = event.kind == "result" and self._failed(id, attempt)
                is_telling = failed or _removes_files(event)
                yield Line(id, event.line, show(self._record, id, event, text, failed), telling=is_telling)
        self._copied.update(event.uid for event in events if event.uid)

    def _statement(self, session: str, event: Event) -> list[Line]:
        pieces = pieces_of(event.text) if self._whole_statements else [ends(event.text, _STATEMENT)]
        shown = (show(self._record, session, event, piece) for piece in pieces)
        return [Line(session, event.line, text, telling=True) for text in shown]

    def _failed(self, session: str, attempt: Attempt | None) -> bool:
        return attempt is not None and (
            attempt.result.outcome == "failed" or (session, attempt.call.call) in self._failures
        )

    def _close(self, session: str, events: Sequence[Event], attempts: Mapping[str, Attempt]) -> set[int]:
        """The events to see from close by: failures, what came of them, what people answered, and the end."""
        close: set[int] = set()
        calls: set[str] = set()
        following, wants_comment, last_said, failed_act = 0, False, -1, ""
        for position, event in enumerate(events):
            attempt = attempts.get(event.call)
            if event.kind == "call" and event.tool.endswith(MARK_TOOL):
                close.update(range(max(0, position - 12), position + 6))
            if event.kind == "call":
                stopped = self._failed(session, attempt) or (
                    attempt is not None and attempt.result.outcome == "declined"
                )
                # After a read that failed, the next read is its fix.
                is_dull = event.act == "read" != failed_act or event.origin == "assistant"
                is_aftermath = following and not is_dull and not _BOOKKEEPING.search(event.tool)
                failed_act = event.act if stopped else ""
                if stopped or is_aftermath or _removes_files(event):
                    calls.add(event.call)
                    following = max(0, following - 1)
            elif event.kind == "result" and self._failed(session, attempt) and attempt:
                # The tenth time that an error strikes, that it struck is all the news.
                error = signature(next(iter(self._failures.get((session, event.call), ())), event.text[:60]))
                self._seen[error] += 1
                if self._seen[error] <= _REPEATS * 2:
                    following, wants_comment = _AFTERMATH, True
            elif event.origin == "user":
                close.add(last_said)
                following, wants_comment = max(following, 1), False
            elif event.kind == "message" and event.origin == "assistant" and event.tool != CHATTER:
                last_said = position
                close.update([position] if wants_comment else [])
                wants_comment = False
            close.update([position] if event.call in calls else [])
        return close | {last_said}

    def _is_news(self, call: Event) -> bool:
        """The same call for the hundredth time says nothing, while there is anything else to save on."""
        self._seen[call.text[:80]] += 1
        if _BOOKKEEPING.search(call.tool) or (call.act in ("read", "edit") and not self._detail.content):
            return False
        return self._detail.call > 0 and (self._seen[call.text[:80]] <= _REPEATS or self._detail.content > 0)

    def _words(self, session: str, event: Event, attempt: Attempt | None, is_close: bool) -> str | None:
        detail = self._detail if not is_close or self._detail.content >= _CLOSE.content else _CLOSE
        if event.kind == "call":
            if event.origin == "assistant" and not self._detail.content and not is_close:
                # What one agent tells another is only its own word.
                return clip(event.text[: _CHATTER * 4], _CHATTER)
            if event.act == "shell" and attempt and len(event.text) > detail.call:
                return clip(event.text, detail.call * 2 // 3) + ends(
                    event.text[-detail.call // 3 :], detail.call
                )
            return clip(event.text[: detail.call * 4], detail.call if event.act != "read" else 160)
        if event.tool == COMMAND or (event.origin == "content" and _is_from_hook(event)):
            return ends(event.text, _CLOSE.outcome)
        if event.tool == CHATTER and not self._detail.content:
            return None
        if event.kind == "message":
            if event.origin == "assistant" and not is_close and event.text.rstrip().endswith((":", "：")):
                return None  # It only announces the next call.
            length = detail.assistant if event.origin == "assistant" else detail.content
            return ends(event.text, length) if length else None
        if self._failed(session, attempt):
            return _failure(
                event.text, self._failures.get((session, event.call), []), max(detail.outcome, _CLOSE.outcome)
            )
        if event.outcome in ("declined", "aborted"):
            return clip(event.text[:600], 120) if is_close else None
        length = detail.outcome if event.origin == "tool" else detail.content
        return ends(event.text, length) if length and event.act != "edit" else None


def _removes_files(event: Event) -> bool:
    """Return whether a call deletes or renames something, which a claim may still describe."""
    return event.kind == "call" and event.act in ("shell", "edit") and bool(_REMOVES.search(event.text[:600]))


def _is_from_hook(event: Event) -> bool:
    return event.kind == "message" and " hook " in event.text[:40]


def _failure(output: str, errors: Sequence[str], length: int) -> str:
    """Return each error with a little of what stands around it, then the last words, without stack frames."""
    output = _STACK_FRAME.sub("…", output[:20_000] + output[20_000:][-20_000:])
    output = re.sub(r"…(?:\s++…)++", "…", output)
    if len(output) <= length * 2 or not errors:
        return ends(output, length * 2)
    parts: list[str] = []
    for error in errors[:3]:
        at = output.find(error)
        if at >= 0 and not any(squeeze(error) in part for part in parts):
            parts.append(squeeze(output[max(0, at - 140) : at + len(error) + 100]))
    return " … ".join([*parts, squeeze(output[-100:])])
