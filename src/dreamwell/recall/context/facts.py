"""The profile and the facts of a context. Each fact is shown once, with when it holds and where it stands."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from dreamwell.notes.index import find_index
from dreamwell.notes.profile import is_profile
from dreamwell.recall.context.outline import Outline
from dreamwell.recall.context.result import Source
from dreamwell.recall.context.writing import Room, as_data, day_of
from dreamwell.recall.layers import Layer
from dreamwell.recall.timing import Day, period_text
from dreamwell.search.cited import CitedTurns
from dreamwell.search.copies import is_same_fact, wording_key
from dreamwell.search.fields import IndexedItem
from dreamwell.search.hits import Fact, excerpt

CUT = "(Cut for room. Memory has more.)"

_MOST_PLACES = 3
_MOST_CITATIONS = 2


class Place(NamedTuple):
    """A claim, and the layer that it was found in."""

    layer: Layer
    item: IndexedItem
    fact: Fact

    @property
    def is_in_index(self) -> bool:
        return bool(find_index([self.item.source]))

    @property
    def citation(self) -> str:
        layer = "" if self.layer.name == "project" else f"{self.layer.name} "
        under = f' under "{self.fact.under}"' if self.fact.under else ""
        return f"{layer}{self.item.source}:{self.item.line}{under}"


@dataclass(eq=False)
class Known:
    """One fact, with every place at which the notes have it. The first of them says most about it."""

    places: list[Place]
    is_shown: bool = False
    turns: list[tuple[IndexedItem, str]] = field(default_factory=list)
    """Once it has been looked at for showing, the turns behind it, each with the words that are quoted."""

    def is_current(self, day: Day) -> bool:
        _, item, fact = self.places[0]
        return day.shows(fact.since, fact.until, is_retired=item.status == "retired")


class KnownFacts:
    """Tells which claims are the same fact."""

    def __init__(self) -> None:
        self._by_words: defaultdict[str, list[Known]] = defaultdict(list)

    def add(self, layer: Layer, item: IndexedItem) -> Known | None:
        """Return the fact that a claim states, or None if it was retired as wrong, and never held."""
        if item.fact is None or (item.status == "retired" and not item.fact.until):
            return None
        place = Place(layer, item, item.fact)
        alike = self._by_words[wording_key(place.fact)]
        for known in alike:
            first = known.places[0]
            # A line of the index has no dates of its own.
            if is_same_fact(first.fact, place.fact) or first.is_in_index != place.is_in_index:
                if place not in known.places:
                    known.places.append(place)
                    known.places.sort(key=_reticence)
                return known
        alike.append(Known([place]))
        return alike[-1]


def _reticence(place: Place) -> tuple[bool, ...]:
    """Return a key that puts first the claim that has most to say: a doubt, dates, a status."""
    fact = place.fact
    return (
        place.item.status != "disputed",
        not fact.until,
        not fact.since,
        not fact.is_labelled,
        place.is_in_index,
    )


class FactSection:
    """The facts under one heading. `cited` finds the turns of the store's own sessions."""

    def __init__(self, heading: str, room: Room, day: Day, cited: CitedTurns) -> None:
        self._heading, self._room, self._day, self._cited = heading, room, day, cited
        self._outline = Outline(room)
        self._is_cut = False

    def lines(self) -> list[str]:
        lines = self._outline.lines()
        if self._is_cut:
            lines.append(CUT)
        return [self._heading, *lines] if lines else []

    def sources(self) -> list[Source]:
        return self._outline.sources()

    def fill(self, facts: list[Known], weights: Mapping[str, float], *, share: float) -> None:
        """Add, in their order, the facts that are not shown yet, within a share of the whole budget.

        If one does not fit, the section ends by saying so, and a later call goes on from there.
        """
        keeping = self._room.left - share
        waiting = [known for known in facts if not known.is_shown]
        # The heading and the mark have their room before any fact has.
        if not waiting or not (self._is_cut or self._room.take(self._heading, CUT)):
            return
        self._is_cut = not all(self._add(known, weights, keeping) for known in waiting)
        if not self._is_cut:
            self._room.give_back(CUT)

    def _add(self, known: Known, weights: Mapping[str, float], keeping: float) -> bool:
        layer, item, fact = known.places[0]
        if layer.name == "project" and not known.turns:
            found = [
                (self._cited.find(citation), citation.quote) for citation in fact.evidence[:_MOST_CITATIONS]
            ]
            known.turns = [(turn, quote) for turn, quote in found if turn]
        limits = _limits(item, fact, self._day, said_on=day_of(known.turns[0][0]) if known.turns else None)
        holds = known.is_current(self._day)
        for words in dict.fromkeys([fact.words, excerpt(fact.words, weights)[1]]):
            text = f"{as_data(words + limits)} [{as_data(self._citations(known))}]"
            if self._outline.add(text, fact, _source(known), holds=holds, keeping=keeping):
                known.is_shown = True
                return True
        return False

    def _citations(self, known: Known) -> str:
        places = [place for place in known.places if not place.is_in_index] or known.places
        citations = [place.citation for place in places[:_MOST_PLACES]]
        for turn, _ in known.turns[:1]:
            said = f"{turn.origin} at {self._cited.short_id(turn.source)}:{turn.line}"
            citations.append(", ".join(filter(None, [said, day_of(turn)])))
        return "; ".join(citations)


def _limits(item: IndexedItem, fact: Fact, day: Day, *, said_on: str | None) -> str:
    """Return all that limits a fact, in brackets: its dates, its condition, and any doubt."""
    # The day of saying stands in the citation. Here it would read as the day on which the thing began.
    is_only_said_then = fact.since == said_on != fact.until
    period = period_text("" if is_only_said_then else fact.since, fact.until)
    is_replaced = item.status == "retired"
    if not day.shows(fact.since, fact.until, is_retired=is_replaced):
        period = f"{'replaced, no longer true' if is_replaced else 'over'}: held {period}"
    elif is_replaced:
        period = f"{period}, then replaced"
    elif fact.since > day.date:
        period = f"still to come: {period}"
    limits = [period]
    if fact.condition:
        limits.append(f"Condition: {fact.condition}")
    if fact.counterexample:
        limits.append(f"Counterexample: {fact.counterexample}")
    status = _status(item, fact)
    if status in ("unconfirmed", "disputed"):
        limits.append(status)
    return "".join(f" ({limit})" for limit in limits if limit)


def _status(item: IndexedItem, fact: Fact) -> str | None:
    """Return a claim's status. A line of the profile that states none is its owner's word, and has none."""
    return None if is_profile(item.source) and not fact.has_status else item.status


def _source(known: Known) -> Source:
    layer, item, fact = known.places[0]
    said = known.turns[0][0] if known.turns else None
    return Source(
        kind="notes",
        store=layer.store.id,
        source=item.source,
        line=item.line,
        date=day_of(said) if said else None,
        origin=said.origin if said else None,
        status=_status(item, fact),
        since=fact.since or None,
        until=fact.until or None,
    )
