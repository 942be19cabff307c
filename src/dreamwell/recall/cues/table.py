"""The layout of the file from which the hook reads a store's cues.

Its lines are: a head; the stamps of the notes; the needles for each haystack; and then one lesson each. The
hook runs at every call, so it decodes only the lines that it needs.
"""

from collections.abc import Iterator
from typing import Literal

from dreamwell.recall.cues.happening import Happening, ends_of

Haystack = Literal["prompt", "call", "result", "error"]
Needles = dict[Haystack, dict[str, list[int]]]

HAYSTACKS: tuple[Haystack, ...] = ("prompt", "call", "result", "error")
FIRST_LESSON = 2 + len(HAYSTACKS)


def haystacks_of(happening: Happening) -> Iterator[tuple[Haystack, str]]:
    """Yield each text of a happening in which needles are to be looked for."""
    yield happening.kind, unquoted(" ".join([happening.tool, *happening.paths, ends_of(happening.text)]))
    if happening.error:
        yield "error", unquoted(ends_of(happening.error))


def unquoted(text: str) -> str:
    """Return a needle or a haystack as they are compared: in small letters, without a shell's quotes."""
    return text.lower().replace('"', "").replace("'", "")


def positions_in(needles: dict[str, list[int]], haystack: str) -> set[int]:
    """Return the lessons whose needles are in this text."""
    # No needle holds a space, so each word need be searched only once.
    words = " ".join(set(haystack.split()))
    found: set[int] = set()
    for needle in needles:
        if needle in words:
            found.update(needles[needle])
    return found
