"""What a list item or a table's row must be read with. "peanuts" means little without "Never serve:".

The hook shares this module.
"""

from collections.abc import Sequence
from typing import NamedTuple

from dreamwell.markdown import heading_level
from dreamwell.notes.claims import Claim
from dreamwell.text import squeeze

_LONGEST = 400


class LeadIn(NamedTuple):
    line: int
    text: str
    """On one line. Of a very long one, its start and its end."""


def lead_ins(claims: Sequence[Claim], lines: Sequence[str]) -> dict[int, tuple[LeadIn, ...]]:
    """Return by each claim's first line what leads in to it, outermost first.

    That is the paragraph just above its list, table or code, the items that it is nested in, and its
    table's header.
    """
    found = {}
    above: list[_Open] = []
    header: tuple[LeadIn, ...] = ()
    previous_end = 0
    for claim in claims:
        indent = _indent(lines[claim.start - 1])
        between = lines[previous_end : claim.start - 1]
        if claim.shape == "entry" or any(map(_ends_a_list, between)):
            above = []
        above = [outer for outer in above if outer.covers(claim, indent)]
        if claim.shape != "row":
            header = ()
        elif len(between) >= 2:
            header = (LeadIn(claim.start - 2, _shortened(between[-2].lstrip("> "))),)
        found[claim.start] = (*(outer.lead_in for outer in above), *header)
        # A paragraph with a status or other fields is a claim by itself.
        if claim.shape == "bullet" or (claim.shape == "paragraph" and not claim.fields):
            above.append(_Open(LeadIn(claim.start, _words(claim)), indent, claim.shape == "paragraph"))
        previous_end = claim.end
    return found


class _Open(NamedTuple):
    """A claim that may lead in to the next."""

    lead_in: LeadIn
    indent: int
    is_paragraph: bool

    def covers(self, claim: Claim, indent: int) -> bool:
        if self.is_paragraph and claim.shape != "paragraph":
            return self.indent <= indent
        return self.indent < indent


def _ends_a_list(line: str) -> bool:
    """Return whether a line is a heading, a heading's underline or a rule."""
    marks = "".join(line.split())
    return bool(heading_level(line.lstrip("> "))) or (len(marks) >= 3 and not marks.strip("-=*_"))


def _indent(line: str) -> int:
    text = line.expandtabs(4)
    return len(text) - len(text.lstrip("> "))


def _words(claim: Claim) -> str:
    """Return a claim's words, with what keeps them from being taken as true today."""
    words = _shortened(claim.text)
    if claim.until:
        words += f" (until {claim.until})"
    if claim.status in ("disputed", "retired"):
        words += f" ({claim.status})"
    return words


def _shortened(text: str) -> str:
    text = squeeze(text)
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]}…{text[-_LONGEST // 2 :]}"
