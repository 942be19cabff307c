"""What `accept`, `reject` and `undo` print."""

from dataclasses import asdict

from dreamwell.app.reviewing import Outcome, ReviewAction
from dreamwell.cli.output import near, print_json, say
from dreamwell.dream.journal import short_id
from dreamwell.text import count

_DONE: dict[ReviewAction, str] = {"accept": "Accepted", "reject": "Rejected", "undo": "Undid"}
_NAMED_NOTES = 3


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
    if len(outcome.paths) > _NAMED_NOTES:
        done += f" in {count(len(outcome.paths), 'note')}"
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
