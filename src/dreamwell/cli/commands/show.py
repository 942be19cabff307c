import click

from dreamwell.app.reading import event_label, read_session
from dreamwell.cli.options import current_store, json_option
from dreamwell.cli.output import moment, print_json, say
from dreamwell.database.connection import open_database
from dreamwell.sessions.events import Event
from dreamwell.sessions.locating import locate_session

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
    """Print the events around a citation."""
    prefix, _, number = citation.rpartition(":")
    if not (prefix and number.isdecimal()):
        raise click.UsageError("a citation is a session and a line, such as 3f8a21c0:88")
    line = int(number)
    database = open_database()
    store = current_store(database)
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
