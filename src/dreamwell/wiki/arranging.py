"""From a store's topics to its pages: each fits one read, and what is open is gathered in one place."""

from collections.abc import Sequence
from dataclasses import replace

from dreamwell.notes.paths import free_path
from dreamwell.text import clip
from dreamwell.wiki.index import ONE_READ
from dreamwell.wiki.pages import DISPUTED, OPEN, REPLACED, Page
from dreamwell.wiki.statements import Statement

OPEN_PAGE = "open.md"

_LAST = (OPEN, DISPUTED, REPLACED)
_FOR_LINKS = 700
"""Characters that a part keeps for its longer description, and for its links to the others."""
_MOST_LINKS = 4


def arranged(topics: Sequence[Page]) -> list[Page]:
    """Return the pages of these topics, and those of all that is open in them."""
    taken = {topic.path.casefold() for topic in topics}
    pages = []
    for topic in [*topics, *_open_items(topics)]:
        sections = dict.fromkeys(statement.section for statement in topic.statements if statement.section)
        description = topic.description or clip("; ".join(sections), 200)
        whole = _ordered(replace(topic, whole=topic.title, description=description))
        pages += [whole] if len(whole.text) <= ONE_READ else _parts(whole, taken)
    return pages


def _open_items(topics: Sequence[Page]) -> list[Page]:
    """Return a page of what is open, by topic and the latest first, or none if nothing is."""
    items = [
        replace(statement, heading=topic.title, section=topic.title)
        for topic in topics
        for statement in topic.statements
        if statement.heading == OPEN
    ]
    if not items:
        return []
    items.sort(key=lambda statement: max(citation.date for citation in statement.citations), reverse=True)
    description = "What was left undone or undecided when it was last spoken of."
    return [Page(OPEN_PAGE, OPEN, topics[0].base, description, statements=tuple(items))]


def _ordered(page: Page) -> Page:
    """Return the page with what holds by section, then what is open, disputed and replaced."""
    by_heading: dict[str, list[Statement]] = {"": []}
    for statement in page.statements:
        by_heading.setdefault(statement.heading, []).append(statement)
    headings = [heading for heading in by_heading if heading not in _LAST] + list(_LAST)
    return replace(page, statements=tuple(own for name in headings for own in by_heading.get(name, ())))


def _parts(topic: Page, taken: set[str]) -> list[Page]:
    """Return a topic in several pages. A section is cut only if no page could hold it."""
    sections: dict[str, list[Statement]] = {}
    for statement in topic.statements:
        sections.setdefault(statement.section, []).append(statement)
    runs: list[list[Statement]] = []
    for section in sections.values():
        for piece in _pieces(topic, section):
            roomy = next((run for run in runs if _fits(topic, [*run, *piece])), None)
            if roomy is None:
                runs.append(piece)
            else:
                roomy += piece
    parts: list[Page] = []
    for run in runs:
        path = free_path(topic.path.removesuffix(".md"), taken) if parts else topic.path
        taken.add(path.casefold())
        title = f"{topic.title} ({len(parts) + 1})"
        description = _contents(run, sections)
        parts.append(
            _ordered(replace(topic, path=path, title=title, description=description, statements=(*run,)))
        )
    return [_with_neighbours(part, [*parts[at + 1 :], *parts[:at]]) for at, part in enumerate(parts)]


def _fits(topic: Page, statements: Sequence[Statement]) -> bool:
    return len(_ordered(replace(topic, statements=tuple(statements))).text) <= ONE_READ - _FOR_LINKS


def _pieces(topic: Page, section: list[Statement]) -> list[list[Statement]]:
    """Return a section whole if a page holds it, or else by date in as few pieces as it takes."""
    if _fits(topic, section):
        return [list(section)]
    pieces: list[list[Statement]] = []
    for statement in sorted(section, key=lambda statement: statement.citations[0].date):
        if pieces and _fits(topic, [*pieces[-1], statement]):
            pieces[-1].append(statement)
        else:
            pieces.append([statement])
    return pieces


def _contents(run: Sequence[Statement], sections: dict[str, list[Statement]]) -> str:
    """Return the names of a part's sections, the largest first. One that is cut has its dates."""
    names = []
    for name in sorted(dict.fromkeys(own.section for own in run), key=lambda name: -len(sections[name])):
        dates = sorted(own.citations[0].date for own in run if own.section == name)
        is_cut = len(dates) < len(sections[name]) and dates[0]
        names.append(f"{name} {dates[0]} to {dates[-1]}".strip() if is_cut else name)
    return clip("; ".join(filter(None, names)), 200)


def _with_neighbours(part: Page, others: Sequence[Page]) -> Page:
    """Return a part with links to as many of the next ones as there is room for."""
    for other in others[:_MOST_LINKS]:
        linked = replace(
            part, see_also=(*part.see_also, (other.path, clip(other.description or other.title, 70)))
        )
        if len(linked.text) <= ONE_READ:
            part = linked
    return part
