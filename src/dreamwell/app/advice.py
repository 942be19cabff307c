"""The one thing to do next, given where a store stands."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from dreamwell.app.status import Status
from dreamwell.dream.journal import short_id
from dreamwell.recall.fitting import CLAUDE_CODE
from dreamwell.text import count

HookState = Literal[
    "installed",
    "plugin",
    "outdated",
    "outdated plugin",
    "moved",
    "disabled",
    "unreadable",
    "none",
    "no agent",
]
"""An `outdated` install lacks hooks that cues need. One that has `moved` names a program that is gone."""


@dataclass(frozen=True)
class Advice:
    command: str
    """Empty if there is nothing to run."""
    reason: str


def advise(status: Status, hooks: Mapping[str, HookState], *, is_here: bool) -> Advice:
    """Return the next step. `is_here` says that a command with no flags would mean this store."""
    return (
        _finish_dream(status)
        or _mend_hooks(hooks)
        or _dream(status, is_here)
        or _install_hooks(status, hooks)
        or _mend_lines(status)
        or _look_at_repeats(status)
        or Advice("", "Nothing waits. Dream again after a few more sessions.")
    )


def _finish_dream(status: Status) -> Advice | None:
    if status.dream is None:
        return None
    dream = short_id(status.dream.id)
    if status.open_tasks:
        reason = f"Have an agent answer {count(status.open_tasks, 'task')}, or type `dream` in one."
        return Advice("dreamwell task next --text", reason)
    if status.dream.status == "waiting":
        return Advice(f"dreamwell resume {dream}", "Every task has its answer.")
    if status.dream.status == "running":
        return Advice(f"dreamwell resume {dream}", "Finish the dream, unless it is still running elsewhere.")
    # A dream cannot be resumed once one of its changes is decided.
    if status.dream.status in ("partial", "canceled") and not status.dream.decided:
        return Advice(f"dreamwell resume {dream}", "Finish the dream, paying for nothing twice.")
    if status.changes_to_review:
        return Advice(f"dreamwell review {dream}", f"Decide on {count(status.changes_to_review, 'change')}.")
    return None


def _mend_hooks(hooks: Mapping[str, HookState]) -> Advice | None:
    for agent, state in hooks.items():
        if state == "outdated":
            return Advice(f"dreamwell install {agent}", "Bring its hooks up to date.")
        if state == "outdated plugin":
            return Advice("claude plugin update dreamwell@dreamwell", "Add the hooks that cues need.")
        if state == "moved":
            return Advice(f"dreamwell install {agent}", "Point the hooks at this installation.")
    return None


def _dream(status: Status, is_here: bool) -> Advice | None:
    command = _dream_command(status, is_here)
    if status.dream and status.dream.status == "failed":
        why = f"`dreamwell review {short_id(status.dream.id)}` says why"
        return Advice(command, f"The last dream failed: {why}.")
    if status.undreamt:
        return Advice(command, f"Learn from {count(status.undreamt, 'session')}.")
    if status.stale_changes:
        return Advice(
            command, f"Look again: later edits have made {count(status.stale_changes, 'change')} stale."
        )
    if status.dream:
        return None
    if status.notes:
        return Advice(command, "Look over the notes.")
    if status.root:
        return Advice("", "Work here with an agent, then run `dreamwell dream`.")
    return Advice("", "Add notes, or sessions with `dreamwell import`.")


def _dream_command(status: Status, is_here: bool) -> str:
    # Only a dream that starts in the project looks for its new transcripts.
    if status.root and is_here:
        return "dreamwell dream"
    if status.root and status.root.is_dir():
        return f"cd {shlex.quote(str(status.root))} && dreamwell dream"
    if status.store:
        return f"dreamwell dream --store {status.store.id}"
    return f"dreamwell dream --memory {shlex.quote(str(status.folder))}"


def _install_hooks(status: Status, hooks: Mapping[str, HookState]) -> Advice | None:
    missing = [agent for agent, state in hooks.items() if state in ("none", "no agent")]
    if not (status.notes and missing):
        return None
    if status.agent in missing:
        agent = status.agent
    elif not status.agent and len(missing) == len(hooks):
        agent = next((agent for agent in missing if hooks[agent] == "none"), CLAUDE_CODE)
    else:
        return None
    return Advice(f"dreamwell install {agent}", "Give each session its briefing, and each lesson at its cue.")


def _mend_lines(status: Status) -> Advice | None:
    if not (status.dream and status.wrong_lines):
        return None
    reason = f"It lists {count(status.wrong_lines, 'wrong line')} to mend by hand. Then dream again."
    return Advice(f"dreamwell review {short_id(status.dream.id)}", reason)


def _look_at_repeats(status: Status) -> Advice | None:
    for lesson in status.repeated:
        if lesson.delivered or lesson.shown:
            place = f"{lesson.path}:{lesson.line}"
            return Advice(
                "", f"Look at the wording and the cues of {place}: it is given, and still repeated."
            )
    return None
