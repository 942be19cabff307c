"""Options that several commands share, and the store that they name."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from dreamwell.app.stores import choose_store, named_store, store_at
from dreamwell.database.connection import Database
from dreamwell.notes.catalog import Store
from dreamwell.project import has_team_file, identify

__all__ = [
    "FOLDER",
    "chosen_store",
    "current_store",
    "details_option",
    "json_option",
    "named_store",
    "store_options",
]

_Command = TypeVar("_Command", bound=Callable[..., object])

FOLDER = click.Path(file_okay=False, path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
details_option = click.option("--details", is_flag=True, help="Also print the leads and the statistics.")


def store_options(command: _Command) -> _Command:
    """Add the options `memory` and `store_name`, which `chosen_store` takes."""
    by_name = click.option("--store", "store_name", metavar="NAME", help="The store with this name or id.")
    by_folder = click.option("--memory", type=FOLDER, help="The store whose notes are in this folder.")
    return by_folder(by_name(command))


def current_store(database: Database) -> Store | None:
    """Return the store of the working directory, if it has one."""
    return store_at(database, Path.cwd())


def follow_checkout(database: Database) -> None:
    """Have a dream's changes go to this worktree's copy of a team's notes, whichever was used last."""
    if has_team_file(identify(".")):
        current_store(database)


def chosen_store(database: Database, memory: Path | None, name: str | None) -> Store:
    """Return the store that `--memory` or `--store` names, or else that of the working directory."""
    if memory and name:
        raise click.UsageError("give --memory or --store, not both")
    return choose_store(database, Path(), folder=memory, name=name)
