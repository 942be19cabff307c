"""What fixed one failure: a later call with the same aim that passed, as the difference between the two."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.mining.failures import Failure
from dreamwell.dream.mining.safeguards import is_unsafe
from dreamwell.dream.mining.steps import (
    FILTERS,
    OTHER_AIM,
    edits_files,
    head,
    inspects,
    is_check,
    is_file,
    named_words,
    only_looks,
    prepares,
    same,
    working,
)
from dreamwell.sessions.diagnostics import is_routine
from dreamwell.sessions.shell import Step, program_name

_WINDOW = 10
_SIMILAR = 0.5


@dataclass(frozen=True)
class Fix:
    kind: Literal["words", "quoting", "directory", "step", "instead", "joiner", "argument"]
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
        return None if is_unsafe(fix.broken, fix.working) else fix
    if not attempt.steps and (fix := _other_arguments(failure)):
        return fix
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
    fixes = [_same_again(failure, suspects[-1], passing), _rewrite(failure, suspects, passing)]
    if failure.rejection:
        fixes.reverse()
    return next(filter(None, fixes), None) or _replacement(failure, suspects, passing)


def _same_again(failure: Failure, broken: Step, passing: list[Attempt]) -> Fix | None:
    """The same step passed later: somewhere else, after something else, or joined differently."""
    attempt = failure.attempt
    between: list[tuple[Step, Attempt]] = []
    for retry in passing:
        for step in retry.steps:
            if same(step, broken) and not only_looks(step):
                if step.joiner != broken.joiner and f"'{broken.joiner}'" in attempt.result.text:
                    return Fix("joiner", (broken.joiner,), (step.joiner,), broken, step, (retry,))
                own = [
                    (each, by) for each, by in between if not any(same(each, old) for old in attempt.steps)
                ]
                return _prepared(failure, step, own, retry) or _elsewhere(attempt, step, own, retry)
            between.append((step, retry))
    return None


def _prepared(failure: Failure, step: Step, before: list[tuple[Step, Attempt]], retry: Attempt) -> Fix | None:
    said = set(re.findall(r"[a-z]{3,}", " ".join(failure.errors.values()).lower()))

    def bearing(each: Step, by: Attempt) -> int:
        named = said.intersection(
            re.findall(r"[a-z]{3,}", " ".join(w for w in each.words if not is_file(w)).lower())
        )
        return 2 * (by is retry) + 2 * prepares(each) + len(set(head(each)) & set(head(step))) + bool(named)

    done = [
        (bearing(each, by), each, by)
        for each, by in before
        if each.words[0] != "cd" and each.joiner != "|" and not only_looks(each)
        if prepares(each) or not is_check(each.words[:4])
    ]
    if not done:
        return None
    best, first, by = max(done, key=lambda each: each[0])
    # Nothing tells which of several unrelated steps it was.
    if not best and len(done) > 1:
        return None
    own = tuple(word for word in first.words if not (is_file(word) and word in step.words[1:]))
    return Fix("step", (), own, step, first, tuple(dict.fromkeys((by, retry))))


def _elsewhere(
    attempt: Attempt, step: Step, before: list[tuple[Step, Attempt]], retry: Attempt
) -> Fix | None:
    here = attempt.call.directory
    moves = [(each.words[1], by) for each, by in before if each.words[0] == "cd" and len(each.words) == 2]
    if not moves and retry.call.directory not in (here, ""):
        moves = [(retry.call.directory, retry)]
    if not moves or moves[-1][0].strip("./") == "":
        return None
    place, by = moves[-1]
    # Within the project, a place is the same in every checkout.
    place = place.removeprefix(here + "/") if here else place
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
    a, b = ([_letters(word.removesuffix(".py")) for word in step.words[:60]] for step in (one, other))
    return SequenceMatcher(None, a, b, autojunk=False).ratio()


def _inside(part: tuple[str, ...], whole: tuple[str, ...]) -> bool:
    return any(whole[start : start + len(part)] == part for start in range(4)) and len(whole) - len(part) < 5


def _difference(failure: Failure, broken: Step, step: Step, retry: Attempt) -> Fix | None:
    before, after = (*broken.env, *broken.words), (*step.env, *step.words)
    if before == after:
        return Fix("quoting", (), (), broken, step, (retry,)) if len(step.text) > len(broken.text) else None
    removed = tuple(word for word in before if word not in after)
    added = tuple(word for word in after if word not in before)
    named = named_words(failure.rejection, broken.words)
    if not (removed or added) or failure.is_glob or (OTHER_AIM.intersection(added) and not failure.rejection):
        return None
    if any(" " in word for word in (*removed, *added) if word not in step.env) or only_looks(
        step
    ) > only_looks(broken):
        return None  # A script or a query was rewritten, which is ordinary work.
    same_program = broken.words[0] == step.words[0]
    if named and set(named) <= set(after) and same_program and not step.env and not _has_flag(added):
        return None
    # A flag that makes a failing test pass has most likely stopped it from being judged.
    is_verdict = is_routine(next(iter(failure.errors.values())))
    if is_verdict and same_program and added and not set(added) <= set(step.env):
        return None
    # Another file or another subcommand is another aim, unless the error is about the old one.
    for word in _operands(removed, broken):
        respelled = any(_letters(word).startswith(_letters(new)) for new in added if len(new) > 3)
        if (
            word not in named
            and not respelled
            and (added or not _is_listed(word, failure.attempt.result.text))
        ):
            return None
    narrowed = _operands(added, step) and not removed and same_program and not failure.rejection
    if narrowed and is_check([word.replace("build", "") for word in head(broken)]):
        return None
    return Fix("words", removed, added, broken, step, (retry,))


def _has_flag(words: Sequence[str]) -> bool:
    return any(word.startswith(("-", "+")) for word in words)


def _letters(word: str) -> str:
    return re.sub(r"\W", "", word)


def _operands(words: Sequence[str], step: Step) -> list[str]:
    """Those of the words that are neither the program, nor a flag, nor a flag's value."""
    return [
        word
        for before, word in zip(step.words, step.words[1:], strict=False)
        if word in words and not _has_flag([word]) and (not before.startswith("-") or "/" in word)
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


def _other_arguments(failure: Failure) -> Fix | None:
    """The same tool passed once it was given an argument that its error names."""
    attempt = failure.attempt
    later = failure.trace.attempts[failure.position + 1 : failure.position + 1 + _WINDOW]
    retry = next((each for each in later if each.tool == attempt.tool and each.passed), None)
    if retry is None:
        return None
    given, known = (re.findall(r"^(\w+): ", each.call.text, re.MULTILINE) for each in (retry, attempt))
    said = set(re.findall(r"\w+", attempt.result.text))
    added = tuple(name for name in given if name not in known and name in said)
    return Fix("argument", (), added, None, Step(added, added), (retry,)) if added else None
