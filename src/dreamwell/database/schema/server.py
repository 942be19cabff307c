from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    String,
    Table,
    Text,
    UniqueConstraint,
)

from dreamwell.database.schema import metadata
from dreamwell.database.schema.stores import FREE_TEXT, OUTLIVES_ERASURE, TRANSIENT, store_column

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", String, primary_key=True),
    Column("name", String, nullable=False, index=True),
    Column("hash", String, nullable=False, unique=True),
    Column("admin", Boolean, nullable=False),
    Column("relay", Boolean, nullable=False),
    Column("created", Double, nullable=False),
    Column("expires", Double),
    Column("revoked", Double),
)

grants = Table(
    "grants",
    metadata,
    Column("key", ForeignKey("api_keys.id"), primary_key=True),
    store_column(primary_key=True),
    Column("right", String, primary_key=True),
    Index(None, "store"),
    info=OUTLIVES_ERASURE,
)

# One row, whose count rises whenever a key loses anything.
key_changes = Table(
    "key_changes", metadata, Column("id", Integer, primary_key=True), Column("count", Integer, nullable=False)
)

# What a server knows of a store besides its name. A store without a row has the defaults.
store_details = Table(
    "store_details",
    metadata,
    store_column(primary_key=True),
    Column("description", Text, info=FREE_TEXT),
    Column("metadata", JSON),
    Column("updated", Double),
    Column("archived", Double),
    Column("accept", String),
    Column("budget_usd", Double),
    Column("retention_days", Double),
    # The ids of the stores that dreams copied it from, first to last, each followed by a space.
    Column("ancestors", Text),
    # When it was last looked at for new sessions, and how many sessions and events it had.
    Column("checked", Double),
    Column("dreamt", String),
    # When an erasure began that has not ended yet.
    Column("erasing", Double),
    info=OUTLIVES_ERASURE,
)

# The sessions that came in one upload, in each store that holds them.
transcripts = Table(
    "transcripts",
    metadata,
    Column("id", String, primary_key=True),
    store_column(primary_key=True),
    Column("session", String, primary_key=True),
    Index(None, "store", "session"),
)

# A dream as a server's client sees it. It stays when its store is deleted.
dream_jobs = Table(
    "dream_jobs",
    metadata,
    Column("id", String, primary_key=True),
    Column("store", String, nullable=False, index=True),
    # Null where the server itself started it.
    Column("key", String),
    Column("session_ids", JSON, nullable=False),
    Column("model", String, nullable=False),
    Column("backend", String),
    Column("instructions", Text, info=FREE_TEXT),
    Column("in_place", Boolean, nullable=False),
    Column("status", String, nullable=False),
    Column("created", Double, nullable=False, index=True),
    # It holds its store's turn until a process has seen it through, which is later than a cancel.
    Column("busy", Boolean, nullable=False, index=True),
    Column("attempt", Integer, nullable=False),
    # The store's count of erasures when it read its inputs.
    Column("erasures", Integer),
    Column("output", String),
    Column("error_type", String),
    Column("error", Text, info=FREE_TEXT),
    Column("ended", Double),
    Column("archived", Double),
    info=OUTLIVES_ERASURE,
)

# The queues carry only these rows' ids, so that `forget` has no other place to look.
fleet_tasks = Table(
    "fleet_tasks",
    metadata,
    Column("id", String, primary_key=True),
    store_column(),
    Column("job", String, nullable=False),
    Column("key", String, nullable=False),
    Column("request", LargeBinary, nullable=False),
    Column("outcome", LargeBinary),
    UniqueConstraint("job", "key"),
    info=TRANSIENT,
)

fleet_workers = Table(
    "fleet_workers", metadata, Column("id", String, primary_key=True), Column("seen", Double, nullable=False)
)

# It holds ids, and never a path or a text.
audit_log = Table(
    "audit_log",
    metadata,
    Column("number", BigInteger().with_variant(Integer(), "sqlite"), primary_key=True),
    Column("time", Double, nullable=False, index=True),
    Column("key", String),
    Column("action", String, nullable=False),
    Column("store", String),
    Column("target", String),
    Column("status", Integer, nullable=False),
    Index(None, "store", "number"),
    info=OUTLIVES_ERASURE,
)

# On a machine that syncs: the server's store that a local one follows.
remotes = Table(
    "remotes",
    metadata,
    store_column(primary_key=True),
    Column("url", String, nullable=False),
    Column("remote", String, nullable=False),
    # The store whose sessions go up too, since a folder need not be its project's own.
    Column("project", String),
    # The remote store's count of erasures that this copy has caught up with.
    Column("erasures", Integer, nullable=False),
)

# Each note as the server had it at the last sync, against which edits on both sides are merged.
synced_notes = Table(
    "synced_notes",
    metadata,
    store_column(primary_key=True),
    Column("path", String, primary_key=True),
    Column("hash", String, nullable=False),
    Column("text", Text, info=FREE_TEXT),
)

synced_sessions = Table(
    "synced_sessions", metadata, store_column(primary_key=True), Column("revision", String, primary_key=True)
)
