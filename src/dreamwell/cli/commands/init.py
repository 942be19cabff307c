from pathlib import Path

import click

from dreamwell.cli.options import FOLDER, json_option
from dreamwell.cli.output import near, print_json, say
from dreamwell.database.connection import open_database
from dreamwell.notes.starting import start
from dreamwell.notes.stores import set_untrusted
from dreamwell.project import identify
from dreamwell.sessions.projects import default_index, move_project, project_store


@click.command("init")
@click.argument("folder", type=FOLDER, required=False)
@click.option("--memory", type=FOLDER, help="The same as FOLDER.")
@click.option("--untrusted/--trusted", default=None, help="Whether the store's users are the public.")
@json_option
def command(folder: Path | None, memory: Path | None, untrusted: bool | None, as_json: bool) -> None:
    """Start this project's store, with its notes in FOLDER. Notes that are there already stay as they are."""
    database, project = open_database(), identify(str(Path.cwd()))
    folder = folder or memory
    store = move_project(database, project, folder) if folder else project_store(database, project)
    if untrusted is not None:
        store = set_untrusted(database, store, untrusted)
    made = start(database, store, default_index(store))
    if as_json:
        print_json(
            {
                "id": store.id,
                "name": store.name,
                "folder": store.folder,
                "untrusted": store.untrusted,
                "created": made,
            }
        )
    else:
        say(
            f"The notes of {store.name} are in {near(store.folder or '')}."
            + (f" Created {', '.join(made)}." if made else "")
        )
