"""Putting one sentence into a file in that file's style, and taking it out again."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dreamwell.dream.placing.sections import Section, fitting_sections, sections_of
from dreamwell.dream.writing.layout import SECTION
from dreamwell.errors import BadInput
from dreamwell.markdown import front_matter_length, list_marker
from dreamwell.notes.blocks import Block
from dreamwell.notes.claims import Claim, Kind
from dreamwell.notes.labels import language_of
from dreamwell.notes.note import Note
from dreamwell.text import squeeze

_LISTS = ("bullet_list", "ordered_list")
_SECTION_END = ("#", "<", "---", "***", "___")


@dataclass(frozen=True)
class Insertion:
    """Where a sentence goes, and what goes with it. Lines end in a line feed here, whatever the file has."""

    after: int
    """The number of the line above it, or 0."""
    marker: str = ""
    is_spaced: bool = False
    """A blank line of its own precedes it, as in prose."""
    frame: str = ""
    """The lines that open a new list or section. They stay for as long as anything stands below them."""

    def applied(self, note: Note, sentence: str, field: str = "") -> Note:
        """Return the note with the sentence, and below it a `field`, which is a whole line."""
        spacing = "\n" if self.is_spaced else ""
        text = f"{self.frame}{spacing}{self.marker}{sentence}\n"
        if field:
            text += " " * len(self.marker) + field
        text = text.replace("\n", note.newline)
        lines = _ended_lines(note)
        return _joined(note, [*lines[: self.after], text, *lines[self.after :]])


def choose_insertion(note: Note, sentence: str, kind: Kind) -> Insertion:
    """Return the best place at which the sentence stands alone, and changes the reading of no other line.

    Raises `BadInput` if there is none.
    """
    before = [claim.text for claim in note.claims]
    for insertion in _insertions(note, sentence, kind):
        after = insertion.applied(note, sentence)
        own = find_sentence(after, sentence)
        if own and not own.generated and [claim.text for claim in after.claims if claim != own] == before:
            return insertion
    raise BadInput(f"{note.path} has no place for it outside its generated blocks and code fences")


def find_sentence(note: Note, sentence: str) -> Claim | None:
    """Return the bullet or paragraph that is this sentence, however its lines have been wrapped since."""
    for claim in note.claims:
        written = "".join(note.lines[claim.text_start - 1 : claim.text_end])
        is_prose = claim.shape in ("bullet", "paragraph")
        if is_prose and squeeze(written.removeprefix(list_marker(written))) == sentence:
            return claim
    return None


def without_claim(note: Note, claim: Claim, *, is_spaced: bool, frame: str) -> Note:
    """Return the note without an inserted sentence, and without its frame if that is left empty."""
    lines = _ended_lines(note)
    above, below = lines[: claim.text_start - 1], lines[claim.end :]
    if is_spaced and above and not above[-1].strip() and (not below or not list_marker(below[0])):
        above.pop()
    following = next((line for line in below if line.strip()), "#")
    framing = frame.splitlines()
    is_framed = [line.rstrip("\r\n") for line in above[-len(framing) :]] == framing
    if framing and is_framed and following.startswith(_SECTION_END):
        del above[-len(framing) :]
    return _joined(note, [*above, *below])


def _insertions(note: Note, sentence: str, kind: Kind) -> Iterator[Insertion]:
    """Yield the places for a sentence, the best first. The last is a new section at the end."""
    sections = sections_of(note)
    marker = _usual_marker(note, sections)
    for section in fitting_sections(note, sections, sentence, kind):
        if insertion := _in_section(note, section, marker):
            yield insertion
    levels = [section.heading.level for section in sections if section.heading and not section.is_title]
    end = len(note.lines)
    while end and not note.lines[end - 1].strip():
        end -= 1
    if end <= front_matter_length(note.lines):
        yield _opening(end, marker, heading="")
        return
    heading = SECTION[language_of(note.text)].replace("##", "#" * min(levels, default=2))
    yield _opening(end, marker, heading=f"\n{heading}\n")


def _in_section(note: Note, section: Section, marker: str) -> Insertion | None:
    """Continue the section's last list of advice, or else go below all that the section has."""
    blocks = section.blocks
    for position, block in reversed(list(enumerate(blocks))):
        # "These files are generated:" says what its items are, and a skill's numbers are its steps.
        is_introduced = position > 0 and blocks[position - 1].text.rstrip("*_ ").endswith((":", "："))
        are_steps = block.type == "ordered_list" and (marker or note.path.endswith("SKILL.md"))
        if block.type in _LISTS and not is_introduced and not are_steps:
            return _next_item(note, block)
    last = blocks[-1] if blocks else section.heading
    if last is None:
        return None
    return _opening(last.end, "" if last.type == "bullet_list" else marker, heading="")


def _opening(after: int, marker: str, *, heading: str) -> Insertion:
    """Return the first item of a new list, or with no marker, a paragraph."""
    if not after:
        return Insertion(0, marker)
    if not marker:
        return Insertion(after, is_spaced=True, frame=heading)
    return Insertion(after, marker, frame=f"{heading}\n")


def _next_item(note: Note, items: Block) -> Insertion:
    markers = [list_marker(note.lines[item.start - 1]) for item in items.children]
    marker, last = markers[-1], items.children[-1]
    # Some people number every item 1.
    if len(markers) == 1 or markers[-2] != marker:
        marker = re.sub(r"\d+", lambda number: str(int(number[0]) + 1), marker)
    is_spaced = len(markers) > 1 and not note.lines[last.start - 2].strip()
    return Insertion(items.end, marker, is_spaced=is_spaced)


def _usual_marker(note: Note, sections: Sequence[Section]) -> str:
    """Return the bullet that the file uses most, or "" for a file that gets along without bullets."""
    markers: Counter[str] = Counter()
    others = 0
    for section in sections:
        for block in section.blocks:
            if block.type == "bullet_list":
                markers[list_marker(note.lines[block.start - 1]).lstrip()] += len(block.children)
            others += {"paragraph": 1, "ordered_list": 2}.get(block.type, 0)
    if markers:
        return markers.most_common(1)[0][0]
    return "" if others > 1 else "- "


def _ended_lines(note: Note) -> list[str]:
    return [line if line.endswith("\n") else line + note.newline for line in note.lines]


def _joined(note: Note, lines: Sequence[str]) -> Note:
    """Return these lines saved as the note was, with or without a final line end."""
    text = "".join(lines)
    if note.text and not note.text.endswith("\n"):
        text = text.removesuffix("\n").removesuffix("\r")
    return Note(note.path, note.decoded.encode(text))
