"""Bringing an index within its limit, by moving part of it into a note and leaving a link.

No rule can tell a warning from a detail by its words. So prose that loads today never moves, and neither
does anything in the first half of what loads. What can move is the links, table rows and code below that,
and whatever lies past the limit, where no session sees it anyway.

Sizes are taken at their worst, with every other change that lengthens the index and none that shortens it,
so the move holds whichever of them are accepted.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from dreamwell.dream.edits import append, touched
from dreamwell.dream.proposal import Edit, Findings, Lead, Proposal
from dreamwell.dream.record import Record
from dreamwell.dream.rules.tidy.index_parts import Part, cut_into_parts
from dreamwell.dream.rules.tidy.links import pointer
from dreamwell.dream.writing.layout import DIRECTIONS, SECTION
from dreamwell.notes.index import MAX_CHARACTERS, MAX_LINES, loaded_lines
from dreamwell.notes.labels import language_of
from dreamwell.notes.links import find_links, resolve
from dreamwell.notes.note import Note
from dreamwell.notes.paths import free_path, slug
from dreamwell.text import count, squeeze

FILL = 0.92
"""The share of the limit to aim for, so that the next few lines that a session adds will load."""
_TITLES = {"en": "More", "zh": "更多"}
"""Short, since the link has to fit into an index that is full."""
_HINT_CHARACTERS = 400


class _Size:
    """The lines and characters of an index with other changes' edits, as lines are taken out of it."""

    def __init__(self, index: Note, edits: Sequence[Edit]) -> None:
        # By line number. What is inserted between lines stays whatever moves, and counts as line 0.
        self._lines = [0, *(1 for _ in index.lines)]
        self._characters = [0, *map(len, index.lines)]
        for edit in dict.fromkeys(edits):
            if edit.path != index.path:
                continue
            old = index.lines[edit.start - 1 : edit.end]
            new = edit.text.replace("\n", index.newline)
            number = edit.start if old else 0
            self._lines[number] += max(new.count("\n") - len(old), 0)
            self._characters[number] += max(len(new) - sum(map(len, old)), 0)
        self.lines = sum(self._lines)
        self.characters = sum(self._characters)

    def remove(self, number: int) -> None:
        self.lines -= self._lines[number]
        self.characters -= self._characters[number]

    def is_within(self, share: float, added: str = "") -> bool:
        added_lines = added.count("\n")
        # The added line ends may become CRLF, and the last line may have lacked one.
        characters = self.characters + len(added) + 3 * added_lines
        return self.lines + added_lines <= MAX_LINES * share and characters <= MAX_CHARACTERS * share


class _Plan:
    """One attempt at shortening: the parts that move, and the blank lines that go."""

    def __init__(self, index: Note, edits: Sequence[Edit], link: str) -> None:
        self.size = _Size(index, edits)
        self.moved: set[Part] = set()
        self.blank_lines: set[int] = set()
        self._link = link
        self._moved_lines: set[int] = set()
        self._moved_below: Counter[Part] = Counter()

    def fits(self, share: float = 1) -> bool:
        return self.size.is_within(share, added=self._link if self.moved else "")

    def move(self, part: Part) -> None:
        """Move a part, and with it each heading or table head that has nothing left below it."""
        if part in self.moved:
            return
        self.moved.add(part)
        self._moved_lines.update(part.lines)
        for number in part.lines:
            if number in self.blank_lines:
                self.blank_lines.remove(number)
            else:
                self.size.remove(number)
        self._moved_below.update(part.above)
        for outer in reversed(part.above):
            if outer.is_frame and outer.start > 1 and self._moved_below[outer] == len(outer.below):
                self.move(outer)

    def move_until_it_fits(self, parts: Sequence[Part], share: float = 1) -> None:
        for part in reversed(parts):
            if self.fits(share):
                return
            self.move(part)

    def close_up_until_it_fits(self, blank_lines: Sequence[int]) -> None:
        for number in reversed(blank_lines):
            if self.fits():
                return
            if number not in self._moved_lines:
                self.blank_lines.add(number)
                self.size.remove(number)


