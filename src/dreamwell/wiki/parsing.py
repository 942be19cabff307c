"""Reading a page back, as far as a person's edits allow. A wiki's state is in its pages."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from dreamwell.markdown import with_fence_roles
from dreamwell.wiki.log import LOG
from dreamwell.wiki.markdown import heading_of, opened, quoted, seal_of, unescaped, unescaped_with_code
from dreamwell.wiki.pages import ALSO_CALLED, REVISED, SEE_ALSO, SOURCE_LINK, Page
from dreamwell.wiki.reading import order_in
from dreamwell.wiki.released import is_released, read_released
from dreamwell.wiki.statements import Citation, Quote, Statement, read_citations

OWN_LINE = re.compile(r"Line ([1-9]\d{0,8}):")
"""What stands above the quotes on a source's own page."""
_LABEL = re.compile(r"\*((?:[^*\\]|\\.){1,200}):\*")


def read_page(path: str, text: str, base: str) -> Page | None:
    """Return the source page or topic that a text holds, or None for any other page.

    `base` is the log's `sources`, with which its links were written.
    """
    fields, body = opened(text)
    is_source_page = bool(fields.get("source")) and "version" in fields
    subjects = fields.get("subjects")
    is_on_focus = fields.get("focus") == "answered" and path != LOG
    is_topic = isinstance(subjects, list) or is_on_focus or "topic" in fields
    if not (is_source_page or (seal_of(text) and is_topic)):
        return None
    page = Page(
        path=path,
        title=heading_of(path, body),
        base=base,
        version=str(fields.get("version", "")),
        by_model=fields.get("by") == "model",
        source=str(fields["source"]) if is_source_page else "",
        date=str(fields.get("date", "")),
        order=order_in({"order": str(fields.get("order", ""))}),
        subjects=tuple(map(str, subjects)) if isinstance(subjects, list) else (),
        answers_focus=is_on_focus,
        whole=str(fields.get("topic", "")),
    )
    if not page.whole and is_released(page, body):
        return read_released(page, body)
    statements = tuple(statement for _, statement in read_statements(page, body))
    return replace(_with_opening(page, body), statements=statements)


def _with_opening(page: Page, body: str) -> Page:
    """Return the page with the description and the other names that stand below its title."""
    for place, paragraph in enumerate(body.strip().split("\n\n")[1:3]):
        is_one_line = "\n" not in paragraph
        if paragraph.startswith(ALSO_CALLED):
            page = replace(page, aliases=tuple(unescaped(paragraph[len(ALSO_CALLED) :]).split("; ")))
        elif (
            place == 0
            and is_one_line
            and not paragraph.startswith((SOURCE_LINK, REVISED, SEE_ALSO, "#", "- "))
        ):
            page = replace(page, description=unescaped_with_code(paragraph))
    return page


def read_statements(page: Page, text: str) -> list[tuple[int, Statement]]:
    """Return each statement in a page's text, with the line on which it starts."""
    found: list[tuple[int, Statement]] = []
    heading, label, takes_quotes = "", "", False
    for number, piece in _pieces(text):
        if isinstance(piece, Quote):
            if takes_quotes:
                start, last = found[-1]
                found[-1] = start, replace(last, quotes=(*last.quotes, replace(piece, label=label)))
            label = ""
        elif labelled := _LABEL.fullmatch(piece):
            label = unescaped(labelled[1])
        elif statement := _statement(page, piece):
            found.append((number, replace(statement, heading=heading)))
            takes_quotes = True
        else:
            heading = unescaped_with_code(piece[3:]) if piece.startswith("## ") else heading
            takes_quotes = False
    return found


def _statement(page: Page, line: str) -> Statement | None:
    if page.source and (own := OWN_LINE.fullmatch(line)):
        return Statement((Citation(page.source, int(own[1])),))
    if not line.startswith(("- ", "From ")):
        return None
    words, citations = read_citations(line, page.path, page.base)
    if not citations:
        return None
    return Statement(citations, unescaped_with_code(words[2:]) if line.startswith("- ") else "")


def _pieces(text: str) -> Iterator[tuple[int, str | Quote]]:
    """Yield each blockquote and block of code as a quote, and each other line that is not blank."""
    number = 1
    for kind, group in groupby(_kinds(text), key=lambda pair: pair[0]):
        lines = [line for _, line in group]
        if kind == "quote":
            yield number, Quote("\n".join(map(quoted, lines)))
        elif kind == "line":
            yield from ((at, line) for at, line in enumerate(lines, number) if line.strip())
        else:
            opening, *code = textwrap.dedent("\n".join(lines)).split("\n") if lines[0][0] == " " else lines
            yield number, Quote("\n".join(code[:-1]), is_code=True, language=opening.lstrip("`~"))
        number += len(lines)


def _kinds(text: str) -> Iterator[tuple[str, str]]:
    """Yield each line with what it is part of. Every block of code has a kind of its own."""
    blocks = 0
    for line, role in with_fence_roles(text.split("\n")):
        blocks += role == "opening"
        if role:
            yield f"code {blocks}", line
        else:
            yield "quote" if line.startswith(">") else "line", line
