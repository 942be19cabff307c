"""A dream's report, for reading in a terminal."""

import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.text import Text

from dreamwell.cli.output import near, plain
from dreamwell.dream.journal import short_id
from dreamwell.dream.proposal import Edit, Evidence
from dreamwell.dream.report import Change, Dream
from dreamwell.sessions.archive import short_ids
from dreamwell.tasks.task import Usage
from dreamwell.text import clip, count

_COLOURS = {"add": "green", "correct": "yellow", "dispute": "red", "confirm": "green", "retire": "magenta"}
_DIFF_COLOURS = {"- ": "red", "+ ": "green", "  ": "dim"}
_WIDTH = 110
_SHOWN = 25
_FEW = 3
_Item = TypeVar("_Item")


class ReportPage:
    """Prints a dream's report, wrapped to the terminal. With `full`, nothing is shortened."""

    def __init__(self, dream: Dream, *, full: bool = False) -> None:
        self._dream = dream
        self._full = full
        width = min(shutil.get_terminal_size((_WIDTH, 0)).columns, _WIDTH)
        self._console = Console(width=width, highlight=False)
        self._ids = short_ids(dream.inputs.sessions)

    def line(self, text: str = "", style: str = "", indent: int = 0, mark: str = "") -> None:
        """Print a text, wrapped under its own first word, with code spans picked out."""
        body = Text(plain(text).expandtabs(4), style)
        if not style:
            body.highlight_regex(re.compile(r"`[^`\n]+`"), "cyan")
        width = max(20, self._console.width - indent - len(mark))
        for part in body.wrap(self._console, width):
            part.rstrip()
            self._print(" " * indent, (mark, style or "dim"), part)
            mark = " " * len(mark)

    def command(self, command: str, comment: str = "") -> None:
        """Print a command on one line, so that it can be copied."""
        if comment:
            self._print("  ", (plain(command).ljust(38), "bold"), (f"  {plain(comment)}", "dim"))
        else:
            self._print("  ", (plain(command), "bold"))

    def report(self, name: str) -> None:
        """Print the whole report. `name` is the store's."""
        dream = self._dream
        title = f"Dream {short_id(dream.id)} over {name}"
        if dream.status != "completed":
            title += f" ({dream.status})"
        self.line(f"{title}: read {_what_was_read(dream)}", "bold")
        for change in self._first(dream.changes, _SHOWN, rest="more changes", indent=0):
            self.change(change)
        if not dream.changes and dream.status != "waiting":
            self.line()
            self.line("Nothing to change.")
        self._leads()
        self._track_record()
        self._list(
            "Refused by the gate", [f"{refused.summary}: {refused.reason}" for refused in dream.refused]
        )
        if self._full:
            self._list("Left out", [f"{left.summary}: {left.reason}" for left in dream.left_out])
        skipped = [f"{near(file.path)}: {file.reason}" for file in dream.inputs.skipped]
        self._list("Skipped, whole or in part", skipped)
        self._remarks()

    def change(self, change: Change) -> None:
        """Print one change with its evidence."""
        self.line()
        self._change_heading(change)
        if change.action == "add" and not self._full:
            text = change.proposal.text
            if change.proposal.condition:
                text += f" (only if {change.proposal.condition})"
            self.line(text, "green", indent=4, mark="+ ")
        else:
            self.line(change.summary, indent=4)
            rows = [*_diff_rows(change), *_other_notes_rows(change, self._full)]
            for mark, text in self._first(rows, 8, rest="more lines"):
                self.line(text if self._full else text[:400], _DIFF_COLOURS[mark], indent=4, mark=mark)
        self.evidence(change.evidence, most=6 if self._full else 2, indent=4)

    def evidence(self, evidence: Sequence[Evidence], most: int, indent: int) -> None:
        """Print the first quotes, each after its session, line and origin."""
        for cited in evidence[:most]:
            source = f"{self._ids.get(cited.session, cited.session)}:{cited.line} {cited.origin}  "
            room = 400 if self._full else max(30, self._console.width - indent - len(source))
            self.line(source + clip(cited.quote, room), "dim", indent)

    def _change_heading(self, change: Change) -> None:
        place = near(change.path)
        if change.before:
            place += f":{change.line}"
        facts = []
        if change.sessions:
            facts.append(count(change.sessions, "session"))
        if change.status == "unconfirmed":
            facts.append("unconfirmed")
        if change.decision != "open":
            facts.append(change.decision)
        self._print(
            (f"{change.number:>2}  ", "bold"),
            (f"{change.action}  ", f"bold {_COLOURS.get(change.action, 'blue')}"),
            plain(place),
            (f"  ({', '.join(facts)})" if facts else "", "dim"),
        )

    def _leads(self) -> None:
        if not self._dream.leads:
            return
        self._heading("Leads: worth a look, but not sure enough to write")
        for lead in self._first(self._dream.leads, _FEW, rest="more leads"):
            self.line(lead.summary if self._full else clip(lead.summary, 300), indent=2, mark="- ")
            self.evidence(lead.evidence, most=1, indent=4)

    def _track_record(self) -> None:
        """Print how the rules have fared, first those that failed or were ignored."""
        tried = []
        for path, line, score in self._dream.track_record:
            is_instruction_file = Path(path).is_absolute()
            # That an instruction file's commands work is no news.
            if score.failed or score.ignored or (score.worked and not is_instruction_file):
                name = Path(path).name if is_instruction_file else path
                tried.append((score, f"{name}:{line}"))
        if not tried:
            return
        tried.sort(key=lambda row: (-row[0].failed, -row[0].ignored, -row[0].worked))
        self._heading("Track record, in sessions")
        for score, place in self._first(tried, _FEW, rest="more rules"):
            counts = {
                "followed and worked": score.worked,
                "followed and failed": score.failed,
                "shown but ignored": score.ignored,
                "never came up": score.unused,
            }
            summary = ", ".join(f"{label} {number:,}" for label, number in counts.items() if number)
            self.line(f"{place}  {summary}", indent=2, mark="- ")

    def _remarks(self) -> None:
        audit = self._dream.audit
        remarks = list(self._dream.remarks)
        if audit.supported or audit.contradicted or audit.without_evidence:
            claims = (
                f"Claims: {audit.supported:,} supported, {audit.contradicted:,} contradicted, "
                f"{audit.without_evidence:,} without evidence."
            )
            remarks.insert(0, claims)
        if remarks:
            self.line()
        for remark in remarks:
            self.line(remark)

    def _list(self, heading: str, items: list[str]) -> None:
        if not items:
            return
        self._heading(heading)
        for item in self._first(items, _FEW * 2, rest="more"):
            self.line(item, indent=2, mark="- ")

    def _heading(self, text: str) -> None:
        self.line()
        self.line(text, "bold")

    def _first(self, items: Sequence[_Item], most: int, *, rest: str, indent: int = 4) -> Iterator[_Item]:
        """Yield the first `most` items, and then print how many are left. A full report has them all."""
        if self._full or len(items) <= most:
            yield from items
            return
        yield from items[:most]
        self.line(f"... and {len(items) - most:,} {rest}", "dim", indent)

    def _print(self, *parts: str | Text | tuple[str, str]) -> None:
        self._console.print(Text.assemble(*parts), soft_wrap=True)


