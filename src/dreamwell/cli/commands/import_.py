from dataclasses import asdict
from pathlib import Path

import click

from dreamwell.cli.options import json_option, named_store, store_options
from dreamwell.cli.output import near, print_json, progress, say
from dreamwell.database.connection import open_database
from dreamwell.dream.sources import folder_store
from dreamwell.errors import NotFound
from dreamwell.notes.catalog import Store, get_store, open_store
from dreamwell.project import identify
from dreamwell.sessions.importing import import_paths
from dreamwell.text import count


@click.command("import")
@click.argument("paths", type=click.Path(path_type=Path), nargs=-1)
@click.option(
    "--managed",
    multiple=True,
    metavar="ID",
    help="From Managed Agents: a session, or a memory store with its sessions. Needs ANTHROPIC_API_KEY.",
)
@store_options
@json_option
def command(
    paths: tuple[Path, ...],
    managed: tuple[str, ...],
    memory: Path | None,
    store_name: str | None,
    as_json: bool,
) -> None:
    """Archive transcripts, with secrets redacted.

    Each session goes to the store of the repository that it ran in, or if it names none, to this project's.
    """
    if bool(paths) == bool(managed):
        raise click.UsageError("give paths, or --managed ID")
    database = open_database()

    def here() -> Store:
        project = identify(str(Path.cwd()))
        return open_store(database, project.keys, project.name, Path(project.root))

    store = None
    if memory:
        store = folder_store(database, memory)
    elif store_name:
        try:
            store = named_store(database, store_name)
        except NotFound:
            store = open_store(database, [f"name:{store_name}"], store_name)
    with progress() as report:
        if managed:
            from dreamwell.remote.managed import import_managed

            imported, notes = import_managed(database, managed, store, here, report)
        else:
            imported, notes = import_paths(database, paths, store, fallback=here, progress=report), {}
    stores = {*notes, *(session.store for session in imported.sessions)}
    names = sorted(get_store(database, id).name for id in stores)
    if as_json:
        sessions = {"read": len(imported.sessions), "skipped": [asdict(each) for each in imported.skipped]}
        more = {"notes": sum(notes.values())} if managed else {}
        print_json({"sessions": sessions, "new_events": imported.new_events, "stores": names, **more})
    else:
        for each in imported.skipped:
            say(f"Skipped {near(each.path)}: {each.reason}", fg="yellow")
        if stores:
            more_said = f"{count(sum(notes.values()), 'note')}, " if notes else ""
            say(
                f"{more_said}{count(len(imported.sessions), 'session')}, "
                f"{count(imported.new_events, 'new event')}, in {', '.join(names)}."
            )
    if not stores:
        raise NotFound(f"found no sessions in {', '.join(map(str, paths or managed))}")
