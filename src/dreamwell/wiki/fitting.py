"""Choosing a draft's pages: from what a model wrote and what rules extract, as much as the budget holds."""

from collections.abc import Sequence
from dataclasses import replace

from dreamwell.redaction import find_secrets
from dreamwell.search.tokens import terms
from dreamwell.text import clip, count, squeeze
from dreamwell.wiki import candidates, saved
from dreamwell.wiki.arranging import arranged
from dreamwell.wiki.boilerplate import Boilerplate
from dreamwell.wiki.budget import Candidate, fit
from dreamwell.wiki.claim_topics import claim_topics
from dreamwell.wiki.describing import description_of
from dreamwell.wiki.draft import MOST_READ, Draft
from dreamwell.wiki.extraction import Worths, rank_passages
from dreamwell.wiki.layout import size_with
from dreamwell.wiki.markdown import size_of
from dreamwell.wiki.pages import Page
from dreamwell.wiki.source import Source
from dreamwell.wiki.statements import Citation
from dreamwell.wiki.store_sources import StoreSources
from dreamwell.wiki.topics import focus_topic, named_topics

_FILLED = 0.925
"""Of the budget. The rest is for topics by rules, and lets a page change without taking from the others."""
_FULL = 0.96
_FOCUS_PAGE = 7_000
_MAKING_ROOM = "--size makes room, and asks the model nothing."


def is_settled(draft: Draft) -> bool:
    """Whether nothing has changed since the last build, so that the pages stay as they are."""
    if draft.log.store:
        return False
    return (
        draft.state(_pages_before(draft)) == draft.log.state and size_of(draft.texts.values()) <= draft.budget
    )


def keep_pages(draft: Draft) -> None:
    draft.pages = _pages_before(draft)


def choose_pages(draft: Draft, for_rules: Sequence[str]) -> None:
    """Set the draft's pages. Rules read the sources in `for_rules`, unless a model has read them.

    A page whose source has not changed stays as it is, unless the size has changed or its room is needed.
    """
    draft.log = replace(draft.log, saved=saved.name_of(draft.all_written))
    if isinstance(draft.sources, StoreSources):
        _choose_topics(draft, draft.sources)
        return
    held = [page for page in draft.before.values() if draft.is_held(page.source)]
    held += [page for page in draft.topics_before if draft.is_held_topic(page)]
    ranked = _ranked(draft, for_rules)
    by_rules = _topics_by_rules(draft, ranked)
    offered = _candidates(draft, ranked)
    wanted = min(_FILLED * draft.budget + size_of(page.text for page in by_rules), _FULL * draft.budget)
    best = _fitted(draft, offered, [*held, *by_rules], int(wanted))
    unchanged = _unchanged(draft)
    steady = list(({page.path: page for page in best} | unchanged).values())
    if unchanged and size_with(draft, steady) <= draft.budget:
        draft.pages = steady
    else:
        draft.pages = best
        if unchanged and not any(page.by_model for page in best):
            draft.remarks.append("Older pages gave up their weakest passages, to keep the budget.")
    draft.remarks += _left_out(draft)


def _choose_topics(draft: Draft, sources: StoreSources) -> None:
    """Set a store's pages: a model's topics, or if it has written none, the notes' claims."""
    topics = [_relabelled(topic, sources) for topic in draft.topics if topic.statements]
    topics = topics or claim_topics(sources)
    offered = candidates.of_store(topics)
    draft.pages = _fitted(draft, offered, [], int(_FULL * draft.budget))
    kept = sum(len(page.statements) for page in draft.pages if page.path.startswith("topics/"))
    if lacking := sum(len(topic.statements) for topic in topics) - kept:
        draft.remarks.append(f"{count(lacking, 'statement')} did not fit. {_MAKING_ROOM}")


def _relabelled(topic: Page, sources: StoreSources) -> Page:
    """Return a topic with today's short ids, which a new session may have made longer."""

    def relabelled(citation: Citation) -> Citation:
        source = sources.read(citation.source)
        return replace(citation, label=source.label) if source else citation

    statements = (replace(own, citations=tuple(map(relabelled, own.citations))) for own in topic.statements)
    return replace(topic, statements=tuple(statements))


def _pages_before(draft: Draft) -> list[Page]:
    return [*draft.before.values(), *draft.topics_before]


