"""`wiki check`: how any folder of Markdown stands against its sources. It changes neither."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from dreamwell.database.connection import Database
from dreamwell.documents.files import reason, walk
from dreamwell.documents.text import document_text
from dreamwell.dream.gate.evidence import look_up
from dreamwell.dream.proposal import Evidence
from dreamwell.dream.record import Record
from dreamwell.errors import BadInput
from dreamwell.markdown import code_spans
from dreamwell.notes.blocks import parse_blocks
from dreamwell.notes.blocks import walk as walk_blocks
from dreamwell.notes.folder import MARKDOWN
from dreamwell.notes.links import find_links, resolve
from dreamwell.progress import Progress, Skipped, silent
from dreamwell.text import clip, unspaced
from dreamwell.wiki.budget import SHORT_DOCUMENT, budget_for
from dreamwell.wiki.coverage import sources_of
from dreamwell.wiki.log import LOG, read_log
from dreamwell.wiki.markdown import opened, quoted, seal_of
from dreamwell.wiki.mending import dead_links
from dreamwell.wiki.sources import WikiSources

_ENTRANCES = ("index.md", "readme.md", "home.md", "memory.md")
_COPY = 0.7
_RUN = 6
_LINE = re.compile(r"(?i)(?:\blines? |\S:|#L)(\d{1,9})\b")
_GAP = re.compile(r"\[?(?:…|\.\.\.)\]?")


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
    skipped: tuple[Skipped, ...]

    @property
    def is_sound(self) -> bool:
        return self.size <= self.budget and not (
            self.copies or self.dead_links or self.orphans or self.stale_quotes
        )


def check_wiki(
    database: Database, folder: Path, source_folder: Path | None = None, progress: Progress = silent
) -> WikiCheck:
    """Look for copies, dead links, orphans and stale quotes. Raises `BadInput` without pages or sources."""
    folder = folder.resolve()
    skipped: list[Skipped] = []
    pages, size = _read(database, folder, skipped)
    log = read_log(pages.get(LOG, ""))
    beside = folder / log.sources if log.sources and (folder / log.sources).is_dir() else None
    source_folder = source_folder or beside or sources_of(database, folder)
    if source_folder is None:
        raise BadInput(f"{folder} does not say where its sources are; give them with --sources")
    sources = WikiSources(database, source_folder, folder, progress)
    quotes = _Quotes(sources, folder, pages)
    stale, copies, total = list[Fault](), list[Fault](), 0
    for done, (path, text) in enumerate(pages.items()):
        progress("Checking pages", done, len(pages))
        found = list(quotes.faults(path))
        total += len(found)
        stale += filter(None, found)
        copies += _copied(path, text, sources)
    dead = [
        Fault(path, link.line, link.target)
        for path, text in pages.items()
        for link in dead_links(path, text, pages, folder)
    ]
    return WikiCheck(
        pages=len(pages),
        size=size,
        documents=len(sources.documents),
        source_size=sources.size,
        budget=budget_for(sources.size, log.share),
        quotes=total,
        copies=tuple(copies),
        dead_links=tuple(dead),
        orphans=tuple(Fault(path, 1, "no link leads here") for path in _orphans(pages)),
        stale_quotes=tuple(stale),
        skipped=(*skipped, *sources.skipped),
    )


def _read(database: Database, folder: Path, skipped: list[Skipped]) -> tuple[dict[str, str], int]:
    pages, total = {}, 0
    for path, size, _ in sorted(walk(folder, database.home, skipped)):
        try:
            if path.lower().endswith(MARKDOWN):
                pages[path] = document_text("page.md", (folder / path).read_bytes(), folder)
                total += size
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


def _copied(path: str, text: str, sources: WikiSources) -> Iterator[Fault]:
    """Yield a fault if a page holds most of a document, and more of it than a short one has in all."""
    fields, body = opened(text)
    if seal_of(text) and "source" not in fields:
        return
    runs = _runs(body)
    named = _source_of(text, sources)
    candidates = [named] if named else sources.find(body[:5000], 3)
    for source in candidates:
        whole = sources.text(source) or ""
        own = _runs(whole) if len(whole) < 5 * len(body) else set()
        share = len(own & runs) / len(own) if own else 0
        if share > _COPY and share * len(unspaced(whole)) > 1.2 * SHORT_DOCUMENT:
            yield Fault(path, 1, f"holds {share:.0%} of {source}")
            return


def _source_of(text: str, sources: WikiSources) -> str:
    """Return the document that a page names as its source. Other people's pages may name anything."""
    source = str(opened(text)[0].get("source", ""))
    return source if seal_of(text) or source in sources.documents else ""


def _runs(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"[\u3040-\u9fff]|[^\W_]+", text.lower())
    return set(zip(*(words[shift:] for shift in range(_RUN)), strict=False))


class _Quotes:
    """A blockquote is looked for in the document that is named beside it or atop its page, or else in any."""

    def __init__(self, sources: WikiSources, folder: Path, pages: Mapping[str, str]) -> None:
        self._sources, self._folder, self._pages = sources, folder, pages
        self._record = Record({}, (), lambda id: (), documents=sources.text)
        self._flat = cache(lambda source: unspaced(sources.text(source) or ""))

    def faults(self, path: str) -> Iterator[Fault | None]:
        """Yield a fault, or None, for each quote of the page."""
        text = self._pages[path]
        lines, own = text.split("\n"), _source_of(text, self._sources)
        cited: dict[Evidence, list[int]] = {}
        for block in (block for block in walk_blocks(parse_blocks(text)) if block.type == "blockquote"):
            body = [
                quoted(line[line.find(">") :] if ">" in line else line)
                for line in lines[block.start - 1 : block.end]
            ]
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
            line = (
                _LINE.search(re.sub(r"\]\([^()]*+\)", "", above).rpartition("]")[2])
                if seal_of(text)
                else None
            )
            if problem := self._absent(quote, named):
                yield Fault(path, block.start, f"{problem}: “{clip(quote, 70)}”")
            elif line and named:
                cited.setdefault(Evidence(named[0], int(line[1]), quote), []).append(block.start)
            else:
                yield None
        for evidence, found in look_up(self._record, cited).items():
            moved = f"no longer at line {evidence.line} of {evidence.session}: “{clip(evidence.quote, 70)}”"
            yield from (Fault(path, at, moved) if isinstance(found, str) else None for at in cited[evidence])

    def _absent(self, quote: str, named: list[str]) -> str:
        """Return why a quote is not where it should be, or nothing if it is there."""
        whole = unspaced(quote)
        pieces = _GAP.split(whole.strip('"“”'))
        for source in named or self._sources.find(quote, 10):
            if whole in self._flat(source) or all(piece in self._flat(source) for piece in pieces):
                return ""
        if named and named[0] not in self._sources.documents:
            return f"{named[0]} is gone"
        return f"not in {named[0]}" if named else "in no source"

    def _named(self, path: str, line: str) -> Iterator[str]:
        """Yield the documents that a line of a page links to or names."""
        documents = self._sources.documents
        for link in find_links(line):
            if (page := resolve(link, path, self._pages)) and (
                source := opened(self._pages[page])[0].get("source")
            ):
                yield str(source)
            file = self._folder / posixpath.dirname(path) / unquote(link.target.partition("#")[0])
            file = Path(os.path.normpath(file))
            if file.is_relative_to(self._sources.corpus.folder):
                yield file.relative_to(self._sources.corpus.folder).as_posix()
        for word in (*code_spans(line), *line.split()):
            if (name := re.sub(r":\d++$", "", word.strip("(),.;"))) in documents:
                yield name
