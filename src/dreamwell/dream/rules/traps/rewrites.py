"""Fixes that change the failing call: other words, another command, or other arguments to a tool."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.rules.traps import places
from dreamwell.dream.rules.traps.failures import FailedCall, is_listed
from dreamwell.dream.rules.traps.fixes import Fix
from dreamwell.dream.rules.traps.steps import (
    FILTERS,
    changes_aim,
    head,
    inspects,
    is_check,
    is_file,
    is_judged,
    named_words,
    only_looks,
    prepares,
    same,
    working,
)
from dreamwell.sessions.shell import Step

_SIMILAR = 0.5


def rewrite(failure: FailedCall, passing: list[Attempt]) -> Fix | None:
    """Return the first passing step that is the failing one with other words or other quoting."""
    root = places.root_of(failure.trace)
    is_prepared = False
    for retry in passing:
        broken = _step_that_changed(failure, retry)
        for step in _new_steps(failure, retry):
            fix = _difference(failure, broken, step, retry) if broken and _is_like(broken, step) else None
            if broken and fix:
                folder = places.folder_of(broken, failure.attempt, root)
                has_moved = places.folder_of(step, retry, root) != folder
                # If something else changed too, only the error can show that the new words did it.
                if not (is_prepared or has_moved) or failure.is_glob or failure.singles_out(fix.removed):
                    return fix
            is_prepared = is_prepared or prepares(step)
    return None


def _is_like(broken: Step, step: Step) -> bool:
    return _likeness(broken, step) >= _SIMILAR and (only_looks(broken) or not only_looks(step))


def _step_that_changed(failure: FailedCall, retry: Attempt) -> Step | None:
    """Return the one suspect that the retry lacks. The others passed as they were, which clears them."""
    gone = [old for old in failure.suspects if not any(same(old, step) for step in retry.steps)]
    return gone[0] if len(gone) == 1 else None


def _new_steps(failure: FailedCall, retry: Attempt) -> list[Step]:
    return [
        step
        for step in retry.steps
        if is_judged(step, retry) and not any(same(step, old) for old in failure.attempt.steps)
    ]


def _likeness(one: Step, other: Step) -> float:
    if _inside(one.words, other.words) or _inside(other.words, one.words):
        return 1.0
    if one.words[1:] and _inside(one.words[1:], other.words[1:]) and one.words[0] != other.words[0]:
        return _SIMILAR
    return SequenceMatcher(None, _spellings(one), _spellings(other), autojunk=False).ratio()


def _spellings(step: Step) -> list[str]:
    program, *arguments = step.words[:60]
    return [_letters(word.removesuffix(".py")) for word in (program.rpartition("/")[2], *arguments)]


def _inside(part: tuple[str, ...], whole: tuple[str, ...]) -> bool:
    return any(whole[start : start + len(part)] == part for start in range(4)) and len(whole) - len(part) < 5


def _difference(failure: FailedCall, broken: Step, step: Step, retry: Attempt) -> Fix | None:
    """Return what sets two similar steps apart, unless the second has another aim."""
    before, after = (*broken.env, *broken.words), (*step.env, *step.words)
    if before == after:
        return Fix("quoting", broken, step, (retry,)) if len(step.text) > len(broken.text) else None
    removed = tuple(word for word in before if word not in after)
    added = tuple(word for word in after if word not in before)
    if not (removed or added) or failure.is_glob:
        return None
    if any(" " in word for word in (*removed, *added) if word not in step.env):
        return None  # A script or a query was rewritten, which is ordinary work.
    fix = Fix("words", broken, step, (retry,), removed=removed, added=added)
    return None if _has_another_aim(failure, broken, fix) else fix


def _has_another_aim(failure: FailedCall, broken: Step, fix: Fix) -> bool:
    step = fix.working
    named = failure.singles_out(broken.words)
    is_refused_word_gone = not set(named).isdisjoint(fix.removed)
    if changes_aim(step, fix.added) and not is_refused_word_gone:
        return True
    same_program = broken.words[0] == step.words[0]
    only_operands = same_program and not step.env and not any(map(_is_flag, fix.added))
    if only_operands and named and not is_refused_word_gone:
        return True
    if only_looks(broken) and not failure.rejection and _operands(fix.removed, broken):
        return True  # A search went on elsewhere.
    # Another file or another subcommand is another aim, unless the error is about the old one.
    for word in _operands(fix.removed, broken):
        is_respelled = any(_letters(word).startswith(_letters(new)) for new in fix.added if len(new) > 3)
        is_left_out = not fix.added and is_listed(word, failure)
        is_refused = word in named and (bool(failure.rejection) or not is_file(word))
        if not (is_refused or is_respelled or is_left_out):
            return True
    is_narrowed = same_program and not fix.removed and bool(_operands(fix.added, step))
    checks = is_check([word.replace("build", "") for word in head(broken)])
    return is_narrowed and checks and not failure.rejection


def _is_flag(word: str) -> bool:
    return word.startswith(("-", "+"))


def _letters(word: str) -> str:
    return re.sub(r"\W", "", word)


def _operands(words: Sequence[str], step: Step) -> list[str]:
    """Return those of the words that are neither the program, nor a flag, nor a flag's value."""
    return [
        word
        for before, word in zip(step.words, step.words[1:], strict=False)
        if word in words and not _is_flag(word) and (not before.startswith("-") or "/" in word)
    ]


