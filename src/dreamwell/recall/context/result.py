"""What a caller gets: the text of a context, and where each of its lines comes from."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self


@dataclass(frozen=True)
class Source:
    """One fact or one turn of a context. Every field is a plain value of JSON."""

    kind: Literal["notes", "sessions"]
    store: str
    """The store's id."""
    source: str
    """A note's path, or a session's whole id."""
    line: int
    date: str | None = None
    """The day on which the turn, or the turn behind the fact, was said: `2026-01-31`, by its own clock."""
    origin: str | None = None
    """Who said it: `user`, `assistant` or `tool`."""
    status: str | None = None
    since: str | None = None
    until: str | None = None
    """A fact's status, and when it holds."""


class Context(str):
    """A text for a model's prompt, with its `sources` in the order in which it shows them."""

    sources: tuple[Source, ...]

    def __new__(cls, text: str, sources: Iterable[Source] = ()) -> Self:
        context = super().__new__(cls, text)
        context.sources = tuple(sources)
        return context
