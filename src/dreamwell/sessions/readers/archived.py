"""A session from another Dreamwell's archive, as `sync` sends it: read and redacted there, lines and all."""

from collections.abc import Iterable

import msgspec

from dreamwell.sessions.events import Event
from dreamwell.sessions.reading import JsonRecord, Reading, label

_HEAD = "dreamwell_session"
_LATEST = 4e9


def export(id: str, parent: str, events: Iterable[Event]) -> bytes:
    """Return a session in the form that `read` reads."""
    records = [{_HEAD: id, "parent": parent}, *({"event": event} for event in events)]
    return msgspec.json.Encoder().encode_lines(records)


def recognises(record: JsonRecord) -> bool:
    return _HEAD in record


def read(reading: Reading, record: JsonRecord) -> None:
    if _HEAD in record:
        if not reading.state.id:
            reading.state.id, reading.state.parent = label(record[_HEAD]), label(record["parent"])
        return
    event = msgspec.convert(record["event"], Event)
    if not (0 < event.line < 2**31 and 0 <= (event.time or 0) < _LATEST and abs(event.utc_offset) < 24 * 60):
        raise ValueError
    reading.events.append(msgspec.structs.replace(event, text=event.text.replace("\0", "")))
    reading.size += len(event.text) + 200
