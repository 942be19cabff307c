"""The same tree of blocks as `notes.blocks` gives, read with the standard library alone.

Briefings are made from it, since the hook must be able to make one and may not import markdown-it.
"""

import re

from dreamwell.markdown import front_matter_length, with_fence_roles
from dreamwell.notes.blocks import LONE_TAG, Block, lines_of

_DEEPEST = 40
_ITEM = re.compile(r" {0,3}([-*+]|\d{1,9}[.)])([ \t]++|$)")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]|$)")
_RULE = re.compile(r" {0,3}([-*_])(?:[ \t]*+\1){2,}+[ \t]*+$")
_UNDERLINE = re.compile(r" {0,3}(=++|-++)[ \t]*+$")
_FENCE = re.compile(r" {0,3}(`{3,}+(?!.*`)|~{3,}+)")
_QUOTE = re.compile(r" {0,3}> ?")
_DELIMITER_CELL = re.compile(r"\s*+:?-++:?\s*+")


def plain_blocks(text: str) -> list[Block]:
    """Return a note's blocks, without its front matter."""
    lines = lines_of(text)
    skipped = front_matter_length(lines)
    return _Lines(lines[skipped:], first=skipped + 1, depth=0).blocks()


class _Lines:
    """The lines of a note, or those inside one list item or quotation without its marks."""

    def __init__(self, lines: list[str], first: int, depth: int) -> None:
        self._lines = [_with_spaced_indent(line) for line in lines]
        self._first, self._depth = first, depth

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        at, list_mark = 0, ""
        while at < len(self._lines) and self._depth < _DEEPEST:
            if not self._lines[at].strip():
                at += 1
                continue
            block = self._block_at(at)
            if block.type != "list_item":
                blocks.append(block)
                list_mark = ""
            elif (mark := self._lines[at].split()[0][-1]) == list_mark:
                blocks[-1].children.append(block)
                blocks[-1].end = block.end
            else:
                kind = "ordered_list" if mark in ".)" else "bullet_list"
                blocks.append(Block(kind, block.start, block.end, children=[block]))
                list_mark = mark
            at = block.end - self._first + 1
        return blocks

    def _block_at(self, at: int) -> Block:
        line = self._lines[at]
        if _indent(line) >= 4:
            return self._indented_code(at)
        if self._opens_table(at):
            return self._table(at)
        if fence := _FENCE.match(line):
            return self._fence(at, fence[1])
        if _QUOTE.match(line):
            return self._quotation(at)
        if _RULE.match(line):
            return self._made("hr", at, at + 1)
        if item := _ITEM.match(line):
            return self._item(at, item)
        if _is_markup(line):
            return self._markup(at)
        if heading := _HEADING.match(line):
            title = line[heading.end() :].strip()
            unclosed = title.rstrip("#")
            title = title if unclosed[-1:].strip() else unclosed.rstrip()
            return self._made("heading", at, at + 1, title, level=len(heading[1]))
        return self._paragraph(at)

    def _made(self, kind: str, start: int, stop: int, text: str = "", level: int = 0) -> Block:
        while stop > start + 1 and not self._lines[stop - 1].strip():
            stop -= 1
        return Block(kind, self._first + start, self._first + stop - 1, text, level=level)

    def _paragraph(self, start: int) -> Block:
        stop = start + 1
        while stop < len(self._lines) and (line := self._lines[stop]).strip():
            if underline := _UNDERLINE.match(line):
                title = "\n".join(self._lines[start:stop]).strip()
                return self._made("heading", start, stop + 1, title, level=1 if "=" in underline[1] else 2)
            item = _ITEM.match(line)
            # In the middle of a paragraph, only a first item that says something starts a list.
            is_list = item and item[1][:-1] in ("", "1") and line[item.end() :].strip()
            if is_list or _interrupts(line) or self._opens_table(stop):
                break
            stop += 1
        return self._made("paragraph", start, stop, "\n".join(self._lines[start:stop]).strip())

    def _indented_code(self, start: int) -> Block:
        stop = start
        while stop < len(self._lines) and (_indent(self._lines[stop]) >= 4 or not self._lines[stop].strip()):
            stop += 1
        code = "\n".join(line[4:] for line in self._lines[start:stop]).rstrip("\n")
        return self._made("code_block", start, stop, code + "\n")

    def _fence(self, start: int, fence: str) -> Block:
        code, stop = [], start + 1
        while stop < len(self._lines):
            line = self._lines[stop]
            stop += 1
            if fence in line and _indent(line) < 4 and not line.strip().strip(fence[0]):
                break
            code.append(line[min(_indent(line), _indent(self._lines[start])) :] + "\n")
        return self._made("fence", start, stop, "".join(code))

    def _markup(self, start: int) -> Block:
        stop = start + 1
        is_comment = self._lines[start].lstrip().startswith("<!--")
        while is_comment and stop < len(self._lines) and "-->" not in self._lines[stop - 1]:
            stop += 1
        return self._made("html_block", start, stop, "\n".join(self._lines[start:stop]))

    def _opens_table(self, at: int) -> bool:
        if "|" not in self._lines[at] or at + 1 == len(self._lines):
            return False
        below = self._lines[at + 1]
        cells = _cells(below)
        is_delimiter = all(map(_DELIMITER_CELL.fullmatch, cells)) and not below.startswith("- ")
        return is_delimiter and _indent(below) < 4 and len(cells) == len(_cells(self._lines[at]))

    def _table(self, start: int) -> Block:
        rows, stop = [], start + 2
        while stop < len(self._lines) and (line := self._lines[stop]).strip():
            if _interrupts(line) or _ITEM.match(line) or _indent(line) >= 4:
                break
            rows.append(self._made("tr", stop, stop + 1, line.strip()))
            stop += 1
        table = self._made("table", start, stop)
        table.children = rows
        return table

    def _quotation(self, start: int) -> Block:
        inner = []
        for at in range(start, len(self._lines)):
            line = self._lines[at]
            if quote := _QUOTE.match(line):
                inner.append(line[quote.end() :])
            elif _continues(inner, line):
                inner.append(line)
            else:
                break
        return self._container("blockquote", start, inner)

    def _item(self, start: int, item: re.Match[str]) -> Block:
        words = self._lines[start][item.end() :]
        gap = len(item[0].expandtabs(4)) - item.end(1)
        width = item.end(1) + (gap if words and gap <= 4 else 1)
        inner = [words.rjust(len(words) + item.end(1) + gap - width)]
        for at in range(start + 1, len(self._lines)):
            line = self._lines[at]
            if not line.strip() or _indent(line) >= width:
                inner.append(line[width:])
            elif _continues(inner, line):
                inner.append(line)
            else:
                break
        return self._container("list_item", start, inner)

    def _container(self, kind: str, start: int, inner: list[str]) -> Block:
        block = self._made(kind, start, start + len(inner))
        block.children = _Lines(inner, block.start, self._depth + 1).blocks()
        return block


def _continues(inner: list[str], line: str) -> bool:
    """Return whether a line that lacks its indent or its `>` still goes on with the paragraph above it."""
    if not (line.strip() and inner[-1].strip()) or _interrupts(line) or _ITEM.match(line):
        return False
    *_, (last, role) = with_fence_roles(inner[-_DEEPEST:])
    return not (role or _interrupts(last.lstrip("> ")))


def _interrupts(line: str) -> bool:
    """Return whether a line starts a block, other than a list or a table, that ends a paragraph."""
    return any(mark.match(line) for mark in (_FENCE, _QUOTE, _RULE, _HEADING)) or _is_markup(line)


def _is_markup(line: str) -> bool:
    words = line.lstrip()
    return _indent(line) < 4 and (words.startswith("<!--") or bool(LONE_TAG.fullmatch(words)))


def _cells(row: str) -> list[str]:
    return re.split(r"(?<!\\)\|", row.strip().removeprefix("|").removesuffix("|"))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _with_spaced_indent(line: str) -> str:
    if "\t" not in line:
        return line
    words = line.lstrip(" \t")
    return line[: len(line) - len(words)].expandtabs(4) + words
