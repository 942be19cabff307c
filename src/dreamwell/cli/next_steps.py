"""What is printed when a dream stops: its report, then what the user can do next."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dreamwell.cli.output import is_interactive, near, print_json
from dreamwell.database.connection import Database
from dreamwell.dream.journal import list_dreams, short_id
from dreamwell.dream.report import Dream
from dreamwell.dream.summary import dream_data
from dreamwell.notes.catalog import Store, get_store
from dreamwell.settings import load_settings
from dreamwell.text import count

if TYPE_CHECKING:
    from collections.abc import Sequence

    from dreamwell.cli.report import ReportPage
    from dreamwell.dream.record import Trace

UNFINISHED = ("partial", "failed", "canceled")


def conclude(
    database: Database,
    dream: Dream,
    as_json: bool,
    *,
    dry_run: bool = False,
    traces: "Sequence[Trace] | None" = None,
) -> None:
    if as_json:
        print_json(dream_data(dream))
        return
    from dreamwell.cli.report import ReportPage, usage_text

    store, page, id = get_store(database, dream.store), ReportPage(dream), short_id(dream.id)
    page.report(store.name)
    if dream.options.model and dream.status != "waiting":
        page.line(
            f"{'Estimate for' if dry_run else 'Spent on'} {dream.options.model}: {usage_text(dream.usage)}."
        )
    if headline := _backtest_headline(database, dream, traces):
        page.line(headline)
    page.line()
    if dry_run:
        page.line("This was a dry run: no model was called and no dream was stored.")
    else:
        offer_resume(database, dream, page)
    if dream.changes and not dry_run:
        page.line("Nothing has changed yet.")
        page.command(f"dreamwell review {id}", "step through them, with all the evidence")
        page.command(f"dreamwell accept {id} --all", "or give numbers; `undo` takes it back")
        page.line(reach(store, dream))


def offer_resume(database: Database, dream: Dream, page: "ReportPage") -> None:
    """How to go on, if the dream waits or is unfinished."""
    id = short_id(dream.id)
    if dream.status == "waiting":
        from dreamwell.tasks.agent import open_tasks

        page.line(f"Waiting for an agent to answer {count(open_tasks(database, dream.id), 'task')}:")
        page.command("dreamwell task next", "print a task")
        page.command("dreamwell task answer ID < answer.json", "give its answer")
        page.command(f"dreamwell resume {id}", "go on, once all are answered")
    elif dream.status in UNFINISHED:
        page.command(
            f"dreamwell resume {id}", "finish it, paying for nothing twice; --budget raises the limit"
        )


def _backtest_headline(database: Database, dream: Dream, traces: "Sequence[Trace] | None") -> str:
    """What the traps would have been worth, at the end of a store's first dream."""
    is_first = all(each.id == dream.id for each in list_dreams(database, dream.store, 2))
    # With no traces, nothing was new and the report is the last one again.
    if traces == [] or not is_first or dream.status != "completed" or len(dream.inputs.sessions) < 2:
        return ""
    from dreamwell.dream.backtest import backtest, replay

    total = (replay(traces) if traces else backtest(database, dream.store, dream.inputs.sessions)).total
    if not total.repeats:
        return "Backtest: no failure repeated an earlier session's."
    return (
        f"Backtest: of {count(total.repeats, 'repeated failure')}, notes would have warned of"
        f" {total.forewarned:,} beforehand and explained {total.explained:,} afterwards,"
        f" with {count(total.false_warnings, 'false warning')}"
        f" on {count(total.passing_calls, 'passing shell call')}. That is coverage, not obedience."
    )


def reach(store: Store, dream: Dream) -> str:
    """How the next session comes to read the notes."""
    if store.folder is None:
        return (
            f"These notes have no folder. Give one with --memory, "
            f"or copy the new store from {near(dream.output or '')}."
        )
    if "MEMORY.md" in (dream.options.default_index, *dream.inputs.notes) and store.root:
        return f"Claude Code loads {near(store.folder)} by itself. For Codex, run `dreamwell install codex`."
    if store.root:
        return (
            "For the next session to read the notes, run `dreamwell install claude-code` or `install codex`."
        )
    return (
        f"For the next session to read the notes, start it with the text of "
        f"`dreamwell brief --memory {_argument(store.folder)}`."
    )


def _argument(path: Path) -> str:
    """A shell expands `~` only outside quotes."""
    short = near(path)
    return (
        short if shlex.quote(short.removeprefix("~")) == short.removeprefix("~") else shlex.quote(str(path))
    )


def offer_models(database: Database, dream: Dream) -> str | None:
    """Name the back ends that this machine seems to have. Returns one that the user chose to run now."""
    from dreamwell.cli.report import ReportPage, usage_text
    from dreamwell.dream.model.forecast import rough_forecast
    from dreamwell.tasks.backends import available_backends, remember_model

    settings, page = load_settings(database.home), ReportPage(dream)
    backends = available_backends(settings)
    page.line()
    page.line("Rules find only the plainest lessons. A model would find more, for about:", "bold")
    for each in backends:
        page.command(shlex.join(["dreamwell", *sys.argv[1:], "--model", each.model]))
        page.line(
            f"{usage_text(rough_forecast(dream.unread, each.model, settings))} ({each.reason})", "dim", 4
        )
    ready = [each.model for each in backends if each.exact and each.model != "agent"]
    if not (ready and is_interactive()):
        return None
    model: str = click.prompt("\nRun one now?", type=click.Choice([*ready, "no"]), default="no")
    if model == "no":
        return None
    if click.confirm(f"Use {model} for every dream from now on?"):
        remember_model(database.home, model)
    return model
