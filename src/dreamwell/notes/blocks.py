"""A note's Markdown as a tree of blocks, each with its lines. Front matter is left out.

This is what notes are cut into claims by. The hook cannot afford to import markdown-it, so it cuts an index
with `dreamwell.markdown`, which reads line by line, and other notes with `notes.plain_blocks`. All take
labels from `notes.labels`, and tests hold them to the same reading.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from dreamwell.markdown import front_matter_length

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MARKS = re.compile(r"^[\s#>*+\d.)-]+")
LONE_TAG = re.compile(r"</?[A-Za-z][\w-]*+(?:\s[^<>]*+)?/?>\s*+")


@dataclass(slots=True)
class Block:
    type: str
    """markdown-it's name: heading, paragraph, bullet_list, list_item, fence, tr, html_block and so on."""
    start: int
    end: int
    """1-based and inclusive, without trailing blank lines."""
    text: str = ""
    children: list["Block"] = field(default_factory=list)
    level: int = 0
    """For a heading, 1 to 6."""


def lines_of(text: str) -> list[str]:
    """Return the lines to parse. Only line feeds end them, as for `grep -n`."""
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", " ").split("\n")
    if "\xa0" in text:
        # Text pasted from a web page has no-break spaces where Markdown wants plain ones.
        lines = [_MARKS.sub(lambda marks: marks[0].replace("\xa0", " "), line) for line in lines]
    return lines


def parse_blocks(text: str) -> list[Block]:
    lines = lines_of(text)
    skipped = front_matter_length(lines)
    tokens: list[Token] = []
    parser = _parser()
    parser.block.parse("\n" * skipped + "\n".join(lines[skipped:]), parser, {}, tokens)
    stack = [Block("note", 1, len(lines))]
    for token in tokens:
        if token.nesting < 0:
            stack.pop()
        elif token.type == "inline":
            stack[-1].text = token.content
        else:
            start, end = token.map or (0, 0)
            while end > start + 1 and not lines[end - 1].strip("> \t"):
                end -= 1
            block = Block(token.type.removesuffix("_open"), start + 1, end, token.content)
            if block.type == "heading":
                block.level = int(token.tag.removeprefix("h"))
            elif block.type == "tr":
                block.text = lines[start].lstrip("> \t").rstrip()
            stack[-1].children.append(block)
            if token.nesting:
                stack.append(block)
    return stack[0].children


def walk(blocks: Sequence[Block]) -> Iterator[Block]:
    """These blocks and all within them, in the order of their lines."""
    for block in blocks:
        yield block
        if block.children:
            yield from walk(block.children)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock, html_block

    def markup(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        # In CommonMark a tag such as <important> hides the lines below it, but an agent reads them.
        first = state.bMarks[line] + state.tShift[line]
        if not state.src.startswith("<", first):
            return False
        if state.src.startswith("<!--", first):
            return html_block(state, line, end, silent)
        tag = LONE_TAG.fullmatch(state.src, first, state.eMarks[line])
        if tag and not silent:
            token = state.push("html_block", "", 0)
            token.map, token.content, state.line = [line, line + 1], tag[0], line + 1
        return bool(tag)

    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable("reference")
    parser.block.ruler.at("html_block", markup, {"alt": ["paragraph", "blockquote"]})
    return parser
