"""`forget` in wikis: their pages, their history, and what a model wrote for them.

A wiki is a store, so the plan that erases from any store does most of it. Here that plan gets an eraser
that knows statements, keeps seals whole, and saves again what is left of the model's work.
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from dreamwell.atomic import replace_file
from dreamwell.database.connection import Database
from dreamwell.dream.forgetting import Receipt, forget_store
from dreamwell.dream.forgetting.erasers import Eraser, SessionEraser, TextEraser
from dreamwell.dream.forgetting.plan import ErasurePlan, StorePlan, plan_store, read_holdings
from dreamwell.notes.catalog import Store
from dreamwell.notes.erasure import FORGOTTEN, Rewrite, read_contents
from dreamwell.spans import find_copies, splice
from dreamwell.text import squeeze
from dreamwell.wiki.catalog import STORE, wikis_of
from dreamwell.wiki.coverage import wiki_stores
from dreamwell.wiki.erasers import PageEraser, lines_to_go
from dreamwell.wiki.log import LOG, log_in
from dreamwell.wiki.markdown import inert, inert_with_code, is_untouched, resealed
from dreamwell.wiki.pages import Page, topic_path
from dreamwell.wiki.saved import save_pages, saved_pages
from dreamwell.wiki.statements import Citation, Statement
from dreamwell.wiki.store_sources import StoreSources

_GONE = Citation("", 0)
"""A statement with this citation does not stand, so the next build takes it off its topic."""


@dataclass(frozen=True)
class Reached:
    """A store's wiki that an erasure changes."""

    wiki: Store
    mapped: Store
    eraser: PageEraser
    saved_name: str
    saved: Sequence[Page]
    """What a model wrote, as it was before."""


def with_wikis(database: Database, plan: ErasurePlan) -> tuple[ErasurePlan, list[Reached]]:
    """Return a plan that also reaches the wikis of its stores, and the wikis to `salvage` afterwards."""
    parts = {part.store.id: part for part in plan.stores}
    pads, reached = dict(plan.scratchpads), []
    for part in plan.stores:
        if not (plan.texts or part.removed_sessions):
            continue
        for wiki in wikis_of(database, part.store.id):
            held = read_holdings(database, wiki)
            eraser = PageEraser(_eraser_for(database, plan, part), part.store.id, held.contents)
            parts[wiki.id] = _of_pages(plan_store(database, held, eraser), eraser)
            pads.setdefault(wiki.id, [])
            name = log_in(wiki.folder).saved if wiki.folder else ""
            if parts[wiki.id].receipt.has_matches:
                reached.append(Reached(wiki, part.store, eraser, name, saved_pages(database, wiki.id, name)))
    for id in wiki_stores(database).intersection(parts):
        rewrite = parts[id].rewrite
        parts[id] = replace(parts[id], rewrite=replace(rewrite, words=partial(_keeping_seal, rewrite.words)))
    return replace(plan, stores=tuple(parts.values()), scratchpads=pads), reached


def salvage(database: Database, reached: Reached) -> None:
    """After an erasure, save what is left of a model's work, so that it is not paid for again."""
    if not reached.saved:
        return
    sources = StoreSources(database, reached.mapped)
    read = [
        _source_page(page, reached.eraser, sources)
        for page in reached.saved
        if page.source in sources.documents
    ]
    subjects = {statement.heading.casefold() for page in read for statement in page.statements}
    topics = [_topic(page, reached.eraser, sources, subjects) for page in reached.saved if not page.source]
    kept = [topic for topic in topics if topic.subjects or any(own.words for own in topic.statements)]
    save_pages(database, reached.wiki.id, [*read, *kept], name=reached.saved_name)


def forget_wikis(database: Database, store: Store, *, preview: bool) -> dict[str, Receipt]:
    """Erase a store's wikis, and return their receipts by id. What a person wrote on their pages stays."""
    receipts = {}
    for wiki in wikis_of(database, store.id):
        if not preview:
            _remove_pages(database, wiki, store)
        receipts[wiki.id] = forget_store(database, wiki, preview=preview, drop=True)
    return receipts


def _eraser_for(database: Database, plan: ErasurePlan, part: StorePlan) -> Eraser:
    if not plan.texts:
        return SessionEraser(database, {part.store.id: part.removed_sessions})
    # A page has a text on one line, and with its markup escaped.
    forms = [form(text) for text in plan.texts for form in (str, squeeze, inert, inert_with_code)]
    return TextEraser(database, [part.store.id], dict.fromkeys(forms))


