"""How large a wiki may be, and which parts of which pages get the room."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dreamwell.wiki.index import entry
from dreamwell.wiki.markdown import size_of
from dreamwell.wiki.pages import Page

SMALLEST = 12_000
"""Room for an index, one full page and a few short ones."""
SHORT_DOCUMENT = 600
"""So much may be quoted from any document, even if that is all of it."""
MOST_OF_A_DOCUMENT = 0.5

_PLATEAU = 1_500_000


class Part(NamedTuple):
    """A statement or a quote that a page could hold."""

    worth: float
    size: int
    quoted: int = 0
    """How many of its source's characters it copies."""
    needs: int | None = None
    """Another part, without which it makes no sense."""


@dataclass(frozen=True)
class Candidate:
    """All that a page could hold."""

    blank: Page
    parts: Mapping[int, Part]
    """A part of no worth is taken only if another needs it."""
    page_with: Callable[[list[int]], Page]
    """Makes the page from the numbers of the parts that were taken, in order."""
    most_quoted: float = float("inf")


def budget_for(size: int, share: float | None = None) -> int:
    """Return a wiki's bytes: `share` of the sources, or a fifth up to 1.5 MB, or 0.2% if that is more."""
    return int(size * share) if share else max(SMALLEST, min(size // 5, max(_PLATEAU, size // 500)))


def fit(candidates: Sequence[Candidate], room: int) -> list[Page]:
    """Return the pages with the worthiest parts that `room` holds. Among equals, pages take turns."""
    ranked = []
    for page, candidate in enumerate(candidates):
        numbers = sorted(candidate.parts, key=lambda number: -candidate.parts[number].worth)
        for turn, number in enumerate(numbers):
            if worth := candidate.parts[number].worth:
                ranked.append((-worth, turn, page, number))
    overheads = [size_of([candidate.blank.text, entry(candidate.blank)]) + 1 for candidate in candidates]
    taken: list[set[int]] = [set() for _ in candidates]
    quoted: Counter[int] = Counter()
    for _, _, page, number in sorted(ranked):
        parts = _with_needs(candidates[page], number, taken[page])
        price = sum(part.size for part in parts.values()) + (0 if taken[page] else overheads[page])
        if price > room:
            continue
        copied = quoted[page] + sum(part.quoted for part in parts.values())
        if copied <= candidates[page].most_quoted:
            taken[page].update(parts)
            room, quoted[page] = room - price, copied
    return [
        candidate.page_with(sorted(numbers))
        for candidate, numbers in zip(candidates, taken, strict=True)
        if numbers
    ]


def _with_needs(candidate: Candidate, number: int | None, taken: set[int]) -> dict[int, Part]:
    """Return a part and those that it needs, as far as they are not yet taken."""
    parts = {}
    while number is not None and number not in taken:
        parts[number] = candidate.parts[number]
        number = parts[number].needs
    return parts
