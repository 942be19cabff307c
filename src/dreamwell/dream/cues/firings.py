"""Where cues fire in a history, and where their lessons were needed."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dreamwell.dream.cues.replay import LessonFinder, TimelineStep, roots_of, timeline
from dreamwell.dream.proposal import Evidence, Proposal
from dreamwell.dream.record import Record, Trace
from dreamwell.notes.claims import Kind
from dreamwell.recall.cues.delivery import moments_of
from dreamwell.recall.cues.grammar import Moment
from dreamwell.recall.cues.lessons import Lesson
from dreamwell.recall.marks import Marks
from dreamwell.triggers import Trigger, bare, explains, signature

Places = dict[str, list[int]]
"""For each session, positions in its timeline."""


@dataclass(frozen=True, slots=True)
class Firing:
    position: int
    moment: Moment
    call_position: int
    """For a result, that of its call."""
    has_passed: bool


@dataclass
class Firings:
    """What one pass over the history has seen. It keeps positions, and no text."""

    by_cue: dict[str, dict[str, list[Firing]]] = field(default_factory=lambda: defaultdict(dict))
    """For each cue and session, every time that the cue was met."""
    needs: list[Places] = field(default_factory=list)
    """For each proposal, where its evidence shows that its lesson was needed."""
    prompts: Places = field(default_factory=dict)
    calls: int = 0


class _Need(NamedTuple):
    """As much of a proposal as tells where one session needed it."""

    trigger: Trigger | None
    kind: Kind
    evidence: Sequence[Evidence]


class _Replayed(NamedTuple):
    """The part of `Firings` that one session gives."""

    by_cue: dict[str, list[Firing]]
    needs: list[list[int]]
    prompts: list[int]
    calls: int


def find_firings(record: Record, cues: Iterable[str], proposals: Sequence[Proposal] = ()) -> Firings:
    """Replay every session once, with each cue as a lesson of its own."""
    texts = sorted(set(cues))
    finder = LessonFinder([Lesson("", 0, cue, "", (cue,)) for cue in texts])
    found, roots = Firings(needs=[{} for _ in proposals]), _deciding(roots_of(record))
    cited: dict[tuple[int, str], list[Evidence]] = defaultdict(list)
    for number, proposal in enumerate(proposals):
        for evidence in proposal.evidence:
            cited[number, evidence.session].append(evidence)
    # A trap that one more session moves up the list must not have every session replayed.
    numbers = [number for number, proposal in enumerate(proposals) if proposal.trigger or proposal.evidence]
    numbers.sort(key=lambda number: repr(proposals[number].trigger))

    def replay(trace: Trace, _: list[str], roots: list[str], needs: list[_Need]) -> _Replayed:
        return _replay(trace, timeline(record, trace.session, roots), finder, needs)

    for trace in record.traces:
        session = trace.session.id
        needs = [
            _Need(proposals[number].trigger, _kind_of(proposals[number]), cited.get((number, session), ()))
            for number in numbers
        ]
        replayed = record.kept(trace, _Replayed, replay, texts, roots, needs)
        found.calls += replayed.calls
        found.prompts[session] = replayed.prompts
        for cue, fired in replayed.by_cue.items():
            found.by_cue[cue][session] = fired
        for number, positions in zip(numbers, replayed.needs, strict=True):
            if positions:
                found.needs[number][session] = positions
    return found


def _kind_of(proposal: Proposal) -> Kind:
    return "rule" if proposal.is_skill else proposal.kind


def _deciding(roots: list[str]) -> list[str]:
    """Return roots that place every file as these do, in an order that one more session seldom changes."""
    folders: dict[str, str] = {}
    for root in roots:
        folder = root.replace("\\", "/").rstrip("/") + "/"
        if not folder.startswith(tuple(folders)):
            folders[folder] = root
    # Backwards, a folder comes before those that hold it.
    return [folders[folder] for folder in sorted(folders, reverse=True)]


def _replay(trace: Trace, steps: list[TimelineStep], finder: LessonFinder, needs: list[_Need]) -> _Replayed:
    starts = {step.call: at for at, step in enumerate(steps) if step.happening.kind == "call"}
    passed = {attempt.call.call for attempt in trace.attempts if attempt.passed}
    by_cue: dict[str, list[Firing]] = {}
    marks, prompts = Marks(), []
    for position, step in enumerate(steps):
        if step.happening.kind == "prompt":
            marks.on_prompt()
            prompts.append(position)
        for met in moments_of(step.happening, finder.candidates(step.happening), marks):
            firing = Firing(position, met.moment, starts.get(step.call, position), step.call in passed)
            by_cue.setdefault(met.lesson.key, []).append(firing)
    return _Replayed(by_cue, [_needed_at(need, trace, steps, starts) for need in needs], prompts, len(starts))


def struck_calls(trigger: Trigger, trace: Trace) -> list[str]:
    """Return the ids of the session's calls that failed with the error of a trap that rules found."""
    struck = []
    for attempt in trace.attempts:
        if attempt.errors and explains(trigger, attempt.tool, map(signature, map(bare, attempt.errors))):
            struck.append(attempt.call.call)
    return struck


def _needed_at(need: _Need, trace: Trace, steps: list[TimelineStep], starts: dict[str, int]) -> list[int]:
    """Return the failures and the person's words that a proposal cites in a session.

    A procedure cites neither, and is needed by the last call that it cites.
    """
    needed, others = set[int](), set[int]()
    if need.trigger:
        needed.update(starts[call] for call in struck_calls(need.trigger, trace) if call in starts)
    failed = {attempt.call.call for attempt in trace.attempts if not attempt.passed or attempt.errors}
    for cited in need.evidence:
        position = bisect_left(steps, cited.line, key=lambda step: step.line)
        step = steps[position] if position < len(steps) else None
        if step is None or step.line != cited.line or not step.call:
            is_said = cited.origin == "user" or (step is not None and step.line == cited.line)
            (needed if is_said else others).add(position)
        elif cited.origin == "user" or step.call in failed:
            needed.add(starts[step.call])
        else:
            others.add(starts[step.call])
    if others and need.kind == "rule":
        # The opening prompt asks for the job. It corrects nothing.
        needed -= set([at for at, step in enumerate(steps) if step.happening.kind == "prompt"][:1])
    if needed or not others:
        return sorted(needed)
    # A trap's last citation is its fix, which comes too late.
    return [min(others) if need.kind == "trap" else max(others)]
