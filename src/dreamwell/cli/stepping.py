"""Reviewing a dream in the terminal: a group at a time, and then its changes one by one."""

import click

from dreamwell.app import reviewing
from dreamwell.app.reviewing import Outcome
from dreamwell.cli.output import say
from dreamwell.cli.report import ReportPage
from dreamwell.database.connection import Database
from dreamwell.dream.report import GROUPS, Change, Dream, grouped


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

    def ask_about_group(self, changes: list[Change]) -> bool:
        """List a group, and ask about its changes in turn. Returns False if the person quits."""
        if len(changes) > 1:
            for change in changes:
                self.page.change_line(change)
            say()
        for position, change in enumerate(changes):
            rest = changes[position:]
            self.page.change_words(change)
            while (choice := _ask(change, rest)) == "v":
                self.page.change(change)
            if choice == "q":
                return False
            if choice == "g":
                self._accept(rest)
            if choice in ("g", "x"):
                break
            self._carry_out(choice, change)
        return True

    def _carry_out(self, choice: str, change: Change) -> None:
        if choice == "r":
            reviewing.reject(self._database, self._dream.id, [change.number])
        elif choice in ("a", "n"):
            self._accept([change], stops=choice == "a")
        elif choice == "e":
            text = click.edit(change.proposal.text, extension=".md")
            if text is None:
                say("    Not saved, so skipped.", dim=True)
            else:
                self._accept([change], texts={change.number: text})

    def _accept(
        self, changes: list[Change], *, stops: bool = True, texts: dict[int, str] | None = None
    ) -> None:
        numbers = [change.number for change in changes]
        outcome = reviewing.accept(self._database, self._dream.id, numbers, texts=texts, stops=stops)
        # Remarks are about the notes as they stand, so only the last ones hold.
        self.total = Outcome(
            self._dream.id,
            done=self.total.done + outcome.done,
            stale=self.total.stale + outcome.stale,
            paths=tuple(sorted({*self.total.paths, *outcome.paths})),
            remarks=outcome.remarks,
        )


def _ask(change: Change, rest: list[Change]) -> str:
    """Ask what to do with a change, and return the key that was chosen. `rest` is it and those after it."""
    choices = {"a": "[a]ccept"}
    if change.has_stop:
        choices["n"] = "accept with [n]o stop"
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
