import shutil
import textwrap
import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dreamwell.cli.options import json_option, store_options
from dreamwell.cli.output import moment, near, print_json, say
from dreamwell.database.connection import existing_database
from dreamwell.dream.journal import short_id
from dreamwell.text import clip, count

if TYPE_CHECKING:
    from dreamwell.app.advice import Advice, HookState
    from dreamwell.app.status import Status
    from dreamwell.dream.report import LessonRecord

_LABEL = 10
_WIDEST = 110
_LESSONS_SHOWN = 3
_HOOK_WORDS: dict["HookState", str] = {
    "installed": "installed",
    "plugin": "installed as a plugin",
    "outdated": "an earlier install, whose hooks are too few or cannot start",
    "outdated plugin": "an earlier plugin, without the hooks that cues need",
    "moved": "installed, but the program that they run is gone",
    "disabled": "installed, but `disableAllHooks` turns them off",
    "unreadable": "its settings cannot be read",
    "none": "not installed",
    "no agent": "not installed",
}


@click.command("status")
@click.option("--all", "every", is_flag=True, help="A line for every project.")
@store_options
@json_option
def command(every: bool, memory: Path | None, store_name: str | None, as_json: bool) -> None:
    """Show what waits, how lessons fare, and what to do next. It changes nothing."""
    from dreamwell.app.status import status_of, status_of_all

    if sum(map(bool, (every, memory, store_name))) > 1:
        raise click.UsageError("give only one of --all, --memory and --store")
    database = existing_database()
    if every and as_json:
        print_json({"projects": [_data(status, is_here=False) for status in status_of_all(database)]})
        return
    if every:
        _print_table(status_of_all(database))
        return
    status = status_of(database, Path.cwd(), folder=memory, name=store_name)
    is_here = bool(status.root and Path.cwd().is_relative_to(status.root))
    is_here |= not (memory or store_name or status.folder == Path.cwd())
    if as_json:
        print_json(_data(status, is_here=is_here))
    else:
        _print_status(status, is_here=is_here)


def _hooks_and_advice(status: "Status", is_here: bool) -> tuple[dict[str, "HookState"], "Advice"]:
    from dreamwell.agents.installed import hook_states
    from dreamwell.app.advice import advise

    hooks = hook_states(status.root) if status.root else {}
    return hooks, advise(status, hooks, is_here=is_here)


def _data(status: "Status", *, is_here: bool) -> dict[str, object]:
    hooks, advice = _hooks_and_advice(status, is_here)
    return {
        "notes": status.notes,
        "sessions": status.sessions,
        "undreamt": status.undreamt,
        "unarchived": status.unarchived,
        "open_changes": status.open_changes,
        "open_tasks": status.open_tasks,
        "lessons": len(status.lessons),
        "lessons_repeated": len(status.repeated),
        "lessons_not_repeated": len(status.not_repeated),
        "name": status.name,
        "store": status.store and status.store.id,
        "dream": status.dream and status.dream.id,
        "hooks": {agent: {"state": hooks[agent], "last_fired": status.fired.get(agent)} for agent in hooks},
        "next": asdict(advice),
    }


def _print_status(status: "Status", *, is_here: bool) -> None:
    hooks, advice = _hooks_and_advice(status, is_here)
    title = f"{status.name} ({near(status.root)})" if status.root and not is_here else status.name
    say(title if status.store else f"{title} has no store yet", bold=True)
    say()
    notes = f"{status.notes:,} in {near(status.folder)}" if status.folder else f"{status.notes:,}"
    _rows("Notes", [notes if status.notes else "none"])
    _rows("Sessions", [_sessions_text(status)])
    _rows("Dream", [_dream_text(status)])
    _rows("Hooks", _hook_lines(status, hooks))
    _print_lessons(status)
    say()
    if advice.command:
        # On one line, so that it can be copied.
        say(f"{'Next':<{_LABEL}}{advice.command}", bold=True)
    _rows("" if advice.command else "Next", [advice.reason])


def _rows(label: str, lines: list[str], *, indent: int = 0, colour: str | None = None) -> None:
    """Print lines beside one label, wrapped at spaces."""
    width = max(40, min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST))
    for line in lines:
        wrapped = textwrap.fill(
            line,
            width,
            initial_indent=label.ljust(_LABEL + indent),
            subsequent_indent=" " * (_LABEL + indent),
            break_long_words=False,
            break_on_hyphens=False,
        )
        say(wrapped, fg=colour)
        label = ""


