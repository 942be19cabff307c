"""Deciding on a dream's changes, by a person's word or by a policy."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from dreamwell.app.hook_files import refresh, refreshing
from dreamwell.database.connection import Database
from dreamwell.dream import review
from dreamwell.dream.journal import dismiss, dismissed_leads, last_accepted, list_dreams, load_dream, short_id
from dreamwell.dream.report import Dream
from dreamwell.dream.review import Outcome
from dreamwell.dream.sources import repository_of
from dreamwell.dream.twins import accepted_elsewhere, with_rejections
from dreamwell.errors import NotFound
from dreamwell.notes.catalog import Store, get_store
from dreamwell.project import identify
from dreamwell.recall.layers import shared_of

__all__ = [
    "AcceptPolicy",
    "Outcome",
    "ReviewAction",
    "accept",
    "accept_by_policy",
    "accepted_elsewhere",
    "dismiss_leads",
    "dream_to_review",
    "latest_dream",
    "open_in_groups",
    "reject",
    "undo",
]

_RECENT_DREAMS = 20

ReviewAction = Literal["accept", "reject", "undo"]
AcceptPolicy = Literal["none", "safe", "all"]
"""Which changes are accepted with nobody watching. `Change.is_safe` says which are safe."""


def accept(
    database: Database,
    dream_id: str,
    numbers: Iterable[int] | None = None,
    *,
    texts: Mapping[int, str] | None = None,
    by: str = "",
    stops: bool = True,
    to: Path | None = None,
    here: bool = False,
    host_files: bool = True,
) -> Outcome:
    """Apply these changes, or all that are open. `texts` gives a person's own wording for some of them.

    A change whose note was edited since the dream comes back as stale. History names `by` beside the dream.
    Without `stops`, a lesson comes after the call that its cue would have stopped.

    With `to`, the lessons go into that file in place of the notes. It must never come from a remote client.
    A skill is also installed in the project, and a wish for every project goes to the shared store, unless
    it is to stay `here`. Both take `host_files`, which says that a person who owns this host decides.
    """
    with _refreshing_store_of(database, dream_id):
        return review.accept(
            database,
            dream_id,
            numbers,
            texts=texts,
            by=by,
            stops=stops,
            to=to,
            here=here,
            host_files=host_files,
        )


def reject(database: Database, dream_id: str, numbers: Iterable[int]) -> Outcome:
    """Decline these changes, in every dream that has them. Only a new session can bring them back."""
    with _refreshing_store_of(database, dream_id):
        return review.reject(database, dream_id, numbers)


def undo(
    database: Database,
    dream_id: str,
    numbers: Iterable[int] | None = None,
    *,
    by: str = "",
    host_files: bool = True,
) -> Outcome:
    """Take back the decisions with these numbers, or every change that was accepted.

    Without `host_files`, one that wrote outside the store raises `BadInput`.
    """
    with _refreshing_store_of(database, dream_id):
        return review.undo(database, dream_id, numbers, by=by, host_files=host_files)


def dream_to_review(database: Database, dream_id: str) -> Dream:
    """Return a dream, with what has been rejected in the store's other dreams rejected in it too."""
    return with_rejections(database, load_dream(database, dream_id))


def latest_dream(
    database: Database, store: Store | None, action: ReviewAction, *, directory: Path | None = None
) -> Dream:
    """Return the dream that is meant when none is named: for `undo`, the latest with a change to take back.

    It is this store's, and any store's only if none is given. Worktrees share a store, so a recent dream
    over the one that holds `directory` goes before a later one over another. Raises `NotFound`.
    """
    store_id, owner = (store.id, f"{store.name} has") if store else (None, "there is")
    if action == "undo":
        if dream_id := last_accepted(database, store_id):
            return load_dream(database, dream_id)
        raise NotFound(f"{owner} no accepted change to take back")
    entries = list_dreams(database, store_id, limit=_RECENT_DREAMS if store and directory else 1)
    if not entries:
        raise NotFound(f"{owner} no dream yet; run `dreamwell dream`, or give a dream's id")
    checkout = repository_of(identify(str(directory))) if directory else None
    for entry in entries:
        dream = load_dream(database, entry.id)
        if dream.inputs.checkout in ("", str(checkout)):
            return dream
    return load_dream(database, entries[0].id)


def open_in_groups(database: Database, dream_id: str, groups: Collection[str]) -> list[int]:
    """Return the numbers of a dream's undecided changes in these groups."""
    changes = dream_to_review(database, dream_id).changes if groups else ()
    return [change.number for change in changes if change.group in groups and change.decision == "open"]


def dismiss_leads(database: Database, dream_id: str, lead_ids: Iterable[str]) -> list[str]:
    """Keep these leads out of this dream's report and every later one. Raises `NotFound` for a wrong id."""
    dream = load_dream(database, dream_id)
    chosen = list(dict.fromkeys(lead_ids))
    known = {lead.id for lead in dream.leads} | dismissed_leads(database, dream.store)
    if unknown := [lead_id for lead_id in chosen if lead_id not in known]:
        raise NotFound(f"dream {short_id(dream.id)} has no lead {unknown[0]}")
    dismiss(database, dream.store, chosen)
    return chosen


def accept_by_policy(database: Database, dream: Dream, policy: AcceptPolicy, *, by: str = "") -> Outcome:
    """Accept the undecided changes that the policy allows.

    An unfinished dream is left alone, since deciding any of its changes would keep it from being resumed.
    """
    nothing = Outcome(dream.id, done=())
    if policy == "none" or dream.status != "completed":
        return nothing
    changes = dream_to_review(database, dream.id).changes
    undecided = [change for change in changes if change.decision in ("open", "accepting")]
    allowed = [change for change in undecided if policy == "all" or change.is_safe]
    if not allowed:
        return nothing
    # What an interrupted review had begun is finished along with these, as it was chosen then.
    numbers = [change.number for change in allowed if change.decision == "open"]
    # Holding an agent up is for a person to decide, unless they have said that all is to be accepted.
    return accept(database, dream.id, numbers, by=by, stops=policy == "all", host_files=False)


@contextmanager
def _refreshing_store_of(database: Database, dream_id: str) -> Iterator[None]:
    """Keep the hook's files in step: the store's, and every project's if the dream has a wish for all."""
    dream = load_dream(database, dream_id)
    store = get_store(database, dream.store)
    with refreshing(database, store), database.reviewing(store.id):
        yield
    is_for_all = any(change.proposal.holds_everywhere for change in dream.changes)
    if is_for_all and (shared := shared_of(database, store)):
        refresh(database, shared)
