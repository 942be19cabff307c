from sqlalchemy import Boolean, Column, Double, Integer, String, Table

from dreamwell.database.schema import metadata
from dreamwell.database.schema.stores import store_column

# What the last dream made of each claim. Hashes and counts only, so there is nothing in it to erase.
scores = Table(
    "scores",
    metadata,
    store_column(primary_key=True),
    Column("claim", String, primary_key=True),
    Column("worked", Integer, nullable=False),
    Column("failed", Integer, nullable=False),
    Column("ignored", Integer, nullable=False),
    Column("unused", Integer, nullable=False),
    Column("reads", Integer, nullable=False),
    Column("checked", Double),
    Column("due", Boolean, nullable=False),
    # A hash of the files that the claim depends on, as they were when it was last checked.
    Column("basis", String, nullable=False),
)
