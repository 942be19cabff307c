from sqlalchemy import Boolean, Column, Double, ForeignKey, Integer, String, Table

from dreamwell.database.schema import metadata
from dreamwell.database.schema.stores import store_column

# Which stores are wikis, and of which folder. All else that a wiki knows is in its pages.
wikis = Table("wikis", metadata, store_column(primary_key=True), Column("sources", String, nullable=False))

# The dreams that are builds, with what it takes to resume them.
wiki_builds = Table(
    "wiki_builds",
    metadata,
    Column("dream", String, ForeignKey("dreams.id", ondelete="CASCADE"), primary_key=True),
    store_column(),
    Column("sources", String, nullable=False),
    Column("keeps_focus", Boolean, nullable=False),
    Column("share", Double),
    Column("rounds", Integer, nullable=False),
    Column("questions", String),
    Column("review", Boolean, nullable=False),
)
