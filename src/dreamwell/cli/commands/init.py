from dataclasses import asdict
from pathlib import Path

import click

from dreamwell.cli.options import FOLDER, json_option, named_store
from dreamwell.cli.output import near, print_json, say
from dreamwell.database.connection import open_database
from dreamwell.dream.hook_files import refresh
from dreamwell.dream.sources import folder_store
from dreamwell.notes.catalog import set_untrusted
from dreamwell.notes.moving import Brought, bring_store
from dreamwell.notes.starting import start
from dreamwell.project import identify
from dreamwell.recall.layers import set_shared, shared_of
from dreamwell.sessions.projects import default_index, move_project, project_store, warnings_for
from dreamwell.text import count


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

    The project's notes come along, and no note that is in FOLDER already is overwritten.
    """
    if shared and no_shared:
        raise click.UsageError("give --shared or --no-shared, not both")
    database, project = open_database(), identify(str(Path.cwd()))
    folder = folder or memory
    source = named_store(database, bring) if bring else None
    arrivals = []
    if folder:
        store, brought = move_project(database, project, folder)
        arrivals.append(brought)
    else:
        store = project_store(database, project)
    if source:
        arrivals.append(bring_store(database, source, store))
    warnings = warnings_for(database, project, store)
    if untrusted is not None:
        store = set_untrusted(database, store, untrusted)
    if shared or no_shared:
        set_shared(database, store, folder_store(database, shared) if shared else None)
    above = shared_of(database, store)
    made = start(database, store, default_index(store))
    refresh(database, store)
    if as_json:
        print_json(
            {
                "id": store.id,
                "name": store.name,
                "folder": store.folder,
                "untrusted": store.untrusted,
                "shared": above and above.folder,
                "created": made,
                "brought": [asdict(brought) for brought in arrivals if brought.paths or brought.skipped],
                "warnings": [asdict(warning) for warning in warnings],
            }
        )
        return
    sentences = [f"The notes of {store.name} are in {near(store.folder or '')}."]
    if made:
        sentences.append(f"Created {', '.join(made)}.")
    if above:
        sentences.append(f"Sessions also read the shared notes in {near(above.folder or above.name)}.")
    say(" ".join(sentences))
    for brought in arrivals:
        _say_brought(brought)
    for warning in warnings:
        say(f"Not using {near(warning.path)}: {warning.reason}.", fg="yellow")


def _say_brought(brought: Brought) -> None:
    if brought.paths:
        say(f"Copied {count(len(brought.paths), 'note')} from {near(brought.source)}.")
    for path, new_path in brought.paths.items():
        if new_path == brought.index:
            say(f"  The lines of {path} were added to the {new_path} that was here.")
        elif new_path != path:
            say(f"  Another {path} was here already, so the copy is {new_path}.")
    for skipped in brought.skipped:
        say(f"Could not copy {skipped.path}: {skipped.reason}", fg="yellow")
