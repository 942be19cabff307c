"""What each session did about a prediction, and what came of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.record import Trace
from dreamwell.dream.rules.track.predictions import Command, Prediction, runs
from dreamwell.dream.rules.traps.steps import OTHER_AIM, edits_files, named_words, working
from dreamwell.sessions.diagnostics import Weight, weigh
from dreamwell.triggers import Trigger, bare, call_features, foresees, signature


@dataclass(frozen=True)
class Trial:
    """One call that bears on a prediction."""

    trace: Trace
    attempt: Attempt
    result: Literal["worked", "failed", "unclear", "strayed"]
    """All but the last are of a call that follows the claim."""
    error: str = ""
    """The line that says why the call failed."""
    is_telling: bool = False
    """The error is the one that the claim is about, or refuses the claim's own words. Tests fail anyway."""


class Calls:
    """A record's calls, found by their words."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        self._traces = traces
        self._places: dict[str, set[tuple[int, int]]] = defaultdict(set)
        for number, trace in enumerate(traces):
            for position, attempt in enumerate(trace.attempts):
                for word in (
                    attempt.tool,
                    *(w for step in attempt.steps for w in (*step.env, *step.words[:30])),
                ):
                    self._places[word].add((number, position))

    def trials(self, prediction: Prediction) -> Iterator[list[Trial]]:
        """For each session in which it came up, oldest first."""
        commands = [*prediction.do, *prediction.avoid, *filter(None, [prediction.guarded])]
        if prediction.trigger and (prediction.trigger.features or not commands):
            commands.append((prediction.trigger.tool,))
        positions: dict[int, set[int]] = defaultdict(set)
        for command in commands:
            for number, position in set.intersection(*(self._places.get(word, set()) for word in command)):
                positions[number].add(position)
        for number in sorted(positions):
            if found := list(_trials(prediction, self._traces[number], sorted(positions[number]))):
                yield found


def is_foreseen(trigger: Trigger, attempt: Attempt) -> bool:
    """Whether the hook would warn of this call. Most are ruled out by a word, without parsing them."""
    if trigger.tool != attempt.tool or not trigger.features:
        return False
    text = attempt.call.text.replace('"', "").replace("'", "")
    words = (word for each in trigger.features if each[0] != "!" for word in each.partition(":")[2].split())
    return all(word in text for word in words) and foresees(
        trigger, attempt.tool, call_features(attempt.tool, attempt.call.text)
    )


def _trials(prediction: Prediction, trace: Trace, positions: list[int]) -> Iterator[Trial]:
    prepared: int | None = None
    for position in positions:
        attempt = trace.attempts[position]
        if not (attempt.passed or attempt.failed) or any(s.words[-1] in OTHER_AIM for s in attempt.steps):
            continue
        known = _known_error(prediction, attempt)
        error = known or (next(iter(attempt.errors), "") if attempt.failed else "")
        followed = _longest(attempt, prediction.do)
        guarded = _longest(attempt, [prediction.guarded] if prediction.guarded else [])
        if followed and (guarded or not attempt.failed):
            prepared = position
        is_unprepared = guarded and prepared is None and (prediction.do or known)
        is_struck = known and not (followed or guarded)
        if is_unprepared or is_struck or _is_avoided(prediction, attempt, followed):
            yield Trial(trace, attempt, "strayed", error, bool(known))
        elif refusal := _refusal(attempt, followed):
            yield Trial(trace, attempt, "failed", refusal, True)
        elif not (guarded if prediction.guarded else followed):
            continue
        elif attempt.passed and not known:
            yield Trial(trace, attempt, "worked")
        elif known and not _has_edits(trace.attempts[prepared:position] if guarded else ()):
            yield Trial(trace, attempt, "failed", known, True)
        # Where files are being edited, a failure is ordinary work. In a chain it may be another step's.
        elif len(working(attempt.steps)) == 1 and not _has_edits(trace.attempts):
            yield Trial(trace, attempt, "failed", error)
        else:
            yield Trial(trace, attempt, "unclear")


def _longest(attempt: Attempt, commands: Sequence[Command]) -> Command:
    run = (command for command in commands if any(runs(step, command) for step in attempt.steps))
    return max(run, key=len, default=())


def _is_avoided(prediction: Prediction, attempt: Attempt, followed: Command) -> bool:
    trigger = prediction.trigger
    if trigger and trigger.features:
        # A trigger also matches a command that only mentions its words, as `echo` does.
        programs = {command[0] for command in prediction.avoid}
        is_run = not (programs and attempt.steps) or any(each.words[0] in programs for each in attempt.steps)
        return is_run and is_foreseen(trigger, attempt)
    # A fix that adds a flag holds all the words of the call that fails.
    return bool(avoided := _longest(attempt, prediction.avoid)) and not set(avoided) < set(followed)


def _known_error(prediction: Prediction, attempt: Attempt) -> str:
    if not (prediction.errors and (attempt.failed or attempt.can_hide_failure)):
        return ""
    lines = ((line, signature(bare(line))) for line in attempt.errors)
    return next((line for line, key in lines if any(each in key for each in prediction.errors)), "")


def _refusal(attempt: Attempt, command: Command) -> str:
    lines = attempt.errors if attempt.failed and command else ()
    return next(
        (line for line in lines if weigh(line) == Weight.REJECTION and named_words(line, command)), ""
    )


def _has_edits(attempts: Sequence[Attempt]) -> bool:
    return any(each.call.act == "edit" or any(map(edits_files, each.steps)) for each in attempts)
