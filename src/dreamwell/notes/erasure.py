"""Erasing from a store's notes: the one exception to keeping every version.

Only notes, versions and staged files are reached from here. Quotes, dreams and the search index are the
caller's to erase. An erasure that was interrupted is completed by repeating it.
"""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, select, update

from dreamwell.database.blobs import content_hash, drop_unused_blobs, get_blob, put_blob
from dreamwell.database.connection import Database
from dreamwell.database.schema.notes import note_versions
from dreamwell.encoding import decode
from dreamwell.errors import BadInput, Conflict, DreamwellError
from dreamwell.notes.folder import LINKED, Files, is_absolute, read_files
from dreamwell.notes.staging import lock_file, staged_files, staging_folder, unstaged
from dreamwell.notes.store import catch_up, read, rename, stored_notes, write
from dreamwell.notes.stores import Store
from dreamwell.notes.versions import heads_of, writing

FORGOTTEN = "[forgotten]"
"""What stands where a text was erased."""
AUTHOR = "forget"
_ENCODINGS = ("utf-8", "gb18030", "cp1252", "utf-16-le", "utf-16-be")
_columns = note_versions.c


class Place(NamedTuple):
    path: str
    line: int
    """In the current note. 0 if the text is only in the note's name or its history."""


def erase_text(database: Database, store: Store, text: str, dry_run: bool = False) -> list[Place]:
    """Replace `text` in every note, file name and old version, and say where it was.

    The match is exact, apart from encoding and line ends. A file that cannot be read or written makes this
    raise, after all else has been erased.
    """
    if not text.strip():
        raise BadInput("there is no text to forget")
    unwanted = _Unwanted(text)
    files = _current(database, store, dry_run)
    current = {path: data for path, data in files.contents.items() if data is not None}
    places = [Place(path, line) for path, data in current.items() for line in unwanted.lines(data)]
    elsewhere = {*_in_history(database, store, unwanted), *filter(unwanted.is_in_name, current)}
    places += [Place(path, 0) for path in elsewhere - {place.path for place in places}]
    if not dry_run:
        failures = [f"{s.path}: {s.reason}" for s in files.skipped if s.reason != LINKED and _is_there(store)]
        failures += _erase_current(database, store, unwanted, current)
        _erase_history(database, store, unwanted)
        if failures:
            raise DreamwellError(f"the text was erased, but it may remain in {'; '.join(failures)}")
    return sorted(places)


def holds(file: Path, text: str) -> bool:
    """Whether a file has the text, in any encoding."""
    return bool(_Unwanted(text).lines(file.read_bytes()))


def erase_notes(database: Database, store: Store) -> None:
    """Remove a store's staged files and its lock, before its rows are deleted. Its folder stays."""
    with unstaged(database, store), suppress(FileNotFoundError):
        shutil.rmtree(staging_folder(database, store))
    lock_file(database, store).unlink(missing_ok=True)


@dataclass(frozen=True)
class _Unwanted:
    text: str

    @cached_property
    def spellings(self) -> list[str]:
        plain = self.text.replace("\r\n", "\n")
        return list(dict.fromkeys([self.text, plain.replace("\n", "\r\n"), plain]))

    @cached_property
    def marker(self) -> str:
        return "" if self.text in FORGOTTEN else FORGOTTEN

    @cached_property
    def encoded(self) -> dict[bytes, bytes]:
        """The text's bytes in each encoding, with the marker's."""
        forms = {}
        for encoding in _ENCODINGS:
            for spelling in self.spellings:
                with suppress(UnicodeEncodeError):
                    forms[spelling.encode(encoding)] = self.marker.encode(encoding)
        return forms

    def erased(self, data: bytes) -> bytes:
        if not any(form in data for form in self.encoded):
            return data
        shortest = 1
        with suppress(BadInput):
            decoded = decode(data)
            text = decoded.text
            for spelling in self.spellings:
                text = text.replace(spelling, self.marker)
            if text != decoded.text:
                data = decoded.encode(text)
            if decoded.encoding == "utf-8":
                return data
            shortest = 4  # Fewer bytes would match across the characters of a text that was read rightly.
        # Any other encoding may be a wrong guess, or one of several in a file that a shell appended to.
        for form, marker in self.encoded.items():
            if len(form) >= shortest:
                data = data.replace(form, marker)
        return data

    def lines(self, data: bytes) -> list[int]:
        """The lines on which the text starts."""
        if self.erased(data) == data:
            return []
        with suppress(BadInput):
            text = decode(data).text
            if found := {n for form in self.spellings for n in _starts(text.encode(), form.encode())}:
                return sorted(found)
        return sorted({line for form in self.encoded for line in _starts(data, form)})

    def is_in_name(self, path: str) -> bool:
        return self.text in path and not is_absolute(path)

    def renamed(self, path: str) -> str:
        return path.replace(self.text, "forgotten") if self.is_in_name(path) else path


