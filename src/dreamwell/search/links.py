"""Searching documents, and following the links of the best hits to what the query does not name.

A passage links to the documents that it points at or whose titles it mentions, and to the passages that
share a rare name with it. Links are worked out for each query, so indexing pays nothing for them.
"""

import heapq
import math
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from urllib.parse import unquote

import tantivy
from tantivy import Occur, Query

from dreamwell.database.connection import Database
from dreamwell.documents.corpora import Corpus, list_corpora
from dreamwell.notes.links import find_links, is_local
from dreamwell.search import index
from dreamwell.search.corpus import searcher_of
from dreamwell.search.folding import without_accents
from dreamwell.search.hits import Hit, check_limit, excerpt, verbatim
from dreamwell.search.matching import all_of, any_of, term, weigh
from dreamwell.search.passages import SCHEMA, WORD, name_of
from dreamwell.search.tokens import STOP_WORDS, terms

_POOL = 20
_STARTS = 3
_FOLLOWED = 5
_TITLE = 0.8
_NAME = 0.7
_MOST_SHARING = 20
_COMMON = 200
_MOST_NAMES = 40
_LONGEST_TITLE = 7
_SAME_DOCUMENT = 0.7

_ARTICLE = re.compile("^(?:The|An?|In|On|At) ")
_CAPITALISED = r"[A-ZÀ-ÖØ-ÞĀ-ſА-Я][\w-]*+"
_PROPER_NAME = re.compile(
    rf"(?<![\w-]){_CAPITALISED}(?: {_CAPITALISED}){{0,4}}|(?<=[《「])[^《「》」\n]{{2,20}}(?=[》」])"
)


@dataclass(frozen=True)
class _Passage:
    path: str
    line: int
    text: str
    score: float
    via: str | None = None


def search_documents(
    database: Database, corpus: Corpus | None, query: str, limit: int = 10, *, follow: bool = True
) -> list[Hit]:
    """The best passages of a corpus, or of all if it is None, as they were last indexed."""
    check_limit(limit)
    hits: list[Hit] = []
    for one in [corpus] if corpus else list_corpora(database):
        hits += index.mending(one.derived, partial(_search, one, query, limit, follow))
    return heapq.nlargest(limit, hits, key=lambda hit: hit.score)


def _search(corpus: Corpus, query: str, limit: int, follow: bool) -> list[Hit]:
    searcher = searcher_of(corpus)
    weights = weigh(searcher, query)
    pool = min(max(_POOL, 2 * limit), searcher.num_docs + 1)
    words = [term(SCHEMA, "text", word) for word in weights]
    # The words of a title that the query mentions count again, for the document that bears it.
    named = [
        Query.const_score_query(
            term(SCHEMA, "name", title), sum(weights.get(word, 0) for word in terms(title))
        )
        for title in _mentioned(searcher, query)
    ]
    found = _best(searcher, any_of(words + named), pool)
    found = _in_order([replace(one, score=one.score * verbatim(query, one.text)) for one in found])
    if follow and found:
        linked = [
            one for start in found[:_STARTS] for one in _follow(searcher, start, weights, found[0].score)
        ]
        # What the words themselves found best stays first.
        ceiling = math.nextafter(found[0].score, 0)
        found += [replace(one, score=min(one.score, ceiling)) for one in linked]
    hits = []
    for one in _varied(_in_order(found))[:limit]:
        breaks, text = excerpt(one.text, weights)
        hits.append(Hit("documents", corpus.name, one.path, one.line + breaks, text, one.score, via=one.via))
    return hits


def _best(searcher: tantivy.Searcher, query: Query, limit: int) -> list[_Passage]:
    found = [(score, searcher.doc(at)) for score, at in searcher.search(query, limit, count=False).hits]
    return [_Passage(one["path"][0], one["line"][0], one["shown"][0].decode(), score) for score, one in found]


