"""Keeping a folder in step with a store on a server, and sending this machine's sessions there.

Both directions go by hash, against what the server had at the last sync. No edit is lost: edits to different
lines merge, an edit outlives a deletion, and after a real conflict this side's text is in a file beside it.
"""

from dataclasses import dataclass, field
from pathlib import PurePosixPath

import httpx2
from filelock import FileLock
from sqlalchemy import delete, insert, select, update

from dreamwell.database.blobs import content_hash
from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.server import remotes, synced_notes, synced_sessions
from dreamwell.database.schema.sessions import sessions
from dreamwell.dream.forgetting import forget_version
from dreamwell.errors import BadInput, Conflict, NotFound
from dreamwell.notes import store as notes
from dreamwell.notes.catalog import Store
from dreamwell.notes.folder import is_absolute
from dreamwell.notes.history import history, redact_version
from dreamwell.notes.merging import merge
from dreamwell.notes.note import Note
from dreamwell.progress import Progress, Skipped, silent
from dreamwell.remote.client import Listed, Remote, store_id
from dreamwell.remote.connection import Refused
from dreamwell.sessions.archive import entries
from dreamwell.sessions.readers.archived import export
from dreamwell.sessions.showing import redacted_events

_AUTHOR = "sync"
_PASSES = 4
_SECONDS = 120


@dataclass
class Synced:
    """Paths of notes, apart from `sessions`, which is a count."""

    received: list[str] = field(default_factory=list)
    sent: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    """The files that hold this side of a conflict."""
    sessions: int = 0
    skipped: list[Skipped] = field(default_factory=list)


def bind(database: Database, store: Store, url: str, remote: str, key: str, project: Store | None) -> None:
    """Follow the store with the name or id `remote`. The key is tried, and not kept.

    Another store starts afresh, so that nothing looks deleted.
    """
    url = url.rstrip("/")
    with httpx2.Client(timeout=_SECONDS) as http:
        remote = store_id(http, url, remote, key)
        erasures = Remote(http, url, remote, key).erasures()
    with database.read() as connection:
        if connection.scalar(select(remotes.c.store).filter_by(store=store.id, url=url, remote=remote)):
            return
    unbind(database, store)
    with database.write() as connection:
        row = {"url": url, "remote": remote, "project": project and project.id, "erasures": erasures}
        connection.execute(insert(remotes).values(store=store.id, **row))


def unbind(database: Database, store: Store) -> None:
    with database.write() as connection:
        for table in (remotes, synced_notes, synced_sessions):
            connection.execute(delete(table).where(table.c.store == store.id))


def sync(
    database: Database, store: Store, key: str, *, notes_only: bool = False, progress: Progress = silent
) -> Synced:
    """One that was cut short is finished by the next."""
    with (
        FileLock(database.home / f"sync-{store.id}.lock", mode=0o600),
        httpx2.Client(timeout=_SECONDS) as http,
    ):
        with database.read() as connection:
            link = connection.execute(select(remotes).where(remotes.c.store == store.id)).first()
        if link is None:
            raise NotFound(f"{store.folder} follows no server yet: give --url and --store")
        remote = Remote(http, link.url, link.remote, key)
        erasures = remote.erasures()
        run = _Sync(database, store, remote, erasures != link.erasures, progress)
        if run.notes() and run.after_erasure:
            run.drop_history(erasures)
        if not notes_only:
            run.sessions([store.id, link.project or store.id])
    return run.done


