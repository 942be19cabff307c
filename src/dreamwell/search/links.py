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
    """Return the best passages of a corpus, or of all if it is None, as they were last indexed."""
    check_limit(limit)
    hits: list[Hit] = []
    corpora = [corpus] if corpus else list_corpora(database)
    for searched in corpora:
        hits += index.mending(searched.derived, partial(_search, searched, query, limit, follow))
    return heapq.nlargest(limit, hits, key=lambda hit: hit.score)


def _search(corpus: Corpus, query: str, limit: int, follow: bool) -> list[Hit]:
    searcher = searcher_of(corpus)
    weights = weigh(searcher, query)
    pool = min(max(_POOL, 2 * limit), searcher.num_docs + 1)
    queries = [term(SCHEMA, "text", word) for word in weights]
    # The words of a title that the query mentions count again, for the document that bears it.
    for title in _mentioned(searcher, query):
        weight = sum(weights.get(word, 0) for word in terms(title))
        queries.append(Query.const_score_query(term(SCHEMA, "name", title), weight))
    found = _best(searcher, any_of(queries), pool)
    found = _in_order(
        [replace(passage, score=passage.score * verbatim(query, passage.text)) for passage in found]
    )
    if follow and found:
        top = found[0].score
        # What the words themselves found best stays first.
        ceiling = math.nextafter(top, 0)
        for start in found[:_STARTS]:
            for linked in _follow(searcher, start, weights, top):
                found.append(replace(linked, score=min(linked.score, ceiling)))
    hits = []
    for passage in _varied(_in_order(found))[:limit]:
        breaks, text = excerpt(passage.text, weights)
        hits.append(
            Hit(
                kind="documents",
                store=corpus.name,
                source=passage.path,
                line=passage.line + breaks,
                text=text,
                score=passage.score,
                via=passage.via,
            )
        )
    return hits


def _best(searcher: tantivy.Searcher, query: Query, limit: int) -> list[_Passage]:
    found = []
    for score, address in searcher.search(query, limit, count=False).hits:
        fields = searcher.doc(address)
        found.append(
            _Passage(
                path=fields["path"][0], line=fields["line"][0], text=fields["shown"][0].decode(), score=score
            )
        )
    return found


def _in_order(found: list[_Passage]) -> list[_Passage]:
    """Return the passages best first, and each once."""
    distinct: dict[tuple[str, int, str], _Passage] = {}
    for passage in sorted(found, key=lambda passage: (-passage.score, passage.path, passage.line)):
        distinct.setdefault((passage.path, passage.line, passage.text), passage)
    return list(distinct.values())


def _varied(found: list[_Passage]) -> list[_Passage]:
    """Reorder so that a document's further passages give way to other documents that are nearly as good."""
    seen: set[str] = set()
    varied = []
    for passage in found:
        varied.append(
            replace(passage, score=passage.score * _SAME_DOCUMENT) if passage.path in seen else passage
        )
        seen.add(passage.path)
    return _in_order(varied)


def _follow(
    searcher: tantivy.Searcher, start: _Passage, weights: Mapping[str, float], top: float
) -> list[_Passage]:
    """Return what `start` links to, ranked by the link and by the query's words that `start` lacks."""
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
    for passage in through(list(names.values())):
        if any(name in passage.text for name in names):
            found.append(passage)
    return [replace(passage, score=passage.score * start.score, via=start.path) for passage in found]


def _mentioned(searcher: tantivy.Searcher, text: str) -> list[str]:
    """Return the titles in `text` that open with a capital or a digit."""
    words = WORD.findall(without_accents(text))
    lower = [word.casefold() for word in words]
    runs = set()
    for first, word in enumerate(words):
        if word.islower():
            continue
        for end in range(first + 1, min(first + _LONGEST_TITLE, len(words)) + 1):
            is_bare_number = end == first + 1 and word.isdigit()
            if lower[end - 1] not in STOP_WORDS and not is_bare_number:
                runs.add(" ".join(lower[first:end]))
    return sorted(run for run in runs if 0 < searcher.doc_freq("name", run) <= _COMMON)


def _titles(searcher: tantivy.Searcher, start: _Passage) -> Iterator[Query]:
    """Yield a query for each document that `start` mentions or links to."""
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
    """Yield the rare names in `start` that the query lacks, each with a query that scores its rarity."""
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
