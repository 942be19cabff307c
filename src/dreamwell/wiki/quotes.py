"""For `wiki check`: whether what a page quotes and cites is still in its sources."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from dreamwell.dream.prose.literals import literals, missing
from dreamwell.markdown import code_spans
from dreamwell.notes.blocks import parse_blocks, walk
from dreamwell.notes.links import find_links, resolve
from dreamwell.search.tokens import terms
from dreamwell.text import clip, unspaced
from dreamwell.wiki.conversation import day_of
from dreamwell.wiki.log import LOG, read_log
from dreamwell.wiki.markdown import is_untouched, opened, quoted, seal_of
from dreamwell.wiki.pages import Page
from dreamwell.wiki.parsing import read_statements
from dreamwell.wiki.released import is_released
from dreamwell.wiki.source import Source
from dreamwell.wiki.sources import AnySources
from dreamwell.wiki.statements import Citation, Statement, read_citations
from dreamwell.wiki.store_sources import StoreSources

_LINE = re.compile(r"(?i)(?:\blines? |\S:|#L)(\d{1,9})\b")
_GAP = re.compile(r"\[?(?:…|\.\.\.)\]?")


@dataclass(frozen=True)
class Checked:
    """A quote or a statement, as it stands against its source."""

    line: int
    quote: str
    source: str
    problem: str = ""


def named_source(text: str, sources: AnySources) -> str:
    """Return the document that a page names as its source. Other people's pages may name anything."""
    source = str(opened(text)[0].get("source", ""))
    return source if seal_of(text) or source in sources.documents else ""


class Quotes:
    """A blockquote is looked for in the document that is named beside it or atop its page, or else in any."""

    def __init__(self, sources: AnySources, folder: Path, pages: Mapping[str, str]) -> None:
        self._sources, self._folder, self._pages = sources, folder, pages
        self._base = read_log(pages.get(LOG, "")).sources
        self._flat = cache(self._flat_texts)

    def of(self, path: str) -> list[Checked]:
        """Return each of a page's statements and further blockquotes."""
        text = self._pages[path]
        page = Page(path, "", self._base, source=named_source(text, self._sources))
        has_statements = isinstance(self._sources, StoreSources) or (
            seal_of(text) and not is_released(page, text)
        )
        statements = read_statements(page, text) if has_statements else []
        found = [self._statement(line, statement, text) for line, statement in statements]
        # Their quotes have been checked with them.
        own = {unspaced(quote.words) for _, statement in statements for quote in statement.quotes}
        found += self._blockquotes(path, page.source, own)
        return sorted(found, key=lambda checked: checked.line)

    def linked_sources(self, path: str) -> list[str]:
        """Return the documents that a page links to or names."""
        lines = self._pages[path].split("\n")
        return list(dict.fromkeys(source for line in lines for source in self._named(path, line)))

    def _statement(self, line: int, statement: Statement, text: str) -> Checked:
        quotes = [quote.words for quote in statement.quotes]
        problem = self._citation_problem(statement, is_edited=not is_untouched(text))
        if problem:
            problem += f": “{clip(statement.words or ' '.join(quotes), 70)}”"
        return Checked(line, " ".join(quotes), statement.citations[0].source, problem)

    def _citation_problem(self, statement: Statement, *, is_edited: bool) -> str:
        """Return why a statement's sources no longer bear it out, or nothing."""
        sources = []
        for citation in statement.citations:
            source = self._sources.read(citation.source)
            if source is None:
                return f"{citation.source} is gone"
            sources.append(source)
        if isinstance(self._sources, StoreSources):
            return _record_problem(statement, sources)
        if problem := self._quote_problem(statement, sources[0]):
            return problem
        for citation, source in zip(statement.citations, sources, strict=True):
            if citation.fingerprint and not citation.stands_in(source):
                return f"{source.name} has changed at line {citation.line}"
        if not is_edited:
            return ""
        known = [f"{source.name} {source.title}\n{source.original}" for source in sources]
        absent = missing(literals(statement.words), [*known, *(cited.date for cited in statement.citations)])
        return f"`{absent[0]}` is not in {sources[0].name}" if absent else ""

    def _quote_problem(self, statement: Statement, source: Source) -> str:
        lines, first = statement.quoted_lines, statement.citations[0].line
        if any(unspaced(words) not in self._flat(source.name)[0] for words in lines):
            return f"not in {source.name}"
        if lines and not source.says(first, lines[0]):
            return f"no longer at line {first} of {source.name}"
        return ""

    def _blockquotes(self, path: str, own: str, done: set[str]) -> Iterator[Checked]:
        text = self._pages[path]
        lines = text.split("\n")
        for block in (block for block in walk(parse_blocks(text)) if block.type == "blockquote"):
            body = [
                quoted(line[line.find(">") :] if ">" in line else line)
                for line in lines[block.start - 1 : block.end]
            ]
            if unspaced("".join(body)) in done:
                continue
            credit = [body.pop()] if len(body) > 1 and body[-1].startswith(("—", "--", "–")) else []
            quote = " ".join(body).strip()
            if not quote or quote.startswith("[!"):
                continue
            above = lines[block.start - 2] if block.start > 1 else ""
            # Only a page of our own is known to have its citations above its quotes.
            near = [above] if seal_of(text) else [*credit, *lines[block.end : block.end + 2], above]
            named = [source for line in near for source in self._named(path, line)]
            if own:
                named.append(own)
            source, problem = self._holder(quote, named)
            label = re.sub(r"\]\([^()]*+\)", "", above).rpartition("]")[2]
            if not problem and named and seal_of(text) and (line := _LINE.search(label)):
                problem = self._moved(quote, named[0], int(line[1]))
            yield Checked(block.start, quote, source, problem and f"{problem}: “{clip(quote, 70)}”")

    def _holder(self, quote: str, named: list[str]) -> tuple[str, str]:
        """Return the document that has a quote, or else why none has."""
        whole = unspaced(quote)
        pieces = _GAP.split(whole.strip('"“”'))
        for source in named or self._sources.find(quote, 10):
            if any(whole in flat or all(piece in flat for piece in pieces) for flat in self._flat(source)):
                return source, ""
        if named and named[0] not in self._sources.documents:
            return "", f"{named[0]} is gone"
        return "", f"not in {named[0]}" if named else "in no source"

    def _moved(self, quote: str, name: str, line: int) -> str:
        source = self._sources.read(name)
        if source and (source.says(line, quote) or source.with_markup.says(line, quote)):
            return ""
        return f"no longer at line {line} of {name}"

    def _flat_texts(self, name: str) -> tuple[str, ...]:
        """Return a document without white space: as it reads, and with its markup."""
        source = self._sources.read(name)
        return tuple(map(unspaced, dict.fromkeys([source.text, source.original]))) if source else ("",)

    def _named(self, path: str, line: str) -> Iterator[str]:
        """Yield the documents that a line of a page links to or names."""
        documents = self._sources.documents
        if isinstance(self._sources, StoreSources):
            yield from (citation.source for citation in read_citations(line, path, self._base)[1])
            return
        for link in find_links(line):
            if (page := resolve(link, path, self._pages)) and (
                source := opened(self._pages[page])[0].get("source")
            ):
                yield str(source)
            file = self._folder / posixpath.dirname(path) / unquote(link.target.partition("#")[0])
            file = Path(os.path.normpath(file))
            if file.is_relative_to(self._sources.corpus.folder) and not page:
                yield file.relative_to(self._sources.corpus.folder).as_posix()
        for word in (*code_spans(line), *line.split()):
            if (name := re.sub(r":\d++$", "", word.strip("(),.;"))) in documents:
                yield name


