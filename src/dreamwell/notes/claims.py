"""The claims in a note: bullets, paragraphs, table rows, code blocks and headed entries.

Any text parses. Claims come in the order of their lines, and no line belongs to two.
"""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal, cast

from dreamwell.notes.blocks import Block, parse_blocks, walk
from dreamwell.notes.generated import generated_ranges
from dreamwell.notes.labels import FIELDS, KINDS, split_label, status_in
from dreamwell.notes.periods import date_in, has_begun, has_ended
from dreamwell.text import squeeze

Status = Literal["unconfirmed", "confirmed", "disputed", "retired"]
Kind = Literal["fact", "preference", "failure", "hypothesis", "rule", "trap"]
Shape = Literal["bullet", "paragraph", "entry", "code", "row"]

_LISTS = ("bullet_list", "ordered_list")
_ID = re.compile(r"([A-Z]{1,4}-\d++)(?![A-Za-z])[\s.:：、]*+")
_CITATION = re.compile(r"(?<![\w./-])([\w./-]++):(\d{1,9})(?!\d)`?\s*+")
# A quote may hold quotation marks, so it ends at the last one before the next citation or the line's end.
_QUOTE = re.compile(
    r"""["“「](.{0,1000}?)["”」](?=[^"”」\n]{0,300}+(?:\n|$)|[^"”」\n]{1,40}?(?<![\w./-])[\w/-]{4,80}+:\d)""",
    re.DOTALL,
)
_PLAIN_QUOTE = re.compile(r"""["“「]([^"”」]{0,1000}+)["”」]""")


@dataclass(frozen=True)
class Citation:
    session: str
    """A prefix of the session's id."""
    line: int
    quote: str = ""


@dataclass(frozen=True)
class Claim:
    start: int
    end: int
    """1-based and inclusive, covering an entry's heading and the fields that follow the words."""
    text: str
    """Its own words, with no list marker, heading marks or labels."""
    text_start: int
    text_end: int
    shape: Shape
    heading: str = ""
    """The nearest heading above; for an entry, its own title."""
    id: str = ""
    status: Status | None = None
    kind: Kind | None = None
    condition: str = ""
    counterexample: str = ""
    depends: str = ""
    evidence: tuple[Citation, ...] = ()
    fields: tuple[tuple[str, int], ...] = ()
    """The name and first line of each field between `start` and `end`."""
    generated: tuple[int, int] | None = None
    """The lines of the tool-generated block that holds it."""
    cues: tuple[str, ...] = ()
    """As they are written. `recall.cues` reads them."""
    since: str = ""
    until: str = ""
    """Each a year, a month or a day, as in `2026-01`, or "" where it is not known."""
    asked_as: str = ""
    """Other words by which it may be asked for."""

    def holds_on(self, day: str) -> bool:
        """Whether it was true on a day, written as in `2026-01-31`, as far as its dates and status tell."""
        return has_begun(self.since, day) and not self.is_over(day)

    def is_over(self, day: str) -> bool:
        """Whether it had ended by that day. What is still to come is not over."""
        return has_ended(self.until, day, was_replaced=self.status == "retired")

    def is_titled_by(self, line: str) -> bool:
        """Whether a line of the index is a bare link under this entry's title, as a cued lesson may have."""
        title = self.heading.replace("[", "(").replace("]", ")")
        return self.shape == "entry" and f"[{title}](" in line and ") — " not in line


def parse_claims(text: str) -> tuple[Claim, ...]:
    return claims_in(parse_blocks(text))


def claim_key(claim: Claim) -> str:
    """The same wherever the claim moves and whatever its status. New words make a new claim."""
    return hashlib.sha256(squeeze(claim.text).encode()).hexdigest()


def claims_in(blocks: Sequence[Block]) -> tuple[Claim, ...]:
    reader = _Reader()
    reader.read(blocks)
    ranges = generated_ranges(blocks) if any("<!--" in block.text for block in walk(blocks)) else []
    if not ranges:
        return tuple(reader.claims)
    return tuple(replace(claim, generated=_holding(ranges, claim.start)) for claim in reader.claims)


def _holding(ranges: list[tuple[int, int]], line: int) -> tuple[int, int] | None:
    before = bisect_right(ranges, line, key=lambda lines: lines[0])
    return ranges[before - 1] if before and line <= ranges[before - 1][1] else None


class _Reader:
    """Turns blocks into claims. A claim takes its fields out of the list that follows it."""

    def __init__(self) -> None:
        self.claims: list[Claim] = []
        self.heading = ""

    def read(self, blocks: Sequence[Block], item: Block | None = None) -> None:
        for position, block in enumerate(blocks):
            after = blocks[position + 1] if position + 1 < len(blocks) else None
            items = after.children if after and after.type in _LISTS else []
            claim = None
            if block.type == "heading":
                self.heading = block.text
                claim = _entry(block, items)
            elif block.type == "paragraph":
                claim = _prose(block, items, self.heading, item if position == 0 else None)
            elif block.type in ("fence", "code_block"):
                claim = _code(block, items, self.heading)
            elif block.type == "tr":
                claim = Claim(block.start, block.end, block.text, block.start, block.end, "row", self.heading)
            elif block.type != "thead":
                self.read(block.children, block if block.type == "list_item" else None)
            if claim:
                self.claims.append(claim)


