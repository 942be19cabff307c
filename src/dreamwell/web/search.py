"""The pages that ask something of a whole store: a search, and the backtest."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePath

from starlette.responses import Response

from dreamwell.database.connection import Database
from dreamwell.dream.backtest import Backtest, backtest
from dreamwell.dream.journal import list_dreams, load_dream
from dreamwell.dream.report import Change
from dreamwell.notes.catalog import Store
from dreamwell.redaction import redact
from dreamwell.search.hits import Hit
from dreamwell.search.links import search_documents
from dreamwell.search.query import KINDS, search
from dreamwell.search.tokens import terms
from dreamwell.sessions.archive import list_sessions, short_ids
from dreamwell.web.access import Visit
from dreamwell.web.charts import backtest_chart
from dreamwell.web.dreams import PER_PAGE
from dreamwell.web.notes import last_dream, readable_notes
from dreamwell.web.rendering import page

_FEW, _MANY = 8, 100
_QUERY = 500


def show_search(visit: Visit) -> Response:
    store = visit.store if visit.text("store") else None
    stores = [store] if store else visit.stores
    query, only = visit.text("q").strip()[:_QUERY], visit.text("in")
    limit = _MANY if only else _FEW
    wanted = [kind for kind in ("changes", *KINDS, "documents") if query and only in ("", kind)]
    found: dict[str, list[tuple[Store, Hit]]] = {
        kind: [
            (visit.readable(hit.store), hit)
            for hit in search(visit.database, stores, query, within=[kind], limit=limit)
        ]
        for kind in reversed(KINDS)
        if kind in wanted
    }
    if "notes" in wanted and visit.access.host_files:
        found["notes"] = [*_instructions(visit, stores, query), *found["notes"]][:limit]
    if "documents" in wanted and visit.access.host_files:
        found["documents"] = _documents(visit, stores, query, limit)
    visit.used.update(each.id for each in stores)
    holders = {each.id for each, _ in found.get("sessions", ())}
    return page(
        visit,
        "search.html",
        store=store,
        query=query,
        only=only,
        limit=limit,
        per_page=PER_PAGE,
        changes=_changes(visit.database, stores, query)[:limit] if "changes" in wanted else [],
        found={kind: hits for kind, hits in found.items() if hits},
        ids=short_ids(each.id for id in holders for each in list_sessions(visit.database, id)),
    )


def show_backtest(visit: Visit) -> Response:
    revisions = tuple((each.id, each.revision) for each in list_sessions(visit.database, visit.store.id))
    result = _replayed(visit.database, visit.store.id, revisions)
    chart = backtest_chart(result) if result.total.repeats else None
    return page(visit, "backtest.html", store=visit.store, result=result, chart=chart)


@lru_cache(8)
def _replayed(database: Database, store: str, revisions: tuple[tuple[str, str], ...]) -> Backtest:
    """An erasure changes the revisions too, so nothing erased is shown from here."""
    return backtest(database, store, [id for id, _ in revisions])


def _instructions(visit: Visit, stores: list[Store], query: str) -> Iterator[tuple[Store, Hit]]:
    """The index leaves instruction files out, so here a claim of theirs must hold every word."""
    wanted = set(terms(query))
    for store in stores if wanted else ():
        dream = last_dream(visit, store)
        if not (dream and any(PurePath(path).is_absolute() for path in dream.inputs.notes)):
            continue
        for note in readable_notes(visit, store, dream).notes.values():
            for claim in note.claims if note.is_instruction_file else ():
                if wanted <= set(terms(text := redact(claim.text, visit.secret_patterns))):
                    yield store, Hit("notes", store.id, note.path, claim.start, text, 0, claim.status)


def _documents(visit: Visit, stores: list[Store], query: str, limit: int) -> list[tuple[Store, Hit]]:
    corpora = {corpus: store for store in stores if (corpus := visit.corpus_of(store))}
    found = [
        (store, hit)
        for corpus, store in corpora.items()
        for hit in search_documents(visit.database, corpus, query, limit)
    ]
    return sorted(found, key=lambda pair: -pair[1].score)[:limit]


def _changes(database: Database, stores: list[Store], query: str) -> list[tuple[Store, str, Change]]:
    """Those of each store's latest dream that hold every word."""
    wanted = set(terms(query))
    return [
        (store, entry.id, change)
        for store in stores
        for entry in list_dreams(database, store.id, 1)
        if wanted and entry.changes
        for change in load_dream(database, entry.id).changes
        if wanted <= set(terms(f"{change.summary}\n{change.before}\n{change.after}"))
    ]
