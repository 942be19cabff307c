from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from dreamwell.cli.next_steps import UNFINISHED, conclude, offer_models
from dreamwell.cli.options import FOLDER, json_option, named_store
from dreamwell.cli.output import print_json, progress, say
from dreamwell.database.connection import Database, open_database
from dreamwell.dream import sources
from dreamwell.dream.hook_files import refresh
from dreamwell.dream.report import Dream, Options, Runner
from dreamwell.dream.run import dream_over
from dreamwell.dream.summary import dream_data
from dreamwell.errors import DreamwellError, NotFound
from dreamwell.notes.catalog import get_store, set_untrusted
from dreamwell.project import identify
from dreamwell.settings import load_settings

_PATH = click.Path(path_type=Path)


@click.command("dream")
@click.option("--memory", type=FOLDER, help="The folder of notes.")
@click.option("--sessions", type=_PATH, multiple=True, help="A transcript, or a folder of them. Repeatable.")
@click.option(
    "--file", "files", type=_PATH, multiple=True, help="An instruction file, such as CLAUDE.md. Repeatable."
)
@click.option("--store", "store_name", metavar="NAME", help="Dream over the store with this name or id.")
@click.option("--example", is_flag=True, help="Dream over a copy of the bundled, made-up example.")
@click.option("--all", "every", is_flag=True, help="Dream over every project on this machine.")
@click.option(
    "--model",
    metavar="M",
    help="anthropic:NAME, openai:NAME, ollama:NAME, agent, claude-cli, codex-cli, or rules for none.",
)
@click.option(
    "--focus", default="", metavar="TEXT", help="A goal or a person for the model to concentrate on."
)
@click.option(
    "--budget", type=click.FloatRange(min=0), metavar="USD", help="The most that the model may cost."
)
@click.option(
    "--max-new-notes",
    type=click.IntRange(min=0),
    metavar="N",
    help="Weaker ones stay leads. The default is 12.",
)
@click.option("--untrusted", is_flag=True, help="Mark the store as one whose users are the public.")
@click.option("--dry-run", is_flag=True, help="Estimate the cost; call no model and store no dream.")
@click.option("--out", type=FOLDER, help="Write the new store to this empty folder.")
@json_option
def command(
    memory: Path | None,
    sessions: tuple[Path, ...],
    files: tuple[Path, ...],
    store_name: str | None,
    example: bool,
    every: bool,
    model: str | None,
    focus: str,
    budget: float | None,
    max_new_notes: int | None,
    untrusted: bool,
    dry_run: bool,
    out: Path | None,
    as_json: bool,
) -> None:
    """Check the notes against the sessions, and propose changes.

    With no paths it finds the current project's sessions, notes and instruction files. With any of --memory,
    --sessions and --file it reads only what is named. Nothing changes until you accept it.
    """
    is_named = bool(memory or sessions or files)
    if is_named + every + example + bool(store_name) > 1 or (every and (out or untrusted)):
        raise click.UsageError(
            "give paths, --store, --example or --all, and with --all neither --out nor --untrusted"
        )
    database = open_database()
    settings = load_settings(database.home)
    chosen = None if model == "rules" else model or settings.model
    options = Options(
        chosen, focus, budget, settings.max_new_notes if max_new_notes is None else max_new_notes
    )
    _check(database, options, dry_run)
    if every:
        raise SystemExit(_every_project(database, options, dry_run, as_json))
    with progress() as report:
        if is_named:
            found = sources.named(database, memory, sessions, files, report)
        elif example:
            found = sources.of_example(database, report)
        elif store_name:
            found = sources.Sources(named_store(database, store_name))
        else:
            found = sources.of_project(database, identify(str(Path.cwd())), report)
        if untrusted:
            found = replace(found, store=set_untrusted(database, found.store, True))
        traces: list[Any] = []
        runner = Runner(report, on_traces=traces.extend)
        dream = dream_over(database, found, options, runner, out=out, dry_run=dry_run)
    refresh(database, found.store)
    conclude(database, dream, as_json, dry_run=dry_run, traces=traces)
    if not (chosen or model or as_json) and dream.unread and (chosen := offer_models(database, dream)):
        with progress() as report:
            dream = dream_over(
                database, found, replace(options, model=chosen), Runner(report), dry_run=dry_run
            )
        refresh(database, found.store)
        conclude(database, dream, as_json, dry_run=dry_run)
    raise SystemExit(dream.status in UNFINISHED)


def _check(database: Database, options: Options, dry_run: bool) -> None:
    if options.model:
        from dreamwell.tasks.backends import check_model, model_name

        settings = load_settings(database.home)
        try:
            model_name(options.model, settings)
        except DreamwellError as error:
            raise click.UsageError(str(error)) from error
        if not dry_run:
            check_model(options.model, settings)
    elif options.focus:
        say("--focus steers a model, and this dream has none.", err=True, fg="yellow")


def _every_project(database: Database, options: Options, dry_run: bool, as_json: bool) -> int:
    """One project's failure does not stop the others."""
    results = []
    for name, dream in _dreams(database, options, dry_run):
        if isinstance(dream, str):
            results.append({"project": name, "status": "failed", "error": dream})
            say(f"{name}: {dream}", err=True, fg="red")
            continue
        results.append({"project": name, **dream_data(dream)})
        if not as_json:
            conclude(database, dream, False, dry_run=dry_run)
            say()
    if not results:
        raise NotFound(
            "found no project that Claude Code, Codex, Gemini CLI or pi has worked on under your home folder"
        )
    if as_json:
        print_json({"dreams": results})
    return any(result["status"] in UNFINISHED for result in results)


def _dreams(database: Database, options: Options, dry_run: bool) -> Iterator[tuple[str, Dream | str]]:
    from dreamwell.sessions.discovery import discover_projects

    for project in discover_projects():
        try:
            with progress() as report:
                dream = dream_over(
                    database,
                    sources.of_project(database, project, report),
                    options,
                    Runner(report),
                    dry_run=dry_run,
                )
        except sources.NothingToRead:
            continue
        except DreamwellError as error:
            yield project.name, str(error)
            continue
        refresh(database, get_store(database, dream.store))
        yield project.name, dream
        if dream.status == "canceled":
            return
