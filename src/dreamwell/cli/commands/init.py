from dataclasses import asdict
from pathlib import Path

import click

from dreamwell.app.setup import StartedProject, init_project
from dreamwell.cli.options import FOLDER, json_option, named_store
from dreamwell.cli.output import near, print_json, say
from dreamwell.database.connection import open_database
from dreamwell.notes.moving import Brought, folder_notes
from dreamwell.text import clip, count


@click.command("init")
@click.argument("folder", type=FOLDER, required=False)
@click.option("--memory", type=FOLDER, help="The same as FOLDER.")
@click.option("--bring", metavar="STORE", help="Copy that store's notes into this project's.")
@click.option("--untrusted/--trusted", default=None, help="Whether the store's users are the public.")
@click.option("--shared", type=FOLDER, help="A folder of notes that sessions here read and cannot write.")
@click.option("--no-shared", is_flag=True, help="Sessions here see no shared notes.")
@json_option
def command(
    folder: Path | None,
    memory: Path | None,
    bring: str | None,
    untrusted: bool | None,
    shared: Path | None,
    no_shared: bool,
    as_json: bool,
) -> None:
    """Start this project's store, with its notes in FOLDER.

    The project's notes come along, and no note that is in FOLDER already is overwritten. With FOLDER
    inside the repository, it also writes `.dreamwell.toml`, and a commit shares the notes with your team.
    """
    if shared and no_shared:
        raise click.UsageError("give --shared or --no-shared, not both")
    database = open_database()
    started = init_project(
        database,
        Path.cwd(),
        folder=folder or memory,
        bring=named_store(database, bring) if bring else None,
        untrusted=untrusted,
        shared_folder=shared,
        no_shared=no_shared,
    )
    if as_json:
        print_json(_data(started))
    else:
        _say_started(started)


def _data(started: StartedProject) -> dict[str, object]:
    return {
        "id": started.store.id,
        "name": started.store.name,
        "folder": started.store.folder,
        "untrusted": started.store.untrusted,
        "shared": started.shared.folder if started.shared else None,
        "team_file": started.team_file,
        "own": started.own.folder if started.own else None,
        "quoting": started.quoting,
        "created": started.created,
        "brought": [asdict(brought) for brought in started.brought if brought.paths or brought.skipped],
        "warnings": [asdict(warning) for warning in started.warnings],
    }


def _say_started(started: StartedProject) -> None:
    store, shared = started.store, started.shared
    sentences = [f"The notes of {store.name} are in {near(store.folder or '')}."]
    if started.created:
        sentences.append(f"Created {', '.join(started.created)}.")
    if shared:
        sentences.append(f"Sessions also read the shared notes in {near(shared.folder or shared.name)}.")
    say(" ".join(sentences))
    for brought in started.brought:
        _say_brought(brought)
    _say_team(started)
    for warning in started.warnings:
        say(f"Not using {near(warning.path)}: {warning.reason}.", fg="yellow")


def _say_team(started: StartedProject) -> None:
    folder = near(started.store.folder or "")
    if started.unnamed:
        say(f"No .dreamwell.toml was written, so a clone will not find them: {started.unnamed}.", fg="yellow")
    if started.quoting:
        paths = clip(", ".join(started.quoting), 300)
        say(f"Evidence still holds quotes or local paths in {paths}. Take those out by hand.", fg="yellow")
    if started.team_file and started.to_commit:
        say(
            f"Read the notes, then commit {near(started.team_file)} and {folder}. "
            "A teammate then needs only `dreamwell install`."
        )
    elif started.team_file:
        say(f"They are the team's: {near(started.team_file)} names that folder.")
    if started.own and started.own.folder and folder_notes(started.own.folder):
        say(
            f"Your own notes stay in {near(started.own.folder)}, and your sessions read them too. "
            f"To share them, run `dreamwell init {folder}`."
        )


def _say_brought(brought: Brought) -> None:
    if brought.paths:
        say(f"Copied {count(len(brought.paths), 'note')} from {near(brought.source)}.")
    if brought.unquoted:
        notes = count(len(brought.unquoted), "note")
        say(f"  Quotes and local paths were left out of the evidence in {notes}. The originals keep them.")
    for path, new_path in brought.paths.items():
        if new_path == brought.index:
            say(f"  The lines of {path} were added to the {new_path} that was here.")
        elif new_path != path:
            say(f"  Another {path} was here already, so the copy is {new_path}.")
    for skipped in brought.skipped:
        say(f"Could not copy {skipped.path}: {skipped.reason}", fg="yellow")
