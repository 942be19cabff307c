"""Which dream `accept` and `undo` mean, and what they and `reject` print."""

from dataclasses import asdict
from pathlib import Path, PurePath

from dreamwell.app.reviewing import Outcome, ReviewAction, latest_dream
from dreamwell.cli.options import current_store
from dreamwell.cli.output import moment, near, print_json, say
from dreamwell.database.connection import Database
from dreamwell.dream.journal import load_dream, short_id
from dreamwell.errors import NotFound
from dreamwell.notes.catalog import get_store
from dreamwell.text import count

_DONE: dict[ReviewAction, str] = {"accept": "Accepted", "reject": "Rejected", "undo": "Undid"}
_NAMED_NOTES = 3
_LONGEST_NUMBER = 3


def chosen_dream(database: Database, named: str | None, action: ReviewAction, as_json: bool) -> str:
    """Return the dream that was named, or else the id of the project's latest, saying which that is."""
    if named is not None:
        _check_not_a_number(database, named, action)
        return named
    dream = latest_dream(database, current_store(database), action, directory=Path.cwd())
    name = get_store(database, dream.store).name
    say(f"Taking dream {short_id(dream.id)} over {name}, of {moment(dream.created)}.", err=as_json)
    return dream.id


def _check_not_a_number(database: Database, named: str, action: ReviewAction) -> None:
    """Raise `NotFound`, with the right form, if this is a short number that starts no dream's id."""
    if not (named.isdigit() and len(named) <= _LONGEST_NUMBER):
        return
    try:
        load_dream(database, named)
    except NotFound as error:
        raise NotFound(f"{error}. For change {named}, run `dreamwell {action} DREAM {named}`") from error


def conclude_review(outcome: Outcome, action: ReviewAction, as_json: bool) -> None:
    """Print what was done, and exit with 1 if a change was stale."""
    if as_json:
        print_json(asdict(outcome))
    else:
        _describe(outcome, action)
    if outcome.stale:
        raise SystemExit(1)


def _describe(outcome: Outcome, action: ReviewAction) -> None:
    done = f"{_DONE[action]} {count(len(outcome.done), 'change')}"
    is_outside = any(PurePath(path).is_absolute() for path in outcome.paths)
    if len(outcome.paths) > _NAMED_NOTES:
        done += f" in {count(len(outcome.paths), 'file' if is_outside else 'note')}"
    elif outcome.paths:
        done += f" in {', '.join(near(path) for path in outcome.paths)}"
    say(f"{done}.")
    for stale in outcome.stale:
        reason = f"{near(stale.path)} has changed since, so none of it was done"
        say(f"Change {stale.number} is stale: {reason}.", fg="yellow")
    if outcome.stale and action == "accept":
        say("`dreamwell dream` looks again.")
    elif outcome.stale:
        say("`dreamwell history` has every version.")
    for remark in outcome.remarks:
        say(remark, fg="yellow")
    if action == "accept" and outcome.paths:
        say(f"`dreamwell undo {short_id(outcome.dream)}` takes it back.", dim=True)
