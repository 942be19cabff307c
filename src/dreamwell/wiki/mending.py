"""Dead links on people's pages: each is pointed at the page that covers its subject, or gets a page."""

import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path

from dreamwell.notes.links import Link, find_dead_links, linked_path
from dreamwell.notes.paths import fits_windows
from dreamwell.search.ranking import Ranking
from dreamwell.search.tokens import terms
from dreamwell.text import squeeze
from dreamwell.wiki.candidates import quoting, with_leads
from dreamwell.wiki.markdown import heading_of, opened, seal_of
from dreamwell.wiki.pages import Page
from dreamwell.wiki.sources import AnySources
from dreamwell.wiki.statements import source_at

_DOCUMENTS = 5


def dead_links(path: str, text: str, pages: Mapping[str, str], folder: Path, base: str) -> Iterator[Link]:
    """Yield the links that lead to no page, nor to any other file that is there, such as a picture.

    A build's own links to its sources, which start with `base`, are citations and are checked as such.
    """
    for link in find_dead_links(text, path, pages):
        is_citation = seal_of(text) and source_at(path, base, link.target)
        if not is_citation and not _exists(folder / linked_path(link, path)):
            yield link


def subject_of(link: Link) -> str:
    return squeeze(posixpath.basename(link.file).removesuffix(".md").replace("-", " ").replace("_", " "))


def covering(link: Link, origin: str, pages: Mapping[str, str]) -> str | None:
    """The one page whose name has all the words of the link's target, or else of its text."""
    names = {}
    for path, text in pages.items():
        subjects = opened(text)[0].get("subjects", "")
        names[path] = set(
            terms(f"{heading_of(path, text)} {posixpath.basename(path).removesuffix('.md')} {subjects}")
        )
    for wanted in filter(None, (set(terms(subject_of(link))), set(terms(link.text)))):
        found = sorted((len(own), path) for path, own in names.items() if wanted <= own and path != origin)
        # Of several, only one that is about little else will do.
        if len(found) == 1 or (found and found[0][0] <= 2 * len(wanted)):
            return found[0][1]
    return None


def page_for(link: Link, origin: str, sources: AnySources) -> Page | None:
    """Return a page on the link's subject, in the place where the link leads, if the sources speak of it."""
    subject, path = subject_of(link), linked_path(link, origin)
    if link.wiki and not path.endswith(".md"):
        path += ".md"
    is_possible = all(part[:1] not in "." and fits_windows(part) for part in path.split("/"))
    wanted = set(terms(subject))
    if not (wanted and is_possible and path.endswith(".md")):
        return None
    statements = []
    for source in filter(None, map(sources.read, sources.find(subject, _DOCUMENTS))):
        places = [at for at, passage in enumerate(source.passages) if wanted <= set(terms(passage.quote))]
        for position, _ in Ranking(source.passages[place].quote for place in places).top(subject, 1):
            statements += quoting(source, with_leads(source, [places[position]]), is_on_own_page=False)
    if not statements:
        return None
    return Page(path, subject[:1].upper() + subject[1:], sources.base, statements=tuple(statements))


def _exists(file: Path) -> bool:
    try:
        return Path(posixpath.normpath(file.as_posix())).exists()
    except (OSError, ValueError):
        return False
