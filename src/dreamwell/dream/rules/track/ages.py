"""Since when a claim is known to have stood in its note."""

from contextlib import suppress
from pathlib import Path

from dreamwell.database.blobs import get_blob
from dreamwell.database.connection import Database
from dreamwell.dream.proposal import Target
from dreamwell.dream.report import Dream
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import get_store
from dreamwell.notes.folder import locate
from dreamwell.notes.history import history
from dreamwell.notes.note import Note
from dreamwell.text import squeeze

_VERSIONS = 200
"""How far back a note's history is read."""


class Ages:
    """Reads each note's history once, when a claim of it is first asked about."""

    def __init__(self, database: Database, dream: Dream) -> None:
        self._database, self._dream = database, dream
        self._store = get_store(database, dream.store)
        self._pasts: dict[str, list[tuple[float, str]]] = {}

    def known_since(self, target: Target) -> float:
        """Return the earliest time from which history, or the file's own date, shows the claim."""
        if target.path not in self._pasts:
            self._pasts[target.path] = self._past(target.path)
        lines = [squeeze(line) for line in target.claim.text.split("\n")]
        since = self._dream.created
        for time, text in self._pasts[target.path]:
            if not all(line in text for line in lines):
                break
            since = min(since, time)
        return min(since, self._last_modified(target.path))

    def _past(self, path: str) -> list[tuple[float, str]]:
        """Return the time and text of each version that the note had before the dream, newest first."""
        versions = history(self._database, self._store, path, limit=_VERSIONS)
        past = []
        with self._database.read() as connection:
            for version in versions:
                if version.created > self._dream.created or version.conflict:
                    continue
                text = ""
                with suppress(BadInput):
                    text = Note(path, get_blob(connection, version.hash)).text if version.hash else ""
                past.append((version.created, squeeze(text)))
        return past

    def _last_modified(self, path: str) -> float:
        """Return the file's own date. History knows it only from when it was first read."""
        if self._store.folder or Path(path).is_absolute():
            with suppress(OSError, BadInput):
                return locate(self._store, path).stat().st_mtime
        return self._dream.created
