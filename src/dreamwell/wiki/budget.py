"""How large a wiki may be, and which passages get the room."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from dreamwell.text import unspaced
from dreamwell.wiki.index import entry
from dreamwell.wiki.markdown import size_of, without_marks
from dreamwell.wiki.pages import KEY, PagePassage, SourcePage

SMALLEST = 4_000
"""Below this there is no room for an index and a few pages."""
SHORT_DOCUMENT = 600
"""So much may be quoted from any document, even if that is all of it."""
MOST_OF_A_DOCUMENT = 0.5

_PLATEAU = 1_500_000


def budget_for(size: int, share: float | None = None) -> int:
    """Return a wiki's bytes: `share` of the sources, or a fifth up to 1.5 MB, or 0.2% if that is more."""
    return int(size * share) if share else max(SMALLEST, min(size // 5, max(_PLATEAU, size // 500)))


def cost(pages: Iterable[SourcePage]) -> int:
    """Return the bytes that these pages take, with their lines in the index."""
    return sum(size_of([page.text, entry(page)]) + 1 for page in pages)


def fit(pages: Sequence[SourcePage], room: int, lengths: Mapping[str, int]) -> list[SourcePage]:
    """Return the pages with the worthiest passages that `room` holds. No page becomes a copy.

    `lengths` are those of the documents. Each document's best passages rank above their bare worth, so
    that a document which is brief on a subject is not crowded out by one that goes on about it.
    """
    ranked = []
    for number, page in enumerate(pages):
        best = max((passage.worth for passage in page.passages), default=0)
        for place, passage in enumerate(sorted(page.passages, key=lambda passage: -passage.worth)):
            worth = passage.worth if passage.worth >= KEY - 1 else passage.worth / (best**0.5 or 1)
            ranked.append((-worth, place, number, passage))
    chosen: dict[int, list[PagePassage]] = {}
    taken: Counter[int] = Counter()
    for *_, number, passage in sorted(ranked, key=lambda item: item[:3]):
        page, length = pages[number], len(unspaced(passage.quote))
        price = size_of([passage.text]) + 4
        if price <= room and number not in chosen:
            price += cost([replace(page, passages=())])
        most = max(SHORT_DOCUMENT, MOST_OF_A_DOCUMENT * lengths.get(page.source, float("inf")))
        if price <= room and taken[number] + length <= most:
            chosen.setdefault(number, []).append(passage)
            room, taken[number] = room - price, taken[number] + length
    return [replace(pages[number], passages=_joined(chosen[number])) for number in sorted(chosen)]


def _joined(passages: list[PagePassage]) -> tuple[PagePassage, ...]:
    """Return the passages in the document's order, with bare neighbours joined into one quote."""
    joined: list[PagePassage] = []
    for passage in sorted(passages, key=lambda passage: (passage.line, passage.start)):
        last = joined[-1] if joined else None
        if (
            last
            and not (last.subject or passage.subject)
            and 0 <= last.start == passage.start - len(last.quote)
        ):
            joined[-1] = replace(last, quote=last.quote + passage.quote)
        else:
            joined.append(passage)
    return tuple(replace(passage, quote=without_marks(passage.quote)) for passage in joined)
