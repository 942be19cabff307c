"""The turns that bear on a question, for a context.

A search wants the best few first. A context wants all that an answer needs within so many characters, so
it also takes turns that share no word with the question, and weighs each against its length. The weights
are log odds, fitted on three of LoCoMo's conversations: see `benchmarks/context.py`.
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import tantivy
from tantivy import Occur, Query

from dreamwell.search import index
from dreamwell.search.asking import Asked
from dreamwell.search.feedback import like_these
from dreamwell.search.fields import SCHEMA, IndexedItem, item_at
from dreamwell.search.irregular import other_forms
from dreamwell.search.matching import any_of, term
from dreamwell.search.scoring import between, coverage_of, tagged, timeliness, told_around, with_relatives

LONG_TURN = 600
"""In characters. A longer turn is shown as an excerpt, unless it is among the very best."""

_OWN = 4.9
_FILLED_IN = 2.0
_AFTER_MATCH = 1.2
_ANSWERING = 1.5
_BEFORE_MATCH = 0.5
_SESSION = 1.7
_DATE = 3.3
_SPEAKER = 2.7
_USER = 1.0
_ALIKE = 1.0
_HOPELESS = 10.0
"""A turn this far below the best is not worth its room."""
_SEEDS = 20

_Clauses = list[tuple[Occur, Query]]
_Place = tuple[int, int]
"""The key of a session, and a position in it."""


class _Candidate(NamedTuple):
    """A turn, as far as the index's columns tell. Those of a tool's call or result are mostly None."""

    address: tantivy.DocAddress
    score: float
    source: int
    position: int
    speaker: int
    length: int
    time: float | None
    substance: float | None
    asks: bool | None
    by_user: bool | None

    @property
    def cost(self) -> int:
        """About how many characters it takes in a context."""
        return min(self.length, LONG_TURN) + 10


def turns_for(
    searcher: tantivy.Searcher, asked: Asked, *, until: float | None, pool: int
) -> Iterator[IndexedItem]:
    """Yield the turns that bear on a question, the best for its length first. None is later than `until`."""
    conditions = conditions_for_turns(until)
    own, either, subject = _queries(searcher, asked)
    matching = _best(searcher, [(Occur.Must, own), *conditions], pool)
    candidates = matching | _best(searcher, [(Occur.Must, either), *conditions], pool)
    if asked.periods:
        dated = [needed(told_around(asked.periods)), (Occur.Should, either), *conditions]
        candidates = _best(searcher, dated, pool) | candidates
    if asked.speakers:
        candidates = _most_substantial(searcher, asked.speakers, conditions, pool) | candidates
    if not candidates:
        return

    coverage = coverage_of(searcher, subject, conditions)
    best_match = max((turn.score for turn in matching.values()), default=0)
    # A strong match counts for more than a weak one that happens to be the best, but not in proportion.
    unit = math.sqrt(10 * max(best_match, 4))

    def odds_of(turn: _Candidate) -> float:
        by_session = _SESSION * coverage.get(turn.source, 0)
        return _by_words(turn, matching) / unit + by_session + _by_circumstances(turn, asked)

    odds = {place: odds_of(turn) for place, turn in candidates.items()}
    seeds = heapq.nlargest(_SEEDS, odds, key=odds.__getitem__)
    texts = [item_at(searcher, candidates[place].address).text for place in seeds]
    alike = _best(searcher, [(Occur.Must, like_these(searcher, texts, asked.weights)), *conditions], pool)
    most_alike = max((turn.score for turn in alike.values()), default=0)
    for place, turn in alike.items():
        if place not in candidates:
            candidates[place] = turn._replace(score=0)
            odds[place] = odds_of(candidates[place])
        odds[place] += _ALIKE * math.sqrt(turn.score / most_alike)

    worth = {place: odds[place] - math.log(turn.cost) for place, turn in candidates.items()}
    least = max(odds.values()) - _HOPELESS
    for place in sorted(worth, key=lambda place: (-worth[place], -(candidates[place].time or 0), place)):
        if odds[place] >= least:
            yield item_at(searcher, candidates[place].address)


def _queries(searcher: tantivy.Searcher, asked: Asked) -> tuple[Query, Query, list[Query]]:
    """Return queries for a turn's own words, for those or its neighbours', and for each word asked."""
    own, either, subject = [], [], []
    for word, weight in asked.weights.items():
        if _is_only_a_speaker(searcher, word, asked):
            continue
        query = with_relatives(searcher, word, other_forms(word))
        or_near = Query.disjunction_max_query([query, term(SCHEMA, "near", word)])
        own.append(Query.boost_query(query, weight))
        either.append(Query.boost_query(or_near, weight))
        if weight == 1:
            subject.append(query)
    return any_of(own), any_of(either), subject or own


def _is_only_a_speaker(searcher: tantivy.Searcher, word: str, asked: Asked) -> bool:
    """Return whether a word names one of a few speakers, and so mostly stands in greetings and signatures."""
    return (
        index.key(word) in asked.speakers
        and searcher.doc_freq("text", word) > searcher.doc_freq("tag", "sessions") / 4
    )


def _by_words(turn: _Candidate, matching: dict[_Place, _Candidate]) -> float:
    """Return what a turn's own words and those of its neighbours say for it."""
    same = matching.get((turn.source, turn.position))
    own = same.score if same else 0
    odds = _OWN * own + _FILLED_IN * max(turn.score - own, 0)
    for step in (1, 2):
        if before := matching.get((turn.source, turn.position - step)):
            is_answer = step == 1 and before.asks
            odds += before.score * (_AFTER_MATCH + _ANSWERING if is_answer else _AFTER_MATCH)
        if after := matching.get((turn.source, turn.position + step)):
            odds += after.score * _BEFORE_MATCH
    return odds


