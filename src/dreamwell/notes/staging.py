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
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from dreamwell.database.blobs import content_hash, get_blob, put_blobs
from dreamwell.database.connection import Database
from dreamwell.database.schema.notes import staged_writes
from dreamwell.errors import DreamwellError
from dreamwell.notes import disk
from dreamwell.notes.catalog import Store
from dreamwell.notes.folder import is_absolute, locate, read_file
from dreamwell.notes.versions import (
    NoteWrite,
    Version,
    heads_at,
    new_note_id,
    record,
    record_displaced,
    writing,
)

KEEP_SECONDS = 24 * 60 * 60
_LOCK_WAIT_SECONDS = 120
_CLEARED_AT_ONCE = 64
"""Few, so that little time passes between the last look at a displaced file and its removal."""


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

    @cached_property
    def partial(self) -> Path:
        return Path(f"{self.stem}.part")

    @cached_property
    def new(self) -> Path:
        return Path(f"{self.stem}.new")

    @cached_property
    def displaced(self) -> Path:
        return Path(f"{self.stem}.old")


_COLUMNS = [field.name for field in fields(_Staged)]
_SETTLED = (
    update(staged_writes)
    .where(staged_writes.c.stem == bindparam("name"))
    .values(pending=False, hash=None, expires=bindparam("until"))
)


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
            _recover(database, store, [staged for staged in due if staged.pending])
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


def write_files(database: Database, store: Store, writes: Sequence[NoteWrite]) -> list[Version]:
    """Carry out writes to different notes in order, under the lock, and return the versions that they made.

    It stops at a file that an outsider created, changed or removed first.
    """
    try:
        return _write(database, store, writes, may_stage_at_home=True)
    except OSError as error:
        # Two mounts of one file system have the same device number.
        if error.errno != errno.EXDEV:
            raise
    return _write(database, store, writes, may_stage_at_home=False)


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
    query = select(*(columns[name] for name in _COLUMNS)).where(columns.store == store.id)
    if due:
        query = query.where(columns.pending | (columns.expires < time.time()))
    with database.read() as connection:
        return [_Staged(*row) for row in connection.execute(query)]


def _write(
    database: Database, store: Store, writes: Sequence[NoteWrite], *, may_stage_at_home: bool
) -> list[Version]:
    batch = _announce(database, store, writes, may_stage_at_home=may_stage_at_home)
    happened: list[bool] = []
    failure = None
    for staged in batch:
        try:
            if not happened:
                _stage(batch, writes)
            if not _is_untouched(staged):
                break
            _change_file(staged)
        except OSError as error:
            happened.append(_finish_files(staged, started=False))
            is_outsider = isinstance(error, FileExistsError | FileNotFoundError)
            failure = None if is_outsider or happened[-1] else error
        else:
            happened.append(_finish_files(staged, started=True))
        if not happened[-1]:
            break
    done = [write.data for write in writes[: sum(happened)]]
    versions = _settle(database, store, batch, done)
    if failure and not (versions and failure.errno == errno.EXDEV):
        raise failure
    return versions


def _announce(
    database: Database, store: Store, writes: Sequence[NoteWrite], *, may_stage_at_home: bool
) -> list[_Staged]:
    """Make the notes' folders, and commit a pending row for each write."""
    home, ours = database.home.resolve(), staging_folder(database, store)
    is_staged_at_home: dict[Path, bool] = {}
    batch = []
    for write in writes:
        file = locate(store, write.path)
        folder, name = file.parent, secrets.token_hex(8)
        if folder not in is_staged_at_home:
            disk.make_folder(folder, 0o700 if file.is_relative_to(home) else 0o777)
            is_staged_at_home[folder] = may_stage_at_home and _same_device(ours, folder)
        at_home = is_staged_at_home[folder]
        old_path = write.head.path if write.head else write.path
        staged = _Staged(
            stem=str(ours / name if at_home else folder / f".dreamwell-{name}"),
            note=write.head.note if write.head else new_note_id(),
            path=write.path,
            file=str(file),
            old_path=old_path,
            old_file=str(file if old_path == write.path else locate(store, old_path)),
            hash=None if write.data is None else content_hash(write.data),
            base=write.head.hash if write.head else None,
            author=write.author,
            request_id=write.request_id,
            pending=True,
            expires=time.time() + KEEP_SECONDS if at_home else 0,
        )
        batch.append(staged)
    rows = [{name: getattr(staged, name) for name in _COLUMNS} | {"store": store.id} for staged in batch]
    with writing(database, store) as connection:
        put_blobs(connection, [write.data for write in writes if write.data is not None])
        connection.execute(insert(staged_writes), rows)
    return batch