def _sessions_text(status: "Status") -> str:
    if not status.sessions:
        return "none"
    if status.read_by_rules_alone == status.sessions:
        return f"{status.sessions:,}, read by rules alone"
    behind = []
    if status.undreamt:
        behind.append(f"{status.undreamt:,} not yet dreamt")
    if status.read_by_rules_alone:
        behind.append(f"{status.read_by_rules_alone:,} read by rules alone")
    if not behind:
        return f"{status.sessions:,}, all dreamt"
    return f"{status.sessions:,}, with {' and '.join(behind)}"


def _dream_text(status: "Status") -> str:
    dream = status.dream
    if dream is None:
        return "none yet"
    facts = [f"{short_id(dream.id)}, {_ago(dream.created)}"]
    if dream.status != "completed":
        facts.append(dream.status)
    if status.open_tasks:
        facts.append(f"{count(status.open_tasks, 'task')} to answer")
    if status.changes_to_review:
        facts.append(f"{count(status.changes_to_review, 'change')} to review")
    if status.stale_changes:
        facts.append(count(status.stale_changes, "stale change"))
    if status.wrong_lines:
        facts.append(f"{count(status.wrong_lines, 'wrong line')} to mend")
    if dream.status == "completed" and not (status.open_changes or status.wrong_lines):
        facts.append("nothing to review")
    return "; ".join(facts)


def _hook_lines(status: "Status", hooks: dict[str, "HookState"]) -> list[str]:
    from dreamwell.app.status import last_fired

    lines = []
    for agent, state in hooks.items():
        line = f"{agent}: {_HOOK_WORDS[state]}"
        if agent in status.fired:
            line += f"; last fired here {_ago(status.fired[agent])}"
        elif status.store and state in ("installed", "plugin"):
            line += "; not seen in a session here"
            if agent == "codex":
                line += " (Codex skips hooks until you trust them in /hooks)"
        lines.append(line)
    if hooks and not status.fired and (fired := last_fired()):
        lines.append(f"On this machine, a hook last fired {_ago(fired)}")
    return lines


def _print_lessons(status: "Status") -> None:
    if not status.lessons:
        return
    repeated, not_repeated = status.repeated, status.not_repeated
    _rows("Lessons", [f"{len(status.lessons):,}, as the last dream observed them, which shows no cause"])
    _print_some("Still repeated", repeated, "yellow")
    _print_some("Given, and not repeated since", not_repeated, "green")
    if rest := len(status.lessons) - len(repeated) - len(not_repeated):
        _rows("", [f"Nothing seen yet: {rest:,}"])
    if not_repeated and not status.is_read_by_model:
        _rows("", ["Only a model can tell that a wish was repeated, and some sessions are unread by one."])


def _print_some(heading: str, lessons: list["LessonRecord"], colour: str) -> None:
    if not lessons:
        return
    _rows("", [f"{heading}: {len(lessons):,}"], colour=colour)
    for lesson in lessons[:_LESSONS_SHOWN]:
        given = f"loaded in {lesson.shown:,}" if lesson.shown else "not seen to be given"
        if lesson.delivered:
            given = f"cued {count(lesson.delivered, 'time')}"
        seen = f"repeated in {lesson.since:,} of {count(lesson.sessions_since, 'session')}, {given}"
        _rows("", [f"{clip(lesson.title, 50)} ({seen})"], indent=2)
    if len(lessons) > _LESSONS_SHOWN:
        _rows("", [f"and {len(lessons) - _LESSONS_SHOWN:,} more"], indent=2)


def _print_table(statuses: list["Status"]) -> None:
    if not statuses:
        say("There is no project yet. Work in one with an agent, then run `dreamwell dream` there.")
        return
    names = [status.name for status in statuses]
    rows = [["Project", "Notes", "Sessions", "Undreamt", "Changes", "Tasks", "Next"]]
    for status in statuses:
        name, place = status.name, status.root or status.folder
        if place and names.count(name) > 1:
            name = near(place)
        counts = (status.notes, status.sessions, status.undreamt, status.open_changes, status.open_tasks)
        _, advice = _hooks_and_advice(status, is_here=False)
        rows.append([name, *(f"{number:,}" for number in counts), advice.command or "-"])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *numbers, step in rows:
        aligned = [number.rjust(width) for number, width in zip(numbers, widths[1:-1], strict=True)]
        say("  ".join([name.ljust(widths[0]), *aligned, step]), bold=step == "Next")


def _ago(then: float) -> str:
    seconds = time.time() - then
    if seconds > 30 * 86_400:
        return moment(then)
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return "just now"
