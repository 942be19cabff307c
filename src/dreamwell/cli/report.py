"""A dream's changes, for reading in a terminal."""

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
from dreamwell.dream.report import GROUPS, Change, Dream, grouped
from dreamwell.dream.summary import replay_text
from dreamwell.sessions.archive import short_ids
from dreamwell.tasks.task import Usage
from dreamwell.text import clip, count, squeeze

_COLOURS = {"add": "green", "correct": "yellow", "dispute": "red", "confirm": "green", "retire": "magenta"}
_DIFF_COLOURS = {"- ": "red", "+ ": "green", "  ": "dim"}
_WIDTH = 110
_CODE = re.compile(r"`[^`\n]+`")
_SHOWN_WHOLE = 6
"""More changes than this get one line each."""
_SHOWN_A_GROUP = 40
_FILES_NAMED = 20
_Item = TypeVar("_Item")


class ReportPage:
    """Prints a dream's report, wrapped to the terminal. With `full`, nothing is shortened."""

    def __init__(self, dream: Dream, *, full: bool = False, is_dry_run: bool = False) -> None:
        self.is_dry_run = is_dry_run
        """Such a dream is not stored, so its id is of no use in a command."""
        self._dream = dream
        self._full = full
        width = min(shutil.get_terminal_size((_WIDTH, 0)).columns, _WIDTH)
        self._console = Console(width=width, highlight=False)
        self._ids = short_ids(dream.inputs.sessions)

    def line(self, text: str = "", style: str = "", indent: int = 0, mark: str = "") -> None:
        """Print a text, wrapped under its own first word, with code spans picked out."""
        body = Text(plain(text).expandtabs(4), style)
        if not style:
            body.highlight_regex(_CODE, "cyan")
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

    def heading(self, text: str) -> None:
        self.line()
        self.line(text, "bold")

    def report(self, name: str) -> None:
        """Print the report's title and its changes, by group. `name` is the store's."""
        dream = self._dream
        title = f"Dream {short_id(dream.id)} over {name}"
        if self.is_dry_run:
            title = f"Dry run over {name}"
        elif dream.status != "completed":
            title += f" ({dream.status})"
        self.line(f"{title}: read {_what_was_read(dream, self._full)}", "bold")
        is_whole = self._full or len(dream.changes) <= _SHOWN_WHOLE
        for group, changes in grouped(dream.changes):
            self.heading(GROUPS[group])
            for change in self._first(changes, _SHOWN_A_GROUP, rest="more changes"):
                if not is_whole:
                    self.change_line(change)
                    continue
                if change is not changes[0]:
                    self.line()
                self.change(change)
        if not dream.changes and dream.status != "waiting":
            self.line()
            self.line("Nothing to change.")

    def change_line(self, change: Change) -> None:
        """Print a change on one line."""
        proposal = change.proposal
        words = change.summary if proposal.is_skill or proposal.role else proposal.text or change.summary
        if change.action == "add" and change.group in ("traps", "procedures") and not proposal.is_skill:
            # The end of its text will not fit, and that is where the remedy stands.
            words = f"{proposal.title}: {proposal.text}".removeprefix(": ")
        if change.group == "wrong":
            words = f"{Path(change.path).name}:{change.line} {change.action}: {words}"
        facts = _facts(change)
        room = max(20, self._console.width - len(facts) - 5)
        text = Text(plain(squeeze(words)))
        text.truncate(room, overflow="ellipsis")
        text.highlight_regex(_CODE, "cyan")
        self._print((f"{change.number:>3}  ", "bold"), text, (facts, "dim"))

    def change_words(self, change: Change) -> None:
        """Print what a change would write, with its cues, but not its evidence."""
        self._change_heading(change)
        self._words(change, brief=True)

    def change(self, change: Change) -> None:
        """Print one change with its evidence."""
        self._change_heading(change)
        self._words(change, brief=not self._full)
        self.evidence(change.evidence, most=6 if self._full else 2, indent=4)

    def _words(self, change: Change, *, brief: bool) -> None:
        if change.action == "add" and (brief or change.is_for_every_project or not change.is_in_notes):
            text = change.proposal.text
            if change.proposal.condition:
                text += f" (only if {change.proposal.condition})"
            for old in change.proposal.earlier:
                self.line(f"{old.text} (until {old.until or 'then'})", "dim", indent=4, mark="+ ")
            self.line(text, "green", indent=4, mark="+ ")
        elif change.proposal.closes and brief:
            closed = [target.claim.text for target in change.proposal.targets]
            for text in [*closed, *(old.text for old in change.proposal.earlier)]:
                self.line(text, "dim", indent=4, mark="closes ")
            self.line(change.proposal.text, "green", indent=4, mark="+ ")
        elif change.action == "cue" and brief:
            self.line(change.summary, indent=4)
        else:
            self.line(change.summary, indent=4)
            rows = [*_diff_rows(change), *_other_notes_rows(change, full=not brief)]
            for mark, text in self._first(rows, 8, rest="more lines"):
                self.line(text if self._full else text[:400], _DIFF_COLOURS[mark], indent=4, mark=mark)
        for cue in change.proposal.cues:
            # A cue that is promoted with its claim has not been replayed.
            self.line(f"{cue.text}: {replay_text(cue)}" if cue.sessions else cue.text, indent=4, mark="cue ")

    def evidence(self, evidence: Sequence[Evidence], most: int, indent: int) -> None:
        """Print the first quotes, each after its session, line and origin."""
        for cited in evidence[:most]:
            source = f"{self._ids.get(cited.session, cited.session)}:{cited.line} {cited.origin}  "
            if cited.origin == "checkout":
                source = "checkout  "
            room = 400 if self._full else max(30, self._console.width - indent - len(source))
            self.line(source + clip(cited.quote, room), "dim", indent)

    def _change_heading(self, change: Change) -> None:
        place = near(change.path)
        if change.is_for_every_project:
            place = "shared notes"
        elif change.files_written and not change.is_in_notes:
            place = near(change.files_written[0])
        elif change.before:
            place += f":{change.line}"
        self._print(
            (f"{change.number:>2}  ", "bold"),
            (f"{change.action}  ", f"bold {_COLOURS.get(change.action, 'blue')}"),
            plain(place),
            (_facts(change), "dim"),
        )

    def _first(self, items: Sequence[_Item], most: int, *, rest: str, indent: int = 4) -> Iterator[_Item]:
        """Yield the first `most` items, and then print how many are left. A full report has them all."""
        if self._full or len(items) <= most:
            yield from items
            return
        yield from items[:most]
        self.line(f"... and {len(items) - most:,} {rest}", "dim", indent)

    def _print(self, *parts: str | Text | tuple[str, str]) -> None:
        self._console.print(Text.assemble(*parts), soft_wrap=True)


