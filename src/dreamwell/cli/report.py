"""A dream's report, for reading in a terminal."""

import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.text import Text

from dreamwell.cli.output import near, plain
from dreamwell.dream.journal import short_id
from dreamwell.dream.proposal import Evidence
from dreamwell.dream.report import Change, Dream
from dreamwell.sessions.archive import short_ids
from dreamwell.tasks.task import Usage
from dreamwell.text import clip, count

_COLOURS = {"add": "green", "correct": "yellow", "dispute": "red", "confirm": "green", "retire": "magenta"}
_WIDTH = 110
_SHOWN = 25
_FEW = 3
_Item = TypeVar("_Item")


class ReportPage:
    """With `full`, nothing is shortened."""

    def __init__(self, dream: Dream, *, full: bool = False) -> None:
        self._dream, self._full = dream, full
        self._console = Console(
            width=min(shutil.get_terminal_size((_WIDTH, 0)).columns, _WIDTH), highlight=False
        )
        self._ids = short_ids(dream.inputs.sessions)

    def line(self, text: str = "", style: str = "", indent: int = 0, mark: str = "") -> None:
        """Wrapped under its own first word, with code spans picked out."""
        body = Text(plain(text).expandtabs(4), style)
        if not style:
            body.highlight_regex(re.compile(r"`[^`\n]+`"), "cyan")
        for number, part in enumerate(
            body.wrap(self._console, max(20, self._console.width - indent - len(mark)))
        ):
            part.rstrip()
            self._console.print(
                Text.assemble(" " * indent, (mark if number == 0 else " " * len(mark), style or "dim"), part),
                soft_wrap=True,
            )

    def command(self, command: str, comment: str = "") -> None:
        self._console.print(
            Text.assemble(
                "  ",
                (plain(command).ljust(38 if comment else 0), "bold"),
                (f"  {plain(comment)}" if comment else "", "dim"),
            ),
            soft_wrap=True,
        )

    def report(self, name: str) -> None:
        dream = self._dream
        files = [path for path in dream.inputs.notes if Path(path).is_absolute()]
        read = [
            count(len(dream.inputs.sessions), "session"),
            count(len(dream.inputs.notes) - len(files), "note"),
        ]
        read += (
            [Path(path).name for path in files]
            if len(files) <= _FEW
            else [count(len(files), "instruction file")]
        )
        state = "" if dream.status == "completed" else f" ({dream.status})"
        self.line(f"Dream {short_id(dream.id)} over {name}{state}: read {', '.join(read)}", "bold")
        for change in self._some(dream.changes, _SHOWN, "changes"):
            self.change(change)
        if not dream.changes and dream.status != "waiting":
            self.line()
            self.line("Nothing to change.")
        self._leads()
        self._track_record()
        self._list("Refused by the gate", [f"{each.summary}: {each.reason}" for each in dream.refused])
        if self._full:
            self._list("Left out", [f"{left.summary}: {left.reason}" for left in dream.left_out])
        self._list(
            "Skipped, whole or in part",
            [f"{near(each.path)}: {each.reason}" for each in dream.inputs.skipped],
        )
        audit = dream.audit
        facts = list(dream.remarks)
        if audit.supported + audit.contradicted + audit.without_evidence:
            facts.insert(
                0,
                f"Claims: {audit.supported:,} supported, {audit.contradicted:,} contradicted, "
                f"{audit.without_evidence:,} without evidence.",
            )
        for number, fact in enumerate(facts):
            self.line() if number == 0 else None
            self.line(fact)

    def change(self, change: Change) -> None:
        place = near(change.path) + (f":{change.line}" if change.before else "")
        facts = [count(change.sessions, "session")] if change.sessions else []
        facts += ["unconfirmed"] if change.status == "unconfirmed" else []
        facts += [change.decision] if change.decision != "open" else []
        self.line()
        self._console.print(
            Text.assemble(
                (f"{change.number:>2}  ", "bold"),
                (f"{change.action}  ", f"bold {_COLOURS.get(change.action, 'blue')}"),
                plain(place),
                (f"  ({', '.join(facts)})" if facts else "", "dim"),
            ),
            soft_wrap=True,
        )
        if change.action == "add" and not self._full:
            condition = change.proposal.condition
            self.line(
                change.proposal.text + (f" (only if {condition})" if condition else ""), "green", 4, "+ "
            )
        else:
            self.line(change.summary, indent=4)
            for mark, text in self._some(list(_diff(change, self._full)), 8, "lines", 4):
                self.line(
                    text if self._full else text[:400], {"- ": "red", "+ ": "green"}.get(mark, "dim"), 4, mark
                )
        self.evidence(change.evidence, 6 if self._full else 2, 4)

    def evidence(self, evidence: Sequence[Evidence], most: int, indent: int) -> None:
        for each in evidence[:most]:
            source = f"{self._ids.get(each.session, each.session)}:{each.line} {each.origin}  "
            self.line(
                source
                + clip(
                    each.quote, 400 if self._full else max(30, self._console.width - indent - len(source))
                ),
                "dim",
                indent,
            )

    def _leads(self) -> None:
        if self._dream.leads:
            self.line()
            self.line("Leads: worth a look, but not sure enough to write", "bold")
        for lead in self._some(self._dream.leads, _FEW, "leads", 4):
            self.line(lead.summary if self._full else clip(lead.summary, 300), indent=2, mark="- ")
            self.evidence(lead.evidence, 1, 4)

    def _track_record(self) -> None:
        """What failed or was ignored comes first. That an instruction file's commands work is no news."""
        tried = [
            (path, line, score)
            for path, line, score in self._dream.track_record
            if score.failed or score.ignored or (score.worked and not Path(path).is_absolute())
        ]
        tried.sort(key=lambda each: (-each[2].failed, -each[2].ignored, -each[2].worked))
        if tried:
            self.line()
            self.line("Track record, in sessions", "bold")
        for path, line, score in self._some(tried, _FEW, "rules", 4):
            counts = {
                "followed and worked": score.worked,
                "followed and failed": score.failed,
                "shown but ignored": score.ignored,
                "never came up": score.unused,
            }
            told = ", ".join(f"{name} {number:,}" for name, number in counts.items() if number)
            self.line(
                f"{Path(path).name if Path(path).is_absolute() else path}:{line}  {told}", indent=2, mark="- "
            )

    def _list(self, heading: str, items: list[str]) -> None:
        if items:
            self.line()
            self.line(heading, "bold")
        for item in self._some(items, _FEW * 2, "of these", 4):
            self.line(item, indent=2, mark="- ")

    def _some(self, items: Sequence[_Item], most: int, noun: str, indent: int = 0) -> Iterator[_Item]:
        yield from items if self._full else items[:most]
        if not self._full and len(items) > most:
            self.line(
                f"... and {len(items) - most:,} more {noun}".replace("more of these", "more"), "dim", indent
            )