def _by_circumstances(turn: _Candidate, asked: Asked) -> float:
    """Return what a turn's time, speaker and substance say for it. If nobody is named, the user is meant."""
    odds = (turn.substance or 0) + _DATE * timeliness(turn.time, asked.periods)
    if turn.speaker in asked.speakers:
        return odds + _SPEAKER
    return odds + _USER if turn.by_user and not asked.speakers else odds


def conditions_for_turns(until: float | None) -> _Clauses:
    """Return the clauses that keep out claims, later turns, recalled memory, and what a tool fetched."""
    conditions = [needed(tagged(["user", "assistant", "tool"]))]
    if until is not None:
        conditions.append(needed(between(None, until)))
    return conditions


def needed(query: Query) -> tuple[Occur, Query]:
    """Return a clause that a hit must meet, and that adds nothing to its score."""
    return Occur.Must, Query.const_score_query(query, 0)


def _best(searcher: tantivy.Searcher, clauses: _Clauses, pool: int) -> dict[_Place, _Candidate]:
    return _candidates(searcher, searcher.search(Query.boolean_query(clauses), pool, count=False).hits)


def _most_substantial(
    searcher: tantivy.Searcher, speakers: set[int], conditions: _Clauses, pool: int
) -> dict[_Place, _Candidate]:
    spoken = needed(Query.term_set_query(SCHEMA, "speaker", list(speakers)))
    query = Query.boolean_query([spoken, *conditions])
    found = searcher.search(query, pool // 2, count=False, order_by_field="substance").hits
    return _candidates(searcher, [(0, address) for _, address in found])


def _candidates(
    searcher: tantivy.Searcher, found: Sequence[tuple[float, tantivy.DocAddress]]
) -> dict[_Place, _Candidate]:
    """Return the turns of these hits. Of a long turn's pieces, the first that was found stands for it."""
    addresses = [address for _, address in found]
    columns: list[list[Any]] = [
        searcher.fast_field_values(name, addresses) for name in _Candidate._fields[2:]
    ]
    candidates: dict[_Place, _Candidate] = {}
    for row in zip(addresses, [score for score, _ in found], *columns, strict=True):
        turn = _Candidate(*row)
        candidates.setdefault((turn.source, turn.position), turn)
    return candidates
