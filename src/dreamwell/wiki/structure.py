"""Cutting readable Markdown into passages, by its headings, paragraphs, lists, tables and code."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Literal

from dreamwell.documents.readable import Readable
from dreamwell.markdown import list_marker
from dreamwell.text import clip, squeeze, unspaced
from dreamwell.wiki.markdown import without_emphasis
from dreamwell.wiki.source import Passage, line_starts
from dreamwell.wiki.splitting import sentences

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_WHOLE = 700
"""A list or table up to this long is quoted whole or not at all."""
_NAVIGATION = 0.6
"""A block with more of its letters in links is a table of contents, or a row of buttons."""
_CAPTION = 30
_MOST_LINKS = 50
_OPENING_OF_A_LINE = 40
_ENTITY = re.compile(r"&#?\w{1,20};")
_LETTER = re.compile(r"[^\W_]")


@dataclass(slots=True)
class Block:
    kind: Literal["heading", "paragraph", "item", "table", "code"]
    first: int
    last: int
    """Lines, from 1 and inclusive."""
    depth: int = 0
    """A heading's level, or how many lists an item is in."""
    text: str = ""
    """A heading's words, or the language of code."""


def blocks_of(readable: Readable) -> list[Block]:
    """Return the blocks that hold words or code, in order."""
    # How blocks are laid out shows at the start of their lines, and the parser is slow.
    lines = [line if "|" in line else _opening_of(line) for line in readable.lines]
    for code in readable.code:
        lines[code.first - 1 : code.last] = [""] * (code.last - code.first + 1)
    tokens: list[Token] = []
    _parser().block.parse("\n".join(lines), _parser(), {}, tokens)
    blocks = [Block("code", code.first, code.last, text=code.language) for code in readable.code]
    depth, item_line = 0, 0
    for token in tokens:
        first, last = (token.map[0] + 1, token.map[1]) if token.map else (0, 0)
        if token.tag == "li":
            depth, item_line = depth + token.nesting, first
        elif token.type == "paragraph_open":
            blocks.append(Block("item" if first == item_line else "paragraph", first, last, depth))
        elif token.type == "table_open":
            blocks.append(Block("table", first, last))
        elif token.type == "heading_open":
            words = " ".join(readable.lines[first - 1 : max(first, last - 1)])
            blocks.append(Block("heading", first, last, int(token.tag[1]), _heading_words(words)))
    return sorted(blocks, key=lambda block: block.first)


def _opening_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip()) + _OPENING_OF_A_LINE]


def _heading_words(line: str) -> str:
    return squeeze(without_emphasis(re.sub(r"^[^#\w]*+#++(?:\s|$)|\s#++\s*+$", "", line)))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Code and markup have been told from prose already.
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")
    return parser.disable(["code", "fence", "html_block", "reference"])


