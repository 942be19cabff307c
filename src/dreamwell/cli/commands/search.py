import sys
from datetime import datetime
from pathlib import Path

import click

from dreamwell.cli.options import chosen_store, json_option, store_options
from dreamwell.cli.output import moment, print_json, say
from dreamwell.database.connection import open_database
from dreamwell.dream.literals import squeeze
from dreamwell.encoding import decode
from dreamwell.notes.stores import list_stores
from dreamwell.search.hits import Hit
from dreamwell.search.query import KINDS, Filters, Searcher
from dreamwell.sessions.archive import list_sessions, short_ids

_DATE = click.DateTime(["%Y-%m-%d", "%Y-%m-%dT%H:%M"])


@click.command("search")
@click.argument("query", nargs=-1, required=True)
@click.option("--in", "within", type=click.Choice(KINDS), multiple=True, help="Where to look. Repeatable.")
@click.option("--all", "every", is_flag=True, help="Every store, not only this project's.")
@click.option("--limit", type=click.IntRange(min=1), default=10, metavar="N", help="The default is 10.")
@click.option("--since", type=_DATE, metavar="DATE", help="Events from this day on.")
@click.option("--until", type=_DATE, metavar="DATE", help="Events up to the end of this day.")
@click.option(
    "--origin",
    "origins",
    type=click.Choice(["user", "tool", "content", "assistant", "recalled"]),
    multiple=True,
    help="Events of this origin. Repeatable.",
)
@click.option("--failures", is_flag=True, help="Failed calls alone.")
@click.option("--retired", is_flag=True, help="Retired claims too.")
@store_options
@json_option
def command(
    query: tuple[str, ...],
    within: tuple[str, ...],
    every: bool,
    limit: int,
    since: datetime | None,
    until: datetime | None,
    origins: tuple[str, ...],
    failures: bool,
    retired: bool,
    memory: Path | None,
    store_name: str | None,
    as_json: bool,
) -> None:
    """Search sessions and notes. With `-`, each line of standard input gets one line of JSON."""
    database = open_database()
    stores = list_stores(database) if every else [chosen_store(database, memory, store_name)]
    end = until and until.timestamp() + (86_399.999 if until.hour == until.minute == 0 else 0)
    kinds = [kind for kind in KINDS if kind in within or not within]
    searcher = Searcher(
        database, stores, Filters(kinds, since and since.timestamp(), end, origins, failures, retired)
    )
    if query == ("-",):
        for line in sys.stdin.buffer:
            _print_data(searcher.search(decode(line).text.strip(), limit))
        return
    hits = searcher.search(" ".join(query), limit)
    if as_json:
        _print_data(hits)
        return
    ids = short_ids(
        each.id for store in {hit.store for hit in hits} for each in list_sessions(database, store)
    )
    names = {store.id: store.name for store in stores} if every else {}
    for hit in hits:
        facts = "  ".join(filter(None, [names.get(hit.store), hit.origin, hit.status, moment(hit.time)]))
        say(f"{ids.get(hit.source, hit.source)}:{hit.line}  {facts}", fg="cyan")
        say(f"  {squeeze(hit.text)}\n")
    if not hits:
        say("Nothing found." if every else "Nothing found in this store. --all looks in every one.")


def _print_data(hits: list[Hit]) -> None:
    names = ("source", "line", "text", "score", "kind", "store", "status", "origin", "time")
    print_json({"hits": [{name: getattr(hit, name) for name in names} for hit in hits]})
