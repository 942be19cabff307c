"""Search, for every door: where it looks, and how the hits from several places become one list."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo
from pathlib import Path

from dreamwell.app.moments import Moment, When, read_moment
from dreamwell.database.connection import Database
from dreamwell.documents.corpora import Corpus, list_corpora
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store, list_stores
from dreamwell.recall.layers import Layer
from dreamwell.recall.timing import today
from dreamwell.search.copies import without_copies
from dreamwell.search.hits import Hit, check_limit
from dreamwell.search.query import KINDS, Filters, Searcher, SearchKind
from dreamwell.sessions.archive import list_sessions, short_ids

__all__ = [
    "KINDS",
    "Filters",
    "MemorySearcher",
    "SearchKind",
    "SearchScope",
    "corpora_near",
    "describes_events",
    "read_filters",
    "scope_of_everything",
    "scope_of_layers",
    "search_events_beside_notes",
    "search_memory",
    "short_session_ids",
]

_DEPTHS = (1, 4, 16, 64)
"""How many times the limit is read, in turn, while copies of notes leave too few hits."""


@dataclass(frozen=True)
class SearchScope:
    """Where a search looks. A door puts in only what its user may read."""

    stores: Sequence[Store] = ()
    """Their sessions and their notes."""
    notes_only: Sequence[Store] = ()
    """Their notes, and never their sessions."""
    corpora: Sequence[Corpus] = ()


def scope_of_layers(layers: Sequence[Layer]) -> SearchScope:
    """Return what one session sees: the notes of every layer, and the sessions of the project alone."""
    return SearchScope(
        stores=[layer.store for layer in layers if layer.name == "project"],
        notes_only=[layer.store for layer in layers if layer.name != "project"],
    )


def scope_of_everything(database: Database, *, with_documents: bool) -> SearchScope:
    """Return every store, and every corpus too if `with_documents`."""
    from dreamwell.wiki.coverage import wiki_stores

    stores = list_stores(database)
    if not with_documents:
        return SearchScope(stores=stores)
    # A wiki's quotes would crowd out the documents that they come from.
    wikis = wiki_stores(database)
    others = [store for store in stores if store.id not in wikis]
    return SearchScope(stores=others, corpora=list_corpora(database))


def corpora_near(database: Database, directory: Path) -> list[Corpus]:
    """Return the corpora above or below a directory, or all of them if none is."""
    corpora = list_corpora(database)
    near = []
    for corpus in corpora:
        if corpus.folder.is_relative_to(directory) or directory.is_relative_to(corpus.folder):
            near.append(corpus)
    return near or corpora


def describes_events(filters: Filters) -> bool:
    """Return whether these filters ask for a time, an origin or a failure, which only events have."""
    has_period = filters.since is not None or filters.until is not None
    return has_period or bool(filters.origins) or filters.failures


def read_filters(
    *,
    within: Collection[SearchKind] = KINDS,
    since: When | None = None,
    until: When | None = None,
    origin: str | Collection[str] | None = None,
    failures: bool = False,
    retired: bool = False,
    zone: tzinfo | None = UTC,
) -> Filters:
    """Return the filters that a caller asks for. Raises `BadInput` for a bad one. See `read_moment`."""
    origins = [origin] if isinstance(origin, str) else origin or ()
    if not isinstance(origins, Collection) or not all(isinstance(name, str) for name in origins):
        raise BadInput("`origin` must be a name such as `user`, or a list of them")
    return Filters(
        within=within,
        since=None if since is None else read_moment(since, "since", zone=zone).start,
        until=None if until is None else read_moment(until, "until", zone=zone).end,
        origins=tuple(origins),
        failures=failures,
        retired=retired,
    )


def search_memory(
    database: Database,
    scope: SearchScope,
    query: str,
    *,
    within: SearchKind | None = None,
    limit: int = 10,
    since: When | None = None,
    until: When | None = None,
    origin: str | Collection[str] | None = None,
    failures: bool = False,
    retired: bool = False,
    at: When | None = None,
) -> list[Hit]:
    """Return the hits for one query, best first. `within` narrows the stores to sessions or to notes.

    `since`, `until`, `origin` and `failures` describe events, so with any of them no claim is found. With
    `retired`, retired claims are found too. With `at`, claims are those that held then, and later events are
    left out. Raises `BadInput` for a bad filter.
    """
    filters = read_filters(
        within=[within] if within else KINDS,
        since=since,
        until=until,
        origin=origin,
        failures=failures,
        retired=retired,
    )
    moment = None if at is None else read_moment(at, "at")
    return MemorySearcher(database, scope, filters, moment).search(query, limit)


def search_events_beside_notes(database: Database, scope: SearchScope, query: str, limit: int) -> list[Hit]:
    """Return the events for a page that also shows the claims, and so needs no copy of one."""
    searcher = MemorySearcher(database, scope, Filters())
    # Claims take places from events, so there must be room for both.
    return searcher.claims_and_events(query, 3 * limit)[1][:limit]


class MemorySearcher:
    """Answers any number of queries over one scope. Raises `BadInput` if the filters make no sense.

    With `at`, it finds the claims that held then, and no later event.
    """

    def __init__(
        self, database: Database, scope: SearchScope, filters: Filters, at: Moment | None = None
    ) -> None:
        self._database = database
        self._scope = scope
        self._at = at
        self._with_retired = filters.retired
        of_events = filters
        if at and "sessions" in filters.within:
            of_events = replace(
                filters, until=at.end if filters.until is None else min(at.end, filters.until)
            )
        self._stores = Searcher(database, scope.stores, of_events)
        self._corpora = () if describes_events(filters) else scope.corpora
        self._notes = None
        if "notes" in filters.within and not describes_events(filters):
            stores = [*scope.stores, *scope.notes_only]
            self._notes = Searcher(database, stores, replace(filters, within=["notes"], retired=True))
        self._wants_sessions = "sessions" in filters.within

    def search(self, query: str, limit: int) -> list[Hit]:
        """Return up to `limit` hits, best first.

        Places go by score, except that a third of them are kept for claims. Many events repeat one another,
        and would crowd out the note that sums them up.
        """
        check_limit(limit)
        claims, events = self.claims_and_events(query, limit)
        documents = self._documents(query, limit)
        kept = claims[: (limit + 1) // 3]
        others = _best_first([*events, *claims[len(kept) :], *documents])
        return _best_first([*others[: limit - len(kept)], *kept])

    def claims_and_events(self, query: str, limit: int) -> tuple[list[Hit], list[Hit]]:
        """Return up to `limit` of each kind, best first, with no claim a second time as a copy."""
        for depth in (limit * factor for factor in _DEPTHS):
            # Asking for both kinds has the index take in both before it scores either, so the scores compare.
            read = self._stores.matches(query, depth) if self._wants_sessions else []
            found = self._notes.matches(query, depth) if self._notes else []
            said = [match for match in read if match.hit.kind == "sessions"]
            wanted = [match for match in found if self._is_wanted(match.hit)]
            withdrawn = [match for match in found if not self._is_wanted(match.hit)]
            claims, events = without_copies(wanted, said, withdrawn)
            copies = len(found) + len(said) - len(claims) - len(events)
            has_more = depth in (len(read), len(found))
            if depth - copies >= limit or not has_more:
                break
        return _best_first(claims)[:limit], events[:limit]

    def _is_wanted(self, claim: Hit) -> bool:
        """Return whether a claim is to be found. One that is over is, unless a day is chosen."""
        is_retired = claim.status == "retired"
        if is_retired and self._with_retired:
            return True
        if not (self._at or is_retired):
            return True
        day = self._at.day if self._at else today()
        return day.shows(claim.since or "", claim.until or "", is_retired=is_retired)

    def _documents(self, query: str, limit: int) -> list[Hit]:
        if not self._corpora:
            return []
        from dreamwell.search.links import search_documents

        hits = []
        for corpus in self._corpora:
            hits += search_documents(self._database, corpus, query, limit)
        return hits


def short_session_ids(database: Database, hits: Sequence[Hit]) -> dict[str, str]:
    """Return, by session id, a short form to cite, which no other session in the hits' stores shares."""
    session_ids = []
    for store_id in {hit.store for hit in hits if hit.kind == "sessions"}:
        session_ids += [session.id for session in list_sessions(database, store_id)]
    return short_ids(session_ids)


def _best_first(hits: Sequence[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: -hit.score)
