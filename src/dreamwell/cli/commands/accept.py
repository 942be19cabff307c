from pathlib import Path

import click

from dreamwell.app.reviewing import accept, open_in_groups
from dreamwell.cli.options import follow_checkout, json_option
from dreamwell.cli.outcome import chosen_dream, conclude_review
from dreamwell.database.connection import open_database
from dreamwell.dream.report import GROUPS


@click.command("accept")
@click.argument("dream", required=False)
@click.argument("numbers", type=int, nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every change that you have not rejected.")
@click.option(
    "--group",
    "groups",
    type=click.Choice(list(GROUPS)),
    multiple=True,
    help="Every open change in this group. Repeatable.",
)
@click.option(
    "--no-stops", is_flag=True, help="Give a lesson after the call that its cue would have stopped."
)
@click.option(
    "--to",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write the lessons into CLAUDE.md, AGENTS.md, a rules file or a skill, in place of the notes.",
)
@click.option("--here", is_flag=True, help="Keep a wish for every project in this one.")
@json_option
def command(
    dream: str | None,
    numbers: tuple[int, ...],
    every: bool,
    groups: tuple[str, ...],
    no_stops: bool,
    to: Path | None,
    here: bool,
    as_json: bool,
) -> None:
    """Apply a dream's changes, by number, by group or all.

    With --all or --group, DREAM may be left out for the project's latest. A change whose note was edited
    since is left out as stale.
    """
    if bool(numbers or groups) == every:
        raise click.UsageError("give a dream and the numbers of its changes, --group or --all")
    database = open_database()
    follow_checkout(database)
    dream = chosen_dream(database, dream, "accept", as_json)
    chosen = None if every else [*numbers, *open_in_groups(database, dream, groups)]
    conclude_review(accept(database, dream, chosen, stops=not no_stops, to=to, here=here), "accept", as_json)