@dataclass
class _Sync:
    database: Database
    store: Store
    remote: Remote
    after_erasure: bool
    progress: Progress
    done: Synced = field(default_factory=Synced)

    def notes(self) -> bool:
        """False if some note would not hold still."""
        for _ in range(_PASSES):
            conflicts, self.done.skipped = len(self.done.conflicts), []
            moving = self._pass()
            if not moving and len(self.done.conflicts) == conflicts:
                return True
        self.done.skipped += [
            Skipped(path, "it keeps changing; the next sync will try again") for path in moving
        ]
        return not moving

    def _pass(self) -> list[str]:
        with self.database.read() as connection:
            rows = connection.execute(select(synced_notes).where(synced_notes.c.store == self.store.id))
            bases = {row.path: row for row in rows}
        if bases and not (self.store.folder and self.store.folder.is_dir()):
            raise BadInput(
                f"{self.store.folder} is missing. Bring it back, or run `dreamwell sync --unbind` on it"
            )
        found, listed = notes.catch_up(self.database, self.store), self.remote.notes()
        self.done.skipped += found.skipped
        unseen = tuple(f"{skipped.path}/" for skipped in found.skipped)
        paths = sorted(
            path for path in {*found.contents, *listed, *bases} if not f"{path}/".startswith(unseen)
        )
        moving = []
        for number, path in enumerate(paths if "./" not in unseen else []):
            self.progress("Syncing notes", number, len(paths))
            base = (bases[path].hash, bases[path].text) if path in bases else (None, None)
            try:
                self._note(path, found.contents.get(path), listed.get(path), *base)
            except Conflict:
                moving.append(path)
            except BadInput as error:
                self.done.skipped.append(Skipped(path, str(error)))
        return moving

    def _note(
        self, path: str, ours: bytes | None, listed: Listed | None, base: str | None, text: str | None
    ) -> None:
        if ours is None and listed and (unlisted := notes.read(self.database, self.store, path)):
            ours = unlisted.data
        our_hash, their_hash = _hash(ours), listed.hash if listed else None
        wanted = ours
        if their_hash not in (base, our_hash):
            theirs = self.remote.read(listed) if listed else None
            if our_hash == base or ours is None:
                wanted = theirs
            elif theirs is not None:
                wanted = self._combined(Note(path, (text or "").encode()), ours, theirs, text is not None)
            if wanted != ours:
                self._write(path, wanted, our_hash)
                self.done.received.append(path)
            self._remember(path, theirs)
        elif their_hash != base:
            self._remember(path, ours)
        if _hash(wanted) != their_hash:
            self.remote.write(path, wanted, listed)
            self._remember(path, wanted)
            self.done.sent.append(path)

    def _combined(self, base: Note, ours: bytes, theirs: bytes, has_base: bool) -> bytes:
        path, size = base.path, len(base.data)
        if has_base and (merged := merge(base, Note(path, ours), Note(path, theirs))) is not None:
            return merged
        # Two agents that add to the end of one file are in no real conflict.
        if base.data.endswith(b"\n") and theirs.endswith(b"\n") and ours[:size] == theirs[:size] == base.data:
            return theirs if ours[size:] in theirs[size:] and ours.endswith(b"\n") else theirs + ours[size:]
        if self.after_erasure:
            # The lines that were not edited here may hold what was erased.
            old = set(base.data.splitlines())
            ours = b"".join(line for line in ours.splitlines(True) if line.rstrip(b"\r\n") not in old)
        name = PurePosixPath(path)
        copy = str(name.with_name(f"{name.stem}.conflict-{content_hash(ours)[:6]}{name.suffix}"))
        if ours and not notes.read(self.database, self.store, copy):
            self._write(copy, ours, None)
            self.done.conflicts.append(copy)
        return theirs

    def _write(self, path: str, data: bytes | None, expected: str | None) -> None:
        if data is None:
            notes.delete(self.database, self.store, path, expected, _AUTHOR)
        else:
            notes.write(self.database, self.store, path, data, expected, _AUTHOR)

    def _remember(self, path: str, data: bytes | None) -> None:
        with self.database.write() as connection:
            connection.execute(delete(synced_notes).filter_by(store=self.store.id, path=path))
            if data is not None:
                text = None if b"\0" in data else data.decode(errors="replace")
                row = {"store": self.store.id, "path": path, "hash": content_hash(data), "text": text}
                connection.execute(insert(synced_notes).values(row))

    def drop_history(self, erasures: int) -> None:
        """A server does not say what it erased, so every old version that it does not have goes."""
        database, store, kept = self.database, self.store, self.remote.hashes_in_history()
        current = {version.id for version in notes.list_notes(database, store)}
        paths = set(self.remote.notes())
        doomed = [
            version.id
            for version in history(database, store)
            if not (version.redacted or version.id in current or is_absolute(version.path))
            and not (version.hash and version.hash in kept and version.path in paths)
        ]
        for number, id in enumerate(doomed, 1):
            (forget_version if number == len(doomed) else redact_version)(database, store, id, _AUTHOR)
        with database.write() as connection:
            connection.execute(update(remotes).filter_by(store=store.id).values(erasures=erasures))

    def sessions(self, stores: list[str]) -> None:
        """They go from the archive, so secrets and forgotten texts stay behind."""
        sent = select(synced_sessions.c.revision).where(synced_sessions.c.store == self.store.id)
        with self.database.read() as connection:
            new = entries(
                connection,
                sessions.c.store.in_(stores),
                ~sessions.c.deleted,
                sessions.c.revision.not_in(sent),
            )
        for number, entry in enumerate(new):
            self.progress("Sending sessions", number, len(new))
            try:
                self.remote.upload(
                    export(entry.id, entry.parent, redacted_events(self.database, entry.store, entry.id))
                )
                self.done.sessions += 1
            except Refused as error:
                self.done.skipped.append(Skipped(entry.id, str(error)))
                if error.status == 403:
                    return
            with self.database.write() as connection:
                row = upsert(connection, synced_sessions).values(store=self.store.id, revision=entry.revision)
                connection.execute(row.on_conflict_do_nothing())


def _hash(data: bytes | None) -> str | None:
    return None if data is None else content_hash(data)
