"""Searching the sessions and notes of stores. A query is only ever words: nothing in it is syntax.

An event is ranked by its own words, by those that its neighbours add, by how much of the query its
session covers, and by the speakers and dates that the query names.
"""

import heapq
import math
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal, get_args

import msgspec
import tantivy
from tantivy import FieldType, Occur, Query

from dreamwell.database.connection import Database
from dreamwell.errors import BadInput
from dreamwell.notes.stores import Store
from dreamwell.search import index
from dreamwell.search.dates import DAY, Period, periods
from dreamwell.search.entries import SCHEMA, Entry, catch_up, current_store, folder_of
from dreamwell.search.hits import Hit, check_limit, excerpt, verbatim
from dreamwell.search.matching import any_of, term, weigh
from dreamwell.search.ranking import rarity
from dreamwell.sessions.events import Origin

Kind = Literal["sessions", "notes"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_POOL = 200
_READ_AT_LEAST = 30
_FRESH_SECONDS = 1.0
_YEARS_BACK = 12

_NEAR = 0.7
_RELATIVE = 0.5
_SESSION = 0.5
_SPEAKER = 0.3
_DATE = 1.0
_TOLD_LATER = 0.6
_SUBSTANCE = 0.15
_FULL_SIZE = 300
_CLAIM = 1.3


def search(
    database: Database,
    stores: Sequence[Store],
    query: str,
    *,
    within: Collection[Kind] = KINDS,
    limit: int = 10,
    since: float | None = None,
    until: float | None = None,
    origins: Collection[str] = (),
    failures: bool = False,
    retired: bool = False,
) -> list[Hit]:
    """The best hits, first to last, among all that the stores hold at this moment.

    `since` and `until` are seconds since 1970, both inclusive. They, `origins` and `failures` describe
    events, so with any of them no claim is found.
    """
    filters = Filters(within, since, until, origins, failures, retired)
    return Searcher(database, stores, filters).search(query, limit)


@dataclass(frozen=True)
class Filters:
    within: Collection[Kind] = KINDS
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
        check_limit(limit)
        hits: list[Hit] = []
        for id in self._stores:
            hits += index.mending(folder_of(self._database, id), partial(self._in_store, id, query, limit))
        return heapq.nlargest(limit, hits, key=lambda hit: hit.score)

    def _in_store(self, id: str, query: str, limit: int) -> list[Hit]:
        store = current_store(self._database, id)
        fresh = time.monotonic() - self._checked.get(store, -math.inf) < _FRESH_SECONDS
        if fresh and (found := index.snapshot(folder_of(self._database, id))):
            searcher = found.searcher
        else:
            searcher = catch_up(self._database, store, self._within)
            self._checked[store] = time.monotonic()
        weights = weigh(searcher, query)
        pool = min(max(_POOL, 2 * limit), searcher.num_docs)
        while weights:
            ranked = _rank(searcher, query, weights, self._conditions, pool)
            best = _distinct(searcher, query, ranked, limit)
            # One long event, or its copies in many forks, can fill a pool.
            if len(best) == limit or len(ranked) < pool or pool >= searcher.num_docs:
                return [_hit(id, entry, score, weights) for score, entry in best]
            pool *= 4
        return []


def _conditions(filters: Filters) -> tuple[set[Kind], list[tuple[Occur, Query]]]:
    for given, known in ((filters.within, KINDS), (filters.origins, get_args(Origin))):
        if unknown := set(given) - set(known):
            raise BadInput(f"{min(unknown)!r} is not one of {', '.join(known)}")
    needed = [_tagged(filters.origins)] if filters.origins else []
    if filters.failures:
        needed.append(_tagged(["failed"]))
    if filters.since is not None or filters.until is not None:
        needed.append(_between(filters.since, filters.until))
    within = set(filters.within)
    if needed:
        if "sessions" not in within:
            raise BadInput("only sessions can be searched by time, origin or failure")
        within = {"sessions"}
    unwanted = ["retired"] * (not filters.retired) + ["recalled"] * ("recalled" not in filters.origins)
    conditions = [(Occur.Must, Query.const_score_query(query, 0)) for query in [*needed, _tagged(within)]]
    return within, [*conditions, (Occur.MustNot, _tagged(unwanted))]


def _tagged(tags: Collection[str]) -> Query:
    return any_of(term(SCHEMA, "tag", tag) for tag in tags)


def _between(start: float | None, end: float | None) -> Query:
    low, high = -math.inf if start is None else float(start), math.inf if end is None else float(end)
    if not low <= high:
        raise BadInput("the time to search since is after the time to search until")
    return Query.range_query(SCHEMA, "time", FieldType.Float, low, high)


def _rank(
    searcher: tantivy.Searcher,
    query: str,
    weights: Mapping[str, float],
    conditions: list[tuple[Occur, Query]],
    pool: int,
) -> list[tuple[float, tantivy.DocAddress]]:
    own = {word: _with_relatives(searcher, word) for word in weights}
    # A neighbour fills in only for a word that the event lacks, and never makes a hit alone.
    either = (
        Query.disjunction_max_query([found, Query.boost_query(term(SCHEMA, "near", word), _NEAR)])
        for word, found in own.items()
    )
    clauses = [
        (Occur.Must, Query.const_score_query(any_of(own.values()), 0)),
        (Occur.Must, any_of(either)),
        *conditions,
    ]
    now = time.time()
    year = datetime.fromtimestamp(now, UTC).year
    named = periods(query, range(year - _YEARS_BACK, year + 1), now)
    found = searcher.search(Query.boolean_query(clauses), pool, count=False).hits
    if named and len(found) == pool:
        dated = any_of(_between(period.start - DAY, period.end + 7 * DAY) for period in named)
        clauses.append((Occur.Must, Query.const_score_query(dated, 0)))
        found += searcher.search(Query.boolean_query(clauses), pool, count=False).hits
    if not found:
        return []
    addresses = [address for _, address in found]
    columns: list[list[Any]] = [
        searcher.fast_field_values(name, addresses) for name in ("source", "speaker", "size", "time")
    ]
    coverage = _coverage(searcher, own, conditions)
    speakers = set(map(index.key, weights))
    ranked = []
    for (score, address), source, speaker, size, when in zip(found, *columns, strict=True):
        score += found[0][0] * (_SESSION * coverage.get(source, 0) + _DATE * _timeliness(when, named))
        if speaker is None:
            score *= _CLAIM
        else:
            # BM25 favours the shortest texts, but "Yes, the tests!" answers nothing.
            score *= (1 + _SPEAKER * (speaker in speakers)) * min(size / _FULL_SIZE, 1) ** _SUBSTANCE
        ranked.append((score, address))
    return sorted(ranked, key=lambda pair: -pair[0])


def _with_relatives(searcher: tantivy.Searcher, word: str) -> Query:
    """The word, or at a discount one that it begins or that begins it: `config` and `configuration`."""
    exact = term(SCHEMA, "text", word)
    if len(word) < 4 or not word.isalpha():
        return exact
    counts = dict(searcher.terms_with_prefix("text", word, limit=4))
    counts |= {word[:size]: searcher.doc_freq("text", word[:size]) for size in range(4, len(word) + 1)}
    total = searcher.num_docs
    # A rarer relative must not outweigh the word itself.
    ceiling = rarity(counts.pop(word), total)
    relatives = [
        Query.boost_query(term(SCHEMA, "text", other), _RELATIVE * min(ceiling / rarity(count, total), 1))
        for other, count in counts.items()
        if count
    ]
    return Query.disjunction_max_query([exact, *relatives]) if relatives else exact


def _coverage(
    searcher: tantivy.Searcher, words: Mapping[str, Query], conditions: list[tuple[Occur, Query]]
) -> dict[int, float]:
    """How well each session or note as a whole answers the query, where the best has 1."""
    request = {"sources": {"terms": {"field": "source", "size": _POOL}}}
    counts = [
        searcher.aggregate(Query.boolean_query([(Occur.Must, query), *conditions]), request)["sources"][
            "buckets"
        ]
        for query in words.values()
    ]
    total = len({bucket["key"] for buckets in counts for bucket in buckets})
    scores: defaultdict[int, float] = defaultdict(float)
    for buckets in counts:
        weight = rarity(len(buckets), total)
        for bucket in buckets:
            scores[int(bucket["key"])] += weight * bucket["doc_count"] / (bucket["doc_count"] + 1.2)
    best = max(scores.values(), default=1)
    return {source: score / best for source, score in scores.items()}


def _timeliness(when: float | None, named: Sequence[Period]) -> float:
    """A day either side allows for time zones. What happened is often told in the week after."""
    if when is None or not named:
        return 0
    if any(period.start - DAY <= when < period.end + DAY for period in named):
        return 1
    return _TOLD_LATER * any(period.end <= when < period.end + 7 * DAY for period in named)


def _distinct(
    searcher: tantivy.Searcher, query: str, ranked: list[tuple[float, tantivy.DocAddress]], limit: int
) -> list[tuple[float, Entry]]:
    """Each event or claim once, however many pieces it has and however many forks hold it."""
    best: dict[object, tuple[float, Entry]] = {}
    for score, address in ranked:
        entry = Entry(*msgspec.msgpack.decode(searcher.doc(address)["entry"][0]))
        score *= verbatim(query, entry.text)
        identity = entry.uid or (entry.source, entry.line)
        if identity not in best or score > best[identity][0]:
            best[identity] = score, entry
        if len(best) >= max(limit, _READ_AT_LEAST):
            break
    return sorted(best.values(), key=lambda pair: (-pair[0], -(pair[1].time or 0), pair[1][:2]))[:limit]


def _hit(store: str, entry: Entry, score: float, weights: Mapping[str, float]) -> Hit:
    kind: Kind = "notes" if entry.status else "sessions"
    text = excerpt(entry.text, weights)[1]
    return Hit(kind, store, entry.source, entry.line, text, score, entry.status, entry.origin, entry.time)
