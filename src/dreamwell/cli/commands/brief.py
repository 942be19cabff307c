from pathlib import Path

import click

from dreamwell.app.briefing import briefing_for
from dreamwell.app.trying_out import folder_being_tried
from dreamwell.cli.options import chosen_store, json_option, store_options
from dreamwell.cli.output import print_json, say, shell_path
from dreamwell.database.connection import open_database
from dreamwell.notes.catalog import store_of_folder
from dreamwell.project import identify
from dreamwell.recall.fitting import CLAUDE_CODE, CODEX, Briefing
from dreamwell.sessions.projects import project_store


@click.command("brief")
@store_options
@click.option("--agent", type=click.Choice([CLAUDE_CODE, CODEX]), help="Leave out what it loads by itself.")
@click.option("--branch", metavar="NAME", help="The default is the branch that is checked out here.")
@click.option(
    "--guidance", type=click.Choice(["minimal", "explicit"]), help="`explicit` suits weaker models."
)
@click.option("--no-hook", is_flag=True, help="Include the lessons that the hook would give at their cues.")
@click.option("--at", metavar="DATE", help="With the facts that held on this day.")
@json_option
def command(
    memory: Path | None,
    store_name: str | None,
    agent: str | None,
    branch: str | None,
    guidance: str | None,
    no_hook: bool,
    at: str | None,
    as_json: bool,
) -> None:
    """Print what the next session is told as it starts."""
    database = open_database()
    checkout = identify(str(Path.cwd()))
    if memory or store_name or store_of_folder(database, Path.cwd()):
        store = chosen_store(database, memory, store_name)
        if store.root:
            checkout = identify(str(store.root))
    elif folder := folder_being_tried(database, Path.cwd()):
        other = f"dreamwell brief --memory {shell_path(folder)}"
        say(f"This directory has no notes. For those of the latest dream, run `{other}`.", err=True)
        _print(Briefing(text="", shown=(), left_out=(), omitted={}, size=0), as_json)
        return
    else:
        store = project_store(database, checkout)
    briefing = briefing_for(
        database,
        store,
        agent=agent or "",
        checkout=checkout,
        branch=branch,
        guidance=guidance,
        with_notices=True,
        has_hook=not no_hook,
        at=at,
    )
    _print(briefing, as_json)


def _print(briefing: Briefing, as_json: bool) -> None:
    if as_json:
        print_json({name: getattr(briefing, name) for name in ("text", "omitted", "size", "cap")})
    else:
        say(briefing.text)