def _facts(change: Change) -> str:
    """Return what a reviewer weighs a change by, in brackets."""
    proposal = change.proposal
    facts = [f"{name} {day}" for name, day in (("since", proposal.since), ("until", proposal.until)) if day]
    if change.group == "changed":
        facts.append(f"closes {len(proposal.targets) + len(proposal.earlier)}")
    if change.status == "retired" and change.action == "add":
        facts.append("already replaced")
    if change.sessions:
        facts.append(count(change.sessions, "session"))
    if change.status == "unconfirmed" and change.action != "cue":
        facts.append("unconfirmed")
    if change.has_stop:
        facts.append("stops a call")
    if change.is_for_every_project:
        facts.append("for every project")
    if change.decision != "open":
        facts.append(change.decision)
    return f"  ({', '.join(facts)})" if facts else ""


def _what_was_read(dream: Dream, full: bool) -> str:
    files = [near(path) for path in dream.inputs.notes if Path(path).is_absolute()]
    parts = [
        count(len(dream.inputs.sessions), "session"),
        count(len(dream.inputs.notes) - len(files), "note"),
    ]
    shown = files if full else files[:_FILES_NAMED]
    parts.extend(shown)
    if len(shown) < len(files):
        parts.append(f"{count(len(files) - len(shown), 'more file')} (`dreamwell dream --json` names them)")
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
