"""What each session did about a prediction, and what came of it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.record import Trace
from dreamwell.dream.rules.track.commands import Command, runs
from dreamwell.dream.rules.track.predictions import Prediction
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
    """A record's calls, found by the words of these predictions."""

    def __init__(self, traces: Sequence[Trace], predictions: Iterable[Prediction]) -> None:
        self._traces = traces
        self._places: dict[str, set[tuple[int, int]]] = defaultdict(set)
        """For each word, the number of the session and the position in it of each call that has the word."""
        wanted = {word for prediction in predictions for word in chain(*_commands(prediction))}
        for number, trace in enumerate(self._traces):
            for position, attempt in enumerate(trace.attempts):
                for word in wanted.intersection(_words(attempt)):
                    self._places[word].add((number, position))

    def trials(self, prediction: Prediction) -> Iterator[list[Trial]]:
        """Yield the trials of each session in which one of the predictions came up, oldest first."""
        positions: dict[int, set[int]] = defaultdict(set)
        for command in _commands(prediction):
            for number, position in set.intersection(*(self._places.get(word, set()) for word in command)):
                positions[number].add(position)
        for number in sorted(positions):
            if found := list(_trials(prediction, self._traces[number], sorted(positions[number]))):
                yield found


def _commands(prediction: Prediction) -> list[Command]:
    """Return the commands of which a call must have every word, to bear on the prediction."""
    commands = [*prediction.do, *prediction.avoid]
    if prediction.guarded:
        commands.append(prediction.guarded)
    if prediction.trigger and (prediction.trigger.features or not commands):
        commands.append((prediction.trigger.tool,))
    return commands


def is_foreseen(trigger: Trigger, attempt: Attempt) -> bool:
    """Return whether the hook would warn of this call. Most are ruled out by a word, without parsing."""
    if trigger.tool != attempt.tool or not trigger.features:
        return False
    text = attempt.call.text.replace('"', "").replace("'", "")
    for feature in trigger.features:
        if feature.startswith("!"):
            continue
        for word in feature.partition(":")[2].split():
            if word not in text:
                return False
    return foresees(trigger, attempt.tool, call_features(attempt.tool, attempt.call.text))


def _words(attempt: Attempt) -> list[str]:
    words = [attempt.tool]
    for step in attempt.steps:
        words += [*step.env, *step.words[:30]]
    return words


def _trials(prediction: Prediction, trace: Trace, positions: list[int]) -> Iterator[Trial]:
    """Yield a trial for each of the session's calls at these positions that bears on the prediction."""
    prepared_at: int | None = None
    for position in positions:
        attempt = trace.attempts[position]
        if not _can_be_judged(attempt):
            continue
        known_error = _known_error(prediction, attempt)
        error = known_error or _first_error(attempt)
        followed = _longest_run(attempt, prediction.do)
        runs_guarded = bool(prediction.guarded and _longest_run(attempt, [prediction.guarded]))
        if followed and (runs_guarded or not attempt.failed):
            prepared_at = position
        is_unprepared = runs_guarded and prepared_at is None and (prediction.do or known_error)
        failed_another_way = known_error and not (followed or runs_guarded)
        tests_claim = runs_guarded if prediction.guarded else bool(followed)

        if is_unprepared or failed_another_way or _is_avoided(prediction, attempt, followed):
            yield Trial(trace, attempt, "strayed", error=error, is_telling=bool(known_error))
        elif refusal := _refusal(attempt, followed):
            yield Trial(trace, attempt, "failed", error=refusal, is_telling=True)
        elif not tests_claim:
            continue
        elif attempt.passed and not known_error:
            yield Trial(trace, attempt, "worked")
        elif known_error and not (runs_guarded and _has_edits(trace.attempts[prepared_at:position])):
            yield Trial(trace, attempt, "failed", error=known_error, is_telling=True)
        # Where files are being edited, a failure is ordinary work. In a chain it may be another step's.
        elif len(working(attempt.steps)) == 1 and not _has_edits(trace.attempts):
            yield Trial(trace, attempt, "failed", error=error)
        else:
            yield Trial(trace, attempt, "unclear")


def _can_be_judged(attempt: Attempt) -> bool:
    """Return whether the call has an outcome, and was more than a `--help` or the like."""
    has_outcome = attempt.passed or attempt.failed
    return has_outcome and not any(step.words[-1] in OTHER_AIM for step in attempt.steps)


def _longest_run(attempt: Attempt, commands: Sequence[Command]) -> Command:
    """Return the longest of the commands that the call runs. Empty if it runs none."""
    longest: Command = ()
    for command in commands:
        if len(command) > len(longest) and any(runs(step, command) for step in attempt.steps):
            longest = command
    return longest


def _is_avoided(prediction: Prediction, attempt: Attempt, followed: Command) -> bool:
    """Return whether the call is one that the claim says not to make."""
    trigger = prediction.trigger
    if trigger and trigger.features:
        # A trigger also matches a command that only mentions its words, as `echo` does.
        programs = {command[0] for command in prediction.avoid}
        if programs and attempt.steps and not any(step.words[0] in programs for step in attempt.steps):
            return False
        return is_foreseen(trigger, attempt)
    avoided = _longest_run(attempt, prediction.avoid)
    # A fix that adds a flag holds all the words of the call that fails.
    return bool(avoided) and not set(avoided) < set(followed)


def _first_error(attempt: Attempt) -> str:
    return attempt.errors[0] if attempt.failed and attempt.errors else ""


def _known_error(prediction: Prediction, attempt: Attempt) -> str:
    """Return the line of the call's output that is an error which the claim is about, or ""."""
    if not (prediction.errors and (attempt.failed or attempt.can_hide_failure)):
        return ""
    for line in attempt.errors:
        printed = signature(bare(line))
        if any(error in printed for error in prediction.errors):
            return line
    return ""


def _refusal(attempt: Attempt, command: Command) -> str:
    """Return the line of the call's output that rejects a word of this command, or ""."""
    if not (attempt.failed and command):
        return ""
    for line in attempt.errors:
        if weigh(line) == Weight.REJECTION and named_words(line, command):
            return line
    return ""


def _has_edits(attempts: Sequence[Attempt]) -> bool:
    return any(attempt.call.act == "edit" or any(map(edits_files, attempt.steps)) for attempt in attempts)
