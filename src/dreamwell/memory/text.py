"""A note as a program reads it."""

from typing import Self


class Text(str):
    """A note's text, which knows the `hash` of the version that it came from."""

    hash: str
    """Empty for a note that was read as it held at a date, which is no version."""

    def __new__(cls, text: str, hash: str = "") -> Self:
        self = super().__new__(cls, text)
        self.hash = hash
        return self
