"""Spans and their events, from OTLP's JSON or from what the Python SDK prints to the console."""

import base64
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dreamwell.sessions.readers.chat import fields_of
from dreamwell.sessions.reading import JsonRecord, Problems, blocks, label
from dreamwell.sessions.times import parse_time

SpanId = tuple[str, str]
"""The id of a span's trace, and its own."""

_READ = ("gen_ai.", "error.", "exception.", "event", "session.id")
_UNREAD = ("gen_ai.tool.definitions", "exception.stacktrace")


class SpanEvent(NamedTuple):
    """An event of a span, or a log record that names the span."""

    name: str
    time: float | None
    fields: JsonRecord
    """Its attributes, and those of its body."""


@dataclass
class Span:
    id: SpanId
    line: int
    parent: str = ""
    start: float | None = None
    end: float | None = None
    error: str | None = None
    """What its status says, if that is an error."""
    attributes: JsonRecord = field(default_factory=dict)
    events: list[SpanEvent] = field(default_factory=list)


def recognises(record: JsonRecord) -> bool:
    fields = fields_of(record)
    if "resourcespans" in fields or "resourcelogs" in fields:
        return True
    context = record.get("context")
    is_span = isinstance(context, dict) and "span_id" in context
    return "attributes" in record and (is_span or ("span_id" in record and "severity_number" in record))


def gather_spans(records: Iterable[tuple[int, JsonRecord]], problems: Problems) -> dict[SpanId, Span]:
    """Return the spans in these records, each once. Log records become events of the spans that they name."""
    spans: dict[SpanId, Span] = {}
    whole: set[SpanId] = set()
    for line, record in records:
        if not recognises(record):
            problems.add(line, "an object that holds no spans")
            continue
        try:
            for is_span, item in _items(record):
                id = _hex(item.get("traceid")), _hex(item.get("spanid"))
                span = spans.setdefault(id, Span(id, line))
                if not is_span:
                    span.events += _events([item])
                elif id not in whole:
                    whole.add(id)
                    _fill(span, item)
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
            problems.add(line, "a span that lacks the fields of its kind")
    return spans


def _items(record: JsonRecord) -> Iterator[tuple[bool, JsonRecord]]:
    """Yield each span or log record, with its keys in one spelling, after whether it is a span."""
    fields = fields_of(record)
    if "attributes" in fields:
        yield "context" in fields, fields | fields_of(fields.get("context") or {})
    for kind, key in (("spans", "spans"), ("logs", "logrecords")):
        for resource in blocks(fields.get(f"resource{kind}")):
            for scope in blocks(fields_of(resource).get(f"scope{kind}")):
                for item in blocks(fields_of(scope).get(key)):
                    yield kind == "spans", fields_of(item)


def _fill(span: Span, item: JsonRecord) -> None:
    span.parent = _hex(item.get("parentspanid") or item.get("parentid"))
    span.start = _time(item, "starttimeunixnano", "starttime")
    span.end = _time(item, "endtimeunixnano", "endtime")
    span.attributes = _attributes(item.get("attributes"))
    span.attributes = {key: value for key, value in span.attributes.items() if _is_read(key)}
    span.events += _events(map(fields_of, blocks(item.get("events"))))
    status = item.get("status") or {}
    if label(status.get("code", status.get("status_code"))) in ("2", "ERROR", "STATUS_CODE_ERROR"):
        span.error = str(status.get("message") or status.get("description") or "")


def _is_read(attribute: str) -> bool:
    return attribute.startswith(_READ) and attribute not in _UNREAD


def _events(items: Iterable[JsonRecord]) -> list[SpanEvent]:
    events = []
    for item in items:
        fields = _attributes(item.get("attributes"))
        name = label(item.get("eventname") or item.get("name") or fields.get("event.name"))
        if not name.startswith(("gen_ai.", "exception")):
            continue
        body = item.get("body") if isinstance(item.get("attributes"), dict) else _value(item.get("body"))
        time = _time(item, "timeunixnano", "timestamp", "observedtimeunixnano", "observedtimestamp")
        events.append(SpanEvent(name, time, fields | (body if isinstance(body, dict) else {"body": body})))
    return events


def _attributes(given: object) -> JsonRecord:
    """Return attributes as a dictionary. OTLP lists them, and the console does not."""
    if isinstance(given, dict):
        return given
    return {pair["key"]: _value(pair.get("value")) for pair in blocks(given)}


def _value(wrapped: Any) -> Any:
    """Return what OTLP has wrapped in an object that names its type."""
    if not isinstance(wrapped, dict) or len(wrapped) != 1:
        return wrapped or None
    [(kind, value)] = fields_of(wrapped).items()
    if kind == "arrayvalue":
        return [_value(item) for item in value.get("values", [])]
    if kind == "kvlistvalue":
        return _attributes(value.get("values"))
    if kind == "intvalue":
        return int(value)
    return value if kind.endswith("value") else wrapped


def _hex(id: object) -> str:
    """Return an id in hexadecimal, or nothing for none. Protobuf's own JSON writes it in base64."""
    text = label(id).removeprefix("0x")
    text = base64.b64decode(text).hex() if text.endswith("=") else text.lower()
    return text if text.strip("0") else ""


def _time(item: JsonRecord, *keys: str) -> float | None:
    """Return the first of these times that is set."""
    given = next((item[key] for key in keys if item.get(key) not in (None, "", 0, "0")), None)
    return None if given is None else parse_time(given)
