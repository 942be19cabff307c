import os
from dataclasses import asdict
from pathlib import Path

import click

from dreamwell.cli.options import FOLDER, json_option
from dreamwell.cli.output import near, print_json, progress, say
from dreamwell.database.connection import open_database
from dreamwell.errors import BadInput
from dreamwell.text import count


@click.command("sync")
@click.argument("folder", type=FOLDER, required=False)
@click.option("--url", help="The server. Needed the first time, with --store.")
@click.option("--store", "remote", metavar="NAME", help="The server's store with this name or id.")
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
    from dreamwell.app import syncing

    if bool(url) != bool(remote) or (url and unbind):
        raise click.UsageError("give --url and --store together, and neither with --unbind")
    database = open_database()
    store = syncing.store_to_sync(database, Path.cwd(), folder, create=bool(url))
    if unbind:
        syncing.stop_following(database, store)
        if as_json:
            print_json({"unbound": store.folder})
        else:
            say("It no longer follows a server.")
        return
    key = os.environ.get("DREAMWELL_KEY", "").strip()
    if not key:
        raise BadInput("set DREAMWELL_KEY to a key that the server's `dreamwell keys add` printed")
    if url and remote:
        syncing.follow_server(database, store, Path.cwd(), url=url, remote=remote, key=key)
    with progress() as report:
        synced = syncing.sync_store(database, store, key, notes_only=notes_only, progress=report)
    if as_json:
        print_json(asdict(synced))
        return
    for skipped in synced.skipped:
        say(f"Skipped {skipped.path}: {skipped.reason}", fg="yellow")
    for path in synced.conflicts:
        say(
            f"Both sides changed the same lines. The note has the server's, and {path} has yours.",
            fg="yellow",
        )
    moved = f"{count(len(synced.received), 'note')} received, {len(synced.sent)} sent"
    say(f"{near(store.folder or '')}: {moved}; {count(synced.sessions, 'session')} sent.")
