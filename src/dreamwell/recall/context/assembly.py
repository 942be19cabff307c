"""Putting a context together from the search indexes of a store and its layers, within a budget.

The profile, the facts and the turns behind them each get up to a share. Other turns get what is left, and
what they leave goes to more of the profile and more facts.
"""

import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import tantivy

from dreamwell.database.connection import Database
from dreamwell.notes.catalog import Store
from dreamwell.recall.context.facts import CUT, FactSection, Known, KnownFacts
from dreamwell.recall.context.result import Context
from dreamwell.recall.context.turns import TurnSection, split_name
from dreamwell.recall.context.writing import Room
from dreamwell.recall.fitting import CLOSING, OPENING
from dreamwell.recall.layers import Layer
from dreamwell.recall.timing import Day
from dreamwell.search import index
from dreamwell.search.asking import Asked, read_question
from dreamwell.search.cited import CitedTurns
from dreamwell.search.entries import catch_up, current_store, folder_of
from dreamwell.search.facts import facts_for, standing_facts
from dreamwell.search.fields import IndexedItem
from dreamwell.search.query import KINDS
from dreamwell.search.tokens import terms
from dreamwell.search.turns import turns_for
from dreamwell.sessions.events import CONTEXT_PREFACE
from dreamwell.text import squeeze

_PROFILE_SHARE = 0.25
_FACTS_SHARE = 0.3
_CITED_SHARE = 0.2
# A fact bears on the question if it has this share of the best score in its layer, or this score outright.
_SHARE_OF_BEST, _TELLING_SCORE = 0.35, 0.7
_OTHER_LAYER = 0.8
_SMALLEST_POOL, _LARGEST_POOL = 200, 5000
_YEAR_3000 = 32_503_680_000
_NOTHING = "Nothing in memory bears on this."


