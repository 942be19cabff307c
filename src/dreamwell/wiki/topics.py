"""Topic pages. Their tables and quotes are derived from the source pages, so no two writers share a page."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from dreamwell.dream.proposal import Evidence
from dreamwell.notes.paths import slug
from dreamwell.search.tokens import STOP_WORDS
from dreamwell.text import squeeze
from dreamwell.wiki.markdown import blockquote, digest, heading_of, inert, link, opened, sealed
from dreamwell.wiki.pages import PagePassage, SourcePage
from dreamwell.wiki.reading import sentences

Cited = tuple[SourcePage, PagePassage]

_TABLE = "## Sources, newest first"
_MOST_TOPICS = 40
_MOST_SOURCES = 25
_QUOTES = 3
_LONGEST_QUOTE = 300
_ALIKE = 0.7


@dataclass(frozen=True)
class TopicPage:
    """A page as it is to be written."""

    path: str
    text: str
    evidence: tuple[Evidence, ...] = ()


@dataclass(frozen=True)
class Topic:
    """A model's topic: the passages that writers filed under any of its subjects."""

    title: str
    subjects: tuple[str, ...]
    prose: str = ""
    version: str = ""
    """Of the passages that the prose was written from. It is shown only while they stand."""

    @property
    def path(self) -> str:
        return topic_path(self.title)

    def cited(self, pages: Sequence[SourcePage]) -> list[Cited]:
        """Return the passages under its subjects, each with its page, newest first."""
        subjects = {subject.casefold() for subject in self.subjects}
        cited = []
        for page in _newest_first(pages):
            cited += [(page, passage) for passage in page.passages if passage.subject.casefold() in subjects]
        return cited

    def page(self, pages: Sequence[SourcePage]) -> TopicPage | None:
        """Return the topic's page, or None if no passage is filed under it any more."""
        cited = self.cited(pages)
        if not cited:
            return None
        cells: dict[str, list[str]] = defaultdict(list)
        for page, passage in cited:
            row = f"| {link(self.path, page.path, page.title)} | {page.date} |"
            cells[row].append(f"{inert(passage.point or passage.subject)} (line {passage.line})")
        table = [
            "| Source | Date | Says |",
            "|---|---|---|",
            *(f"{row} {' '.join(said)} |" for row, said in cells.items()),
        ]
        is_current = self.version == version_of(cited)
        fields = {"subjects": list(self.subjects), "version": self.version if is_current else ""}
        blocks = [f"# {inert(self.title)}", self.prose if is_current else "", _TABLE, "\n".join(table)]
        return TopicPage(self.path, sealed(fields, blocks))


def topic_path(title: str) -> str:
    return f"topics/{slug(title)}.md"


def version_of(cited: Sequence[Cited]) -> str:
    return digest([(page.path, passage.line, squeeze(passage.quote)) for page, passage in cited])


def read_topic(path: str, text: str) -> Topic | None:
    """Return the model's topic that a page holds, or None if it is another kind of page."""
    fields, body = opened(text)
    if not isinstance(fields.get("subjects"), list):
        return None
    prose = body.partition("\n")[2].rpartition(_TABLE)[0].strip()
    return Topic(
        heading_of(path, body), tuple(map(str, fields["subjects"])), prose, fields.get("version", "")
    )


def shared_topics(pages: Sequence[SourcePage], quotable: Collection[str]) -> Iterator[TopicPage]:
    """Yield a page for each name, or part of a title, that several sources share.

    `quotable` are the paths of the pages that it may quote.
    """
    holders: dict[str, dict[str, SourcePage]] = defaultdict(dict)
    spelling: dict[str, str] = {}
    for page in sorted(pages, key=lambda page: page.path):
        for name in (*page.names, *_title_phrases(page.title)):
            holders[slug(name)][page.path] = page
            spelling.setdefault(slug(name), name)
    most = max(3, min(_MOST_SOURCES, 2 * len(pages) // 3))
    shared = [name for name, own in holders.items() if 2 <= len(own) <= most]
    taken: list[set[str]] = []
    for name in sorted(
        shared, key=lambda name: (-len(holders[name]) * min(name.count("-") + 1, 2) ** 2, -len(name), name)
    ):
        own = set(holders[name])
        if len(taken) < min(_MOST_TOPICS, 2 + len(pages) // 3) and all(
            len(own & other) < _ALIKE * len(own | other) for other in taken
        ):
            taken.append(own)
            yield _shared_page(spelling[name], _newest_first(list(holders[name].values())), quotable)


def _title_phrases(title: str) -> Iterator[str]:
    """Yield a title's telling words, and each pair of them that stands together."""
    for run in re.findall(r"[^\W\d_]{3,}+(?:[ -][^\W\d_]{2,}+)*+", title):
        words = [word if word.lower() not in STOP_WORDS else "" for word in run.split()]
        yield from filter(None, words)
        yield from (f"{one} {other}" for one, other in pairwise(words) if one and other)


def _shared_page(name: str, pages: Sequence[SourcePage], quotable: Collection[str]) -> TopicPage:
    """Return the page that lists these sources of a name, under a few quotes that hold it."""
    path = topic_path(name)
    blocks, listed = [], []
    evidence: list[Evidence] = []
    for page in pages:
        title = link(path, page.path, page.title)
        listed.append(f"- {title}, {page.date}" if page.date else f"- {title}")
        if page.path in quotable and len(evidence) < _QUOTES and (found := _mention(name, page)):
            evidence.append(found)
            blocks.append(f"{title}, line {found.line}:\n{blockquote(found.quote)}")
    text = sealed({}, [f"# {inert(name)}", *blocks, _TABLE, "\n".join(listed)])
    return TopicPage(path, text, tuple(evidence))


def _mention(name: str, page: SourcePage) -> Evidence | None:
    """Return the first short sentence that holds the name and opens one of the page's passages."""
    for passage in page.passages:
        # A quote on a page has lost its line breaks, so only its first sentence has a known line.
        for opening in sentences(squeeze(passage.quote))[:1]:
            text = opening.quote.strip()
            if name.lower() in text.lower() and len(text) <= _LONGEST_QUOTE:
                return Evidence(page.source, passage.line, text)
    return None


def _newest_first(pages: Sequence[SourcePage]) -> list[SourcePage]:
    return sorted(sorted(pages, key=lambda page: page.path), key=lambda page: page.date, reverse=True)