def fits(index: Note, edits: Sequence[Edit], share: float = 1) -> bool:
    """Return whether the index keeps within this share of its limit, whichever of the edits are made."""
    return _Size(index, edits).is_within(share)


def shorten(record: Record, index: Note, edits: Sequence[Edit]) -> Findings:
    """Return the move that makes the index load whole, or a lead if none does. Nothing, if it fits."""
    if fits(index, edits):
        return Findings()
    loaded = loaded_lines(index.text)
    if loaded < len(index.lines):
        problem = f"Lines {loaded + 1}-{len(index.lines)} of {index.path} never load"
    else:
        problem = f"With these changes the end of {index.path} would not load"
    problem += f" (the limit is {MAX_LINES} lines or {MAX_CHARACTERS:,} characters)"

    title = _TITLES[language_of(index.text[:2000])]
    path = f"{slug(title)}.md"
    link_lines = [
        link.line for link in find_links(index.text) if resolve(link, index.path, record.notes) == path
    ]
    is_ours = bool(link_lines) and record.notes[path].text.partition("\n")[0].strip() == f"# {title}"
    if is_ours and path not in record.read_only:
        link = ""
    else:
        path = path_beside_index(title, record, edits)
        link = pointer(title, path)
    parts = cut_into_parts(index)
    plan = _choose_plan(index, parts, edits, link, fixed=_fixed_lines(index, parts, edits) | set(link_lines))
    if plan is None:
        advice = "Rules cannot shorten it without moving out words that sessions now see. Shorten it by hand"
        return Findings(leads=(Lead(f"{problem}. {advice}"),))

    moved = [part for part in parts if part in plan.moved]
    new_edits = [Edit(index.path, number, number, "") for number in sorted(plan.blank_lines)]
    steps = []
    if moved:
        new_edits = [*_moves(index, moved, path), *new_edits]
        steps.append(_describe(moved, loaded, path))
    if moved and link:
        described = pointer(title, path, _contents(moved))
        line = described if plan.size.is_within(1, added=described) else link
        new_edits += [append(path, f"# {title}\n"), append(index.path, line)]
    if plan.blank_lines:
        steps.append(f"drop {count(len(plan.blank_lines), 'blank line')}")
    return Findings(
        proposals=(Proposal("move", f"{problem}: {', and '.join(steps)}", edits=tuple(new_edits)),)
    )


def _choose_plan(
    index: Note, parts: Sequence[Part], edits: Sequence[Edit], link: str, fixed: set[int]
) -> _Plan | None:
    """Return the first plan that fits, trying the mildest first. No line in `fixed` moves or goes."""
    loaded = loaded_lines(index.text)
    free = [part for part in parts if fixed.isdisjoint(part.lines) and not (part.is_frame and part.below)]
    unseen = [part for part in free if part.start > loaded]
    marked = _marked_lines(index)
    unmarked = [part for part in unseen if marked.isdisjoint(part.lines)]
    reference = []
    for part in free:
        is_far_down = part.start > loaded // 2 or part.end > loaded
        if part.is_reference and is_far_down and marked.isdisjoint(part.lines):
            reference.append(part)
    blank_lines = [number for number in _spare_blank_lines(index, parts) if number not in fixed]

    plan = _Plan(index, edits, link)
    plan.move_until_it_fits(reference, share=FILL)
    if plan.fits():
        return plan
    for past_the_limit in ([], unmarked, unseen):
        plan = _Plan(index, edits, link)
        for part in past_the_limit:
            plan.move(part)
        plan.close_up_until_it_fits(blank_lines)
        plan.move_until_it_fits(reference)
        if plan.fits():
            return plan
    return None


