"""Erasing from the folders into which dreams wrote their new stores."""

import os
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dreamwell.atomic import replace_file
from dreamwell.database.connection import Database
from dreamwell.dream.edits import touched
from dreamwell.dream.output import outputs_folder
from dreamwell.dream.report import Dream
from dreamwell.notes import disk
from dreamwell.notes.catalog import store_of_folder
from dreamwell.notes.erasure import Rewrite


@dataclass(frozen=True)
class Outputs:
    folders: tuple[Path, ...]
    """In our own home. Accepting needs none of them, so they go whole."""
    files: tuple[tuple[Path, str], ...]
    """In a folder that the user named: the folder, and the note's path. These are rewritten in place."""


def find_outputs(
    database: Database, store_id: str, dreams: Iterable[Dream], changed: Collection[str], rewrite: Rewrite
) -> Outputs:
    """The outputs that hold what goes, or are those of the `changed` dreams."""

    def holds(folder: Path, path: str) -> bool:
        data = (folder / path).read_bytes()
        return path in rewrite.names or rewrite.applied_to(data) != data

    own = outputs_folder(database, store_id)
    folders = []
    for folder in sorted(own.glob("*")):
        paths = (file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())
        is_spoiled = folder.name in changed or any(holds(folder, path) for path in paths)
        if is_spoiled and not store_of_folder(database, folder):
            folders.append(folder)
    files: set[tuple[Path, str]] = set()
    for dream in dreams:
        files.update(place for place in files_written(database, dream) if holds(*place))
    return Outputs(tuple(folders), tuple(sorted(files)))


def files_written(database: Database, dream: Dream) -> list[tuple[Path, str]]:
    """The dream's own files in a folder that the user named, unless that folder has become a store."""
    if not dream.output:
        return []
    folder = Path(dream.output)
    if folder.parent == outputs_folder(database, dream.store) or store_of_folder(database, folder):
        return []
    paths = {*dream.inputs.notes, *(skipped.path for skipped in dream.inputs.skipped)}
    paths |= touched(edit for change in dream.changes for edit in change.edits)
    return [
        (folder, path)
        for path in sorted(paths)
        if (folder / path).resolve().is_relative_to(folder) and (folder / path).is_file()
    ]


def erase_outputs(outputs: Outputs, rewrite: Rewrite) -> list[str]:
    """Returns the files and folders that could not be changed."""
    failures = []
    for folder in outputs.folders:
        # The disk takes its time over each of thousands of files. What resists is found below.
        with suppress(OSError):
            if not folder.is_symlink():
                disk.for_all(disk.remove, _files_below(folder))
        shutil.rmtree(folder, ignore_errors=True)
        if folder.exists():
            failures.append(str(folder))
    for folder, path in outputs.files:
        try:
            _rewrite_file(folder, path, rewrite)
        except OSError as error:
            failures.append(f"{folder / path} ({error.strerror})")
    return failures


def _files_below(folder: Path) -> list[Path]:
    return [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]


def _rewrite_file(folder: Path, path: str, rewrite: Rewrite) -> None:
    old, new = folder / path, folder / rewrite.names.get(path, path)
    if new != old and new.exists():
        raise FileExistsError(0, f"{new.name} is in the way")
    replace_file(old, rewrite.applied_to(old.read_bytes()), mode=old.stat().st_mode)
    if new != old:
        new.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        old.rename(new)
        with suppress(OSError):
            old.parent.rmdir()
