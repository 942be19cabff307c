from pathlib import Path

import click

from dreamwell.cli.options import FOLDER, json_option
from dreamwell.cli.output import near, print_json, say
from dreamwell.database.connection import open_database
from dreamwell.dream.sources import folder_store
from dreamwell.dream.upkeep import refresh
from dreamwell.notes.starting import start
from dreamwell.notes.stores import set_untrusted
from dreamwell.project import identify
from dreamwell.recall.layers import set_shared, shared_of
from dreamwell.sessions.projects import default_index, move_project, project_store


@click.command("init")
@click.argument("folder", type=FOLDER, required=False)
@click.option("--memory", type=FOLDER, help="The same as FOLDER.")
@click.option("--untrusted/--trusted", default=None, help="Whether the store's users are the public.")
@click.option("--shared", type=FOLDER, help="A folder of notes that sessions here read and cannot write.")
@click.option("--no-shared", is_flag=True, help="Sessions here see no shared notes.")
@json_option
def command(
    folder: Path | None,
    memory: Path | None,
    untrusted: bool | None,
    shared: Path | None,
    no_shared: bool,
    as_json: bool,
) -> None:
    """Start this project's store, with its notes in FOLDER. Notes that are there already stay as they are."""
    if shared and no_shared:
        raise click.UsageError("give --shared or --no-shared, not both")
    database, project = open_database(), identify(str(Path.cwd()))
    folder = folder or memory
    store = move_project(database, project, folder) if folder else project_store(database, project)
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
            }
        )
    else:
        say(
            f"The notes of {store.name} are in {near(store.folder or '')}."
            + (f" Created {', '.join(made)}." if made else "")
            + (
                f" Sessions also read the shared notes in {near(above.folder or above.name)}."
                if above
                else ""
            )
        )
