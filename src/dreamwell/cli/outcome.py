"""What `accept`, `reject` and `undo` print."""

from dataclasses import asdict

from dreamwell.cli.output import near, print_json, say
from dreamwell.dream.journal import short_id
from dreamwell.dream.review import ReviewOutcome
from dreamwell.text import count


def tell(outcome: ReviewOutcome, verb: str, as_json: bool) -> None:
    """Exits with 1 if a change was stale."""
    if as_json:
        print_json(asdict(outcome))
    else:
        paths = [near(path) for path in outcome.paths]
        where = f" in {', '.join(paths) if len(paths) <= 3 else count(len(paths), 'note')}" if paths else ""
        say(f"{verb} {count(len(outcome.done), 'change')}{where}.")
        for stale in outcome.stale:
            say(
                f"Change {stale.number} is stale: {near(stale.path)} has changed since, "
                "so none of it was done.",
                fg="yellow",
            )
        if outcome.stale:
            say(
                "`dreamwell dream` looks again."
                if verb == "Accepted"
                else "`dreamwell history` has every version."
            )
        for remark in outcome.remarks:
            say(remark, fg="yellow")
        if verb == "Accepted" and outcome.paths:
            say(f"`dreamwell undo {short_id(outcome.dream)}` takes it back.", dim=True)
    if outcome.stale:
        raise SystemExit(1)
