"""What each session yielded to the last dream, kept so that the next one does only the work that is new.

It is one file among those that every erasure removes, and may be deleted at any time. A result is found by
a hash of the code and of all that it was made from, so nothing that is kept can be out of date.
"""

import hashlib
import os
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import GenericAlias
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
_KEY = 16
_encode = msgspec.msgpack.Encoder().encode
_T = TypeVar("_T")


class Yields:
    """Results that each depend on one session. If `earlier` is None, nothing is kept."""

    def __init__(self, earlier: dict[bytes, bytes] | None = None) -> None:
        self._earlier = earlier
        self.used: dict[bytes, bytes] = {}
        """All that this dream asked for, which is all that the next one finds."""

    def of(self, given: tuple[object, ...], shape: type[_T], make: Callable[[], _T]) -> _T:
        """Return what `make` returns. `given` names the work, and holds all that its result depends on."""
        key = self._key(given)
        found: _T | None = self._load(key, shape)
        if found is None:
            found = make()
            self._keep(key, found)
        return found

    def of_all(
        self, given: tuple[object, ...], shape: type[_T], stamps: Sequence[bytes], make: Callable[[int], _T]
    ) -> list[_T]:
        """Return `make(number)` for each stamp. Small results are far quicker to keep together."""
        key = self._key(given)
        earlier = self._load(key, GenericAlias(dict, (bytes, shape))) or {}
        found = [earlier[stamp] if stamp in earlier else make(number) for number, stamp in enumerate(stamps)]
        self._keep(key, dict(zip(stamps, found, strict=True)))
        return found

    def _key(self, given: tuple[object, ...]) -> bytes:
        """Return the key of a result, or nothing if it cannot be kept."""
        if self._earlier is not None:
            with suppress(UnicodeEncodeError):
                return hashlib.sha256(_code_hash() + _encode(given)).digest()[:_KEY]
        return b""

    def _load(self, key: bytes, shape: Any) -> Any:
        packed = self.used.get(key) or (self._earlier or {}).get(key)
        if not packed:
            return None
        self.used[key] = packed
        return _decoder(shape).decode(zstandard.decompress(packed))

    def _keep(self, key: bytes, result: object) -> None:
        if key:
            with suppress(UnicodeEncodeError):
                # The copy gives back the room that the compressor had set aside.
                self.used[key] = bytes(memoryview(zstandard.compress(_encode(result), 1)))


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
    file = yields_file(database, store_id)
    erasures, earlier = _erasures(database, store_id), read_yields(file) or {}
    yields = Yields(earlier)
    yield yields
    if yields.used == earlier or _erasures(database, store_id) != erasures:
        return
    data = _encode(yields.used)
    with suppress(OSError):
        file.parent.parent.mkdir(0o700, exist_ok=True)
        file.parent.mkdir(0o700, exist_ok=True)
        replace_file(file, _checksum(data) + data, sync=False)
    # An erasure counts itself and then removes the file. One that came in between has missed this one.
    if _erasures(database, store_id) != erasures:
        file.unlink(missing_ok=True)


def yields_file(database: Database, store_id: str) -> Path:
    return Path(prepared_folder(str(database.home), store_id), YIELDS_FILE)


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
        erasures: int | None = connection.scalar(select(stores.c.erasures).filter_by(id=store_id))
    return erasures


@cache
def _decoder(shape: Any) -> "msgspec.msgpack.Decoder[Any]":
    return msgspec.msgpack.Decoder(shape)


@cache
def _code_hash() -> bytes:
    """Return a hash of our source and Python's version. Our own number does not change with every edit."""
    found = hashlib.sha256(sys.version.encode())
    for folder, _, names in sorted(os.walk(Path(__file__).parents[1])):
        for name in sorted(name for name in names if name.endswith(".py")):
            found.update(Path(folder, name).read_bytes())
    return found.digest()
