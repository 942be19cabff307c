"""One source as a wiki reads it: numbered lines, cut into the passages that a page may cite.

Everything after reading works on these two classes, and knows nothing of files or formats.
"""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

from dreamwell.dream.proposal import Evidence
from dreamwell.sessions.events import Event
from dreamwell.text import holds_quote, squeeze, unspaced
from dreamwell.wiki.markdown import digest

_FINGERPRINT = 4


@dataclass(slots=True)
class Passage:
    """A sentence, a short list or table, an item or row of a long one, or a whole block of code."""

    start: int
    end: int
    """Where it is in the source's `text`."""
    quote: str
    """As it is shown. Only code, lists and tables have line breaks."""
    is_code: bool = False
    language: str = ""
    heading: str = ""
    label: str = ""
    """The name of the tab or box that it is in."""
    continues: bool = False
    """It reads on from the passage before, so that the two make one quote."""
    lead: int | None = None
    """The place of the passage that introduces it, without which it is never shown."""
    only_introduces: bool = False
    links: tuple[str, ...] = ()
    """The words of the links in it."""
    date: str = ""
    """When it was said, if it has a date of its own."""
    speaker: str = ""
    """In a session, the origin of its event."""


@dataclass(frozen=True)
class Source:
    name: str
    original: str
    text: str
    """The same lines without their markup. Quotes are taken from these."""
    passages: tuple[Passage, ...]
    title: str
    description: str = ""
    date: str = ""
    is_date_stated: bool = False
    """Its structure gives the date. Otherwise that is only the first one in its opening."""
    order: float | None = None
    """Its place among its neighbours, if it gives one."""
    has_structure: bool = False
    """It has front matter, headings or code, and is not one run of prose."""
    label: str = ""
    """How a store's session or note is cited."""
    events: tuple[Event, ...] = ()
    """Of a store's session, those that its text is made of."""

    def event_at(self, line: int, quote: str = "") -> Event | None:
        """Return the event on a line that holds this quote, or else the first there, if any."""
        on_line = [event for event in self.events if event.line == line]
        return next((event for event in on_line if holds_quote(event.text, quote)), next(iter(on_line), None))

    def mark_of(self, passage: Passage) -> str:
        """Return a name for a passage's lines, which stays for as long as they do."""
        first, last = self.line_at(passage.start), self.line_at(passage.end - 1)
        return f"{first}:{self.fingerprint(first, last)}"

    def line_at(self, position: int) -> int:
        """Return the line of a position in `text`."""
        return bisect_right(self._line_starts, position)

    def lines(self, first: int, last: int) -> str:
        """Return these lines of `text`, counted from 1 and inclusive."""
        starts = self._line_starts
        return self.text[starts[min(first, len(starts)) - 1] : starts[min(last, len(starts) - 1)]]

    def heading_at(self, line: int) -> str:
        """Return the heading over the first passage that reaches this line."""
        return next((own.heading for own in self.passages if self.line_at(own.end) >= line), "")

    def fingerprint(self, first: int, last: int) -> str:
        """Return a short hash of these lines, by which a citation of them is known to stand."""
        return digest(unspaced("".join(self._original_lines[first - 1 : last])))[:_FINGERPRINT]

    def located(self, line: int, quotes: Iterable[str]) -> list[Evidence]:
        """Return each quote with its own line, for quotes that follow one another from `line` on."""
        flat, starts = self._flat
        position = starts[min(line, len(starts)) - 1]
        found = []
        for quote in quotes:
            wanted = unspaced(quote)
            if (at := flat.find(wanted, position)) >= 0:
                line, position = bisect_right(starts, at), at + len(wanted)
            found.append(Evidence(self.name, line, squeeze(quote)))
        return found

    def says(self, line: int, quote: str) -> bool:
        """Whether `text` has this quote, starting on this line."""
        flat, starts = self._flat
        wanted = unspaced(quote)
        return (
            0 < line < len(starts)
            and flat.find(wanted, starts[line - 1], starts[line] + len(wanted) - 1) >= 0
        )

    def last_line_of(self, line: int, quote: str) -> int:
        """Return the line of the original on which a quote ends that starts on `line`."""
        wanted, seen = unspaced(quote), ""
        for last, text in enumerate(self._original_lines[line - 1 : line + 500], line):
            seen += unspaced(text)
            if wanted in seen:
                return last
        return line

    def verbatim(self, evidence: Evidence) -> Evidence:
        """Return evidence in the original's words: its whole lines, if markup was taken out of the quote.

        That from a session gets its event's origin and time.
        """
        if event := self.event_at(evidence.line, evidence.quote):
            return replace(evidence, origin=event.origin, time=event.time)
        if self.text is self.original:
            return evidence
        flat, starts = self._flat
        wanted = unspaced(evidence.quote)
        last = bisect_right(starts, flat.find(wanted, starts[evidence.line - 1]) + len(wanted) - 1)
        lines = " ".join(self._original_lines[evidence.line - 1 : last])
        return evidence if wanted in unspaced(lines) else replace(evidence, quote=squeeze(lines))

    @cached_property
    def with_markup(self) -> "Source":
        """The source as release 0.1 quoted it."""
        return replace(self, text=self.original)

    @cached_property
    def _original_lines(self) -> list[str]:
        return self.original.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return line_starts(self.text.split("\n"))

    @cached_property
    def _flat(self) -> tuple[str, list[int]]:
        """The text without white space, and where each line starts in that."""
        lines = [unspaced(line) for line in self.text.split("\n")]
        return "".join(lines), [0, *accumulate(map(len, lines))]


def line_starts(lines: Iterable[str]) -> list[int]:
    """Return where each line starts in the text that they make, and last where one more would."""
    return [0, *accumulate(len(line) + 1 for line in lines)]
