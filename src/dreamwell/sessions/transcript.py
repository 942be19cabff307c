"""Reading a transcript: its format is chosen by its content, and its events come in batches."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

import msgspec

from dreamwell.errors import BadInput
from dreamwell.sessions.collected import is_collection, read_collection
from dreamwell.sessions.files import MAX_LINES, TranscriptFile
from dreamwell.sessions.readers import (
    archived,
    claude_code,
    cline,
    cline_cli,
    codex,
    copilot,
    cursor,
    gemini,
    managed_agents,
    mini_swe_agent,
    opencode,
    openhands,
    openhands_sdk,
    pi,
    plain,
    qwen,
    unread,
)
from dreamwell.sessions.reading import Problems, ReaderState, Reading, label
from dreamwell.text import encodable

READERS = {
    "qwen-code": qwen,
    "claude-code": claude_code,
    "codex": codex,
    "pi": pi,
    "gemini": gemini,
    "opencode": opencode,
    "copilot-cli": copilot,
    "cline-cli": cline_cli,
    "cline": cline,
    "cursor": cursor,
    "openhands-sdk": openhands_sdk,
    "openhands": openhands,
    "mini-swe-agent": mini_swe_agent,
    "managed-agents": managed_agents,
    "dreamwell": archived,
    "plain": plain,
}
MAX_DAMAGED = 10_000

_BATCH = 2_000_000
_SAMPLE = 200
_NO_TRANSCRIPT = "not a transcript in a known format"
_CLAUDE_LINE = msgspec.json.Decoder(claude_code.Fields).decode


class ReadPosition(msgspec.Struct):
    """How far a file has been read."""

    format: str = ""
    offset: int = 0
    """Zero unless reading can go on from here."""
    line: int = 0
    state: ReaderState = msgspec.field(default_factory=ReaderState)
    problems: Problems = msgspec.field(default_factory=Problems)
    unfinished: str = ""
    """What is wrong with the end of the file, which may yet be completed."""

    def reasons(self) -> list[str]:
        """Return all that there is to report of the file."""
        reasons = self.problems.reasons()
        if self.unfinished:
            reasons.append(self.unfinished)
        return reasons


def read_transcript(
    source: TranscriptFile, place: ReadPosition, folders: tuple[str, ...]
) -> Iterator[Reading]:
    """Yield a session's `Reading` each time that it has events to take, and keep `place` up to date.

    `folders` are where notes are kept. Raises `BadInput` if this is no transcript.
    """
    place.unfinished = ""
    if place.offset:
        yield from _lines(source, place, folders)
        return
    if is_collection(source):
        yield from _collection(source, place, folders)
        return
    values = (value for _, value in _values(source, ReadPosition()))
    start = (line.strip(b"\xef\xbb\xbf \t\r\n") for line in islice(source.lines(), _SAMPLE))
    opener = next((line for line in start if line and not line.startswith((b"//", b"#"))), b"")
    if not opener:
        raise BadInput("holds no JSON")
    if opener.startswith((b"{", b"[")) and not _is_value(source, opener):
        try:
            whole = source.document()
        except BadInput:
            if opener.startswith((b"[", b'{"messages"')) or opener == b"{":
                raise
        else:
            yield from _documents(source, whole if all(map(_records, whole)) else [whole], place, folders)
            return
    for value in islice(values, _SAMPLE):
        if _records(value):
            documents = (value for _, value in _values(source, place))
            yield from _documents(source, documents, place, folders)
            place.offset = 0
            return
        if format := format_of([value]):
            place.format = format
            yield from _lines(source, place, folders)
            return
    raise BadInput(_NO_TRANSCRIPT)


def check_size(source: TranscriptFile, limit: int) -> None:
    """Raise `BadInput` if a file unpacks to more than `limit` bytes, or has a line that is past a limit."""
    size = 0
    for piece in source.blocks():
        size += len(piece)
        if size > limit:
            raise BadInput(f"unpacks to more than {limit >> 20} MB")
    if not is_collection(source):
        deque(source.lines(), maxlen=0)


def _collection(source: TranscriptFile, place: ReadPosition, folders: tuple[str, ...]) -> Iterator[Reading]:
    def begin(format: str) -> Reading:
        return Reading(
            format=format,
            name=stem(source.name),
            state=ReaderState(),
            problems=place.problems,
            folders=folders,
            path=source.path,
        )

    return read_collection(source, place.problems, begin)


def _is_value(source: TranscriptFile, line: bytes) -> bool:
    try:
        source.value(line)
    except BadInput:
        return False
    return True


def _values(source: TranscriptFile, place: ReadPosition) -> Iterator[tuple[int, Any]]:
    """Yield each line's number and JSON from `place` on, moving it along and noting damaged lines."""
    fast = _CLAUDE_LINE if place.format == "claude-code" else msgspec.json.decode
    damaged = 0
    # A last line that was whole but lacked its line end gets that first.
    open_ended = place.offset > 0 and next(source.lines(place.offset - 1))[:1] != b"\n"
    if open_ended:
        place.line -= 1
    for line in source.lines(place.offset):
        try:
            value = source.value(line, fast)
        except BadInput as error:
            if not line.endswith(b"\n"):
                place.unfinished = f"line {place.line + 1}: {error}"
                return
            value, damaged = None, damaged + 1
            place.problems.add(place.line + 1, str(error))
            if damaged > MAX_DAMAGED:
                raise BadInput(f"has more than {MAX_DAMAGED:,} lines that are not JSON") from error
        place.offset += len(line)
        place.line += 1
        if value is not None:
            yield place.line, value


