"""BM25 over a list of texts in memory, for comparisons too small or too brief to deserve an index."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from dreamwell.search.tokens import terms

_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75


def rarity(holders: int, total: int) -> float:
    """Return BM25's weight for a term that `holders` of `total` texts contain."""
    return math.log(1 + (max(total - holders, 0) + 0.5) / (holders + 0.5))


class Ranking:
    def __init__(self, texts: Iterable[str]) -> None:
        self._postings: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        lengths = []
        for position, text in enumerate(texts):
            found = terms(text)
            lengths.append(len(found))
            for term, count in Counter(found).items():
                self._postings[term].append((position, count))
        mean = sum(lengths) / len(lengths) if any(lengths) else 1
        self._damping = [_SATURATION * (1 - _LENGTH_WEIGHT * (1 - length / mean)) for length in lengths]

    def top(self, query: str, n: int) -> list[tuple[int, float]]:
        """Return the position and score of the best `n` texts that share a term with `query`."""
        scores = self.scores(dict.fromkeys(terms(query), 1))
        return heapq.nsmallest(n, scores.items(), key=lambda item: (-item[1], item[0]))

    def holders(self, term: str) -> int:
        """Return how many texts hold the term."""
        return len(self._postings.get(term, ()))

    def scores(self, weights: Mapping[str, float]) -> dict[int, float]:
        """Return the score of each text that has any of these terms, by position."""
        scores: defaultdict[int, float] = defaultdict(float)
        for term, factor in weights.items():
            postings = self._postings.get(term, [])
            weight = factor * rarity(len(postings), len(self._damping)) * (_SATURATION + 1)
            for position, count in postings:
                scores[position] += weight * count / (count + self._damping[position])
        return scores