def _of_pages(part: StorePlan, eraser: PageEraser) -> StorePlan:
    """Return a wiki's plan without the sessions, which are not its own, and with emptied topics renamed."""
    notes = tuple(sorted({eraser.names.get(path, path) for path in part.receipt.notes}))
    return replace(
        part,
        rewrite=replace(part.rewrite, names={**part.rewrite.names, **eraser.names}),
        removed_sessions=(),
        receipt=replace(part.receipt, sessions=0, events=0, claims=(), notes=notes),
    )


def _keeping_seal(words: Callable[[str], str], text: str) -> str:
    """Return a page as an erasure leaves it. That is no person's edit, so a later build may replace it."""
    erased = words(text)
    return resealed(erased) if erased != text and is_untouched(text.replace("\r\n", "\n")) else erased


def _source_page(page: Page, eraser: PageEraser, sources: StoreSources) -> Page:
    """Return what is left of a session's or a note's statements. What was read counts as read still."""
    statements = (_cleaned(own, eraser, sources) for own in page.statements)
    marks = {int(mark.partition(":")[0]): mark for mark in page.read}
    if source := sources.read(page.source):
        for passage in source.passages:
            line = source.line_at(passage.start)
            if line in marks and eraser.touches(page.source, line):
                marks[line] = source.mark_of(passage)
    return replace(
        page,
        title=_without(page.title, eraser),
        statements=tuple(statement for statement in statements if statement.words),
        read=tuple(marks.values()),
    )


def _topic(page: Page, eraser: PageEraser, sources: StoreSources, subjects: Collection[str]) -> Page:
    statements = tuple(_cleaned(own, eraser, sources) for own in page.statements)
    if not all(statement.words for statement in statements):
        page = replace(page, description="", aliases=())
    title = _without(page.title, eraser)
    own_subjects = (_without(subject, eraser, any_case=True) for subject in page.subjects)
    return replace(
        page,
        path=page.path if title == page.title else topic_path(title),
        title=title,
        description=_without(page.description, eraser),
        aliases=tuple(_without(alias, eraser) for alias in page.aliases),
        subjects=tuple(subject for subject in own_subjects if subject in subjects),
        statements=statements,
    )


def _cleaned(statement: Statement, eraser: PageEraser, sources: StoreSources) -> Statement:
    """Return a statement without what is erased. Of one that goes whole, only other citations are left."""
    citations = []
    for cited in statement.citations:
        source = sources.read(cited.source)
        if source and eraser.touches(cited.source, cited.line):
            citations.append(
                replace(cited, support="", fingerprint=source.fingerprint(cited.line, cited.last_line))
            )
        elif source:
            citations.append(replace(cited, support="") if eraser.find(cited.support) else cited)
    if len(citations) < len(statement.citations) or eraser.dooms(statement.words, statement.citations):
        return Statement((*citations, _GONE))
    return replace(
        statement,
        citations=tuple(citations),
        words=_without(statement.words, eraser),
        heading=_without(statement.heading, eraser),
        section=_without(statement.section, eraser),
    )


def _without(words: str, eraser: PageEraser, *, any_case: bool = False) -> str:
    folded = [text.casefold() for text in eraser.texts] if any_case else []
    return splice(words, [*eraser.find(words), *find_copies(words, folded, FORGOTTEN)])


def _remove_pages(database: Database, wiki: Store, mapped: Store) -> None:
    """Remove the pages that builds wrote, and every statement from the others."""
    if wiki.folder is None or log_in(wiki.folder).sources not in ("", STORE + mapped.id):
        return
    pages = [content for content in read_contents(database, wiki)[0] if content.place == "current"]
    ours = {page.path for page in pages if is_untouched(page.text.replace("\r\n", "\n"))}
    paths = {page.path for page in pages if page.path != LOG}
    rewrite = Rewrite(lambda text: splice(text, lines_to_go(text, lambda words, citations: True, paths)))
    # The log goes last, since it tells whose pages these are.
    for page in sorted(pages, key=lambda page: page.path == LOG):
        file = wiki.folder / page.path
        if page.path in ours:
            file.unlink(missing_ok=True)
        elif rewrite.changes(page.data):
            replace_file(file, rewrite.applied_to(page.data), mode=file.stat().st_mode)
    for folder in ("topics", "contents"):
        with suppress(OSError):
            (wiki.folder / folder).rmdir()
