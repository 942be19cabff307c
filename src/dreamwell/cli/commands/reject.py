import click

from dreamwell.app.reviewing import reject
from dreamwell.cli.options import json_option
from dreamwell.cli.outcome import conclude_review
from dreamwell.database.connection import open_database


@click.command("reject")
@click.argument("dream")
@click.argument("numbers", type=int, nargs=-1, required=True)
@json_option
def command(dream: str, numbers: tuple[int, ...], as_json: bool) -> None:
    """Decline changes. They do not come back without new evidence."""
    conclude_review(reject(open_database(), dream, numbers), "reject", as_json)
