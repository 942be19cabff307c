"""Cutting JSON into its objects without decoding it, so that a huge list is read one object at a time."""

import re
from collections.abc import Iterable, Iterator

from dreamwell.errors import BadInput

_BETWEEN = re.compile(rb"(?:[\s,\[\]\x00\x1a]++|\xef\xbb\xbf)*+")
_TO_BRACE = re.compile(rb'(?:[^"{}]++|"(?:[^"\\]++|\\.)*+")*+([{}])', re.DOTALL)


def split_objects(blocks: Iterable[bytes], *, limit: int) -> Iterator[tuple[int, bytes]]:
    """Yield each object of a list, or of several in a row, with the line on which it starts.

    A line between objects that begins otherwise, such as what a program printed, is yielded as it is.
    Raises `BadInput` for an object that is cut off, or longer than `limit` bytes.
    """
    buffer = _Buffer(iter(blocks), limit)
    while buffer.skip_to_value():
        line = buffer.line
        yield line, buffer.take_object() if buffer.at_object() else buffer.take_line()


class _Buffer:
    """The bytes that have been read and not yet taken."""

    def __init__(self, blocks: Iterator[bytes], limit: int) -> None:
        self.line = 1
        self._blocks, self._limit = blocks, limit
        self._data, self._start = b"", 0

    def skip_to_value(self) -> bool:
        """Pass over white space, commas and the brackets of lists. Returns whether anything follows."""
        while True:
            between = _BETWEEN.match(self._data, self._start)
            self._take(between.end() - self._start if between else 0)
            if self._start < len(self._data):
                return True
            if not self._read_more():
                return False

    def at_object(self) -> bool:
        return self._data.startswith(b"{", self._start)

    def take_object(self) -> bytes:
        size = depth = 0
        while True:
            while brace := _TO_BRACE.match(self._data, self._start + size):
                size = brace.end() - self._start
                depth += 1 if brace[1] == b"{" else -1
                if not depth:
                    return self._take(size)
            if not self._read_more():
                raise BadInput(f"has JSON that is cut off or damaged, from line {self.line} on")

    def take_line(self) -> bytes:
        while (end := self._data.find(b"\n", self._start)) < 0:
            if not self._read_more():
                return self._take(len(self._data) - self._start)
        return self._take(end - self._start)

    def _take(self, size: int) -> bytes:
        taken = self._data[self._start : self._start + size]
        self._start += size
        self.line += taken.count(b"\n")
        return taken

    def _read_more(self) -> bool:
        """Read as much again as is waiting, so that a long string is scanned only a few times."""
        waiting = self._data[self._start :]
        if len(waiting) > self._limit:
            raise BadInput(f"has an object longer than the limit of {self._limit // 10**6} MB")
        more = bytearray()
        for block in self._blocks:
            more += block
            if len(more) >= min(len(waiting), self._limit - len(waiting)):
                break
        self._data, self._start = waiting + more, 0
        return bool(more)
