"""What a session did about one failure, and which of the calls that followed may have fixed it."""

import re
from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Literal

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.rules.traps import places
from dreamwell.dream.rules.traps.failures import FailedCall
from dreamwell.dream.rules.traps.fixes import Fix
from dreamwell.dream.rules.traps.rewrites import other_arguments, other_tool, replacements, rewrite
from dreamwell.dream.rules.traps.safeguards import is_unsafe
from dreamwell.dream.rules.traps.steps import (
    edits_files,
    head,
    is_check,
    is_file,
    is_judged,
    only_looks,
    prepares,
    same,
)
from dreamwell.sessions.diagnostics import bare
from dreamwell.sessions.shell import Step
from dreamwell.triggers import signature

_WINDOW = 10
"""The commands and edits after a failure among which its fix is looked for."""
_REACH = 40
"""The same, counting calls of every kind."""

_Ran = tuple[Step, Attempt]


@dataclass(frozen=True)
class Response:
    """How a session got past a failure."""

    kind: Literal["fixed", "edited", "retried", "forced", "unknown"]
    """Edits are ordinary work, a retry shows a fault that went away, and force is never taught."""
    fixes: tuple[Fix, ...] = ()
    """All that may have done it. Other sessions tell which one did."""


def find_response(failure: FailedCall, failed: Container[int]) -> Response:
    """Read the calls after a failure. `failed` holds the `id` of every attempt that is a failure."""
    passing, is_edited = _passes_before_an_edit(failure, failed)
    if failure.attempt.steps:
        response = _shell_response(failure, passing)
    elif fix := other_tool(failure, passing) or other_arguments(failure, _WINDOW):
        response = Response("fixed", (fix,))
    else:
        response = Response("unknown")

    if response.kind == "unknown" and is_edited and _edits_may_help(failure):
        return Response("edited")
    if any(_is_forced(fix, failure) for fix in response.fixes):
        return Response("forced")
    root = places.root_of(failure.trace)
    return replace(response, fixes=tuple(fix.portable(root) for fix in response.fixes))


def _passes_before_an_edit(failure: FailedCall, failed: Container[int]) -> tuple[list[Attempt], bool]:
    """Return the commands that passed after the failure, up to the first edit, and whether one came."""
    later = [
        attempt
        for attempt in failure.trace.attempts[failure.position + 1 : failure.position + _REACH]
        # A call that was sent before the error arrived is no answer to it.
        if attempt.call.line > failure.attempt.result.line and attempt.call.act in ("shell", "edit")
    ]
    passing: list[Attempt] = []
    for attempt in later[:_WINDOW]:
        if (attempt.call.act == "edit" and attempt.passed) or any(map(edits_files, attempt.steps)):
            return passing, True
        if attempt.passed and attempt.steps and id(attempt) not in failed:
            passing.append(attempt)
    return passing, False


def _edits_may_help(failure: FailedCall) -> bool:
    if failure.rejection:
        return False
    later = failure.trace.attempts[failure.position + 1 :]
    return bool(failure.attempt.steps) or any(
        attempt.passed and attempt.call.text == failure.attempt.call.text for attempt in later
    )


def _is_forced(fix: Fix, failure: FailedCall) -> bool:
    if fix.kind == "argument":
        return False
    return is_unsafe(fix.broken, fix.working, refused=failure.singles_out(fix.removed))


def prints_again(attempt: Attempt, error: str) -> bool:
    """Whether a call's output holds a line with this signature, whatever its exit status."""
    lines = (*attempt.errors, *attempt.result.text.splitlines())
    return any(signature(bare(line.strip())) == error for line in lines)


def _shell_response(failure: FailedCall, passing: list[Attempt]) -> Response:
    rewritten = rewrite(failure, passing)
    broken = failure.culprit
    repeated = _repeated(failure, broken, passing) if broken and not only_looks(broken) else None
    if repeated and not (rewritten and _rewrite_wins(failure, rewritten, repeated)):
        return repeated
    fixes = [rewritten] if rewritten else []
    if broken and not (rewritten and rewritten.broken and not only_looks(rewritten.broken)):
        fixes += replacements(failure, broken, passing)
    return Response("fixed" if fixes else "unknown", tuple(fixes))


