"""The sections of a file that people wrote, and which of them suit a lesson."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dreamwell.dream.prose.sentences import unquoted
from dreamwell.dream.prose.subjects import words
from dreamwell.dream.writing.layout import SECTION
from dreamwell.notes.blocks import Block, parse_blocks
from dreamwell.notes.claims import Kind
from dreamwell.notes.generated import generated_ranges
from dreamwell.notes.note import Note

_GENERAL = """rules conventions guidelines guidance instructions preferences notes tips practices general
    important common known key best working agreements 规则 规范 约定 注意事项"""
_PITFALLS = "gotchas pitfalls traps troubleshooting caveats issues problems mistakes 陷阱 常见问题"
"""Headings made of these words announce advice, and name no subject."""


@dataclass
class Section:
    """A heading and what stands below it, up to the next. The start of a file may have no heading."""

    heading: Block | None
    parents: tuple[Block, ...] = ()
    """The headings above it, without the file's title."""
    blocks: list[Block] = field(default_factory=list)
    """Up to the first rule or generated block."""
    is_title: bool = False

    @property
    def title(self) -> str:
        return self.heading.text if self.heading else ""


def sections_of(note: Note) -> list[Section]:
    """Return the sections that no tool has generated, in order."""
    blocks = parse_blocks(note.text)
    generated = generated_ranges(blocks)
    levels = [block.level for block in blocks if block.level]
    has_title = levels[:1] == [1] and levels.count(1) == 1
    sections, is_open = [Section(None, is_title=True)], True
    above: list[Block] = []
    for block in blocks:
        if block.type == "hr" or any(start <= block.start <= end for start, end in generated):
            is_open = False
        elif block.level:
            above = [heading for heading in above if heading.level < block.level]
            is_title = has_title and block.level == 1
            sections.append(Section(block, parents=tuple(above), is_title=is_title))
            if not is_title:
                above.append(block)
            is_open = True
        elif is_open:
            sections[-1].blocks.append(block)
    return sections


def fitting_sections(note: Note, sections: Sequence[Section], lesson: str, kind: Kind) -> list[Section]:
    """Return the sections in which a reader would look for the lesson, the likeliest first.

    Those on its subject come first, then those for advice of its kind, then one that we began earlier.
    """
    about, general, pitfalls = words(unquoted(lesson)), words(_GENERAL), words(_PITFALLS)
    headed = [section for section in sections if not section.is_title]
    if not headed:
        return list(sections[-1:])
    ranked = []
    for section in headed:
        # Below a heading on another subject, the lesson would seem to hold only there.
        parents = [words(parent.text) - general for parent in section.parents]
        if any(parent and parent.isdisjoint(about) for parent in parents):
            continue
        named = words(section.title)
        subject = named - general - pitfalls
        if f"## {section.title}" in SECTION.values():
            ranked.append((0, section))
        elif subject and _is_on_subject(note, section, subject, about):
            ranked.append((2 + len(subject & about), section))
        elif named and not subject and named.isdisjoint(pitfalls):
            ranked.append((1, section))
        elif named and not subject and kind in ("trap", "failure"):
            ranked.append((2, section))
    return [section for _, section in sorted(ranked, key=lambda pair: -pair[0])]


def _is_on_subject(note: Note, section: Section, subject: frozenset[str], about: frozenset[str]) -> bool:
    """Whether the lesson names all of a heading, or half of it and a fair part of what stands below."""
    if subject <= about:
        return True
    if 2 * len(subject & about) < len(subject) or not section.blocks:
        return False
    body = "".join(note.lines[section.blocks[0].start - 1 : section.blocks[-1].end])
    return 2 * len(about & (words(body) | subject)) > len(about)
