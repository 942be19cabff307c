"""What every reader writes into: it pairs results with calls, and gives each event its origin."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal

import msgspec

from dreamwell.sessions.events import (
    CONTEXT_PREFACE,
    RECALL_MARKER,
    SCRIPTED,
    Act,
    CallOutcome,
    Event,
    Origin,
)
from dreamwell.sessions.origins import Purpose, describe, judge
from dreamwell.sessions.times import parse_time_and_offset
from dreamwell.sessions.turns import Turns

JsonRecord = dict[str, Any]
Position = tuple[int, float | None, str]
"""A record's line, time and id."""

MADE_UP_ID = "line-"
"""Opens the id that is given to a call which has none."""
UNSURE_TIME = "a time that cannot be read for sure (write 2026-01-31T09:00:00Z); the text was kept"

_MAX_OPEN_CALLS = 2000
_MAX_PROBLEMS = 20
_BINARY = ("source", "image_url", "inlineData", "mimeType", "encrypted_content")
_NAME = re.compile(r"[A-Za-z_$-]{1,40}")
_ANSI = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[()][A-Z0-9]|[=>78MD])?")
_RECALL_END = RECALL_MARKER.replace("<", "</")
# Inside a string of JSON, a line break is spelled out.
_CONTEXT = re.compile(
    rf"{RECALL_MARKER}(?:\s|\\++[nr])*+{CONTEXT_PREFACE} .*?(?:{_RECALL_END}|\Z)", re.DOTALL
)
_CONTEXT_GIVEN = f"{RECALL_MARKER}A context was given here.{_RECALL_END}"
_INJECTED = re.compile(
    rf"{RECALL_MARKER}.*?(?:{_RECALL_END}|\Z)|<system-reminder>.*?(?:</system-reminder>|\Z)", re.DOTALL
)


class ReaderState(msgspec.Struct):
    """All that a reader needs to go on later from where it stopped. It holds no text of any event."""

    id: str = ""
    """The session's own id, where the format has one."""
    parent: str = ""
    directory: str = ""
    branch: str = ""
    calls: dict[str, Purpose] = {}
    """Those that wait for their results."""
    marks: dict[str, str] = {}
    """For the reader's own use."""
    scripted: bool = False
    """Whether the current turn's prompt came from a program."""
    recent: list[str] = []
    """The ids of the latest records. A record that follows another one may be a rewind."""
    stretch: tuple[str, int] | None = None
    """Where a session goes on in a new file after each rewind: when this file began, and at which record."""
    is_sequel: bool = False
    """Whether this file goes on from another."""


class Problems(msgspec.Struct):
    """What was passed over in one file: for each reason, the first line and how many."""

    found: dict[str, tuple[int, int]] = {}

    def add(self, line: int, reason: str, times: int = 1) -> None:
        if reason not in self.found and len(self.found) >= _MAX_PROBLEMS and reason != UNSURE_TIME:
            reason = "passed over for other reasons"
        first, count = self.found.get(reason, (line, 0))
        self.found[reason] = first, count + times

    def reasons(self, unit: str = "line") -> list[str]:
        """Return one sentence for each reason, with the line where it first came up."""
        reasons = []
        for reason, (line, count) in self.found.items():
            others = f" and {count - 1} more" if count > 1 else ""
            reasons.append(f"{unit} {line}{others}: {reason}")
        return reasons


