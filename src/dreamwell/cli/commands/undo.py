import click

from dreamwell.app.reviewing import undo
from dreamwell.cli.options import json_option
from dreamwell.cli.outcome import conclude_review
from dreamwell.database.connection import open_database


@click.command("undo")
@click.argument("dream")
@click.argument("numbers", type=int, nargs=-1)
@json_option
def command(dream: str, numbers: tuple[int, ...], as_json: bool) -> None:
    """Take back a dream's accepted changes, or the decisions with these numbers."""
    conclude_review(undo(open_database(), dream, numbers or None), "undo", as_json)
