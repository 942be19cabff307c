"""What `forget` takes from the pages of a store's wiki: the statements that rest on what goes.

A model retells, so to look for the very words is not enough. Whatever sums those statements up goes with
them: their page's description, a heading that is left empty, and the lines that link to the page.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import accumulate

from dreamwell.dream.forgetting.erasers import Eraser
from dreamwell.notes.erasure import FORGOTTEN, Content
from dreamwell.notes.links import find_links, linked_path
from dreamwell.notes.paths import free_path
from dreamwell.search.tokens import terms
from dreamwell.spans import Span
from dreamwell.wiki.markdown import opened, seal_of
from dreamwell.wiki.pages import ALSO_CALLED, SEE_ALSO
from dreamwell.wiki.statements import Citation, read_plain_citations

_RETOLD = 0.5
"""A line with this share of a text's words may tell it in other words."""

Doomed = Callable[[str, Sequence[Citation]], bool]
"""Whether a statement goes, given its words and its citations."""


class PageEraser:
    """Erases from a wiki what another eraser does from the store that it maps, and what rests on that."""

    def __init__(self, inner: Eraser, store_id: str, contents: Sequence[Content]) -> None:
        """`contents` are all versions of the wiki's pages."""
        self._inner, self._store_id = inner, store_id
        self.texts = inner.texts
        self._wanted = [words for text in self.texts if (words := set(terms(text)))]
        self.touched = {own.path for own in contents if True in verdicts(own.text, self.dooms)}
        """The pages that lose a statement, now or in their history."""
        surviving = {own.path for own in contents if False in verdicts(own.text, self.dooms)}
        taken = {own.path.casefold() for own in contents}
        self.names: dict[str, str] = {}
        """New paths for the topics of which nothing is left, since their names came of what goes."""
        for path in sorted(own for own in self.touched - surviving if own.startswith("topics/")):
            self.names[path] = free_path("topics/forgotten", taken)
            taken.add(self.names[path])

    def dooms(self, words: str, citations: Sequence[Citation]) -> bool:
        """Whether a statement goes whole. One that has a named text word for word only loses that."""
        if not any(self._inner.touches(cited.source, cited.line) for cited in citations):
            return False
        return not self.texts or (self._retells(words) and not self._inner.find(words))

    def find(self, text: str) -> list[Span]:
        if text in self.names:
            return [Span(0, len(text), self.names[text])]
        return [*self._inner.find(text), *lines_to_go(text, self.dooms, self.touched)]

    def is_reflowed_in(self, text: str) -> bool:
        if not self._inner.events_in(self._store_id):
            return False
        return self._inner.is_reflowed_in(text) or any(map(self._retells, text.split("\n")))

    def events_in(self, store: str) -> Mapping[str, int]:
        """Those of the store that the wiki maps, since they are what its builds have read."""
        return self._inner.events_in(self._store_id)

    def removes(self, session: str) -> bool:
        return self._inner.removes(session)

    def touches(self, cited: str, line: int) -> bool:
        return self._inner.touches(cited, line)

    def spoils(self, quote: str, session: str | None, line: int | None) -> bool:
        return self._inner.spoils(quote, session, line)

    def _retells(self, line: str) -> bool:
        own = set(terms(line)) if self._wanted else set()
        return any(len(wanted & own) > _RETOLD * len(wanted) for wanted in self._wanted)


def verdicts(text: str, dooms: Doomed) -> list[bool | None]:
    """Return for each line of a page whether it is a statement that goes, or None if it is no statement."""
    found: list[bool | None] = []
    for line in text.split("\n"):
        words, citations = read_plain_citations(line) if line.startswith("- ") else ("", ())
        found.append(dooms(words, citations) if citations else None)
    return found


def lines_to_go(text: str, dooms: Doomed, touched: Collection[str]) -> Iterator[Span]:
    """Yield the lines of a page that go. `touched` are the paths of the pages that lose statements."""
    lines, goes = text.split("\n"), verdicts(text, dooms)
    fields = opened(text.replace("\r\n", "\n"))[0]
    going = {place for place, verdict in enumerate(goes) if verdict}
    if going and "topic" in fields:
        going.update(_summaries(lines, goes))
    if seal_of(text) and touched:
        going.update(
            place for place, line in enumerate(lines) if goes[place] is None and _lists(line, touched)
        )
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    for place in sorted(going):
        kept = f"# {FORGOTTEN}\n" if lines[place].startswith("# ") else ""
        yield Span(starts[place], min(starts[place + 1], len(text)), kept)


def _summaries(lines: Sequence[str], goes: Sequence[bool | None]) -> Iterator[int]:
    """Yield the places of a page's description and other names, and of the headings with nothing left."""
    is_emptied = False not in goes
    title = next((place for place, line in enumerate(lines) if line.startswith("# ")), len(lines))
    for place, line in enumerate(lines):
        if line.startswith("## "):
            end = next((at for at in range(place + 1, len(lines)) if lines[at].startswith("## ")), len(lines))
            if True in goes[place:end] and False not in goes[place:end]:
                yield place
        elif place == title or line.startswith("topic: "):
            if is_emptied:
                yield place
        elif line.startswith(ALSO_CALLED) or (place == title + 2 and not line.startswith("- ")):
            yield place


def _lists(line: str, paths: Collection[str]) -> bool:
    """Whether it is an entry of the index, or of a list of pages, that leads to one of these."""
    if not re.match(rf"- |{SEE_ALSO}", line) or "](" not in line:
        return False
    origins = ("topics/page.md", "index.md")
    return any(linked_path(link, origin) in paths for link in find_links(line) for origin in origins)