def _what_was_read(dream: Dream) -> str:
    files = [Path(path).name for path in dream.inputs.notes if Path(path).is_absolute()]
    parts = [
        count(len(dream.inputs.sessions), "session"),
        count(len(dream.inputs.notes) - len(files), "note"),
    ]
    if len(files) <= _FEW:
        parts.extend(files)
    else:
        parts.append(count(len(files), "instruction file"))
    return ", ".join(parts)


def _diff_rows(change: Change) -> Iterator[tuple[str, str]]:
    """Yield the mark and the text of each line in the change's own note."""
    from difflib import SequenceMatcher

    before, after = _filled_lines(change.before), _filled_lines(change.after)
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if tag == "equal":
            yield from (("  ", line) for line in before[old_start:old_end])
        else:
            yield from (("- ", line) for line in before[old_start:old_end])
            yield from (("+ ", line) for line in after[new_start:new_end])


def _other_notes_rows(change: Change, full: bool) -> Iterator[tuple[str, str]]:
    """Yield the rows for what the change does to other notes: all of it, or only their names."""
    edits = [edit for edit in change.edits if edit.path != change.path]
    if not edits:
        return
    if not full:
        paths = list(dict.fromkeys(near(edit.path) for edit in edits))
        yield "  ", f"also in {', '.join(paths[:4])}"
        return
    for edit in edits:
        yield "  ", _describe_edit(edit)
        yield from (("+ ", line) for line in _filled_lines(edit.text))


def _describe_edit(edit: Edit) -> str:
    if edit.start > edit.end:
        return f"in {near(edit.path)}"
    place = f"{near(edit.path)}:{edit.start}"
    if edit.end > edit.start:
        place += f"-{edit.end}"
    if edit.move_to:
        return f"{place} moves to {edit.move_to}"
    return f"{place} becomes" if edit.text else f"{place} goes"


def _filled_lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


def usage_text(usage: Usage) -> str:
    """Say in one phrase how many tasks and tokens were used, and what they cost."""
    if usage.cost_usd is None:
        cost = "price unknown"
    elif usage.cost_usd < 0.005:
        cost = "under $0.01"
    else:
        cost = f"${usage.cost_usd:.2f}"
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    return f"{count(usage.calls, 'task')}, {tokens}, {cost}"
