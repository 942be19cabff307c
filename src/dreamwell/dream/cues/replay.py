"""Archived sessions, run past the same code that the hook runs.

A replay shows when a lesson would have arrived, and not whether it would have been obeyed.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dreamwell.dream.record import Record
from dreamwell.recall.cues.delivery import Delivery, deliver
from dreamwell.recall.cues.happening import Happening, from_root, may_hide_failure, patched_files
from dreamwell.recall.cues.lessons import Lesson, lessons_in
from dreamwell.recall.cues.needles import file_lessons
from dreamwell.recall.cues.table import haystacks_of, positions_in
from dreamwell.recall.marks import Marks
from dreamwell.sessions.events import COMMAND, COMPACTION, SCRIPTED, Event, Session
from dreamwell.triggers import SHELL

_PATCH_TOOL = "apply_patch"
_STOPPED_BY_HOOK = ("PreToolUse:", "Command blocked by")


@dataclass(frozen=True, slots=True)
class TimelineStep:
    """A happening, and its place in a session."""

    line: int
    happening: Happening
    call: str = ""
    follows_compaction: bool = False


@dataclass(frozen=True)
class ReplayedDelivery:
    session: str
    line: int
    delivery: Delivery


class LessonFinder:
    """Narrows any number of lessons down to those that a happening may set off."""

    def __init__(self, lessons: Sequence[Lesson]) -> None:
        self._lessons = lessons
        self._needles = file_lessons(lessons)

    def candidates(self, happening: Happening) -> list[Lesson]:
        positions: set[int] = set()
        for haystack, text in haystacks_of(happening):
            positions |= positions_in(self._needles[haystack], text)
        return [self._lessons[position] for position in sorted(positions)]


def lessons_of(record: Record) -> list[Lesson]:
    """Return the lessons with cues that the hook would deliver from these notes."""
    lessons = []
    for path, note in sorted(record.notes.items()):
        if not note.is_instruction_file:
            lessons += lessons_in(path, note.text)
    return lessons


def replay_lessons(record: Record, lessons: Sequence[Lesson]) -> Iterator[ReplayedDelivery]:
    """Yield what the hook would have told each session, had it known these lessons."""
    if not lessons:
        return
    finder, roots = LessonFinder(lessons), roots_of(record)
    for session in record.sessions:
        marks = Marks()
        for step in timeline(record, session, roots):
            if step.follows_compaction:
                marks.on_compaction()
            if step.happening.kind == "prompt":
                marks.on_prompt()
            for delivery in deliver(step.happening, finder.candidates(step.happening), marks):
                yield ReplayedDelivery(session.id, step.line, delivery)


def roots_of(record: Record) -> list[str]:
    """Return the folders in which sessions began, the commonest first. That one is the project's root."""
    starts = Counter(trace.attempts[0].call.directory for trace in record.traces if trace.attempts)
    return sorted(filter(None, starts), key=lambda folder: (-starts[folder], len(folder)))


def timeline(record: Record, session: Session, roots: list[str]) -> list[TimelineStep]:
    """Return what the hook would have been told of a session, in order."""
    steps: list[TimelineStep] = []
    calls: dict[str, Happening] = {}
    is_compacted, result_line = False, 0
    for event in record.events(session.id):
        happening = None
        if event.kind == "call":
            happening = calls[event.call] = _call(event, roots)
        elif event.kind == "result":
            happening = _result(event, calls.get(event.call), session)
            result_line = event.line
        elif event.tool == COMPACTION:
            is_compacted = True
        # What shares a line with a result is an answer to a menu, which no hook sees.
        elif (event.origin == "user" or event.tool in (COMMAND, SCRIPTED)) and event.line != result_line:
            text = event.text
            if steps and steps[-1].line == event.line and steps[-1].happening.kind == "prompt":
                text = f"{steps.pop().happening.text} {text}"
            happening = Happening("prompt", text, branch=event.branch)
        if happening:
            steps.append(TimelineStep(event.line, happening, event.call, is_compacted))
            is_compacted = False
    return steps


def _call(event: Event, roots: list[str]) -> Happening:
    tool = event.tool
    files = (patched_files(event.text) or [event.target]) if event.act == "edit" else []
    if event.act == "shell":
        if not event.text.lstrip().startswith(_PATCH_TOOL):
            return Happening("call", event.text, SHELL, branch=event.branch)
        # Codex takes such a command for a call of that tool, and tells the hook so.
        tool, files = _PATCH_TOOL, patched_files(event.text)
    paths = [from_root(file, event.directory, roots) for file in files if file]
    return Happening("call", event.text, tool, tuple(filter(None, paths)), branch=event.branch)


def _result(event: Event, call: Happening | None, session: Session) -> Happening | None:
    if call is None or event.outcome == "declined":
        return None
    # A call that a hook stopped has no result. Our own stop comes back as recalled memory.
    if event.outcome != "passed" and (event.origin == "recalled" or event.text.startswith(_STOPPED_BY_HOOK)):
        return None
    failed = event.outcome == "failed"
    hides_failure = session.format != "claude-code" or may_hide_failure(call.text)
    may_have_failed = failed or (call.tool == SHELL and hides_failure)
    return call._replace(kind="result", error=event.text if may_have_failed else "", failed=failed)
