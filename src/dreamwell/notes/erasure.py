"""Erasing from a store's notes: the one exception to keeping every version.

Only notes, versions and staged files are reached from here. The caller says what goes, and erases it from
dreams and the search index. An erasure that was interrupted is completed by repeating it.
"""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from sqlalchemy import Connection, bindparam, select, update

from dreamwell.database.blobs import content_hash, drop_unused_blobs, put_blobs, unpack
from dreamwell.database.connection import Database
from dreamwell.database.schema.notes import note_versions
from dreamwell.database.schema.stores import blobs
from dreamwell.encoding import decode
from dreamwell.errors import BadInput, Conflict, DreamwellError
from dreamwell.notes.batches import Replacement, write_batch
from dreamwell.notes.catalog import Store
from dreamwell.notes.folder import LINKED, is_absolute, read_files
from dreamwell.notes.staging import lock_file, staged_files, staging_folder, unstaged
from dreamwell.notes.store import catch_up, read, rename, write
from dreamwell.notes.versions import heads_at, heads_of, writing

FORGOTTEN = "[forgotten]"
"""What stands where a text was erased."""
AUTHOR = "forget"
_ENCODINGS = ("utf-8", "gb18030", "cp1252", "utf-16-le", "utf-16-be")
_SHORTEST_BYTES = 4
"""Fewer bytes would match across the characters of a text that was read rightly."""
_TRIES = 20
_columns = note_versions.c


@dataclass(frozen=True)
class Content:
    """What a note holds now, or held once."""

    path: str
    data: bytes | None
    """None if it is too damaged to read."""
    place: Literal["current", "history", "staging"]
    hash: str = ""
    note: str = ""
    """In history: the content's hash, and the id that a note keeps when it is renamed."""

    @cached_property
    def text(self) -> str:
        """Empty if it is not text."""
        try:
            return decode(self.data or b"").text
        except BadInput:
            return ""


