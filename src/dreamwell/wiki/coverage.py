"""What this host knows of its wikis, and which of their pages cover a search's hits."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select

from dreamwell.database.connection import Database
from dreamwell.database.schema.documents import corpora
from dreamwell.database.schema.stores import stores
from dreamwell.database.schema.wiki import wikis
from dreamwell.encoding import decode
from dreamwell.errors import BadInput
from dreamwell.search.hits import Hit
from dreamwell.wiki.catalog import STORE
from dreamwell.wiki.markdown import address, encoded, heading_of, name_for, opened

_MOST_TOPICS = 3


@dataclass(frozen=True)
class Cover:
    path: str
    """The page's file, absolute."""
    title: str
    sources: tuple[str, ...]
    """The documents among the hits that it covers."""


def pages_for(database: Database, hits: Sequence[Hit]) -> list[Cover]:
    """Return the topic pages that join most of the hits' documents, then those documents' own pages."""
    wanted = [hit for hit in hits if hit.kind == "documents"]
    if not wanted:
        return []
    query = (
        select(corpora.c.name, stores.c.folder)
        .select_from(wikis.join(stores).join(corpora, corpora.c.folder == wikis.c.sources))
        .where(corpora.c.name.in_({hit.store for hit in wanted}))
        .order_by(stores.c.created)
    )
    with database.read() as connection:
        rows = connection.execute(query).all()
    covers = []
    for name, folder in rows:
        sources = dict.fromkeys(hit.source for hit in wanted if hit.store == name)
        covers += _covers(Path(folder), list(sources))
    return covers


def wiki_stores(database: Database) -> set[str]:
    with database.read() as connection:
        return set(connection.scalars(select(wikis.c.store)))


def sources_of(database: Database, wiki: Path) -> Path | None:
    """Return the folder from which this wiki was last built on this host."""
    with database.read() as connection:
        found = connection.scalar(select(wikis.c.sources).join(stores).where(stores.c.folder == str(wiki)))
    return Path(found) if found and not found.startswith(STORE) else None


def _covers(folder: Path, sources: list[str]) -> list[Cover]:
    own, links = {}, {}
    for source in sources:
        # A page's name starts with its source's, so few files are opened.
        for file in sorted((folder / "sources").glob(f"{name_for(source)}*.md")):
            if opened(text := _text(file))[0].get("source") == source:
                own[source] = Cover(str(file), heading_of(file.name, text), (source,))
                links[source] = f"({address('topics/page.md', f'sources/{file.name}')})"
    if not own:
        return []
    topics = []
    for file in sorted((folder / "topics").glob("*.md")):
        text = _text(file)
        joined = tuple(
            source for source, link in links.items() if link in text or f"/{encoded(source)}#L" in text
        )
        if joined:
            topics.append((-len(joined), len(text), Cover(str(file), heading_of(file.name, text), joined)))
    topics.sort(key=lambda ranked: ranked[:2])
    return [cover for *_, cover in topics[:_MOST_TOPICS]] + list(own.values())


def _text(file: Path) -> str:
    try:
        return decode(file.read_bytes()).text.replace("\r\n", "\n")
    except (OSError, BadInput):
        # The hits stand without it, and `wiki check` names a page that cannot be read.
        return ""
