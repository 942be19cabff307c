"""An index that is put together from segments, each of which is written once and dropped whole.

Tantivy only marks a deleted entry, and its words stay on disk until a merge, which nothing can ask for.
So each segment is built apart, in an index of its own, and the real index only lists it. Call all of
this under `index.locked`.
"""

import json
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tantivy

from dreamwell.search import index

Segment = dict[str, Any]
"""What tantivy's `meta.json` says of one."""

_META = "meta.json"
_DRAFT = ".draft"
_WRITER_BYTES = 30_000_000


def start(folder: Path, schema: tantivy.Schema) -> None:
    """Make an empty index in place of whatever is there."""
    index.wipe(folder)
    folder.mkdir(mode=0o700)
    tantivy.Index(schema, str(folder))
    # The first reader would make this, for anyone to read.
    (folder / ".tantivy-meta.lock").touch()
    for path in folder.iterdir():
        path.chmod(0o600)


def build(folder: Path, schema: tantivy.Schema, documents: Iterable[tantivy.Document]) -> list[Segment]:
    """Write the documents into the index's folder, where no search sees them before `publish`."""
    draft = folder / _DRAFT
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700)
    writer = tantivy.Index(schema, str(draft)).writer(_WRITER_BYTES, 1)
    try:
        for document in documents:
            writer.add_document(document)
        writer.commit()
    finally:
        writer.wait_merging_threads()
    built: list[Segment] = json.loads((draft / _META).read_bytes())["segments"]
    for segment in built:
        for file in list(draft.glob(f"{_stem(segment)}.*")):
            file.chmod(0o600)
            file.rename(folder / file.name)
    shutil.rmtree(draft, ignore_errors=True)
    return built


def publish(
    folder: Path, segments: Sequence[Segment], labels: Mapping[str, str], contents: bytes, *, erasing: bool
) -> None:
    """Make the index hold just these segments, and delete the files of all others.

    Windows refuses to delete a file that another process has mapped. It is left for the next time,
    unless we are `erasing`: then that raises `OSError`.
    """
    meta = json.loads((folder / _META).read_bytes())
    meta |= {"segments": segments, "opstamp": meta["opstamp"] + 1}
    index.replace_file(folder / _META, json.dumps(meta).encode())
    # The manifest comes last, so that an index which passes for sound has no erased text beside it.
    index.close(folder)
    try:
        _delete_unlisted(folder, segments)
    except PermissionError:
        if erasing:
            raise
    index.record(folder, labels, contents)


def _delete_unlisted(folder: Path, segments: Sequence[Segment]) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(folder / _DRAFT)
    kept = {_META, index.MANIFEST, *map(_stem, segments)}
    for file in list(folder.iterdir()):
        if not (file.name.startswith(".") or file.name in kept or file.stem in kept):
            file.unlink()


def _stem(segment: Segment) -> str:
    """Return the name that a segment's files share."""
    return str(segment["segment_id"]).replace("-", "")
