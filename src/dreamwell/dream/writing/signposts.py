"""What leads a session to a claim: its line in the index, its headings, and its note's front matter.

An agent reads these before it opens the note, and often instead, so they change with the claim.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from dreamwell.dream.proposal import Edit, Proposal
from dreamwell.dream.record import Record
from dreamwell.dream.writing.echoes import Echo
from dreamwell.errors import BadInput
from dreamwell.markdown import front_matter_length
from dreamwell.notes.blocks import parse_blocks
from dreamwell.notes.claims import Claim
from dreamwell.notes.labels import label, language_of
from dreamwell.notes.links import Link, find_links, resolve
from dreamwell.notes.note import Note
from dreamwell.notes.paths import slug

_Mend = Callable[[str], str]
"""Takes a line without its end, and returns it mended. An empty line is to go."""

_KEY = re.compile(r"(name|title|description)( ?[:=] *+)(.*)")
_HEADING = re.compile(r"( {0,3}#{1,6} ++(?:[A-Z]{1,4}-\d++[ .:：]++|\d++[.)] )?|)(.*)")
_OPENING = re.compile(r"[\s>|*+—–:：-]*+(?:\d{1,9}[.)] )?")
_AFTER_LINK = re.compile(r"[\s|*—–:：-]*+")
_NEEDS_QUOTES = re.compile(r"^[^\w(]|: | #|:$")


def with_signposts(record: Record, proposal: Proposal, edits: Sequence[Edit]) -> list[Edit]:
    """Return the edits of a correction or a retirement, with those that mend the claim's signposts.

    Raises `BadInput` if the index needs mending and cannot be written.
    """
    edits = list(edits)
    for path in dict.fromkeys(target.path for target in proposal.targets):
        note = record.notes[path]
        claims = [target.claim for target in proposal.targets if target.path == path]
        for claim in _stating(record, proposal, path, claims):
            staying = [other for other in note.claims if other not in claims]
            for mended_path, number, mend in _signposts(record, proposal, note, claim, staying):
                _mend_line(record.notes[mended_path], number, mend, edits)
    if any(edit.path in record.read_only for edit in edits):
        raise BadInput(f"{record.index} says the same, and cannot be written")
    return edits


def _stating(record: Record, proposal: Proposal, path: str, claims: list[Claim]) -> list[Claim]:
    """The claims whose signposts matter. A correction's new words answer only to its first in a note."""
    if proposal.action == "retire":
        return claims
    is_pointer = path == record.index and find_links(claims[0].text)
    return [] if is_pointer or claims[0].generated or claims[0].shape == "code" else claims[:1]


def _signposts(
    record: Record, proposal: Proposal, note: Note, claim: Claim, staying: list[Claim]
) -> Iterator[tuple[str, int, _Mend]]:
    """The path and number of each line that may echo the claim, and how to mend it."""
    new = _new_words(proposal)

    def echo_among(others: Sequence[Claim]) -> Echo:
        texts = [other.text for other in others]
        return Echo(claim.text, new, texts, path=note.path, heading=claim.heading)

    for number, end in _headings_above(note, claim):
        section = [other for other in staying if number < other.start <= end]
        yield note.path, number, partial(_heading, echo_among(section))
    if note.is_instruction_file or note.path == record.index:
        return
    echo = echo_among(staying)
    for number, mend in _front_matter(record, note, echo):
        yield note.path, number, mend
    index = record.notes.get(record.index)
    if index is None:
        return
    is_deleted = not (new or staying)
    for pointer in index.claims:
        if pointer.generated or pointer.shape == "code" or "[" not in pointer.text:
            continue
        paths = {resolve(link, index.path, record.notes) for link in find_links(pointer.text)}
        if note.path not in paths:
            continue
        mend = partial(_index_line, record, note.path, None if is_deleted else echo, len(paths) == 1)
        for number in range(pointer.text_start, pointer.text_end + 1):
            yield index.path, number, partial(_marked, mend, proposal)


def _new_words(proposal: Proposal) -> str:
    """A correction that was worded for the index line opens with the link, which is no part of the claim."""
    if proposal.action == "retire":
        return ""
    links = find_links(proposal.text)
    if not links or not proposal.text.startswith(links[0].raw):
        return proposal.text
    return _split(_AFTER_LINK, proposal.text.removeprefix(links[0].raw))[1] or proposal.text


def _mend_line(note: Note, number: int, mend: _Mend, edits: list[Edit]) -> None:
    """Add the mending of one line to `edits`, or work it into the edit that has the line already."""
    for position, edit in enumerate(edits):
        if edit.path == note.path and edit.start <= number <= edit.end:
            lines = edit.text.split("\n")
            at = number - edit.start
            if at < len(lines) and lines[at].strip():
                mended = mend(lines[at].rstrip("\r"))
                lines[at : at + 1] = [mended] if mended else []
                edits[position] = replace(edit, text="\n".join(lines))
            return
    line = note.lines[number - 1].rstrip("\r\n")
    if (mended := mend(line)) != line:
        edits.append(Edit(note.path, number, number, f"{mended}\n" if mended else ""))


def _headings_above(note: Note, claim: Claim) -> Iterator[tuple[int, int]]:
    """The first and last line of each section that holds the claim."""
    headings = [block for block in parse_blocks(note.text) if block.type == "heading"]
    level = 7
    for position, heading in reversed(list(enumerate(headings))):
        if heading.start > claim.start or heading.level >= level:
            continue
        level = heading.level
        later = (after.start for after in headings[position + 1 :] if after.level <= level)
        yield heading.start, next(later, len(note.lines) + 1) - 1


