"""Content, compressed and stored once under its SHA-256."""

import hashlib
from collections.abc import Iterable

import zstandard
from sqlalchemy import Connection, delete, select

from dreamwell.database.connection import upsert
from dreamwell.database.schema import all_tables
from dreamwell.database.schema.stores import blobs
from dreamwell.errors import DreamwellError


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def put_blobs(connection: Connection, contents: Iterable[bytes]) -> list[str]:
    rows = [{"hash": content_hash(data), "data": zstandard.compress(data, 1)} for data in contents]
    if rows:
        connection.execute(upsert(connection, blobs).on_conflict_do_nothing(), rows)
    return [str(row["hash"]) for row in rows]


def put_blob(connection: Connection, data: bytes) -> str:
    return put_blobs(connection, [data])[0]


def unpack(stored: bytes) -> bytes:
    """The content of a `blobs.data` value."""
    try:
        return zstandard.decompress(stored)
    except zstandard.ZstdError as error:
        raise DreamwellError(f"stored content is damaged: {error}") from error


def get_blob(connection: Connection, hash: str) -> bytes:
    stored = connection.execute(select(blobs.c.data).where(blobs.c.hash == hash)).scalar()
    if stored is None:
        raise DreamwellError(f"stored content {hash[:12]} is missing")
    return unpack(stored)


def drop_unused_blobs(connection: Connection) -> None:
    """Delete the content that no row points at by a foreign key."""
    statement = delete(blobs)
    for table in all_tables().tables.values():
        for key in table.foreign_keys:
            if key.references(blobs):
                statement = statement.where(
                    blobs.c.hash.not_in(select(key.parent).where(key.parent.is_not(None)))
                )
    connection.execute(statement)
