import click

from dreamwell.app.reviewing import dismiss_leads
from dreamwell.cli.options import json_option
from dreamwell.cli.output import print_json, say
from dreamwell.database.connection import open_database
from dreamwell.text import count


@click.command("dismiss")
@click.argument("dream")
@click.argument("leads", nargs=-1, required=True)
@json_option
def command(dream: str, leads: tuple[str, ...], as_json: bool) -> None:
    """Never show these leads of a dream again. `review --details` gives their ids."""
    dismissed = dismiss_leads(open_database(), dream, leads)
    if as_json:
        print_json({"dismissed": dismissed})
    else:
        say(f"Dismissed {count(len(dismissed), 'lead')} for good.")
