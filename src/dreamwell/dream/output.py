"""The new store that a dream yields: its input with every change applied, in a folder of its own."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from dreamwell.database.connection import Database
from dreamwell.dream.edits import apply_edits
from dreamwell.dream.report import Dream
from dreamwell.errors import BadInput, DreamwellError
from dreamwell.notes.catalog import Store
from dreamwell.notes.disk import make_folder
from dreamwell.notes.note import Note
from dreamwell.notes.store import list_notes, read

_KEPT = 3
"""Outputs in our own home, for each store. Accepting needs none of them."""


def outputs_folder(database: Database, store: str) -> Path:
    return database.home / "dreams" / store


def check_out(store: Store, out: Path) -> Path:
    out = out.resolve()
    if store.folder and out.is_relative_to(store.folder):
        raise BadInput(f"{out} is inside the notes, and a dream never changes its input")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise BadInput(f"{out} is not an empty folder")
    return out


def new_notes(dream: Dream, notes: Mapping[str, Note]) -> dict[str, Note]:
    """The store's notes with all of the dream's changes."""
    after = {**notes, **apply_edits(notes, (edit for change in dream.changes for edit in change.edits))}
    return {path: note for path, note in after.items() if note and not note.is_instruction_file}


def write_output(database: Database, store: Store, dream: Dream, notes: Mapping[str, Note]) -> Path:
    """Build it beside its place and publish it by one rename, so that it is there whole or not at all."""
    own = outputs_folder(database, store.id)
    folder = Path(dream.output) if dream.output else own / dream.id
    unread = [
        read(database, store, head.path) for head in list_notes(database, store) if head.path not in notes
    ]
    files = {note.path: note for note in unread if note and not note.is_instruction_file} | new_notes(
        dream, notes
    )
    try:
        make_folder(folder.parent, 0o700)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".dreamwell-") as staging:
            built = Path(staging) / "store"
            built.mkdir(mode=0o700)
            for path, note in files.items():
                for parent in reversed(Path(path).parents):
                    (built / parent).mkdir(0o700, exist_ok=True)
                (built / path).touch(0o600)
                (built / path).write_bytes(note.data)
            if folder.parent == own:
                shutil.rmtree(folder, ignore_errors=True)
            elif folder.exists():
                folder.rmdir()
            built.rename(folder)
        for old in sorted(own.glob("drm_*"), key=lambda path: path.stat().st_mtime)[:-_KEPT]:
            shutil.rmtree(old, ignore_errors=True)
    except OSError as error:
        raise DreamwellError(f"cannot write the new store to {folder}: {error.strerror}") from error
    return folder
