"""One writer for each source. It cites passages by number, so a quote cannot be mistyped.

Short sources share a task. No prompt depends on the wiki's size.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import msgspec

from dreamwell.dream.report import Refused
from dreamwell.redaction import find_secrets
from dreamwell.search.tokens import terms
from dreamwell.tasks.asker import Asker
from dreamwell.tasks.task import Task
from dreamwell.text import clip, squeeze
from dreamwell.wiki.boilerplate import Boilerplate
from dreamwell.wiki.dates import dates_in
from dreamwell.wiki.draft import MOST_PAGES, Draft
from dreamwell.wiki.extraction import relevance
from dreamwell.wiki.pages import Page
from dreamwell.wiki.prompting import batches, make_task
from dreamwell.wiki.source import Passage, Source
from dreamwell.wiki.statements import KEY, Citation, Statement, cite, quotes_of
from dreamwell.wiki.verifying import checked, checked_aliases, is_borne_out

PART = 70_000
"""Characters of a document in one task."""
STORE_PART = 80_000

_MOST_PARTS = 12
_SHOWN_OF_CODE = 1500
_COMPARED = 10_000_000
"""Characters of other sources that are read to tell what is boilerplate."""
_CHARACTERS_A_STATEMENT = 400
_MOST_STATEMENTS = 60
_CONVERSATION_A_STATEMENT = 800
_NOTE_A_STATEMENT = 150
_SESSIONS_A_TASK = 40
_MOST_EVENTS = 3


class WrittenStatement(msgspec.Struct):
    first: int
    last: int
    subject: str
    text: str
    key: bool = False
    quote: bool = False
    open: bool = False


class WrittenPage(msgspec.Struct, kw_only=True):
    document: int
    title: str = ""
    aliases: list[str] = []
    description: str = ""
    date: str = ""
    statements: list[WrittenStatement]


class WriterAnswer(msgspec.Struct):
    pages: list[WrittenPage]


@dataclass(frozen=True)
class _Part:
    """A source, or as much of a long one as a task holds."""

    source: Source
    places: list[int]
    shown: str


def write_pages(draft: Draft, asker: Asker, sources: Sequence[Source], part: int) -> dict[str, Page]:
    """Return a page, perhaps without statements, for each source that was answered in full."""
    groups = (_groups_of_store if draft.log.store else _groups_of_folder)(draft, sources, part)
    answers: dict[str, list[tuple[_Part, WrittenPage]]] = {source.name: [] for source in sources}
    unanswered = set()
    for group, answer in zip(groups, asker.ask_all([_task(draft, group) for group in groups]), strict=True):
        for own, page in zip(group, _pages_in(answer, len(group)), strict=True):
            if page:
                answers[own.source.name].append((own, page))
                continue
            unanswered.add(own.source.name)
            if answer:
                draft.remarks.append(f"The model's answer left out {own.source.name}.")
    return {
        source.name: _page(draft, source, answers[source.name])
        for source in sources
        if source.name not in unanswered
    }


def _groups_of_folder(draft: Draft, sources: Sequence[Source], part: int) -> list[list[_Part]]:
    """Return what each task shows: the documents without their boilerplate."""
    compared = draft.read([*(source.name for source in sources), *draft.matching(MOST_PAGES)], _COMPARED)
    boilerplate = Boilerplate(compared)
    parts = []
    for source in sorted(sources, key=lambda source: source.name):
        # A line that many share may still be what dates them.
        margins = {at for at in boilerplate.margins(source) if not dates_in(source.passages[at].quote)}
        places = [place for place in range(len(source.passages)) if place not in margins]
        parts += _parts(draft, source, places, boilerplate.repeats(source), part)
    return batches(parts, [len(part.shown) for part in parts], part)


def _groups_of_store(draft: Draft, sources: Sequence[Source], part: int) -> list[list[_Part]]:
    """Return what each task shows: the lines that no model has read, in order and in full tasks."""
    parts = []
    for source in sources:
        read = set(draft.written[source.name].read if source.name in draft.written else ())
        places = [at for at, passage in enumerate(source.passages) if source.mark_of(passage) not in read]
        parts += _parts(draft, source, places, set(), int(0.85 * part))
    # The instructions and each document's fence take room as well.
    sizes = [len(own.shown) + 100 for own in parts]
    return batches(parts, sizes, part - min(4000, part // 10), most=_SESSIONS_A_TASK, share=1)


def _pages_in(answer: WriterAnswer | None, count: int) -> list[WrittenPage | None]:
    """Return the answer for each of a task's documents. No page at all is an answer too: nothing matters."""
    if answer is None:
        return [None] * count
    if not answer.pages:
        return [WrittenPage(document=number, statements=[]) for number in range(1, count + 1)]
    if count == 1:
        return [answer.pages[0]]
    by_number = {page.document: page for page in answer.pages}
    return [by_number.get(number) for number in range(1, count + 1)]


