"""Holding one document against the checkout. A false alarm counts for more than a miss."""

import posixpath
from dataclasses import dataclass, replace

from dreamwell.checkout.finding import find_references
from dreamwell.checkout.locating import Locator
from dreamwell.checkout.manifests import Manifests
from dreamwell.checkout.paths import is_below, joined, parent, upwards
from dreamwell.checkout.reference import TASK_KINDS, Kind, Reference, has_extension
from dreamwell.checkout.repository import Checkout
from dreamwell.checkout.verdict import UNKNOWN, Verdict
from dreamwell.checkout.wording import (
    is_forbidden,
    is_said_to_be_absent,
    is_said_to_be_passing,
    may_be_disapproved,
    may_be_supposed,
)
from dreamwell.instruction_files import is_on_demand

_TASK_NOUNS = {"script": "script", "make": "target", "just": "recipe"}
_DEAD = ("gone", "missing", "outside")
_PAGES_OF_A_HOST = frozenset(["blob", "raw", "tree", "actions", "wiki", "releases"])
"""A link can climb out of the repository to reach these on the site that shows it."""
_SHORT_COMMIT = 10
_ENOUGH_TO_TELL = 3
_LINES_NEARBY = 2


@dataclass(frozen=True)
class Problem:
    """A reference that leads nowhere."""

    line: int
    kind: Kind
    reference: str
    """The path as written, an entry's path from the root, or the command that runs a task."""
    reason: str
    commit: str | None = None
    """The commit that renamed or removed it, if git knows of one."""
    moved_to: str | None = None
    """Its path from the root now, or a task's new name."""
    mended: str | None = None
    """The line without its ending, with this and every other renamed reference in it put right."""


def find_problems(checkout: Checkout, text: str, path: str | None = None) -> list[Problem]:
    """Return the dead references in a Markdown text, in its order. What cannot be checked is remarked on.

    `path` is the document's own, from the root. Without one it is a note that is kept elsewhere: its paths
    are read from the root, and its links are not checked.
    """
    lines = [line.removesuffix("\r") for line in text.split("\n")]
    judged = judge_references(checkout, text, path)
    is_about_elsewhere = bool(path and is_on_demand(path)) and _is_mostly_unresolved(judged)
    absent = [(reference, verdict) for reference, verdict in judged if verdict.state in _DEAD]
    passing = set()
    for reference, verdict in absent:
        if reference.kind == "path" and is_said_to_be_passing(reference, lines):
            passing.add(verdict.place)
    present: dict[int, list[Reference]] = {}
    for reference, verdict in judged:
        if verdict.state == "present":
            present.setdefault(reference.line, []).append(reference)
    dead = []
    for reference, verdict in absent:
        if not passing.isdisjoint(upwards(verdict.place)):
            continue
        if reference.kind != "link" and (
            is_said_to_be_absent(reference, lines) or is_forbidden(reference, lines)
        ):
            continue
        if _has_new_name_beside(reference, verdict, present, reach=0):
            continue
        if verdict.state == "missing" and (not reference.is_certain or may_be_supposed(reference, lines)):
            continue
        if is_about_elsewhere and not is_below(verdict.place, parent(path or "")):
            continue
        # An edit must not turn "old, then new" into "new, then new", or forbid the new name.
        is_contrasted = _has_new_name_beside(reference, verdict, present, reach=_LINES_NEARBY)
        is_doubtful = verdict.replacement and (is_contrasted or may_be_disapproved(reference, lines))
        dead.append((reference, replace(verdict, replacement=None) if is_doubtful else verdict))
    return _mended_problems(dead, lines)


def _has_new_name_beside(
    old: Reference, verdict: Verdict, present: dict[int, list[Reference]], *, reach: int
) -> bool:
    """Whether what a reference was renamed to is named within `reach` lines. `present` is by line."""
    new = verdict.departure.moved_to if verdict.departure else None
    if new is None:
        return False
    for line in range(old.line - reach, old.line + reach + 1):
        for other in present.get(line, []):
            if (other.kind in TASK_KINDS) != (old.kind in TASK_KINDS):
                continue
            ending = "/" + posixpath.normpath(other.target).replace("../", "").lstrip("/")
            if f"/{new}".endswith(ending) and not f"/{verdict.place}".endswith(ending):
                return True
    return False