@dataclass(frozen=True)
class Request:
    texts: Sequence[str]
    """The question, and then the messages that led to it, latest first."""
    max_tokens: int
    day: Day
    until: float | None
    """Turns after this time are left out."""
    in_prompt: Collection[str] = ()
    """The messages that the model will be shown anyway."""

    @property
    def pool(self) -> int:
        """How many entries of the index are worth ranking."""
        return min(max(self.max_tokens // 10, _SMALLEST_POOL), _LARGEST_POOL)


_Found = list[tuple[float, Layer, IndexedItem]]


def assemble(database: Database, store: Store, layers: Sequence[Layer], request: Request) -> Context:
    """Return the context. Only `store` gives a profile and turns; its other layers give facts."""
    found: _Found = []
    for layer in layers:
        if layer.name != "project":
            work = partial(_from_other_layer, database, layer, request)
            found += index.mending(folder_of(database, layer.store.id), work)
    own = Layer("project", store, writable=True)
    return index.mending(folder_of(database, own.store.id), partial(_assemble, database, own, found, request))


def _from_other_layer(database: Database, layer: Layer, request: Request) -> _Found:
    searcher = catch_up(database, current_store(database, layer.store.id), ["notes"])
    return _bearing(searcher, layer, _asked(searcher, request), request)


def _assemble(database: Database, own: Layer, from_others: _Found, request: Request) -> Context:
    searcher = catch_up(database, current_store(database, own.store.id), KINDS)
    asked = _asked(searcher, request)
    standing, bearing = _facts(
        searcher, own, [*_bearing(searcher, own, asked, request), *from_others], request
    )

    room = Room(request.max_tokens)
    preface = f"{CONTEXT_PREFACE} {request.day.date}."
    room.take(OPENING, preface, CLOSING)
    cited = CitedTurns(searcher, until=request.until)
    profile = FactSection("## Profile", room, request.day, cited)
    facts = FactSection("## Facts", room, request.day, cited)
    turns = TurnSection(room, own.store.id, cited.short_id)

    profile.fill(standing, asked.weights, share=_PROFILE_SHARE)
    facts.fill(bearing, asked.weights, share=_FACTS_SHARE)
    keeping = room.left - _CITED_SHARE
    for known in bearing:
        for turn, quote in known.turns if known.is_shown else ():
            turns.add(turn, dict.fromkeys(terms(quote), 1) or asked.weights, keeping=keeping)
    turns.fill(_other_turns(searcher, asked, request), asked.weights)
    profile.fill(standing, asked.weights, share=_PROFILE_SHARE)
    facts.fill(bearing, asked.weights, share=1)

    lines = [*profile.lines(), *facts.lines(), *turns.lines()]
    if not (lines or standing or bearing or next(_other_turns(searcher, asked, request), None)):
        lines = [_NOTHING]
    elif not lines:
        lines = [CUT]
    text = "\n".join([OPENING, preface, *lines, CLOSING])
    return Context(text, [*profile.sources(), *facts.sources(), *turns.sources()])


def _asked(searcher: tantivy.Searcher, request: Request) -> Asked:
    """Return what is asked. On a chosen day, "yesterday" is the day before that."""
    now = time.time() if request.until is None else min(max(request.until, 0), _YEAR_3000)
    return read_question(searcher, request.texts, now)


def _bearing(searcher: tantivy.Searcher, layer: Layer, asked: Asked, request: Request) -> _Found:
    """Return one layer's claims that bear on the question. Scores are shares of the best, so they compare."""
    found: _Found = []
    best = 0.0
    factor = 1 if layer.name == "project" else _OTHER_LAYER
    tokens = 0
    for score, item in facts_for(searcher, asked, _LARGEST_POOL):
        if score < min(_SHARE_OF_BEST * best, _TELLING_SCORE) or tokens > request.max_tokens:
            break
        if _may_be_shown(item, request.day):
            best = best or score
            tokens += _fewest_tokens(item)
        found.append((factor * score / max(best, score), layer, item))
    return found


def _fewest_tokens(item: IndexedItem) -> int:
    """Return less than a claim takes in a context, so that reading more than fit shows that it is cut."""
    return (min(len(item.fact.words if item.fact else ""), 100) + len(item.source)) // 4 + 2


def _may_be_shown(item: IndexedItem, day: Day) -> bool:
    """Return whether a question may find a claim. What is over may be found, except on a chosen day."""
    since, until = (item.fact.since, item.fact.until) if item.fact else ("", "")
    is_retired = item.status == "retired"
    if day.is_chosen:
        return day.shows(since, until, is_retired=is_retired)
    return bool(until) or not is_retired


def _facts(
    searcher: tantivy.Searcher, own: Layer, found: _Found, request: Request
) -> tuple[list[Known], list[Known]]:
    """Return the facts of the profile, and those that bear on the question. A fact may be among both."""
    known_facts = KnownFacts()
    standing, tokens = [], 0
    for item in standing_facts(searcher, _LARGEST_POOL, is_untrusted=own.store.untrusted):
        known = known_facts.add(own, item)
        if known and len(known.places) == 1 and known.is_current(request.day):
            standing.append(known)
            tokens += _fewest_tokens(item)
        if tokens > 2 * _PROFILE_SHARE * request.max_tokens:
            break
    bearing = []
    for _, layer, item in sorted(found, key=lambda entry: -entry[0]):
        if known := known_facts.add(layer, item):
            bearing.append(known)
    bearing = [known for known in bearing if _may_be_shown(known.places[0].item, request.day)]
    standing = [known for known in standing if known.is_current(request.day)]
    return standing, list(dict.fromkeys(bearing))


def _other_turns(searcher: tantivy.Searcher, asked: Asked, request: Request) -> Iterator[IndexedItem]:
    in_prompt = set(map(squeeze, request.in_prompt))
    for turn in turns_for(searcher, asked, until=request.until, pool=request.pool):
        if not in_prompt or squeeze(split_name(turn)[1]) not in in_prompt:
            yield turn
