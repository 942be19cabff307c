"""The pages that ask something of a whole store: a search, and the backtest."""

from functools import lru_cache

from starlette.responses import Response

from dreamwell.app.browsing import search_changes, search_instruction_files
from dreamwell.app.searching import (
    SearchScope,
    scope_of_layers,
    search_events_beside_notes,
    search_memory,
    short_session_ids,
)
from dreamwell.database.connection import Database
from dreamwell.dream.backtest import Backtest, backtest
from dreamwell.notes.catalog import Store
from dreamwell.recall.layers import layers_of
from dreamwell.search.hits import Hit
from dreamwell.sessions.archive import list_sessions
from dreamwell.web.access import Visit
from dreamwell.web.charts import backtest_chart
from dreamwell.web.dreams import PER_PAGE
from dreamwell.web.rendering import page
from dreamwell.web.wikis import as_read, wiki_of

_HITS_IN_A_SECTION = 8
_HITS_OF_ONE_KIND = 100
_LONGEST_QUERY = 500
_DEPTH_IN_A_WIKI = 3


def show_search(visit: Visit) -> Response:
    """Search one store or all that the visitor may read, and show a section for each kind of hit."""
    database = visit.database
    store = visit.store if visit.text("store") else None
    scope = _scope(visit, store)
    query = visit.text("q").strip()[:_LONGEST_QUERY]
    only = visit.text("in")
    limit = _HITS_OF_ONE_KIND if only else _HITS_IN_A_SECTION

    def is_wanted(kind: str) -> bool:
        return bool(query) and only in ("", kind)

    changes = search_changes(database, scope.stores, query) if is_wanted("changes") else []
    wikis = {searched.id for searched in scope.stores if wiki_of(visit, searched)}
    claims = _claims(visit, scope, query, limit, wikis) if is_wanted("notes") else []
    events = []
    if claims and is_wanted("sessions"):
        events = search_events_beside_notes(database, scope, query, limit)
    elif is_wanted("sessions"):
        events = search_memory(database, scope, query, within="sessions", limit=limit)
    sections = {
        "notes": _with_stores(visit, [hit for hit in claims if hit.store not in wikis]),
        "pages": _with_stores(visit, [hit for hit in claims if hit.store in wikis]),
        "sessions": _with_stores(visit, events),
    }
    if is_wanted("documents") and visit.access.host_files:
        sections["documents"] = _documents(visit, scope, query, limit)
    return page(
        visit,
        "search.html",
        store=store,
        query=query,
        only=only,
        limit=limit,
        per_page=PER_PAGE,
        changes=changes[:limit],
        found={kind: hits for kind, hits in sections.items() if hits},
        has_more_claims=len(claims) == limit,
        as_read=as_read,
        ids=short_session_ids(database, events),
    )


def show_backtest(visit: Visit) -> Response:
    """Show how many repeated failures the store's traps would have warned of."""
    sessions = list_sessions(visit.database, visit.store.id)
    revisions = tuple((session.id, session.revision) for session in sessions)
    result = _replayed(visit.database, visit.store.id, revisions)
    chart = backtest_chart(result) if result.total.repeats else None
    return page(visit, "backtest.html", store=visit.store, result=result, chart=chart)


@lru_cache(8)
def _replayed(database: Database, store: str, revisions: tuple[tuple[str, str], ...]) -> Backtest:
    """Run the backtest, or return its last result. An erasure changes the revisions, so none is stale."""
    return backtest(database, store, [session_id for session_id, _ in revisions])


def _scope(visit: Visit, store: Store | None) -> SearchScope:
    """Return the store with its layers, or else every store, as far as the visitor may read them."""
    if store is None:
        scope = SearchScope(stores=visit.stores)
    else:
        layers = layers_of(visit.database, store)
        scope = scope_of_layers([layer for layer in layers if visit.access.may("read", layer.store.id)])
    visit.used.update(searched.id for searched in (*scope.stores, *scope.notes_only))
    return scope


def _claims(visit: Visit, scope: SearchScope, query: str, limit: int, wikis: set[str]) -> list[Hit]:
    """Return the hits in notes, instruction files and the pages of these wikis."""
    # A line that only cites is found by its heading, and has nothing to read.
    depth = _DEPTH_IN_A_WIKI * limit if wikis else limit
    hits = search_memory(visit.database, scope, query, within="notes", limit=depth)
    hits = [hit for hit in hits if hit.store not in wikis or as_read(hit.text)]
    if visit.access.host_files:
        hits = search_instruction_files(visit.database, scope.stores, query) + hits
    return hits[:limit]


def _with_stores(visit: Visit, hits: list[Hit]) -> list[tuple[Store, Hit]]:
    return [(visit.readable(hit.store), hit) for hit in hits]


def _documents(visit: Visit, scope: SearchScope, query: str, limit: int) -> list[tuple[Store, Hit]]:
    """Return the hits in the documents of those stores that are wikis, each with its wiki."""
    corpora, wikis = {}, {}
    for store in scope.stores:
        if corpus := visit.corpus_of(store):
            corpora[corpus.name] = corpus
            wikis[corpus.name] = store
    hits = search_memory(visit.database, SearchScope(corpora=list(corpora.values())), query, limit=limit)
    return [(wikis[hit.store], hit) for hit in hits]
