"""The files in Dreamwell's home. Only what can be made again is ever removed."""

import json
import os
import shutil
import stat
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sqlalchemy import select

from dreamwell.database.blobs import content_hash
from dreamwell.database.connection import Database
from dreamwell.database.schema.stores import blobs
from dreamwell.doctor.finding import Diagnosis
from dreamwell.documents.corpora import list_corpora
from dreamwell.dream.yields import YIELDS_FILE, read_yields
from dreamwell.errors import DreamwellError
from dreamwell.notes.catalog import list_stores
from dreamwell.notes.staging import locked, staged_files, staging_folder
from dreamwell.redaction import redact
from dreamwell.search import index
from dreamwell.search.entries import folder_of
from dreamwell.settings import load_settings, settings_file

# `DREAMWELL_HOME` may name a folder that holds other things too.
_OURS = (
    *("corpora", "delivered", "dreams", "example", "index", "installed", "notes", "prepared", "queue"),
    *("running", "staging", "told", "wikis", "dreamwell.db", "dreamwell.db-journal", "settings.toml"),
    *("nightly.env", "nightly.lock", "review.lock", "schedule.json", "schedule.lock"),
)
_ABANDONED_SECONDS = 600


def check_settings(home: Path) -> Iterator[Diagnosis]:
    try:
        redact("any text", load_settings(home).redact)
    except DreamwellError as error:
        yield Diagnosis("settings", str(error), f"Correct {settings_file(home)}.")


def check_indexes(database: Database) -> Iterator[Diagnosis]:
    folders = {folder_of(database, store.id): store.name for store in list_stores(database)}
    folders |= {corpus.derived: corpus.name for corpus in list_corpora(database)}
    for folder in filter(Path.exists, folders):
        with index.locked(folder):
            # Checksums go first: mapping a damaged file can kill the process.
            if all(map(_is_intact, folder.iterdir())) and index.snapshot(folder):
                continue
            index.wipe(folder)
        problem = f"the search index of {folders[folder]} is damaged"
        yield Diagnosis("index", problem, "Removed. The next search builds it again.", True)


def _is_intact(file: Path) -> bool:
    """Tantivy ends a segment's files with JSON that holds a checksum, that JSON's length, and four bytes."""
    if file.suffix not in (".idx", ".pos", ".term", ".store", ".fast", ".fieldnorm", ".del"):
        return True
    data = memoryview(file.read_bytes())
    start = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    try:
        return bool(json.loads(bytes(data[start:-8]))["crc"] == zlib.crc32(data[:start]))
    except (ValueError, LookupError, TypeError):
        return False


def _check_yields(database: Database) -> Iterator[Diagnosis]:
    """Remove what dreams kept of sessions, where it is damaged or its store is gone."""
    known = {store.id for store in list_stores(database)}
    for file in sorted(database.home.glob(f"prepared/*/{YIELDS_FILE}")):
        if file.parent.name not in known or read_yields(file) is None:
            file.unlink(missing_ok=True)
            problem = f"what dreams kept in {file} is damaged, or belongs to no store"
            yield Diagnosis("leftovers", problem, "Removed. The next dream reads every session again.", True)


def check_hook(database: Database) -> Iterator[Diagnosis]:
    """Remove the hook's damaged files, for the caller to write again, and check that it can write."""
    home = database.home
    for folder in {file.parent for file in home.glob("prepared/*/*") if not _is_readable(file)}:
        shutil.rmtree(folder)
        yield Diagnosis("hook", f"the hook's files in {folder} are damaged", "Written again.", True)
    for folder in (home / "queue", home / "told", home / "delivered", home / "prepared"):
        if folder.exists() and not (folder.is_dir() and os.access(folder, os.W_OK)):
            yield Diagnosis("hook", f"{folder} is not a folder that the hook can write to", "Move it aside.")


def _is_readable(file: Path) -> bool:
    if file.suffix:
        return True
    try:
        head, *rest = file.read_bytes().split(b"\n")
        # The second line of a file of traps is their table, and its last one has a line end.
        is_whole = file.name != "traps" or (len(rest) > 2 and not rest[-1])
        return is_whole and all(
            json.loads(line) is not None for line in (head, *(rest[1:-1] if file.name == "traps" else rest))
        )
    except ValueError:
        return False


def check_leftovers(database: Database) -> Iterator[Diagnosis]:
    home, stores = database.home, list_stores(database)
    yield from _check_yields(database)
    for pattern in ("dreams/*/.dreamwell-*", "prepared/*/*.new", "queue/*.new"):
        for path in home.glob(pattern):
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
                    yield Diagnosis("leftovers", f"{path} was never finished", "Removed.", True)
    for store in stores:
        if any((folder := staging_folder(database, store)).glob("*")):
            with locked(database, store):
                strays = set(folder.iterdir()) - {file for _, file in staged_files(database, store)}
                yield from [_stray(database, file) for file in sorted(strays)]
    known = {store.id for store in stores}
    for folder in (*home.glob("dreams/memstore_*"), *home.glob("staging/memstore_*")):
        if folder.name not in known and any(folder.glob("*")):
            problem = f"{folder} holds notes of a store that the database does not know"
            yield Diagnosis(
                "leftovers", problem, "If the database was lost, put it back. If not, delete this."
            )


def _stray(database: Database, file: Path) -> Diagnosis:
    problem = f"{file} belongs to no write"
    if file.suffix not in (".part", ".new"):
        # A displaced file may be the only copy of somebody's edit.
        hash = content_hash(file.read_bytes()) if file.is_file() else ""
        with database.read() as connection:
            if not connection.scalar(select(blobs.c.hash).where(blobs.c.hash == hash)):
                return Diagnosis("leftovers", problem, "History lacks its text. Look at it, then delete it.")
    file.unlink()
    return Diagnosis("leftovers", problem, "Removed.", True)


def check_modes(database: Database) -> Iterator[Diagnosis]:
    if sys.platform == "win32":
        return
    home = database.home
    notes = {store.folder for store in list_stores(database)}
    paths = [path for name in _OURS for path in _below(home / name, notes)]
    paths += [home] if set(os.listdir(home)) <= set(_OURS) else []  # noqa: PTH208
    exposed = []
    for path in paths:
        with suppress(FileNotFoundError):
            status = path.stat()
            # A displaced file with a second name is still somebody's note.
            if status.st_mode & 0o077 and (path.is_dir() or status.st_nlink == 1):
                path.chmod(stat.S_IMODE(status.st_mode) & 0o700)
                exposed.append(path)
    if exposed:
        more = f" and {len(exposed) - 1:,} more" if len(exposed) > 1 else ""
        yield Diagnosis(
            "modes", f"other users had access to {exposed[0]}{more}", "Now the owner's alone.", True
        )


def _below(path: Path, notes: set[Path | None]) -> Iterator[Path]:
    if not path.is_symlink():
        yield path
        if path.is_dir() and path.resolve() not in notes:
            for inner in sorted(path.glob("*")):
                yield from _below(inner, notes)
