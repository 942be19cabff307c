"""What a page is made of: statements, each with its citations, and perhaps with the source's own words."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import quote as percent_encode
from urllib.parse import unquote

from dreamwell.markdown import mask
from dreamwell.text import clip, squeeze
from dreamwell.wiki.catalog import STORE
from dreamwell.wiki.markdown import (
    blockquote,
    encoded,
    fenced,
    inert,
    inert_with_code,
    link_words,
    without_marks,
)
from dreamwell.wiki.source import Passage, Source

KEY = 3.0
"""The worth of a statement that its writer called key. A model's others have 2, and rules' up to 1."""

_LONGEST_SUPPORT = 2000
_LONGEST_LABEL = 28
_REPLACED_BY = "replaced by "
_CITATION = re.compile(
    rf"""(?P<replaces>{_REPLACED_BY})?\[(?:[^\[\]\\]|\\.)*+\]\((?P<target>[^\s()#]++)"""
    r"""#L(?P<first>[1-9]\d{0,8})(?:-L(?P<last>\d{1,9}))?(?: "(?P<fingerprint>\w++)")?\)"""
    r"""(?:, as of (?P<date>[\d-]++))?"""
)
_PLAIN_CITATION = re.compile(
    rf"(?P<replaces>{_REPLACED_BY})?(?P<label>[^;()]+?):(?P<line>\d{{1,9}}), "
    r"(?:as of (?P<date>[\d-]++)|undated)(?:, (?P<speaker>[a-z]++))?"
)


@dataclass(frozen=True, slots=True)
class Citation:
    source: str
    line: int
    last_line: int = 0
    date: str = ""
    """As of when the source says it."""
    fingerprint: str = ""
    replaces: bool = False
    """It is of what took the statement's place."""
    support: str = field(default="", compare=False)
    """The words that it rests on. A page does not hold them, so a citation that was read back has none."""
    label: str = field(default="", compare=False)
    """In a store's wiki, a session's short id or a note's path."""
    speaker: str = ""
    """The origin of a session's event."""

    @property
    def lines(self) -> tuple[str, int, int]:
        return self.source, self.line, self.last_line

    def stands_in(self, source: Source | None) -> bool:
        """Whether the source still has, at these lines, what it had when it was cited."""
        return source is not None and source.fingerprint(self.line, self.last_line) == self.fingerprint

    def support_in(self, source: Source) -> str:
        return self.support or source.lines(self.line, self.last_line)[:_LONGEST_SUPPORT]

    def text(self, page_path: str, base: str) -> str:
        """Return it with its date: as a link from a page to its lines, or in a store's wiki as plain text."""
        opening = _REPLACED_BY if self.replaces else ""
        date = f"as of {self.date}" if self.date else "undated"
        if base.startswith(STORE):
            name = re.sub(
                r"[;()%`*<>\[\]\\]", lambda found: percent_encode(found[0]), self.label or self.source
            )
            return ", ".join(filter(None, [f"{opening}{name}:{self.line}", date, self.speaker]))
        label = f"{link_words(clip(posixpath.basename(self.source), _LONGEST_LABEL))}:{self.line}"
        lines = f"#L{self.line}-L{self.last_line}" if self.last_line > self.line else f"#L{self.line}"
        link = f'[{label}]({source_address(page_path, base, self.source)}{lines} "{self.fingerprint}")'
        return f"{opening}{link}, {date}"


@dataclass(frozen=True, slots=True)
class Quote:
    words: str
    is_code: bool = False
    language: str = ""
    label: str = ""
    """The name of the tab or box that it is in."""

    @property
    def text(self) -> str:
        shown = fenced(self.words, self.language) if self.is_code else blockquote(self.words)
        return f"*{inert(self.label)}:*\n{shown}" if self.label else shown


@dataclass(frozen=True, slots=True)
class Statement:
    citations: tuple[Citation, ...]
    words: str = ""
    """A model's. Without them, it is only a quote."""
    quotes: tuple[Quote, ...] = ()
    """From the first citation's lines on, in order."""
    heading: str = ""
    worth: float = field(default=KEY, compare=False)
    section: str = field(default="", compare=False)
    """Of a store's topic, the one that it goes with if the topic is split, whatever its heading."""
    is_open: bool = False
    """Its source leaves it undone or undecided."""

    @property
    def quoted_lines(self) -> list[str]:
        """Each line of prose that it quotes, and each whole block of code."""
        lines: list[str] = []
        for quote in self.quotes:
            lines += [quote.words] if quote.is_code else quote.words.split("\n")
        return lines

    def text(self, page_path: str, base: str) -> str:
        """Return it as Markdown. A quote that rules chose for its source's own page has only its line."""
        if not (self.citations[0].fingerprint or base.startswith(STORE)):
            opening = f"Line {self.citations[0].line}:"
        else:
            cited = "; ".join(citation.text(page_path, base) for citation in self.citations)
            opening = f"- {inert_with_code(self.words)} ({cited})" if self.words else f"From {cited}:"
        for place, quote in enumerate(self.quotes):
            is_apart = place or (self.words and quote.label)
            opening += ("\n\n" if is_apart else "\n") + quote.text
        return opening


def cite(source: Source, passages: Sequence[Passage], date: str) -> Citation:
    """Return the citation of a run of passages. `date` is the source's, for those without their own."""
    start, end = passages[0].start, passages[-1].end
    first, last = source.line_at(start), source.line_at(end - 1)
    return Citation(
        source=source.name,
        line=first,
        last_line=last,
        date=passages[0].date or date,
        fingerprint=source.fingerprint(first, last),
        support=source.text[start:end][:_LONGEST_SUPPORT],
        label=source.label,
        speaker=passages[0].speaker,
    )


def quotes_of(source: Source, places: Iterable[int]) -> tuple[Quote, ...]:
    """Return the source's passages at these places, with those that read on from another joined to it."""
    quotes: list[Quote] = []
    before = -2
    for place in places:
        passage = source.passages[place]
        reads_on = place == before + 1 and passage.continues and not (passage.is_code or quotes[-1].is_code)
        has_same_label = bool(quotes) and source.passages[before].label == passage.label
        if reads_on and has_same_label:
            quotes[-1] = replace(quotes[-1], words=quotes[-1].words + passage.quote)
        else:
            label = "" if has_same_label else passage.label
            quotes.append(Quote(passage.quote, passage.is_code, passage.language, label))
        before = place
    return tuple(quote if quote.is_code else replace(quote, words=_tidied(quote.words)) for quote in quotes)


def _tidied(words: str) -> str:
    """Return a quote without space around its lines, and with its first line at the margin."""
    lines = words.strip("\n").split("\n")
    indent = len(lines[0]) - len(lines[0].lstrip())
    return without_marks("\n".join((line[:indent].lstrip() + line[indent:]).rstrip() for line in lines))


def source_address(page_path: str, base: str, source: str) -> str:
    """Return the target of a link from a page to a source. `base` leads there from the wiki's folder."""
    way_out = "../" * page_path.count("/") if base.startswith("..") else ""
    return f"{way_out}{encoded(base).replace('%3A', ':')}/{encoded(source)}"


def source_at(page_path: str, base: str, target: str) -> str:
    """Return the source that a link's target names, or nothing if it leads elsewhere."""
    prefix = source_address(page_path, base, "")
    return unquote(target[len(prefix) :].partition("#")[0]) if base and target.startswith(prefix) else ""


def read_citations(line: str, page_path: str, base: str) -> tuple[str, tuple[Citation, ...]]:
    """Return what a line says before its citations, and those citations."""
    if base.startswith(STORE):
        return read_plain_citations(line)
    opening = _CITATION.search(mask(line))
    if not opening:
        return line, ()
    citations = []
    for found in _CITATION.finditer(line, opening.start()):
        citation = Citation(
            source=source_at(page_path, base, found["target"]) or unquote(found["target"]),
            line=int(found["first"]),
            last_line=int(found["last"] or found["first"]),
            date=found["date"] or "",
            fingerprint=found["fingerprint"] or "",
            replaces=bool(found["replaces"]),
        )
        citations.append(citation)
    return squeeze(line[: opening.start()]).removesuffix(" ("), tuple(citations)


def read_plain_citations(line: str) -> tuple[str, tuple[Citation, ...]]:
    """Do what `read_citations` does, in a store's wiki. A source is named as it is cited."""
    words, _, cited = line.rstrip().rpartition(" (")
    citations = []
    for text in cited.removesuffix(")").split("; "):
        found = _PLAIN_CITATION.fullmatch(text)
        if not (words and found):
            return line, ()
        citation = Citation(
            source=unquote(found["label"]),
            line=int(found["line"]),
            last_line=int(found["line"]),
            date=found["date"] or "",
            replaces=bool(found["replaces"]),
            speaker=found["speaker"] or "",
        )
        citations.append(citation)
    return squeeze(words), tuple(citations)