class Cutter:
    """Makes a document's passages. A heading is never one: it is noted on those below it."""

    def __init__(self, readable: Readable, title: str) -> None:
        self._readable, self._title = readable, title
        self._starts = line_starts(readable.lines)
        self._label_lines = sorted(readable.labels)
        self._headings: list[Block] = []
        self._passages: list[Passage] = []
        self._section_start = 0
        self._has_sections = False
        self._all_headings: set[str] = set()

    def cut(self, blocks: Sequence[Block]) -> list[Passage]:
        self._all_headings = {block.text for block in blocks if block.kind == "heading"}
        for kind, run in groupby(blocks, key=lambda block: block.kind):
            if kind == "item":
                self._list(list(run))
                continue
            for block in run:
                if kind == "heading":
                    self._heading(block)
                elif kind == "code":
                    self._code(block)
                elif kind == "table":
                    self._table(block)
                else:
                    self._paragraph(block)
        return self._passages

    def _heading(self, block: Block) -> None:
        self._headings = [heading for heading in self._headings if heading.depth < block.depth]
        # The title is over everything, and so is a banner above it. A later section may have the same name.
        is_over_all = self._title == block.text.replace("`", "") and not self._has_sections
        if is_over_all:
            self._headings = []
        elif block.text:
            self._headings.append(block)
            self._has_sections = block.depth > 1
        self._section_start = len(self._passages)

    def _paragraph(self, block: Block) -> None:
        if self._is_empty_or_navigation([block]):
            return
        found = self._sentences(block)
        found[0].lead = self._introduction()
        self._add(found, block)

    def _code(self, block: Block) -> None:
        text = self._text(block)
        if not text.strip():
            return
        code = self._spanning(block, text.strip("\n").rstrip())
        code.is_code, code.language = True, block.text
        last = self._last()
        if last is not None and self._passages[last].is_code:
            # Blocks that follow one another, as in tabs, share the sentence before the first.
            code.lead, code.continues = self._passages[last].lead, True
        elif last is not None and self._passages[last].label in ("", self._label(block)):
            code.lead, code.continues = last, True
            self._introduction()
        self._add([code], block)

    def _list(self, items: list[Block]) -> None:
        introduction = self._introduction()
        if self._is_empty_or_navigation(items) or self._lists_headings(items):
            if introduction is not None and self._passages[introduction].only_introduces:
                self._passages.pop()
            return
        kept = [item for item in items if not self._is_empty_or_navigation([item])]
        indents = [_indent(item, items[0]) for item in kept]
        if len(kept) == len(items) > 1 and sum(len(self._text(item)) for item in kept) <= _WHOLE:
            whole = Block("item", kept[0].first, kept[-1].last)
            lines = [indent + squeeze(self._text(item)) for indent, item in zip(indents, kept, strict=True)]
            passage = self._spanning(whole, "".join(lines))
            passage.lead, passage.continues = introduction, introduction is not None
            self._add([passage], whole)
            return
        parents: dict[int, int] = {}
        for indent, item in zip(indents, kept, strict=True):
            first, *rest = self._sentences(item)
            first.quote = indent + first.quote
            first.lead = parents.get(item.depth - 1, introduction)
            first.continues = introduction is not None or item is not kept[0]
            parents[item.depth] = len(self._passages)
            for sentence in rest:
                sentence.lead = parents[item.depth]
            self._add([first, *rest], item)

    def _table(self, block: Block) -> None:
        if self._is_empty_or_navigation([block]):
            return
        introduction = self._introduction()
        is_short = len(squeeze(self._text(block))) <= _WHOLE or block.last < block.first + 2
        head = block if is_short else Block("table", block.first, block.first + 1)
        passage = self._rows(head)
        passage.lead, passage.continues = introduction, introduction is not None
        passage.only_introduces = not is_short
        place = len(self._passages)
        self._add([passage], head)
        for line in range(head.last + 1, block.last + 1):
            row = self._rows(Block("table", line, line))
            row.lead, row.continues = place, True
            self._add([row], Block("table", line, line))

    def _rows(self, block: Block) -> Passage:
        return self._spanning(block, "".join(f"\n{squeeze(row)}" for row in self._text(block).split("\n")))

    def _last(self) -> int | None:
        """Return the place of the last passage under this heading."""
        return len(self._passages) - 1 if len(self._passages) > self._section_start else None

    def _introduction(self) -> int | None:
        """Return the place of the last passage if it announces what follows, as a colon or a caption does."""
        last = self._last()
        if last is None or self._passages[last].is_code:
            return None
        passage = self._passages[last]
        words = passage.quote.rstrip(" *_")
        is_caption = len(words) < _CAPTION and words[-1:].isalpha() and not passage.continues
        if not (words.endswith((":", "：")) or is_caption):
            return None
        passage.only_introduces = "\n" not in words.strip()
        return last

    def _add(self, passages: list[Passage], block: Block) -> None:
        heading = " › ".join(clip(heading.text, 60) for heading in self._headings[-2:])
        label, links = self._label(block), list(dict.fromkeys(self._links(block)))[:_MOST_LINKS]
        for passage in passages:
            passage.heading, passage.label = heading, label
            passage.links = tuple(words for words in links if words in passage.quote)
        self._passages += passages

    def _label(self, block: Block) -> str:
        labelled = bisect_right(self._label_lines, block.first)
        return clip(self._readable.labels[self._label_lines[labelled - 1]], 60) if labelled else ""

    def _text(self, block: Block) -> str:
        return "\n".join(self._readable.lines[block.first - 1 : block.last])

    def _sentences(self, block: Block) -> list[Passage]:
        return sentences(self._text(block), self._starts[block.first - 1])

    def _spanning(self, block: Block, quote: str) -> Passage:
        text, start = self._text(block), self._starts[block.first - 1]
        return Passage(start + len(text) - len(text.lstrip()), start + len(text.rstrip()), quote)

    def _links(self, block: Block) -> Iterator[str]:
        for line in range(block.first, block.last + 1):
            yield from self._readable.links.get(line, ())

    def _lists_headings(self, items: Sequence[Block]) -> bool:
        """Whether a list is a table of contents that has no links."""
        texts = [self._text(item) for item in items]
        named = sum(squeeze(text[len(list_marker(text)) :]) in self._all_headings for text in texts)
        return len(items) > 2 and named > _NAVIGATION * len(items)

    def _is_empty_or_navigation(self, blocks: Sequence[Block]) -> bool:
        text = "".join(self._text(block) for block in blocks)
        linked = "".join(words for block in blocks for words in self._links(block))
        if not linked:
            return not _LETTER.search(_ENTITY.sub("", text))
        return len(unspaced(linked)) > _NAVIGATION * len(_LETTER.findall(text))


def _indent(item: Block, first: Block) -> str:
    return "\n" + "   " * max(item.depth - first.depth, 0)