def _heading(echo: Echo, line: str) -> str:
    match = _HEADING.fullmatch(line)
    if match is None:
        return line
    marks, title = match[1], echo.title(match[2])
    if not title:
        # An underlined heading would leave its underline behind.
        return "" if marks else line
    return marks + title


def _front_matter(record: Record, note: Note, echo: Echo) -> Iterator[tuple[int, _Mend]]:
    key = ""
    name = note.front_matter.get("name", "")
    is_linked_by_name = name != PurePosixPath(note.path).stem and any(
        f"[[{name}" in text for text in record.written
    )
    for number, line in enumerate(note.lines[: front_matter_length(note.lines)], 1):
        if line[0] in " \t":
            if key == "description":
                yield number, partial(_plain_line, echo)
            continue
        match = _KEY.match(line)
        key = match[1] if match else ""
        if key and not (key == "name" and is_linked_by_name):
            yield number, partial(_key_line, echo)


def _key_line(echo: Echo, line: str) -> str:
    match = _KEY.fullmatch(line.rstrip())
    if match is None or not match[3].strip("|>+-"):
        return line
    key, separator, written = match.groups()
    quote = written[0] if len(written) > 1 and written[0] == written[-1] and written[0] in "\"'" else ""
    value = written[1:-1].replace('\\"', '"').replace("''", "'") if quote else written
    mended = _description(echo, value) if key == "description" else _name(echo, value)
    if mended == value:
        return line
    if quote or _NEEDS_QUOTES.search(mended):
        mended = json.dumps(mended, ensure_ascii=False)
    return f"{key}{separator}{mended}"


def _description(echo: Echo, description: str) -> str:
    """Agents choose a note by its description, so it is never left empty."""
    return echo.summary(description) or echo.next_title


def _name(echo: Echo, name: str) -> str:
    """A name that is spelled like a file's stays so."""
    if " " in name or not re.search("[-_]", name):
        return echo.title(name)
    spaced = re.sub("[-_]", " ", name)
    mended = echo.title(spaced)
    if mended == spaced:
        return name
    return slug(mended).replace("-", "_" if "_" in name else "-")


def _plain_line(echo: Echo, line: str) -> str:
    opening, text = _split(_OPENING, line)
    mended = echo.summary(text)
    if mended == text:
        return line
    return opening + mended if mended else ""


def _index_line(record: Record, path: str, echo: Echo | None, is_only_note: bool, line: str) -> str:
    """Mend each link to the note and the words that follow it. With no `echo` the note is gone."""
    links = find_links(line.lstrip())
    if not links:
        return _plain_line(echo, line) if echo and is_only_note else line
    head, _, rest = line.partition(links[0].raw)
    parts = []
    for link, following in zip(links, [*links[1:], None], strict=True):
        tail, _, rest = rest.partition(following.raw) if following else (rest, "", "")
        if resolve(link, record.index, record.notes) != path:
            parts.append(link.raw + tail)
        elif echo:
            parts.append(_link(echo, link, path) + _beside_link(echo, tail, is_last=following is None))
        elif following is None and parts:
            parts[-1] = parts[-1].rstrip(" ,;·，；、") + (" |" if tail.rstrip().endswith("|") else "")
    if not parts:
        return ""
    if echo and is_only_note:
        opening, text = _split(_OPENING, head)
        words = text.rstrip(" :：—–-(（|")
        mended = echo.summary(words)
        if mended != words and (mended or "(" not in text):
            head = opening + (mended + text[len(words) :] if mended else "")
    return head + "".join(parts)


def _link(echo: Echo, link: Link, path: str) -> str:
    names = (link.target, path, PurePosixPath(path).name, PurePosixPath(path).stem)
    if not link.text or link.text.strip("`") in names:
        return link.raw
    title = echo.title(link.text)
    if title == link.text:
        return link.raw
    title = title.replace("[", "(").replace("]", ")").replace("|", "/")
    if link.wiki:
        return f"{link.raw.removesuffix(f'{link.text}]]')}{title}]]"
    return link.raw.replace(link.text, title, 1)


def _beside_link(echo: Echo, tail: str, *, is_last: bool) -> str:
    separator, text = _split(_AFTER_LINK, tail)
    words = text.rstrip(" |,;·，；、")
    closing = text[len(words) :]
    mended = echo.summary(words)
    if mended == words:
        return tail
    if mended or "|" in separator:
        return separator + mended + closing
    return separator.strip(" —–:：-") + ("" if is_last and "|" not in closing else closing)


def _marked(mend: _Mend, proposal: Proposal, line: str) -> str:
    """The index says so if the words that it takes over are unconfirmed."""
    mark = f" ({label('unconfirmed', language_of(proposal.text or line))})"
    bare = line.removesuffix(mark)
    mended = mend(bare)
    if mended == bare:
        return line
    if proposal.action == "correct" and proposal.status != "confirmed" and mended and mended[-1] != "|":
        return mended + mark
    return mended


def _split(opening: re.Pattern[str], text: str) -> tuple[str, str]:
    match = opening.match(text)
    end = match.end() if match else 0
    return text[:end], text[end:]
