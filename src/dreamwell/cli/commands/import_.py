from dataclasses import asdict
from pathlib import Path

import click

from dreamwell.cli.options import json_option, named_store, store_options
from dreamwell.cli.output import count, near, print_json, progress, say
from dreamwell.database.connection import open_database
from dreamwell.dream.sources import folder_store
from dreamwell.errors import NotFound
from dreamwell.notes.stores import Store, get_store, open_store
from dreamwell.project import identify
from dreamwell.sessions.importing import import_paths


@click.command("import")
@click.argument("paths", type=click.Path(path_type=Path), nargs=-1, required=True)
@store_options
@json_option
def command(paths: tuple[Path, ...], memory: Path | None, store_name: str | None, as_json: bool) -> None:
    """Archive transcripts, with secrets redacted.

    Each session goes to the store of the repository that it ran in, or if it names none, to this project's.
    """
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
        imported = import_paths(database, paths, store, fallback=here, progress=report)
    names = sorted(get_store(database, id).name for id in {session.store for session in imported.sessions})
    if as_json:
        sessions = {"read": len(imported.sessions), "skipped": [asdict(each) for each in imported.skipped]}
        print_json({"sessions": sessions, "new_events": imported.new_events, "stores": names})
    else:
        for each in imported.skipped:
            say(f"Skipped {near(each.path)}: {each.reason}", fg="yellow")
        if imported.sessions:
            say(
                f"{count(len(imported.sessions), 'session')}, {count(imported.new_events, 'new event')}, "
                f"in {', '.join(names)}."
            )
    if not imported.sessions:
        raise NotFound(f"found no sessions in {', '.join(map(str, paths))}")
