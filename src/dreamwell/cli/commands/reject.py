import click

from dreamwell.cli.options import json_option
from dreamwell.cli.outcome import tell
from dreamwell.database.connection import open_database
from dreamwell.dream.review import reject


@click.command("reject")
@click.argument("dream")
@click.argument("numbers", type=int, nargs=-1, required=True)
@json_option
def command(dream: str, numbers: tuple[int, ...], as_json: bool) -> None:
    """Decline changes. They do not come back without new evidence."""
    tell(reject(open_database(), dream, numbers), "Rejected", as_json)
