"""A change that is left open is offered again, so several dreams can hold it. A rejection holds in them all.

A later dream gets the rejection written into it, since its open changes are counted and announced. An earlier
one, or one that had not ended, is read through `with_rejections`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import msgspec
from sqlalchemy import select

from dreamwell.database.connection import Database
from dreamwell.database.schema.dreams import decisions
from dreamwell.dream.journal import Decided, JournalEntry, decide, list_dreams, load_dream
from dreamwell.dream.report import Change, Decision, Dream


def with_rejections(database: Database, dream: Dream) -> Dream:
    """Return the dream with those of its open changes rejected that have been rejected in another.

    If this one went on to find a session that the earlier one had not, its change stays open.
    """
    rejections = _decided_elsewhere(database, dream, "rejected")
    if not rejections:
        return dream
    later = {entry.id for entry in _later_dreams(database, dream)}
    changes = []
    for change in dream.changes:
        is_rejected = change.decision == "open" and any(
            _is_twin(change, rejection.change)
            and (rejection.dream in later or set(change.support) <= set(rejection.change.support))
            for rejection in rejections
        )
        changes.append(replace(change, decision="rejected") if is_rejected else change)
    return replace(dream, changes=tuple(changes))


def reject_in_later_dreams(database: Database, dream: Dream, rejected: Sequence[Change]) -> None:
    """Reject these changes wherever a later dream has them open."""
    for entry in _later_dreams(database, dream):
        # A decision would keep an unfinished dream from being resumed.
        if entry.status != "completed":
            continue
        later = load_dream(database, entry.id)
        twins = [
            change for change in later.changes if change.decision == "open" and _is_among(change, rejected)
        ]
        decide(database, later, twins, "rejected")


def reopen_elsewhere(database: Database, dream: Dream, changes: Sequence[Change]) -> None:
    """Take back the rejections of these changes in the store's other dreams."""
    if not changes:
        return
    for rejection in _decided_elsewhere(database, dream, "rejected"):
        if _is_among(rejection.change, changes):
            decide(database, load_dream(database, rejection.dream), [rejection.change], "open")


def accepted_elsewhere(database: Database, dream: Dream) -> dict[int, Decided]:
    """Return, by the number of each change that is not accepted here, its acceptance in another dream."""
    found = {}
    for accepted in _decided_elsewhere(database, dream, "accepted"):
        for change in dream.changes:
            if change.decision != "accepted" and _is_twin(change, accepted.change):
                found[change.number] = accepted
    return found


def _decided_elsewhere(database: Database, dream: Dream, decision: Decision) -> list[Decided]:
    """Return what was so decided in the store's other dreams, since this one began."""
    query = select(decisions).where(
        decisions.c.store == dream.store,
        decisions.c.dream != dream.id,
        decisions.c.decision == decision,
        decisions.c.decided >= dream.created,
    )
    with database.read() as connection:
        rows = connection.execute(query).all()
    return [Decided(row.dream, row.decided, msgspec.json.decode(row.change, type=Change)) for row in rows]


def _later_dreams(database: Database, dream: Dream) -> list[JournalEntry]:
    return [entry for entry in list_dreams(database, dream.store) if entry.created > dream.created]


def _is_among(change: Change, others: Iterable[Change]) -> bool:
    return any(_is_twin(change, other) for other in others)


def _is_twin(one: Change, other: Change) -> bool:
    """Whether two changes make the same suggestion. Two corrections of one claim may say different things."""
    if {one.key, *one.proposal.replaces}.isdisjoint([other.key, *other.proposal.replaces]):
        return False
    return one.action != "correct" or one.proposal.text == other.proposal.text or one.support == other.support
