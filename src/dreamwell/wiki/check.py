"""`wiki check`: how any folder of Markdown stands against its sources. It changes neither."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from dreamwell.database.connection import Database
from dreamwell.documents.files import reason, walk
from dreamwell.documents.text import document_text
from dreamwell.errors import BadInput
from dreamwell.notes.folder import MARKDOWN
from dreamwell.notes.links import find_links, resolve
from dreamwell.progress import Progress, Skipped, silent
from dreamwell.text import unspaced
from dreamwell.wiki.budget import SHORT_DOCUMENT, budget_for
from dreamwell.wiki.catalog import mapped_store
from dreamwell.wiki.coverage import sources_of
from dreamwell.wiki.draft import SMALL_FOLDER
from dreamwell.wiki.junk import Junk
from dreamwell.wiki.log import LOG, Log, read_log
from dreamwell.wiki.markdown import opened, seal_of
from dreamwell.wiki.mending import dead_links
from dreamwell.wiki.quotes import Checked, Quotes, named_source
from dreamwell.wiki.sources import AnySources, WikiSources
from dreamwell.wiki.store_sources import StoreSources

_ENTRANCES = ("index.md", "readme.md", "home.md", "memory.md")
_COPY = 0.7
_RUN = 6


@dataclass(frozen=True)
class Fault:
    path: str
    line: int
    detail: str


@dataclass(frozen=True)
class WikiCheck:
    pages: int
    size: int
    documents: int
    source_size: int
    budget: int
    quotes: int
    copies: tuple[Fault, ...]
    dead_links: tuple[Fault, ...]
    orphans: tuple[Fault, ...]
    stale_quotes: tuple[Fault, ...]
    markup: tuple[Fault, ...]
    meaningless_topics: tuple[Fault, ...]
    skipped: tuple[Skipped, ...]

    @property
    def is_sound(self) -> bool:
        faults = (self.copies, self.dead_links, self.orphans, self.stale_quotes)
        return self.size <= self.budget and not any((*faults, self.markup, self.meaningless_topics))


def check_wiki(
    database: Database, folder: Path, source_folder: Path | None = None, progress: Progress = silent
) -> WikiCheck:
    """Look for each kind of fault that `WikiCheck` lists. Raises `BadInput` without pages or sources."""
    folder = folder.resolve()
    skipped: list[Skipped] = []
    pages, size = _read(database, folder, skipped)
    log = read_log(pages.get(LOG, ""))
    sources = _open_sources(database, folder, log, source_folder, progress)
    quotes = Quotes(sources, folder, pages)
    found, copies = dict[str, list[Checked]](), list[Fault]()
    for done, (path, text) in enumerate(pages.items()):
        progress("Checking pages", done, len(pages))
        found[path] = quotes.of(path)
        copies += _copied(path, text, sources)
    stale = [Fault(path, own.line, own.problem) for path in found for own in found[path] if own.problem]
    # Junk comes of markup, which rules take from no session.
    markup, meaningless = ([], []) if log.store else _junk(sources, pages, quotes, found)
    dead = [
        Fault(path, link.line, link.target)
        for path, text in pages.items()
        for link in dead_links(path, text, pages, folder, log.sources)
    ]
    return WikiCheck(
        pages=len(pages),
        size=size,
        documents=len(sources.documents),
        source_size=sources.size,
        budget=budget_for(sources.size, log.share),
        quotes=sum(map(len, found.values())),
        copies=tuple(copies),
        dead_links=tuple(dead),
        orphans=tuple(Fault(path, 1, "no link leads here") for path in _orphans(pages)),
        stale_quotes=tuple(stale),
        markup=tuple(markup),
        meaningless_topics=tuple(meaningless),
        skipped=(*skipped, *sources.skipped),
    )


def _open_sources(
    database: Database, wiki: Path, log: Log, given: Path | None, progress: Progress
) -> AnySources:
    if log.store and given:
        raise BadInput(f"{wiki} maps a store, so it takes no --sources")
    if log.store:
        return StoreSources(database, mapped_store(database, wiki, log.store), progress=progress)
    beside = wiki / log.sources if log.sources and (wiki / log.sources).is_dir() else None
    folder = given or beside or sources_of(database, wiki)
    if folder is None:
        raise BadInput(f"{wiki} does not say where its sources are; give them with --sources")
    return WikiSources(database, folder, wiki, progress)


def _junk(
    sources: AnySources, pages: Mapping[str, str], quotes: Quotes, found: Mapping[str, list[Checked]]
) -> tuple[list[Fault], list[Fault]]:
    """Return the pages that are mostly markup or boilerplate, and the topics that name nothing."""
    quoted = dict.fromkeys(own.source for checked in found.values() for own in checked)
    names = sources.documents if len(sources.documents) <= SMALL_FOLDER else quoted
    has_focus = bool(read_log(pages.get(LOG, "")).focus)
    junk = Junk(sources, list(filter(None, map(sources.read, names))), has_focus=has_focus)
    markup, meaningless = [], []
    for path, text in pages.items():
        if fault := junk.markup_in(text, found[path]):
            markup.append(Fault(path, 1, fault))
        if path.startswith("topics/") and (
            fault := junk.meaningless(path, text, quotes.linked_sources(path))
        ):
            meaningless.append(Fault(path, 1, fault))
    return markup, meaningless


def _read(database: Database, folder: Path, skipped: list[Skipped]) -> tuple[dict[str, str], int]:
    pages, total = {}, 0
    for path, size, _ in sorted(walk(folder, database.home, skipped)):
        try:
            if path.lower().endswith(MARKDOWN):
                data = (folder / path).read_bytes()
                pages[path] = document_text("page.md", data, folder)
                # A checkout with other line ends is the same wiki.
                total += size - data.count(b"\r\n")
        except (OSError, BadInput) as error:
            skipped.append(Skipped(path, reason(error)))
    if not pages:
        raise BadInput(f"there is no Markdown page in {folder}")
    return pages, total


def _orphans(pages: Mapping[str, str]) -> list[str]:
    """Return the pages that the index does not lead to, or with no index, that no page links to."""
    targets = {
        path: {resolve(link, path, pages) for link in find_links(text)} - {path}
        for path, text in pages.items()
    }
    pending = [path for path in pages if path.lower() in _ENTRANCES]
    reached = set(pending) or {target for own in targets.values() for target in own if target}
    while pending:
        new = [target for target in targets[pending.pop()] if target and target not in reached]
        reached.update(new)
        pending += new
    return [path for path in pages if path not in reached and len(pages) > 1]


def _copied(path: str, text: str, sources: AnySources) -> Iterator[Fault]:
    """Yield a fault if a page holds most of a document, and more of it than a short one has in all."""
    fields, body = opened(text)
    if seal_of(text) and "source" not in fields:
        return
    runs = _runs(body)
    named = named_source(text, sources)
    candidates = [named] if named else sources.find(body[:5000], 3)
    for source in candidates:
        found = sources.read(source)
        whole = found.original if found else ""
        own = _runs(whole) if len(whole) < 5 * len(body) else set()
        share = len(own & runs) / len(own) if own else 0
        # A page may quote so much of any document, beside its title and a description taken from it.
        if share > _COPY and share * len(unspaced(whole)) > 1.5 * SHORT_DOCUMENT:
            yield Fault(path, 1, f"holds {share:.0%} of {source}")
            return


def _runs(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"[\u3040-\u9fff]|[^\W_]+", text.lower())
    return set(zip(*(words[shift:] for shift in range(_RUN)), strict=False))
