import click

from dreamwell.cli.options import json_option
from dreamwell.cli.outcome import tell
from dreamwell.database.connection import open_database
from dreamwell.dream.review import undo


@click.command("undo")
@click.argument("dream")
@click.argument("numbers", type=int, nargs=-1)
@json_option
def command(dream: str, numbers: tuple[int, ...], as_json: bool) -> None:
    """Take back a dream's accepted changes, or the decisions with these numbers."""
    tell(undo(open_database(), dream, numbers or None), "Undid", as_json)
