"""A tantivy index in a folder, with a manifest of what it holds.

Readers take no lock, and writers take turns across threads and processes. A folder that is missing,
cut short or at odds with its manifest counts as no index at all, and the next writer starts it again.
The files are mapped, so one that is cut short at the very moment it is read still kills the process.
"""

import hashlib
import json
import os
import shutil
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import tantivy

from dreamwell.errors import DreamwellError
from dreamwell.search.tokens import analyzer

T = TypeVar("T")

TOKENIZER = "terms"

# Raise it with any change to the fields, the terms, redaction or the conversion of documents.
_LAYOUT = 2
MANIFEST = "manifest"
_KEPT_OPEN = 64
# A ceiling, not an allocation. Few large segments spare a big corpus the time and memory of merging.
WRITER_BYTES = 600_000_000
_MOST_THREADS = 8

_Files = frozenset[tuple[str, int, int]]


@dataclass(frozen=True)
class Snapshot:
    """An index as of one commit."""

    searcher: tantivy.Searcher
    labels: Mapping[str, str]
    """What its writer said of it, which is enough to tell whether it is current."""


_open: dict[Path, tuple[_Files, Snapshot]] = {}
_opening = threading.Lock()


def key(name: str) -> int:
    """Return a number that stands for `name`, small enough to pass through JSON exactly."""
    return int.from_bytes(hashlib.blake2s(name.encode(errors="replace"), digest_size=7).digest()) >> 4


def recipe(patterns: Sequence[str]) -> str:
    """Return a label that changes whenever the same input would be indexed differently."""
    return str(key(json.dumps([_LAYOUT, *patterns])))


def snapshot(folder: Path) -> Snapshot | None:
    """Return the last commit, or None if there is no sound one. Only under `locked` is None final."""
    try:
        # Looking every time costs little, and reading a mapped file that was cut short kills the process.
        files = _files(folder)
        known = _open.get(folder)
        if known and known[0] == files:
            return known[1]
        opened = _load(folder)
    except BaseException as error:
        if not is_damage(error):
            raise
        return None
    with _opening:
        _open.pop(folder, None)
        _open[folder] = files, opened
        if len(_open) > _KEPT_OPEN:
            del _open[next(iter(_open))]
    return opened


def manifest(folder: Path) -> bytes:
    """Return the manifest's contents. Call it under `locked`, once `snapshot` has found the index sound."""
    return (folder / MANIFEST).read_bytes().partition(b"\n")[2]


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Take the sole right to change this index. Never hold two: indexes share a few lock files."""
    from filelock import FileLock

    # Shared files outlive any one index without keeping its name.
    locks = folder.parent / "locks"
    try:
        for parent in (folder.parent.parent, folder.parent, locks):
            parent.mkdir(mode=0o700, exist_ok=True)
        with FileLock(locks / f"{key(folder.name) % 256:02x}", mode=0o600):
            yield
    except OSError as error:
        raise DreamwellError(f"cannot update the search index in {folder}: {error}") from error


def wipe(folder: Path) -> None:
    """Delete the index. Call it under `locked`."""
    close(folder)
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)


def close(folder: Path) -> None:
    """Let go of the index's files, once the searches that are running have ended."""
    with _opening:
        _open.pop(folder, None)


@contextmanager
def writing(folder: Path, schema: tantivy.Schema, *, large: bool) -> Iterator[tantivy.IndexWriter]:
    """Open a writer. Call it under `locked`. What is not passed to `commit` is dropped."""
    folder.mkdir(mode=0o700, exist_ok=True)
    index = tantivy.Index(schema, str(folder))
    index.config_reader("manual")
    index.register_tokenizer(TOKENIZER, analyzer())
    threads = min(os.cpu_count() or 1, _MOST_THREADS) if large else 1
    writer = index.writer(WRITER_BYTES, threads)
    try:
        yield writer
    finally:
        writer.wait_merging_threads()
        for path in folder.iterdir():
            path.chmod(0o600)


def commit(folder: Path, writer: tantivy.IndexWriter, labels: Mapping[str, str], contents: bytes) -> None:
    """Commit what was written, with a manifest of these labels and contents."""
    writer.commit()
    record(folder, labels, contents)


def record(folder: Path, labels: Mapping[str, str], contents: bytes) -> None:
    """Replace the manifest of the last commit. Call it under `locked`."""
    header = {"commit": _last_commit(folder), "size": len(contents), "labels": labels}
    replace_file(folder / MANIFEST, json.dumps(header).encode() + b"\n" + contents)


def replace_file(file: Path, data: bytes) -> None:
    """Give one of an index's small files new bytes, in one step. Call it under `locked`."""
    draft = file.with_name(f".{file.name}")
    draft.touch(0o600)
    draft.write_bytes(data)
    draft.replace(file)


def mending(folder: Path, work: Callable[[], T]) -> T:
    """Do `work`, which builds the index if need be. Damage that only shows on reading gets it a new one."""
    for attempt in range(2):
        if attempt:
            with locked(folder):
                wipe(folder)
        try:
            return work()
        except BaseException as error:
            if not is_damage(error):
                raise
            cause = error
    raise DreamwellError(f"cannot use the search index in {folder}: {cause}") from cause


def is_damage(error: BaseException) -> bool:
    """Return whether an error may come from an index that is not sound."""
    # Tantivy reports by ValueError, or by a Rust panic, whose class cannot be imported.
    return isinstance(error, OSError | ValueError) or type(error).__name__ == "PanicException"


def _files(folder: Path) -> _Files:
    with os.scandir(folder) as entries:
        found = [(entry.name, entry.stat()) for entry in entries if not entry.name.startswith(".")]
    return frozenset((name, status.st_size, status.st_mtime_ns) for name, status in found)


def _last_commit(folder: Path) -> int:
    return int(json.loads((folder / "meta.json").read_bytes())["opstamp"])


def _load(folder: Path) -> Snapshot:
    with (folder / MANIFEST).open("rb") as file:
        header = json.loads(file.readline())
        size = os.fstat(file.fileno()).st_size - file.tell()
    index = tantivy.Index.open(str(folder))
    index.config_reader("manual")
    searcher = index.searcher()
    if (header["commit"], header["size"]) != (_last_commit(folder), size):
        raise ValueError("the manifest is of another commit")
    return Snapshot(searcher, header["labels"])
