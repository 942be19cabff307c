from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    String,
    Table,
)

from dreamwell.database.schema import metadata
from dreamwell.database.schema.stores import OUTLIVES_ERASURE, store_column

sessions = Table(
    "sessions",
    metadata,
    store_column(primary_key=True),
    Column("id", String, primary_key=True),
    Column("format", String, nullable=False),
    # A hash of how it begins, which its forks and copies share.
    Column("opening", String, nullable=False),
    # The session that it was forked from or started by, which may not be in the archive.
    Column("parent", String, nullable=False),
    # Set where whoever sent it vouches for all of theirs as one.
    Column("family", String, nullable=False),
    Column("started", Double),
    Column("ended", Double),
    Column("events", Integer, nullable=False),
    Column("revision", String, nullable=False),
    Column("imported", Double, nullable=False),
    # A deleted session keeps its row, without events, so that no import brings it back.
    Column("deleted", Boolean, nullable=False),
    info=OUTLIVES_ERASURE,
)

session_chunks = Table(
    "session_chunks",
    metadata,
    store_column(primary_key=True),
    Column("session", String, primary_key=True),
    # How many of the session's events come before these.
    Column("start", Integer, primary_key=True),
    Column("hash", String, ForeignKey("blobs.hash"), nullable=False, index=True),
)

session_sources = Table(
    "session_sources",
    metadata,
    Column("path", String, primary_key=True),
    store_column(primary_key=True),
    # Whether the store was chosen by the transcript's directory.
    Column("routed", Boolean, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("stamp", String, nullable=False),
    # Where reading stopped, and what the reader knew there. It holds no text of any event.
    Column("bookmark", LargeBinary, nullable=False),
)

erased_texts = Table(
    "erased_texts",
    metadata,
    store_column(primary_key=True),
    Column("hash", String, primary_key=True),
    Column("size", Integer, nullable=False),
    Column("sketch", LargeBinary, nullable=False),
    info=OUTLIVES_ERASURE,
)
