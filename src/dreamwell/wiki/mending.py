"""Dead links on people's pages: each is pointed at the page that covers its subject, or gets a page."""

import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote

from dreamwell.dream.proposal import Evidence
from dreamwell.markdown import as_code
from dreamwell.notes.links import Link, find_links, is_local, resolve
from dreamwell.notes.paths import fits_windows
from dreamwell.search.ranking import Ranking
from dreamwell.search.tokens import terms
from dreamwell.text import squeeze
from dreamwell.wiki.markdown import address, blockquote, heading_of, inert, opened, sealed
from dreamwell.wiki.reading import sentences
from dreamwell.wiki.sources import WikiSources
from dreamwell.wiki.topics import TopicPage

_DOCUMENTS = 5


def dead_links(path: str, text: str, pages: Mapping[str, str], folder: Path) -> Iterator[Link]:
    """A link may also lead to any file that is there, such as a picture or a source."""
    for link in filter(is_local, find_links(text)):
        if not resolve(link, path, pages) and not _exists(folder / posixpath.dirname(path) / _file(link)):
            yield link


def subject_of(link: Link) -> str:
    return squeeze(posixpath.basename(_file(link)).removesuffix(".md").replace("-", " ").replace("_", " "))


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


def repointed(link: Link, origin: str, target: str) -> str:
    if link.wiki:
        page = target.removesuffix(".md")
        return link.raw.replace(link.target, page, 1) if "|" in link.raw else f"[[{page}|{link.text}]]"
    before, _, after = link.raw.rpartition(link.target)
    return before + address(origin, target) + after


def page_for(link: Link, origin: str, sources: WikiSources) -> TopicPage | None:
    """What the sources say on the link's subject, in the place where the link leads."""
    subject, name = subject_of(link), _file(link)
    name = f"{name}.md" if link.wiki and not name.endswith(".md") else name
    path = posixpath.normpath(posixpath.join(posixpath.dirname(origin), name))
    is_possible = all(part[:1] not in "." and fits_windows(part) for part in path.split("/"))
    wanted, evidence = set(terms(subject)), []
    for source in (
        sources.find(subject, _DOCUMENTS) if wanted and is_possible and path.endswith(".md") else ()
    ):
        found = [each for each in sentences(sources.text(source) or "") if wanted <= set(terms(each.quote))]
        for position, _ in Ranking(each.quote for each in found).top(subject, 1):
            evidence.append(Evidence(source, found[position].line, squeeze(found[position].quote)))
    blocks = [f"{as_code(f'{each.session}:{each.line}')}\n{blockquote(each.quote)}" for each in evidence]
    title = subject[:1].upper() + subject[1:]
    return TopicPage(path, sealed({}, [f"# {inert(title)}", *blocks]), tuple(evidence)) if evidence else None


def _file(link: Link) -> str:
    return unquote(link.target.partition("#")[0].strip())


def _exists(file: Path) -> bool:
    try:
        return Path(posixpath.normpath(file.as_posix())).exists()
    except (OSError, ValueError):
        return False
