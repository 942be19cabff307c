from sqlalchemy import Column, Double, ForeignKey, Integer, LargeBinary, String, Table

from dreamwell.database.schema import metadata
from dreamwell.database.schema.stores import store_column

dreams = Table(
    "dreams",
    metadata,
    Column("id", String, primary_key=True),
    store_column(),
    Column("status", String, nullable=False),
    Column("created", Double, nullable=False),
    Column("changes", Integer, nullable=False),
    # A hash of all that the result depends on.
    Column("fingerprint", String, nullable=False),
    Column("report", String, ForeignKey("blobs.hash"), nullable=False, index=True),
)

decisions = Table(
    "decisions",
    metadata,
    Column("dream", String, ForeignKey("dreams.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    store_column(),
    Column("decision", String, nullable=False),
    Column("decided", Double, nullable=False),
    # The change as JSON, with the person's own edits.
    Column("change", LargeBinary, nullable=False),
)

# How many of each session's events a model has read.
bookmarks = Table(
    "bookmarks",
    metadata,
    store_column(primary_key=True),
    Column("focus", String, primary_key=True),
    Column("session", String, primary_key=True),
    Column("events", Integer, nullable=False),
)

# Leads that are not to be shown again, each by a hash of its words.
dismissals = Table(
    "dismissals",
    metadata,
    store_column(primary_key=True),
    Column("lead", String, primary_key=True),
)
