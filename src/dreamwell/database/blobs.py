"""Content, compressed and stored once under its SHA-256."""

import hashlib
from collections.abc import Iterable
from operator import itemgetter

import zstandard
from sqlalchemy import Connection, delete, exists, false, select

from dreamwell.database.connection import upsert
from dreamwell.database.schema import all_tables
from dreamwell.database.schema.stores import blobs
from dreamwell.errors import DreamwellError


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def put_blobs(connection: Connection, contents: Iterable[bytes]) -> list[str]:
    """Store the contents, and return their hashes in the same order."""
    rows = [{"hash": content_hash(data), "data": pack(data)} for data in contents]
    if rows:
        # An update that changes nothing still locks the row, which keeps `drop_unused_blobs` off it.
        statement = upsert(connection, blobs).on_conflict_do_update(
            index_elements=["hash"], set_={"data": blobs.c.data}, where=false()
        )
        connection.execute(statement, sorted(rows, key=itemgetter("hash")))
    return [str(row["hash"]) for row in rows]


def put_blob(connection: Connection, data: bytes) -> str:
    return put_blobs(connection, [data])[0]


def pack(data: bytes) -> bytes:
    """Compress content, with a checksum, so that damage is never read as other content."""
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(data)


def unpack(stored: bytes) -> bytes:
    """Return the content of a `blobs.data` value."""
    try:
        return zstandard.decompress(stored)
    except zstandard.ZstdError as error:
        raise DreamwellError(f"stored content is damaged ({error}); run `dreamwell doctor`") from error


def get_blob(connection: Connection, hash: str) -> bytes:
    """Return the content that has this hash. Raises `DreamwellError` if it is missing or damaged."""
    stored = connection.execute(select(blobs.c.data).where(blobs.c.hash == hash)).scalar()
    if stored is None:
        raise DreamwellError(f"stored content {hash[:12]} is missing; run `dreamwell doctor`")
    return unpack(stored)


def drop_unused_blobs(connection: Connection) -> None:
    """Delete the content that no row points at by a foreign key."""
    unused = []
    for table in all_tables().tables.values():
        for key in table.foreign_keys:
            if key.references(blobs):
                unused.append(~exists().where(key.parent == blobs.c.hash))
    found = connection.scalars(select(blobs.c.hash).where(*unused).with_for_update(skip_locked=True)).all()
    for start in range(0, len(found), 500):
        # Asked again, since a writer may have committed between the look and the lock.
        connection.execute(delete(blobs).where(blobs.c.hash.in_(found[start : start + 500]), *unused))
