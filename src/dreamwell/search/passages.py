"""Files to the passages that a corpus's index holds. It runs in child processes, so it imports little."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import tantivy

from dreamwell.documents.files import reason
from dreamwell.documents.text import document_text, title_of
from dreamwell.errors import BadInput, DreamwellError
from dreamwell.search.folding import fold
from dreamwell.search.hits import passages
from dreamwell.search.index import TOKENIZER
from dreamwell.search.tokens import spread

WORD = re.compile(r"[^\W_]+")


class File(msgspec.Struct, frozen=True, array_like=True, gc=False):
    size: int
    changed: int
    """When, in nanoseconds; -1 to have it read again next time."""
    hash: str
    problem: str = ""


class PassageBatch(NamedTuple):
    folder: str
    converted: Path
    patterns: Sequence[str]
    files: list[tuple[str, File]]


PassageRow = tuple[int, str, bytes]
"""Its first line, its text for the analyzer, and its text to show."""
Prepared = tuple[str, File, tuple[str, ...], list[PassageRow] | None]
"""A path, what was found there, the names it goes by, and its passages unless the index has them."""


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text", tokenizer_name=TOKENIZER, index_option="freq")
    builder.add_text_field("path", stored=True, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("name", tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("line", stored=True)
    builder.add_bytes_field("shown", stored=True)
    return builder.build()


SCHEMA = _schema()


def name_of(title: str) -> str:
    """Return a title as others would mention it: no case, accents, punctuation or remark in brackets."""
    return " ".join(WORD.findall(fold(title).partition("(")[0]))


def prepare(batch: PassageBatch) -> list[Prepared]:
    """Read a batch of files, and cut each into passages."""
    return [_prepare(batch, path, file) for path, file in batch.files]


def _prepare(batch: PassageBatch, path: str, file: File) -> Prepared:
    hash = ""
    try:
        with open(f"{batch.folder}/{path}", "rb", buffering=0) as source:  # noqa: PTH123
            data = source.read()
        hash = hashlib.sha256(data).hexdigest()
        if hash == file.hash:
            return path, file, (), None
        text = document_text(path, data, batch.converted, batch.patterns)
    except (OSError, DreamwellError) as error:
        # Only a fault of the file itself will be the same next time.
        changed = file.changed if isinstance(error, BadInput) else -1
        return path, File(size=file.size, changed=changed, hash=hash, problem=reason(error)), (), []
    stem = path.rpartition("/")[2].rsplit(".", 1)[0]
    title = title_of(text)
    names = {name_of(title), name_of(stem)} - {""}
    subject = f"{title}\n{stem}" if len(names) > 1 else title or stem
    subject = spread(subject)
    found = [(line, f"{spread(piece)} {subject}", piece.encode()) for line, piece in passages(text)]
    return path, File(size=len(data), changed=file.changed, hash=hash), tuple(names), found


def add(writer: tantivy.IndexWriter, path: str, names: Sequence[str], found: list[PassageRow]) -> None:
    """Add one document's passages to the index."""
    for line, text, shown in found:
        # Field by field is a quarter quicker than from JSON.
        document = tantivy.Document()
        document.add_text("text", text)
        document.add_text("path", path)
        for name in names:
            document.add_text("name", name)
        document.add_integer("line", line)
        document.add_bytes("shown", shown)
        writer.add_document(document)
