"""Refusing JSON that is small as text and huge once it is decoded, such as a list of empty objects.

Decoding takes some 70 bytes for each value, and no other thread runs meanwhile.
"""

from dreamwell.errors import BadInput

MAX_VALUES = 1_000_000

_PIECE = 1 << 16
_PUNCTUATION_AS_SPACES = bytes.maketrans(b"{}[],:", b"      ")


def check_values(data: bytes) -> None:
    """Raise `BadInput` if JSON holds more than `MAX_VALUES` objects, lists, strings and other values.

    It decodes nothing, and works in small pieces, between which other threads get their turn.
    """
    if len(data) <= MAX_VALUES:
        return
    values, is_in_string, escape = 0, False, b""
    for start in range(0, len(data), _PIECE):
        piece = (escape + data[start : start + _PIECE]).replace(b"\\\\", b"").replace(b'\\"', b"")
        escape = b"\\" if piece.endswith(b"\\") else b""
        parts = piece.split(b'"')
        between_strings = parts[1::2] if is_in_string else parts[::2]
        values += _count(b" 0 ".join(between_strings))
        if len(parts) % 2 == 0:
            is_in_string = not is_in_string
        if values > MAX_VALUES:
            raise BadInput(f"is over the limit of {MAX_VALUES:,} JSON values in one line or document")


def _count(outline: bytes) -> int:
    """Count the values in JSON whose strings have been replaced by numbers. A key is no value."""
    words = len(outline.translate(_PUNCTUATION_AS_SPACES).split())
    return outline.count(b"{") + outline.count(b"[") + max(0, words - outline.count(b":"))
