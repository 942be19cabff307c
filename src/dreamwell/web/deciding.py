"""Carrying out what a dream's page has posted.

One form holds the whole page: every wording that was edited, and in `seen` how each change stood when the
page was drawn. A change that has been decided elsewhere since is left alone.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import get_args

from dreamwell.app import reviewing
from dreamwell.app.reviewing import Outcome, ReviewAction
from dreamwell.dream.edits import touched
from dreamwell.dream.journal import short_id
from dreamwell.dream.report import GROUPS, Change, Dream
from dreamwell.errors import BadInput
from dreamwell.text import count, squeeze
from dreamwell.web.access import PageForbidden, Visit
from dreamwell.web.text import file_name, visible

DECISIONS = get_args(ReviewAction)
_ELSEWHERE = {"open": "reopened", "accepting": "accepted", "accepted": "accepted", "rejected": "rejected"}
# Each decision rereads the notes that the last one left.
_deciding = threading.Lock()


@dataclass
class Reply:
    """What there is to say about a decision."""

    status: int = 200
    notices: list[str] = field(default_factory=list)
    """For the top of the page."""
    problems: dict[int, str] = field(default_factory=dict)
    """To stand beside the changes with these numbers."""
    drafts: dict[int, str] = field(default_factory=dict)
    """The person's wordings that were not written."""


def carry_out(visit: Visit, dream_id: str) -> Reply:
    """Make the form's decision. Raises if it makes no sense, or the visitor may not make it."""
    with _deciding:
        dream = reviewing.dream_to_review(visit.database, dream_id)
        _check_form(visit, dream)
        meant, overtaken = _changes_meant(visit, dream)
        if not all(may_decide(visit, change) for change in meant):
            raise PageForbidden("only an admin key decides on a change to an instruction file")
        reply = Reply(drafts=_drafts(visit, dream))
        try:
            outcome = _decide(visit, dream, meant, reply.drafts)
        except BadInput as error:
            message = f"{str(error)[0].upper()}{str(error)[1:]}."
            return Reply(
                400, notices=[message], problems={visit.number("change"): message}, drafts=reply.drafts
            )

    for number in outcome.done:
        reply.drafts.pop(number, None)
    _note_what_was_left(reply, visit.text("action"), outcome, overtaken)
    reply.notices += outcome.remarks
    return reply


def may_decide(visit: Visit, change: Change) -> bool:
    """Whether a visitor who may review the store may also decide on this change."""
    return visit.access.host_files or not any(PurePath(path).is_absolute() for path in touched(change.edits))


def _check_form(visit: Visit, dream: Dream) -> None:
    action, number = visit.text("action"), visit.number("change")
    if dream.status in ("running", "waiting"):
        raise BadInput(f"dream {short_id(dream.id)} has not ended")
    if action not in DECISIONS or (action == "reject" and not visit.text("change")):
        raise BadInput("a decision is to accept, to undo, or to reject one change")
    if visit.text("group") not in ("", *GROUPS):
        raise BadInput(f"there is no group {visit.text('group')}")
    if visit.text("change") and all(change.number != number for change in dream.changes):
        raise BadInput(f"dream {short_id(dream.id)} has no change {number}")


def _changes_meant(visit: Visit, dream: Dream) -> tuple[list[Change], list[Change]]:
    """Return the changes that the button stood for: those that are as the page showed them, and the rest."""
    seen = dict(pair.partition(":")[::2] for pair in visit.text("seen").split())
    wanted = ("open",) if visit.text("action") == "accept" else ("accepted", "accepting")
    meant, overtaken = [], []
    for change in dream.changes:
        shown = seen.get(str(change.number), change.decision)
        if visit.text("change"):
            is_chosen = change.number == visit.number("change")
        else:
            is_chosen = shown in wanted and visit.text("group") in ("", change.group)
        if is_chosen and shown == change.decision:
            meant.append(change)
        elif is_chosen:
            overtaken.append(change)
    return meant, overtaken


def _drafts(visit: Visit, dream: Dream) -> dict[int, str]:
    """Return the wordings in the form that differ from what the page had put there."""
    drafts = {}
    for change in dream.changes:
        text = visit.fields.get(f"text-{change.number}")
        if change.number == visit.number("change"):
            text = visit.fields.get("text", text)
        if text is not None and squeeze(text) != squeeze(visible(change.proposal.text)):
            drafts[change.number] = text
    return drafts


def _decide(visit: Visit, dream: Dream, changes: Sequence[Change], drafts: dict[int, str]) -> Outcome:
    database, numbers = visit.database, [change.number for change in changes]
    by, host_files = visit.access.name, visit.access.host_files
    if visit.text("action") == "reject":
        return reviewing.reject(database, dream.id, numbers)
    if visit.text("action") == "undo":
        return reviewing.undo(database, dream.id, numbers, by=by, host_files=host_files)
    return reviewing.accept(
        database,
        dream.id,
        numbers,
        texts=drafts,
        by=by,
        stops=not visit.text("no_stops"),
        here=bool(visit.text("here")),
        host_files=host_files,
    )


def _note_what_was_left(reply: Reply, action: str, outcome: Outcome, overtaken: Sequence[Change]) -> None:
    """Add to the reply the changes that were stale, and those that had been decided elsewhere."""
    advice = "The next dream looks again." if action == "accept" else "Its history has every version."
    for stale in outcome.stale:
        reason = f"{file_name(stale.path)} has been edited since, and was left alone"
        reply.problems[stale.number] = f"Stale: {reason}. {advice}"
    for change in overtaken:
        problem = f"This was {_ELSEWHERE[change.decision]} elsewhere meanwhile, and was left so."
        if change.number in reply.drafts and change.decision != "open":
            problem += " Your wording is not written: undo that first."
        reply.problems[change.number] = problem
    if not reply.problems:
        return
    reply.status = 409
    if outcome.done:
        reply.notices.append(
            f"{'Accepted' if action == 'accept' else 'Undid'} {count(len(outcome.done), 'change')}."
        )
    if outcome.stale:
        reply.notices.append(f"{count(len(outcome.stale), 'change')} stale, and left alone.")
    if overtaken:
        reply.notices.append(
            f"{count(len(overtaken), 'change')} decided elsewhere meanwhile, and left alone."
        )
