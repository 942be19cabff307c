"""Files that collect many conversations: the exports of ChatGPT and Claude.ai, and OpenTelemetry's spans.

They can be far larger than one JSON document may be, so the limits hold for each object in them.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from dreamwell.errors import BadInput
from dreamwell.sessions.files import TranscriptFile
from dreamwell.sessions.json_size import check_values
from dreamwell.sessions.readers import chatgpt, claude_ai
from dreamwell.sessions.reading import JsonRecord, Problems, Reading
from dreamwell.sessions.traces import conversations, otlp

EXPORTS = {"chatgpt": chatgpt, "claude.ai": claude_ai}
TRACES = "opentelemetry"

_SIGNS = re.compile(
    rb'"(?:mapping|chat_messages|resource_?[SsLl](?:pans|ogs)|trace_id|gen_ai\.[a-z_.]+)"\s*+:'
)
_SAMPLE = 50
_MAX_ODD = 10_000


def is_collection(source: TranscriptFile) -> bool:
    """Whether the file is such a collection. Raises `BadInput` if it cannot be opened."""
    return source.is_zip() or bool(_first_format(source))


def read_collection(
    source: TranscriptFile, problems: Problems, begin: Callable[[str], Reading]
) -> Iterator[Reading]:
    """Yield each conversation's `Reading`, which `begin` makes for a format. Raises `BadInput`."""
    records = _records(source, problems)
    if _first_format(source) == TRACES:
        spans = otlp.gather_spans(records, problems)
        yield from conversations.read_conversations(spans, problems, lambda: begin(TRACES))
        return
    for line, record in records:
        own_format = _format(record)
        if own_format not in EXPORTS:
            problems.add(line, "an object that is no conversation")
            continue
        reading = begin(own_format)
        reading.problems = Problems()
        _read_conversation(reading, record)
        for reason, (_, count) in reading.problems.found.items():
            problems.add(line, reason, count)
        if reading.events:
            yield reading


def _first_format(source: TranscriptFile) -> str:
    """Return the format of the first object that is part of a collection, if one comes early."""
    if not _SIGNS.search(next(source.blocks(), b"")):
        return ""
    with suppress(BadInput):  # Whoever reads the file will name the trouble.
        for _, record in islice(_values(source, Problems()), _SAMPLE):
            if not isinstance(record, dict):
                continue
            if format := _format(record):
                return format
            if "role" in record or "type" in record:  # Another transcript, which only quotes such a key.
                break
    return ""


def _format(record: JsonRecord) -> str:
    if otlp.recognises(record):
        return TRACES
    return next((format for format, reader in EXPORTS.items() if reader.recognises(record)), "")


def _read_conversation(reading: Reading, conversation: JsonRecord) -> None:
    reader = EXPORTS[reading.format]
    try:
        messages = reader.begin(reading, conversation)
    except (AttributeError, LookupError, TypeError):
        reading.skip("a conversation that lacks the fields of its kind")
        return
    for reading.line, message in enumerate(messages, 1):
        try:
            reader.read(reading, message)
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
            reading.skip("a message that lacks the fields of its kind")
    if not reading.events:
        reading.skip("a conversation that holds no messages")


def _records(source: TranscriptFile, problems: Problems) -> Iterator[tuple[int, JsonRecord]]:
    """Yield the objects with their lines, as far as the file can be read."""
    odd = 0
    line = 1
    try:
        for line, value in _values(source, problems):
            if isinstance(value, dict):
                yield line, value
            if not isinstance(value, dict) or not _format(value):
                odd += 1
            if odd > _MAX_ODD:
                raise BadInput(f"has more than {_MAX_ODD:,} pieces that cannot be read")
    except BadInput as error:
        problems.add(line, f"read no further: the file {error}")


def _values(source: TranscriptFile, problems: Problems) -> Iterator[tuple[int, Any]]:
    """Yield each object with its line. For one that cannot be read, report why and yield None."""
    for line, data in _pieces(source):
        try:
            check_values(data)
            value = source.value(data)
        except BadInput as error:
            problems.add(line, str(error))
            value = None
        yield line, value


def _pieces(source: TranscriptFile) -> Iterator[tuple[int, bytes]]:
    """Yield each object's JSON. Where there is one a line, a line that was cut off then costs no other."""
    first_lines = next(source.blocks(), b"").split(b"\n", 2)[:2]
    is_one_a_line = all(line.startswith(b'{"') and b"\r{" not in line for line in first_lines)
    if source.is_zip() or not is_one_a_line:
        return source.objects()
    return enumerate(source.lines(), 1)