def replacements(failure: FailedCall, broken: Step, passing: list[Attempt]) -> list[Fix]:
    """Return the other commands that may have done the job of the failing one."""
    if failure.is_glob:
        return []
    return _on_the_same_files(failure, broken, passing) or _next_command(failure, broken, passing)


def _on_the_same_files(failure: FailedCall, broken: Step, passing: list[Attempt]) -> list[Fix]:
    refused = set(named_words(failure.rejection, broken.words))
    files: set[str] = set()
    suspects = failure.attempt.steps if refused else (broken,)
    for step in suspects:
        if not places.is_move(step):
            files.update(filter(is_file, step.words[1:]))

    fixes = []
    for retry in passing:
        if not any(file in retry.call.text for file in files):
            continue
        steps = [step for step in _new_steps(failure, retry) if _can_replace(step, broken, refused)]
        if steps:
            step = steps[-1]
            own = tuple(word for word in step.words if word not in files) if refused else head(step)
            fixes.append(Fix("instead", broken, step, (retry,), added=own))
    return fixes


def _can_replace(step: Step, broken: Step, refused: set[str]) -> bool:
    if places.is_move(step) or inspects(step) or refused.intersection(step.words):
        return False
    same_program = step.words[0] == broken.words[0]
    if refused:
        is_filter = step.words[0] in FILTERS and not same_program
        return not is_filter and only_looks(step) == only_looks(broken)
    is_other_subcommand = len(head(step)) > 1 and head(step)[:2] != head(broken)[:2]
    return same_program and is_other_subcommand and not only_looks(step) and step.words[0] != "git"


def _next_command(failure: FailedCall, broken: Step, passing: list[Attempt]) -> list[Fix]:
    """Return the very next piece of work, if something ties it to the failing step."""
    for retry in passing:
        steps = [step for step in working(_new_steps(failure, retry)) if not only_looks(step)]
        if not steps:
            continue
        step = steps[0]
        if only_looks(broken) or head(step) == head(broken) or changes_aim(step, step.words):
            return []
        is_same_job = _has_same_task(failure, broken, step) or _runs_the_parent_task(failure, broken, step)
        if is_same_job or _is_advised(failure, broken, step):
            return [Fix("instead", broken, step, (retry,), added=step.words)]
        if _may_be_a_synonym(broken, step):
            return [Fix("instead", broken, step, (retry,), added=step.words, is_weak=True)]
        return []
    return []


def _is_advised(failure: FailedCall, broken: Step, step: Step) -> bool:
    """Whether the failure's own output spells out this command, and it is no mere preparation."""
    command = re.escape(step.text)
    is_printed = re.search(rf"(?<![\w/-]){command}(?![\w-])", failure.attempt.result.text)
    return bool(is_printed) and not prepares(step) and step.text not in broken.text


def _has_same_task(failure: FailedCall, broken: Step, step: Step) -> bool:
    """Whether another program runs what the error names, as `pytest` does for a task called `test`."""
    if step.words[0] == broken.words[0] or "install" in step.words or "add" in step.words:
        return False
    line = next(iter(failure.errors.values()))
    tasks = [word for word in named_words(line, broken.words[1:]) if word.isalpha() and len(word) > 2]
    return any(word.endswith(task) for word in head(step) for task in tasks)


def _runs_the_parent_task(failure: FailedCall, broken: Step, step: Step) -> bool:
    """Whether a program has no task such as `test:unit`, and then runs `test`."""
    refused = named_words(failure.rejection, broken.words[1:])
    parents = [word.partition(":")[0] for word in refused if ":" in word]
    return step.words[0] == broken.words[0] and step.words[-1] in parents


def _may_be_a_synonym(broken: Step, step: Step) -> bool:
    """Whether these are two tasks of one program, and neither is what sessions run whatever has failed."""
    if step.words[0] != broken.words[0] or "git" in step.words[:2] or prepares(step):
        return False
    if len(head(step)) < 2 or any(map(is_file, (*broken.words[1:], *step.words[1:]))):
        return False
    return not is_check(broken.words) and not is_check(step.words) and "clean" not in step.words


def other_tool(failure: FailedCall, passing: list[Attempt]) -> Fix | None:
    """Return a command that did the job, where a tool refused that command's name."""
    refused = failure.singles_out(re.findall(r"[\w:-]+", failure.attempt.call.text))
    for retry in passing:
        for step in retry.steps:
            for name in refused:
                if name in head(step)[1:]:
                    at = step.words.index(name)
                    return Fix("instead", None, step, (retry,), added=step.words[at - 1 : at + 1])
    return None


def other_arguments(failure: FailedCall, window: int) -> Fix | None:
    """Return the arguments that the error names, where the same tool passed once it was given them."""
    attempt = failure.attempt
    later = failure.trace.attempts[failure.position + 1 : failure.position + 1 + window]
    retry = next((call for call in later if call.tool == attempt.tool and call.passed), None)
    if retry is None:
        return None
    said = set(re.findall(r"\w+", attempt.result.text))
    known = _argument_names(attempt)
    added = tuple(name for name in _argument_names(retry) if name not in known and name in said)
    return Fix("argument", None, Step(added, added), (retry,), added=added) if added else None


def _argument_names(attempt: Attempt) -> list[str]:
    return re.findall(r"^(\w+): ", attempt.call.text, re.MULTILINE)
