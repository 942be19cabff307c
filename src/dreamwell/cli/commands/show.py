import click

from dreamwell.cli.options import current_store, json_option
from dreamwell.cli.output import moment, print_json, say
from dreamwell.database.connection import open_database
from dreamwell.errors import NotFound
from dreamwell.sessions.locating import locate_session
from dreamwell.sessions.showing import redacted_events

_NEIGHBOUR_LINES = 8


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
    database, line = open_database(), int(number)
    store = current_store(database)
    session = locate_session(database, prefix, store.id if store else None)
    events = redacted_events(database, session.store, session.id)
    last = max(event.line for event in events)
    if line > last:
        raise NotFound(f"the last event of {session.id} is on line {last}")
    at = next(position for position, event in enumerate(events) if event.line >= line)
    shown = events[
        max(0, at - context) : at + context + sum(event.line == events[at].line for event in events)
    ]
    if as_json:
        names = ("line", "kind", "origin", "text", "time", "tool", "outcome")
        print_json(
            {
                "session": session.id,
                "events": [{name: getattr(event, name) for name in names} for event in shown],
            }
        )
        return
    say(f"Session {session.id}", bold=True)
    for event in shown:
        is_cited = event.line == line
        what = " ".join(
            filter(None, [event.origin, event.tool and f"{event.tool} {event.kind}", event.outcome])
        )
        say(
            f"\n{'>' if is_cited else ' '} {event.line}  {what}  {moment(event.time)}".rstrip(),
            bold=is_cited,
            fg="cyan",
        )
        lines = event.text.splitlines()
        for text in lines if is_cited else lines[:_NEIGHBOUR_LINES]:
            say(f"    {text if is_cited else text[:300]}", dim=not is_cited)
        if not is_cited and len(lines) > _NEIGHBOUR_LINES:
            say(f"    ... {len(lines) - _NEIGHBOUR_LINES} more lines", dim=True)
