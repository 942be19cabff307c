"""Finding and replacing parts of a text, also where JSON escapes hide them."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

_MAX_ESCAPINGS = 4
_ESCAPE = re.compile(
    r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"  # A surrogate pair is one character.
    r"|\\u(?![dD][89a-fA-F])[0-9a-fA-F]{4}"
    r"""|\\["'\\/bfnrt]"""
)
_CONTROLS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}


class Span(NamedTuple):
    """`text[start:end]`, and what is to stand there."""

    start: int
    end: int
    replacement: str


def positions(text: str, wanted: str) -> Iterator[int]:
    """Where `wanted` starts in `text`, without overlaps. An empty `wanted` is nowhere."""
    start = text.find(wanted) if wanted else -1
    while start >= 0:
        yield start
        start = text.find(wanted, start + len(wanted))


def line_end_forms(text: str) -> list[str]:
    """The text as it is, with Unix line ends and with Windows line ends. The longest comes first."""
    unix = text.replace("\r\n", "\n")
    return sorted(dict.fromkeys([text, unix.replace("\n", "\r\n"), unix]), key=len, reverse=True)


def readings(text: str) -> list[str]:
    """The text itself, then the text with one, two and more rounds of escapes undone."""
    found = [text]
    while len(found) <= _MAX_ESCAPINGS and "\\" in found[-1]:
        plainer = _ESCAPE.sub(_character, found[-1])
        if plainer == found[-1]:
            break
        found.append(plainer)
    return found


def find_in_readings(text: str, find: Callable[[str], Iterable[Span]]) -> list[Span]:
    """What `find` finds in any of the text's `readings`, as spans of the text itself."""
    spans: list[Span] = []
    for reading in reversed(readings(text)):
        spans = [*_with_escapes(reading, spans), *find(reading)]
    return spans


def find_copies(text: str, wanted: Iterable[str], marker: str) -> list[Span]:
    """Each plain or escaped copy of the `wanted` texts, to be replaced by `marker`.

    What lies inside a marker from an earlier time is no copy.
    """
    forms = list(wanted)

    def find(reading: str) -> Iterator[Span]:
        for form in forms:
            searched = reading.replace(marker, "\0" * len(marker)) if form in marker else reading
            for start in positions(searched, form):
                yield Span(start, start + len(form), marker)

    return find_in_readings(text, find)


def merged(spans: Iterable[Span]) -> list[Span]:
    """The spans in order. Those that overlap become one, with the replacement of the first and longest."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if result and span.start < result[-1].end:
            result[-1] = result[-1]._replace(end=max(result[-1].end, span.end))
        else:
            result.append(span)
    return result


def splice(text: str, spans: Iterable[Span]) -> str:
    """The text with each span replaced, and all else as it was."""
    pieces = []
    position = 0
    for span in merged(spans):
        pieces += [text[position : span.start], span.replacement]
        position = span.end
    return "".join([*pieces, text[position:]])


def _character(escape: re.Match[str]) -> str:
    letter = escape[0][1]
    if letter == "u":
        return str(json.loads(f'"{escape[0]}"'))
    return _CONTROLS.get(letter, letter)


def _with_escapes(text: str, spans: list[Span]) -> list[Span]:
    """Turn spans of the text's next reading into spans of the text."""
    if not spans:
        return []
    places = []  # Of each escaped character, in the next reading.
    extra = [0]  # How much longer the text is, after so many escapes.
    for escape in _ESCAPE.finditer(text):
        places.append(escape.start() - extra[-1])
        extra.append(extra[-1] + len(escape[0]) - 1)

    def moved(position: int) -> int:
        return position + extra[bisect_left(places, position)]

    return [Span(moved(span.start), moved(span.end), span.replacement) for span in spans]