def _mended_problems(dead: list[tuple[Reference, Verdict]], lines: list[str]) -> list[Problem]:
    """Return one problem for each thing that a line names, with all of that line's replacements made."""
    mended: dict[int, str] = {}
    for reference, verdict in reversed(dead):
        if verdict.replacement:
            line = mended.get(reference.line, lines[reference.line - 1])
            mended[reference.line] = _with_replacement(line, reference, verdict.replacement)
    problems: dict[tuple[int, str, str], Problem] = {}
    for reference, verdict in dead:
        problem = _problem(reference, verdict)
        key = (problem.line, problem.reference, problem.reason)
        problems.setdefault(key, problem)
        if verdict.replacement:
            problems[key] = replace(problems[key], mended=mended[reference.line])
    return list(problems.values())


def judge_references(
    checkout: Checkout, text: str, path: str | None = None
) -> list[tuple[Reference, Verdict]]:
    """Return each reference with what the checkout says of it, whatever the words around it say."""
    folder = parent(path or "")
    references = find_references(text)
    if path is None:
        references = [reference for reference in references if reference.kind not in ("link", "import")]
    paths = [reference for reference in references if reference.kind not in TASK_KINDS]
    locator, manifests = Locator(checkout, folder, text, paths), Manifests(checkout, folder)
    judged = []
    for reference in references:
        if path and reference.kind == "link" and joined(folder, reference.target.lstrip("/")) is None:
            judged.append((reference, _judge_link_out(checkout, path, reference)))
            continue
        judge = manifests.judge if reference.kind in TASK_KINDS else locator.judge
        judged.append((reference, judge(reference)))
    return judged


def _judge_link_out(checkout: Checkout, path: str, link: Reference) -> Verdict:
    """A committed link to a file outside the repository is dead in a clone, whatever lies there now."""
    is_page_of_host = not _PAGES_OF_A_HOST.isdisjoint(link.target.split("/"))
    if path in checkout.tracked and has_extension(link.target) and not is_page_of_host:
        return Verdict("outside", link.target)
    checkout.remark(f"{path}:{link.line}: {link.written} leaves the repository, and was not checked.")
    return UNKNOWN


def _is_mostly_unresolved(judged: list[tuple[Reference, Verdict]]) -> bool:
    """A skill that was written for any project names much that this one never had."""
    states = [verdict.state for _, verdict in judged]
    strange = states.count("missing") + states.count("unknown")
    return strange >= _ENOUGH_TO_TELL and strange * 2 > len(states)


def _with_replacement(line: str, reference: Reference, replacement: str) -> str:
    before, after = line[: reference.column], line[reference.column + len(reference.written) :]
    if reference.kind == "link":
        # A label that spells out the old path spells out the new one.
        for mark in ("", "`"):
            label = f"[{mark}{reference.written}{mark}]("
            if before.endswith(label):
                before = f"{before.removesuffix(label)}[{mark}{replacement}{mark}]("
    return before + replacement + after


def _problem(reference: Reference, verdict: Verdict) -> Problem:
    departure = verdict.departure
    is_task = reference.kind in TASK_KINDS
    reason = "does not exist"
    if verdict.state == "outside":
        reason = "leaves the repository, so it leads nowhere in a clone"
    if departure:
        what = f"was renamed to {departure.moved_to}" if departure.moved_to else "was removed"
        if departure.is_split:
            what = "was split up"
        when = f"in {departure.commit[:_SHORT_COMMIT]}" if departure.commit else "since the last commit"
        reason = f"{what} {when}"
    if is_task:
        lack = f"names no {_TASK_NOUNS[reference.kind]} of {verdict.place}"
        reason = f"{lack}: it {reason}" if departure else lack
    shown = verdict.place if reference.kind == "tree" else reference.written
    return Problem(
        line=reference.line,
        kind=reference.kind,
        reference=reference.command or shown,
        reason=reason,
        commit=(departure.commit or None) if departure else None,
        moved_to=departure.moved_to if departure else None,
    )
