"""What fixed one failure: a later call with the same aim that passed, as the difference between the two."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.mining.failures import Failure
from dreamwell.dream.mining.steps import (
    FILTERS,
    OTHER_AIM,
    drops_a_safeguard,
    edits_files,
    head,
    inspects,
    is_file,
    named_words,
    only_looks,
    same,
    working,
)
from dreamwell.sessions.shell import Step, program_name

_WINDOW = 10
_SIMILAR = 0.5


@dataclass(frozen=True)
class Fix:
    kind: Literal["words", "quoting", "directory", "step", "instead"]
    removed: tuple[str, ...]
    added: tuple[str, ...]
    broken: Step | None
    """The step that failed, where the call was a shell command."""
    working: Step
    shown_by: tuple[Attempt, ...]
    """The calls that did it, the one that holds `working` first."""

    @property
    def key(self) -> tuple[str, ...]:
        """Equal for the same fix in another session."""
        return (self.kind, *(word.split("/")[0] for word in self.removed), ">", *self.added)


def find_fix(failure: Failure, failed: Container[int]) -> Fix | Literal["edited"] | None:
    """`failed` holds the `id` of every attempt that is a failure. "edited" means ordinary work."""
    attempt = failure.attempt
    later = [
        each
        for each in failure.trace.attempts[failure.position + 1 : failure.position + 40]
        # A call that was sent before the error arrived is no answer to it.
        if each.call.line > attempt.result.line and each.call.act in ("shell", "edit")
    ][:_WINDOW]
    edit = next((number for number, each in enumerate(later) if _edits(each)), len(later))
    passing = [each for each in later[:edit] if each.passed and each.steps and id(each) not in failed]
    fix = _shell_fix(failure, passing) if attempt.steps else _other_tool(failure, passing)
    if fix:
        old = (*fix.broken.env, *fix.broken.words) if fix.broken else ()
        new = [word for word in (*fix.working.env, *fix.working.words) if word not in old]
        # Beside an operation's own name, `-f` more often gives a field or a file than forces anything.
        if not drops_a_safeguard([word for word in new if word != "-f" or fix.kind != "instead"]):
            return fix
        return None
    again = failure.trace.attempts[failure.position + 1 :]
    is_retried = bool(attempt.steps) or any(
        each.call.text == attempt.call.text and each.passed for each in again
    )
    return "edited" if edit < len(later) and is_retried and not failure.rejection else None


def blamed(failure: Failure) -> list[Step]:
    """The steps that the error may be about: the one that it names, or else all that do some work."""
    steps = failure.attempt.steps
    line = failure.rejection or next(iter(failure.errors.values()))
    speaker = program_name(line.partition(":")[0])
    speaking = [step for step in steps if speaker in map(program_name, step.words[:2])]
    naming = [step for step in speaking or steps if failure.rejection and named_words(line, step.words)]
    return naming[:1] or speaking[:1] or working(steps) or list(steps[:1])


def _edits(attempt: Attempt) -> bool:
    return (attempt.call.act == "edit" and attempt.passed) or any(map(edits_files, attempt.steps))


def _shell_fix(failure: Failure, passing: list[Attempt]) -> Fix | None:
    suspects = blamed(failure)
    fixes = [_same_again(failure.attempt, suspects[-1], passing), _rewrite(failure, suspects, passing)]
    if failure.rejection:
        fixes.reverse()
    return next(filter(None, fixes), None) or _replacement(failure, suspects, passing)


def _same_again(attempt: Attempt, broken: Step, passing: list[Attempt]) -> Fix | None:
    """The same step passed later, somewhere else or after something else."""
    between: list[tuple[Step, Attempt]] = []
    for retry in passing:
        for step in retry.steps:
            if same(step, broken) and not only_looks(step):
                own = [
                    (each, by) for each, by in between if not any(same(each, old) for old in attempt.steps)
                ]
                return _prepared(step, own, retry) or _elsewhere(attempt, step, own, retry)
            between.append((step, retry))
    return None


def _prepared(step: Step, before: list[tuple[Step, Attempt]], retry: Attempt) -> Fix | None:
    done = [
        (each, by)
        for each, by in before
        if each.words[0] != "cd" and each.joiner != "|" and not only_looks(each)
    ]
    if not done:
        return None
    # Of several steps, the one closest to the command is likeliest to be its companion.
    first, by = max(done, key=lambda each: len(set(head(each[0])) & set(head(step))))
    own = tuple(word for word in first.words if not (is_file(word) and word in step.words[1:]))
    return Fix("step", (), own, step, first, tuple(dict.fromkeys((by, retry))))


def _elsewhere(
    attempt: Attempt, step: Step, before: list[tuple[Step, Attempt]], retry: Attempt
) -> Fix | None:
    moves = [(each.words[1], by) for each, by in before if each.words[0] == "cd" and len(each.words) == 2]
    if not moves or moves[-1][0].strip("./") == "":
        return None
    place, by = moves[-1]
    # Within the project, a place is the same in every checkout.
    place = place.removeprefix(attempt.call.directory + "/") if attempt.call.directory else place
    return Fix("directory", (), (place.rstrip("/"),), step, step, tuple(dict.fromkeys((retry, by))))


def _rewrite(failure: Failure, suspects: list[Step], passing: list[Attempt]) -> Fix | None:
    for retry in passing:
        new = [step for step in retry.steps if not any(same(step, each) for each in failure.attempt.steps)]
        gone = [step for step in suspects if not any(same(step, each) for each in retry.steps)]
        pairs = [
            (broken, step) for broken in gone for step in new if only_looks(broken) or not only_looks(step)
        ]
        for broken, step in sorted(pairs, key=lambda pair: -_likeness(*pair)):
            if _likeness(broken, step) >= _SIMILAR and (fix := _difference(failure, broken, step, retry)):
                return fix
    return None


def _likeness(one: Step, other: Step) -> float:
    if _inside(one.words, other.words) or _inside(other.words, one.words):
        return 1.0
    if one.words[1:] and _inside(one.words[1:], other.words[1:]) and one.words[0] != other.words[0]:
        return _SIMILAR
    return SequenceMatcher(None, one.words[:60], other.words[:60], autojunk=False).ratio()


def _inside(part: tuple[str, ...], whole: tuple[str, ...]) -> bool:
    return any(whole[start : start + len(part)] == part for start in range(4)) and len(whole) - len(part) < 5


def _difference(failure: Failure, broken: Step, step: Step, retry: Attempt) -> Fix | None:
    before, after = (*broken.env, *broken.words), (*step.env, *step.words)
    if before == after:
        return Fix("quoting", (), (), broken, step, (retry,)) if len(step.text) > len(broken.text) else None
    removed = tuple(word for word in before if word not in after)
    added = tuple(word for word in after if word not in before)
    named = named_words(failure.rejection, broken.words)
    if not (removed or added) or not OTHER_AIM.isdisjoint(added) or failure.is_glob:
        return None
    if any(" " in word for word in (*removed, *added) if word not in step.env):
        return None  # A script or a query was rewritten, which is ordinary work.
    same_program = broken.words[0] == step.words[0]
    if named and set(named) <= set(after) and same_program and not step.env and added[:1] < ("-",):
        return None
    # Another file or another subcommand is another aim, unless the error is about the old one.
    for word in _operands(removed, broken):
        if word not in named and (added or not _is_listed(word, failure.attempt.result.text)):
            return None
    if _operands(added, step) and not removed and same_program and not failure.rejection:
        return None
    return Fix("words", removed, added, broken, step, (retry,))


def _operands(words: Sequence[str], step: Step) -> list[str]:
    """Those of the words that are neither the program, nor a flag, nor a flag's value."""
    return [
        word
        for before, word in zip(step.words, step.words[1:], strict=False)
        if word in words and not word.startswith("-") and (not before.startswith("-") or "/" in word)
    ]


