"""Differences as rows to print, with the words marked that changed."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import PurePath
from typing import Literal

from markupsafe import Markup, escape

from dreamwell.dream.proposal import Edit
from dreamwell.dream.report import Change
from dreamwell.text import clip, squeeze
from dreamwell.web.text import WORD, TextSpan, marked, phrase

_CONTEXT = 2
_COMPARED = 2000
"""Comparing takes time in the square of the length, so beyond this many lines or words all is replaced."""

Fate = Literal["new", "edited", "deleted", "kept"]
"""What a change does to a note. One that is `kept` is not written: it has the copy that a merge leaves."""


@dataclass(frozen=True)
class Row:
    kind: Literal["same", "kept", "gone", "new", "gap", "moved", "arrow"]
    html: Markup
    line: int = 0
    """In the older text."""


@dataclass(frozen=True)
class FileDiff:
    path: str
    fate: Fate
    rows: list[Row]

    @property
    def only_gains(self) -> bool:
        return all(row.kind in ("same", "new", "gap") for row in self.rows)


def change_diffs(change: Change, lines_of: Callable[[str], Sequence[str]]) -> list[FileDiff]:
    """Return all that accepting a change would write, and for a merge the copy that stays.

    Its own note comes first, or for a move the one that it leaves.
    """
    edits_by_path: dict[str, list[Edit]] = defaultdict(list)
    for edit in dict.fromkeys(change.edits):
        edits_by_path[edit.path].append(edit)
    kept_lines: dict[str, set[int]] = defaultdict(set)
    if change.action == "merge":
        for target in change.proposal.targets:
            kept_lines[target.path].update(range(target.claim.start, target.claim.end + 1))
    diffs = []
    for path in dict.fromkeys([change.path, *kept_lines, *edits_by_path]):
        edits = sorted(edits_by_path[path], key=lambda edit: edit.start)
        if not (edits or kept_lines[path]):
            continue
        lines = lines_of(path)
        # The claim's own words are set large, once, so that the eye need not hunt for them.
        wording = squeeze(change.proposal.text) if path == change.path else ""
        rows = list(_edited(lines, edits, wording, kept_lines[path]))
        diffs.append(FileDiff(path, fate=_fate(path, lines, edits), rows=_folded(rows)))
    if change.action == "move":
        diffs.sort(key=lambda diff: diff.only_gains)
    return diffs


def text_diff(old: Sequence[str], new: Sequence[str]) -> list[Row]:
    """Return the rows that show how two texts, given as lines, differ."""
    return _folded(list(_compared(old, new, first_line=1)))


def _fate(path: str, lines: Sequence[str], edits: list[Edit]) -> Fate:
    if not (lines and edits):
        return "kept" if lines else "new"
    # An instruction file stays, even with nothing in it.
    if PurePath(path).is_absolute() or any(edit.text.strip() for edit in edits):
        return "edited"
    for number, line in enumerate(lines, 1):
        if line.strip() and not any(edit.start <= number <= edit.end for edit in edits):
            return "edited"
    return "deleted"


def _edited(lines: Sequence[str], edits: list[Edit], wording: str, kept: Collection[int]) -> Iterator[Row]:
    """Yield the rows of a note with these edits, which are in order. The `kept` lines are picked out."""
    done = 0
    for edit in edits:
        start = max(done, min(edit.start - 1, len(lines)))
        end = max(start, min(edit.end, len(lines)))
        yield from _context(lines, done, start, kept)
        old = lines[start:end]
        new = edit.text.replace("\r\n", "\n").removesuffix("\n").split("\n") if edit.text else []
        if edit.move_to:
            yield from _moved(lines, start, end, edit.move_to)
            old = []
        yield from _compared(old, new, first_line=start + 1, wording=wording)
        done = end
    yield from _context(lines, done, len(lines), kept)


def _moved(lines: Sequence[str], start: int, end: int, destination: str) -> Iterator[Row]:
    """Yield where some lines go, and the first two of them. They stay as they are, so that says enough."""
    subject = f"Lines {start + 1}–{end} move" if end - start > 1 else f"Line {end} moves"
    yield Row("arrow", escape(f"{subject} to {destination}"))
    filled = [place for place in range(start, end) if lines[place].strip()]
    for place in filled[:2]:
        yield Row("moved", escape(clip(lines[place], 70)), place + 1)


def _context(lines: Sequence[str], start: int, end: int, kept: Collection[int]) -> Iterator[Row]:
    """Yield unchanged lines. Only those near an end of the run or a kept line can be shown, so only they."""
    places: set[int] = set()
    for middle in (start - 1, end, *(number - 1 for number in kept)):
        places.update(range(max(start, middle - _CONTEXT - 1), min(end, middle + _CONTEXT + 2)))
    for place in sorted(places):
        yield Row("kept" if place + 1 in kept else "same", escape(lines[place]), place + 1)


def _compared(old: Sequence[str], new: Sequence[str], *, first_line: int, wording: str = "") -> Iterator[Row]:
    for tag, old_start, old_end, new_start, new_end in _opcodes(old, new):
        if tag == "equal":
            for place in range(old_start, old_end):
                yield Row("same", escape(old[place]), first_line + place)
        else:
            yield from _replaced(
                old[old_start:old_end], new[new_start:new_end], first_line + old_start, wording
            )


def _replaced(old: Sequence[str], new: Sequence[str], first_line: int, wording: str) -> Iterator[Row]:
    """Yield the old lines and then the new. Where there are as many of each, changed words are marked."""
    old_spans: list[list[TextSpan]] = [[] for _ in old]
    new_spans: list[list[TextSpan]] = [[] for _ in new]
    if len(old) == len(new):
        for place in range(len(old)):
            old_spans[place], new_spans[place] = _changed_words(old[place], new[place])
    for place, line in enumerate(old):
        yield Row("gone", marked(line, old_spans[place]), first_line + place)
    for line, changed in zip(new, new_spans, strict=True):
        yield Row("new", _new_line(line, changed, wording))


def _new_line(line: str, changed: list[TextSpan], wording: str) -> Markup:
    """Mark a new line's changed words or, if it has none, the claim's wording outside a quote or heading."""
    is_claim = wording and wording in line and f'"{wording}"' not in line and not line.startswith("#")
    if changed or not is_claim:
        return marked(line, changed)
    before, _, after = line.partition(wording)
    return Markup('{}<span class="wording">{}</span>{}').format(before, phrase(wording), after)


def _opcodes(old: Sequence[str], new: Sequence[str]) -> Sequence[tuple[str, int, int, int, int]]:
    if min(len(old), len(new)) > _COMPARED:
        return [("replace", 0, len(old), 0, len(new))]
    return SequenceMatcher(None, old, new).get_opcodes()


def _changed_words(old: str, new: str) -> tuple[list[TextSpan], list[TextSpan]]:
    """Return the spans that differ in each line, or none if the lines have little in common."""
    old_words, new_words = WORD.findall(old), WORD.findall(new)
    changes = [opcode for opcode in _opcodes(old_words, new_words) if opcode[0] != "equal"]
    added = sum(new_end - new_start for _, _, _, new_start, new_end in changes)
    if 3 * added > 2 * len(new_words):
        return [], []
    old_spans, new_spans = [], []
    for _, old_start, old_end, new_start, new_end in changes:
        if old_start < old_end:
            old_spans.append(_span_of(old_words, old_start, old_end))
        if new_start < new_end:
            new_spans.append(_span_of(new_words, new_start, new_end))
    return old_spans, new_spans


def _span_of(words: list[str], start: int, end: int) -> TextSpan:
    return sum(map(len, words[:start])), sum(map(len, words[:end]))


def _folded(rows: list[Row]) -> list[Row]:
    """Keep unchanged lines only near a change, and put a gap in place of the others."""
    near: set[int] = set()
    for place, row in enumerate(rows):
        if row.kind != "same":
            near.update(range(place - _CONTEXT, place + _CONTEXT + 1))
    shown: list[Row] = []
    for place, row in enumerate(rows):
        if place not in near:
            if shown and shown[-1].kind != "gap":
                shown.append(Row("gap", Markup()))
            continue
        is_edge = place in (0, len(rows) - 1) or place - 1 not in near or place + 1 not in near
        is_blank = row.kind == "same" and not row.html.strip()
        if not (is_edge and is_blank):
            shown.append(row)
    if shown and shown[-1].kind == "gap":
        shown.pop()
    return shown
