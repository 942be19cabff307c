import click

from dreamwell.cli.options import current_store, json_option
from dreamwell.cli.outcome import tell
from dreamwell.cli.output import is_interactive, print_json, say
from dreamwell.cli.report import Page
from dreamwell.database.connection import Database, open_database
from dreamwell.dream import review
from dreamwell.dream.journal import list_dreams, load_dream
from dreamwell.dream.report import Dream
from dreamwell.dream.summary import dream_data
from dreamwell.errors import NotFound
from dreamwell.notes.stores import get_store


@click.command("review")
@click.argument("dream", required=False)
@json_option
def command(dream: str | None, as_json: bool) -> None:
    """Step through a dream's changes. By default, the latest dream's."""
    database = open_database()
    found = load_dream(database, dream or latest(database))
    if as_json:
        print_json(dream_data(found))
    elif is_interactive() and any(change.decision == "open" for change in found.changes):
        _step(database, found)
    else:
        Page(found, full=True).report(get_store(database, found.store).name)


def latest(database: Database) -> str:
    """This project's, or where there is no project, anyone's."""
    store = current_store(database)
    entries = list_dreams(database, store.id if store else None, 1) or list_dreams(database, None, 1)
    if not entries:
        raise NotFound("there is no dream yet; run `dreamwell dream`")
    return entries[0].id


def _step(database: Database, dream: Dream) -> None:
    """Each decision takes effect as it is made, so that quitting loses none."""
    page = Page(dream, full=True)
    outcomes = []
    for change in (change for change in dream.changes if change.decision == "open"):
        page.change(change)
        keys = ["a", "r", *(["e"] if change.is_editable else []), "s", "q"]
        question = f"\n    [a]ccept, [r]eject, {'[e]dit and accept, ' * change.is_editable}[s]kip, [q]uit"
        choice = click.prompt(
            question, type=click.Choice(keys, case_sensitive=False), default="s", show_choices=False
        )
        if choice == "q":
            break
        if choice == "r":
            review.reject(database, dream.id, [change.number])
        elif choice != "s":
            text = (
                click.edit(change.proposal.text, extension=".md") if choice == "e" else change.proposal.text
            )
            if text is None:
                say("    Not saved, so skipped.", dim=True)
                continue
            outcomes.append(review.accept(database, dream.id, [change.number], texts={change.number: text}))
    say()
    done = tuple(number for each in outcomes for number in each.done)
    stale = tuple(stale for each in outcomes for stale in each.stale)
    paths = tuple(sorted({path for each in outcomes for path in each.paths}))
    tell(
        review.Outcome(dream.id, done, stale, paths, outcomes[-1].remarks if outcomes else ()),
        "Accepted",
        False,
    )
