"""Relevance feedback: the telling words of the best turns lead to others on the same subject."""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection, Sequence

import tantivy
from tantivy import Query

from dreamwell.search.fields import SCHEMA
from dreamwell.search.matching import any_of, term
from dreamwell.search.ranking import rarity
from dreamwell.search.tokens import terms

_MOST_TERMS = 80
_OPENING = 400
_COMMON = 1 / 12
"""A term that more of the entries hold than this tells no subject."""


def like_these(searcher: tantivy.Searcher, texts: Sequence[str], asked: Collection[str]) -> Query:
    """Return a query for what shares rare terms with these texts, of which the first count most.

    The terms in `asked` have been searched for already.
    """
    total = searcher.num_docs
    words_of_texts = [dict.fromkeys(terms(text[:_OPENING])) for text in texts]
    holders = {word: searcher.doc_freq("text", word) for word in set().union(*words_of_texts)}
    rarities = {word: rarity(count, total) for word, count in holders.items()}
    weights: defaultdict[str, float] = defaultdict(float)
    for rank, words in enumerate(words_of_texts):
        length = math.hypot(*(rarities[word] for word in words))
        for word in words:
            if word not in asked and 1 < holders[word] <= _COMMON * total:
                weights[word] += rarities[word] / length / math.sqrt(rank + 2)
    best = heapq.nlargest(_MOST_TERMS, weights, key=weights.__getitem__)
    return any_of(Query.boost_query(term(SCHEMA, "text", word), weights[word]) for word in best)
