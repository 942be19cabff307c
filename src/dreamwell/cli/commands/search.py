import sys
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

import click

from dreamwell.cli.options import FOLDER, chosen_store, json_option, store_options
from dreamwell.cli.output import moment, near, print_json, progress, say
from dreamwell.database.connection import Database, open_database
from dreamwell.documents.corpora import Corpus, list_corpora
from dreamwell.encoding import decode
from dreamwell.errors import NotFound
from dreamwell.notes.catalog import list_stores
from dreamwell.search.hits import Hit
from dreamwell.search.query import KINDS, Filters, Searcher
from dreamwell.sessions.archive import list_sessions, short_ids
from dreamwell.text import count, squeeze
from dreamwell.wiki.coverage import pages_for, wiki_stores

_SHOWN = 10
_DATE = click.DateTime(["%Y-%m-%d", "%Y-%m-%dT%H:%M"])


@click.command("search")
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--in",
    "within",
    type=click.Choice([*KINDS, "documents"]),
    multiple=True,
    help="Where to look. Repeatable.",
)
@click.option("--all", "every", is_flag=True, help="Every store and corpus, not only this project's.")
@click.option(
    "--documents", type=FOLDER, help="Index this folder of documents, or catch up with it, and search it."
)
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
    documents: Path | None,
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
    """Search sessions, notes and documents. With `-`, each line of standard input gets one line of JSON."""
    database = open_database()
    if documents:
        within = (*within, "documents")
    elif not within:
        within = (*KINDS, "documents") if every else KINDS
    kinds = [kind for kind in KINDS if kind in within]
    stores = (
        [] if not kinds else list_stores(database) if every else [chosen_store(database, memory, store_name)]
    )
    if every and "documents" in within:
        # A wiki's quotes would crowd out the documents that they come from. Its pages follow the hits.
        wikis = wiki_stores(database)
        stores = [store for store in stores if store.id not in wikis]
    start = since.timestamp() if since else None
    end = until.timestamp() + (86_399.999 if until.hour == until.minute == 0 else 0) if until else None
    searcher = Searcher(database, stores, Filters(kinds, start, end, origins, failures, retired))
    of_events = since or until or origins or failures
    if of_events and not kinds:
        raise click.UsageError("--since, --until, --origin and --failures describe events, not documents")
    corpora = _corpora(database, documents, every) if "documents" in within and not of_events else []
    if not (kinds or corpora):
        raise NotFound("no documents are indexed yet; name a folder with --documents, or build a wiki")

    def search(text: str) -> list[Hit]:
        hits = searcher.search(text, limit) if kinds else []
        for corpus in corpora:
            from dreamwell.search.links import search_documents

            hits += search_documents(database, corpus, text, limit)
        return sorted(hits, key=lambda hit: -hit.score)[:limit] if corpora else hits

    if query == ("-",):
        for line in sys.stdin.buffer:
            _print_data(database, search(decode(line).text.strip()))
    elif as_json:
        _print_data(database, search(" ".join(query)))
    else:
        names = {store.id: store.name for store in stores} | {each.name: each.name for each in corpora}
        _print(
            database, search(" ".join(query)), names if every or len(corpora) > 1 else {}, every or not kinds
        )


def _corpora(database: Database, folder: Path | None, every: bool) -> list[Corpus]:
    """The one named, or those around or below this directory, or else all."""
    if folder:
        from dreamwell.search.corpus import index_corpus

        with progress() as report:
            indexed = index_corpus(database, folder, report)
        for each in indexed.skipped[:_SHOWN]:
            say(f"Skipped {each.path}: {each.reason}", err=True, dim=True)
        if len(indexed.skipped) > _SHOWN:
            say(f"Skipped {count(len(indexed.skipped), 'file')} in all.", err=True, dim=True)
        if not every:
            return [indexed.corpus]
    known, here = list_corpora(database), Path.cwd()
    close = [each for each in known if each.folder.is_relative_to(here) or here.is_relative_to(each.folder)]
    return known if every else close or known


def _print(database: Database, hits: list[Hit], names: dict[str, str], looked_everywhere: bool) -> None:
    stores = {hit.store for hit in hits if hit.kind == "sessions"}
    ids = short_ids(each.id for store in stores for each in list_sessions(database, store))
    for hit in hits:
        facts = [names.get(hit.store), hit.origin, hit.status, moment(hit.time), hit.via and f"via {hit.via}"]
        say(f"{ids.get(hit.source, hit.source)}:{hit.line}  {'  '.join(filter(None, facts))}", fg="cyan")
        say(f"  {squeeze(hit.text)}\n")
    if pages := pages_for(database, hits):
        say("Wiki pages that cover these:", bold=True)
    for page in pages:
        say(f"  {near(page.path)}  {page.title}")
    if not hits:
        say(
            "Nothing found."
            if looked_everywhere
            else "Nothing found in this store. --all looks in every one."
        )


def _print_data(database: Database, hits: list[Hit]) -> None:
    names = ("source", "line", "text", "score", "kind", "store", "status", "origin", "time", "via")
    data = {"hits": [{name: getattr(hit, name) for name in names} for hit in hits]}
    pages = [asdict(page) for page in pages_for(database, hits)]
    print_json(data | {"pages": pages} if pages else data)
