import click

from dreamwell.app.reviewing import accept
from dreamwell.cli.options import json_option
from dreamwell.cli.outcome import conclude_review
from dreamwell.database.connection import open_database


@click.command("accept")
@click.argument("dream")
@click.argument("numbers", type=int, nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every change that you have not rejected.")
@json_option
def command(dream: str, numbers: tuple[int, ...], every: bool, as_json: bool) -> None:
    """Apply a dream's changes, by number. One whose note was edited since is left out as stale."""
    if bool(numbers) == every:
        raise click.UsageError("give the numbers of the changes, or --all")
    conclude_review(accept(open_database(), dream, numbers or None), "accept", as_json)
