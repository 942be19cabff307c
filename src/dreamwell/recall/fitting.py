"""Fitting entries into the text that one agent gets on one branch. The hook shares this module.

No claim is cut, and a note that is cut says so. Nothing is said twice, and the text ends by saying what
did not fit.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from dreamwell.markdown import list_marker
from dreamwell.notes.wording import fact_key
from dreamwell.recall.entries import COLONS, BriefingEntry, held_on, holds_on
from dreamwell.recall.timing import Day

# `sessions.events` has the first of these too, but is too slow for the hook to import.
OPENING, CLOSING = "<dreamwell-memory>", "</dreamwell-memory>"
CLAUDE_CODE, CODEX = "claude-code", "codex"
# Both agents cut at about 10,000: Claude Code counts as JavaScript does, and Codex in bytes.
CAP = 9_600
_ENDING = 560
_MARKS = 110
"""What a note's entry may take to say what it leaves out."""
# In the order shown: each one's heading, what its entries are called, and the room that it is sure of.
_SECTIONS = {
    "direction": ("Where things stand", "goals or next steps", 0.2),
    "profile": ("Profile", "parts of the profile", 0.25),
    "confirmed": ("Confirmed", "confirmed claims", 0.45),
    "ending": ("Until a later fact replaces them", "claims that end", 0.05),
    "skill": ("Skills (read the file before you use one)", "skills", 0.1),
    "index": ("Index (unconfirmed, unless its note says otherwise)", "lines of the index", 0.25),
    "unconfirmed": ("Unconfirmed (no session has borne it out yet)", "unconfirmed claims", 0.0),
    "note": ("Other notes (unconfirmed)", "other notes", 0.0),
}


class Material(NamedTuple):
    """What one store has for a briefing, the best first."""

    entries: Sequence[BriefingEntry]
    beyond: dict[str, int]
    """By section, how many more there are, which no briefing could hold."""
    folder: str = ""
    layer: str = "project"
    loaded_lines: int = 0
    """The lines of its index that this agent loads by itself."""


class Briefing(NamedTuple):
    text: str
    shown: tuple[BriefingEntry, ...]
    left_out: tuple[BriefingEntry, ...]
    """The first of the entries that did not fit."""
    omitted: dict[str, int]
    """By section, how many did not fit in all."""
    size: int
    """In the unit that the agent counts."""
    cap: int = CAP


def size_for(agent: str, text: str) -> int:
    if agent == CLAUDE_CODE:
        return len(text.encode("utf-16-le", "replace")) // 2
    return len(text.encode(errors="replace"))


def marked(text: str) -> str:
    """So that it comes back from a transcript as `recalled`, all of it."""
    return f"{OPENING}\n{text.replace(CLOSING, '(/dreamwell-memory)')}\n{CLOSING}"


def fit(
    materials: Sequence[Material], preface: Sequence[str], agent: str, branch: str, day: Day, loaded: str = ""
) -> Briefing:
    """Return the briefing that this agent gets on this branch and day.

    `loaded` is the text of the instruction files that the agent reads by itself.
    """
    head = "\n".join([*preface, *_whereabouts(materials)])
    entries = _wanted([_current(material, day) for material in materials], branch, loaded)
    room = CAP - _ENDING - size_for(agent, marked(head))
    chosen, room = _choose(entries, agent, room)
    shown = _widened([entry for position, entry in enumerate(entries) if position in chosen], agent, room)
    echoes = {entry.echo for entry in shown}
    left_out = [
        entry for position, entry in enumerate(entries) if position not in chosen and entry.text not in echoes
    ]
    left_out_counts = Counter(entry.section for entry in left_out)
    parts, omitted = [head], {}
    for name in _SECTIONS:
        parts.append(_section(name, [entry for entry in shown if entry.section == name]))
        beyond = sum(material.beyond.get(name, 0) for material in materials)
        if count := beyond + left_out_counts[name]:
            omitted[name] = count
    if omitted:
        counts = ", ".join(f"{_SECTIONS[name][1]} ({count:,})" for name, count in omitted.items())
        parts.append(f"Left out for lack of room: {counts}. Search memory to find them.")
    pointed = sum(material.beyond.get("pointed", 0) for material in materials)
    if pointed and any(entry.line for entry in shown):
        parts.append(f"Notes that are cut to their line in the index: {pointed:,}. Read them for the rest.")
    if cued := sum(material.beyond.get("cued", 0) for material in materials):
        parts.append(f"Lessons that will be given at their moment: {cued:,}.")
    if edited := sum(material.beyond.get("edited", 0) for material in materials):
        parts.append(
            f"Left out because the notes have just been edited: {edited:,}. Read the notes for those."
        )
    text = marked("\n\n".join(filter(None, parts)))
    return Briefing(text, tuple(shown), tuple(left_out), omitted, size_for(agent, text))


def _whereabouts(materials: Sequence[Material]) -> list[str]:
    """Return a line for each folder, saying whose notes are in it."""
    lines = []
    for material in materials:
        if material.folder and material.layer == "project":
            lines.append(f"The notes are in {material.folder}")
        elif material.folder and material.entries:
            lines.append(f"The {material.layer} notes are in {material.folder}")
    return lines


def _current(material: Material, day: Day) -> Material:
    """Return the material without what is over on this day. It may have been gathered on an earlier one."""
    entries = []
    for entry in material.entries:
        text = held_on(entry.text, day) if entry.line else entry.text
        if text and entry.is_current(day):
            entries.append(entry if text == entry.text else entry._replace(text=text))
    return material._replace(entries=entries)