def _in_order(found: list[_Passage]) -> list[_Passage]:
    """Best first, and each passage once."""
    distinct: dict[tuple[str, int, str], _Passage] = {}
    for one in sorted(found, key=lambda one: (-one.score, one.path, one.line)):
        distinct.setdefault((one.path, one.line, one.text), one)
    return list(distinct.values())


def _varied(found: list[_Passage]) -> list[_Passage]:
    """A document's further passages give way to other documents that are nearly as good."""
    seen: set[str] = set()
    varied = []
    for one in found:
        varied.append(replace(one, score=one.score * _SAME_DOCUMENT) if one.path in seen else one)
        seen.add(one.path)
    return _in_order(varied)


def _follow(
    searcher: tantivy.Searcher, start: _Passage, weights: Mapping[str, float], top: float
) -> list[_Passage]:
    """What `start` links to, ranked by the link and by the words of the query that `start` lacks."""
    lacking = weights.keys() - terms(f"{start.text}\n{start.path}")
    rest = [
        (Occur.MustNot, term(SCHEMA, "path", start.path)),
        *((Occur.Should, Query.boost_query(term(SCHEMA, "text", word), 1 / top)) for word in sorted(lacking)),
    ]

    def through(links: list[Query]) -> list[_Passage]:
        query = Query.boolean_query([(Occur.Must, Query.disjunction_max_query(links)), *rest])
        return _best(searcher, query, _FOLLOWED) if links else []

    found = through([Query.const_score_query(query, _TITLE) for query in _titles(searcher, start)])
    names = dict(_names(searcher, start, weights))
    # The index knows only that a passage has a name's words, in some order and case.
    found += [one for one in through(list(names.values())) if any(name in one.text for name in names)]
    return [replace(one, score=one.score * start.score, via=start.path) for one in found]


def _mentioned(searcher: tantivy.Searcher, text: str) -> list[str]:
    """The titles in `text` that open with a capital or a digit."""
    words = WORD.findall(without_accents(text))
    lower = [word.casefold() for word in words]
    runs = {
        " ".join(lower[first:last])
        for first, word in enumerate(words)
        if not word.islower()
        for last in range(first + 1, min(first + _LONGEST_TITLE, len(words)) + 1)
        if lower[last - 1] not in STOP_WORDS and not (last == first + 1 and word.isdigit())
    }
    return sorted(run for run in runs if 0 < searcher.doc_freq("name", run) <= _COMMON)


def _titles(searcher: tantivy.Searcher, start: _Passage) -> Iterator[Query]:
    yield from (term(SCHEMA, "name", title) for title in _mentioned(searcher, start.text))
    for link in filter(is_local, find_links(start.text)):
        target = unquote(link.target.partition("#")[0])
        if link.wiki:
            yield term(SCHEMA, "name", name_of(posixpath.basename(target).removesuffix(".md")))
        else:
            path = posixpath.normpath(posixpath.join(posixpath.dirname(start.path), target))
            yield term(SCHEMA, "path", path.lstrip("/"))


def _names(
    searcher: tantivy.Searcher, start: _Passage, weights: Mapping[str, float]
) -> Iterator[tuple[str, Query]]:
    """The rare names in `start` that the query lacks, each with a query that scores by how rare it is."""
    total = searcher.num_docs
    for name in list(dict.fromkeys(_PROPER_NAME.findall(start.text)))[:_MOST_NAMES]:
        words = set(terms(name))
        # Counting the passages that share only common words would take most of a query's time.
        if words <= weights.keys() or not 2 <= min(searcher.doc_freq("text", w) for w in words) <= _COMMON:
            continue
        query = all_of(term(SCHEMA, "text", word) for word in words)
        sharing = searcher.search(query, 1).count  # type: ignore[attr-defined]
        if 2 <= sharing <= _MOST_SHARING and total > 2:
            strength = _NAME * math.log(total / sharing) / math.log(total / 2)
            yield _ARTICLE.sub("", name), Query.const_score_query(query, strength)
