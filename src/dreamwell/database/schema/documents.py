from sqlalchemy import Column, String, Table

from dreamwell.database.schema import metadata

corpora = Table(
    "corpora",
    metadata,
    Column("name", String, primary_key=True),
    Column("folder", String, nullable=False, unique=True),
)
