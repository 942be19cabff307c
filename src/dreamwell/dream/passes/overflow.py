"""Bringing an index within its limit, by moving detail into notes and leaving links.

Sizes are taken at their worst, with every other change that lengthens the index and none that
shortens it, so the move holds whichever of them are accepted.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby, islice

from dreamwell.dream.edits import append
from dreamwell.dream.passes.links import pointer
from dreamwell.dream.proposal import Edit
from dreamwell.dream.prose.sentences import mask
from dreamwell.dream.writing.layout import SECTION
from dreamwell.notes.blocks import parse_blocks
from dreamwell.notes.index import MAX_CHARACTERS, MAX_LINES
from dreamwell.notes.labels import language_of
from dreamwell.notes.note import Note
from dreamwell.notes.paths import slug

# What goes first.
DETAIL, POINTER, CAUTION, STANDING, PINNED = range(5)

_STANDING = re.compile(
    r"""(?:^|[.!:;]\s)[\W\d]{0,8}(?:always|never|do\ not|don['’]t|prefer|avoid|important)\b
      | \buser\ (?:wants|prefers|likes|dislikes|asked)\b | 必须|务必|禁止|不要|不得|一律|永远""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_CAUTION = re.compile(r"\b(?:always|never|must|do not|don['’]t|critical)\b", re.IGNORECASE)
_RULES = re.compile(
    r"\b(?:rules?|preferences?|feedback|principles?|conventions?|instructions?|workflow)\b|规则|规范|偏好|约定",
    re.IGNORECASE,
)
_MORE = {"en": ("More detail", "More on this"), "zh": ("更多细节", "详见")}
_FILL = 0.92
"""The share of the limit that is used, so that the next few lines do not need another move."""
_LONG_SECTION = 40
_MOST_NOTES = 30


@dataclass
class _Block:
    start: int
    end: int
    rank: int
    moved: bool = False


@dataclass
class _Section:
    heading: str
    start: int
    end: int
    leaf: bool
    """It has no subsections, so its heading can go with it."""
    blocks: list[_Block] = field(default_factory=list)

    @property
    def whole(self) -> bool:
        return self.leaf and bool(self.blocks) and all(block.moved for block in self.blocks)


class _Size:
    """Lines and characters, each as a share of its limit."""

    def __init__(self, index: Note, others: Sequence[Edit]) -> None:
        lines, characters = [0, *(1 for _ in index.lines), 0], [0, *map(len, index.lines), 0]
        for edit in others:
            old = index.lines[edit.start - 1 : edit.end]
            at = edit.start if old else 0
            lines[at] += max(edit.text.count("\n") - len(old), 0)
            characters[at] += max(len(edit.text.replace("\n", index.newline)) - sum(map(len, old)), 0)
        self._lines, self._characters = list(accumulate(lines)), list(accumulate(characters))
        self.lines, self.characters = self._lines[-1], self._characters[-1]

    def within(self, share: float) -> bool:
        return self.lines <= MAX_LINES * share and self.characters <= MAX_CHARACTERS * share

    def remove(self, start: int, end: int) -> None:
        self.lines -= self._lines[end] - self._lines[start - 1]
        self.characters -= self._characters[end] - self._characters[start - 1]

    def add(self, text: str) -> None:
        self.lines += text.count("\n")
        self.characters += len(text) + text.count("\n")


def fits(index: Note, others: Sequence[Edit]) -> bool:
    return _Size(index, others).within(1)


def plan(index: Note, others: Sequence[Edit], taken: set[str]) -> tuple[list[Edit], int]:
    """The edits, and the highest rank of what they move. `taken` holds the paths in use, in lower case."""
    sections = _sections(index, others)
    for rank in range(PINNED):
        # From the bottom up, since that is the part which never loaded.
        for section in reversed(sections):
            movable = [block for block in reversed(section.blocks) if block.rank <= rank and not block.moved]
            if (
                sum(block.end - block.start + 1 for block in movable) < 2
                and rank < CAUTION
                and index.text.count("\n") > MAX_LINES
            ):
                continue
            step = 10 if section.end - section.start > _LONG_SECTION else max(len(movable), 1)
            for at in range(0, len(movable), step):
                for block in movable[at : at + step]:
                    block.moved = True
                if _staying(sections) > MAX_LINES:
                    continue
                edits = list(_edits(index, sections, set(taken)))
                if _after(index, others, edits).within(_FILL):
                    return edits, rank
        edits = list(_edits(index, sections, set(taken)))
        if rank >= CAUTION and _after(index, others, edits).within(1):
            break
    return edits, rank


def _staying(sections: list[_Section]) -> int:
    """A quick count of the blocks that stay, which stops once they are too many."""
    staying = (block for section in sections for block in section.blocks if not block.moved)
    return len(list(islice(staying, MAX_LINES + 1)))


def _after(index: Note, others: Sequence[Edit], edits: list[Edit]) -> _Size:
    size = _Size(index, others)
    for edit in edits:
        if edit.move_to:
            size.remove(edit.start, edit.end)
        if edit.path == index.path:
            size.add(edit.text)
    return size


def _edits(index: Note, sections: list[_Section], taken: set[str]) -> Iterator[Edit]:
    more, here = _MORE[language_of(index.text[:2000])]
    crowded = sum(section.whole for section in sections) > _MOST_NOTES
    overflow = free_path(more, taken) if crowded else ""
    listed: dict[str, str] = {}
    for section in sections:
        runs = [list(run) for moved, run in groupby(section.blocks, lambda block: block.moved) if moved]
        if not runs:
            continue
        shared = crowded and section.whole
        name = more if shared or not section.heading else section.heading
        path = overflow if shared else free_path(name, taken)
        if section.whole:
            listed[path] = pointer(name, path)
            yield Edit(index.path, section.start, section.end, "", path)
            continue
        yield append(path, f"# {name}\n\n")
        for run in runs:
            gap = "" if index.lines[run[-1].end - 1].strip() else "\n"
            link = pointer(here, path) if run is runs[-1] else ""
            yield Edit(index.path, run[0].start, run[-1].end, link + gap, path)
    if listed:
        spaced = sections[-1].whole or not index.lines[-1].strip()
        yield append(index.path, f"{'' if spaced else chr(10)}## {more}\n{''.join(listed.values())}")


def free_path(name: str, taken: set[str]) -> str:
    """A new note's path, beside the index so that the links in what is moved there still hold."""
    path, copy = f"{slug(name)}.md", 1
    while path.casefold() in taken:
        copy += 1
        path = f"{slug(name)}-{copy}.md"
    taken.add(path.casefold())
    return path


def _sections(index: Note, others: Sequence[Edit]) -> list[_Section]:
    """Each heading with the blocks below it. Blank lines go with the block above."""
    sections = [_Section("", 1, 0, leaf=False)]
    level, opened = 0, False
    for block in parse_blocks(index.text):
        section = sections[-1]
        if block.type == "heading":
            depth = len(index.lines[block.start - 1]) - len(index.lines[block.start - 1].lstrip("#"))
            section.leaf &= depth <= level
            sections.append(_Section(block.text, block.start, 0, leaf=depth > 1 or len(sections) > 1))
            level, opened = depth, False
            continue
        # A list is cut into its items, unless a line above introduces it or the items are steps.
        long = block.end - block.start > _LONG_SECTION
        cut = block.type.endswith("_list") and (long or (block.type == "bullet_list" and not opened))
        if cut or not opened:
            section.blocks += [_Block(each.start, 0, DETAIL) for each in (block.children if cut else [block])]
        opened = block.type == "paragraph" and block.text.rstrip("*").endswith((":", "："))
    for section, following in zip(
        sections, [*(each.start for each in sections[1:]), len(index.lines) + 1], strict=True
    ):
        section.end = following - 1
        for each, start in zip(
            section.blocks, [*(each.start for each in section.blocks[1:]), following], strict=False
        ):
            each.end = start - 1
            each.rank = _rank("".join(index.lines[each.start - 1 : each.end]), section.heading)
    _pin(index, sections, others)
    return sections


def _rank(text: str, heading: str) -> int:
    prose = mask(text)
    if _STANDING.search(prose) or _RULES.search(heading) or f"## {heading}" in SECTION.values():
        return STANDING
    if _CAUTION.search(prose):
        return CAUTION
    return POINTER if ".md" in text or "[[" in text else DETAIL


def _pin(index: Note, sections: list[_Section], others: Sequence[Edit]) -> None:
    """Keep in place what cannot move by itself, and give an entry's lines one rank."""
    at = {
        line: block
        for section in sections
        for block in section.blocks
        for line in range(block.start, block.end + 1)
    }
    pinned = [line for claim in index.claims if claim.generated for line in (claim.start, *claim.generated)]
    for edit in others:
        # A new line has to stay loaded, and an edit cannot be half moved.
        if edit.end < edit.start <= len(index.lines):
            pinned.append(edit.end)
        elif edit.start <= edit.end and at.get(edit.start) is not at.get(edit.end):
            pinned += range(edit.start, edit.end + 1)
    for claim in (claim for claim in index.claims if claim.fields):
        own = [at[line] for line in range(claim.start, claim.end + 1) if line in at]
        rank = STANDING if claim.kind in ("rule", "trap", "preference") else max(block.rank for block in own)
        for block in own:
            block.rank = rank
    for line in pinned:
        if line in at:
            at[line].rank = PINNED
