"""The failures in a record: the errors of each, and the step of a chain that printed them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.record import Trace
from dreamwell.dream.rules.traps.steps import head, is_file, named_words, only_looks, working
from dreamwell.sessions.diagnostics import Weight, bare, quoted_words, weigh
from dreamwell.sessions.shell import Step, program_name
from dreamwell.triggers import signature

_SIGNATURES = 4


@dataclass(frozen=True, eq=False)
class FailedCall:
    trace: Trace
    position: int
    errors: dict[str, str]
    """Each signature with its line, the most telling first."""
    suspects: tuple[Step, ...] = ()
    """The steps that may have printed the error. Empty if the call was no shell command."""

    @property
    def attempt(self) -> Attempt:
        return self.trace.attempts[self.position]

    @property
    def family(self) -> str:
        return self.trace.session.lineage or self.trace.session.family

    @property
    def culprit(self) -> Step | None:
        """The step that printed the error, if that is known."""
        return self.suspects[0] if len(self.suspects) == 1 else None

    @property
    def rejection(self) -> str:
        """The line that refuses the invocation itself, if there is one."""
        return next((line for line in self.errors.values() if weigh(line) == Weight.REJECTION), "")

    @property
    def is_glob(self) -> bool:
        """Whether zsh refused a pattern that matches no file."""
        return "no matches found" in self.rejection

    def singles_out(self, words: Sequence[str]) -> list[str]:
        """Return those of the words that the error is about: it rejects or quotes them, or names a flag."""
        if self.rejection:
            return named_words(self.rejection, words)
        line = next(iter(self.errors.values()))
        quoted = quoted_words(line)
        return [word for word in named_words(line, words) if word in quoted or word.startswith("-")]


def find_failures(traces: Sequence[Trace]) -> list[FailedCall]:
    """Return every failed call, in order. File tools are left out: a missed edit teaches no call."""
    printing = []
    for trace in traces:
        for position, attempt in enumerate(trace.attempts):
            if attempt.errors and attempt.call.act in ("shell", "other"):
                printing.append(FailedCall(trace, position, _by_signature(attempt.errors)))

    noise: set[str] = set()
    for call in printing:
        if call.attempt.passed and not call.attempt.can_hide_failure:
            noise.update(call.errors)
    printing = [replace(call, errors=errors) for call in printing if (errors := _telling(call.errors, noise))]

    # What opens a flagged failure gives away the same failure behind a pipe.
    flagged = {next(iter(call.errors)) for call in printing if call.attempt.result.outcome == "failed"}
    failures = []
    for call in printing:
        is_hidden = call.attempt.can_hide_failure and next(iter(call.errors)) in flagged
        if call.attempt.failed or is_hidden:
            failures.append(replace(call, suspects=_suspects(call)))
    return _narrowed_by_other_calls(failures)


def _by_signature(lines: Sequence[str]) -> dict[str, str]:
    errors: dict[str, str] = {}
    for line in map(bare, lines):
        errors.setdefault(signature(line), line)
    return errors


def _telling(errors: dict[str, str], noise: set[str]) -> dict[str, str]:
    """Return the first few lines that passing runs do not print, without those weaker than the first."""
    own = [(key, line) for key, line in errors.items() if key not in noise]
    if not own:
        return {}
    least = min(weigh(own[0][1]), Weight.ERROR)
    return dict([(key, line) for key, line in own if weigh(line) >= least][:_SIGNATURES])


def _suspects(failure: FailedCall) -> tuple[Step, ...]:
    """Return the steps that the error points at, or else all that do some work."""
    steps = failure.attempt.steps
    line = failure.rejection or next(iter(failure.errors.values()))
    # A shell puts its own name first, as in "bash: line 1: cd: ...".
    speakers = {program_name(field.strip()) for field in line.split(":")[:-1][:3]}
    speaking = [step for step in steps if speakers.intersection(map(program_name, step.words[:2]))]
    naming = [step for step in speaking or steps if failure.singles_out(step.words)]
    if naming and failure.rejection:
        return (naming[0],)
    candidates = naming or speaking or working(steps) or steps[:1]
    candidates = [step for step in candidates if not only_looks(step)] or candidates
    listing = [step for step in candidates if any(is_listed(word, failure) for word in step.words[1:])]
    # A step that is run twice is one suspect.
    return tuple({step.text: step for step in reversed(listing or candidates)}.values())[::-1]


def is_listed(word: str, failure: FailedCall) -> bool:
    """Whether a line of the output is just this path, or a folder that holds it."""
    if not is_file(word):
        return False
    lines = re.findall(r"^\S+(?=\r?$)", failure.attempt.result.text, re.MULTILINE)
    return any(word == line or word.startswith(line + "/") for line in lines)


def _narrowed_by_other_calls(failures: list[FailedCall]) -> list[FailedCall]:
    """Blame the step of a chain that has printed the same error where it was the only suspect."""
    printers: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for failure in failures:
        if failure.culprit:
            printers[next(iter(failure.errors))].add(head(failure.culprit))
    narrowed = []
    for failure in failures:
        known = printers[next(iter(failure.errors))]
        suspects = tuple(step for step in failure.suspects if head(step) in known)
        narrowed.append(replace(failure, suspects=suspects or failure.suspects))
    return narrowed
