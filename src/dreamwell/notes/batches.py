"""Writing many notes for the commits and the lock that one would take."""

import os
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection

from dreamwell.database.blobs import content_hash
from dreamwell.database.connection import Database
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store
from dreamwell.notes.folder import MAX_NOTE_BYTES, check_new_name, is_absolute, locate, read_file
from dreamwell.notes.staging import locked, write_files
from dreamwell.notes.store import is_on_disk
from dreamwell.notes.versions import NoteWrite, heads_at, record, writing


class Replacement(NamedTuple):
    """New bytes for a note or an instruction file."""

    path: str
    data: bytes | None
    """None deletes it."""
    expected: str | None
    """The hash that it has now, or None if it does not exist."""


def write_batch(database: Database, store: Store, replacements: Sequence[Replacement], author: str) -> int:
    """Write different notes in order, as safely as `store.write` does, and return how many were written.

    It stops before one that needs a closer look, such as a note that is not as expected or is read-only.
    Give that to `store.write` or `store.delete`, which say what is wrong. If this raises, any number of
    the notes may have been written.
    """
    written = 0
    for is_file, group in groupby(replacements, lambda new: is_on_disk(store, new.path, True)):
        run = list(group)
        if is_file:
            with locked(database, store):
                with database.read() as connection:
                    writes = _with_sound_files(store, _plain_writes(connection, store, run, author))
                versions = write_files(database, store, writes) if writes else []
        else:
            with writing(database, store) as connection:
                versions = record(connection, store, _plain_writes(connection, store, run, author))
        written += len(versions)
        if len(versions) < len(run):
            break
    return written


def _plain_writes(
    connection: Connection, store: Store, replacements: Sequence[Replacement], author: str
) -> list[NoteWrite]:
    """The writes up to the first that history does not expect, that changes nothing, or that is too large."""
    heads = heads_at(connection, store, [replacement.path for replacement in replacements])
    writes = []
    for path, data, expected in replacements:
        head = heads.get(path)
        new_hash = None if data is None else content_hash(data)
        if (head.hash if head else None) != expected or new_hash == expected:
            break
        if len(data or b"") > MAX_NOTE_BYTES:
            break
        writes.append(NoteWrite(path, data, author, head))
    return writes


def _with_sound_files(store: Store, writes: list[NoteWrite]) -> list[NoteWrite]:
    """The writes up to the first whose file is not what history has, or may not be written."""
    listings: dict[Path, dict[str, set[str]]] = {}
    files: set[Path] = set()
    folders: set[Path] = set()
    for position, write in enumerate(writes):
        try:
            file = locate(store, write.path)
            data = read_file(file)
            if write.head is None and store.folder and not is_absolute(write.path):
                check_new_name(store.folder, write.path, listings)
        except (BadInput, OSError):
            return writes[:position]
        # Two names for one file, or one name for a file and a folder.
        if file in files or file in folders or not files.isdisjoint(parents := list(file.parents)):
            return writes[:position]
        files.add(file)
        folders.update(parents)
        found = None if data is None else content_hash(data)
        if found != (write.head.hash if write.head else None) or (found and not os.access(file, os.W_OK)):
            return writes[:position]
    return writes
