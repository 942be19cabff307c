"""An index cut into the parts that can move by themselves, going by its Markdown alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from dreamwell.notes.blocks import Block, parse_blocks
from dreamwell.notes.links import find_links, is_local
from dreamwell.notes.note import Note


@dataclass(eq=False)
class Part:
    """A list item, a table row, a paragraph or a code block; or a heading or table head above some."""

    start: int
    end: int
    """The lines of its own words."""
    lines: range = range(0)
    """The lines that move with it: the blank ones above, its own, and those of its fields."""
    heading: str = ""
    """Its words, if it is a heading."""
    is_reference: bool = False
    """Its shape shows that it is there to be looked up: a link to a note, a table row or a code block."""
    is_frame: bool = False
    """It is a heading or a table head, which says nothing once all below it has gone."""
    above: tuple["Part", ...] = ()
    """The headings, the introducing paragraph and the table head that say what it is about."""
    below: list["Part"] = field(default_factory=list)
    """The parts that have it above them."""


def cut_into_parts(index: Note) -> list[Part]:
    """Return the parts in order. Between them they hold every line from the first one on."""
    parts: list[Part] = []
    headings: dict[int, Part] = {}
    introduction: tuple[Part, ...] = ()
    # A claim and its fields are not to be parted.
    inner_lines = {line for claim in index.claims for line in range(claim.start + 1, claim.end + 1)}
    pointers = _pointer_lines(index)
    for block in parse_blocks(index.text):
        if block.type == "heading":
            level = block.level
            headings = {outer: part for outer, part in headings.items() if outer < level}
            above = tuple(headings.values())
            is_entry = block.end + 1 in inner_lines
            headings[level] = Part(
                block.start, block.end, heading=block.text, is_frame=not is_entry, above=above
            )
            found = [headings[level]]
        else:
            found = list(_parts_of(block, tuple(headings.values()), introduction, pointers))
        parts += [part for part in found if part.start not in inner_lines]
        introduction = (parts[-1],) if block.type == "paragraph" else ()
    _connect(parts, index)
    return parts


def _parts_of(
    block: Block, headings: tuple[Part, ...], introduction: tuple[Part, ...], pointers: set[int]
) -> Iterator[Part]:
    """Yield a block's parts. A table or code that a paragraph introduces may be the rest of its sentence."""
    above = (*headings, *introduction)
    if block.type in ("bullet_list", "ordered_list"):
        for item in block.children:
            is_pointer = item.start == item.end and item.start in pointers
            yield Part(item.start, item.end, is_reference=is_pointer, above=above)
    elif block.type == "table":
        head = Part(block.start, block.start + 1, is_frame=True, above=above)
        yield head
        for body in block.children[1:]:
            for row in body.children:
                yield Part(row.start, row.end, is_reference=not introduction, above=(*above, head))
    elif block.type in ("fence", "code_block"):
        yield Part(block.start, block.end, is_reference=not introduction, above=above)
    else:
        yield Part(block.start, block.end, above=headings)


def _pointer_lines(index: Note) -> set[int]:
    """Return the bullets that open with a link to a file. A link further on may be an aside to a warning."""
    return {
        link.line
        for link in find_links(index.text)
        if is_local(link) and index.lines[link.line - 1].lstrip("-+*_ ").startswith(link.raw)
    }


def _connect(parts: Sequence[Part], index: Note) -> None:
    """Fill in the lines that move with each part, and what stands below it."""
    stop = len(index.lines) + 1
    for part in reversed(parts):
        first = part.start
        while first > 1 and not index.lines[first - 2].strip():
            first -= 1
        part.lines = range(first, stop)
        stop = first
        for outer in part.above:
            outer.below.append(part)
