"""What a context is asked: the terms of the last message, and the most telling of those before it."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import tantivy

from dreamwell.search import index
from dreamwell.search.dates import Period, without_dates
from dreamwell.search.matching import asked_terms
from dreamwell.search.scoring import periods_named

_MOST_TERMS = 32
_MOST_EARLIER_TERMS = 6
_EARLIER = 0.4
_FADING = 0.8
_DATE_WORD = 0.3


class Asked(NamedTuple):
    weights: dict[str, float]
    """How much each term counts, from 0 to 1, however rare it is."""
    periods: list[Period]
    speakers: set[int]
    """The keys of the speakers whom it names."""


def read_question(searcher: tantivy.Searcher, texts: Sequence[str], now: float) -> Asked:
    """Return what is asked of this index. `texts` are the question, and then what led to it, latest first."""
    question, *earlier = texts
    periods = periods_named(question, now)
    subject = set(asked_terms(without_dates(question) if periods else question))
    weights = {}
    for word in _rarest(searcher, asked_terms(question), _MOST_TERMS):
        weights[word] = 1.0 if word in subject else _DATE_WORD
    speakers = _speakers(searcher, list(weights))
    for age, text in enumerate(earlier):
        words = [word for word in asked_terms(text) if word not in weights]
        for word in _rarest(searcher, words, _MOST_EARLIER_TERMS):
            weights[word] = _EARLIER * _FADING**age
        speakers = speakers or _speakers(searcher, words[:_MOST_TERMS])
    return Asked(weights, periods, speakers)


def _rarest(searcher: tantivy.Searcher, words: Sequence[str], count: int) -> list[str]:
    """Return the words that fewest entries hold. Those that none holds come last."""
    holders = {word: searcher.doc_freq("text", word) for word in words}
    return heapq.nsmallest(count, holders, key=lambda word: (not holders[word], holders[word]))


def _speakers(searcher: tantivy.Searcher, words: Sequence[str]) -> set[int]:
    """Return the keys of the words that name a speaker. An `Error: ` that opens a few messages is none."""
    keys = set()
    for word in words:
        spoken = searcher.doc_freq("speaker", index.key(word))
        if spoken > 1 and 3 * spoken >= searcher.doc_freq("text", word):
            keys.add(index.key(word))
    return keys
