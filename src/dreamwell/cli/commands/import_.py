from dataclasses import asdict
from pathlib import Path

import click

from dreamwell.app.importing import import_files, import_from_managed_agents
from dreamwell.cli.options import json_option, named_store, store_options
from dreamwell.cli.output import near, print_json, progress, say
from dreamwell.database.connection import Database, open_database
from dreamwell.dream.sources import folder_store
from dreamwell.errors import NotFound
from dreamwell.notes.catalog import Store, get_store, open_store
from dreamwell.sessions.importer import Imported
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

    Takes agents' own files, the exports of ChatGPT and Claude.ai, and OpenTelemetry's spans.
    Each session goes to the store of the repository that it ran in, or if it names none, to this project's.
    """
    if bool(paths) == bool(managed):
        raise click.UsageError("give paths, or --managed ID")
    database = open_database()
    store = _target_store(database, memory, store_name)
    notes_by_store: dict[str, int] = {}
    with progress() as report:
        if managed:
            imported, notes_by_store = import_from_managed_agents(
                database, managed, store, directory=Path.cwd(), progress=report
            )
        else:
            imported = import_files(database, paths, store, directory=Path.cwd(), progress=report)
    store_ids = {session.store for session in imported.sessions}.union(notes_by_store)
    store_names = sorted(get_store(database, store_id).name for store_id in store_ids)
    if as_json:
        data = _imported_data(imported, store_names)
        if managed:
            data["notes"] = sum(notes_by_store.values())
        print_json(data)
    else:
        _print_imported(imported, store_names, notes_by_store)
    if not store_ids:
        raise NotFound(f"found no sessions in {', '.join(map(str, paths or managed))}")


def _target_store(database: Database, memory: Path | None, store_name: str | None) -> Store | None:
    """Return the store that the options name, creating it if it is new, or None if they name none."""
    if memory:
        return folder_store(database, memory)
    if not store_name:
        return None
    try:
        return named_store(database, store_name)
    except NotFound:
        return open_store(database, [f"name:{store_name}"], store_name)


def _imported_data(imported: Imported, store_names: list[str]) -> dict[str, object]:
    sessions = {"read": len(imported.sessions), "skipped": [asdict(skipped) for skipped in imported.skipped]}
    return {"sessions": sessions, "new_events": imported.new_events, "stores": store_names}


def _print_imported(imported: Imported, store_names: list[str], notes_by_store: dict[str, int]) -> None:
    for skipped in imported.skipped:
        say(f"Skipped {near(skipped.path)}: {skipped.reason}", fg="yellow")
    if not store_names:
        return
    counts = [count(len(imported.sessions), "session"), count(imported.new_events, "new event")]
    if notes_by_store:
        counts.insert(0, count(sum(notes_by_store.values()), "note"))
    say(f"{', '.join(counts)}, in {', '.join(store_names)}.")
