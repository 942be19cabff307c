from functools import partial
from pathlib import Path

import click

from dreamwell.cli.options import chosen_store, store_options
from dreamwell.database.connection import open_database
from dreamwell.project import identify


@click.command("mcp")
@click.option(
    "--guidance",
    "style",
    type=click.Choice(["minimal", "explicit"]),
    help="`explicit` spells out the steps, for weaker models. The default is the `guidance` setting.",
)
@click.option("--read-only", is_flag=True, help="Offer only the tools that search and read.")
@store_options
def command(style: str | None, read_only: bool, memory: Path | None, store_name: str | None) -> None:
    """Give an agent this project's memory, as an MCP server on standard input and output."""
    from dreamwell.dream.sources import of_project
    from dreamwell.mcp.stdio import serve
    from dreamwell.notes.catalog import get_store
    from dreamwell.progress import silent
    from dreamwell.recall.guidance import guidance
    from dreamwell.recall.layers import layers_of, open_scratch
    from dreamwell.sessions.projects import project_store
    from dreamwell.settings import load_settings
    from dreamwell.tools.toolbox import Toolbox, ToolRight

    database = open_database()
    named = chosen_store(database, memory, store_name) if memory or store_name else None
    directory = str(Path.cwd())

    def toolbox() -> Toolbox:
        # Looked up anew, since a project's notes move once Claude Code has worked in it,
        # and its origin may change while the server runs.
        project = identify(directory)
        store = get_store(database, named.id) if named else project_store(database, project)
        rights: list[ToolRight] = ["read"]
        if not read_only:
            rights += ["write", "dream"]
            open_scratch(database, store)
        # Documents are the owner's, and a store's users may be the public.
        if not store.untrusted:
            rights.append("documents")
        gather = None if named else partial(of_project, database, project, silent)
        return Toolbox(database, layers_of(database, store), author="agent", rights=rights, gather=gather)

    serve(database, toolbox, guidance(style or load_settings(database.home).guidance))
