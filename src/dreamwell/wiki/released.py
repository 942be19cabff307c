"""Pages in the layout of release 0.1. What a model wrote on them is carried over, and not paid for again."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from urllib.parse import unquote

from dreamwell.markdown import as_code
from dreamwell.wiki.markdown import quoted, unescaped
from dreamwell.wiki.pages import DISPUTED, Page
from dreamwell.wiki.source import Source
from dreamwell.wiki.statements import KEY, Citation, Quote, Statement

_LABEL = re.compile(r"(?:(\*\*?)((?:[^*\\]|\\.)++)\1, l|L)ine ([1-9]\d{0,8}): ?(.*)")
_LINK = re.compile(r"\[(?:[^\[\]\\]|\\.)*?:([1-9]\d{0,8})\]\(([^()\s]++)\)")
_TABLE = "\n## Sources, newest first\n\n| Source |"


def is_released(page: Page, body: str) -> bool:
    return f"\n\nFrom {as_code(page.source)}." in body[:2000] if page.source else _TABLE in body


def read_released(page: Page, body: str) -> Page:
    """Return the page with its statements. Those of a topic cite source pages, until `carried_over`."""
    lines = body.split("\n")
    if not page.source:
        return replace(page, base="", by_model=True, statements=_topic_statements(lines))
    statements = []
    for line, following in pairwise(lines):
        if following.startswith(">") and (label := _LABEL.fullmatch(line)):
            statement = Statement(
                citations=(Citation(page.source, int(label[3])),),
                words=unescaped(label[4]),
                quotes=(Quote(quoted(following)),),
                heading=unescaped(label[2] or ""),
                worth=KEY if label[1] == "**" else KEY - 1,
            )
            statements.append(statement)
    opening = f"From {as_code(page.source)}. "
    summary = next((line[len(opening) :] for line in lines if line.startswith(opening)), "")
    return replace(page, base="", description=unescaped(summary), statements=tuple(statements))


def _topic_statements(lines: list[str]) -> tuple[Statement, ...]:
    statements, heading = [], ""
    for line in lines:
        if line.startswith("## "):
            heading = DISPUTED if line == "## Where they differ" else line[3:]
        elif line.startswith("- ") and (links := _LINK.findall(line)):
            cited = [Citation(posixpath.normpath(f"topics/{unquote(path)}"), int(at)) for at, path in links]
            statements.append(
                Statement(tuple(cited), unescaped(line[2:].partition(" ([")[0]), heading=heading)
            )
    return tuple(statements)


def carried_over(page: Page, source: Source) -> Page:
    """Return a model's source page with whole citations, and with its quotes as the source is now read."""
    statements = []
    for statement in page.statements:
        first, quote = statement.citations[0].line, statement.quotes[0].words
        last = source.last_line_of(first, quote)
        citation = Citation(source.name, first, last, page.date, source.fingerprint(first, last))
        # A quote that held markup is no longer to be had word for word, so it is only cited.
        quotes = statement.quotes if source.says(first, quote) else ()
        if (statement.words or quotes) and source.lines(first, last).strip():
            statements.append(replace(statement, citations=(citation,), quotes=quotes))
    return replace(page, statements=tuple(statements))


def topic_carried_over(topic: Page, pages: Mapping[str, Page]) -> Page:
    """Return a topic that cites sources, with a statement for each row of its table."""
    cited: dict[tuple[str, int], Citation] = {}
    rows = []
    for page in pages.values():
        for statement in page.statements:
            cited[page.path, statement.citations[0].line] = statement.citations[0]
            if statement.words and statement.heading.casefold() in topic.subjects:
                rows.append(replace(statement, quotes=(), heading="Source by source"))
    statements = []
    for statement in topic.statements:
        places = [(citation.source, citation.line) for citation in statement.citations]
        if all(place in cited for place in places):
            statements.append(replace(statement, citations=tuple(cited[place] for place in places)))
    return replace(topic, statements=(*statements, *rows))
