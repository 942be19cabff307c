import sys
from pathlib import Path

import click

from dreamwell.app.reading import note_history
from dreamwell.cli.options import chosen_store, json_option, store_options
from dreamwell.cli.output import moment, near, plain, print_json, say
from dreamwell.database.connection import open_database
from dreamwell.encoding import decode
from dreamwell.notes.history import Version, version_content

_JSON_FIELDS = ("id", "path", "hash", "size", "operation", "author", "created")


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
    if version:
        _print_content(version_content(database, store, version) or b"", as_json)
        return
    versions = note_history(database, store, path, limit=limit)
    if as_json:
        print_json({"versions": [_version_data(listed) for listed in versions]})
        return
    for listed in versions:
        say(_version_line(listed))
    if not versions:
        say(f"{store.name} has no notes yet.")


def _print_content(data: bytes, as_json: bool) -> None:
    """Print a version: its exact bytes to a file or a pipe, and harmless text to a terminal."""
    if as_json:
        print_json({"text": decode(data).text})
    elif sys.stdout.isatty():
        click.echo(plain(decode(data).text), nl=False)
    else:
        click.echo(data, nl=False)


def _version_data(version: Version) -> dict[str, object]:
    return {name: getattr(version, name) for name in _JSON_FIELDS}


def _version_line(version: Version) -> str:
    short_id = version.id.removeprefix("memver_")[:8]
    path = near(version.path) if version.path else "(redacted)"
    line = f"{short_id}  {moment(version.created)}  {version.operation:<8}  {version.author:<14}  {path}"
    if version.conflict:
        line += "  (raced another edit)"
    return line
