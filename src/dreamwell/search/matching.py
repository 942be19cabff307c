"""Tantivy queries built from terms, so that no text ever meets its query parser."""

import heapq
import re
from collections.abc import Iterable

from tantivy import Occur, Query, Schema, Searcher

from dreamwell.search.ranking import rarity
from dreamwell.search.tokens import terms

_MOST_TERMS = 48
# Chinese for what, which, who, how and how many: rare in answers, so they would weigh a lot.
_QUESTION_WORDS = re.compile("为?什么|哪[里儿个些]?|谁|怎[么样]|如何|多少|[吗呢]")
_FLAG = re.compile(r" -([A-Za-z]{1,3})\b")


def with_flags(text: str) -> str:
    """Return `text` with its short options added as words. Plain `-A` and `-i` would be stop words."""
    return " ".join([text, *(f"{letters.lower()}0flag" for letters in _FLAG.findall(f" {text}"))])


def asked_terms(question: str) -> list[str]:
    """Return the terms of a question, without the words that only make it one."""
    return terms(_QUESTION_WORDS.sub(" ", question))


def weigh(searcher: Searcher, query: str) -> dict[str, float]:
    """Return the query's terms and how rare each is. Of a pasted page, only the most telling."""
    asked = asked_terms(query) or terms(query)
    holders = {word: searcher.doc_freq("text", word) for word in dict.fromkeys(asked)}
    kept = heapq.nsmallest(_MOST_TERMS, holders, key=lambda word: (not holders[word], holders[word]))
    return {word: rarity(holders[word], searcher.num_docs) for word in kept}


def term(schema: Schema, field: str, word: str) -> Query:
    return Query.term_query(schema, field, word, "freq")


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])