@dataclass(frozen=True)
class Rewrite:
    """What an erasure makes of a note's words and name."""

    words: Callable[[str], str]
    texts: Sequence[str] = ()
    """These are also looked for as bytes, in a file whose encoding is in doubt."""
    names: Mapping[str, str] = field(default_factory=dict)
    """The new path of each note that is renamed."""

    def changes(self, data: bytes | None) -> bool:
        """Whether a file has anything to lose. Damaged content is given up only for a text's sake."""
        return bool(self.texts) if data is None else self.applied_to(data) != data

    def applied_to(self, data: bytes | None) -> bytes:
        """A file's new bytes, in its own encoding. Damaged content may hold anything, so it goes."""
        if data is None:
            return FORGOTTEN.encode()
        try:
            decoded = decode(data)
        except BadInput:
            data = self.words(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
            return self._without_bytes(data, shortest=1)
        text = self.words(decoded.text)
        if text != decoded.text:
            data = decoded.encode(text)
        if decoded.encoding == "utf-8":
            return data
        # Any other encoding may be a wrong guess, or one of several in a file that a shell appended to.
        return self._without_bytes(data, shortest=_SHORTEST_BYTES)

    def _without_bytes(self, data: bytes, shortest: int) -> bytes:
        for encoding in _ENCODINGS:
            marker = FORGOTTEN.encode(encoding)
            for text in self.texts:
                try:
                    form = text.encode(encoding)
                except UnicodeEncodeError:
                    continue
                if len(form) >= shortest and text not in FORGOTTEN:
                    data = data.replace(form, marker)
        return data


def read_contents(database: Database, store: Store) -> tuple[list[Content], list[str]]:
    """Every content of the store's notes and instruction files, and the files that could not be read.

    It records nothing, so an edit that history has not seen yet stays out of it.
    """
    with database.read() as connection:
        heads = heads_of(connection, store)
        past = list(_history(connection, store))
    files = read_files(store, heads, [path for path in heads if is_absolute(path)])
    current = [Content(path, data, "current") for path, data in files.contents.items() if data is not None]
    if store.folder is None:
        for content in past:
            head = heads.get(content.path)
            if head and head.hash == content.hash and not is_absolute(content.path):
                current.append(Content(content.path, content.data, "current"))
    staged = []
    for path, file in staged_files(database, store):
        with suppress(FileNotFoundError):
            staged.append(Content(path, file.read_bytes(), "staging"))
    unread = [f"{skipped.path}: {skipped.reason}" for skipped in files.skipped if skipped.reason != LINKED]
    if store.folder and not store.folder.exists():
        unread = []
    return [*current, *past, *staged], unread


def rewrite_notes(database: Database, store: Store, rewrite: Rewrite) -> list[str]:
    """Rewrite every note, instruction file and old version. Returns the files that could not be written."""
    with database.read() as connection:
        instruction_files = [path for path in heads_of(connection, store) if is_absolute(path)]
    replacements, renamed = [], []
    for path, data in catch_up(database, store, instruction_files).contents.items():
        if data is None:
            continue
        if path in rewrite.names:
            renamed.append(path)
        elif (erased := rewrite.applied_to(data)) != data:
            replacements.append(Replacement(path, erased, content_hash(data)))
    written = 0
    # Whatever is wrong shows again below, with the name of its file.
    with suppress(DreamwellError):
        written = write_batch(database, store, replacements, AUTHOR)
    failures = []
    for path in [*(left.path for left in replacements[written:]), *renamed]:
        try:
            _rewrite_note(database, store, rewrite, path)
        except DreamwellError as error:
            failures.append(f"{path} ({error})")
    _rewrite_history(database, store, rewrite)
    return failures


def erase_notes(database: Database, store: Store) -> None:
    """Remove a store's staged files and its lock, before its rows are deleted. Its folder stays."""
    with unstaged(database, store), suppress(FileNotFoundError):
        shutil.rmtree(staging_folder(database, store))
    lock_file(database, store).unlink(missing_ok=True)


def _history(connection: Connection, store: Store) -> Iterator[Content]:
    wanted = (_columns.path, _columns.hash, _columns.note)
    versions = select(*wanted).where(_columns.store == store.id, _columns.path != "").distinct().subquery()
    query = select(versions, blobs.c.data).outerjoin(blobs, blobs.c.hash == versions.c.hash)
    for path, hash, note, packed in connection.execute(query.order_by(*versions.c)).all():
        data = None if hash else b""
        if packed is not None:
            with suppress(DreamwellError):
                data = unpack(packed)
        yield Content(path, data, "history", hash=hash or "", note=note)


def _rewrite_note(database: Database, store: Store, rewrite: Rewrite, path: str) -> None:
    """By an ordinary write, so that nobody's edit is lost to it."""
    for attempt in range(1, _TRIES + 1):
        note = read(database, store, path, instruction_file=True)
        if note is None:
            return
        data = rewrite.applied_to(note.data)
        try:
            if path in rewrite.names:
                rename(database, store, path, rewrite.names[path], note.hash, AUTHOR, data=data)
            else:
                write(database, store, path, data, note.hash, AUTHOR, instruction_file=True)
            return
        except Conflict:
            if attempt == _TRIES:
                raise


def _rewrite_history(database: Database, store: Store, rewrite: Rewrite) -> None:
    with unstaged(database, store), writing(database, store) as connection:
        versions = update(note_versions).where(_columns.store == store.id)
        past = {content.hash: content.data for content in _history(connection, store) if content.hash}
        erased = {hash: rewrite.applied_to(data) for hash, data in past.items() if rewrite.changes(data)}
        new_hashes = dict(zip(erased, put_blobs(connection, erased.values()), strict=True))
        own = select(_columns.number, _columns.hash).where(_columns.store == store.id)
        rows = [
            {"version": number, "hash": new_hashes[hash], "size": len(erased[hash])}
            for number, hash in connection.execute(own)
            if hash in erased
        ]
        if rows:
            connection.execute(update(note_versions).where(_columns.number == bindparam("version")), rows)
        # A note that could not be renamed keeps its current version under the old name.
        stuck = [head.number for head in heads_at(connection, store, list(rewrite.names)).values()]
        for old, new in rewrite.names.items():
            renamed = versions.where(_columns.path == old, _columns.number.not_in(stuck))
            connection.execute(renamed.values(path=new))
        drop_unused_blobs(connection)
