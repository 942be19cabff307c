from urllib.parse import unquote

import click

from dreamwell.app.reading import event_label, note_cited, read_session
from dreamwell.cli.options import current_store, json_option
from dreamwell.cli.output import moment, print_json, say
from dreamwell.database.connection import open_database
from dreamwell.errors import NotFound
from dreamwell.notes.claims import parse_claims
from dreamwell.notes.folder import MARKDOWN
from dreamwell.redaction import redact
from dreamwell.sessions.events import Event
from dreamwell.sessions.locating import locate_session
from dreamwell.settings import load_settings

_NEIGHBOUR_LINES = 8
_NEIGHBOUR_WIDTH = 300
_JSON_FIELDS = ("line", "kind", "origin", "text", "time", "tool", "outcome")


@click.command("show")
@click.argument("citation", metavar="SESSION:LINE")
@click.option(
    "--context",
    type=click.IntRange(min=0),
    default=3,
    metavar="N",
    help="Events before and after. The default is 3.",
)
@json_option
def command(citation: str, context: int, as_json: bool) -> None:
    """Print the events around a citation, or the lines around one of a note, such as notes.md:12."""
    prefix, _, number = citation.rpartition(":")
    if not (prefix and number.isdecimal()):
        raise click.UsageError("a citation is a session and a line, such as 3f8a21c0:88")
    line = int(number)
    database = open_database()
    store = current_store(database)
    if prefix.lower().endswith(MARKDOWN):
        note = note_cited(database, unquote(prefix), store)
        _print_note(note.path, redact(note.text, load_settings(database.home).redact), line, context, as_json)
        return
    session = locate_session(database, prefix, store.id if store else None)
    events = read_session(database, session).around(line, context)
    if as_json:
        print_json({"session": session.id, "events": [_event_data(event) for event in events]})
        return
    say(f"Session {session.id}", bold=True)
    for event in events:
        if event.line == line:
            _print_cited(event)
        else:
            _print_neighbour(event)


def _print_note(path: str, text: str, line: int, context: int, as_json: bool) -> None:
    """Print the whole claim that is on a line, with `context` more lines on either side."""
    lines = text.replace("\r\n", "\n").rstrip("\n").split("\n")
    if line > len(lines):
        raise NotFound(f"the last line of {path} is {len(lines)}")
    end = next((claim.end for claim in parse_claims(text) if claim.start <= line <= claim.end), line)
    shown = list(enumerate(lines, 1))[max(line - 1 - context, 0) : end + context]
    if as_json:
        print_json({"path": path, "lines": [{"line": number, "text": words} for number, words in shown]})
        return
    say(f"Note {path}\n", bold=True)
    for number, words in shown:
        is_cited = line <= number <= end
        say(f"{'>' if is_cited else ' '} {number}  {words}", dim=not is_cited)


def _event_data(event: Event) -> dict[str, object]:
    return {name: getattr(event, name) for name in _JSON_FIELDS}


def _heading(event: Event) -> str:
    return f"{event.line}  {event_label(event)}  {moment(event.time)}".rstrip()


def _print_cited(event: Event) -> None:
    say(f"\n> {_heading(event)}", bold=True, fg="cyan")
    for text in event.text.splitlines():
        say(f"    {text}")


def _print_neighbour(event: Event) -> None:
    say(f"\n  {_heading(event)}", fg="cyan")
    lines = event.text.splitlines()
    for text in lines[:_NEIGHBOUR_LINES]:
        say(f"    {text[:_NEIGHBOUR_WIDTH]}", dim=True)
    if len(lines) > _NEIGHBOUR_LINES:
        say(f"    ... {len(lines) - _NEIGHBOUR_LINES} more lines", dim=True)
