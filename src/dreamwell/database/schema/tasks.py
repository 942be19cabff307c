from sqlalchemy import Boolean, Column, Double, ForeignKey, Integer, String, Table, Text

from dreamwell.database.schema import metadata
from dreamwell.database.schema.stores import store_column

jobs = Table(
    "task_jobs",
    metadata,
    Column("id", String, primary_key=True),
    store_column(),
    # Dollars. Null follows the settings.
    Column("budget", Double),
)

calls = Table(
    "task_calls",
    metadata,
    Column("id", String, primary_key=True),
    Column("job", ForeignKey("task_jobs.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("key", String, nullable=False, index=True),
    Column("model", String, nullable=False),
    # `sent` (no reply yet, or ever), `owed` (by an agent), `answered` or `bad`.
    Column("state", String, nullable=False),
    Column("reason", Text),
    Column("plain", Boolean, nullable=False, default=False),
    # An estimate until the reply says better.
    Column("input_tokens", Integer, nullable=False),
    Column("output_tokens", Integer, nullable=False),
    Column("cache_read_tokens", Integer, nullable=False),
    Column("cache_write_tokens", Integer, nullable=False),
    Column("cost_usd", Double),
    # What the call could take beyond that estimate: dollars, or tokens where it has no cost.
    Column("held", Double, nullable=False),
    Column("started", Double, nullable=False),
)

queue = Table(
    "task_queue",
    metadata,
    Column("call", ForeignKey("task_calls.id", ondelete="CASCADE"), primary_key=True),
    Column("prompt", Text, nullable=False),
    Column("schema", Text, nullable=False),
    Column("handed_out", Double, nullable=False),
)

# When each model with a rate limit may next be called.
paces = Table(
    "task_paces", metadata, Column("model", String, primary_key=True), Column("next", Double, nullable=False)
)

answers = Table(
    "task_answers",
    metadata,
    store_column(primary_key=True),
    Column("key", String, primary_key=True),
    Column("answer", Text, nullable=False),
)
