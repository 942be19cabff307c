from sqlalchemy import Boolean, Column, Double, ForeignKey, Integer, LargeBinary, String, Table

from dreamwell.database.schema import metadata

OUTLIVES_ERASURE = {"outlives_erasure": True}
"""The `info` of a table whose rows stay when `forget` empties their store."""
TRANSIENT = {"transient": True}
"""The `info` of a table whose rows may quote anything, and go with any erasure from their store."""
FREE_TEXT = {"free_text": True}
"""The `info` of a column that `forget` rewrites."""


def store_column(*, primary_key: bool = False) -> Column[str]:
    """The column by which a row belongs to a store, and goes when the store does."""
    key = ForeignKey("stores.id", ondelete="CASCADE")
    return Column("store", String, key, nullable=False, primary_key=primary_key, index=not primary_key)


stores = Table(
    "stores",
    metadata,
    Column("id", String, primary_key=True),
    Column("name", String, nullable=False),
    Column("folder", String, unique=True),
    Column("root", String),
    Column("untrusted", Boolean, nullable=False),
    Column("created", Double, nullable=False),
    # Rises with each erasure, which tells every derived copy to start again.
    Column("erasures", Integer, nullable=False, default=0),
)

store_keys = Table(
    "store_keys", metadata, Column("key", String, primary_key=True), store_column(), info=OUTLIVES_ERASURE
)

blobs = Table(
    "blobs",
    metadata,
    Column("hash", String, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)
