"""Writing a note's file without destroying an edit that lands at the same moment.

Shell tools ignore our lock, so a file is never overwritten. The new bytes are staged and swapped in, and
the displaced file is hashed: if it is not what the writer saw, it becomes a version. A row announces each
write before any file is touched, so whoever holds the lock next can tell from the files how far it got.

Displaced files wait a day in our home, for programs that still have them open. Files cannot be moved there
from another file system, so such a write is staged beside its note and cleared at once.
"""

import errno
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from dreamwell.database.blobs import content_hash, get_blob, put_blob
from dreamwell.database.connection import Database
from dreamwell.database.schema.notes import staged_writes
from dreamwell.errors import DreamwellError
from dreamwell.notes import disk
from dreamwell.notes.catalog import Store
from dreamwell.notes.folder import is_absolute, locate, read_file
from dreamwell.notes.versions import (
    NoteWrite,
    Version,
    head_of,
    new_note_id,
    record,
    record_displaced,
    writing,
)

KEEP_SECONDS = 24 * 60 * 60
_LOCK_WAIT_SECONDS = 120


@dataclass(frozen=True)
class _Staged:
    stem: str
    """Where its files are, less their suffixes."""
    note: str
    path: str
    file: str
    old_path: str
    old_file: str
    """The same as `file`, except in a rename."""
    hash: str | None
    """Of the new bytes. None in a deletion."""
    base: str | None
    """Of the displaced file, as far as history knows it. None in a creation."""
    author: str
    request_id: str | None
    pending: bool
    expires: float

    @property
    def partial(self) -> Path:
        return Path(f"{self.stem}.part")

    @property
    def new(self) -> Path:
        return Path(f"{self.stem}.new")

    @property
    def displaced(self) -> Path:
        return Path(f"{self.stem}.old")


def staging_folder(database: Database, store: Store) -> Path:
    return database.home / "staging" / store.id


def lock_file(database: Database, store: Store) -> Path:
    return database.home / "staging" / f"{store.id}.lock"


@contextmanager
def locked(database: Database, store: Store) -> Iterator[None]:
    """Hold the lock on a store's files, with every interrupted write settled. It dies with its process."""
    from filelock import FileLock, Timeout

    try:
        disk.make_folder(staging_folder(database, store), 0o700)
        with FileLock(lock_file(database, store), _LOCK_WAIT_SECONDS, mode=0o600, poll_interval=0.01):
            due = _staged(database, store, due=True)
            for staged in due:
                if staged.pending:
                    _settle(database, store, staged)
            _clear(database, store, [staged for staged in due if not staged.pending])
            yield
    except Timeout as error:
        raise DreamwellError(f"another process has held the notes of {store.name} for too long") from error
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        reason = error.strerror or error
        raise DreamwellError(f"cannot use the notes of {store.name}: {reason}{place}") from error


@contextmanager
def unstaged(database: Database, store: Store) -> Iterator[None]:
    """While this is held, the store has no staged or displaced files. What they held is in history."""
    if not staging_folder(database, store).exists():
        yield
        return
    with locked(database, store):
        _clear(database, store, _staged(database, store))
        yield


def write_file(database: Database, store: Store, write: NoteWrite) -> Version | None:
    """Carry out a write, under the lock. None if an outsider created or removed the file first."""
    file = locate(store, write.path)
    mode = 0o700 if file.is_relative_to(database.home.resolve()) else 0o777
    disk.make_folder(file.parent, mode)
    ours = staging_folder(database, store)
    name = secrets.token_hex(8)
    if _same_device(ours, file.parent):
        try:
            return _write(database, store, write, ours / name, time.time() + KEEP_SECONDS)
        except OSError as error:
            # Two mounts of one file system have the same device number.
            if error.errno != errno.EXDEV:
                raise
        disk.make_folder(file.parent, mode)
    return _write(database, store, write, file.with_name(f".dreamwell-{name}"), 0)


def collect_late_edits(database: Database, store: Store) -> None:
    """Under the lock, keep what was written to displaced files by programs that still had them open."""
    for staged in _staged(database, store):
        _keep_late_edit(database, store, staged)


def staged_files(database: Database, store: Store) -> list[tuple[str, Path]]:
    """Each note's path, with a file of ours that may hold a copy of it."""
    rows = _staged(database, store)
    return [(row.old_path, file) for row in rows for file in (row.partial, row.new, row.displaced)]


def _same_device(first: Path, second: Path) -> bool:
    return first.stat().st_dev == second.stat().st_dev


def _staged(database: Database, store: Store, due: bool = False) -> list[_Staged]:
    columns = staged_writes.c
    query = select(*(columns[field.name] for field in fields(_Staged))).where(columns.store == store.id)
    if due:
        query = query.where(columns.pending | (columns.expires < time.time()))
    with database.read() as connection:
        return [_Staged(*row) for row in connection.execute(query)]


def _write(database: Database, store: Store, write: NoteWrite, stem: Path, expires: float) -> Version | None:
    old_path = write.head.path if write.head else write.path
    with writing(database, store) as connection:
        staged = _Staged(
            stem=str(stem),
            note=write.head.note if write.head else new_note_id(),
            path=write.path,
            file=str(locate(store, write.path)),
            old_path=old_path,
            old_file=str(locate(store, old_path)),
            hash=None if write.data is None else put_blob(connection, write.data),
            base=write.head.hash if write.head else None,
            author=write.author,
            request_id=write.request_id,
            pending=True,
            expires=expires,
        )
        connection.execute(insert(staged_writes), {**vars(staged), "store": store.id})
    try:
        _change_files(staged, write.data)
    except (FileExistsError, FileNotFoundError):
        return _settle(database, store, staged, started=False)
    except OSError:
        if version := _settle(database, store, staged, started=False):
            return version
        raise
    return _settle(database, store, staged, started=True)


