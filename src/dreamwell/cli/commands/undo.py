import click

from dreamwell.app.reviewing import undo
from dreamwell.cli.options import follow_checkout, json_option
from dreamwell.cli.outcome import chosen_dream, conclude_review
from dreamwell.database.connection import open_database


@click.command("undo")
@click.argument("dream", required=False)
@click.argument("numbers", type=int, nargs=-1)
@json_option
def command(dream: str | None, numbers: tuple[int, ...], as_json: bool) -> None:
    """Take back a dream's accepted changes.

    With NUMBERS, only those decisions, rejections included. The first argument is always a dream: without
    one, it is the project's latest that has a change to take back.
    """
    database = open_database()
    follow_checkout(database)
    dream = chosen_dream(database, dream, "undo", as_json)
    conclude_review(undo(database, dream, numbers or None), "undo", as_json)
