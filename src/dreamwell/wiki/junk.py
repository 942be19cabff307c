"""For `wiki check`: pages that are mostly markup or boilerplate, and topics that name nothing."""

import re
from collections.abc import Collection, Sequence
from functools import cache

from dreamwell.documents.readable import read_markdown
from dreamwell.markdown import outside_code_spans
from dreamwell.search.tokens import terms
from dreamwell.wiki.boilerplate import Boilerplate
from dreamwell.wiki.markdown import heading_of, opened, seal_of
from dreamwell.wiki.quotes import Checked
from dreamwell.wiki.source import Source
from dreamwell.wiki.sources import AnySources

_MOSTLY = 0.5
_RUN = 3
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_]+")
_LINK_TARGET = re.compile(r"(?<=\]\()[^()\n]*+")


class Junk:
    """A page is judged by how a build reads its sources today, whoever wrote it."""

    def __init__(self, sources: AnySources, compared: Collection[Source], *, has_focus: bool) -> None:
        self._sources, self._has_focus = sources, has_focus
        self._boilerplate = Boilerplate(compared)
        self._useful = cache(self._useful_words)

    def markup_in(self, text: str, quotes: Sequence[Checked]) -> str:
        """Return how much of a page is markup or boilerplate, if that is most of it."""
        if not seal_of(text):
            return _own_markup(text)
        # On a model's page, its own words are the most of it.
        if "by" in opened(text)[0]:
            return ""
        total = useless = 0
        for quote in (quote for quote in quotes if quote.source and not quote.problem):
            words = _WORD.findall(quote.quote)
            total += sum(map(len, words))
            useless += _length_not_in(words, self._useful(quote.source))
        if useless <= _MOSTLY * total:
            return ""
        return f"{useless / total:.0%} of what it quotes is markup or boilerplate"

    def meaningless(self, path: str, text: str, named: Sequence[str]) -> str:
        """Return why a topic names nothing, if it does not. `named` are the sources that it links to."""
        fields, body = opened(text)
        title = heading_of(path, body)
        if "focus" in fields and "by" not in fields:
            return ""
        sources = list(filter(None, map(self._sources.read, named or self._sources.find(title, 5))))
        wanted = set(terms(title))
        if not sources or (wanted and any(wanted <= set(terms(source.title)) for source in sources)):
            return ""
        if seal_of(text) and "subjects" not in fields:
            # Release 0.1 made a topic of any capitalised words that two documents had.
            name = re.compile(rf"(?<![\w-]){re.escape(title)}(?![\w-])")
            speaking = sum(bool(name.search(self._prose(source))) for source in sources)
            is_meaningless = speaking < min(2, len(sources))
        else:
            # A person may name a topic in words of its own, but not after what only the markup has.
            is_in_markup = any(title in source.original for source in sources)
            is_read = any(title.casefold() in source.text.casefold() for source in sources)
            is_meaningless = is_in_markup and not is_read and "by" not in fields
        return f"its sources have “{title}” in no title, and hardly in a sentence" if is_meaningless else ""

    def _useless_places(self, source: Source) -> set[int]:
        places = self._boilerplate.margins(source)
        return places if self._has_focus else places | self._boilerplate.repeats(source)

    def _useful_words(self, name: str) -> str:
        """Return the words of a source's useful passages and headings, with a space around each."""
        source = self._sources.read(name)
        if source is None:
            return ""
        useless = self._useless_places(source)
        pieces, heading = [source.title], ""
        for place, passage in enumerate(source.passages):
            if passage.heading != heading:
                heading = passage.heading
                pieces.append(heading)
            if place not in useless:
                pieces.append(passage.quote)
        return f" {' '.join(_WORD.findall(' '.join(pieces)))} "

    def _prose(self, source: Source) -> str:
        useless = self._boilerplate.margins(source)
        prose = [
            own.quote for place, own in enumerate(source.passages) if not own.is_code and place not in useless
        ]
        return " ".join(outside_code_spans("\n".join(prose)))


def _length_not_in(words: Sequence[str], useful: str) -> int:
    """Return the letters of those words that are in no run of a few which the useful text has too."""
    if f" {' '.join(words)} " in useful:
        return 0
    found = set[int]()
    for start in range(max(len(words) - _RUN, 0) + 1):
        if f" {' '.join(words[start : start + _RUN])} " in useful:
            found.update(range(start, start + _RUN))
    return sum(len(word) for place, word in enumerate(words) if place not in found)


def _own_markup(text: str) -> str:
    """Return how much of a page that no build wrote is tags, imports and the like, if that is most of it."""
    body = _LINK_TARGET.sub("", re.sub(r"(?m)^[ \t>]++", "", opened(text)[1]))
    whole = len("".join(_WORD.findall(body)))
    kept = len("".join(_WORD.findall("\n".join(read_markdown(body).lines))))
    return f"{1 - kept / whole:.0%} of it is markup" if kept < (1 - _MOSTLY) * whole else ""
