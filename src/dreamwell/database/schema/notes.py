from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    String,
    Table,
    UniqueConstraint,
)

from dreamwell.database.schema import metadata
from dreamwell.database.schema.stores import store_column

_NUMBER = BigInteger().with_variant(Integer(), "sqlite")
# Byte order, as on SQLite, so that the paths under a prefix are one range of the index.
_PATH = String().with_variant(String(collation="C"), "postgresql")

note_versions = Table(
    "note_versions",
    metadata,
    Column("number", _NUMBER, primary_key=True),
    Column("id", String, nullable=False, unique=True),
    store_column(),
    Column("note", String, nullable=False),
    Column("path", _PATH, nullable=False),
    Column("hash", String, ForeignKey("blobs.hash"), index=True),
    Column("size", Integer, nullable=False),
    Column("operation", String, nullable=False),
    Column("author", String, nullable=False),
    Column("created", Double, nullable=False),
    Column("conflict", Boolean, nullable=False),
    Column("redacted", Double),
    Column("redacted_by", String),
    Column("request_id", String),
    UniqueConstraint("store", "request_id"),
    Index(None, "store", "path"),
    Index(None, "store", "number"),
    Index(None, "note", "number"),
    sqlite_autoincrement=True,
)

# The current version of each note that exists.
note_heads = Table(
    "note_heads",
    metadata,
    store_column(primary_key=True),
    Column("path", _PATH, primary_key=True),
    Column(
        "version", _NUMBER, ForeignKey("note_versions.number", ondelete="CASCADE"), nullable=False, index=True
    ),
)

# A write to a file: pending until its outcome is recorded, then kept as long as the file that it displaced.
staged_writes = Table(
    "staged_writes",
    metadata,
    Column("stem", String, primary_key=True),
    store_column(),
    Column("note", String, nullable=False),
    Column("path", String, nullable=False),
    Column("file", String, nullable=False),
    Column("old_path", String, nullable=False),
    Column("old_file", String, nullable=False),
    Column("hash", String, ForeignKey("blobs.hash")),
    Column("base", String),
    Column("author", String, nullable=False),
    Column("request_id", String),
    Column("pending", Boolean, nullable=False),
    Column("expires", Double, nullable=False),
)
