"""Recognising an erased text in later imports, without keeping the text.

What is kept is its length, its hash, and a sketch of one bit from each of its first bytes. The sketch
finds the few places worth hashing at the speed of `bytes.find`.
"""

import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec

from dreamwell.sessions.events import Event

ERASED = "[erased]"

_SKETCH = 20
_BITS = bytes(byte.bit_count() & 1 for byte in range(256))


class Erased(NamedTuple):
    hash: str
    size: int
    sketch: bytes


def fingerprint(store_id: str, text: str) -> Erased:
    data = text.encode(errors="replace")
    return Erased(_hash(store_id, data), len(data), data[:_SKETCH].translate(_BITS))


def erase_known(store_id: str, known: Sequence[Erased], text: str) -> str:
    data = text.encode()
    bits = data.translate(_BITS)
    for hash, size, sketch in sorted(known, key=lambda erased: -erased.size):
        start, last = -1, None
        while 0 <= (start := bits.find(sketch, start + 1)) <= len(data) - size:
            candidate = data[start : start + size]
            if candidate != last and _hash(store_id, candidate) == hash:
                text = erase(text, candidate.decode())
                break
            last = candidate
    return text


def erase(text: str, unwanted: str) -> str:
    # A part of the marker is not erased from markers again.
    parts = text.split(ERASED) if unwanted in ERASED else [text]
    return ERASED.join(part.replace(unwanted, ERASED) for part in parts)


def rewrite(event: Event, change: Callable[[str], str]) -> Event:
    """The event with `change` applied to every field that holds free text."""
    fields = {
        name: change(value)
        for name in ("text", "target", "directory", "branch")
        if (value := getattr(event, name))
    }
    return msgspec.structs.replace(event, **fields)


def _hash(store_id: str, data: bytes) -> str:
    return hashlib.sha256(store_id.encode() + data).hexdigest()
