"""Copying notes to another folder. Nothing there is overwritten, and the originals stay where they are."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from dreamwell.database.connection import Database
from dreamwell.errors import BadInput
from dreamwell.markdown import front_matter_length
from dreamwell.notes import disk
from dreamwell.notes.catalog import (
    Store,
    add_key,
    brought_key,
    find_store,
    former_stores,
    is_in_repository,
    keys_of,
)
from dreamwell.notes.folder import check_new_name, locate, read_files
from dreamwell.notes.index import find_index
from dreamwell.notes.links import find_links, resolve
from dreamwell.notes.note import Note
from dreamwell.notes.sharing import fit_to_share, quoting_notes
from dreamwell.notes.starting import is_untouched
from dreamwell.notes.store import catch_up, stored_notes
from dreamwell.progress import Skipped
from dreamwell.project import keys_of_kind

_MAX_COPIES = 100


@dataclass
class Brought:
    """What came of copying notes."""

    source: str = ""
    paths: dict[str, str] = field(default_factory=dict)
    """Each copied note's path, and its path in the new folder."""
    index: str = ""
    """The index that was in the new folder already, if lines were added to it."""
    skipped: list[Skipped] = field(default_factory=list)
    unquoted: list[str] = field(default_factory=list)
    """The notes whose copies, being in a repository, were made without their quotes."""


def bring_store(database: Database, source: Store, target: Store) -> Brought:
    """Copy one store's notes into another's folder, and remember that this was done."""
    if source.id == target.id or target.folder is None:
        raise BadInput(f"the notes of {source.name} cannot be copied into {target.name}: name another store")
    brought = copy_store(database, source, target.folder)
    catch_up(database, target)
    with database.write() as connection:
        add_key(connection, target, brought_key(source, target))
    return brought


def was_brought(database: Database, source: Store, target: Store) -> bool:
    return find_store(database, [brought_key(source, target)]) is not None


def mark_sorted(database: Database, former: Store, store: Store) -> None:
    """Remember that the notes of two stores that were one have been sorted between them."""
    with database.write() as connection:
        add_key(connection, store, f"sorted:{store.id}:{former.id}")


def was_sorted(database: Database, former: Store, store: Store) -> bool:
    return find_store(database, [f"sorted:{store.id}:{former.id}"]) is not None


def left_behind(database: Database, store: Store) -> list[Store]:
    """The stores that this one's project used before, and whose notes may still be wanted here."""
    formers: dict[str, Store] = {}
    for key in keys_of_kind(keys_of(database, store), "repository", "path"):
        for former in former_stores(database, [key]):
            formers[former.id] = former
    found = []
    for former in formers.values():
        if (
            former.id == store.id
            or was_brought(database, former, store)
            or was_sorted(database, former, store)
        ):
            continue
        if _has_other_notes(database, former, store):
            found.append(former)
    return found


def _has_other_notes(database: Database, former: Store, store: Store) -> bool:
    own = set(current_notes(database, store).values())
    return not own.issuperset(current_notes(database, former).values()) and not is_untouched(database, former)


def current_notes(database: Database, store: Store) -> dict[str, bytes]:
    """A store's notes as they are now, without recording anything."""
    return folder_notes(store.folder) if store.folder else stored_notes(database, store)


def folder_notes(folder: Path) -> dict[str, bytes]:
    contents = read_files(Store(id="", name="", folder=folder), known=(), instruction_files=()).contents
    return {path: data for path, data in contents.items() if data is not None}


def copy_store(database: Database, store: Store, folder: Path) -> Brought:
    """Copy a store's current notes to `folder`."""
    folder = folder.resolve()
    files = catch_up(database, store)
    notes = {}
    for path, data in files.contents.items():
        is_there = store.folder is not None and (store.folder / path).is_relative_to(folder)
        if data is not None and not is_there:
            notes[path] = data
    if is_untouched(database, store) and folder_notes(folder):
        notes = {}
    brought = copy_notes(notes, folder, to_share=is_in_repository(database, folder))
    brought.source = str(store.folder or store.name)
    brought.skipped += files.skipped
    return brought