def _diff(change: Change, with_others: bool) -> Iterable[tuple[str, str]]:
    from difflib import SequenceMatcher

    before, after = (
        [line for line in text.splitlines() if line.strip()] for text in (change.before, change.after)
    )
    for tag, i, j, k, m in SequenceMatcher(None, before, after).get_opcodes():
        yield from (("  " if tag == "equal" else "- ", line) for line in before[i:j])
        yield from (("+ ", line) for line in after[k:m] if tag != "equal")
    others = [edit for edit in change.edits if edit.path != change.path]
    if others and not with_others:
        yield "  ", f"also in {', '.join(list(dict.fromkeys(near(edit.path) for edit in others))[:4])}"
    for edit in others if with_others else ():
        span = f"{edit.start}" if edit.start == edit.end else f"{edit.start}-{edit.end}"
        fate = f" moves to {edit.move_to}" if edit.move_to else " becomes" if edit.text else " goes"
        yield "  ", f"{near(edit.path)}:{span}{fate}" if edit.start <= edit.end else f"in {near(edit.path)}"
        yield from (("+ ", line) for line in edit.text.splitlines() if line.strip())


def usage_text(usage: Usage) -> str:
    cost = (
        "price unknown"
        if usage.cost_usd is None
        else f"${usage.cost_usd:.2f}"
        if usage.cost_usd >= 0.005
        else "under $0.01"
    )
    return (
        f"{count(usage.calls, 'task')}, {usage.input_tokens:,} tokens in, {usage.output_tokens:,} out, {cost}"
    )
