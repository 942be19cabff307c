"""A corpus is a named folder of documents. The folder is only ever read."""

import hashlib
import itertools
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import delete, select

from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.documents import corpora
from dreamwell.documents.files import LARGEST, reason
from dreamwell.documents.text import document_text
from dreamwell.errors import BadInput, NotFound
from dreamwell.settings import load_settings


@dataclass(frozen=True)
class Corpus:
    name: str
    folder: Path
    home: Path

    @property
    def derived(self) -> Path:
        """Where this host keeps its index."""
        return self.home / "corpora" / hashlib.sha256(bytes(self.folder)).hexdigest()[:24]

    @property
    def converted(self) -> Path:
        """Where this host keeps the text of its PDF and Office files, each under the file's hash."""
        return self.derived.with_suffix(".text")


def open_corpus(database: Database, folder: Path) -> Corpus:
    """Return the corpus of this folder. A new one takes the folder's name, numbered if that is taken."""
    folder = folder.resolve()
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder")
    base = folder.name or "documents"
    names = itertools.chain([base], (f"{base}-{number}" for number in itertools.count(2)))
    while not (found := [corpus for corpus in list_corpora(database) if corpus.folder == folder]):
        with database.write() as connection:
            row = {"name": next(names), "folder": str(folder)}
            connection.execute(upsert(connection, corpora).on_conflict_do_nothing(), row)
    return found[0]


def list_corpora(database: Database) -> list[Corpus]:
    with database.read() as connection:
        rows = connection.execute(select(corpora).order_by(corpora.c.name))
        return [Corpus(row.name, Path(row.folder), database.home) for row in rows]


def get_corpus(database: Database, name: str) -> Corpus:
    """Return the corpus of that name. Raises `NotFound`, naming those that there are."""
    known = {corpus.name: corpus for corpus in list_corpora(database)}
    if name in known:
        return known[name]
    if known:
        raise NotFound(f"there is no corpus {name}; there are {', '.join(known)}")
    raise NotFound(f"there is no corpus {name}")


def delete_corpus(database: Database, corpus: Corpus) -> None:
    with database.write() as connection:
        connection.execute(delete(corpora).where(corpora.c.name == corpus.name))


def read_document(corpus: Corpus, path: str) -> str:
    """Return the document as it is now, with the lines that hits and evidence count."""
    try:
        file = (corpus.folder / path).resolve()
        inside = file.is_relative_to(corpus.folder) and file.is_file()
        if not inside or any(part.startswith(".") for part in file.relative_to(corpus.folder).parts):
            raise NotFound(f"there is no document {path} in {corpus.name}")
        if file.stat().st_size > LARGEST:
            raise BadInput(f"larger than {LARGEST // 1_000_000} MB")
        return document_text(path, file.read_bytes(), corpus.converted, load_settings(corpus.home).redact)
    except (OSError, ValueError, BadInput) as error:
        raise BadInput(f"cannot read {path} in {corpus.name}: {reason(error)}") from error
