"""Finding and reading a store's files. Nothing here changes one."""

import os
import stat
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store
from dreamwell.notes.paths import check_path, fits_windows
from dreamwell.notes.wiki_folders import is_store_wiki
from dreamwell.progress import Skipped

MAX_NOTE_BYTES = 8 * 1024 * 1024
MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")
LINKED = "it is a symbolic link, which could lead out of the store"
_ASTRAY = "a symbolic link now leads it out of its repository"


@dataclass
class FolderFiles:
    """What was found on disk, by path. A path that is in neither place was not looked at."""

    contents: dict[str, bytes | None] = field(default_factory=dict)
    """None for a file that does not exist."""
    skipped: list[Skipped] = field(default_factory=list)

    def add(self, path: str, file: str | Path) -> None:
        try:
            self.contents[path] = read_file(file)
        except OSError as error:
            self.skipped.append(Skipped(path, error.strerror or str(error)))


def is_absolute(path: str) -> bool:
    """Whether this is the path of an instruction file, and not of a note in a store."""
    return os.path.isabs(path)  # noqa: PTH117 - a Path takes longer to build than a note to read


def locate(store: Store, path: str) -> Path:
    """The file that holds a note. Only an instruction file may be reached through a link."""
    if store.folder is None or is_absolute(path):
        return Path(os.path.realpath(path))
    if _is_led_astray(store):
        raise BadInput(f"{store.folder} cannot hold notes: {_ASTRAY}")
    file = store.folder
    for name in path.split("/"):
        file /= name
        if name.startswith("."):
            raise BadInput(f"{path} cannot be a note: hidden files are not part of a store's folder")
        if sys.platform == "win32" and not fits_windows(name):
            raise BadInput(f"{path} cannot be a note: Windows does not allow the name {name}")
        if os.path.islink(file):  # noqa: PTH114 - Path.is_symlink raises for a name that is too long
            raise BadInput(f"{path} cannot be a note: {LINKED}")
    return file


def check_new_name(folder: Path, path: str, listings: dict[Path, dict[str, set[str]]] | None = None) -> None:
    """Refuse a name below a file, or one that macOS or Windows would take for another that is there.

    For many new notes, pass the same `listings`. It keeps each folder's names, and gains the new ones.
    """
    listings = {} if listings is None else listings
    for name in path.split("/"):
        if folder not in listings:
            if folder.is_file():
                raise BadInput(f"{path} cannot be a note: {folder.name} is a file")
            listings[folder] = defaultdict(set)
            for present in os.listdir(folder) if folder.is_dir() else []:  # noqa: PTH208
                listings[folder][present.lower()].add(present)
        twins = listings[folder][name.lower()]
        if twins and name not in twins:
            raise BadInput(f"{path} cannot be a note: {name} differs from {min(twins)} by case alone")
        twins.add(name)
        folder /= name


def read_file(file: str | Path) -> bytes | None:
    """A file's bytes, or None if there is none. Raises `OSError` for one that cannot be a note."""
    try:
        # Without O_NONBLOCK, opening a named pipe would wait for ever.
        descriptor = os.open(file, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0))
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(0, "it is not an ordinary file")
        if status.st_size > MAX_NOTE_BYTES:
            raise OSError(0, f"it is larger than {MAX_NOTE_BYTES >> 20} MB")
        with open(descriptor, "rb", buffering=0, closefd=False) as stream:
            return stream.readall()
    finally:
        os.close(descriptor)


def read_files(store: Store, known: Collection[str], instruction_files: Collection[str]) -> FolderFiles:
    """The folder's Markdown files, the `known` notes whatever they are called, and the instruction files."""
    files = FolderFiles()
    notes = {path for path in known if not is_absolute(path)}
    if _is_led_astray(store):
        files.skipped.append(Skipped(str(store.folder), _ASTRAY))
    elif store.folder and store.folder.is_dir():
        for path, file in _walk(str(store.folder), "", notes, files.skipped):
            files.add(path, file)
        unseen = {skipped.path for skipped in files.skipped}
        for path in notes - files.contents.keys():
            # What lies in a folder that could not be listed is not known to be gone.
            if not unseen.intersection([path, *(parent.as_posix() for parent in Path(path).parents)]):
                files.contents[path] = None
    elif store.folder and store.folder.exists():
        raise BadInput(f"{store.folder} is not a folder")
    elif store.folder and notes:
        files.skipped.append(
            Skipped(str(store.folder), "the folder is missing; its notes are still in history")
        )
    for path in instruction_files:
        files.add(path, path)
    return files


def _is_led_astray(store: Store) -> bool:
    """Whether a project's folder was in a repository, and a link that a pull may have brought leads out."""
    if not (store.root and store.folder) or (real := store.folder.resolve()) == store.folder:
        return False
    for top in store.folder.parents:
        if top.resolve() == top and (top / ".git").exists() and top != Path.home():
            return top not in real.parents or ".git" in real.relative_to(top).parts
    return False


def _walk(folder: str, prefix: str, known: set[str], skipped: list[Skipped]) -> Iterator[tuple[str, str]]:
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        skipped.append(Skipped(prefix.rstrip("/") or ".", error.strerror or str(error)))
        return
    for entry in entries:
        path = prefix + entry.name
        is_folder = entry.is_dir(follow_symlinks=False)
        wanted = is_folder or path in known or entry.name.lower().endswith(MARKDOWN)
        if entry.name.startswith("."):
            continue
        if entry.is_symlink():
            if wanted or os.path.isdir(entry.path):  # noqa: PTH112
                skipped.append(Skipped(_printable(path), LINKED))
        elif wanted and _named_well(path, skipped):
            if not is_folder:
                yield path, entry.path
            elif is_store_wiki(entry.path):
                continue
            elif entry.name != "node_modules" or any(note.startswith(f"{path}/") for note in known):
                yield from _walk(entry.path, f"{path}/", known, skipped)


def _named_well(path: str, skipped: list[Skipped]) -> bool:
    try:
        check_path(path)
    except BadInput as error:
        skipped.append(Skipped(_printable(path), str(error).rpartition("path: ")[2]))
        return False
    return True


def _printable(path: str) -> str:
    return path if path.isprintable() else repr(path)[1:-1]
