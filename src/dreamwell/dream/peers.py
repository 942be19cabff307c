"""What a project's dream may know of the other projects that see its shared store.

It learns which wishes they have, and uses that only to decide where its own go. None of their words, names
or quotes reaches its report. An untrusted store, and one that is no project's, has no peers and is none.
"""

from dataclasses import dataclass

from dreamwell.database.connection import Database
from dreamwell.dream.journal import decided_changes, list_dreams, load_dream
from dreamwell.dream.report import Change
from dreamwell.notes.catalog import Store, find_store, list_stores
from dreamwell.notes.store import scan
from dreamwell.recall.layers import shared_of


@dataclass(frozen=True)
class Peers:
    can_share: bool = False
    shared: tuple[str, ...] = ()
    """The claims of the shared store."""
    wishes: tuple[Change, ...] = ()
    """Those of the other projects: all that were decided, and the open ones of each latest dream."""
    own: tuple[Change, ...] = ()
    """The same of this project."""

    @property
    def state(self) -> list[str]:
        """What has to stay the same for an earlier dream to be this one's answer too."""
        for_all = [change for change in self.wishes if change.proposal.holds_everywhere]
        return [*self.shared, *sorted(f"{change.key} {change.decision}" for change in for_all)]


def can_share(database: Database, store: Store) -> bool:
    """Return whether this is a trusted project that has not been cut off from the shared store."""
    if store.root is None or store.untrusted:
        return False
    chosen = find_store(database, [f"shared-of:{store.id}"])
    return chosen is None or chosen.id != store.id


def read_peers(database: Database, store: Store) -> Peers:
    if not can_share(database, store):
        return Peers()
    shared = shared_of(database, store)
    claims: list[str] = []
    if shared:
        for note in scan(database, shared).notes.values():
            claims += [claim.text for claim in note.claims if claim.status not in ("disputed", "retired")]
    wishes = []
    for other in list_stores(database):
        if other.id != store.id and can_share(database, other) and shared_of(database, other) == shared:
            wishes += _wishes(database, other)
    own = _wishes(database, store)
    return Peers(can_share=True, shared=tuple(claims), wishes=tuple(wishes), own=tuple(own))


def _wishes(database: Database, store: Store) -> list[Change]:
    decided = [
        *decided_changes(database, store.id, "accepted"),
        *decided_changes(database, store.id, "rejected"),
    ]
    changes = [entry.change for entry in decided]
    finished = [
        entry for entry in list_dreams(database, store.id) if entry.status in ("completed", "partial")
    ]
    if finished and finished[0].decided < finished[0].changes:
        changes += [
            change for change in load_dream(database, finished[0].id).changes if change.decision == "open"
        ]
    return [change for change in changes if change.is_lesson and change.proposal.kind == "preference"]
