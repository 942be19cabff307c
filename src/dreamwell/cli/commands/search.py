import sys
from dataclasses import asdict, replace
from pathlib import Path

import click

from dreamwell.app.hit_words import words_of
from dreamwell.app.moments import read_moment
from dreamwell.app.searching import (
    KINDS,
    MemorySearcher,
    SearchScope,
    corpora_near,
    describes_events,
    read_filters,
    scope_of_everything,
    scope_of_layers,
    short_session_ids,
)
from dreamwell.cli.options import FOLDER, chosen_store, json_option, store_options
from dreamwell.cli.output import moment, near, print_json, progress, say
from dreamwell.database.connection import Database, open_database
from dreamwell.documents.corpora import Corpus
from dreamwell.encoding import decode
from dreamwell.errors import NotFound
from dreamwell.recall.layers import layers_of
from dreamwell.recall.timing import period_text
from dreamwell.search.hits import Hit
from dreamwell.text import count, squeeze
from dreamwell.wiki.coverage import pages_for

_SKIPPED_SHOWN = 10
_JSON_FIELDS = (
    "source",
    "line",
    "text",
    "score",
    "kind",
    "store",
    "status",
    "origin",
    "time",
    "via",
    "since",
    "until",
)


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
@click.option("--since", metavar="DATE", help="Events from this day on.")
@click.option("--until", metavar="DATE", help="Events up to the end of this day.")
@click.option("--at", metavar="DATE", help="The claims that held on this day, and no later event.")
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
    since: str | None,
    until: str | None,
    at: str | None,
    origins: tuple[str, ...],
    failures: bool,
    retired: bool,
    memory: Path | None,
    store_name: str | None,
    as_json: bool,
) -> None:
    """Search sessions, notes and documents. With `-`, each line of standard input gets one line of JSON."""
    database = open_database()
    within = _kinds_asked_for(within, every, documents)
    filters = read_filters(
        within=[kind for kind in KINDS if kind in within],
        since=since,
        until=until,
        origin=origins,
        failures=failures,
        retired=retired,
        zone=None,
    )
    chosen = None if at is None else read_moment(at, "at", zone=None)
    if describes_events(filters) and not filters.within:
        raise click.UsageError("--since, --until, --origin and --failures describe events, not documents")
    with_documents = "documents" in within and not describes_events(filters)

    scope = SearchScope()
    if filters.within and not every:
        scope = scope_of_layers(layers_of(database, chosen_store(database, memory, store_name)))
    if with_documents:
        corpora = [_index(database, documents)] if documents else corpora_near(database, Path.cwd())
        scope = replace(scope, corpora=corpora)
    if every:
        scope = scope_of_everything(database, with_documents=with_documents)
    if not (filters.within or scope.corpora):
        raise NotFound("no documents are indexed yet; name a folder with --documents, or build a wiki")

    searcher = MemorySearcher(database, scope, filters, chosen)
    if query == ("-",):
        for line in sys.stdin.buffer:
            _print_data(database, searcher.search(decode(line).text.strip(), limit))
        return
    hits = searcher.search(" ".join(query), limit)
    if as_json:
        _print_data(database, hits)
    elif hits:
        _print_hits(database, hits, " ".join(query), _place_names(scope, every))
    elif every or not filters.within:
        say("Nothing found.")
    else:
        say("Nothing found in this store. --all looks in every one.")


def _kinds_asked_for(within: tuple[str, ...], every: bool, documents: Path | None) -> tuple[str, ...]:
    """Return the kinds of hit to look for. Documents are searched only if named, or with `--all`."""
    if documents:
        return (*within, "documents")
    if within:
        return within
    return (*KINDS, "documents") if every else KINDS


def _index(database: Database, folder: Path) -> Corpus:
    """Bring a folder's index up to date, and say which files were skipped."""
    from dreamwell.search.corpus import index_corpus

    with progress() as report:
        indexed = index_corpus(database, folder, report)
    for skipped in indexed.skipped[:_SKIPPED_SHOWN]:
        say(f"Skipped {skipped.path}: {skipped.reason}", err=True, dim=True)
    if len(indexed.skipped) > _SKIPPED_SHOWN:
        say(f"Skipped {count(len(indexed.skipped), 'file')} in all.", err=True, dim=True)
    return indexed.corpus


def _place_names(scope: SearchScope, every: bool) -> dict[str, str]:
    """Return the name to print beside a hit, by `Hit.store`, wherever its place is not obvious."""
    names = {store.id: store.name for store in scope.notes_only}
    if every or len(scope.corpora) > 1:
        names.update({store.id: store.name for store in scope.stores})
        names.update({corpus.name: corpus.name for corpus in scope.corpora})
    return names


def _print_hits(database: Database, hits: list[Hit], query: str, place_names: dict[str, str]) -> None:
    short_ids = short_session_ids(database, hits)
    for hit, words in zip(hits, words_of(database, hits, query), strict=True):
        facts = [place_names.get(hit.store), hit.origin, hit.status, moment(hit.time)]
        facts.append(period_text(hit.since, hit.until))
        if hit.via:
            facts.append(f"via {hit.via}")
        source = short_ids.get(hit.source, hit.source)
        say(f"{source}:{hit.line}  {'  '.join(filter(None, facts))}", fg="cyan")
        say(f"  {squeeze(words)}\n")
    pages = pages_for(database, hits)
    if pages:
        say("Wiki pages that cover these:", bold=True)
    for page in pages:
        say(f"  {near(page.path)}  {page.title}")


def _print_data(database: Database, hits: list[Hit]) -> None:
    data = {"hits": [_hit_data(hit) for hit in hits]}
    if pages := pages_for(database, hits):
        data["pages"] = [asdict(page) for page in pages]
    print_json(data)


def _hit_data(hit: Hit) -> dict[str, object]:
    return {name: getattr(hit, name) for name in _JSON_FIELDS}