def _stage(batch: Sequence[_Staged], writes: Sequence[NoteWrite]) -> None:
    """Put the new bytes on disk, safe from a power cut, before any note changes."""
    contents = {row: new.data for row, new in zip(batch, writes, strict=True) if new.data is not None}

    def create(staged: _Staged) -> None:
        like = Path(staged.old_file).stat() if staged.base else None
        # An instruction file is for other people too.
        mode = 0o666 if is_absolute(staged.path) and not like else 0o600
        disk.create(staged.partial, contents[staged], like, mode)
        disk.move(staged.partial, staged.new)

    disk.for_all(create, list(contents))
    for folder in {staged.new.parent for staged in contents}:
        disk.sync(folder)


def _is_untouched(staged: _Staged) -> bool:
    """Whether the note is still what its writer saw. Staging a large batch takes a while."""
    return _hash(Path(staged.old_file)) == staged.base


def _change_file(staged: _Staged) -> None:
    file = Path(staged.file)
    if staged.hash is None:
        disk.move(file, staged.displaced)
    elif staged.base is None or staged.file != staged.old_file:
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


def _recover(database: Database, store: Store, pending: Sequence[_Staged]) -> None:
    """Tell from the files which of the interrupted writes took effect, and record that."""
    if not pending:
        return
    happened: list[_Staged] = []
    others: list[_Staged] = []
    for staged in pending:
        (happened if _finish_files(staged, started=False) else others).append(staged)
    with database.read() as connection:
        done = [get_blob(connection, staged.hash) if staged.hash else None for staged in happened]
    _settle(database, store, happened + others, done)


def _settle(
    database: Database, store: Store, batch: Sequence[_Staged], done: Sequence[bytes | None]
) -> list[Version]:
    """Record how pending writes ended. The first ones took effect, and `done` has the bytes of each."""
    names = [name for staged in batch for name in (staged.file, staged.old_file, staged.stem)]
    for folder in set(map(os.path.dirname, names)):
        disk.sync(Path(folder))
    kept = {staged.stem for staged in batch[: len(done)] if staged.expires and staged.displaced.exists()}
    with writing(database, store) as connection:
        bases = [_keep_displaced(connection, store, staged) for staged in batch]
        heads = heads_at(connection, store, [staged.old_path for staged in batch])
        writes = [
            NoteWrite(
                path=staged.path,
                data=data,
                author=staged.author,
                head=heads.get(staged.old_path),
                request_id=staged.request_id,
                conflict=base != staged.base,
                note=staged.note,
            )
            for staged, base, data in zip(batch, bases, done, strict=False)
        ]
        versions = record(connection, store, writes)
        ends = [{"name": row.stem, "until": row.expires if row.stem in kept else 0} for row in batch]
        connection.execute(_SETTLED, ends)
    # The writes stand whatever becomes of the tidying, which the next holder of the lock repeats.
    with suppress(OSError, DreamwellError):
        spent = []
        for staged, base in zip(batch, bases, strict=True):
            if staged.stem not in kept:
                spent.append(replace(staged, base=base))
            elif (status := staged.displaced.lstat()).st_nlink == 1 and not stat.S_ISLNK(status.st_mode):
                staged.displaced.chmod(0o600)
        _clear(database, store, spent)
    _prune(store, *{path for staged in batch for path in (staged.path, staged.old_path)})
    return versions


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
    connection.execute(update(staged_writes).filter_by(stem=staged.stem).values(base=content_hash(data)))
    return content_hash(data)


def _keep_late_edit(database: Database, store: Store, staged: _Staged) -> None:
    if _late_edit(staged) is not None:
        with writing(database, store) as connection:
            _keep_displaced(connection, store, staged)


def _clear(database: Database, store: Store, settled: list[_Staged]) -> None:
    if not settled:
        return
    for start in range(0, len(settled), _CLEARED_AT_ONCE):
        files: list[Path] = []
        for staged in settled[start : start + _CLEARED_AT_ONCE]:
            _keep_late_edit(database, store, staged)
            files += (staged.partial, staged.new, staged.displaced)
        disk.for_all(disk.remove, files)
    for folder in {staged.new.parent for staged in settled}:
        disk.sync(folder)
    with database.write() as connection:
        rows = delete(staged_writes).where(staged_writes.c.stem == bindparam("name"))
        connection.execute(rows, [{"name": staged.stem} for staged in settled])


def _prune(store: Store, *paths: str) -> None:
    """Remove the subfolders that a write left empty, so that undoing a new note leaves no trace."""
    for path in paths:
        if store.folder and "/" in path and not is_absolute(path):
            with suppress(OSError):
                for parent in Path(path).parents[:-1]:
                    (store.folder / parent).rmdir()


def _hash(file: Path) -> str | None:
    try:
        data = read_file(file)
    except OSError:
        return None
    return None if data is None else content_hash(data)
