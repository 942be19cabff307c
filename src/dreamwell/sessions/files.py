"""The JSON in a transcript file, however it was saved: compressed, in any encoding, as lines or whole."""

import codecs
import hashlib
import io
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any, cast

import msgspec
import zstandard

from dreamwell.encoding import decode
from dreamwell.errors import BadInput
from dreamwell.sessions.json_objects import split_objects
from dreamwell.sessions.json_size import check_values

MAX_FILE = 2_000_000_000
MAX_WHOLE = 100_000_000
"""For a file that cannot be streamed: one JSON document, or UTF-16."""
MAX_LINE = MAX_WHOLE
MAX_LINES = 2_000_000

_GZIP, _ZSTANDARD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_ZIP = (b"PK\3\4", b"PK\5\6")
_BLOCK = 1 << 16
_COMMENTS = re.compile(rb"\A(?:\s*+(?://|#)[^\n]*+)++")
_CHECKED = 4096
_SAMPLE_BYTES = 100_000


class TranscriptFile:
    """A transcript's bytes. Whatever keeps them from being read raises `BadInput`."""

    def __init__(self, name: str, content: Path | bytes) -> None:
        self.name = name
        self.path = content if isinstance(content, Path) else None
        self._content = content
        self.seekable = True
        """Whether places in its lines are places in the file."""

    @contextmanager
    def _raw(self) -> Iterator[IO[bytes]]:
        content = self._content
        try:
            with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb", 1 << 16) as file:
                yield file
        except (OSError, EOFError, zlib.error, zstandard.ZstdError) as error:
            raise BadInput(f"cannot be read: {getattr(error, 'strerror', None) or error}") from error

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        """Open the file unpacked, and converted to UTF-8 if it was UTF-16."""
        with self._raw() as raw:
            yield self._unpacked(raw)

    def _unpacked(self, raw: IO[bytes]) -> IO[bytes]:
        file, start = raw, raw.read(4)
        raw.seek(0)
        if start.startswith(_GZIP):
            import gzip

            file = cast(IO[bytes], gzip.GzipFile(fileobj=raw))
        elif start == _ZSTANDARD:
            stream = zstandard.ZstdDecompressor().stream_reader(raw, read_across_frames=True)
            file = io.BufferedReader(cast(io.RawIOBase, stream))
        if file is not raw:
            start = cast(io.BufferedReader, file).peek(4)[:4]
        if json.detect_encoding(start).startswith("utf-16"):
            # Its lines cannot be told apart until it is decoded.
            file = io.BytesIO(decode(_whole(file)).text.encode())
        self.seekable = file is raw
        return file

    def is_zip(self) -> bool:
        with self._raw() as raw:
            return raw.read(4) in _ZIP

    def blocks(self) -> Iterator[bytes]:
        """Yield the unpacked bytes in pieces. Of a zip, they are those of the conversations in it."""
        size = 0
        with self._raw() as raw, ExitStack() as stack:
            files: Iterable[IO[bytes]] = [raw]
            if self.is_zip():
                from dreamwell.sessions.zipped import conversation_files

                files = stack.enter_context(conversation_files(raw))
            for file in map(self._unpacked, files):
                while block := file.read(_BLOCK):
                    size += len(block)
                    if size > MAX_FILE:
                        raise BadInput(f"is over the limit of {MAX_FILE // 10**9} GB")
                    yield block

    def objects(self) -> Iterator[tuple[int, bytes]]:
        """Yield the JSON of each object in a list, or of several in a row, with the number of its line."""
        pieces = split_objects(self.blocks(), limit=MAX_WHOLE)
        for count, piece in enumerate(pieces, 1):
            if count > MAX_LINES:
                raise BadInput(f"is over the limit of {MAX_LINES:,} objects")
            yield piece

    def lines(self, offset: int = 0) -> Iterator[bytes]:
        """Yield the lines from the byte at `offset` on, with their line ends."""
        with self._open() as file:
            if offset:
                file.seek(offset)
            count = 0
            while line := file.readline(MAX_LINE + 1):
                offset, count = offset + len(line), count + 1
                if len(line) > MAX_LINE:
                    raise BadInput(f"has a line longer than the limit of {MAX_LINE // 10**6} MB")
                if offset > MAX_FILE or count > MAX_LINES:
                    raise BadInput(f"is over the limit of {MAX_FILE // 10**9} GB or {MAX_LINES:,} lines")
                check_values(line)
                yield line

    def document(self) -> list[Any]:
        """Return the JSON values in the whole file: one, unless several follow each other."""
        with self._open() as file:
            data = _COMMENTS.sub(b"", _whole(file).removeprefix(codecs.BOM_UTF8), 1)
        check_values(data)
        try:
            return msgspec.json.Decoder().decode_lines(data)
        except (ValueError, RecursionError):
            return [_leniently(decode(data).text)]

    def value(self, line: bytes, fast: Callable[[bytes], Any] = msgspec.json.decode) -> Any:
        """Return one line's JSON, or None for a blank line or a comment."""
        try:
            return fast(line)
        except (ValueError, RecursionError):
            line = line.removeprefix(codecs.BOM_UTF8).strip(b" \t\r\n\0\x1a")
        if not line or line.startswith((b"//", b"#")):
            return None
        if line[:1] not in b"{[":
            raise BadInput("not JSON")
        encoding = "utf-8" if _is_utf8(line) else self._encoding
        if encoding is None:
            raise BadInput("not text in UTF-8, UTF-16, GBK or Windows-1252")
        return _leniently(line.decode(encoding, "replace"))

    @cached_property
    def _encoding(self) -> str | None:
        """What `decode` makes of the lines that are not UTF-8, or None if they are not text.

        It is asked once for them all: one line is too short to tell by, and the whole may be 2 GB.
        """
        sample = bytearray()
        for line in self.lines():
            if not _is_utf8(line):
                sample += line
            if len(sample) > _SAMPLE_BYTES:
                break
        try:
            return decode(bytes(sample)).encoding
        except BadInput:
            return None

    def check(self, offset: int) -> str:
        """Hash both ends of the first `offset` bytes, to tell a file that grew from one rewritten."""
        with self._raw() as file:
            head = file.read(min(offset, _CHECKED))
            file.seek(offset - len(head))
            return hashlib.sha256(head + file.read(len(head))).hexdigest()


def _is_utf8(line: bytes) -> bool:
    """Whether a line is UTF-8. Such a line is read whatever damage there is in the others."""
    try:
        codecs.utf_8_decode(line)  # Unlike `bytes.decode`, it allows a last character that was cut off.
    except UnicodeDecodeError:
        return False
    return True


def _whole(file: IO[bytes]) -> bytes:
    data = file.read(MAX_WHOLE + 1)
    if len(data) > MAX_WHOLE:
        raise BadInput(f"is over the limit of {MAX_WHOLE // 10**6} MB for one JSON document or UTF-16 file")
    return data


def _leniently(text: str) -> Any:
    """Parse JSON as programs really write it: with NaN, raw control characters, or half an emoji."""
    # In GBK, half of a character can pass for a backslash, so the bytes may have been miscounted.
    check_values(text.encode(errors="replace"))
    try:
        value = json.loads(text, strict=False, parse_constant=lambda _: None)
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except RecursionError as error:
        raise BadInput("JSON that is nested too deeply") from error
    except json.JSONDecodeError as error:
        where = f" at line {error.lineno}" if "\n" in text else ""
        raise BadInput(f"JSON that is cut off or damaged{where}") from error
    except ValueError as error:
        raise BadInput("JSON with a number that is too long") from error