def _fixed_lines(index: Note, parts: Sequence[Part], edits: Sequence[Edit]) -> set[int]:
    """Return the lines that a tool maintains, and those that another change needs in place."""
    fixed: set[int] = set()
    for start, end in {claim.generated for claim in index.claims if claim.generated}:
        fixed.update(range(start, end + 1))
    part_at = {number: part for part in parts for number in part.lines}
    for edit in edits:
        if edit.path != index.path or edit.start > len(index.lines) + 1:
            continue
        if edit.end < edit.start:
            # A new line may be a field of the claim above it.
            fixed.add(edit.end)
            continue
        lines = range(edit.start, min(edit.end, len(index.lines)) + 1)
        is_split = part_at.get(edit.start) is not part_at.get(edit.end)
        if is_split or edit.move_to or not all(index.lines[number - 1].strip() for number in lines):
            fixed.update(lines)
    return fixed


def _marked_lines(index: Note) -> set[int]:
    """Return the lines that are labelled as a rule, trap, preference or goal, or that a dream learned."""
    directions = tuple(name for names in DIRECTIONS.values() for name in names)
    marked = set()
    for claim in index.claims:
        is_learned = f"## {claim.heading}" in SECTION.values() or claim.text.startswith(directions)
        if is_learned or claim.kind in ("rule", "trap", "preference"):
            marked.add(claim.start)
    return marked


def _spare_blank_lines(index: Note, parts: Sequence[Part]) -> list[int]:
    """Return the blank lines that Markdown does not need: beside a `#` heading, or at the end."""
    edges = [(len(index.lines), -1)]
    for part in parts:
        if part.heading and index.lines[part.start - 1].startswith("#"):
            edges += [(part.start - 1, -1), (part.start + 1, 1)]
    spare = set()
    for number, step in edges:
        while 1 <= number <= len(index.lines) and not index.lines[number - 1].strip():
            spare.add(number)
            number += step
    return sorted(spare)


def _moves(index: Note, moved: Sequence[Part], path: str) -> list[Edit]:
    """Return an edit for each unbroken stretch of moved parts."""
    edits: list[Edit] = []
    previous = None
    for part in moved:
        first, last = part.lines[0], part.lines[-1]
        if edits and edits[-1].end + 1 == first:
            edits[-1] = replace(edits[-1], end=last)
        else:
            lead_in = _lead_in(index, part, previous)
            edits.append(Edit(index.path, first, last, "", move_to=path, lead_in=lead_in))
        previous = part
    return edits


def _lead_in(index: Note, part: Part, previous: Part | None) -> str:
    """Return the headings, introduction and table head above a part, to be repeated where it goes."""
    already_there = {previous, *previous.above} if previous else set()
    text = ""
    for outer in part.above:
        source = "".join(index.lines[outer.start - 1 : outer.end]).replace("\r\n", "\n")
        if outer.is_frame and not outer.heading:
            # A table's head, which its rows must follow directly.
            return f"{text}\n{source}"
        is_title = outer.start == 1 and source.startswith("# ")
        if not is_title and outer not in already_there:
            text += f"\n{source}"
    has_blank_line = part.lines[0] < part.start
    return text if has_blank_line else f"{text}\n"


def _describe(moved: Sequence[Part], loaded: int, path: str) -> str:
    lines = [number for part in moved for number in part.lines]
    text = f"move {count(len(lines), 'line')} into {path}, with a link"
    if loading := sum(part.start <= loaded for part in moved if part.is_reference):
        text += f" (among them {loading:,} of the links, rows and code blocks that load now)"
    return text


def _contents(moved: Sequence[Part]) -> str:
    """Return the headings that moved, as many as suit one line of the index."""
    headings = dict.fromkeys(part.heading for part in moved if part.heading and "[" not in part.heading)
    text = ""
    for heading in headings:
        if len(text) + len(heading) > _HINT_CHARACTERS:
            return f"{text}…"
        text += f"{squeeze(heading)}; "
    return text.removesuffix("; ")


def path_beside_index(name: str, record: Record, edits: Sequence[Edit]) -> str:
    """Return a path for a new note, beside the index so that the links in what is moved there still hold."""
    taken = {path.casefold() for path in (*record.notes, *record.read_only, *touched(edits))}
    return free_path(slug(name), taken)
