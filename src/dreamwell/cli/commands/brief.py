from pathlib import Path

import click

from dreamwell.cli.options import chosen_store, json_option, store_options
from dreamwell.cli.output import print_json, say
from dreamwell.database.connection import open_database
from dreamwell.dream.hook_files import notices, refresh
from dreamwell.notes.catalog import store_of_folder
from dreamwell.project import identify
from dreamwell.recall.briefing import brief
from dreamwell.recall.fitting import CLAUDE_CODE, CODEX
from dreamwell.sessions.projects import project_store
from dreamwell.settings import load_settings


@click.command("brief")
@store_options
@click.option("--agent", type=click.Choice([CLAUDE_CODE, CODEX]), help="Leave out what it loads by itself.")
@click.option("--branch", metavar="NAME", help="The default is the branch that is checked out here.")
@click.option(
    "--guidance", type=click.Choice(["minimal", "explicit"]), help="`explicit` suits weaker models."
)
@json_option
def command(
    memory: Path | None,
    store_name: str | None,
    agent: str | None,
    branch: str | None,
    guidance: str | None,
    as_json: bool,
) -> None:
    """Print what the next session is told as it starts."""
    database, here = open_database(), identify(str(Path.cwd()))
    is_here = not (memory or store_name or store_of_folder(database, Path.cwd()))
    store = project_store(database, here) if is_here else chosen_store(database, memory, store_name)
    project = here if is_here or store.root is None else identify(str(store.root))
    briefing = brief(
        database,
        store,
        agent=agent or "",
        branch=project.branch if branch is None else branch,
        guidance=guidance or load_settings(database.home).guidance,
        notices=notices(database, store),
        project=project,
    )
    refresh(database, store)
    if as_json:
        print_json({name: getattr(briefing, name) for name in ("text", "omitted", "size", "cap")})
    else:
        say(briefing.text)
