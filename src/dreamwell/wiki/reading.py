"""From a document's text to a `Source`: its passages, title, date and order."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from itertools import takewhile

from dreamwell.documents.readable import read_markdown
from dreamwell.documents.text import title_of
from dreamwell.markdown import front_matter_length, outside_code_spans
from dreamwell.notes.front_matter import parse_front_matter
from dreamwell.search.hits import passages as pieces
from dreamwell.search.tokens import terms
from dreamwell.text import clip
from dreamwell.wiki.dates import first_date
from dreamwell.wiki.markdown import without_emphasis
from dreamwell.wiki.source import Passage, Source
from dreamwell.wiki.splitting import sentences
from dreamwell.wiki.structure import Block, Cutter, blocks_of

_MARKDOWN = (".md", ".mdx", ".markdown", ".mdown", ".mkd", ".mdoc", ".qmd", ".rmd")
_CONVERTED_TO_MARKDOWN = (".html", ".htm", ".xhtml", ".docx", ".pptx", ".xlsx")
_PROSE = ("", ".txt", ".text", ".rst", ".adoc", ".org", ".tex", ".pdf", ".eml", ".mbox")
_DATE_KEYS = ("lastupdate", "lastupdated", "lastmod", "lastmodifiedat", "updated", "modified", "date")
_ORDER_KEYS = ("sidebarposition", "navorder", "order", "weight", "position")
_HEAD = 3000
_TITLE = 100
_DESCRIPTION = 240
_DATELINE = 50
_SYMBOL = re.compile(r"[{}<>=;]|\": |\w\(")
_SYMBOLS_IN_CODE = 0.015


def read_source(name: str, text: str) -> Source:
    """Return a document as a source. Its suffix tells whether it is Markdown."""
    if name.lower().endswith(_MARKDOWN + _CONVERTED_TO_MARKDOWN):
        return _markdown(name, text)
    head = text[:_HEAD]
    is_known_prose = posixpath.splitext(name)[1].lower() in _PROSE
    if not is_known_prose and len(_SYMBOL.findall(head)) > _SYMBOLS_IN_CODE * len(head):
        return Source(name, text, text, tuple(_code(text)), title=posixpath.basename(name))
    return read_plain(name, text)


def read_plain(name: str, text: str) -> Source:
    """Return a text that has only sentences. Its first line is no title, as it is too often a stamp."""
    head = text[:_HEAD].split("\n")
    skipped = front_matter_length(head)
    first = next((number for number in range(skipped, len(head) - 1) if head[number].strip()), None)
    if first is not None and head[first].startswith("# ") and len(head[first]) <= _TITLE:
        skipped = first + 1
    start = sum(len(line) + 1 for line in head[:skipped])
    title = clip((title_of(text) if skipped else "") or _file_title(name), _TITLE)
    return Source(name, text, text, tuple(sentences(text[start:], start)), title, date=date_of(name, text))


def date_of(path: str, text: str) -> str:
    """Return the first date in a document's opening or else in its path, as `2026-01-31`; or nothing."""
    return first_date(f"{text[:_HEAD]} {path}")


def order_in(fields: Mapping[str, str]) -> float | None:
    """Return the place that front matter gives a document among its neighbours."""
    for value in _values(fields, _ORDER_KEYS):
        if re.fullmatch(r"-?\d{1,9}(?:\.\d{1,9})?", value):
            return float(value)
    return None


def _markdown(name: str, text: str) -> Source:
    fields = parse_front_matter(text.split("\n"))
    readable = read_markdown(text, is_mdx=name.lower().endswith(".mdx"))
    blocks = blocks_of(readable)
    title = fields.get("title") or _heading_title(name, blocks, text) or _file_title(name)
    title = clip(title.replace("`", ""), _TITLE)
    passages = Cutter(readable, title).cut(blocks)
    dates = {heading: first_date(heading) for heading in {passage.heading for passage in passages}}
    for passage in passages:
        passage.date = dates[passage.heading]
    opening = ["".join(outside_code_spans(own.quote)) for own in passages[:2] if not own.is_code]
    # A date in a sentence may be what the text is about, and not when it was written.
    datelines = [
        line for line in opening if len(line) <= _DATELINE and not line.rstrip().endswith((".", "。"))
    ]
    stated = first_date(" ".join([*_values(fields, _DATE_KEYS), title, name, *datelines]))
    description = " ".join(read_markdown(fields.get("description", "")).lines).strip()
    words = "\n".join(readable.lines)
    return Source(
        name=name,
        original=text,
        text=text if words == text else words,
        passages=tuple(passages),
        title=title,
        description=clip(without_emphasis(description), _DESCRIPTION),
        date=stated or first_date(" ".join(opening)),
        is_date_stated=bool(stated),
        order=order_in(fields),
        has_structure=bool(fields) or any(block.kind in ("heading", "code") for block in blocks),
    )


def _values(fields: Mapping[str, str], keys: Sequence[str]) -> list[str]:
    """Return the values of those of `keys` that front matter has, however it joins their words."""
    plain = {re.sub(r"[_-]", "", key).lower(): value for key, value in fields.items()}
    return [plain[key] for key in keys if key in plain]


def _heading_title(name: str, blocks: Sequence[Block], text: str) -> str:
    """Return the heading that is the whole document's, or nothing if the first is only a section's."""
    headings = [block for block in blocks if block.kind == "heading" and block.text]
    leading = list(takewhile(lambda block: block.kind == "heading" and block.text, blocks))
    named = set(terms(_file_title(name)))
    if len(headings) > 1 and text.lstrip().startswith("<h1"):
        # That one is the site's banner, if the next stands right below it or is named as the file is.
        is_banner = len(leading) > 1 or not named.isdisjoint(terms(headings[1].text))
        return headings[1].text if is_banner else headings[0].text
    if not headings or headings[0] not in blocks[:3]:
        return ""
    first = headings[0]
    is_highest = all(other.depth > first.depth for other in headings[1:])
    is_named = not named.isdisjoint(terms(first.text))
    return first.text if first.depth == 1 or (leading and (is_highest or is_named)) else ""


def _file_title(name: str) -> str:
    """Return a file's name as words, or its folder's if it is only that folder's index."""
    folder, file = posixpath.split(name)
    stem = posixpath.splitext(file)[0].strip("_")
    if folder and stem.lower() in ("index", "readme"):
        stem = posixpath.basename(folder)
    return stem.replace("_", " ").strip() or "Untitled"


def _code(text: str) -> list[Passage]:
    """Return a program or a file of data in pieces, each to be shown as code."""
    found, position = [], 0
    for _, piece in pieces(text, 800):
        position = text.index(piece, position)
        start = position + len(piece) - len(piece.lstrip())
        found.append(Passage(start, position + len(piece.rstrip()), piece.strip("\n").rstrip(), is_code=True))
        position += len(piece)
    return found
