from pathlib import Path

import click

from dreamwell.app.writing import restore_version
from dreamwell.cli.options import chosen_store, json_option, store_options
from dreamwell.cli.output import near, print_json, say
from dreamwell.database.connection import open_database


@click.command("restore")
@click.argument("version")
@store_options
@json_option
def command(version: str, memory: Path | None, store_name: str | None, as_json: bool) -> None:
    """Bring back a version that `history` lists. What it replaces stays in history."""
    database = open_database()
    store = chosen_store(database, memory, store_name)
    restored = restore_version(database, store, version, author="restore")
    if as_json:
        print_json({"id": restored.id, "path": restored.path, "hash": restored.hash})
    else:
        say(f"Restored {near(restored.path)}.")
