"""A note as a source, whose passages are its claims."""

import re
from collections.abc import Sequence

from dreamwell.markdown import as_code
from dreamwell.notes.claims import Claim, parse_claims
from dreamwell.notes.index import find_index
from dreamwell.notes.note import Note
from dreamwell.redaction import redact
from dreamwell.text import clip, squeeze
from dreamwell.wiki.dates import first_date
from dreamwell.wiki.markdown import heading_of, without_emphasis
from dreamwell.wiki.source import Passage, Source, line_starts

_LEAD_IN = re.compile(r".{0,30}[:：][*_\s]*+")
_POINTER = re.compile(r"[^\w\[]*+(?:\[\[|\[[^\[\]]*+\]\((?![a-z]+://))")


def note_source(note: Note, recorded: str, patterns: Sequence[str]) -> Source:
    """Return a note as a source. `recorded` is the day on which the store got this version of it."""
    text = _redacted(note.text.replace("\r\n", "\n"), patterns)
    lines = text.split("\n")
    starts = line_starts(lines)
    is_index = bool(find_index([note.path]))
    passages = []
    for claim in parse_claims(text):
        if (
            not claim.text.strip()
            or _LEAD_IN.fullmatch(claim.text)
            or (is_index and _POINTER.match(claim.text))
        ):
            continue
        passage = Passage(
            start=starts[claim.start - 1],
            end=starts[claim.end - 1] + max(len(lines[claim.end - 1]), 1),
            quote=_with_standing(claim),
            heading=claim.heading,
            date=first_date(claim.heading),
        )
        passages.append(passage)
    title = redact(note.front_matter.get("name", ""), patterns) or heading_of(note.path, text)
    if " " not in title and not title[:1].isupper():
        title = re.sub(r"[_-]+", " ", title).capitalize()
    return Source(
        name=note.path,
        original=text,
        text=text,
        passages=tuple(passages),
        title=clip(title.replace("`", ""), 60),
        description=clip(redact(note.front_matter.get("description", ""), patterns), 200),
        date=first_date(note.path) or recorded,
        is_date_stated=True,
        label=note.path,
    )


def words_of(claim: Claim) -> str:
    """Return what a claim says, with when it does and does not apply."""
    fields = {"Condition": claim.condition, "Counterexample": claim.counterexample, "Since": claim.since}
    words = squeeze(claim.text)
    words = as_code(words) if claim.shape == "code" and "`" not in words else without_emphasis(words)
    further = [f"{name}: {squeeze(value)}" for name, value in fields.items() if value]
    return f"{words} ({'; '.join(further)})" if further else words


def _with_standing(claim: Claim) -> str:
    marks = [claim.kind, claim.status, claim.until and f"until {claim.until}"]
    standing = ", ".join(filter(None, marks))
    return f"{words_of(claim)} [{standing}]" if standing else words_of(claim)


def _redacted(text: str, patterns: Sequence[str]) -> str:
    """Return a text without secrets, in which the lines after one of several lines keep their numbers."""
    lines, kept = text.split("\n"), redact(text, patterns).split("\n")
    if len(kept) == len(lines):
        return "\n".join(kept)
    placed: list[str] = []
    for line in kept:
        if "[redacted " not in line and line.strip() and line in lines[len(placed) :]:
            placed += [""] * (lines.index(line, len(placed)) - len(placed))
        placed.append(line)
    return "\n".join(placed)