def _rewrite_wins(failure: FailedCall, rewritten: Fix, repeated: Response) -> bool:
    """Whether to believe a changed call although the unchanged one passed too."""
    return repeated.kind != "retried" and bool(failure.rejection) and not rewritten.is_weak


def _repeated(failure: FailedCall, broken: Step, passing: list[Attempt]) -> Response | None:
    """If the same step passed later, return what had changed: its folder, its joiner, or earlier steps."""
    between: list[_Ran] = []
    for retry in passing:
        for step in retry.steps:
            if same(step, broken) and is_judged(step, retry):
                return _what_changed(failure, broken, (step, retry), between)
            between.append((step, retry))
    return None


def _what_changed(failure: FailedCall, broken: Step, passed: _Ran, between: list[_Ran]) -> Response:
    step, retry = passed
    if step.joiner != broken.joiner and f"'{broken.joiner}'" in failure.attempt.result.text:
        fix = Fix("joiner", broken, step, (retry,), removed=(broken.joiner,), added=(step.joiner,))
        return Response("fixed", (fix,))

    new = [ran for ran in between if not any(same(ran[0], old) for old in failure.attempt.steps)]
    if any(is_unsafe(None, earlier) for earlier, _ in new if not only_looks(earlier)):
        return Response("forced")
    preparations = _preparations(failure, passed, new)

    root = places.root_of(failure.trace)
    folder, moved_by = _folder_of_retry(passed, between, root)
    if folder == places.folder_of(broken, failure.attempt, root):
        return Response("fixed" if preparations else "retried", tuple(preparations))
    move = _move(step, folder, root, shown_by=tuple(dict.fromkeys((retry, moved_by))))
    if move is None or any(not fix.is_weak for fix in preparations):
        return Response("unknown")  # Two things changed, and either may have done it.
    return Response("fixed", (move,))


def _folder_of_retry(passed: _Ran, between: list[_Ran], root: str) -> tuple[str, Attempt]:
    """Return where the step passed, and the call that went there."""
    step, retry = passed
    folder = places.folder_of(step, retry, root)
    moves = [(earlier, call) for earlier, call in between if places.is_move(earlier)]
    if not moves:
        return folder, retry
    move, call = moves[-1]
    if len(call.steps) == 1 and call.call.directory == retry.call.directory:
        # Some transcripts give every call the folder in which the session began.
        folder = places.folder_after(move, folder, root)
    return folder, call


def _move(step: Step, folder: str, root: str, shown_by: tuple[Attempt, ...]) -> Fix | None:
    """Return the fix of running a step in this folder, unless only one machine has such a folder."""
    if path := places.path_from(root, folder):
        return Fix("directory", step, step, shown_by, added=(path,))
    if path := places.path_from(folder, places.normal(root)):
        return Fix("parent", step, step, shown_by, added=(path,))
    return None


def _preparations(failure: FailedCall, passed: _Ran, between: list[_Ran]) -> list[Fix]:
    """Return a fix for each step that may have made the failing one pass, the likeliest first."""
    step, retry = passed
    said = _plain_words(" ".join(failure.errors.values()))
    ranked = []
    for earlier, call in between:
        if places.is_move(earlier) or earlier.joiner == "|" or only_looks(earlier):
            continue
        is_named = bool(said & _plain_words(" ".join(word for word in earlier.words if not is_file(word))))
        shared = len(set(head(earlier)) & set(head(step)))
        bearing = 2 * prepares(earlier) + shared + is_named
        if not (prepares(earlier) or is_named) and _is_habit(earlier, step):
            continue
        bearing += 2 * (call is retry) + (earlier.words[0] == "make")
        own = tuple(word for word in earlier.words if not (is_file(word) and word in step.words[1:]))
        shown_by = tuple(dict.fromkeys((call, retry)))
        ranked.append((bearing, Fix("step", step, earlier, shown_by, added=own, is_weak=not bearing)))
    return [fix for _, fix in sorted(ranked, key=lambda pair: -pair[0])]


def _is_habit(earlier: Step, failing: Step) -> bool:
    """Whether sessions run such a step whatever has just failed: git, or one more check."""
    if "git" in earlier.words[:2]:
        return "git" not in failing.words[:2]
    return is_check(earlier.words[:4]) and is_check(failing.words[:4])


def _plain_words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{3,}", text.lower()))
