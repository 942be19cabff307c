"""An agent waits for this command's tool list, so nothing here imports the database before it is needed.

That rules out `cli.options`.
"""

from functools import partial
from pathlib import Path

import click

from dreamwell.home import home_folder
from dreamwell.mcp.stdio import serve
from dreamwell.recall.guidance import guidance
from dreamwell.settings import load_settings
from dreamwell.tools.toolbox import ALL_RIGHTS, Toolbox, ToolRight, describe


@click.command("mcp")
@click.option(
    "--guidance",
    "style",
    type=click.Choice(["minimal", "explicit"]),
    help="`explicit` spells out the steps, for weaker models. The default is the `guidance` setting.",
)
@click.option("--read-only", is_flag=True, help="Offer only the tools that search and read.")
@click.option(
    "--memory",
    type=click.Path(file_okay=False, path_type=Path),
    help="The store whose notes are in this folder.",
)
@click.option("--store", "store_name", metavar="NAME", help="The store with this name or id.")
def command(style: str | None, read_only: bool, memory: Path | None, store_name: str | None) -> None:
    """Give an agent this project's memory, as an MCP server on standard input and output."""
    instructions = guidance(style or load_settings(Path(home_folder())).guidance)
    store_id = _named_store_id(memory, store_name) if memory or store_name else None
    toolbox = partial(_toolbox, str(Path.cwd()), store_id, read_only=read_only)
    if store_id:
        tools = toolbox().definitions()
    elif read_only:
        tools = describe(["read", "documents"])
    else:
        tools = describe(ALL_RIGHTS)
    serve(tools, toolbox, instructions)


def _named_store_id(memory: Path | None, store_name: str | None) -> str:
    from dreamwell.cli.options import chosen_store
    from dreamwell.database.connection import open_database

    return chosen_store(open_database(), memory, store_name).id


def _toolbox(directory: str, store_id: str | None, *, read_only: bool) -> Toolbox:
    """Return the tools of the store with this id, or else of the project in `directory`."""
    from dreamwell.database.connection import open_database
    from dreamwell.dream.sources import of_project
    from dreamwell.notes.catalog import get_store
    from dreamwell.progress import silent
    from dreamwell.project import identify
    from dreamwell.recall.layers import layers_of, open_scratch
    from dreamwell.sessions.projects import project_store

    database = open_database()
    # Looked up anew, since a project's notes move once Claude Code has worked in it,
    # and its origin may change while the server runs.
    project = identify(directory)
    store = get_store(database, store_id) if store_id else project_store(database, project)
    rights: list[ToolRight] = ["read"]
    if not read_only:
        rights += ["write", "dream"]
        open_scratch(database, store)
    # Documents are the owner's, and a store's users may be the public.
    if not store.untrusted:
        rights.append("documents")
    gather = None if store_id else partial(of_project, database, project, silent)
    return Toolbox(database, layers_of(database, store), author="agent", rights=rights, gather=gather)