def _entry(heading: Block, items: list[Block]) -> Claim | None:
    id = _ID.match(heading.text)
    names = [_name(item) for item in items]
    # Keys that we do not know may stand between an entry's fields, but not between free bullets.
    if not id:
        names = list(takewhile(bool, names))
    kinds = [position for position, name in enumerate(names) if name in KINDS]
    if len(kinds) > 1:
        if not id:
            return None
        names = names[: kinds[1]]
    if not any(names) or not (id or "status" in names or "cue" in names or (kinds and len(names) > 1)):
        return None
    own = items[: max(position for position, name in enumerate(names) if name) + 1]
    del items[: len(own)]
    title = heading.text[id.end() :] if id else heading.text
    claim = Claim(heading.start, own[-1].end, title, heading.start, heading.end, "entry", title)
    if kinds:
        words = own[kinds[0]]
        kind = cast(Kind, names[kinds[0]])
        claim = replace(claim, text=_value(words), text_start=words.start, text_end=words.end, kind=kind)
    return _with_fields(replace(claim, id=id[1] if id else ""), [i for i in own if _name(i) in FIELDS])


def _prose(paragraph: Block, items: list[Block], heading: str, item: Block | None) -> Claim:
    text = _unwrapped(paragraph.text)
    name, words = split_label(text)
    kind = cast(Kind, name) if name in KINDS and words else None
    start, end = paragraph.start, paragraph.end
    shape: Shape = "bullet" if item else "paragraph"
    claim = Claim(
        (item or paragraph).start, end, words if kind else text, start, end, shape, heading, kind=kind
    )
    claim = _take_fields(claim, items)
    if item and (later := [child for child in items if _name(child) in FIELDS]):
        items[:] = [child for child in items if _name(child) not in FIELDS]
        # These lie past the claim's lines, where no edit of it reaches, so its own status comes first.
        extended = _with_fields(claim, later)
        claim = replace(extended, fields=claim.fields, status=claim.status or extended.status)
    return claim


def _code(block: Block, items: list[Block], heading: str) -> Claim | None:
    if not block.text.strip():
        return None
    text = block.text.removesuffix("\n")
    first = min(block.start + (block.type == "fence"), block.end)
    last = min(first + text.count("\n"), block.end)
    return _take_fields(Claim(block.start, block.end, text, first, last, "code", heading), items)


def _take_fields(claim: Claim, items: list[Block]) -> Claim:
    fields = list(takewhile(lambda item: _name(item) in FIELDS, items))
    if not fields:
        return claim
    del items[: len(fields)]
    return _with_fields(replace(claim, end=fields[-1].end), fields)


def _with_fields(claim: Claim, items: Sequence[Block]) -> Claim:
    values: dict[str, list[str]] = {name: [] for name in FIELDS}
    for item in items:
        values[_name(item)].append(_value(item))
    return replace(
        claim,
        status=cast(Status, status_in(values["status"][-1])) if values["status"] else claim.status,
        condition="; ".join(filter(None, [claim.condition, *values["condition"]])),
        counterexample="; ".join(filter(None, [claim.counterexample, *values["counterexample"]])),
        depends="; ".join(filter(None, [claim.depends, *values["depends"]])),
        evidence=claim.evidence + citations_of("\n".join(values["evidence"])),
        cues=(*claim.cues, *values["cue"]),
        since=date_in(values["since"][-1]) if values["since"] else claim.since,
        until=date_in(values["until"][-1]) if values["until"] else claim.until,
        asked_as=", ".join(filter(None, [claim.asked_as, *values["asked"]])),
        fields=claim.fields + tuple((_name(item), item.start) for item in items),
    )


def _name(item: Block) -> str:
    """The field or kind with which a list item is labelled."""
    first = item.children[0] if item.children else None
    return split_label(first.text)[0] if first and first.type == "paragraph" else ""


def _value(item: Block) -> str:
    """All the words of a labelled item, those nested in it included."""
    first, *rest = (_unwrapped(block.text) for block in walk(item.children) if block.text)
    return "\n".join([split_label(first)[1], *rest]).strip()


def _unwrapped(text: str) -> str:
    return "\n".join(line.strip() for line in text.strip().split("\n")) if "\n" in text else text


def citations_of(value: str) -> tuple[Citation, ...]:
    """Return the citations in the value of an evidence field."""
    citations = []
    position = 0
    while found := _CITATION.search(value, position):
        quote = _QUOTE.match(value, found.end()) or _PLAIN_QUOTE.match(value, found.end())
        position = (quote or found).end()
        # Chinese puts no space before an id.
        session = re.sub(r"^[^\x00-\x7f]++(?=[0-9a-f]{8})", "", found[1])
        time_of_day = re.fullmatch(r"(?:\d{4}-\d\d-\d\dT)?\d\d?", session)
        if quote or not time_of_day:
            citations.append(Citation(session, int(found[2]), quote[1] if quote else ""))
    return tuple(citations)
