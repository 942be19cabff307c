import os
from dataclasses import asdict
from pathlib import Path

import click

from dreamwell.cli.options import FOLDER, json_option
from dreamwell.cli.output import near, print_json, progress, say
from dreamwell.database.connection import open_database
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import open_store, store_of_folder
from dreamwell.project import identify
from dreamwell.text import count


@click.command("sync")
@click.argument("folder", type=FOLDER, required=False)
@click.option("--url", help="The server. Needed the first time, with --store.")
@click.option("--store", "remote", metavar="ID", help="The server's store.")
@click.option("--notes-only", is_flag=True, help="Send no sessions.")
@click.option("--unbind", is_flag=True, help="Stop following the server. The files stay.")
@json_option
def command(
    folder: Path | None, url: str | None, remote: str | None, notes_only: bool, unbind: bool, as_json: bool
) -> None:
    """Keep a folder of notes in step with a server's store, and send sessions there.

    Without FOLDER, it is this project's notes. The sessions are those of the project in which the folder
    was bound. The key is read from DREAMWELL_KEY.
    """
    from dreamwell.dream.sources import folder_store
    from dreamwell.remote import sync
    from dreamwell.sessions.projects import project_store

    if bool(url) != bool(remote) or (url and unbind):
        raise click.UsageError("give --url and --store together, and neither with --unbind")
    database, project = open_database(), identify(str(Path.cwd()))
    if folder:
        store = folder_store(database, folder) if url else store_of_folder(database, folder)
    else:
        store = store_of_folder(database, Path.cwd()) or project_store(database, project)
    if store is None:
        raise NotFound(f"{folder} follows no server yet: give --url and --store")
    if unbind:
        sync.unbind(database, store)
        return print_json({"unbound": store.folder}) if as_json else say("It no longer follows a server.")
    if not (key := os.environ.get("DREAMWELL_KEY", "").strip()):
        raise BadInput("set DREAMWELL_KEY to a key that the server's `dreamwell keys add` printed")
    if url and remote:
        here = None if store.root else open_store(database, project.keys, project.name, Path(project.root))
        sync.bind(database, store, url, remote, key, here)
    with progress() as report:
        done = sync.sync(database, store, key, notes_only=notes_only, progress=report)
    if as_json:
        return print_json(asdict(done))
    for each in done.skipped:
        say(f"Skipped {each.path}: {each.reason}", fg="yellow")
    for path in done.conflicts:
        say(
            f"Both sides changed the same lines. The note has the server's, and {path} has yours.",
            fg="yellow",
        )
    moved = f"{count(len(done.received), 'note')} received, {len(done.sent)} sent"
    return say(f"{near(store.folder or '')}: {moved}; {count(done.sessions, 'session')} sent.")
