"""Searching the sessions and notes of stores. A query is only ever words: nothing in it is syntax."""

import heapq
import math
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import tantivy
from tantivy import Occur, Query

from dreamwell.database.connection import Database
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store
from dreamwell.search import index
from dreamwell.search.decisions import DECIDING_TERMS, VOICES, subject_of_decision
from dreamwell.search.entries import catch_up, current_store, folder_of
from dreamwell.search.fields import SCHEMA, IndexedItem, item_at
from dreamwell.search.hits import Hit, Match, check_limit, excerpt, verbatim
from dreamwell.search.matching import term, weigh, with_flags
from dreamwell.search.scoring import between, rank, tagged
from dreamwell.sessions.events import Origin

SearchKind = Literal["sessions", "notes"]
KINDS: tuple[SearchKind, ...] = get_args(SearchKind)

_POOL = 200
_READ_AT_LEAST = 30
_FRESH_SECONDS = 1.0
_DECIDING = 0.4


def search(
    database: Database,
    stores: Sequence[Store],
    query: str,
    *,
    within: Collection[SearchKind] = KINDS,
    limit: int = 10,
    since: float | None = None,
    until: float | None = None,
    origins: Collection[str] = (),
    failures: bool = False,
    retired: bool = False,
) -> list[Hit]:
    """Return the best hits, first to last, among all that the stores hold at this moment.

    `since` and `until` are seconds since 1970, both inclusive. They, `origins` and `failures` describe
    events, so with any of them no claim is found.
    """
    filters = Filters(
        within=within, since=since, until=until, origins=origins, failures=failures, retired=retired
    )
    return Searcher(database, stores, filters).search(query, limit)


@dataclass(frozen=True)
class Filters:
    within: Collection[SearchKind] = KINDS
    since: float | None = None
    until: float | None = None
    origins: Collection[str] = ()
    failures: bool = False
    retired: bool = False


class Searcher:
    """For many queries in a row. It sees a new event or claim within a second, and an erasure at once."""

    def __init__(self, database: Database, stores: Sequence[Store], filters: Filters | None = None) -> None:
        self._database = database
        self._stores = list(dict.fromkeys(store.id for store in stores))
        self._within, self._conditions = _conditions(filters or Filters())
        self._checked: dict[Store, float] = {}

    def search(self, query: str, limit: int = 10) -> list[Hit]:
        return [match.hit for match in self.matches(query, limit)]

    def matches(self, query: str, limit: int) -> list[Match]:
        """Return the hits of `search`, each with its whole passage."""
        check_limit(limit)
        found: list[Match] = []
        for id in self._stores:
            found += index.mending(folder_of(self._database, id), partial(self._in_store, id, query, limit))
        return heapq.nlargest(limit, found, key=lambda match: match.hit.score)

    def _in_store(self, id: str, query: str, limit: int) -> list[Match]:
        store = current_store(self._database, id)
        fresh = time.monotonic() - self._checked.get(store, -math.inf) < _FRESH_SECONDS
        found = index.snapshot(folder_of(self._database, id)) if fresh else None
        if found and self._within <= found.labels.keys():
            searcher = found.searcher
        else:
            searcher = catch_up(self._database, store, self._within)
            self._checked[store] = time.monotonic()
        subject = subject_of_decision(query)
        query = subject or query
        ranking = _rank_by_voice if subject else rank
        weights = weigh(searcher, with_flags(query))
        pool = min(max(_POOL, 2 * limit), searcher.num_docs)
        while weights and pool:
            ranked = ranking(searcher, query, weights, self._conditions, pool)
            best = _distinct(searcher, query, ranked, limit)
            # One long event, or its copies in many forks, can fill a pool.
            if len(best) == limit or len(ranked) < pool or pool >= searcher.num_docs:
                return [match_of(id, entry, score, weights) for score, entry in best]
            pool *= 4
        return []


def _conditions(filters: Filters) -> tuple[set[SearchKind], list[tuple[Occur, Query]]]:
    """Return the kinds to search and the clauses that hits must meet. Raises `BadInput` for bad filters."""
    for given, known in ((filters.within, KINDS), (filters.origins, get_args(Origin))):
        if unknown := set(given) - set(known):
            raise BadInput(f"{min(unknown)!r} is not one of {', '.join(known)}")
    needed = [tagged(filters.origins)] if filters.origins else []
    if filters.failures:
        needed.append(tagged(["failed"]))
    if filters.since is not None or filters.until is not None:
        needed.append(between(filters.since, filters.until))
    within = set(filters.within)
    if needed:
        if "sessions" not in within:
            raise BadInput("only sessions can be searched by time, origin or failure")
        within = {"sessions"}
    unwanted = []
    if not filters.retired:
        unwanted.append("retired")
    if "recalled" not in filters.origins:
        unwanted.append("recalled")
    conditions = [(Occur.Must, Query.const_score_query(query, 0)) for query in [*needed, tagged(within)]]
    return within, [*conditions, (Occur.MustNot, tagged(unwanted))]


def _rank_by_voice(
    searcher: tantivy.Searcher,
    query: str,
    weights: Mapping[str, float],
    conditions: list[tuple[Occur, Query]],
    pool: int,
) -> list[tuple[float, tantivy.DocAddress]]:
    """Rank as `rank` does, with a pool for each voice, so that output cannot crowd out a person's words."""
    deciding = Query.disjunction_max_query([term(SCHEMA, "text", word) for word in DECIDING_TERMS])
    conditions = [*conditions, (Occur.Should, Query.boost_query(deciding, _DECIDING))]
    ranked = []
    for tags, factor in VOICES.items():
        own = [*conditions, (Occur.Must, Query.const_score_query(tagged(tags), 0))]
        ranked += [(score * factor, address) for score, address in rank(searcher, query, weights, own, pool)]
    return sorted(ranked, key=lambda pair: -pair[0])


def _distinct(
    searcher: tantivy.Searcher, query: str, ranked: list[tuple[float, tantivy.DocAddress]], limit: int
) -> list[tuple[float, IndexedItem]]:
    """Return each event or claim once, however many pieces it has and however many forks hold it."""
    best: dict[object, tuple[float, IndexedItem]] = {}
    for score, address in ranked:
        entry = item_at(searcher, address)
        score *= verbatim(query, entry.text)
        identity = entry.uid or (entry.source, entry.line)
        if identity not in best or score > best[identity][0]:
            best[identity] = score, entry
        if len(best) >= max(limit, _READ_AT_LEAST):
            break
    return sorted(best.values(), key=lambda pair: (-pair[0], -(pair[1].time or 0), pair[1][:2]))[:limit]


def match_of(store: str, entry: IndexedItem, score: float, weights: Mapping[str, float]) -> Match:
    """Return an entry of a store's index as a hit, with an excerpt around the weighted terms."""
    kind: SearchKind = "notes" if entry.status else "sessions"
    text = excerpt(entry.text, weights)[1]
    fact = entry.fact
    if fact:
        text = " … ".join([*(lead_in.text for lead_in in fact.lead_ins), text])
    hit = Hit(
        kind=kind,
        store=store,
        source=entry.source,
        line=entry.line,
        text=text,
        score=score,
        status=entry.status,
        origin=entry.origin,
        time=entry.time,
        since=fact.since if fact and fact.since else None,
        until=fact.until if fact and fact.until else None,
        utc_offset=entry.utc_offset,
    )
    return Match(hit, entry.text, fact)
