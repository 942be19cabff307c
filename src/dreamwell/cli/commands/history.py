import sys
from pathlib import Path

import click

from dreamwell.cli.options import chosen_store, json_option, store_options
from dreamwell.cli.output import moment, near, plain, print_json, say
from dreamwell.database.connection import open_database
from dreamwell.encoding import decode
from dreamwell.errors import NotFound
from dreamwell.notes.history import history, version_content
from dreamwell.notes.store import scan


@click.command("history")
@click.argument("path", required=False)
@click.option("--show", "version", metavar="VERSION", help="Print this version's text.")
@click.option("--limit", type=click.IntRange(min=1), default=50, metavar="N", help="The default is 50.")
@store_options
@json_option
def command(
    path: str | None,
    version: str | None,
    limit: int,
    memory: Path | None,
    store_name: str | None,
    as_json: bool,
) -> None:
    """List the versions of a note, or of all notes, newest first."""
    database = open_database()
    store = chosen_store(database, memory, store_name)
    scan(database, store)
    if version:
        data = version_content(database, store, version) or b""
        if as_json:
            print_json({"text": decode(data).text})
        else:
            click.echo(plain(decode(data).text) if sys.stdout.isatty() else data, nl=False)
        return
    # A note goes by its path in the store, or by its place on the disk.
    place = Path(path or "").resolve()
    inside = (
        place.relative_to(store.folder).as_posix()
        if store.folder and place.is_relative_to(store.folder)
        else str(place)
    )
    versions = history(database, store, path, limit=limit) or history(database, store, inside, limit=limit)
    if path and not versions:
        raise NotFound(f"{store.name} has never had a note {path}")
    if as_json:
        names = ("id", "path", "hash", "size", "operation", "author", "created")
        print_json({"versions": [{name: getattr(each, name) for name in names} for each in versions]})
        return
    for each in versions:
        raced = "  (raced another edit)" if each.conflict else ""
        say(
            f"{each.id.removeprefix('memver_')[:8]}  {moment(each.created)}  {each.operation:<8}  "
            f"{each.author:<14}  {near(each.path) if each.path else '(redacted)'}{raced}"
        )
    if not versions:
        say(f"{store.name} has no notes yet.")
