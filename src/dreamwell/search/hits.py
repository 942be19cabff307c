"""What a search returns, and the choice of the few lines that show why."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dreamwell.errors import BadInput
from dreamwell.notes.claims import Citation
from dreamwell.notes.lead_ins import LeadIn
from dreamwell.search.folding import fold
from dreamwell.search.tokens import terms
from dreamwell.sentences import sentence_spans

_PASSAGE = 2000
_EXCERPT = 400
_VERBATIM = 1.5
# As much of a long sentence as an excerpt weighs at a time, cut at a space if there is one.
_STRETCH = re.compile(r"\S.{0,200}(?=\s|$)|\S.{0,200}")


@dataclass(frozen=True)
class Hit:
    kind: Literal["sessions", "notes", "documents"]
    store: str
    """The store's id, or the corpus's name."""
    source: str
    """A session's id, or a relative path."""
    line: int
    text: str
    """An excerpt around the match, word for word but for secrets, with `…` where it was cut.

    A list item or a table's row comes after what leads in to it.
    """
    score: float
    status: str | None = None
    """A claim's."""
    origin: str | None = None
    """An event's."""
    time: float | None = None
    via: str | None = None
    """The document whose link led to this one."""
    since: str | None = None
    until: str | None = None
    """When a claim holds: each a year, a month or a day, as in `2026-01`."""
    utc_offset: int = 0
    """Minutes by which the clock of an event's speaker was ahead of UTC, where that is known."""


class Fact(NamedTuple):
    """A claim without its Markdown, and without secrets."""

    words: str
    """Its own words, or one piece of them if they are very many."""
    under: str = ""
    """The heading that it stands under, which may say whom it is about."""
    condition: str = ""
    counterexample: str = ""
    since: str = ""
    until: str = ""
    evidence: tuple[Citation, ...] = ()
    is_labelled: bool = False
    """Whether it has a kind or a status. Such a claim is written to be understood alone."""
    links: tuple[str, ...] = ()
    """For a line of the index, the paths of the notes that it points to."""
    lead_ins: tuple[LeadIn, ...] = ()
    """It is never shown without them."""
    has_status: bool = False


class Match(NamedTuple):
    hit: Hit
    text: str
    """The passage that the hit's excerpt was cut from."""
    fact: Fact | None = None


def check_limit(limit: int) -> None:
    if limit < 1:
        raise BadInput(f"the limit must be 1 or more, not {limit}")


def passages(text: str, size: int = _PASSAGE) -> Iterator[tuple[int, str]]:
    """Yield `text` in pieces of at most `size` characters, cut at the best break, with their lines."""
    start, line = 0, 1
    while start < len(text):
        end = start + size
        if end < len(text):
            for gap in ("\n\n", "\n", ". ", "。", " "):
                if (found := text.rfind(gap, start + size // 2, end)) >= 0:
                    end = found + len(gap)
                    break
        piece = text[start:end]
        if not piece.isspace():
            yield line, piece
        start, line = end, line + piece.count("\n")


def verbatim(query: str, text: str) -> float:
    """Return a factor for a text's score, above 1 if it holds a query of several words, word for word."""
    words = fold(query).strip("\"' ").split()
    return _VERBATIM if len(words) > 1 and " ".join(words) in " ".join(fold(text).split()) else 1


def excerpt(text: str, weights: Mapping[str, float]) -> tuple[int, str]:
    """Return the sentences that hold most of the weighted terms, and first the line breaks before them."""
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    whole = start, end
    if end - start > _EXCERPT:
        start, end = _best_run(text, weights)
    shown = text[start:end]
    if start > whole[0]:
        shown = f"…{shown}"
    if end < whole[1]:
        shown = f"{shown}…"
    return text.count("\n", 0, start), shown


def _best_run(text: str, weights: Mapping[str, float]) -> tuple[int, int]:
    """Return the start and end of the best run of sentences that fits in an excerpt."""
    spans: list[tuple[int, int]] = []
    for start, end in sentence_spans(text):
        spans += [stretch.span() for stretch in _STRETCH.finditer(text, start, end)]
    held = [weights.keys() & terms(text[start:end]) for start, end in spans]
    best, run = (-1.0, 0.0), spans[0]
    openings = [position for position, found in enumerate(held) if found]
    for first in openings or [0]:
        last = first
        while last + 1 < len(spans) and spans[last + 1][1] - spans[first][0] <= _EXCERPT:
            last += 1
        covered = set().union(*held[first : last + 1])
        # Among equals, the run that opens on its best sentence, since a hit's line is where it opens.
        worth = sum(weights[term] for term in sorted(covered)), sum(weights[term] for term in held[first])
        if worth > best:
            best, run = worth, (spans[first][0], spans[last][1])
    return run