def _task(draft: Draft, parts: Sequence[_Part]) -> Task[WriterAnswer]:
    sections = {}
    for number, part in enumerate(parts, 1):
        most = min(_MOST_STATEMENTS, 4 + len(part.shown) // _CHARACTERS_A_STATEMENT)
        if draft.log.store:
            most = 3 + len(part.shown) // (
                _CONVERSATION_A_STATEMENT if part.source.events else _NOTE_A_STATEMENT
            )
        sections[
            f"document {number}: {part.source.label or part.source.name}, room for {most} statements"
        ] = part.shown
    task = make_task("writer", draft.log, sections, WriterAnswer)
    return replace(task, output_tokens=max(task.output_tokens, len(task.prompt) // 12))


def _parts(draft: Draft, source: Source, places: list[int], repeats: set[int], size: int) -> list[_Part]:
    """Split the passages into even parts. A very long source keeps its first and most relevant."""
    lengths = [_shown_length(source.passages[place]) for place in places]
    even = sum(lengths) / (sum(lengths) // size + 1)
    runs, start, filled = [], 0, 0
    for end, length in enumerate(lengths, 1):
        filled += length
        if filled >= even or end == len(lengths):
            runs.append(places[start:end])
            start, filled = end, 0
    most = _MOST_PARTS * PART // size
    if len(runs) > most and not draft.log.store:
        draft.remarks.append(f"{source.name} is very long: the model read {most} of its {len(runs)} parts.")
        scores = relevance([passage.quote for passage in source.passages], draft.log.focus)
        runs = [
            runs[0],
            *sorted(sorted(runs[1:], key=lambda run: -max(scores[at] for at in run))[: most - 1]),
        ]
    return [_Part(source, run, "\n".join(_numbered(source, run, repeats))) for run in runs]


def _shown_length(passage: Passage) -> int:
    return min(len(passage.quote), _SHOWN_OF_CODE) + (30 if passage.speaker else 10)


def _numbered(source: Source, places: Sequence[int], repeats: set[int]) -> Iterator[str]:
    """Yield the lines that a writer is shown: passages numbered as in the whole source, under headings."""
    yield f"# {source.title}" + (f": {source.description}" if source.description else "")
    context = ("", "", "")
    for place in places:
        passage = source.passages[place]
        own = (passage.heading, passage.label or passage.speaker, passage.date)
        if own != context and any(own):
            yield f"## {' | '.join(filter(None, own))}"
        context = own
        number = f"{place + 1}{'*' if place in repeats else ''}|"
        if passage.is_code:
            rest = "…" if len(passage.quote) > _SHOWN_OF_CODE else ""
            yield f"{number} code:\n    " + passage.quote[:_SHOWN_OF_CODE].replace("\n", "\n    ") + rest
        else:
            yield f"{number} " + passage.quote.strip().replace("\n", "\n    ")


def _page(draft: Draft, source: Source, answers: Sequence[tuple[_Part, WrittenPage]]) -> Page:
    """Return the page that the writers' answers describe, with its statements grouped by subject."""
    blank = replace(draft.blank_page(source), by_model=True)
    pages = [page for _, page in answers]
    date = source.date if source.is_date_stated else _date_given(source, pages)
    by_subject: dict[str, list[Statement]] = {"": []}
    for part, page in answers:
        for written in page.statements:
            if statement := _statement(draft, part, written, date):
                group = by_subject.setdefault(statement.heading.casefold(), [])
                group.append(replace(statement, heading=group[0].heading) if group else statement)
    statements = dict.fromkeys(statement for group in by_subject.values() for statement in group)
    if draft.log.store:
        earlier = draft.written.get(source.name, blank)
        in_order = sorted((*earlier.statements, *statements), key=lambda own: own.citations[0].line)
        marks = dict.fromkeys([*earlier.read, *map(source.mark_of, source.passages)])
        return replace(blank, statements=tuple(dict.fromkeys(in_order)), read=tuple(marks))
    if not statements:
        return blank
    title = checked(draft, clip(next((page.title for page in pages if page.title), ""), 100), [source])
    title = title.replace("`", "") or blank.title
    description = clip(next((page.description for page in pages if page.description), ""), 200)
    return replace(
        blank,
        title=title,
        aliases=checked_aliases(draft, [name for page in pages for name in page.aliases], title, [source]),
        description=checked(draft, description, [source]) or blank.description,
        date=date,
        statements=tuple(statements),
    )


def _date_given(source: Source, pages: Sequence[WrittenPage]) -> str:
    """Return the first date that a writer gave as the source's own, if the source spells that date out."""
    given = [page.date for page in pages if page.date]
    known = dates_in(f"{source.name} {source.text}") if given else []
    return next((date for date in given if date in known), "")


def _statement(draft: Draft, part: _Part, written: WrittenStatement, date: str) -> Statement | None:
    """Return a writer's statement. If its words are refused, the passages that it cites stand for them."""
    source, run = part.source, range(written.first - 1, written.last)
    if not part.places[0] <= run.start < run.stop <= part.places[-1] + 1:
        reason = f"{source.name} was not shown with passages {written.first}-{written.last}"
        draft.refused.append(Refused(clip(written.text, 120), reason))
        return None
    passages = source.passages[run.start : run.stop]
    quoted = squeeze(" ".join(passage.quote for passage in passages))
    if secrets := find_secrets(quoted, draft.sources.patterns):
        where = f"{source.name}:{source.line_at(passages[0].start)}"
        draft.refused.append(Refused(where, f"its text holds a secret ({secrets[0]})"))
        return None
    if draft.log.store:
        return _statement_of_store(draft, source, passages, written)
    citation = cite(source, passages, date)
    around = " ".join(f"{passage.heading} {passage.label}" for passage in passages)
    words = clip(written.text, 500)
    if not is_borne_out(draft, words, f"{source.title} {citation.date} {around} {quoted}", [source]):
        words = ""
    return Statement(
        citations=(citation,),
        words=words,
        quotes=quotes_of(source, run) if written.quote or not words else (),
        heading=checked(draft, clip(written.subject, 60), [source]),
        worth=KEY if written.key else KEY - 1,
    )


def _statement_of_store(
    draft: Draft, source: Source, passages: Sequence[Passage], written: WrittenStatement
) -> Statement | None:
    """Return a statement about a session or a note, or None if its words are refused."""
    words = clip(written.text, 500)
    citations = _events_cited(source, passages, words)
    # A citation opens a whole event or claim.
    whole = source.lines(source.line_at(passages[0].start), source.line_at(passages[-1].end - 1))
    if not (
        words and is_borne_out(draft, words, f"{citations[0].date} {passages[0].heading} {whole}", [source])
    ):
        return None
    return Statement(
        citations=citations,
        words=words,
        heading=checked(draft, clip(written.subject, 60), [source]),
        worth=KEY if written.key else KEY - 1,
        is_open=written.open,
    )


def _events_cited(source: Source, passages: Sequence[Passage], words: str) -> tuple[Citation, ...]:
    """Return a citation of each event or claim in a run. Of many, those that share most with the words."""
    runs = groupby(passages, key=lambda passage: (source.line_at(passage.start), passage.speaker))
    citations = [cite(source, list(run), source.date) for _, run in runs]
    own = set(terms(words))
    shared = {citation: len(own.intersection(terms(citation.support))) for citation in citations}
    best = sorted(shared, key=lambda citation: -shared[citation])[:_MOST_EVENTS]
    return tuple(
        citation for citation in shared if citation in best and (shared[citation] or citation == best[0])
    )