def _change_files(staged: _Staged, data: bytes | None) -> None:
    file = Path(staged.file)
    if data is None:
        disk.move(file, staged.displaced)
        return
    like = Path(staged.old_file).stat() if staged.base else None
    # An instruction file is for other people too.
    disk.create(staged.partial, data, like, 0o666 if is_absolute(staged.path) and not like else 0o600)
    disk.move(staged.partial, staged.new)
    disk.sync(staged.new.parent)
    if staged.base is None or staged.file != staged.old_file:
        disk.place(staged.new, file)
    elif not disk.swap(staged.new, file):
        disk.move(file, staged.displaced)


def _finish_files(staged: _Staged, started: bool) -> bool:
    """Complete the moves of a write that took effect, and say whether it did."""
    file, old_file = Path(staged.file), Path(staged.old_file)
    displaced = os.path.lexists(staged.displaced)
    if staged.hash is None:
        return displaced
    if staged.base is None or file != old_file:
        if not (started or displaced or (_hash(file) == staged.hash and not _beaten(staged))):
            return False
        if staged.base and not displaced and (started or _hash(old_file) == staged.base):
            with suppress(FileNotFoundError):
                disk.move(old_file, staged.displaced)
        return True
    if not os.path.lexists(staged.new):
        return displaced
    if displaced:
        try:
            disk.place(staged.new, file)
        except (FileExistsError, FileNotFoundError):
            return False
        return True
    if swapped := started or _hash(staged.new) != staged.hash:
        disk.move(staged.new, staged.displaced)
    return swapped


def _beaten(staged: _Staged) -> bool:
    """Whether the file that has our bytes is somebody else's."""
    return staged.new.exists() and not staged.new.samefile(staged.file)


def _settle(database: Database, store: Store, staged: _Staged, started: bool = False) -> Version | None:
    """Record how a pending write ended. `started` means that its writer saw the note's file change."""
    happened = _finish_files(staged, started)
    for folder in {Path(name).parent for name in (staged.file, staged.old_file, staged.stem)}:
        disk.sync(folder)
    version = None
    kept = staged.displaced.exists()
    with writing(database, store) as connection:
        base = _keep_displaced(connection, store, staged)
        if happened:
            data = get_blob(connection, staged.hash) if staged.hash else None
            head = head_of(connection, store, staged.old_path)
            write = NoteWrite(staged.path, data, staged.author, head, staged.request_id, base != staged.base)
            [version] = record(connection, store, [write], staged.note)
        expires = staged.expires if happened and kept else 0
        _update(connection, staged, pending=False, hash=None, expires=expires)
    # The write stands whatever becomes of the tidying, which the next holder of the lock repeats.
    with suppress(OSError, DreamwellError):
        if not expires:
            _clear(database, store, [replace(staged, base=base)])
        elif staged.displaced.lstat().st_nlink == 1 and not staged.displaced.is_symlink():
            staged.displaced.chmod(0o600)
    _prune(store, staged.path, staged.old_path)
    return version


def _late_edit(staged: _Staged) -> bytes | None:
    try:
        data = staged.displaced.read_bytes()
    except FileNotFoundError:
        return None
    return data if content_hash(data) != staged.base else None


def _keep_displaced(connection: Connection, store: Store, staged: _Staged) -> str | None:
    """See that history has the displaced file as it is now, and return its hash."""
    data = _late_edit(staged)
    if data is None:
        return staged.base
    record_displaced(connection, store, staged.note, staged.old_path, data)
    _update(connection, staged, base=content_hash(data))
    return content_hash(data)


def _keep_late_edit(database: Database, store: Store, staged: _Staged) -> None:
    if _late_edit(staged) is not None:
        with writing(database, store) as connection:
            _keep_displaced(connection, store, staged)


def _clear(database: Database, store: Store, settled: list[_Staged]) -> None:
    if not settled:
        return
    for staged in settled:
        _keep_late_edit(database, store, staged)
        for file in (staged.partial, staged.new, staged.displaced):
            disk.remove(file)
    for folder in {staged.new.parent for staged in settled}:
        disk.sync(folder)
    with database.write() as connection:
        rows = delete(staged_writes).where(staged_writes.c.stem == bindparam("name"))
        connection.execute(rows, [{"name": staged.stem} for staged in settled])


def _update(connection: Connection, staged: _Staged, **values: object) -> None:
    connection.execute(update(staged_writes).where(staged_writes.c.stem == staged.stem).values(**values))


def _prune(store: Store, *paths: str) -> None:
    """Remove the subfolders that a write left empty, so that undoing a new note leaves no trace."""
    for path in paths:
        if store.folder and not is_absolute(path):
            with suppress(OSError):
                for parent in Path(path).parents[:-1]:
                    (store.folder / parent).rmdir()


def _hash(file: Path) -> str | None:
    try:
        data = read_file(file)
    except OSError:
        return None
    return None if data is None else content_hash(data)
