"""A note's free text in a briefing: whole, or marked as cut. The hook shares this module."""

from collections.abc import Callable, Collection

from dreamwell.markdown import list_marker
from dreamwell.notes.wording import fact_key
from dreamwell.recall.entries import BriefingEntry
from dreamwell.text import clip, count

OPENINGS = {"profile": 2000, "note": 200}
"""By section, the size of text that each note gets before any note gets more."""

_FEWEST_CHARACTERS = 40
"""A line that would be cut shorter than this is left out whole."""


def prose_text(
    entry: BriefingEntry, size: int, measure: Callable[[str], int], said: Collection[str] = ()
) -> str:
    """Return a note's entry with as much of its `body` as has this size.

    Lines whose `fact_key` is in `said` are in the briefing already, and are only counted.
    """
    lines = entry.body.split("\n") if entry.body else []
    repeats = {position for position, key in keys_of_lines(lines).items() if key in said}
    lines = [line for position, line in enumerate(lines) if position not in repeats]
    shown: list[str] = []
    is_line_cut = False
    for line in lines:
        cost = measure(line) + len("\n  ")
        if cost > size:
            characters = len(line) * size // cost
            is_line_cut = characters >= _FEWEST_CHARACTERS
            if is_line_cut:
                shown.append(clip(line, characters))
            break
        shown.append(line)
        size -= cost

    marks = []
    if more := len(lines) - len(shown) + entry.more:
        marks.append(f"cut: the note has {count(more, 'more line')}")
    elif is_line_cut:
        marks.append("cut: the note goes on")
    if repeats:
        marks.append(f"without {count(len(repeats), 'line')} that the briefing has elsewhere")
    title = f"- {entry.path}" + "".join(f" ({mark})" for mark in marks)
    if len(shown) == 1:
        return f"{title}: {shown[0][len(list_marker(shown[0])) :].strip()}{entry.layer}"
    return "\n  ".join([f"{title}{entry.layer}:", *shown]) if shown else f"{title}{entry.layer}"


def keys_of_lines(lines: list[str]) -> dict[int, str]:
    """Return, by position, the `fact_key` of each line that can be understood alone.

    Below a subheading, or in or around a nested list, the same words may be about someone else. A list or
    a table is read with the line that leads in to it.
    """
    keys = {}
    has_lead_in = False
    for position, line in enumerate(lines):
        if line.startswith(("##", "```", "~~~")):
            break
        following = lines[position + 1] if position + 1 < len(lines) else ""
        if not (list_marker(line) or line[:1].isspace()):
            has_lead_in = not line.startswith("#") and bool(list_marker(following) or "|" in line + following)
        if not (has_lead_in or line[:1].isspace() or line.startswith("#") or following[:1].isspace()):
            keys[position] = fact_key(line[len(list_marker(line)) :])
    return keys
