"""The lines of a section of facts. An item is nested below what leads in to it, which is shown once.

What holds stands above what is over or replaced. Otherwise the lines are in the order of their adding.
"""

from typing import NamedTuple

from dreamwell.recall.context.result import Source
from dreamwell.recall.context.writing import Room, as_data
from dreamwell.search.hits import Fact

_Key = tuple[str, str, int, str]
"""A store, a note and a line. A further piece of a long claim is told from the first by its text."""


class _Row(NamedTuple):
    line: str
    order: tuple[int, ...]
    """When each row above it was added, and it itself."""
    source: Source | None
    """None as long as it only leads in to others."""


class Outline:
    def __init__(self, room: Room) -> None:
        self._room = room
        self._rows: dict[_Key, _Row] = {}
        self._holding: set[int] = set()
        """When each row was added that holds, or that leads in to one that does."""

    def add(self, text: str, fact: Fact, source: Source, *, holds: bool, keeping: float) -> bool:
        """Add a fact's text and its lead-ins, if the share `keeping` is then left. Returns whether it was."""
        new: dict[_Key, _Row] = {}
        order: tuple[int, ...] = ()
        for lead_in in fact.lead_ins:
            key = (source.store, source.source, lead_in.line, "")
            if key not in self._rows:
                line = _nested(as_data(lead_in.text), depth=len(order))
                new[key] = _Row(line, (*order, len(self._rows) + len(new)), source=None)
            order = (self._rows.get(key) or new[key]).order

        key = (source.store, source.source, source.line, "")
        if key in self._rows and self._rows[key].source:
            key = (source.store, source.source, source.line, text)
        # A fact that is there as a lead-in gets its citation, and is not shown again.
        bare = self._rows.get(key)
        own_order = bare.order if bare else (*order, len(self._rows) + len(new))
        new[key] = _Row(_nested(text, depth=len(order)), own_order, source)
        replaced = [bare.line] if bare else []
        if not self._room.take(*(row.line for row in new.values()), keeping=keeping, instead_of=replaced):
            return False
        self._rows |= new
        if holds:
            self._holding.update(own_order)
        return True

    def lines(self) -> list[str]:
        return [row.line for row in self._in_order()]

    def sources(self) -> list[Source]:
        return [row.source for row in self._in_order() if row.source]

    def _in_order(self) -> list[_Row]:
        return sorted(self._rows.values(), key=self._place)

    def _place(self, row: _Row) -> list[tuple[bool, int]]:
        return [(added not in self._holding, added) for added in row.order]


def _nested(text: str, *, depth: int) -> str:
    return f"{'  ' * depth}- {text}"