def copy_notes(notes: Mapping[str, bytes], folder: Path, *, to_share: bool = False) -> Brought:
    """Write notes to `folder`. Doing it again changes nothing.

    A note whose name is taken gets another. The lines of an index are added to the index that is there.
    Copies that are `to_share` with a team carry no quotes.
    """
    brought = Brought()
    present = folder_notes(folder)
    quoting = []
    if to_share:
        notes = {path: data for path, data in notes.items() if present.get(path) != data}
        quoting, notes = quoting_notes(notes), fit_to_share(notes, present)
    index, present_index = find_index(notes), find_index(present)
    for path in sorted(notes, key=lambda path: path == index):
        data = notes[path]
        try:
            if path == index and present_index:
                lines = _index_lines(Note(path, data), brought.paths)
                if _add_lines(folder, Note(present_index, present[present_index]), lines):
                    brought.paths[path] = brought.index = present_index
            elif present.get(path) != data:
                brought.paths[path] = _create(folder, path, data, present)
        except BadInput:
            # An index that is not text, or whose lines the other's encoding cannot hold, comes whole.
            brought.paths[path] = _create(folder, path, data, present)
    brought.unquoted = [path for path in quoting if path in brought.paths]
    return brought


def _create(folder: Path, path: str, data: bytes, present: Mapping[str, bytes]) -> str:
    """Write a note under its own name or else the next free one, and return that."""
    own = PurePosixPath(path)
    # What is in the way may be one of its folders.
    for base in (own, PurePosixPath(path.replace("/", "-").lstrip("."))):
        for number in range(1, _MAX_COPIES):
            name = str(base if number == 1 else base.with_stem(f"{base.stem}-{number}"))
            if present.get(name) == data:
                return name
            if _is_free(folder, name):
                disk.make_folder((folder / name).parent, 0o700)
                disk.create(folder / name, data, None, 0o600)
                return name
    raise BadInput(f"{folder} has no free name for the note {path}")


def _is_free(folder: Path, path: str) -> bool:
    try:
        check_new_name(folder, path)
        return not os.path.lexists(locate(Store(id="", name="", folder=folder), path))
    except BadInput:
        return False


def _index_lines(index: Note, new_paths: Mapping[str, str]) -> list[str]:
    """An index's lines, with its links leading to where their notes are now."""
    lines = [line.rstrip("\r\n") for line in index.lines]
    for link in find_links(index.text):
        path = resolve(link, index.path, new_paths)
        if path is None or new_paths[path] == path:
            continue
        before, found, after = link.raw.rpartition(link.target)
        if found:
            target = new_paths[path].removesuffix(".md") if link.wiki else new_paths[path].replace(" ", "%20")
            lines[link.line - 1] = lines[link.line - 1].replace(link.raw, before + target + after)
    return lines[front_matter_length(index.lines) :]


def _add_lines(folder: Path, index: Note, lines: list[str]) -> bool:
    """Append the lines to an index, but for list items and a title that it has. False if none is new."""
    present = {line.strip() for line in index.lines}
    if all(not line.strip() or line.strip() in present or line.startswith("# ") for line in lines):
        return False
    new = [line for line in lines if not (line.strip() in present and line.startswith(("- ", "* ", "# ")))]
    added = index.newline.join(new).strip("\r\n") + index.newline
    if index.text and not index.text.endswith("\n"):
        added = index.newline + added
    if not added.lstrip().startswith(("- ", "* ")):
        added = index.newline + added
    data = index.decoded.encode(index.text + added)
    if not data.startswith(index.data):
        raise BadInput(f"{index.path} cannot be added to in its encoding")
    with (folder / index.path).open("ab") as file:
        file.write(data[len(index.data) :])
    return True
