"""What each page offers to the budget, and at what worth.

| Worth | Parts |
|---|---|
| 4 to 5 | The topics that answer the focus |
| 3 to 3.9 | Statements on source pages that their writers called key |
| Just under 3 | Other topics |
| 2 to 2.9 | A model's other statements |
| Up to 1 | Passages that rules chose |
"""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from itertools import islice

from dreamwell.text import squeeze, unspaced
from dreamwell.wiki.budget import MOST_OF_A_DOCUMENT, SHORT_DOCUMENT, Candidate, Part
from dreamwell.wiki.describing import as_description
from dreamwell.wiki.extraction import Worths, relevance
from dreamwell.wiki.markdown import size_of
from dreamwell.wiki.pages import Page
from dreamwell.wiki.source import Source
from dreamwell.wiki.statements import KEY, Citation, Statement, cite, quotes_of

_OPENING = 12
_LABEL = len("Line 100:\n> \n\n")
_FENCE = len("```\n\n```")
_HEADING = len("## \n\n")


def extracted(blank: Page, source: Source, worths: Worths, *, has_focus: bool) -> Candidate:
    """Return a source's page by rules.

    Its best passages rank above their bare worth, so that a source which is brief on a subject is not
    crowded out by one that goes on about it.
    """
    # A sentence that describes the page is not quoted below it as well.
    rest = {
        place: worth
        for place, worth in worths.items()
        if place >= _OPENING or as_description(source.passages[place].quote) != blank.description
    }
    worths = rest or worths
    lift = max(worths.values()) ** 0.5
    parts = {}
    for place in with_leads(source, worths):
        passage = source.passages[place]
        size = len(passage.quote.encode()) + _LABEL + (_FENCE if passage.is_code else 0)
        # A heading is paid for by the passages that do not read on from another.
        if passage.heading and not passage.continues:
            size += len(passage.heading) + _HEADING
        # With a focus, the sentences around a match already share in its worth.
        needs = passage.lead if has_focus else _needed_by(source, place, worths)
        parts[place] = Part(worths.get(place, 0) / lift, size, len(unspaced(passage.quote)), needs)

    def page_with(places: list[int]) -> Page:
        return replace(blank, statements=tuple(quoting(source, places, is_on_own_page=True)))

    return Candidate(blank, parts, page_with, _most_quoted(source))


def _needed_by(source: Source, place: int, worths: Container[int]) -> int | None:
    """Return the passage's lead, or in a paragraph, the sentence before, which its "it" may refer to."""
    passage = source.passages[place]
    is_later_sentence = passage.continues and not passage.is_code and not passage.quote.startswith("\n")
    if source.has_structure and is_later_sentence and place in worths and place - 1 in worths:
        return place - 1
    return passage.lead


def with_leads(source: Source, places: Iterable[int], worths: Container[int] = ()) -> list[int]:
    """Return these places and those of the passages that they need, in order."""
    found = set()
    for first in places:
        place: int | None = first
        while place is not None and place not in found:
            found.add(place)
            place = _needed_by(source, place, worths)
    return sorted(found)


def quoting(source: Source, places: Sequence[int], *, is_on_own_page: bool) -> list[Statement]:
    """Return a statement that only quotes for each run of these passages."""
    runs: list[list[int]] = []
    for place in places:
        if runs and runs[-1][-1] == place - 1 and _follows_on(source, place):
            runs[-1].append(place)
        else:
            runs.append([place])
    statements = []
    for run in runs:
        passages = [source.passages[place] for place in run]
        if is_on_own_page:
            citation, heading = Citation(source.name, source.line_at(passages[0].start)), passages[0].heading
        else:
            citation, heading = (
                cite(source, passages, source.date if source.is_date_stated else ""),
                source.title,
            )
        *quotes, last = quotes_of(source, run)
        if _breaks_off(source, run[-1]) and not last.label:
            last = replace(last, label="In part")
        statements.append(Statement((citation,), quotes=(*quotes, last), heading=heading))
    return statements


def _follows_on(source: Source, place: int) -> bool:
    """Whether a passage can stand under the same line number as the one before it."""
    before, passage = source.passages[place - 1 : place + 1]
    return passage.continues or (passage.heading, passage.label) == (before.heading, before.label)


def _breaks_off(source: Source, last: int) -> bool:
    """Whether a list or a table goes on after this passage, so that a quote might be taken for all of it."""
    following = source.passages[last + 1 : last + 2]
    return any(after.continues and after.quote.startswith("\n") and not after.is_code for after in following)


def written(pages: Sequence[tuple[Page, Source]], focus: str) -> list[Candidate]:
    """Return a model's source pages. Statements that it ranked alike are ranked by the focus."""
    texts = [_all_words(statement) for page, _ in pages for statement in page.statements]
    scores = iter(relevance(texts, focus))
    candidates = []
    for page, source in pages:
        own = zip(page.statements, islice(scores, len(page.statements)), strict=True)
        worths = [int(statement.worth) + 0.9 * score for statement, score in own]
        candidates.append(replace(_by_statement(page, worths), most_quoted=_most_quoted(source)))
    return candidates


def topic_candidates(topics: Sequence[Page]) -> list[Candidate]:
    """Return a model's topics. Each is whole before the next has anything, and keeps its first statements."""
    candidates = []
    for rank, topic in enumerate(topics):
        share = 1 / (2 + rank)
        worth = KEY + 1 + share if topic.answers_focus else KEY - 0.1 + share / 10
        # A statement's own worth, at most `KEY`, only orders it within its page.
        candidates.append(_by_statement(topic, [worth + own.worth / 1e6 for own in topic.statements]))
    return candidates


def of_store(topics: Sequence[Page]) -> list[Candidate]:
    """Return a store's topics. They share the room, those on the focus and the key statements first."""
    return [
        _by_statement(topic, [own.worth + (KEY if topic.answers_focus else 0) for own in topic.statements])
        for topic in topics
    ]


def _by_statement(page: Page, worths: Sequence[float]) -> Candidate:
    """Return a page whose parts are each statement's words, and then its quotes, which it can do without."""
    parts: dict[int, Part] = {}
    for place, (statement, worth) in enumerate(zip(page.statements, worths, strict=True)):
        whole = size_of([page.text_of(statement)]) + 2
        if not place or statement.heading != page.statements[place - 1].heading:
            whole += len(statement.heading) + _HEADING
        copied = sum(len(unspaced(quote.words)) for quote in statement.quotes)
        if statement.words and statement.quotes:
            quotes = size_of(quote.text for quote in statement.quotes)
            parts[2 * place] = Part(worth, whole - quotes)
            parts[2 * place + 1] = Part(worth, quotes, copied, needs=2 * place)
        else:
            parts[2 * place] = Part(worth, whole, copied)

    def page_with(numbers: list[int]) -> Page:
        kept = []
        for place, statement in enumerate(page.statements):
            lost_quotes = 2 * place + 1 in parts and 2 * place + 1 not in numbers
            if 2 * place in numbers:
                kept.append(replace(statement, quotes=()) if lost_quotes else statement)
        return replace(page, statements=tuple(kept))

    return Candidate(replace(page, statements=()), parts, page_with)


def _all_words(statement: Statement) -> str:
    return squeeze(
        " ".join([statement.heading, statement.words, *(quote.words for quote in statement.quotes)])
    )


def _most_quoted(source: Source) -> float:
    return max(SHORT_DOCUMENT, MOST_OF_A_DOCUMENT * len(unspaced(source.original)))
