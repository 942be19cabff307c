"""The parts of a note that a tool writes, and will write again over any edit."""

import re
from collections.abc import Sequence

from dreamwell.notes.blocks import Block, walk

_OPENING = {"begin", "start"}
_CLOSING = {"end", "stop"}
# Markers that fence text off from a tool.
_HAND_WRITTEN = {"manual", "custom", "ignore", "disable"}
_WARNING = re.compile(
    r"do not (?:edit|modify)|don't edit|auto-?generated|automatically generated|自动生成|请勿(?:手动)?[编修]"
)


def generated_ranges(blocks: Sequence[Block]) -> list[tuple[int, int]]:
    """Line ranges, markers included, in order. Where they nest or touch they are one range."""
    opened: dict[str, int] = {}
    tags: dict[str, int] = {}
    ranges: list[tuple[int, int]] = []
    warnings: list[int] = []
    for block in walk(blocks):
        if block.type != "html_block":
            continue
        marker = block.text.strip().lower()
        comment = marker.startswith("<!--")
        words = re.findall(r"[^\W_]+", marker)
        name = next((word for word in words if word not in _OPENING | _CLOSING), "")
        known = opened if comment else tags
        if not _closes(marker, words):
            if _WARNING.search(marker):
                warnings.append(block.start)
            if _OPENING.intersection(words):
                known[""] = known[name] = block.start
            else:
                known.setdefault(name, block.start)
        elif (start := known.pop(name, 0)) and not _HAND_WRITTEN.intersection(words):
            warned = bool(warnings) and warnings[-1] >= start
            if comment or warned:
                ranges.append((start, block.end))
            while warnings and warnings[-1] >= start:
                warnings.pop()
    if warnings:
        ranges.append((warnings[0], blocks[-1].end))
    return _joined(ranges)


def _closes(marker: str, words: list[str]) -> bool:
    if marker.lstrip("<!- ").startswith("/"):
        return True
    return bool(_CLOSING.intersection(words[:1] + words[-1:])) and not _OPENING.intersection(words)


def _joined(ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for start, end in sorted(ranges):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined
