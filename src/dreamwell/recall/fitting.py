"""Fitting entries into the text that one agent gets on one branch. The hook shares this module.

No entry is cut, nothing is said twice, and the text ends by saying what did not fit.
"""

from collections.abc import Sequence
from typing import NamedTuple

from dreamwell.recall.entries import BriefingEntry, holds_on

# `sessions.events` has the first of these too, but is too slow for the hook to import.
OPENING, CLOSING = "<dreamwell-memory>", "</dreamwell-memory>"
CLAUDE_CODE, CODEX = "claude-code", "codex"
# Both agents cut at about 10,000: Claude Code counts as JavaScript does, and Codex in bytes.
CAP = 9_600
_ENDING = 400
# In the order shown: each one's heading, what its entries are called, and the room that it is sure of.
_SECTIONS = {
    "direction": ("Where things stand", "goals or next steps", 0.2),
    "confirmed": ("Confirmed", "confirmed claims", 0.45),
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
    materials: Sequence[Material], preface: Sequence[str], agent: str, branch: str, loaded: str = ""
) -> Briefing:
    """`loaded` is the text of the instruction files that the agent reads by itself."""
    places = [
        f"{'The' if each.layer == 'project' else f'The {each.layer}'} notes are in {each.folder}"
        for each in materials
        if each.folder and (each.entries or each.layer == "project")
    ]
    head = "\n".join([*preface, *places])
    entries = _wanted(materials, branch, loaded)
    room = CAP - _ENDING - size_for(agent, marked(head))
    chosen = _choose(entries, agent, room)
    shown = [entry for position, entry in enumerate(entries) if position in chosen]
    echoes = {entry.echo for entry in shown}
    left_out = [e for position, e in enumerate(entries) if position not in chosen and e.text not in echoes]
    omitted = {
        name: count
        for name in _SECTIONS
        if (
            count := sum(each.beyond.get(name, 0) for each in materials)
            + sum(entry.section == name for entry in left_out)
        )
    }
    parts = [head, *(_section(name, [e for e in shown if e.section == name]) for name in _SECTIONS)]
    if omitted:
        counts = ", ".join(f"{_SECTIONS[name][1]} ({count:,})" for name, count in omitted.items())
        parts.append(f"Left out for lack of room: {counts}. Search memory to find them.")
    if edited := sum(each.beyond.get("edited", 0) for each in materials):
        parts.append(
            f"Left out because the notes have just been edited: {edited:,}. Read the notes for those."
        )
    text = marked("\n\n".join(filter(None, parts)))
    return Briefing(text, tuple(shown), tuple(left_out), omitted, size_for(agent, text))


def _wanted(materials: Sequence[Material], branch: str, loaded: str) -> list[BriefingEntry]:
    """Those that hold on this branch, and that the agent does not have already."""
    known = [
        entry.text for each in materials for entry in each.entries if 0 < entry.line <= each.loaded_lines
    ]
    loaded = " ".join("\n".join([loaded, *known]).split())
    wanted: dict[str, BriefingEntry] = {}
    for each in materials:
        elsewhere = {entry.echo for entry in each.entries if not holds_on(branch, entry.branches)}
        for entry in each.entries:
            is_loaded = 0 < entry.line <= each.loaded_lines or (
                len(entry.words) > 15 and entry.words in loaded
            )
            if holds_on(branch, entry.branches) and not is_loaded and entry.text not in elsewhere:
                text = entry.text if each.layer == "project" else f"{entry.text} [{each.layer}]"
                echo = entry.echo if each.layer == "project" else f"{entry.echo} [{each.layer}]"
                wanted.setdefault(entry.words or text, entry._replace(text=text, echo=echo))
    return list(wanted.values())


def _choose(entries: list[BriefingEntry], agent: str, room: int) -> set[int]:
    """Each section first gets its share; then what is left goes to each in turn."""
    chosen: dict[int, int] = {}
    places = {entry.text: position for position, entry in enumerate(entries) if entry.line}
    said: set[int] = set()
    headed: set[str] = set()
    whole = room
    for is_first in (True, False):
        for name, (title, _, share) in _SECTIONS.items():
            allowed = min(room, int(whole * share)) if is_first else room
            for position, entry in enumerate(entries):
                if entry.section != name or position in chosen or position in said or allowed < 8:
                    continue
                headings = {title, entry.heading} - headed
                cost = size_for(agent, entry.text) + 1 + sum(size_for(agent, each) + 7 for each in headings)
                cost += 2 * entry.text.count(CLOSING)
                if cost > allowed:
                    # Only an outsize entry is passed over, or short ones would jump the queue.
                    allowed = allowed if cost > whole // 10 else 0
                    continue
                chosen[position] = cost
                headed |= headings
                allowed, room = allowed - cost, room - cost
                if entry.echo in places and places[entry.echo] not in chosen:
                    said.add(places[entry.echo])
    return set(chosen)


def _section(name: str, entries: list[BriefingEntry]) -> str:
    if not entries:
        return ""
    groups: dict[str, list[str]] = {"": []}
    for entry in entries:
        groups.setdefault(entry.heading if name == "index" else "", []).append(entry.text)
    lines = [
        line for heading, texts in groups.items() for line in ([f"### {heading}"] * bool(heading) + texts)
    ]
    return "\n".join([f"## {_SECTIONS[name][0]}", *lines])
