"""Cutting prose into sentences that are long enough to stand alone, and short enough to quote."""

import re
from collections.abc import Iterator

from dreamwell.search.hits import passages
from dreamwell.sentences import sentence_ends
from dreamwell.text import squeeze
from dreamwell.wiki.source import Passage

_BLOCK_BREAK = re.compile(r"\n[ \t]*+\n\s*+|\n(?=[-*#|] |#)")
_SPACE = re.compile(r"\s*+")
_SHORTEST, _LONGEST = 40, 1200
_HEADING = 100


def sentences(text: str, offset: int = 0) -> list[Passage]:
    """Return all of a text, which stands at `offset` in its source, in pieces that end where sentences do."""
    found: list[Passage] = []
    for piece in _pieces(text):
        if quote := squeeze(piece):
            before = piece[: len(piece) - len(piece.lstrip())]
            if before and found and not found[-1].quote.endswith(" "):
                found[-1].quote += " "
            # The space after it is kept, since Chinese has none between sentences.
            quote += " " if piece[-1].isspace() else ""
            end = offset + len(piece.rstrip())
            found.append(Passage(offset + len(before), end, quote, continues=bool(found)))
        offset += len(piece)
    return found


def _breaks(text: str) -> list[int]:
    """Return each position at which a sentence or a block begins, and the end of the text."""
    breaks = {match.end() for match in _BLOCK_BREAK.finditer(text)}
    for end in sentence_ends(text):
        space = _SPACE.match(text, end)
        following = space.end() if space else end
        # Documents are edited prose, in which a small letter after a dot shows an abbreviation.
        if not (text[end - 1].isascii() and "a" <= text[following : following + 1] <= "z"):
            breaks.add(following)
    return sorted(breaks | {len(text)})


def _pieces(text: str) -> Iterator[str]:
    """Yield the text in sentences, with short ones joined and long ones cut."""
    start = 0
    for end in _breaks(text):
        # A heading or a number stays with what follows it.
        last = text[max(start, end - _HEADING) : end].rstrip().rpartition("\n")[2]
        if (end - start < _SHORTEST or last.startswith("#")) and end < len(text):
            continue
        while start < end:
            piece = text[start : min(end, start + 2 * _LONGEST)]
            if len(piece) > _LONGEST and not piece[:_LONGEST].isspace():
                first = next(passages(piece, _LONGEST))[1]
                piece = piece[: piece.index(first) + len(first)]
            yield piece
            start += len(piece)
