"""The quick way to the few places in a text that are worth trying a pattern on."""

from collections.abc import Iterator
from typing import NamedTuple


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


def ascii_lower(text: str) -> str:
    """Return `text` in small letters with `?` for all but ASCII, so that every place stays the same."""
    return text.encode("ascii", "replace").lower().decode()


def places(text: str, word: str) -> Iterator[int]:
    """Yield each place at which `word` starts in `text`."""
    place = text.find(word)
    while place >= 0:
        yield place
        place = text.find(word, place + len(word))
