"""A note as the briefing reads it: its labelled claims, and the free text around them.

The hook shares this module.
"""

from functools import cached_property

from dreamwell.markdown import front_matter_length, heading_level, list_marker
from dreamwell.notes.claims import Claim, claims_in
from dreamwell.notes.front_matter import parse_front_matter
from dreamwell.notes.labels import FIELDS, KINDS, STATUSES, item_label
from dreamwell.notes.lead_ins import LeadIn, lead_ins
from dreamwell.notes.plain_blocks import plain_blocks
from dreamwell.recall.hook_read import digest

_SPELLINGS = (*STATUSES.values(), *KINDS.values(), FIELDS["cue"], FIELDS["since"], FIELDS["until"])
_LABELS = {word.lower() for known in _SPELLINGS for word in known}


class NoteText:
    """A note's text, and what is read from it when it is needed."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")

    @cached_property
    def claims(self) -> tuple[Claim, ...]:
        return claims_in(plain_blocks(self.text))

    @cached_property
    def front_matter(self) -> dict[str, str]:
        return parse_front_matter(self.lines)

    @property
    def digest(self) -> str:
        return digest("\n".join(self.lines))

    @property
    def is_skill(self) -> bool:
        return self.path.startswith("skills/") and self.path.endswith("/SKILL.md")

    @cached_property
    def labelled(self) -> list[Claim]:
        """The claims with a status, a kind, cues or dates. Most notes have none, and need no parsing."""
        text = self.text.lower()
        if self.is_skill or not any(label in text for label in _LABELS):
            return []
        return [claim for claim in self.claims if _is_labelled(claim)]

    def words(self, claim: Claim) -> str:
        """Return a claim's words, after whatever leads in to it."""
        above = () if claim.shape == "entry" else self._lead_ins.get(claim.start, ())
        return " … ".join([*(lead_in.text for lead_in in above), claim.text])

    @cached_property
    def _lead_ins(self) -> dict[int, tuple[LeadIn, ...]]:
        return lead_ins(self.claims, self.lines)

    def details(self, claim: Claim) -> list[str]:
        """Return the words of the plain list items that are nested in a labelled claim."""
        lines = [self.lines[number - 1] for number in self.nested_in(claim)]
        details = [line for line in lines if line.strip() and item_label(line)[0] not in FIELDS]
        return [line[len(list_marker(line)) :].strip() for line in details]

    @cached_property
    def free_text(self) -> list[str]:
        """The lines that are neither front matter nor part of a labelled claim, without blank ones."""
        taken = set(range(1, front_matter_length(self.lines) + 1))
        for claim in self.labelled:
            taken.update(range(claim.start, claim.end + 1), self.nested_in(claim))
        lines = []
        for number, line in enumerate(self.lines, 1):
            if number not in taken and line.strip() and item_label(line)[0] != "asked":
                lines.append(line.rstrip())
        # Headings that stood over labelled claims alone have nothing left to say.
        while self.labelled and lines and heading_level(lines[-1]):
            lines.pop()
        return lines

    @property
    def has_prose(self) -> bool:
        """Whether it says anything beside its labelled claims and its title."""
        lines = self.free_text
        is_title = len(lines) == 1 and heading_level(lines[0]) == 1
        return (bool(lines) and not is_title) or (not self.labelled and "description" in self.front_matter)

    @cached_property
    def _labelled_lines(self) -> set[int]:
        return {claim.start for claim in self.labelled}

    def nested_in(self, claim: Claim) -> range:
        """Return the lines after a bullet that are indented below it, up to the next labelled claim."""
        end = claim.end
        depth = _indent(self.lines[claim.start - 1])
        while claim.shape == "bullet" and end < len(self.lines) and end + 1 not in self._labelled_lines:
            if self.lines[end].strip() and _indent(self.lines[end]) <= depth:
                break
            end += 1
        while end > claim.end and not self.lines[end - 1].strip():
            end -= 1
        return range(claim.end + 1, end + 1)


def _is_labelled(claim: Claim) -> bool:
    return bool(claim.status or claim.kind or claim.cues or claim.since or claim.until)


def _indent(line: str) -> int:
    text = line.expandtabs(4)
    return len(text) - len(text.lstrip("> "))
