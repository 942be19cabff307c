"""Finding `SESSION:LINE "quote"` in a note, and holding the quote against the event that it cites."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dreamwell.notes.erasure import FORGOTTEN
from dreamwell.sessions.erasure import ERASED
from dreamwell.spans import Span, find_copies, merged, positions
from dreamwell.text import unspaced

_OPENING = re.compile(
    r"""(?<![\w./-])(?P<session>[\w./-]++):(?P<line>\d{1,9})(?!\d)(?P<tick>`?)\s{0,40}+(?P<mark>["“「‘«„『])"""
)
_CLOSING_MARKS = {'"': '"”', "“": '”"', "「": "」", "‘": "’", "«": "»", "„": "“”", "『": "』"}
_NEXT_BLOCK = re.compile(r"\n[ \t]*+(?:\r?\n|[-*+#]++ )")
_GLUED_WORDS = re.compile(r"[^\x00-\x7f]++(?=[0-9a-f]{8})")
"""Chinese puts no space before an id."""
_LONGEST_QUOTE = 1000


@dataclass(frozen=True)
class CitationSpan:
    """A citation with a quote, as it stands in a text."""

    session: str
    """The start of a session's id."""
    line: int
    start: int
    quote_start: int
    quotes: tuple[str, ...]
    """A quote may hold quotation marks, so this has it up to each mark that could end it, shortest first."""

    def span(self, quote: str) -> Span:
        """All of the citation, if this is its quote."""
        return Span(self.start, self.quote_start + len(quote) + 1, FORGOTTEN)

    def quote_from(self, events: Sequence[str]) -> str | None:
        """The longest of `quotes` that one of these events says."""
        for quote in reversed(self.quotes):
            if any(is_quote_of(quote, event) for event in events):
                return quote
        return None


def citations_in(text: str) -> Iterator[CitationSpan]:
    """Wherever they stand, in a labelled field or in free prose."""
    for opening in _OPENING.finditer(text):
        rest = text[opening.end() : opening.end() + _LONGEST_QUOTE]
        rest = _NEXT_BLOCK.split(rest, maxsplit=1)[0]
        closing_marks = _CLOSING_MARKS[opening["mark"]]
        quotes = tuple(rest[:end] for end, character in enumerate(rest) if character in closing_marks)
        if not quotes:
            continue
        glued = _GLUED_WORDS.match(opening["session"])
        start = opening.start() + (glued.end() if glued else 0)
        session = text[start : opening.end("session")]
        if opening["tick"] and text[start - 1 : start] == "`":
            start -= 1
        yield CitationSpan(session, int(opening["line"]), start, opening.end(), quotes)


def names_session(cited: str, session: str) -> bool:
    """Whether `cited` is the session's id or a short form of it. `HEAD/TAIL` names a subagent."""
    head, _, agent = cited.partition("/")
    if not session.startswith(head) or bool(agent) != ("/" in session):
        return False
    return cited == session or session.partition("/agent-")[2].startswith(agent.removeprefix("agent-"))


def is_quote_of(quote: str, event: str) -> bool:
    """Whether the event says this, apart from white space and the marker of an earlier erasure."""
    words = unspaced(quote).replace(FORGOTTEN, ERASED)
    return bool(words) and words in unspaced(event)


def quoted_parts(quote: str, event: str, texts: Sequence[str]) -> list[Span]:
    """The parts of a quote that were taken from where the event holds one of `texts`.

    There are none if the event also has the quote's words somewhere else.
    """
    flat_quote = unspaced(quote)
    starts = list(positions(unspaced(event), flat_quote))
    if not starts:
        return []
    copies = []  # As positions in the event without its white space.
    position = flat_position = 0
    for copy in merged(find_copies(event, texts, ERASED)):
        first = flat_position + len(unspaced(event[position : copy.start]))
        position, flat_position = copy.end, first + len(unspaced(event[copy.start : copy.end]))
        copies.append((first, flat_position))
    places = [index for index, character in enumerate(quote) if not character.isspace()]
    parts: list[Span] = []
    for start in reversed(starts):
        parts = []
        for first, end in copies:
            first, end = max(first - start, 0), min(end - start, len(flat_quote))
            if first < end:
                parts.append(Span(places[first], places[end - 1] + 1, FORGOTTEN))
        if not parts:
            break
    return parts
