"""Skills: the same several commands, run in the same order and passing, in session after session.

Rules see that a procedure recurs, and not what it is for. A model words it better.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.mining.safeguards import is_unsafe
from dreamwell.dream.mining.steps import edits_files, head, only_looks, working
from dreamwell.dream.proposal import Findings, Proposal
from dreamwell.dream.prose.literals import as_code
from dreamwell.dream.record import Record, Trace, cite
from dreamwell.sessions.shell import Step
from dreamwell.text import squeeze

_STEPS = range(3, 9)
_SESSIONS = 3
_SKILLS = 2
_VARIES = re.compile(r"(?<![A-Za-z])\d|v\d|\d\.|\s")
_ROUTINE = re.compile(
    r"\b(?:git|gh) |\b(?:test|lint|check|fmt|format|build|vet|typecheck|tsc|pytest|mypy|ruff)"
)
"""Any agent checks its work and commits it without being told how."""


@dataclass(frozen=True)
class _Done:
    command: str
    """With `…` for what varies from one time to the next."""
    step: Step
    attempt: Attempt
    family: str


def propose(record: Record) -> Findings:
    seen: dict[tuple[str, ...], dict[str, Sequence[_Done]]] = defaultdict(dict)
    for run in (run for trace in record.traces for run in _runs(trace)):
        for part in (run[at : at + size] for size in _STEPS for at in range(len(run) - size + 1)):
            seen[tuple(each.command for each in part)].setdefault(part[0].family, part)
    orders: dict[frozenset[str], int] = defaultdict(int)
    for commands, uses in seen.items():
        orders[frozenset(commands)] += len(uses)
    proposals: list[Proposal] = []
    covered: set[str] = set()
    recurring = [commands for commands, uses in seen.items() if len(uses) >= _SESSIONS]
    for commands in sorted(recurring, key=lambda each: (-len(each), -len(seen[each]))):
        uses = seen[commands]
        own = [each for each in next(iter(uses.values())) if not _ROUTINE.search(each.command)]
        # Where the order varies, it is a habit and no procedure.
        is_ordered = len(set(commands)) == len(commands) and len(uses) >= 0.8 * orders[frozenset(commands)]
        if is_ordered and own and covered.isdisjoint(each.command for each in own):
            covered.update(commands)
            if not _is_noted(record, commands) and not _was_fetched(record, own):
                proposals.append(_proposal(record, commands, own[-1].step, list(uses.values())))
    return Findings(tuple(proposals[:_SKILLS]))


def _runs(trace: Trace) -> Iterator[list[_Done]]:
    """Stretches of passing commands, with nothing between them but looking."""
    run: list[_Done] = []
    for attempt in trace.attempts:
        steps = [step for step in working(attempt.steps) if not only_looks(step)]
        edits = attempt.call.act == "edit" or any(map(edits_files, attempt.steps))
        is_proved = attempt.passed and not any(step.joiner == "||" for step in attempt.steps)
        is_safe = not any(is_unsafe(None, step) for step in steps)
        if edits or (steps and not (is_proved and is_safe)):
            yield run
            run = []
            continue
        # A step's folder is part of it.
        moves = [
            step.text for step in attempt.steps if step.words[0] == "cd" and step.words[-1][:1].isalpha()
        ]
        for step in steps:
            command = " && ".join([*moves[:1], _general(step)])
            if not run or run[-1].command != command:
                run.append(_Done(command, step, attempt, trace.session.family))
    yield run


def _general(step: Step) -> str:
    words = [*step.env, step.raw[0]]
    for word in step.raw[1:]:
        varies = bool(_VARIES.search(word)) or (words[-1] in ("-m", "--message") and word[0] in "'\"")
        if not varies or words[-1] != "…":
            words.append("…" if varies else word)
    return " ".join(words)


def _is_noted(record: Record, commands: Sequence[str]) -> bool:
    openings = [command.rpartition(" && ")[2].partition(" …")[0] for command in commands]
    return any(all(opening in note for opening in openings) for note in record.written)


def _was_fetched(record: Record, steps: Sequence[_Done]) -> bool:
    """Whether a file or a page told the agent to. Obeying it often does not make it the owner's word."""
    first = steps[0].attempt
    events = [each for each in record.events(first.session) if each.line < first.call.line]
    read, typed = (
        squeeze(" ".join(each.text for each in events if each.origin == origin))
        for origin in ("content", "user")
    )
    openings = (each.command.rpartition(" && ")[2].partition(" …")[0] for each in steps)
    return any(opening in read and opening not in typed for opening in openings)


def _proposal(record: Record, commands: Sequence[str], main: Step, uses: list[Sequence[_Done]]) -> Proposal:
    name = as_code(
        " ".join(head(main) if len(head(main)) > 1 else _general(main).partition(" …")[0].split()[:2])
    )
    title = f"{name} 的操作步骤" if record.language == "zh" else f"The steps around {name}"
    cited = [*uses[-1], *(use[-1] for use in uses[-2::-1])]
    return Proposal(
        "add",
        title,
        text="\n".join(f"{number}. {as_code(command)}" for number, command in enumerate(commands, 1)),
        title=title,
        kind="rule",
        status="confirmed",
        evidence=tuple(cite(each.attempt.session, each.attempt.call, _quote(each)) for each in cited),
        is_skill=True,
    )


def _quote(done: _Done) -> str:
    command = done.attempt.call.text
    return (done.step.text if done.step.text in command else command.strip()).partition("\n")[0][:200]
