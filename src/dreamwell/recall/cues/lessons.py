"""The claims of a note that have cues, read from its Markdown alone."""

from collections.abc import Iterator
from typing import NamedTuple

from dreamwell.errors import BadInput
from dreamwell.markdown import heading_level, list_marker, with_fence_roles
from dreamwell.notes.labels import FIELDS, KINDS, item_label, split_label, status_in
from dreamwell.notes.periods import date_in
from dreamwell.recall.cues.grammar import parse_cue
from dreamwell.recall.entries import blocks, branches_in, depth
from dreamwell.recall.hook_read import lesson_key
from dreamwell.recall.timing import period_text
from dreamwell.text import clip, squeeze

_LONGEST = 2_400
"""Two lessons must fit well within what an agent takes from a hook."""


class Lesson(NamedTuple):
    path: str
    line: int
    """The claim's first line."""
    key: str
    """The same for as long as the claim keeps its words: see `lesson_key`."""
    text: str
    """What the agent is told."""
    cues: tuple[str, ...]
    branches: tuple[str, ...] = ()
    """Those that its condition names."""
    until: str = ""


class _Claim(NamedTuple):
    line: int
    words: list[str]
    fields: list[tuple[int, str, str]]
    """The line, name and value of each."""


def lessons_in(path: str, text: str) -> list[Lesson]:
    """Return a note's claims that have cues, and are neither retired nor disputed."""
    lessons = []
    for claim in _cued_claims(text):
        values = {name: value for _, name, value in claim.fields}
        status = status_in(values.get("status", ""))
        if status in ("retired", "disputed"):
            continue
        words = squeeze(" ".join(claim.words))
        told = words
        if path.endswith("/SKILL.md"):
            steps = text.split("\n")[claim.fields[-1][0] :]
            told += f": {squeeze(' '.join(steps))}"
        told = clip(told, _LONGEST)
        for name in ("condition", "counterexample"):
            if name in values:
                told += f" ({FIELDS[name][0]}: {clip(values[name], 300)})"
        since, until = date_in(values.get("since", "")), date_in(values.get("until", ""))
        if since or until:
            told += f" ({period_text(since, until)})"
        if status == "unconfirmed":
            told += " (unconfirmed)"
        lesson = Lesson(
            path=path,
            line=claim.line,
            key=lesson_key(words),
            text=f"- {told} [{path}]",
            cues=tuple(value for _, name, value in claim.fields if name == "cue"),
            branches=branches_in(values.get("condition", "")),
            until=until,
        )
        lessons.append(lesson)
    return lessons


def broken_cues(text: str) -> Iterator[tuple[int, str]]:
    """Yield the line of each cue that cannot be read, and what is wrong with it."""
    for claim in _cued_claims(text):
        for line, name, value in claim.fields:
            try:
                if name == "cue":
                    parse_cue(value)
            except BadInput as error:
                yield line, str(error)


def _cued_claims(text: str) -> Iterator[_Claim]:
    lowered = text.lower()
    if not any(label.lower() in lowered for label in FIELDS["cue"]):
        return
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
    if "<!--" in text:
        lines = list(_without_comments(lines))
    heading: int | None = None
    for numbers in blocks(lines):
        if heading_level(lines[numbers[0] - 1]):
            heading = numbers[0]
            continue
        for claim in _claims_of_block(lines, numbers, heading):
            if claim.words and any(name == "cue" for _, name, _ in claim.fields):
                yield claim
        heading = None


def _without_comments(lines: list[str]) -> Iterator[str]:
    """Yield the lines, with those of an HTML comment left blank."""
    is_comment = False
    for line, role in with_fence_roles(lines):
        is_comment = is_comment or (not role and line.lstrip().startswith("<!--"))
        yield "" if is_comment else line
        is_comment = is_comment and "-->" not in line


def _claims_of_block(lines: list[str], numbers: list[int], heading: int | None) -> list[_Claim]:
    """Return a block's first claim and those nested in it. `heading` is the line just above, if it is one."""
    first = _Claim(numbers[0], [], [])
    claims = [first]
    # The claims whose items are still open, each with its indent.
    open_claims: list[tuple[float, _Claim]] = []
    is_in_field = False
    texts = [lines[number - 1] for number in numbers]
    for number, (line, role) in zip(numbers, with_fence_roles(texts), strict=True):
        marker = "" if role else list_marker(line)
        if marker:
            open_claims = [(indent, claim) for indent, claim in open_claims if indent < depth(line)]
        owner = open_claims[-1][1] if open_claims else first
        name, value = item_label(line) if marker else ("", "")
        if name in FIELDS:
            owner.fields.append((number, name, value))
        elif is_in_field and not marker:
            start, name, value = owner.fields[-1]
            owner.fields[-1] = (start, name, f"{value} {line.strip()}")
        elif not marker or not first.words:
            owner.words.append(split_label(line[len(marker) :].strip())[1])
        elif depth(line) > depth(texts[0]):
            # A nested item is a part of the claims above it, and a claim of its own.
            for claim in [first, *(claim for _, claim in open_claims)]:
                claim.words.append(line.strip())
            claims.append(_Claim(number, [split_label(line[len(marker) :])[1]], []))
            open_claims.append((depth(line), claims[-1]))
        is_in_field = name in FIELDS

    if heading and item_label(texts[0])[0] in {*FIELDS, *KINDS}:
        title = lines[heading - 1].lstrip("# ")
        claims[0] = _Claim(heading, first.words or [title], first.fields)
    return claims
