"""The wiki that a choice of pages makes: their links, the index, the log, and its size."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from dreamwell.wiki.draft import Draft
from dreamwell.wiki.index import INDEX, index_pages
from dreamwell.wiki.log import LOG, Log
from dreamwell.wiki.markdown import size_of
from dreamwell.wiki.pages import DISPUTED, REPLACED, Page
from dreamwell.wiki.topic_index import topic_index

_MOST_LINKS = 6


def texts_of(draft: Draft, pages: Sequence[Page]) -> dict[str, str]:
    """Return these pages as they are to be written. One that a person has settled stays as it is."""
    if draft.log.store:
        return {page.path: page.text for page in pages}
    texts = {}
    for page in _linked(pages):
        is_held = draft.is_held(page.source) if page.source else draft.is_held_topic(page)
        texts[page.path] = draft.texts[page.path] if is_held else page.text
    return texts


def index_of(draft: Draft, pages: Sequence[Page], texts: Mapping[str, str]) -> dict[str, str]:
    """Return the index and the folders' lists, for a wiki of these pages and any further `texts`."""
    listed = {INDEX, LOG, *(page.path for page in pages)}
    others = {path: text for path, text in texts.items() if path not in listed}
    if draft.log.store:
        return topic_index(draft.sources.name, draft.log.focus, pages, others)
    return index_pages(draft.sources.name, draft.log.focus, pages, others, draft.sources.folder_order)


def log_of(draft: Draft, pages: Sequence[Page]) -> Log:
    """Return the log of a wiki with these pages."""
    if draft.log.store:
        return draft.log
    passed = draft.read_by_model - {page.version for page in pages if page.source}
    return replace(draft.log, state=draft.state(pages), passed=tuple(sorted(passed)))


def size_with(draft: Draft, pages: Sequence[Page]) -> int:
    """Return the bytes of the whole wiki with these pages."""
    texts = texts_of(draft, pages) | draft.theirs
    log = log_of(draft, pages).text(len(pages))
    return size_of([*(index_of(draft, pages, texts) | texts).values(), log])


def _linked(pages: Sequence[Page]) -> list[Page]:
    """Return the pages with links from each topic to its sources' pages, and back to a model's topics."""
    by_source = {page.source: page for page in pages if page.source}
    citing: dict[str, list[Page]] = defaultdict(list)
    linked = []
    for topic in sorted((page for page in pages if not page.source), key=lambda page: page.path):
        own = [by_source[name] for name, _ in Counter(topic.cited).most_common() if name in by_source]
        namesakes = [page for page in by_source.values() if page.title == topic.title and page not in own]
        linked.append(replace(topic, see_also=_links([*namesakes, *own])))
        if topic.by_model:
            for page in own:
                citing[page.source].append(topic)
    for name, page in sorted(by_source.items()):
        revising = [topic for topic in citing[name] if _revises(topic, name)]
        others = [topic for topic in citing[name] if topic not in revising]
        linked.append(replace(page, see_also=_links(others), revised_on=_links(revising)))
    return linked


def _links(pages: Sequence[Page]) -> tuple[tuple[str, str], ...]:
    return tuple((page.path, page.title) for page in pages[:_MOST_LINKS])


def _revises(topic: Page, source: str) -> bool:
    """Whether a topic says that something in this source is replaced or disputed."""
    return any(
        citation.source == source and not citation.replaces
        for statement in topic.statements
        if statement.heading in (DISPUTED, REPLACED)
        for citation in statement.citations
    )
