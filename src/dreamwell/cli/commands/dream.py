from dataclasses import replace
from pathlib import Path

import click

from dreamwell.app import dreaming
from dreamwell.cli.models import bad_model_as_usage_error, offer_models
from dreamwell.cli.next_steps import UNFINISHED, print_dream
from dreamwell.cli.options import FOLDER, details_option, json_option, named_store
from dreamwell.cli.output import print_json, progress, say
from dreamwell.database.connection import Database, open_database
from dreamwell.dream.report import Options, Runner
from dreamwell.dream.summary import dream_data
from dreamwell.errors import NotFound

_PATH = click.Path(path_type=Path)


@click.command("dream")
@click.option("--memory", type=FOLDER, help="The folder of notes.")
@click.option("--sessions", type=_PATH, multiple=True, help="A transcript, or a folder of them. Repeatable.")
@click.option(
    "--file", "files", type=_PATH, multiple=True, help="An instruction file, such as CLAUDE.md. Repeatable."
)
@click.option(
    "--also",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    help="One more instruction file, beside those that are found. Repeatable.",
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
    help="Weaker ones stay leads. By default a model has no limit, and rules offer 12.",
)
@click.option("--untrusted", is_flag=True, help="Mark the store as one whose users are the public.")
@click.option("--dry-run", is_flag=True, help="Estimate the cost; call no model and store no dream.")
@click.option("--out", type=FOLDER, help="Write the new store to this empty folder.")
@details_option
@json_option
def command(
    memory: Path | None,
    sessions: tuple[Path, ...],
    files: tuple[Path, ...],
    also: tuple[Path, ...],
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
    details: bool,
    as_json: bool,
) -> None:
    """Check the notes against the sessions, and propose changes.

    With no paths it finds the current project's sessions, notes and instruction files. With any of --memory,
    --sessions and --file it reads only what is named. Nothing changes until you accept it.
    """
    choices = [bool(memory or sessions or files), bool(store_name), example, every]
    if choices.count(True) > 1 or (every and (out or untrusted or also)):
        raise click.UsageError(
            "give paths, --store, --example or --all, and with --all none of --out, --untrusted and --also"
        )
    database = open_database()
    with bad_model_as_usage_error():
        options = dreaming.choose_options(
            database,
            model=model,
            focus=focus,
            budget=budget,
            max_new_notes=max_new_notes,
            will_call=not dry_run,
        )
    if focus and not options.model:
        say("--focus steers a model, and this dream has none.", err=True, fg="yellow")
    if every:
        raise SystemExit(_every_project(database, options, dry_run=dry_run, details=details, as_json=as_json))

    with progress() as report:
        sources = dreaming.gather_sources(
            database,
            memory=memory,
            sessions=sessions,
            files=files,
            also=also,
            store=named_store(database, store_name) if store_name else None,
            example=example,
            untrusted=untrusted,
            progress=report,
        )
        result = dreaming.start_dream(database, sources, options, Runner(report), out=out, dry_run=dry_run)
    print_dream(database, result, as_json, details=details)

    could_use_model = not (model or options.model or as_json) and result.dream.unread
    if could_use_model and (offered := offer_models(database, result.dream)):
        options = replace(options, model=offered)
        with progress() as report:
            result = dreaming.start_dream(database, sources, options, Runner(report), dry_run=dry_run)
        print_dream(database, result, as_json, details=details)
    raise SystemExit(result.dream.status in UNFINISHED)


def _every_project(
    database: Database, options: Options, *, dry_run: bool, details: bool, as_json: bool
) -> bool:
    """Print a dream of each project, and return whether any failed or is unfinished."""
    reports = []
    for found in dreaming.dream_over_every_project(
        database, options, dry_run=dry_run, show_progress=progress
    ):
        if found.run is None:
            reports.append({"project": found.project, "status": "failed", "error": found.error})
            say(f"{found.project}: {found.error}", err=True, fg="red")
            continue
        reports.append({"project": found.project, **dream_data(found.run.dream)})
        if not as_json:
            print_dream(database, found.run, as_json=False, details=details)
            say()
    if not reports:
        raise NotFound("found no project that a known agent has worked on under your home folder")
    if as_json:
        print_json({"dreams": reports})
    return any(report["status"] in UNFINISHED for report in reports)