class Reading:
    """One session, as it is being read."""

    def __init__(
        self,
        format: str,
        name: str,
        state: ReaderState,
        problems: Problems,
        folders: tuple[str, ...],
        path: Path | None,
        *,
        is_partial: bool = False,
    ) -> None:
        self.format, self.name, self.state, self.path = format, name, state, path
        self.home = self.remote = ""
        """The directory that the session began in, and its repository's address."""
        self.line = 0
        self.events: list[Event] = []
        self.size = 0
        self.waiting: deque[tuple[int, JsonRecord]] = deque(maxlen=100)
        """Records, with their lines, whose meaning a later one will settle."""
        self.turns = Turns(state.recent, is_partial=is_partial)
        self.problems, self._folders = problems, folders
        self._time: float | None = None
        self._utc_offset = 0
        self._uid = ""
        self._part = 0

    def take(self) -> list[Event]:
        """Return the events that were added since the last call, by line."""
        events, self.events, self.size = self.events, [], 0
        return sorted(events, key=attrgetter("line"))

    def at(self, time: object, uid: object = "") -> None:
        """Start a record, which has this time and id."""
        self._uid, self._part, self._time = label(uid), 0, None
        self._utc_offset = 0
        if time is not None and time != "":
            try:
                self._time, self._utc_offset = parse_time_and_offset(time)
            except (ValueError, OverflowError):
                self.skip(UNSURE_TIME)

    def position(self) -> Position:
        """Return the current record, for `back_at`."""
        return self.line, self._time, self._uid

    @contextmanager
    def back_at(self, position: Position, *, part: int) -> Iterator[None]:
        """Add events to an earlier record, numbered from `part`."""
        now, next_part = self.position(), self._part
        (self.line, self._time, self._uid), self._part = position, part
        try:
            yield
        finally:
            (self.line, self._time, self._uid), self._part = now, next_part

    def move(self, directory: object, branch: object = None) -> None:
        """Set the directory and the branch of the events that follow."""
        if directory and isinstance(directory, str):
            self.state.directory = directory[:4096]
            self.home = self.home or self.state.directory
        if branch is not None:
            self.state.branch = label(branch)

    def skip(self, reason: str) -> None:
        """Report that something in the current record was passed over."""
        self.problems.add(self.line, reason)

    def unknown(self, what: str, name: object) -> None:
        """Report a record of an unknown type or role. Its name is shown only if it looks like one."""
        if isinstance(name, str) and _NAME.fullmatch(name):
            self.skip(f"a record of unknown {what} `{name}`")
        else:
            self.skip(f"a record of unknown {what}")

    def left_out(self, shape: object) -> None:
        """Report a part of a message that is not kept, such as a picture, by the name of its type."""
        name = f" `{shape}`" if isinstance(shape, str) and _NAME.fullmatch(shape) else " unknown"
        self.skip(f"a part of type{name}, which is not kept")

    def go_on_after(self, events: Iterable[Event]) -> None:
        """Remember the calls among these archived events that still wait for their results."""
        waiting = {}
        for event in events:
            if event.kind == "call":
                waiting[event.call] = event
            elif event.kind == "result":
                waiting.pop(event.call, None)
        for id, call in waiting.items():
            arguments = {"command": call.text} if call.act == "shell" else {"path": call.target}
            purpose, *_ = describe(call.tool, arguments, call.directory, self._folders)
            self.state.calls[id] = msgspec.structs.replace(purpose, act=call.act)

    def message(self, origin: Origin, text: str, call: str = "", *, sort: str = "") -> None:
        """Add a message, unless it is blank. Its `sort` is one of those that `events` names, or none."""
        if text.strip():
            self._add("message", origin, text, call=call, tool=sort)

    def typed(self, text: str) -> None:
        """Add what came as a prompt, apart from anything that was injected into it.

        A script's prompt counts like a subagent's: a program wrote it.
        """
        origin: Origin = "assistant" if self.state.scripted else "user"
        sort = SCRIPTED if self.state.scripted else ""
        done = 0
        for injected in _INJECTED.finditer(text):
            self.message(origin, text[done : injected.start()].strip(), sort=sort)
            self.message("recalled", injected[0])
            done = injected.end()
        self.message(origin, text[done:].strip(), sort=sort)

    def answered(self, answer: object) -> None:
        """Add a person's answer to a question that the agent asked."""
        if isinstance(answer, list):
            answer = ", ".join(map(str, answer))
        if isinstance(answer, str):
            self.message("user", answer.strip())

    def recalls(self, tool: str, arguments: object) -> bool:
        """Whether such a call would read the notes."""
        purpose, *_ = describe(tool, arguments, self.state.directory, self._folders)
        return purpose.yields == "recalled"

    def call(self, id: object, tool: object, arguments: object, directory: object = "") -> None:
        """Add a tool call, and remember it for its result."""
        id, calls = label(id) or f"{MADE_UP_ID}{self.line}.{self._part}", self.state.calls
        place = directory if directory and isinstance(directory, str) else self.state.directory
        purpose, text, target, origin = describe(label(tool), parsed(arguments), place, self._folders)
        calls[id] = purpose
        if len(calls) > _MAX_OPEN_CALLS:
            del calls[next(iter(calls))]
        self._add(
            "call",
            origin,
            text,
            tool=purpose.tool,
            act=purpose.act,
            call=id,
            target=target[:4096],
            directory=place[:4096],
        )

    def result(self, id: object, text: str, outcome: CallOutcome, origin: Origin | None = None) -> None:
        """Add a call's result. With no id it answers the latest call; with an unknown one it is content."""
        id = label(id) or next(reversed(self.state.calls), "")
        purpose = self.state.calls.pop(id, None) or Purpose(tool="", act="other", yields="content")
        text = _plain(text)
        judged, outcome = judge(purpose, text, outcome)
        self._add(
            "result", origin or judged, text, tool=purpose.tool, act=purpose.act, call=id, outcome=outcome
        )

    def exited(self, id: object, text: str, code: object) -> None:
        """Add a result whose exit code the format gives apart. The code is put first, as `Exit code N`."""
        if code in (0, "0", None):
            self.result(id, text, "passed")
        else:
            stopped = str(code) in ("-1", "130")
            self.result(id, f"Exit code {code}\n{text}", "aborted" if stopped else "failed")

    def _add(
        self,
        kind: Literal["message", "call", "result"],
        origin: Origin,
        text: str,
        *,
        tool: str = "",
        act: Act = "",
        call: str = "",
        outcome: CallOutcome = "",
        target: str = "",
        directory: str = "",
    ) -> None:
        if RECALL_MARKER in text:
            origin = "assistant" if kind == "call" else "recalled"
            # A second copy of its facts, paths and turns would outlive what they are forgotten with.
            text = _CONTEXT.sub(_CONTEXT_GIVEN, text)
        uid = f"{self._uid}.{self._part}" if self._uid else ""
        self._part += 1
        self.size += len(text) + 200
        event = Event(
            line=self.line,
            kind=kind,
            origin=origin,
            text=_plain(text),
            time=self._time,
            tool=tool,
            act=act,
            call=call,
            outcome=outcome,
            target=target,
            directory=directory,
            branch=self.state.branch,
            uid=uid,
            utc_offset=self._utc_offset,
        )
        self.events.append(event)


def _plain(text: str) -> str:
    """Return `text` without terminal codes and NULs."""
    if "\x1b" in text:
        text = _ANSI.sub("", text)
    return text.replace("\0", "") if "\0" in text else text


def label(value: object) -> str:
    """Return an id or a name as short text, whatever type the file gave it."""
    return "" if value is None else str(value)[:200].replace("\0", "")


def parsed(value: object) -> object:
    """Return the object that a string of JSON holds, and anything else as it is."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            return msgspec.json.decode(value)
        except (msgspec.DecodeError, RecursionError):
            pass
    return value


def blocks(content: object) -> list[JsonRecord]:
    """Return a message's content as a list of blocks, however it was given."""
    if content is None:
        return []
    items = content if isinstance(content, list) else [content]
    return [item if isinstance(item, dict) else {"type": "text", "text": str(item)} for item in items]


def text_of(content: object) -> str:
    """Return the text in some content, without its pictures."""
    if isinstance(content, str):
        return content
    texts = []
    for block in blocks(content):
        if isinstance(text := block.get("text"), str):
            texts.append(text)
        elif not label(block.get("type")).endswith("text") and block.keys().isdisjoint(_BINARY):
            texts.append(msgspec.json.encode(block).decode())
    return "\n".join(texts)
