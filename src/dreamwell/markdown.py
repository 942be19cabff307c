"""Reading Markdown line by line: front matter, fences, headings, list markers and code spans.

The hook shares this module, so it keeps to the standard library and compiles no pattern until it is used.
It does not know how blocks nest, nor underlined headings: `notes.blocks` does, at the cost of a parser.
What the label of a list item means is in `notes.labels`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from dreamwell.text import squeeze

FenceRole = Literal["", "opening", "inside", "closing"]

FRONT_MATTER_KEY = r"""([ \t]*+)["']?([\w.-]++)["']? ?(?::(?!//)|[：=])(.*)"""
"""A pattern for a line of front matter. Its groups are the indent, the key and the value."""


def front_matter_length(lines: Sequence[str]) -> int:
    """Return how many lines the front matter takes, whether or not it was closed."""
    first = next((number for number, line in enumerate(lines) if line.strip()), None)
    if first is None or lines[first].strip() not in ("---", "+++"):
        return 0
    unclosed, keyed, unbroken, gap = first + 1, False, True, False
    for number in range(first + 1, len(lines)):
        line = lines[number].rstrip()
        if line in (lines[first].strip(), "..."):
            # With lines but no key between them, the two marks are rules.
            return number + 1 if keyed or unbroken else unclosed
        if not line:
            gap = True
            continue
        belongs = bool(re.match(FRONT_MATTER_KEY, line)) or (keyed and line[0] in " \t")
        if gap and not belongs:
            break
        unbroken = unbroken and belongs and not (gap and keyed)
        if unbroken:
            unclosed = number + 1
        keyed, gap = keyed or belongs, False
    return unclosed


def with_fence_roles(lines: Iterable[str]) -> Iterator[tuple[str, FenceRole]]:
    """Yield each line with its part in a fenced code block, or with "" if it stands outside any.

    Only a bare run of the same mark, at least as long as the one that opened a block, closes it.
    """
    fence = ""
    for line in lines:
        if not fence:
            fence = _opening_fence(line)
            yield line, "opening" if fence else ""
        elif fence in line and not line.strip().strip(fence[0]):
            fence = ""
            yield line, "closing"
        else:
            yield line, "inside"


def _opening_fence(line: str) -> str:
    if "```" not in line and "~~~" not in line:
        return ""
    # Backticks that come again on the line are a code span.
    found = re.match(r"[ \t]*+(?:(?:[-*+]|\d{1,9}[.)]) ++)?(`{3,}+(?!.*`)|~{3,}+)", line)
    return found[1] if found else ""


def unfenced_lines(text: str) -> Iterator[str]:
    """Yield the lines that are no part of a fenced code block."""
    return (line for line, role in with_fence_roles(text.split("\n")) if not role)


def heading_level(line: str) -> int:
    """Return the number of `#` marks with which a heading opens, or 0 if the line is no heading."""
    level = len(line) - len(line.lstrip("#"))
    return level if level <= 6 and not line[level : level + 1].strip() else 0


def headings(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield the line number, level and title of each titled heading, outside front matter and fences."""
    lines = text.removeprefix("\ufeff").split("\n")
    skipped = front_matter_length(lines)
    for number, (line, role) in enumerate(with_fence_roles(lines[skipped:]), skipped + 1):
        level = 0 if role else heading_level(line)
        if level and (title := line[level:].strip()):
            yield number, level, title


def list_marker(line: str) -> str:
    """Return all that precedes a list item's words, from the indent on, or "" if the line is no item."""
    found = re.match(r"[\s>]*+(?:[-*+]|\d{1,9}[.)])\s++", line)
    return found[0] if found else ""


def find_code_spans(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield where each code span starts and ends, backticks included, and the code in it.

    A span lies on one line, between two runs of backticks of the same length.
    """
    if "`" not in text:
        return
    backticks = re.compile("`+")
    for line in re.finditer("`.*", text):
        runs = list(backticks.finditer(text, line.start(), line.end()))
        last_of_its_length = {run[0]: run for run in runs}
        opening = None
        for run in runs:
            if opening is None:
                opening = None if last_of_its_length[run[0]] is run else run
            elif run[0] == opening[0]:
                yield opening.start(), run.end(), text[opening.end() : run.start()].strip()
                opening = None


def code_spans(text: str) -> list[str]:
    """Return the code in each span, with plain spaces for no-break ones."""
    return [code for _, _, code in find_code_spans(text.replace("\xa0", " "))]


def outside_code_spans(text: str) -> list[str]:
    """Return the pieces of `text` before, between and after its code spans."""
    pieces, position = [], 0
    for start, end, _ in find_code_spans(text):
        pieces.append(text[position:start])
        position = end
    return [*pieces, text[position:]]


def mask(text: str) -> str:
    """Return `text` with the inside of each code span turned to underscores. All else keeps its position."""
    if "`" not in text:
        return text
    pieces, position = [], 0
    for start, end, _ in find_code_spans(text):
        pieces += [text[position:start], "`", "_" * (end - start - 2), "`"]
        position = end
    return "".join(pieces) + text[position:]


def as_code(text: str) -> str:
    """Return `text` as a code span on one line, whatever backticks it holds."""
    text = squeeze(text)
    if "`" not in text:
        return f"`{text}`"
    bar = "`" * (1 + max(map(len, re.findall("`+", text))))
    return f"{bar} {text} {bar}"
