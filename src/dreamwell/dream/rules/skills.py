"""Skills: point out commands that pass in the same order in session after session.

That commands recur does not show that they are a procedure, or what it is for. So this pass gives
leads only, from which a model can write a skill.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.proposal import Findings, Lead
from dreamwell.dream.record import Record, Trace, cite
from dreamwell.dream.rules.traps.steps import edits_files, only_looks, working
from dreamwell.markdown import as_code
from dreamwell.sessions.shell import Step

_LENGTHS = range(3, 9)
_MIN_SESSIONS = 3
_MAX_LEADS = 2
_VARIES = re.compile(r"(?<![A-Za-z])\d|v\d|\d\.|\s")
_ROUTINE = re.compile(
    r"\b(?:git|gh) |\b(?:test|lint|check|fmt|format|build|vet|typecheck|tsc|pytest|mypy|ruff)"
)
"""Any agent checks its work and commits it without being told how."""


@dataclass(frozen=True)
class _PassedStep:
    command: str
    """With `…` for what varies from one time to the next."""
    step: Step
    attempt: Attempt


def propose(record: Record) -> Findings:
    """Return a lead for each of the longest sequences that recur and that no note describes."""
    sequences = _recurring_sequences(record)
    leads = []
    covered: set[str] = set()
    for commands in sorted(sequences, key=lambda commands: (-len(commands), -len(sequences[commands]))):
        unusual = [command for command in commands if not _ROUTINE.search(command)]
        if not unusual or not covered.isdisjoint(unusual):
            continue
        covered.update(commands)
        if not _is_noted(record, commands):
            leads.append(_lead(commands, sequences[commands]))
    return Findings(leads=tuple(leads[:_MAX_LEADS]))


def _recurring_sequences(record: Record) -> dict[tuple[str, ...], list[Sequence[_PassedStep]]]:
    """Return each sequence of distinct commands that enough sessions ran, with one use by each."""
    uses: dict[tuple[str, ...], dict[str, Sequence[_PassedStep]]] = defaultdict(dict)
    for trace, runs in record.kept_of_all(list[list[tuple[str, int, int]]], _long_runs):
        for kept in runs:
            run = [
                _PassedStep(command, trace.attempts[at].steps[step], trace.attempts[at])
                for command, at, step in kept
            ]
            for length in _LENGTHS:
                for start in range(len(run) - length + 1):
                    part = run[start : start + length]
                    commands = tuple(passed.command for passed in part)
                    uses[commands].setdefault(trace.session.family, part)
    return {
        commands: list(by_family.values())
        for commands, by_family in uses.items()
        if len(by_family) >= _MIN_SESSIONS and len(set(commands)) == len(commands)
    }


def _long_runs(trace: Trace) -> list[list[tuple[str, int, int]]]:
    """Return the runs that can hold a sequence: each command, and the positions of its attempt and step."""
    positions = {id(attempt): position for position, attempt in enumerate(trace.attempts)}
    return [
        [
            (passed.command, positions[id(passed.attempt)], passed.attempt.steps.index(passed.step))
            for passed in run
        ]
        for run in _passing_runs(trace)
        if len(run) >= _LENGTHS.start
    ]


def _passing_runs(trace: Trace) -> Iterator[list[_PassedStep]]:
    """Yield the stretches of passing commands that have nothing between them but looking."""
    run: list[_PassedStep] = []
    for attempt in trace.attempts:
        steps = [step for step in working(attempt.steps) if not only_looks(step)]
        is_edit = attempt.call.act == "edit" or any(map(edits_files, attempt.steps))
        has_passed = attempt.passed and not any(step.joiner == "||" for step in attempt.steps)
        if is_edit or (steps and not has_passed):
            yield run
            run = []
            continue
        for step in steps:
            command = _generalise(step)
            if not run or run[-1].command != command:
                run.append(_PassedStep(command=command, step=step, attempt=attempt))
    yield run


def _generalise(step: Step) -> str:
    """Return the command with `…` in place of numbers and quoted phrases."""
    words = [*step.env, step.raw[0]]
    for word in step.raw[1:]:
        if not _VARIES.search(word):
            words.append(word)
        elif words[-1] != "…":
            words.append("…")
    return " ".join(words)


def _is_noted(record: Record, commands: Sequence[str]) -> bool:
    openings = [command.partition(" …")[0] for command in commands]
    return any(all(opening in note for opening in openings) for note in record.written)


def _lead(commands: Sequence[str], uses: Sequence[Sequence[_PassedStep]]) -> Lead:
    """Return a lead that cites every step of the latest use, and the last step of each earlier one."""
    cited = [*uses[-1], *(use[-1] for use in reversed(uses[:-1]))]
    evidence = [cite(passed.attempt.session, passed.attempt.call, _quote(passed)) for passed in cited]
    listed = ", ".join(as_code(command) for command in commands)
    summary = f"{len(uses)} sessions ran {listed} in this order. If that is a procedure, it could be a skill"
    return Lead(summary, tuple(evidence))


def _quote(passed: _PassedStep) -> str:
    call = passed.attempt.call.text
    text = passed.step.text if passed.step.text in call else call.strip()
    return text.partition("\n")[0][:200]
