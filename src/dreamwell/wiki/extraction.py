"""Choosing passages without a model: by the focus, or with none, by what is typical of each document."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from operator import mul

from dreamwell.search.ranking import Ranking, rarity
from dreamwell.search.tokens import terms
from dreamwell.wiki.pages import PagePassage
from dreamwell.wiki.reading import sentences

_FEEDBACK_SHARE = 0.015
"""Of all passages. With much fewer, one rare word in the focus that means nothing would lead the rest."""
_FEEDBACK_TERMS = 40
_AROUND = (0.2, 0.3, 0.5, 1, 0.5, 0.3, 0.2)
"""A subject runs over several sentences, and only some name it. So each is worth a part of its neighbours."""
_FAINT = 0.02


def rank_passages(texts: Mapping[str, str], focus: str) -> dict[str, list[PagePassage]]:
    """Return each document's passages that bear on the focus, in order, with a worth between 0 and 1."""
    split = {path: sentences(text) for path, text in texts.items()}
    has_focus = bool(terms(focus))
    quotes = [passage.quote for own in split.values() for passage in own]
    scores = iter(relevance(quotes, focus) if has_focus else _typical(list(split.values())))
    ranked = {}
    for path, own in split.items():
        worths = list(islice(scores, len(own)))
        worths = _in_context(worths) if has_focus else worths
        ranked[path] = [
            replace(passage, worth=worth)
            for passage, worth in zip(own, worths, strict=True)
            if worth > _FAINT
        ]
    return ranked


def relevance(quotes: Sequence[str], focus: str) -> list[float]:
    """Score quotes by BM25 against the focus, and as much again against its best matches' common words."""
    ranking = Ranking(quotes)
    best = [quotes[position] for position, _ in ranking.top(focus, int(_FEEDBACK_SHARE * len(quotes)))]
    counts = Counter(term for quote in best for term in set(terms(quote)).difference(terms(focus)))
    lift = {
        term: count * math.log(count / len(best) * len(quotes) / ranking.holders(term))
        for term, count in counts.items()
        if count > 2
    }
    common = sorted((term for term in lift if lift[term] > 0), key=lambda term: (-lift[term], term))
    scores = [0.0] * len(quotes)
    for weights in (
        dict.fromkeys(terms(focus), 1.0),
        {term: lift[term] ** 0.5 for term in common[:_FEEDBACK_TERMS]},
    ):
        found = ranking.scores(weights)
        top = max(found.values(), default=1)
        for position, score in found.items():
            scores[position] += score / top / 2
    return scores


def _in_context(scores: list[float]) -> list[float]:
    margin = [0.0] * (len(_AROUND) // 2)
    padded, whole = margin + scores + margin, sum(_AROUND)
    return [sum(map(mul, _AROUND, padded[at : at + len(_AROUND)])) / whole for at in range(len(scores))]


def _typical(documents: Sequence[Sequence[PagePassage]]) -> list[float]:
    """Score passages: a document's opening first, then those with most of the words that set it apart."""
    held = [[set(terms(passage.quote)) for passage in own] for own in documents]
    counts = [Counter(term for found in own for term in found) for own in held]
    holders = Counter(term for own in counts for term in own)
    scores = []
    for own, count in zip(held, counts, strict=True):
        weights = {
            term: math.log(1 + number) * rarity(holders[term], len(held)) for term, number in count.items()
        }
        raw = [math.fsum(weights[term] for term in found) / math.sqrt(len(found) + 10) for found in own]
        order = sorted(range(len(raw)), key=lambda at: (at > 0, -raw[at]))
        places = {at: place for place, at in enumerate(order)}
        scores += [1 / (1 + places[at]) for at in range(len(raw))]
    return scores
