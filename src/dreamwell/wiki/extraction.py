"""Choosing passages without a model: by the focus, or with none, by what is typical of each document."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from dreamwell.search.ranking import Ranking, rarity
from dreamwell.search.tokens import terms
from dreamwell.wiki.pages import Passage
from dreamwell.wiki.reading import sentences

_FEEDBACK_PASSAGES = 100
_FEEDBACK_TERMS = 20
_FEEDBACK_WEIGHT = 0.5
_NEIGHBOUR = 0.3
_FAINT = 0.08
"""A passage with less than this share of the best score only brushes the focus."""


def rank_passages(texts: Mapping[str, str], focus: str) -> dict[str, list[Passage]]:
    """Each document's passages that bear on the focus, in order, with a worth between 0 and 1."""
    split = {path: sentences(text) for path, text in texts.items()}
    quotes = [passage.quote for own in split.values() for passage in own]
    scores = relevance(quotes, focus) if terms(focus) else _typical(list(split.values()))
    ranked, position = {}, 0
    for path, own in split.items():
        mine = scores[position : position + len(own)]
        position += len(own)
        # A clause runs over several sentences, and only some of them name its subject.
        near = [0.0, *mine, 0.0]
        worths = [
            (score + _NEIGHBOUR * (near[at] + near[at + 2])) / (1 + 2 * _NEIGHBOUR)
            for at, score in enumerate(mine)
        ]
        ranked[path] = [
            replace(each, worth=worth) for each, worth in zip(own, worths, strict=True) if worth > _FAINT / 2
        ]
    return ranked


def relevance(quotes: Sequence[str], focus: str) -> list[float]:
    """BM25 against the focus, and against the words that its best matches have in common."""
    ranking = Ranking(quotes)
    direct = ranking.top(focus, len(quotes))
    scores = [0.0] * len(quotes)
    best = [quotes[position] for position, _ in direct[: min(_FEEDBACK_PASSAGES, len(direct) // 5)]]
    for found, weight in (
        (direct, 1.0),
        (ranking.top(_common(best, quotes, focus), len(quotes)), _FEEDBACK_WEIGHT),
    ):
        for position, score in found:
            scores[position] += weight * score / found[0][1] / (1 + _FEEDBACK_WEIGHT)
    return scores


def _common(best: Sequence[str], quotes: Sequence[str], focus: str) -> str:
    """Words that are far more frequent in the best matches than in all the passages."""
    sample = quotes[:: len(quotes) // 20_000 + 1]
    everywhere = Counter(term for quote in sample for term in set(terms(quote)))
    here = Counter(term for quote in best for term in set(terms(quote)))
    lift = {
        term: count * math.log(count / len(best) * len(sample) / (everywhere[term] + 1))
        for term, count in here.items()
        if count > 2
    }
    chosen = set(sorted(lift.keys() - terms(focus), key=lambda term: (-lift[term], term))[:_FEEDBACK_TERMS])
    # A query is stemmed, and a stem may not survive that twice, so each goes as a word that gave it.
    words = sorted({word for quote in best for word in quote.split()})
    return " ".join(word for word in words if (own := terms(word)) and chosen.issuperset(own))


def _typical(documents: Sequence[Sequence[Passage]]) -> list[float]:
    """A document's opening, and the passages that hold most of the words that set it apart."""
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
