"""Reviewing a dream in the terminal: a group at a time, and then its changes one by one."""

from pathlib import Path

import click

from dreamwell.app import reviewing
from dreamwell.app.reviewing import Outcome
from dreamwell.cli.output import say
from dreamwell.cli.report import ReportPage
from dreamwell.database.connection import Database
from dreamwell.dream.report import GROUPS, Change, Dream, grouped
from dreamwell.errors import BadInput


def step_through(database: Database, dream: Dream) -> Outcome:
    """Ask about each open change. A decision takes effect at once, so that quitting loses none."""
    review = _Review(database, dream)
    for group, changes in grouped([change for change in dream.changes if change.decision == "open"]):
        review.page.heading(GROUPS[group])
        if not review.ask_about_group(changes):
            break
    say()
    return review.total


class _Review:
    def __init__(self, database: Database, dream: Dream) -> None:
        self.page = ReportPage(dream, full=True)
        self.total = Outcome(dream.id, done=())
        self._database, self._dream = database, dream
        self._said: set[str] = set()
        self._last_file = "CLAUDE.md" if Path("CLAUDE.md").is_file() else "AGENTS.md"

    def ask_about_group(self, changes: list[Change]) -> bool:
        """List a group, and ask about its changes in turn. Returns False if the person quits."""
        if len(changes) > 1:
            for change in changes:
                self.page.change_line(change)
            say()
        for position, change in enumerate(changes):
            rest = changes[position:]
            self.page.change_words(change)
            choice = self._decision_on(change, rest)
            if choice == "q":
                return False
            if choice == "g":
                # One of them may have been rejected elsewhere since the review began.
                still_open = reviewing.open_in_groups(self._database, self._dream.id, [change.group])
                self._accept([each for each in rest if each.number in still_open])
            if choice in ("g", "x"):
                break
            self._carry_out(choice, change)
        return True

    def _decision_on(self, change: Change, rest: list[Change]) -> str:
        """Ask until there is a decision. The evidence, or a file that will not do, leads to asking again."""
        while True:
            choice = _ask(change, rest)
            if choice == "v":
                self.page.change(change)
            elif choice != "t" or self._accept_into_file(change):
                return choice

    def _accept_into_file(self, change: Change) -> bool:
        name = click.prompt("    File", default=self._last_file)
        try:
            self._accept([change], to=Path(name.strip()))
        except BadInput as error:
            say(f"    {error}", fg="yellow")
            return False
        self._last_file = name
        return True

    def _carry_out(self, choice: str, change: Change) -> None:
        if choice == "r":
            reviewing.reject(self._database, self._dream.id, [change.number])
        elif choice in ("a", "n"):
            self._accept([change], stops=choice == "a")
        elif choice == "h":
            self._accept([change], here=True)
        elif choice == "e":
            text = click.edit(change.proposal.text, extension=".md")
            if text is None:
                say("    Not saved, so skipped.", dim=True)
            else:
                self._accept([change], texts={change.number: text})

    def _accept(
        self,
        changes: list[Change],
        *,
        stops: bool = True,
        texts: dict[int, str] | None = None,
        to: Path | None = None,
        here: bool = False,
    ) -> None:
        numbers = [change.number for change in changes]
        outcome = reviewing.accept(
            self._database, self._dream.id, numbers, texts=texts, stops=stops, to=to, here=here
        )
        for remark in outcome.remarks:
            if remark not in self._said:
                self._said.add(remark)
                say(f"    {remark}", fg="yellow")
        self.total = Outcome(
            self._dream.id,
            done=self.total.done + outcome.done,
            stale=self.total.stale + outcome.stale,
            paths=tuple(sorted({*self.total.paths, *outcome.paths})),
        )


def _ask(change: Change, rest: list[Change]) -> str:
    """Ask what to do with a change, and return the key that was chosen. `rest` is it and those after it."""
    choices = {"a": "[a]ccept"}
    if change.has_stop:
        choices["n"] = "accept with [n]o stop"
    if change.proposal.holds_everywhere:
        choices |= {"a": "[a]ccept for every project", "h": "accept only [h]ere"}
    if change.is_lesson:
        choices["t"] = "write [t]o a file"
    choices["g"] = f"accept the whole [g]roup ({len(rest)})"
    choices |= {"r": "[r]eject", "v": "e[v]idence"}
    if change.is_editable:
        choices["e"] = "[e]dit"
    choices |= {"s": "[s]kip", "x": "ne[x]t group", "q": "[q]uit"}
    key: str = click.prompt(
        f"    {', '.join(choices.values())}",
        type=click.Choice(list(choices), case_sensitive=False),
        default="s",
        show_choices=False,
    )
    return key
