"""The pieces of a briefing, and how an index is cut into them. The hook shares this module."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from dreamwell.markdown import (
    front_matter_length,
    heading_level,
    list_marker,
    unfenced_lines,
    with_fence_roles,
)
from dreamwell.notes.labels import FIELDS, item_label, status_in
from dreamwell.notes.periods import date_in
from dreamwell.recall.timing import Day

COLONS = (":", "：", ":**", "：**")
"""How a lead-in ends."""

_DIRECTIONS = ("- Goal: ", "- Next step: ", "- 目标：", "- 下一步：")
# The label opens a list item, a bracket or a sentence: "a race condition: ..." is prose.
_CONDITION = (
    r"(?im)(?:^[ \t>]*+(?:[-*+]|\d{1,9}[.)])|[(（.。;；,，—])[ \t*_]{0,8}+"
    rf"(?:{'|'.join(FIELDS['condition'])})[*_]{{0,3}} ?[:：]([^\n)]*+)"
)
_ENTRY_HEADING = r"#++ ++[A-Z]{1,4}-\d"
_WELL_KNOWN = ("main", "master", "develop", "dev", "trunk")
_GENERAL = ("default", "current", "same", "base", "feature", "release", "new", "wrong", "only", "off")
_JOINERS = ("or", "and", "is", "named", "called", "或", "和")
_NEGATIONS = ("not", "except", "other", "unless", "outside", "非", "除", "不", "以外")
_KEPT_CHARACTERS = 45_000
_KEPT_ENTRIES = 600


class BriefingEntry(NamedTuple):
    section: str
    text: str
    path: str = ""
    branches: tuple[str, ...] = ()
    """Where it holds, or with a leading `!` where it does not. Empty for everywhere."""
    line: int = 0
    """For an entry of the index, its last line."""
    heading: str = ""
    """For an entry of the index, the heading above it, and the lead-in of its list."""
    words: str = ""
    """The claim alone, by which a repeat of it is known."""
    source: str = ""
    """The lines of the note that it was made from."""
    echo: str = ""
    """The entry of the index that repeats it."""
    since: str = ""
    until: str = ""
    is_retired: bool = False
    """The dates and status of its claim, since it may be shown on a later day than it was made."""
    body: str = ""
    """For a note's free text, as much as any briefing could show. `source` is then the note's digest."""
    more: int = 0
    """How many lines it has beyond those."""
    layer: str = ""
    """How the text names its layer, if that is not the project's."""

    def is_current(self, day: Day) -> bool:
        if not (self.since or self.until or self.is_retired):
            return True
        return day.shows(self.since, self.until, is_retired=self.is_retired)


def index_entries(text: str, path: str) -> tuple[list[BriefingEntry], int]:
    """As many as any briefing could show, and the number of lines after those. The goal is found anywhere."""
    head = text[:_KEPT_CHARACTERS]
    lines = (head if head == text else head.rpartition("\n")[0]).replace("\r\n", "\n").split("\n")
    entries: list[BriefingEntry] = []
    heading, lead_in, done = "", "", 0
    for numbers in blocks(lines):
        block, last = "\n".join([lines[number - 1].rstrip() for number in numbers]), numbers[-1]
        if len(entries) == _KEPT_ENTRIES or (head != text and last == len(lines)):
            break
        done = last
        if not list_marker(block):
            lead_in = ""
        if heading_level(block):
            heading = block.lstrip("# ") if block.startswith("##") else ""
        elif _leads_in(block, lines[last : last + 2]):
            # As a heading, it is shown with whichever of its items are.
            lead_in = block
        elif current := _without(block, _never_held):
            entries.append(_index_entry(current, path, last, " > ".join(filter(None, [heading, lead_in]))))
    else:
        if head == text:
            return entries, 0
    end = len(head) - len(head.split("\n", done)[-1])
    # Looking for a rare character first is several times as quick, which matters in a huge index.
    labels = [label for label in _DIRECTIONS if text.find(label[2], end) >= 0]
    starts = sorted(start for label in labels if (start := text.find("\n" + label, max(end - 1, 0)) + 1))
    for start in starts:
        line = text[start : start + 2000].partition("\n")[0].rstrip()
        entries.append(_index_entry(line, path, text.count("\n", 0, start) + 1, ""))
    return entries, text.count("\n", end) + (not text.endswith("\n")) - len(starts)


def _leads_in(block: str, following: list[str]) -> bool:
    """Return whether a block is one line that ends in a colon, just above a list."""
    if "\n" in block or list_marker(block) or not block.endswith(COLONS):
        return False
    return bool(list_marker("\n".join(following)))


def held_on(block: str, day: Day) -> str:
    """Return an entry of the index without the claims in it that are not current on that day."""
    # Only an entry of several lines has fields, and most of those have no date.
    if "\n" not in block or not re.search("[0-9]{4}", block):
        return block

    def is_past(fields: dict[str, str]) -> bool:
        since, until = date_in(fields.get("since", "")), date_in(fields.get("until", ""))
        return not day.shows(since, until, is_retired=_is_retired(fields))

    return _without(block, is_past)


def _never_held(fields: dict[str, str]) -> bool:
    return _is_retired(fields) and "until" not in fields