def _unchanged(draft: Draft) -> dict[str, Page]:
    """Return, by path, the source pages that there is no reason to write again."""
    if draft.log.share != draft.last_log.share:
        return {}
    return {
        page.path: page
        for page in draft.before.values()
        if draft.is_current(page)
        and page.base == draft.sources.base
        and page.by_model == (page.version in draft.read_by_model)
    }


def _ranked(draft: Draft, names: Sequence[str]) -> list[tuple[Source, Worths]]:
    """Return the sources that are left to rules, each with what its passages are worth."""
    names = [name for name in names if draft.version(name) not in draft.read_by_model]
    sources = draft.read(names)
    if sum(len(source.text) for source in sources) >= MOST_READ and len(sources) < len(set(names)):
        draft.remarks.append(f"Read only the {len(sources):,} documents that matter most, for their size.")
    # Of documents with one name, the one nearest the top gets the plain path.
    sources.sort(key=lambda source: (source.name.count("/"), source.name))
    # What repeats is judged among the sources that a model has read as well.
    boilerplate = Boilerplate(sources and [*sources, *draft.read(draft.written)])
    worths = rank_passages(sources, draft.log.focus, boilerplate)
    described = [replace(source, description=description_of(source, boilerplate)) for source in sources]
    return [(source, _without_secrets(draft, source, worths[source.name])) for source in described]


def _without_secrets(draft: Draft, source: Source, worths: Worths) -> Worths:
    """Drop the passages in which joining lines lays a secret bare, or the gate would refuse the page."""
    patterns = draft.sources.patterns
    quotes = {place: source.passages[place].quote for place in candidates.with_leads(source, worths)}
    if not find_secrets(squeeze(" ".join(quotes.values())), patterns):
        return worths
    unsafe = {place for place, quote in quotes.items() if find_secrets(squeeze(quote), patterns)}
    return {
        place: worth
        for place, worth in worths.items()
        if unsafe.isdisjoint(candidates.with_leads(source, [place]))
    }


def _topics_by_rules(draft: Draft, ranked: Sequence[tuple[Source, Worths]]) -> list[Page]:
    """Return the topics that rules can make, unless a model has made some."""
    if draft.topics:
        return []
    ranked = [pair for pair in ranked if draft.version(pair[0].name) not in draft.rejected]
    base, focus, budget = draft.sources.base, draft.log.focus, draft.budget
    if not terms(focus):
        return named_topics(ranked, base, room=budget // 20)
    room = min(_FOCUS_PAGE, max(budget // 25, min(budget // 4, _FOCUS_PAGE // 2)))
    topic = focus_topic(ranked, focus, base, room)
    return [topic] if topic else []


def _candidates(draft: Draft, ranked: Sequence[tuple[Source, Worths]]) -> list[Candidate]:
    offered = candidates.topic_candidates([topic for topic in draft.topics if topic.path not in draft.theirs])
    own = draft.read(name for name in sorted(draft.written) if not draft.is_held(name))
    offered += candidates.written([(draft.written[source.name], source) for source in own], draft.log.focus)
    for source, worths in ranked:
        if worths and not draft.is_held(source.name):
            blank = draft.blank_page(source)
            offered.append(candidates.extracted(blank, source, worths, has_focus=bool(draft.log.focus)))
    return offered


def _fitted(draft: Draft, offered: Sequence[Candidate], fixed: list[Page], wanted: int) -> list[Page]:
    """Return the fixed pages and the best of those offered, in a wiki of at most `wanted` bytes."""
    # What links and the index take is known only once the pages are, so a first choice may be too large.
    room, step = wanted - size_with(draft, fixed), 1
    while room > 0:
        pages = [*fixed, *fit(offered, room)]
        if draft.log.store:
            pages = arranged(pages)
        excess = size_with(draft, pages) - wanted
        if excess <= 0:
            return pages
        room, step = room - excess - step, 2 * step + wanted // 1000
    return fixed


def _left_out(draft: Draft) -> list[str]:
    """Return a remark on what a model wrote that is not on the pages, if anything."""
    kept = {page.path: len(page.statements) for page in draft.pages}
    lacking = sum(max(len(page.statements) - kept.get(page.path, 0), 0) for page in draft.all_written)
    if not lacking:
        return []
    topics = [topic.title for topic in draft.topics if topic.statements and topic.path not in kept]
    among = f", among them those on {clip(', '.join(topics), 200)}" if topics else ""
    return [f"{count(lacking, 'statement')} did not fit{among}. {_MAKING_ROOM}"]
