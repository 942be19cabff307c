"""What each session yielded to the last dream, kept so that the next one does only the work that is new.

It is one file among those that every erasure removes, and may be deleted at any time. A result is found by
a hash of the code and of all that it was made from, so nothing that is kept can be out of date.
"""

import hashlib
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import zstandard
from sqlalchemy import select

from dreamwell.atomic import replace_file
from dreamwell.database.connection import Database
from dreamwell.database.schema.stores import stores
from dreamwell.home import prepared_folder

YIELDS_FILE = "sessions.kept"
_CHECKSUM = 4
_encode = msgspec.msgpack.Encoder().encode
_T = TypeVar("_T")


class Yields:
    """Results that each depend on one session. With no `earlier` ones, not even none, nothing is kept."""

    def __init__(self, earlier: dict[bytes, bytes] | None = None) -> None:
        self._earlier = earlier
        self.used: dict[bytes, bytes] = {}
        """All that this dream asked for, which is all that the next one finds."""
        if earlier is not None:
            self._code = _code_hash()
            self._pack = zstandard.ZstdCompressor(level=1).compress
            self._unpack = zstandard.ZstdDecompressor().decompress

    def of(self, given: tuple[object, ...], shape: type[_T], make: Callable[[], _T]) -> _T:
        """Return what `make` returns. `given` names the work, and holds all that its result depends on."""
        if self._earlier is None:
            return make()
        try:
            key = hashlib.sha256(self._code + _encode(given)).digest()
        except UnicodeEncodeError:
            return make()
        if packed := self._earlier.get(key):
            self.used[key] = packed
            found: _T = _decoder(shape).decode(self._unpack(packed))
            return found
        made = make()
        with suppress(UnicodeEncodeError):
            # The copy gives back the room that the compressor had set aside.
            self.used[key] = bytes(memoryview(self._pack(_encode(made))))
        return made


@contextmanager
def kept_yields(database: Database, store_id: str) -> Iterator[Yields]:
    """Give what the store's last dream kept, and keep in its place what the block asks for.

    A database that several hosts share keeps nothing, since an erasure cannot reach another host's disk.
    """
    with database.read() as connection:
        is_local = connection.dialect.name == "sqlite"
    if not is_local:
        yield Yields()
        return
    file = Path(prepared_folder(str(database.home), store_id), YIELDS_FILE)
    erasures, earlier = _erasures(database, store_id), read_yields(file) or {}
    yields = Yields(earlier)
    yield yields
    if yields.used.keys() == earlier.keys() or _erasures(database, store_id) != erasures:
        return
    data = _encode(yields.used)
    with suppress(OSError):
        file.parent.parent.mkdir(0o700, exist_ok=True)
        file.parent.mkdir(0o700, exist_ok=True)
        replace_file(file, _checksum(data) + data, sync=False)
    # An erasure counts itself and then removes the file. One that came in between has missed this one.
    if _erasures(database, store_id) != erasures:
        file.unlink(missing_ok=True)


def read_yields(file: Path) -> dict[bytes, bytes] | None:
    """Return what a file keeps, or None if it is missing or damaged."""
    try:
        data = memoryview(file.read_bytes())
        if data[:_CHECKSUM] != _checksum(data[_CHECKSUM:]):
            return None
        return msgspec.msgpack.decode(data[_CHECKSUM:], type=dict[bytes, bytes])
    except (OSError, msgspec.DecodeError):
        return None


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM)


def _erasures(database: Database, store_id: str) -> int | None:
    """Return the store's count of erasures, or None if it has been deleted."""
    with database.read() as connection:
        return connection.scalar(select(stores.c.erasures).filter_by(id=store_id))


@cache
def _decoder(shape: Any) -> "msgspec.msgpack.Decoder[Any]":
    return msgspec.msgpack.Decoder(shape)


@cache
def _code_hash() -> bytes:
    """Return a hash of our source and Python's version. Our own number does not change with every edit."""
    found = hashlib.sha256(sys.version.encode())
    for file in sorted(map(str, Path(__file__).parents[1].rglob("*.py"))):
        found.update(Path(file).read_bytes())
    return found.digest()
