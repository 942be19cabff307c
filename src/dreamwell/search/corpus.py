"""A corpus's index: its documents in passages, and a list of the files that they came from.

Indexing reads only what changed, on all cores, and shows to searches whole or not at all.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
import tantivy

from dreamwell.database.connection import Database
from dreamwell.documents import office
from dreamwell.documents.corpora import Corpus, delete_corpus, open_corpus
from dreamwell.documents.files import walk
from dreamwell.documents.worker import in_parallel
from dreamwell.progress import Progress, Skipped, silent
from dreamwell.search import index
from dreamwell.search.passages import SCHEMA, File, PassageBatch, add, prepare
from dreamwell.settings import load_settings

_BATCH_BYTES = 1_000_000
_BATCH_FILES = 250
_BATCHES_WORTH_A_PROCESS = 8
_MOST_PROCESSES = 16
# A file system's clock can be this coarse, so a file so new may change again and keep its time.
_SETTLED_NANOSECONDS = 2_000_000_000


@dataclass(frozen=True)
class Document:
    path: str
    hash: str
    """The SHA-256 of the file's bytes."""
    size: int


@dataclass(frozen=True)
class CorpusReport:
    corpus: Corpus
    documents: int
    size: int
    added: tuple[str, ...]
    changed: tuple[str, ...]
    removed: tuple[str, ...]
    """These three are since this host last indexed it. For any other moment, compare hashes."""
    skipped: tuple[Skipped, ...]


def index_corpus(database: Database, folder: Path, progress: Progress = silent) -> CorpusReport:
    """Make `folder` a corpus if it is none yet, and bring its index up to date."""
    corpus = open_corpus(database, folder)
    return index.mending(corpus.derived, partial(_index, corpus, progress))


def list_documents(corpus: Corpus) -> list[Document]:
    """Return the corpus's readable documents as they were last indexed, by path."""
    index.mending(corpus.derived, partial(searcher_of, corpus))
    with index.locked(corpus.derived):
        files = _files(corpus)
    return [Document(path, file.hash, file.size) for path, file in sorted(files.items()) if not file.problem]


def remove_corpus(database: Database, corpus: Corpus) -> None:
    """Forget a corpus and all that was derived from it. Its folder stays as it is."""
    with index.locked(corpus.derived):
        index.wipe(corpus.derived)
        index.wipe(corpus.converted)
        delete_corpus(database, corpus)


def searcher_of(corpus: Corpus) -> tantivy.Searcher:
    """Return the index as it stands. The folder is read only if there is none."""
    if not (found := _usable(corpus, load_settings(corpus.home).redact)):
        _index(corpus, silent)
        if not (found := index.snapshot(corpus.derived)):
            raise ValueError("it cannot be opened")
    return found.searcher


def _usable(corpus: Corpus, patterns: Sequence[str]) -> index.Snapshot | None:
    """Return the index, unless it is missing or was made with other patterns."""
    found = index.snapshot(corpus.derived)
    return found if found and found.labels["basis"] == index.recipe(patterns) else None


def _files(corpus: Corpus) -> dict[str, File]:
    try:
        return msgspec.msgpack.decode(index.manifest(corpus.derived), type=dict[str, File])
    except msgspec.DecodeError as error:
        raise ValueError("the list of its files is damaged") from error


def _index(corpus: Corpus, progress: Progress) -> CorpusReport:
    patterns = load_settings(corpus.home).redact
    with index.locked(corpus.derived):
        usable = _usable(corpus, patterns)
        before = _files(corpus) if usable else {}
        skipped: list[Skipped] = []
        files, stale = _compare(corpus, before, skipped, progress)
        if not usable:
            if index.snapshot(corpus.derived):
                # The patterns changed, so the saved texts may hold what is now a secret.
                index.wipe(corpus.converted)
            index.wipe(corpus.derived)
        if stale or len(files) != len(before) or not usable:
            batches = list(_batches(corpus, stale, patterns))
            _write(corpus, batches, before, files, index.recipe(patterns), progress)
    return _report(corpus, before, files, skipped)


def _compare(
    corpus: Corpus, before: dict[str, File], skipped: list[Skipped], progress: Progress
) -> tuple[dict[str, File], list[tuple[str, File]]]:
    """Return the files that are as they were, and those to read, each with the index's hash of it."""
    settled = time.time_ns() - _SETTLED_NANOSECONDS
    same, stale = {}, []
    for count, (path, size, changed) in enumerate(walk(corpus.folder, corpus.home, skipped)):
        known = before.get(path)
        if known and known.changed == changed and known.size == size:
            same[path] = known
        else:
            hash = known.hash if known and not known.problem else ""
            stale.append((path, File(size=size, changed=changed if changed < settled else -1, hash=hash)))
        if count % 5000 == 0:
            progress("Looking for documents", count, 0)
    return same, sorted(stale, key=lambda pair: pair[0])


def _batches(
    corpus: Corpus, stale: list[tuple[str, File]], patterns: Sequence[str]
) -> Iterator[PassageBatch]:
    start = size = 0
    for end, (path, file) in enumerate(stale, 1):
        size += _BATCH_BYTES if path.lower().endswith(office.SUFFIXES) else file.size
        if size >= _BATCH_BYTES or end - start >= _BATCH_FILES or end == len(stale):
            yield PassageBatch(
                folder=str(corpus.folder),
                converted=corpus.converted,
                patterns=patterns,
                files=stale[start:end],
            )
            start, size = end, 0


def _write(
    corpus: Corpus,
    batches: list[PassageBatch],
    before: dict[str, File],
    files: dict[str, File],
    basis: str,
    progress: Progress,
) -> None:
    """Index the batches, adding each file to `files`, and drop the documents that are gone."""
    large = len(batches) >= _BATCHES_WORTH_A_PROCESS
    processes = min(os.cpu_count() or 1, _MOST_PROCESSES, len(batches)) if large else 0
    results = in_parallel(prepare, batches, processes)
    done, total = 0, sum(len(batch.files) for batch in batches)
    with index.writing(corpus.derived, SCHEMA, large=large) as writer, closing(results):
        for prepared in results:
            for path, file, names, passages in prepared:
                files[path] = file
                if passages is not None and path in before:
                    writer.delete_documents_by_term("path", path)
                add(writer, path, names, passages or [])
            done += len(prepared)
            progress("Indexing documents", done, total)
        for path in before.keys() - files.keys():
            writer.delete_documents_by_term("path", path)
        index.commit(corpus.derived, writer, {"basis": basis}, msgspec.msgpack.encode(files))
    if corpus.converted.is_dir():
        hashes = {file.hash for file in files.values()}
        for saved in corpus.converted.iterdir():
            if saved.name not in hashes and not saved.name.startswith("tmp"):
                saved.unlink(missing_ok=True)


def _report(
    corpus: Corpus, before: dict[str, File], files: dict[str, File], skipped: list[Skipped]
) -> CorpusReport:
    added, changed = [], []
    removed = [path for path in before.keys() - files.keys() if not before[path].problem]
    documents = size = 0
    for path, file in files.items():
        old = before.get(path)
        if file.problem:
            skipped.append(Skipped(path, file.problem))
            if old and not old.problem:
                removed.append(path)
            continue
        documents, size = documents + 1, size + file.size
        if old is None or old.problem:
            added.append(path)
        elif old.hash != file.hash:
            changed.append(path)
    skipped.sort(key=lambda item: item.path)
    return CorpusReport(
        corpus=corpus,
        documents=documents,
        size=size,
        added=tuple(added),
        changed=tuple(changed),
        removed=tuple(sorted(removed)),
        skipped=tuple(skipped),
    )
