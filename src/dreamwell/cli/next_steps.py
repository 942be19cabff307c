"""What is printed when a dream stops: its report, then what the user can do next."""

from typing import TYPE_CHECKING

from dreamwell.app.dreaming import DreamRun, first_backtest
from dreamwell.cli.output import near, print_json, shell_path
from dreamwell.database.connection import Database
from dreamwell.dream.journal import short_id
from dreamwell.dream.report import Dream, DreamStatus
from dreamwell.dream.summary import dream_data
from dreamwell.notes.catalog import Store, get_store
from dreamwell.text import count

if TYPE_CHECKING:
    from dreamwell.cli.report import ReportPage
    from dreamwell.dream.backtest import Backtest

UNFINISHED: tuple[DreamStatus, ...] = ("partial", "failed", "canceled")
"""A command whose dream ends so exits with 1."""


def print_dream(database: Database, result: DreamRun, as_json: bool, *, details: bool = False) -> None:
    """Print a dream's report and, for a person, what to do next."""
    dream = result.dream
    if as_json:
        print_json(dream_data(dream))
        return
    from dreamwell.cli.details import print_below_changes
    from dreamwell.cli.report import ReportPage, usage_text

    store = get_store(database, dream.store)
    page = ReportPage(dream, is_dry_run=result.is_dry_run)
    page.report(store.name)
    print_below_changes(page, dream, details=details)
    if dream.options.model and dream.status != "waiting":
        label = "Estimate for" if result.is_dry_run else "Spent on"
        page.line(f"{label} {dream.options.model}: {usage_text(dream.usage)}.")
    if details and (backtest := first_backtest(database, result)):
        page.line(_backtest_headline(backtest))
    page.line()
    if result.is_dry_run:
        page.line("This was a dry run: no model was called and no dream was stored.")
        return
    offer_resume(database, dream, page)
    if any(change.decision == "open" for change in dream.changes):
        id = short_id(dream.id)
        page.line("Nothing has changed yet.")
        page.command(f"dreamwell review {id}", "a group at a time, with the evidence a key away")
        page.command(f"dreamwell accept {id} --all", "or give numbers, or --group; `undo` takes it back")
        if loading := _how_notes_are_loaded(store, dream):
            page.line(loading)


def offer_resume(database: Database, dream: Dream, page: "ReportPage") -> None:
    """Print how to go on, if the dream is waiting or unfinished."""
    resume = f"dreamwell resume {short_id(dream.id)}"
    if dream.status == "waiting":
        from dreamwell.app.jobs import open_tasks

        page.line(f"Waiting for an agent to answer {count(open_tasks(database, dream.id), 'task')}:")
        page.command("dreamwell task next --text", "print a task")
        page.command("dreamwell task answer ID < answer.json", "give its answer")
        page.command(resume, "go on, once all are answered")
    elif dream.status in UNFINISHED:
        page.command(resume, "finish it, paying for nothing twice; --budget raises the limit")


def _backtest_headline(backtest: "Backtest") -> str:
    total = backtest.total
    if not total.repeats:
        return "Backtest: no failure repeated an earlier session's."
    return (
        f"Backtest: of {count(total.repeats, 'repeated failure')}, notes would have warned of"
        f" {total.forewarned:,} beforehand and explained {total.explained:,} afterwards,"
        f" with {count(total.false_warnings, 'false warning')}"
        f" on {count(total.passing_calls, 'passing shell call')}. That is coverage, not obedience."
    )


def _how_notes_are_loaded(store: Store, dream: Dream) -> str:
    """Say what it still takes for the next session to read the notes, or "" if nothing."""
    if store.folder is None:
        return (
            f"These notes have no folder. Give one with --memory, "
            f"or copy the new store from {near(dream.output or '')}."
        )
    if not store.root:
        return (
            f"For the next session to read the notes, start it with the text of "
            f"`dreamwell brief --no-hook --memory {shell_path(store.folder)}`."
        )
    from dreamwell.agents.installed import hook_states

    states = set(hook_states(store.root).values())
    if states & {"installed", "plugin"}:
        return ""
    if states - {"none", "no agent"}:
        return "The hooks that bring notes to a session are not in order: `dreamwell status` says why."
    install = "run `dreamwell install claude-code` or `codex`"
    if dream.options.default_index == "MEMORY.md":
        return f"Claude Code loads {near(store.folder)} by itself. For cues, or for Codex, {install}."
    return f"For the next session to read the notes, {install}."
