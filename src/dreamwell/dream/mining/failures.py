"""The failures in a record, each known by the signatures of its errors."""

from collections.abc import Sequence
from dataclasses import dataclass

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.record import Trace
from dreamwell.sessions.diagnostics import Weight, bare, weigh
from dreamwell.triggers import signature

_SIGNATURES = 4


@dataclass(frozen=True, eq=False)
class Failure:
    trace: Trace
    position: int
    errors: dict[str, str]
    """Each signature with its line, the most telling first."""

    @property
    def attempt(self) -> Attempt:
        return self.trace.attempts[self.position]

    @property
    def family(self) -> str:
        return self.trace.session.lineage or self.trace.session.family

    @property
    def rejection(self) -> str:
        """The line that refuses the invocation itself, if there is one."""
        return next((line for line in self.errors.values() if weigh(line) == Weight.REJECTION), "")

    @property
    def is_glob(self) -> bool:
        """Whether zsh refused a pattern that matches no file."""
        return "no matches found" in self.rejection


def find_failures(traces: Sequence[Trace]) -> list[Failure]:
    """File tools are left out: a missed edit says nothing about how to call anything."""
    attempts = [
        (trace, position, attempt, {signature(bare(line)): bare(line) for line in reversed(attempt.errors)})
        for trace in traces
        for position, attempt in enumerate(trace.attempts)
        if attempt.errors and attempt.call.act in ("shell", "other")
    ]
    noise = {
        key
        for _, _, attempt, lines in attempts
        if attempt.passed and not attempt.can_hide_failure
        for key in lines
    }
    # What opens a flagged failure gives away the same failure behind a pipe.
    known = {
        next((key for key in reversed(lines) if key not in noise), "")
        for *_, attempt, lines in attempts
        if attempt.result.outcome == "failed"
    }
    failures = []
    for trace, position, attempt, lines in attempts:
        own = [(key, line) for key, line in reversed(lines.items()) if key not in noise]
        if own and (attempt.failed or (attempt.can_hide_failure and own[0][0] in known)):
            strongest = min(weigh(own[0][1]), Weight.ERROR)
            failures.append(
                Failure(
                    trace, position, dict([each for each in own if weigh(each[1]) >= strongest][:_SIGNATURES])
                )
            )
    return failures
