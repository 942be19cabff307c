"""A call with what came of it."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from dreamwell.sessions.diagnostics import Weight, guess_errors, read_output, weigh
from dreamwell.sessions.events import Event
from dreamwell.sessions.shell import Step, parse_command
from dreamwell.triggers import SHELL

_KEPT = 700


class Attempt(Struct, frozen=True, array_like=True, gc=False):
    session: str
    call: Event
    result: Event
    """Long output keeps its first and last lines; what was only read keeps none."""
    steps: tuple[Step, ...]
    errors: tuple[str, ...]
    """The lines of output that may say what went wrong, verbatim. A passing run can print some too."""
    failed: bool
    """Flagged, or shown by its output where a pipe hid the status."""
    passed: bool
    """It ran to its end and did not fail."""

    @property
    def tool(self) -> str:
        return SHELL if self.call.act == "shell" else self.call.tool

    @property
    def can_hide_failure(self) -> bool:
        """A pipeline or a list has the status of its last step alone."""
        return _can_hide_failure(self.steps)


def find_attempts(session: str, events: Sequence[Event]) -> tuple[Attempt, ...]:
    results = {event.call: event for event in events if event.kind == "result"}
    return tuple(
        _attempt(session, event, results[event.call])
        for event in events
        if event.kind == "call" and event.call in results
    )


def _attempt(session: str, call: Event, result: Event) -> Attempt:
    steps = parse_command(call.text) if call.act == "shell" else ()
    flagged = result.outcome == "failed"
    errors, shows_failure = _read_errors(result, steps)
    # Without a status from the transcript, the output is all that there is to go by.
    hidden = shows_failure and (not result.outcome or _can_hide_failure(steps))
    kept = _ends(result.text) if result.origin == "tool" else ""
    return Attempt(
        session,
        call if steps else replace(call, text=call.text[:_KEPT]),
        replace(result, text=kept),
        steps,
        errors,
        failed=flagged or hidden,
        passed=result.outcome in ("passed", "") and not hidden,
    )


def _read_errors(result: Event, steps: Sequence[Step]) -> tuple[tuple[str, ...], bool]:
    """Return the lines of a result that may say what went wrong, and whether any shows a failure."""
    flagged = result.outcome == "failed"
    is_outcome = result.origin == "tool" and result.outcome in ("passed", "failed", "")
    if not is_outcome or not (flagged or steps):
        return (), False
    errors, shows_failure = read_output(result.text, flagged)
    if flagged and not steps and not shows_failure:
        # A tool says what is wrong first, and then how to do better.
        errors = tuple(result.text.strip()[:_KEPT].splitlines()[:1])
    elif flagged and steps and not (errors and weigh(errors[0]) >= Weight.ERROR):
        errors = guess_errors(result.text, {word for step in steps for word in step.words[1:]})
    return errors, shows_failure


def _can_hide_failure(steps: Sequence[Step]) -> bool:
    return any(step.joiner in ("|", ";", "||") for step in steps)


def _ends(text: str) -> str:
    if len(text) <= 2 * _KEPT:
        return text
    return text[:_KEPT].rpartition("\n")[0] + "\n" + text[-_KEPT:].partition("\n")[2]
