"""Differences as rows to print, with the words marked that changed."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from markupsafe import Markup, escape

from dreamwell.dream.proposal import Edit
from dreamwell.dream.report import Change
from dreamwell.text import clip, squeeze
from dreamwell.web.text import WORD, TextSpan, marked, phrase

_CONTEXT = 2
_COMPARED = 2000
"""Comparing takes time in the square of the length, so beyond this many lines or words all is replaced."""


@dataclass(frozen=True)
class Row:
    kind: Literal["same", "gone", "new", "gap", "moved", "arrow"]
    html: Markup
    line: int = 0
    """In the older text."""


@dataclass(frozen=True)
class FileDiff:
    path: str
    is_new: bool
    rows: list[Row]

    @property
    def only_gains(self) -> bool:
        return all(row.kind in ("same", "new", "gap") for row in self.rows)


def change_diffs(change: Change, lines_of: Callable[[str], Sequence[str]]) -> list[FileDiff]:
    """All that accepting it would write: its own note first, or for a move the one that lines leave."""
    edits: dict[str, list[Edit]] = defaultdict(list, {change.path: []})
    for edit in dict.fromkeys(change.edits):
        edits[edit.path].append(edit)
    diffs = []
    for path, own in edits.items():
        lines = lines_of(path)
        # The claim's own words are set large, once, so that the eye need not hunt for them.
        words = squeeze(change.proposal.text) if path == change.path else ""
        rows = list(_edited(lines, sorted(own, key=lambda edit: edit.start), words))
        diffs += [FileDiff(path, not lines, _folded(rows))] * bool(own)
    return sorted(diffs, key=lambda diff: change.action == "move" and diff.only_gains)


def text_diff(old: Sequence[str], new: Sequence[str]) -> list[Row]:
    return _folded(list(_compared(old, new, 1)))


def _edited(lines: Sequence[str], edits: list[Edit], words: str) -> Iterator[Row]:
    done = 0
    for edit in edits:
        start = max(done, min(edit.start - 1, len(lines)))
        end = max(start, min(edit.end, len(lines)))
        yield from _context(lines, done, start)
        new = edit.text.replace("\r\n", "\n").removesuffix("\n").split("\n") if edit.text else []
        if edit.move_to:
            # They stay as they are, so a glimpse says enough.
            span = f"Lines {start + 1}–{end} move" if end - start > 1 else f"Line {end} moves"
            yield Row("arrow", escape(f"{span} to {edit.move_to}"))
            first = [at for at in range(start, end) if lines[at].strip()][:2]
            yield from (Row("moved", escape(clip(lines[at], 70)), at + 1) for at in first)
        yield from _compared([] if edit.move_to else lines[start:end], new, start + 1, words)
        done = end
    yield from _context(lines, done, len(lines))


def _context(lines: Sequence[str], start: int, end: int) -> Iterator[Row]:
    """Only the ends of a long run can be shown, so the rest is not worth escaping."""
    places: Sequence[int] = range(start, end)
    if len(places) > 2 * _CONTEXT + 2:
        places = [*places[: _CONTEXT + 1], *places[-_CONTEXT - 1 :]]
    return (Row("same", escape(lines[place]), place + 1) for place in places)


def _compared(old: Sequence[str], new: Sequence[str], first: int, words: str = "") -> Iterator[Row]:
    for tag, i, j, k, m in _opcodes(old, new):
        if tag == "equal":
            yield from (Row("same", escape(old[at]), first + at) for at in range(i, j))
            continue
        spans = map(_changed_words, old[i:j], new[k:m]) if j - i == m - k else ()
        gone, come = zip(*spans, strict=True) if spans else ([[]] * (j - i), [[]] * (m - k))
        yield from (Row("gone", marked(old[at], gone[at - i]), first + at) for at in range(i, j))
        for line, changed in zip(new[k:m], come, strict=True):
            is_claim = words and not changed and f'"{words}"' not in line and not line.startswith("#")
            before, found, after = line.partition(words) if is_claim else (line, "", "")
            wording = Markup('{}<span class="wording">{}</span>{}').format(before, phrase(found), after)
            yield Row("new", wording if found else marked(line, changed))


def _opcodes(old: Sequence[str], new: Sequence[str]) -> Sequence[tuple[str, int, int, int, int]]:
    if min(len(old), len(new)) > _COMPARED:
        return [("replace", 0, len(old), 0, len(new))]
    return SequenceMatcher(None, old, new).get_opcodes()


def _changed_words(old: str, new: str) -> tuple[list[TextSpan], list[TextSpan]]:
    """None, if the lines have little in common."""
    before, after = WORD.findall(old), WORD.findall(new)
    changed = [each for each in _opcodes(before, after) if each[0] != "equal"]
    if 3 * sum(m - k for _, _, _, k, m in changed) > 2 * len(after):
        return [], []

    def span(words: list[str], start: int, end: int) -> TextSpan:
        return sum(map(len, words[:start])), sum(map(len, words[:end]))

    return (
        [span(before, i, j) for _, i, j, _, _ in changed if i < j],
        [span(after, k, m) for _, _, _, k, m in changed if k < m],
    )


def _folded(rows: list[Row]) -> list[Row]:
    """Unchanged lines stay only near a change."""
    near = {
        other
        for place, row in enumerate(rows)
        if row.kind != "same"
        for other in range(place - _CONTEXT, place + _CONTEXT + 1)
    }
    shown: list[Row] = []
    for place, row in enumerate(rows):
        is_edge = not {place - 1, place + 1} <= near or place in (0, len(rows) - 1)
        if place in near and not (is_edge and row.kind == "same" and not row.html.strip()):
            shown.append(row)
        elif place not in near and shown and shown[-1].kind != "gap":
            shown.append(Row("gap", Markup()))
    return shown[:-1] if shown and shown[-1].kind == "gap" else shown
