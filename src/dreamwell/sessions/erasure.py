"""Recognising an erased text in later imports, without keeping the text.

What is kept is its length, its hash, and a sketch of one bit from each of its first bytes. The sketch
finds the few places worth hashing at the speed of `bytes.find`.
"""

import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec

from dreamwell.sessions.events import Event
from dreamwell.spans import find_copies, readings, splice

ERASED = "[erased]"

_FREE_TEXT = ("text", "target", "directory", "branch")
_SKETCH = 20
_BITS = bytes(byte.bit_count() & 1 for byte in range(256))


class Erased(NamedTuple):
    store: str
    """The store that it was erased from, whose id salts the hash."""
    hash: str
    size: int
    sketch: bytes


def fingerprint(store_id: str, text: str) -> Erased:
    """Return what is kept of an erased text to recognise it by."""
    data = text.encode(errors="replace")
    return Erased(
        store=store_id, hash=_hash(store_id, data), size=len(data), sketch=data[:_SKETCH].translate(_BITS)
    )


def erase_known(known: Sequence[Erased], text: str) -> str:
    """Return `text` without any plain or escaped copy of the texts that have these fingerprints."""
    found = set()
    for reading in readings(text):
        data = reading.encode()
        bits = data.translate(_BITS)
        for erased in known:
            if original := _recognise(erased, data, bits):
                found.add(original)
    return erase(text, *found)


def _recognise(erased: Erased, data: bytes, bits: bytes) -> str | None:
    """Return the erased text, if `data` holds it."""
    previous = None
    start = bits.find(erased.sketch)
    while 0 <= start <= len(data) - erased.size:
        candidate = data[start : start + erased.size]
        if candidate != previous and _hash(erased.store, candidate) == erased.hash:
            return candidate.decode()
        previous = candidate
        start = bits.find(erased.sketch, start + 1)
    return None


def erase(text: str, *unwanted: str) -> str:
    """Return `text` with a marker for each plain or escaped copy of the `unwanted` texts."""
    if not unwanted:
        return text
    return splice(text, find_copies(text, unwanted, ERASED))


def free_texts(event: Event) -> list[str]:
    """Return the values of the fields that `rewrite` changes."""
    return [value for name in _FREE_TEXT if (value := getattr(event, name))]


def rewrite(event: Event, change: Callable[[str], str]) -> Event:
    """Return the event with `change` applied to every field that holds free text."""
    fields = {name: change(value) for name in _FREE_TEXT if (value := getattr(event, name))}
    return msgspec.structs.replace(event, **fields)


def _hash(store_id: str, data: bytes) -> str:
    return hashlib.sha256(store_id.encode() + data).hexdigest()