def _record_problem(statement: Statement, sources: Sequence[Source]) -> str:
    """Return why a store's sessions and notes do not bear a statement out, or nothing."""
    cited = []
    for citation, source in zip(statement.citations, sources, strict=True):
        if problem := _event_problem(citation, source):
            return problem
        cited.append(_said_at(source, citation.line))
        if not cited[-1]:
            return f"{citation.source} has no claim at line {citation.line}"
    own = set(terms(statement.words))
    if own and own.isdisjoint(terms(" ".join(cited))):
        return f"not at line {statement.citations[0].line} of {statement.citations[0].source}"
    known = [f"{source.title}\n{source.original}" for source in sources]
    absent = missing(literals(statement.words), [*known, *(own.date for own in statement.citations)])
    return f"`{absent[0]}` is not in {statement.citations[0].source}" if absent else ""


def _event_problem(citation: Citation, source: Source) -> str:
    """Return how the event that is cited differs from its citation, or nothing. A note has no events."""
    if not (source.events or citation.speaker):
        return ""
    place = f"{citation.source}:{citation.line}"
    events = [event for event in source.events if event.line == citation.line]
    events = [event for event in events if citation.speaker in ("", event.origin)]
    if not events:
        return f"{place} is nothing that {'the ' + citation.speaker if citation.speaker else 'anyone'} said"
    days = [day_of(event.time, event.utc_offset) for event in events]
    return "" if citation.date in days else f"{place} is of {days[0] or 'no known date'}"


def _said_at(source: Source, line: int) -> str:
    """Return the words of the events on a line, or of the claim that starts there."""
    if source.events:
        return source.lines(line, line)
    return " ".join(own.quote for own in source.passages if source.line_at(own.start) == line)