def _is_retired(fields: dict[str, str]) -> bool:
    return status_in(fields.get("status", "")) == "retired"


def _without(block: str, is_gone: Callable[[dict[str, str]], bool]) -> str:
    """Return a block without the claims whose fields say that they are gone, and all that is nested in them.

    The words by which a claim may be asked for go too.
    """
    if "\n" not in block:
        return "" if _never_held(dict([item_label(block)])) else block
    lines = block.split("\n")
    # A line of code looks like an item or a field only by chance.
    items = ["" if role in ("inside", "closing") else line for line, role in with_fence_roles(lines)]
    depths = [depth(item) for item in items]
    fields: dict[int, dict[str, str]] = {}
    gone = set()
    for position, item in enumerate(items):
        name, value = item_label(item)
        if name == "asked":
            gone.add(position)
        elif name in ("status", "since", "until"):
            # A field belongs to the nearest list item that it is nested in, or else to the whole block.
            outer = (above for above in reversed(range(position)) if depths[above] < depths[position])
            fields.setdefault(next(outer, 0), {})[name] = value
    if is_gone(fields.get(0, {})):
        return ""
    gone.update(position for position, own in fields.items() if is_gone(own))
    kept = []
    gone_depth = None
    for position, line in enumerate(lines):
        if gone_depth is not None and depths[position] > gone_depth:
            continue
        gone_depth = depths[position] if position in gone else None
        if gone_depth is None:
            kept.append(line)
    return "\n".join(kept)


def depth(line: str) -> float:
    """Return how far a list item is indented. Any other line continues an item, and lies deeper than all."""
    text = line.expandtabs(4)
    return len(text) - len(text.lstrip("> ")) if list_marker(text) else float("inf")


def _index_entry(block: str, path: str, line: int, heading: str) -> BriefingEntry:
    lowered = block.lower()
    has_condition = any(spelling.lower() in lowered for spelling in FIELDS["condition"])
    found = re.findall(_CONDITION, "\n".join(unfenced_lines(block))) if has_condition else []
    section = "direction" if block.startswith(_DIRECTIONS) else "index"
    return BriefingEntry(section, block, path, branches_in("; ".join(found)) if found else (), line, heading)


def blocks(lines: list[str]) -> Iterator[list[int]]:
    """Yield the line numbers of each heading, paragraph, table, fence or bullet, with all nested in it."""
    block: list[int] = []
    in_entry = False
    skipped = front_matter_length(lines)
    for number, (line, role) in enumerate(with_fence_roles(lines[skipped:]), skipped + 1):
        if role in ("inside", "closing"):
            block.append(number)
            continue
        if not line.strip():
            continue
        is_indented, is_heading = line[0].isspace(), heading_level(line) > 0
        is_item = not is_indented and line[0] != ">" and bool(list_marker(line))
        is_field = is_item and item_label(line)[0] in FIELDS
        is_first = not block or heading_level(lines[block[0] - 1]) > 0
        if is_heading:
            in_entry = bool(re.match(_ENTRY_HEADING, line))
        in_entry = in_entry or (is_first and is_field)
        # An entry's fields come in any order, and keys that we do not know may stand between them.
        is_key = in_entry and is_item and (":" in line[:32] or "：" in line[:32])
        is_nested = is_indented or ((is_field or is_key) and not is_first)
        follows = not (is_item or is_heading or is_first) and number == block[-1] + 1
        if block and not (is_nested or follows):
            yield block
            block = []
        block.append(number)
    if block:
        yield block


def branches_in(condition: str) -> tuple[str, ...]:
    """The branches that a condition names beyond doubt. Any other condition is left to the reader."""
    found: list[str] = []
    for clause in condition[:500].replace("；", ";").split(";"):
        if "branch" not in clause.lower() and "分支" not in clause:
            continue
        words = re.findall(r"`[^`]*+`|[A-Za-z0-9_][A-Za-z0-9_./*-]*+|分支|以外|[非除不或和]", clause)
        words = [word.rstrip(".") for word in words]
        for at in (at for at, word in enumerate(words) if word.lower() in ("branch", "branches", "分支")):
            before, after = words[:at][::-1], words[at + 1 :]
            is_chinese = words[at] == "分支"
            names = _names(after, len(after) == 1) or _names(before, before[1:2] == ["the"] or is_chinese)
            mark = "!" if any(word.lower() in _NEGATIONS for word in words) else ""
            found += [mark + name for name in names]
    return tuple(found)


def _names(words: list[str], is_named: bool) -> list[str]:
    names = []
    for position, word in enumerate(words):
        is_plain = word.isalpha() and word not in _WELL_KNOWN
        if word in _JOINERS:
            continue
        if is_plain and not (is_named and position == 0 and word.isascii() and word not in _GENERAL):
            break
        names.append(word.strip("`"))
    return names


def holds_on(branch: str, branches: tuple[str, ...]) -> bool:
    """Where the branch is unknown everything is shown, with its condition."""
    if not (branch and branches):
        return True
    names = (name.lstrip("!").partition("*") for name in branches)
    is_named = any(branch.startswith(name) if star else branch == name for name, star, _ in names)
    return is_named != branches[0].startswith("!")