def _is_listed(word: str, output: str) -> bool:
    return any(word == path or word.startswith(path + "/") for path in map(str.strip, output.splitlines()))


def _replacement(failure: Failure, suspects: list[Step], passing: list[Attempt]) -> Fix | None:
    """Another program, or another subcommand, did the job on the same files."""
    broken = suspects[-1]
    named = set(named_words(failure.rejection, broken.words))
    steps = failure.attempt.steps if named else [broken]
    files = {word for step in steps if step.words[0] != "cd" for word in step.words[1:] if is_file(word)}
    for retry in passing if not failure.is_glob else ():
        new = [
            step
            for step in retry.steps
            if step.words[0] != "cd" and not inspects(step) and not named.intersection(step.words)
            if step.words[0] == broken.words[0] or (named and step.words[0] not in FILTERS)
            if named or (head(step)[:2] != head(broken)[:2] and len(head(step)) > 1 and not only_looks(step))
        ]
        if new and any(file in retry.call.text for file in files):
            own = tuple(word for word in new[-1].words if word not in files)
            return Fix("instead", (), own if named else head(new[-1]), broken, new[-1], (retry,))
    return None


def _other_tool(failure: Failure, passing: list[Attempt]) -> Fix | None:
    """A tool refused a name, and a command of that name did the job."""
    names = named_words(failure.rejection, re.findall(r"[\w:-]+", failure.attempt.call.text))
    for retry in passing:
        for step in retry.steps:
            if name := next((name for name in names if name in head(step)[1:]), None):
                at = step.words.index(name)
                return Fix("instead", (), step.words[at - 1 : at + 1], None, step, (retry,))
    return None
