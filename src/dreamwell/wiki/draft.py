"""A wiki while it is being built, in memory: what it holds, what a model has written, and what is due."""

import posixpath
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from dreamwell.dream.record import Record
from dreamwell.dream.report import Refused
from dreamwell.notes.note import Note
from dreamwell.notes.paths import slug
from dreamwell.wiki import released
from dreamwell.wiki.budget import budget_for
from dreamwell.wiki.log import LOG, Log, read_log
from dreamwell.wiki.markdown import digest, is_untouched, name_for
from dreamwell.wiki.pages import OPEN, Page, topic_path
from dreamwell.wiki.parsing import read_page
from dreamwell.wiki.source import Source
from dreamwell.wiki.sources import AnySources
from dreamwell.wiki.statements import Citation, Statement

MOST_PAGES = 300
"""Of a large folder, without a model. A map with more is no quicker to read than a search."""
SMALL_FOLDER = 1000
"""Documents. A folder of no more is read whole."""
MOST_READ = 50_000_000

_LAYOUT = 2
"""Raise it to have every wiki laid out anew by its next build."""


class Draft:
    def __init__(
        self,
        sources: AnySources,
        notes: Mapping[str, Note],
        log: Log,
        rejected: Collection[str] = (),
        saved: Sequence[Page] = (),
    ) -> None:
        """`log` has what this build was asked for. `saved` is all that a model wrote in earlier builds."""
        self.sources, self.log, self.saved = sources, log, saved
        self.record = Record(notes, (), lambda id: (), secret_patterns=sources.patterns, documents=self._text)
        self.budget = budget_for(sources.size, log.share)
        self.refused: list[Refused] = []
        self.remarks: list[str] = []
        self.texts = {path: note.text.replace("\r\n", "\n") for path, note in notes.items()}
        self.theirs = {
            path: text for path, text in self.texts.items() if path != LOG and not is_untouched(text)
        }
        """The pages that a person wrote or edited."""
        self.last_log = read_log(self.texts.get(LOG, ""))
        found = [read_page(path, text, self.last_log.sources) for path, text in self.texts.items()]
        self.before = {page.source: self._renamed(page) for page in found if page and page.source}
        """The source pages that the wiki has, by source."""
        self.topics_before = [page for page in found if page and not page.source]
        self.rejected = {*rejected, *self._current(rejected).values()}
        self.read_by_model = set(self._current(log.passed).values())
        """The versions of the sources that a model has read."""
        self.written: dict[str, Page] = {}
        """All that a model wrote of each source, whether or not it fits."""
        for page in (*self.before.values(), *saved):
            if page.source and page.by_model and self.is_current(page):
                self._carry_over(page)
            elif page.source and log.store and log.focus == self.last_log.focus:
                self._carry_over_lines(page)
        self.topics = self._standing_topics()
        """All of a model's topics, the most useful first."""
        self.pages: list[Page] = []
        """The source pages and topics as they are to be, once they have been fitted to the budget."""
        self._paths = {path.casefold() for path in (*self.texts, *(page.path for page in saved))}
        self._path_of = {page.source: page.path for page in (*saved, *self.before.values())}

    def version(self, source: str) -> str:
        """Return a hash of the source and of the focus."""
        return self._version(source, None)

    def is_current(self, page: Page) -> bool:
        return page.source in self.sources.documents and page.version == self.version(page.source)

    def is_held(self, source: str) -> bool:
        """Whether a person has settled this source's page, by editing or by rejecting it."""
        page = self.before.get(source)
        is_edited = page is not None and page.path in self.theirs and self.is_current(page)
        return is_edited or (source in self.sources.documents and self.version(source) in self.rejected)

    def is_held_topic(self, topic: Page) -> bool:
        """Whether a person has settled a model's topic by editing it.

        A store's topics are the only place for what is new, so their next versions wait for review.
        """
        return topic.by_model and topic.path in self.theirs and not self.log.store

    def filed_under(self, topic: Page) -> list[Statement]:
        """Return the sources' statements on a topic's subjects."""
        names = self.sources.documents if self.log.store else sorted(self.written)
        pages = [self.written[name] for name in names if name in self.written]
        subjects = set(topic.subjects)
        return [own for page in pages for own in page.statements if own.heading.casefold() in subjects]

    def without(self, topic: Page, lost: Collection[Statement]) -> Page:
        """Return a topic without some statements. A store's gets back those that they were merged from."""
        statements = [statement for statement in topic.statements if statement not in lost]
        if lost and self.log.store:
            kept = {statement.words for statement in statements}
            filed = [own for own in self.filed_under(topic) if own.words not in kept]
            for merged in lost:
                parts = [own for own in filed if set(own.citations) <= set(merged.citations)]
                statements += [unedited(own, merged.section) for own in parts]
        return replace(topic, statements=tuple(dict.fromkeys(statements)))

    def state(self, pages: Iterable[Page]) -> str:
        """Return a hash of what pages are chosen from, and of those chosen. While it stays, so would they."""
        chosen = sorted((page.path, page.version) for page in pages)
        log = self.log
        asked = (log.sources, log.focus, log.share, log.organised, sorted(self.read_by_model))
        return digest(_LAYOUT, self.sources.hash, asked, chosen)

    @property
    def covered(self) -> int:
        """How many sources are to have a page. Of a store's, how many a model has read."""
        if self.log.store:
            return len(self.read_by_model)
        return sum(bool(page.source) for page in self.pages)

    @property
    def all_written(self) -> list[Page]:
        """All of a model's pages, whether or not they fit."""
        return [*(page for _, page in sorted(self.written.items())), *self.topics]

    @property
    def stale(self) -> list[str]:
        """The sources that have changed since their pages were written."""
        return [
            source
            for source, page in self.before.items()
            if source in self.sources.documents and not self.is_current(page)
        ]

    def matching(self, limit: int) -> list[str]:
        """Return the documents that matter most to the focus. Of a small folder, that is all of them."""
        documents = self.sources.documents
        ranked = self.sources.find(self.log.focus, limit) if self.log.focus else []
        most = len(documents) if len(documents) <= SMALL_FOLDER else max(limit, MOST_PAGES)
        if len(documents) <= most or not self.log.focus:
            ranked += _spread({path: document.size for path, document in documents.items()}, most)
        return list(dict.fromkeys(ranked))

    def read(self, names: Iterable[str], most: int = MOST_READ) -> list[Source]:
        """Return the first of these sources, up to about `most` characters."""
        found = []
        for name in dict.fromkeys(names):
            if most > 0 and (source := self.sources.read(name)):
                found.append(source)
                most -= len(source.text)
        return found

    def blank_page(self, source: Source) -> Page:
        """Return a source's page with no statements, and with what its structure tells of it."""
        if source.name not in self._path_of:
            self._path_of[source.name] = self._free_path(source.name)
        return Page(
            path=self._path_of[source.name],
            title=source.title,
            base=self.sources.base,
            description=source.description,
            version=self.version(source.name),
            source=source.name,
            date=source.date,
            order=source.order,
        )

    def _text(self, name: str) -> str | None:
        source = self.sources.read(name)
        return source.text if source else None

    def _version(self, source: str, share: float | None) -> str:
        return digest(source, self.sources.documents[source].hash, self.log.focus, share)

    def _current(self, versions: Collection[str]) -> dict[str, str]:
        """Return today's name for each version that is a source's as it now is.

        In release 0.1, a version also held the size.
        """
        wanted, found = set(versions), {}
        for source in self.sources.documents if wanted else ():
            for share in {None, self.last_log.share}:
                if (version := self._version(source, share)) in wanted:
                    found[version] = self.version(source)
        return found

    def _renamed(self, page: Page) -> Page:
        """Return the page with today's name for its version, if it is current."""
        if page.source in self.sources.documents and page.version == self._version(
            page.source, self.last_log.share
        ):
            return replace(page, version=self.version(page.source))
        return page

    def _carry_over(self, page: Page) -> None:
        """Take up what a model wrote of a source that has not changed since."""
        if not page.base and (source := self.sources.read(page.source)):
            page = replace(released.carried_over(page, source), order=source.order)
        self.written[page.source] = replace(page, base=self.sources.base)
        self.read_by_model.add(page.version)

    def _carry_over_lines(self, page: Page) -> None:
        """Take up what a model wrote of those lines of a session or a note that have not changed since."""
        if source := self.sources.read(page.source):
            lost = [statement for statement in page.statements if not self._stands(statement)]
            # The other lines that such a statement rests on are read again too.
            again = {f"{cited.line}:{cited.fingerprint}" for own in lost for cited in own.citations}
            marks = {source.mark_of(passage) for passage in source.passages} - again
            self.written[page.source] = replace(
                page,
                statements=tuple(statement for statement in page.statements if statement not in lost),
                read=tuple(mark for mark in page.read if mark in marks),
            )
            if marks.issubset(page.read) and not lost:
                self._carry_over(replace(self.written[page.source], version=self.version(page.source)))

    def _stands(self, statement: Statement) -> bool:
        return all(cited.stands_in(self.sources.read(cited.source)) for cited in statement.citations)

    def _standing_topics(self) -> list[Page]:
        """Return a model's topics for this focus, without the statements whose sources have changed."""
        if self.log.focus != self.last_log.focus:
            return []
        topics = {page.path: page for page in self.saved if not page.source}
        if self.log.store:
            topics = self._joined({topic.title for topic in topics.values()}) | topics
        for page in self.topics_before:
            if page.by_model and page.path not in topics and not page.whole:
                topics[page.path] = page if page.base else released.topic_carried_over(page, self.written)
        standing = []
        for topic in topics.values():
            lost = [statement for statement in topic.statements if not self._stands(statement)]
            version = "" if lost else topic.version
            standing.append(replace(self.without(topic, lost), base=self.sources.base, version=version))
        return standing

    def _joined(self, saved_titles: Collection[str]) -> dict[str, Page]:
        """Return, by path, those topics of a store that only their pages still hold."""
        topics: dict[str, Page] = {}
        for page in self.topics_before:
            if not page.by_model or page.whole in saved_titles or page.path in self.theirs:
                continue
            path = topic_path(page.whole)
            topic = topics.get(path) or replace(page, path=path, title=page.whole, statements=())
            statements = (
                replace(own, section=own.heading, citations=tuple(map(self._in_full, own.citations)))
                for own in page.statements
            )
            topics[path] = replace(topic, statements=(*topic.statements, *statements))
        return topics

    def _in_full(self, cited: Citation) -> Citation:
        """Return a citation that was read from a store's page with what the page leaves out."""
        source = self.sources.read(cited.source)
        if not (source and source.event_at(cited.line)):
            # It will not stand. A note may have changed since, and nothing would show it.
            return cited
        return replace(cited, source=source.name, fingerprint=source.fingerprint(cited.line, cited.line))

    def _free_path(self, source: str) -> str:
        """Return an unused path for a source's page, and reserve it."""
        name, folder = name_for(source), posixpath.basename(posixpath.dirname(source))
        endings = ["", f"-{slug(folder)}"] if folder else [""]
        if folder and name in ("index", "readme"):
            endings.pop(0)
        paths = [f"sources/{name}{ending}.md" for ending in (*endings, f"-{digest(source)[:6]}")]
        path = next((path for path in paths if path.casefold() not in self._paths), paths[-1])
        self._paths.add(path.casefold())
        return path


def unedited(statement: Statement, section: str = "") -> Statement:
    """Return a reader's statement as it stands on a store's topic, by default under its own subject."""
    section = section or statement.heading
    return replace(statement, heading=OPEN if statement.is_open else section, section=section)


def _spread(sizes: Mapping[str, int], limit: int) -> list[str]:
    """Return the largest document of each folder, then the second largest of each, and so on."""
    seen: dict[str, int] = {}
    places = {}
    for path in sorted(sizes, key=lambda path: -sizes[path]):
        folder = path.rpartition("/")[0]
        places[path] = seen[folder] = seen.get(folder, 0) + 1
    return sorted(places, key=places.__getitem__)[:limit]
