"""Which of a dream's open changes can no longer be accepted. Nothing here writes."""

from dreamwell.database.connection import Database
from dreamwell.dream.applying import NoteStates, Workspace
from dreamwell.dream.report import Dream
from dreamwell.notes.catalog import Store
from dreamwell.notes.store import read


class _Onlooker(Workspace):
    """Reads the notes without recording edits by hand as versions."""

    def _read(self, paths: set[str]) -> NoteStates:
        return {path: read(self._database, self._store, path, instruction_file=True) for path in paths}


def stale_changes(database: Database, store: Store, dream: Dream) -> list[int]:
    """Return the numbers of the open changes that `accept --all` would leave out as stale."""
    # A wish for every project goes to the shared store, whatever has become of these notes.
    changes = [
        change for change in dream.changes if change.decision == "open" and not change.is_for_every_project
    ]
    return sorted(_Onlooker(database, store, dream, changes).plan_accept(blocked=()).stale)
