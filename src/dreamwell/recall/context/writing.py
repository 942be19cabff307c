"""What every part of a context needs: counting its tokens, and keeping other people's text on its line."""

import re
from collections.abc import Sequence

from dreamwell.search.fields import IndexedItem
from dreamwell.sessions.times import local_day
from dreamwell.text import encodable, squeeze

_ASCII_IN_A_TOKEN = 4
"""The usual rule for English. A Cyrillic letter counts as half a token, and a Chinese character as one."""
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CITATION = re.compile(r"\[(?=[^\[\]]{0,200}?(?:\.[A-Za-z]{2,8}| at [^ ]{1,200}):[0-9])")
_HEADING = re.compile(r"(?<!#)##++(?= )")
_MARKER = re.compile(r"<(?=[ /]*+dreamwell-memory)", re.IGNORECASE)


class Room:
    """The tokens that a context has left."""

    def __init__(self, tokens: int) -> None:
        self._whole = self._left = tokens * _ASCII_IN_A_TOKEN

    @property
    def left(self) -> float:
        """As a share of the whole."""
        return self._left / self._whole

    def share_of(self, *lines: str) -> float:
        return _cost(lines) / self._whole

    def take(self, *lines: str, keeping: float = 0, instead_of: Sequence[str] = ()) -> bool:
        """Take room for all these lines, if the share `keeping` is then left. Returns whether it was."""
        cost = _cost(lines) - _cost(instead_of)
        if self._left - cost < max(keeping, 0) * self._whole:
            return False
        self._left -= cost
        return True

    def give_back(self, *lines: str) -> None:
        self._left += _cost(lines)


def _cost(lines: Sequence[str]) -> int:
    """Return the room that lines take, in ASCII characters."""
    text = "".join(f"{line}\n" for line in lines)
    ascii_characters = len(text.encode("ascii", errors="ignore"))
    extra_bytes = len(text.encode(errors="replace")) - len(text)
    return ascii_characters + extra_bytes * _ASCII_IN_A_TOKEN // 2


def as_data(text: str) -> str:
    """Return a text on one line, with nothing that could pass for a heading, a citation or the marker."""
    text = squeeze(_CONTROL.sub(" ", encodable(text)))
    return _MARKER.sub("‹", _CITATION.sub("［", _HEADING.sub("#", text)))


def day_of(turn: IndexedItem) -> str | None:
    """Return the day on which a turn was said, by its speaker's clock."""
    return local_day(turn.time, turn.utc_offset)