def _starts(data: bytes, form: bytes) -> Iterator[int]:
    line = 1
    for before in data.split(form)[:-1]:
        line += before.count(b"\n")
        yield line
        line += form.count(b"\n")


def _is_there(store: Store) -> bool:
    return store.folder is None or store.folder.exists()


def _current(database: Database, store: Store, dry_run: bool) -> Files:
    with database.read() as connection:
        heads = heads_of(connection, store)
    instruction_files = [path for path in heads if is_absolute(path)]
    if not dry_run:
        return catch_up(database, store, instruction_files)
    files = read_files(store, heads, instruction_files)
    if store.folder is None:
        files.contents.update(stored_notes(database, store, files.skipped))
    return files


def _in_history(database: Database, store: Store, unwanted: _Unwanted) -> Iterator[str]:
    for path, file in staged_files(database, store):
        with suppress(FileNotFoundError):
            if unwanted.lines(file.read_bytes()):
                yield path
    with database.read() as connection:
        holding = {hash for hash, _ in _rewritten(connection, store, unwanted)}
        query = select(_columns.path, _columns.hash).where(_columns.store == store.id).distinct()
        rows = connection.execute(query).all()
    yield from (path for path, hash in rows if hash in holding or unwanted.is_in_name(path))


def _rewritten(connection: Connection, store: Store, unwanted: _Unwanted) -> Iterator[tuple[str, bytes]]:
    """The hash of each content that holds the text, with what it is to become."""
    query = select(_columns.hash).where(_columns.store == store.id, _columns.hash.is_not(None)).distinct()
    for hash in connection.execute(query).scalars().all():
        try:
            data = get_blob(connection, hash)
        except DreamwellError:
            # What is too damaged to read may hold the text all the same.
            yield hash, FORGOTTEN.encode()
            continue
        if (erased := unwanted.erased(data)) != data:
            yield hash, erased


def _erase_current(
    database: Database, store: Store, unwanted: _Unwanted, current: Mapping[str, bytes]
) -> Iterator[str]:
    """Erase by ordinary writes, so that nobody's edit is lost to it. Yields what failed."""
    for path, data in current.items():
        try:
            if unwanted.is_in_name(path) or unwanted.erased(data) != data:
                _erase_note(database, store, unwanted, path)
        except DreamwellError as error:
            yield f"{path} ({error})"


def _erase_note(database: Database, store: Store, unwanted: _Unwanted, path: str) -> None:
    name = unwanted.renamed(path)
    for tries_left in range(20, -1, -1):
        note = read(database, store, path, instruction_file=True)
        if note is None:
            return
        data = unwanted.erased(note.data)
        try:
            if name == path:
                write(database, store, path, data, note.hash, AUTHOR, instruction_file=True)
                return
            if read(database, store, name):
                name = name.replace("forgotten", f"forgotten-{content_hash(data)[:4]}{tries_left}", 1)
            rename(database, store, path, name, note.hash, AUTHOR, data=data)
            return
        except Conflict:
            if not tries_left:
                raise


def _erase_history(database: Database, store: Store, unwanted: _Unwanted) -> None:
    with unstaged(database, store), writing(database, store) as connection:
        versions = update(note_versions).where(_columns.store == store.id)
        for hash, data in _rewritten(connection, store, unwanted):
            erased = {"hash": put_blob(connection, data), "size": len(data)}
            connection.execute(versions.where(_columns.hash == hash).values(erased))
        current = [
            head.number for head in heads_of(connection, store).values() if unwanted.is_in_name(head.path)
        ]
        paths = connection.execute(select(_columns.path).where(_columns.store == store.id).distinct())
        for path in filter(unwanted.is_in_name, paths.scalars().all()):
            old = versions.where(_columns.path == path, _columns.number.not_in(current))
            connection.execute(old.values(path=unwanted.renamed(path)))
        drop_unused_blobs(connection)