def _wanted(materials: Sequence[Material], branch: str, loaded: str) -> list[BriefingEntry]:
    """Those that hold on this branch, and that the agent does not have already."""
    known = [
        entry.text
        for material in materials
        for entry in material.entries
        if 0 < entry.line <= material.loaded_lines
    ]
    loaded_lines = {line.rstrip() for line in loaded.split("\n") if len(line) > 15}
    loaded = " ".join("\n".join([loaded, *known]).split())
    wanted: list[BriefingEntry] = []
    for material in materials:
        elsewhere = {entry.echo for entry in material.entries if not holds_on(branch, entry.branches)}
        layer = "" if material.layer == "project" else f" [{material.layer}]"
        for entry in material.entries:
            is_loaded = 0 < entry.line <= material.loaded_lines or (
                len(entry.words) > 15 and entry.words in loaded
            )
            is_loaded = is_loaded or entry.text in loaded_lines
            if holds_on(branch, entry.branches) and not is_loaded and entry.text not in elsewhere:
                wanted.append(
                    entry._replace(text=entry.text + layer, echo=entry.echo + layer, layer=layer)
                    if layer
                    else entry
                )
    return _distinct(wanted)


def _distinct(entries: list[BriefingEntry]) -> list[BriefingEntry]:
    """Return each fact once. The same words with other dates are another fact, such as a second visit."""
    distinct = []
    by_words: dict[str, list[BriefingEntry]] = {}
    claims = set()
    for entry in entries:
        key = fact_key(entry.words) if entry.words else ""
        alike = by_words.setdefault(key or _with_lead_in(entry), [])
        if alike and any(_may_be_one_period(entry, other) for other in alike):
            continue
        alike.append(entry)
        distinct.append(entry)
        if entry.words:
            claims.add(key)
    # The index may have a line for a repeat that has gone, or a claim's very words with no link.
    spare = {entry.echo for entry in entries} - {entry.echo for entry in distinct}
    # Most lines open with a link and few claims do, so those lines seldom need a key.
    has_linked_claim = any(key.startswith("[") for key in claims)

    def is_repeat(line: BriefingEntry) -> bool:
        may_be_claim = has_linked_claim or not line.text.startswith("- [")
        return line.text in spare or (may_be_claim and _key_of_line(line) in claims)

    return [entry for entry in distinct if not (entry.line and is_repeat(entry))]


def _with_lead_in(entry: BriefingEntry) -> str:
    """Return an entry's text, after its heading if that leads in to it."""
    return f"{entry.heading}\n{entry.text}" if entry.heading.endswith(COLONS) else entry.text


def _may_be_one_period(one: BriefingEntry, other: BriefingEntry) -> bool:
    return one.until == other.until and (one.since == other.since or not (one.since and other.since))


def _key_of_line(entry: BriefingEntry) -> str:
    return fact_key(entry.text[len(list_marker(entry.text)) :])


def _choose(entries: list[BriefingEntry], agent: str, room: int) -> tuple[set[int], int]:
    """Return the positions of the entries that fit, and the room that is left.

    Each section first gets its share; then what is left goes to each in turn.
    """
    chosen: dict[int, int] = {}
    places = {entry.text: position for position, entry in enumerate(entries) if entry.line}
    by_section = defaultdict(list)
    for position, entry in enumerate(entries):
        by_section[entry.section].append((position, entry))
    said: set[int] = set()
    headed: set[str] = set()
    whole = room
    for is_first in (True, False):
        for name, (title, _, share) in _SECTIONS.items():
            allowed = min(room, int(whole * share)) if is_first else room
            for position, entry in by_section[name]:
                if allowed < 8:
                    break
                if position in chosen or position in said:
                    continue
                headings = {title, entry.heading} - headed
                cost = (
                    size_for(agent, entry.text)
                    + 1
                    + sum(size_for(agent, heading) + 7 for heading in headings)
                )
                cost += 2 * entry.text.count(CLOSING)
                if cost > allowed:
                    # Only an outsize entry is passed over, or short ones would jump the queue.
                    allowed = allowed if cost > whole // 10 else 0
                    continue
                chosen[position] = cost
                headed |= headings
                allowed, room = allowed - cost, room - cost
                if entry.echo in places:
                    # The index's line would say the same again, so it goes, even if it was chosen first.
                    said.add(places[entry.echo])
                    room += chosen.pop(places[entry.echo], 0)
    return set(chosen), room


def _widened(entries: list[BriefingEntry], agent: str, room: int) -> list[BriefingEntry]:
    """Return the entries with the room that is left given to notes: the profile, then the shortest first."""
    notes = [entry for entry in entries if entry.body]
    if not notes:
        return entries
    from dreamwell.recall.prose import OPENINGS, keys_of_lines, prose_text

    said = {
        fact_key(entry.words) if entry.words else _key_of_line(entry) for entry in entries if not entry.body
    }
    wider = {}
    for note in sorted(notes, key=lambda note: (note.section != "profile", len(note.body))):
        size = size_for(agent, note.text)
        allowed = max(size + room - _MARKS - size_for(agent, note.path), OPENINGS[note.section])
        text = prose_text(note, allowed, partial(size_for, agent), said)
        growth = size_for(agent, text) - size
        if growth <= room:
            wider[note], room = note._replace(text=text), room - growth
        if note.section == "profile":
            shown = wider.get(note, note).text
            said.update(
                key for key in keys_of_lines(note.body.split("\n")).values() if key in shown.casefold()
            )
    return [wider.get(entry, entry) for entry in entries]


def _section(name: str, entries: list[BriefingEntry]) -> str:
    if not entries:
        return ""
    groups: dict[str, list[str]] = {"": []}
    for entry in entries:
        groups.setdefault(entry.heading if name == "index" else "", []).append(entry.text)
    lines = [f"## {_SECTIONS[name][0]}"]
    for heading, texts in groups.items():
        if heading:
            lines.append(f"### {heading}")
        lines += texts
    return "\n".join(lines)
