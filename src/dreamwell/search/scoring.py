"""The order of events and claims.

An event is ranked by its own words, by those that its neighbours add, by how much of the query its
session covers, and by the speakers and dates that the query names.
"""

import math
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import tantivy
from tantivy import FieldType, Occur, Query

from dreamwell.errors import BadInput
from dreamwell.search import index
from dreamwell.search.dates import DAY, Period, periods, without_dates
from dreamwell.search.fields import SCHEMA
from dreamwell.search.matching import all_of, any_of, term, with_flags
from dreamwell.search.ranking import rarity
from dreamwell.search.tokens import terms

_YEARS_BACK = 12
_MOST_SOURCES = 200

_NEAR = 0.5
RELATIVE = 0.75
_SESSION = 0.5
_SPEAKER = 0.3
_DATE = 1.0
_TOLD_LATER = 0.6
_DATE_WORD = 0.3
_SUBSTANCE = 0.15
_FULL_SIZE = 300
_CLAIM = 1.3


def tagged(tags: Collection[str]) -> Query:
    """Return a query for the entries that have any of these tags."""
    return any_of(term(SCHEMA, "tag", tag) for tag in tags)


def between(start: float | None, end: float | None) -> Query:
    """Return a query for the events between two times, both inclusive. None leaves that end open."""
    low = -math.inf if start is None else float(start)
    high = math.inf if end is None else float(end)
    if not low <= high:
        raise BadInput("the time to search since is after the time to search until")
    return Query.range_query(SCHEMA, "time", FieldType.Float, low, high)


def periods_named(query: str, now: float) -> list[Period]:
    """Return the periods that a query names, if it is asked at the time `now`."""
    year = datetime.fromtimestamp(now, UTC).year
    return periods(query, range(year - _YEARS_BACK, year + 1), now)


def told_around(named: Sequence[Period]) -> Query:
    """Return a query for the events that have any `timeliness` for these periods."""
    return any_of(between(period.start - DAY, period.end + 7 * DAY) for period in named)


def rank(
    searcher: tantivy.Searcher,
    query: str,
    weights: Mapping[str, float],
    conditions: list[tuple[Occur, Query]],
    pool: int,
) -> list[tuple[float, tantivy.DocAddress]]:
    """Return about `pool` matching entries with their scores, best first."""
    named = periods_named(query, time.time())
    subject = set(terms(with_flags(without_dates(query)))) if named else set(weights)
    own = {word: with_relatives(searcher, word) for word in weights}
    # A neighbour fills in only for a word that the event lacks, and never makes a hit alone.
    either = []
    for word, own_query in own.items():
        near = Query.boost_query(term(SCHEMA, "near", word), _NEAR)
        boost = 1 if word in subject else _DATE_WORD
        either.append(Query.boost_query(Query.disjunction_max_query([own_query, near]), boost))
    # A query that is nothing but a date asks what was said then.
    said = all_of([tagged(["user"]), any_of(between(period.start, period.end) for period in named)])
    undirected = [] if subject else [Query.const_score_query(said, _DATE_WORD * sum(weights.values()))]
    clauses = [
        (Occur.Must, Query.const_score_query(any_of([*own.values(), *undirected]), 0)),
        (Occur.Must, any_of(either + undirected)),
        *conditions,
    ]
    found = searcher.search(Query.boolean_query(clauses), pool, count=False).hits
    if named and len(found) == pool:
        clauses.append((Occur.Must, Query.const_score_query(told_around(named), 0)))
        found += searcher.search(Query.boolean_query(clauses), pool, count=False).hits
    if not found:
        return []
    addresses = [address for _, address in found]
    columns: list[list[Any]] = [
        searcher.fast_field_values(name, addresses) for name in ("source", "speaker", "size", "time")
    ]
    coverage = coverage_of(searcher, [own[word] for word in own if word in subject], conditions)
    speakers = set(map(index.key, weights))
    ranked = []
    for (score, address), source, speaker, size, when in zip(found, *columns, strict=True):
        score += found[0][0] * (_SESSION * coverage.get(source, 0) + _DATE * timeliness(when, named))
        if speaker is None:
            score *= _CLAIM
        elif size:
            named_speaker = 1 + _SPEAKER if speaker in speakers else 1
            # BM25 favours the shortest texts, but "Yes, the tests!" answers nothing.
            score *= named_speaker * min(size / _FULL_SIZE, 1) ** _SUBSTANCE
        ranked.append((score, address))
    return sorted(ranked, key=lambda pair: -pair[0])


def with_relatives(searcher: tantivy.Searcher, word: str, forms: Sequence[str] = ()) -> Query:
    """Return a query for the word and, at a discount, its relatives and any other `forms` of it."""
    exact = term(SCHEMA, "text", word)
    counts = relatives_of(searcher, "text", word, forms)
    if not counts:
        return exact
    total = searcher.num_docs
    # A rarer relative must not outweigh the word itself.
    ceiling = rarity(searcher.doc_freq("text", word), total)
    relatives = [
        Query.boost_query(term(SCHEMA, "text", other), RELATIVE * min(ceiling / rarity(count, total), 1))
        for other, count in counts.items()
    ]
    return Query.disjunction_max_query([exact, *relatives])


def relatives_of(searcher: tantivy.Searcher, field: str, word: str, forms: Sequence[str]) -> dict[str, int]:
    """Return how many entries hold each of these `forms`, and each relative: `config` and `configuration`."""
    counts = {form: searcher.doc_freq(field, form) for form in forms}
    if len(word) >= 4 and word.isalpha():
        counts |= dict(searcher.terms_with_prefix(field, word, limit=4))
        counts |= {word[:size]: searcher.doc_freq(field, word[:size]) for size in range(4, len(word))}
    return {other: count for other, count in counts.items() if count and other != word}


def coverage_of(
    searcher: tantivy.Searcher, words: Sequence[Query], conditions: list[tuple[Occur, Query]]
) -> dict[int, float]:
    """Return how well each session or note as a whole answers the query, where the best has 1."""
    request = {"sources": {"terms": {"field": "source", "size": _MOST_SOURCES}}}
    counts = []
    sources: set[int] = set()
    for query in words:
        aggregated = searcher.aggregate(Query.boolean_query([(Occur.Must, query), *conditions]), request)
        buckets = aggregated["sources"]["buckets"]
        counts.append(buckets)
        sources.update(bucket["key"] for bucket in buckets)
    scores: defaultdict[int, float] = defaultdict(float)
    for buckets in counts:
        weight = rarity(len(buckets), len(sources))
        for bucket in buckets:
            scores[int(bucket["key"])] += weight * bucket["doc_count"] / (bucket["doc_count"] + 1.2)
    best = max(scores.values(), default=1)
    return {source: score / best for source, score in scores.items()}


def timeliness(when: float | None, named: Sequence[Period]) -> float:
    """Return how well a time fits the periods that the query names, from 0 to 1.

    A day either side allows for time zones. What happened is often told in the week after.
    """
    if when is None or not named:
        return 0
    if any(period.start - DAY <= when < period.end + DAY for period in named):
        return 1
    if any(period.end <= when < period.end + 7 * DAY for period in named):
        return _TOLD_LATER
    return 0