def _lines(source: TranscriptFile, place: ReadPosition, folders: tuple[str, ...]) -> Iterator[Reading]:
    """Read a transcript that has one record a line."""
    reading = Reading(
        format=place.format,
        name=stem(source.name),
        state=place.state,
        problems=place.problems,
        folders=folders,
        path=source.path,
        is_partial=place.offset > 0,
    )
    try:
        yield from read_records(reading, _values(source, place))
    except BadInput as error:
        place.unfinished = f"read as far as line {place.line}: the file {error}"
        yield reading
    if reading.waiting or not source.seekable:
        place.offset = 0


def _documents(
    source: TranscriptFile,
    documents: Iterator[Any] | list[Any],
    place: ReadPosition,
    folders: tuple[str, ...],
) -> Iterator[Reading]:
    """Read a transcript in which each JSON document is a whole session."""
    found = False
    for number, document in enumerate(documents, 1):
        records = _records(document)
        if len(records) > MAX_LINES:
            raise BadInput(f"is over the limit of {MAX_LINES:,} messages")
        header = document if isinstance(document, dict) else {}
        if records and all(map(_records, records[:2])) and isinstance(records[0], dict):
            yield from _documents(source, records, place, folders)
            found = True
        elif format := format_of([header, *records[:_SAMPLE]]):
            name = stem(source.name)
            if number > 1:
                name += f"-{number}"
            reading = Reading(
                format=format,
                name=name,
                state=ReaderState(),
                problems=place.problems,
                folders=folders,
                path=source.path,
            )
            _begin(reading, header)
            yield from read_records(reading, enumerate(records, 1))
            found = True
        else:
            place.problems.add(number, _NO_TRANSCRIPT)
    if not found:
        raise BadInput(_NO_TRANSCRIPT)


def _begin(reading: Reading, header: dict[str, Any]) -> None:
    """Give a reader that has a `begin` what its document says beside the messages."""
    reading.move(header.get("cwd"))
    if begin := getattr(READERS[reading.format], "begin", None):
        try:
            begin(reading, header)
        except (AttributeError, LookupError, TypeError) as error:
            raise BadInput(f"lacks the fields of a session of {reading.format}") from error


def read_records(reading: Reading, records: Iterator[tuple[int, Any]]) -> Iterator[Reading]:
    """Give the records to the format's reader, and yield the reading whenever it has a batch of events."""
    read = READERS[reading.format].read
    for reading.line, record in records:
        try:
            read(reading, record)
        except (AttributeError, LookupError, TypeError, ValueError):
            # Agents change their formats without notice, and one odd record must not cost the rest.
            reading.skip("a record that lacks the fields of its kind")
        except RecursionError:
            reading.skip("JSON that is nested too deeply")
        if reading.size > _BATCH:
            yield reading
    yield reading


def _records(document: object) -> list[Any]:
    """Return the messages of a whole session, or none if this is not one."""
    if isinstance(document, dict) and "role" not in document:
        lists = (document.get(key) for key in ("messages", "Messages", "history", "conversation"))
        document = next((found for found in lists if isinstance(found, list)), None)
    return document if isinstance(document, list) else []


def format_of(values: Sequence[object]) -> str:
    """Return the name of the first reader that recognises any of the first values, or nothing."""
    records = [value for value in values[: _SAMPLE + 1] if isinstance(value, dict)]
    if other := next(filter(None, map(unread.name_of, records)), ""):
        raise BadInput(f"{_NO_TRANSCRIPT}: it looks like {other}, for which there is no reader")
    for name, reader in READERS.items():
        if any(map(reader.recognises, records)):
            return name
    return ""


def stem(name: str) -> str:
    """Return a file's name without its folder and endings, to name a session that has no id."""
    name = encodable(name.replace("\\", "/")).removesuffix(".gz").removesuffix(".zst")
    path = PurePosixPath(name)
    return label(path.name if path.suffix[1:].isdigit() else path.stem) or "session"
