"""The first format."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "api_keys",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("hash", sa.String(), nullable=False),
        sa.Column("admin", sa.Boolean(), nullable=False),
        sa.Column("relay", sa.Boolean(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("expires", sa.Double(), nullable=True),
        sa.Column("revoked", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_api_keys")),
        sa.UniqueConstraint("hash", name=op.f("uq_api_keys_hash")),
    )
    op.create_index(op.f("ix_api_keys_name"), "api_keys", ["name"], unique=False)
    op.create_table(
        "audit_log",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("key", sa.String(), nullable=True),
        sa.Column("action", sa.String(), nullable=False),
        sa.Column("store", sa.String(), nullable=True),
        sa.Column("target", sa.String(), nullable=True),
        sa.Column("status", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_audit_log")),
        info={"outlives_erasure": True},
    )
    op.create_index(op.f("ix_audit_log_store_number"), "audit_log", ["store", "number"], unique=False)
    op.create_index(op.f("ix_audit_log_time"), "audit_log", ["time"], unique=False)
    op.create_table(
        "blobs",
        sa.Column("hash", sa.String(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("hash", name=op.f("pk_blobs")),
    )
    op.create_table(
        "corpora",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("folder", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_corpora")),
        sa.UniqueConstraint("folder", name=op.f("uq_corpora_folder")),
    )
    op.create_table(
        "dream_jobs",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=True),
        sa.Column("session_ids", sa.JSON(), nullable=False),
        sa.Column("model", sa.String(), nullable=False),
        sa.Column("backend", sa.String(), nullable=True),
        sa.Column("instructions", sa.Text(), nullable=True),
        sa.Column("in_place", sa.Boolean(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("busy", sa.Boolean(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("erasures", sa.Integer(), nullable=True),
        sa.Column("output", sa.String(), nullable=True),
        sa.Column("error_type", sa.String(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("ended", sa.Double(), nullable=True),
        sa.Column("archived", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_dream_jobs")),
        info={"outlives_erasure": True},
    )
    op.create_index(op.f("ix_dream_jobs_busy"), "dream_jobs", ["busy"], unique=False)
    op.create_index(op.f("ix_dream_jobs_created"), "dream_jobs", ["created"], unique=False)
    op.create_index(op.f("ix_dream_jobs_store"), "dream_jobs", ["store"], unique=False)
    op.create_table(
        "fleet_workers",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("seen", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_fleet_workers")),
    )
    op.create_table(
        "key_changes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_key_changes")),
    )
    op.create_table(
        "stores",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("folder", sa.String(), nullable=True),
        sa.Column("root", sa.String(), nullable=True),
        sa.Column("untrusted", sa.Boolean(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("erasures", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_stores")),
        sa.UniqueConstraint("folder", name=op.f("uq_stores_folder")),
    )
    op.create_table(
        "task_paces",
        sa.Column("model", sa.String(), nullable=False),
        sa.Column("next", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("model", name=op.f("pk_task_paces")),
    )
    op.create_table(
        "bookmarks",
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("focus", sa.String(), nullable=False),
        sa.Column("session", sa.String(), nullable=False),
        sa.Column("events", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["store"], ["stores.id"], name=op.f("fk_bookmarks_store"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("store", "focus", "session", name=op.f("pk_bookmarks")),
    )
    op.create_table(
        "dreams",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("changes", sa.Integer(), nullable=False),
        sa.Column("fingerprint", sa.String(), nullable=False),
        sa.Column("report", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["report"], ["blobs.hash"], name=op.f("fk_dreams_report")),
        sa.ForeignKeyConstraint(["store"], ["stores.id"], name=op.f("fk_dreams_store"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_dreams")),
    )
    op.create_index(op.f("ix_dreams_report"), "dreams", ["report"], unique=False)
    op.create_index(op.f("ix_dreams_store"), "dreams", ["store"], unique=False)
    op.create_table(
        "erased_texts",
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("hash", sa.String(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("sketch", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["store"], ["stores.id"], name=op.f("fk_erased_texts_store"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("store", "hash", name=op.f("pk_erased_texts")),
        info={"outlives_erasure": True},
    )
    op.create_table(
        "fleet_tasks",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("job", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("request", sa.LargeBinary(), nullable=False),
        sa.Column("outcome", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(
            ["store"], ["stores.id"], name=op.f("fk_fleet_tasks_store"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_fleet_tasks")),
        sa.UniqueConstraint("job", "key", name=op.f("uq_fleet_tasks_job_key")),
        info={"transient": True},
    )
    op.create_index(op.f("ix_fleet_tasks_store"), "fleet_tasks", ["store"], unique=False)
    op.create_table(
        "grants",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("right", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["api_keys.id"], name=op.f("fk_grants_key")),
        sa.ForeignKeyConstraint(["store"], ["stores.id"], name=op.f("fk_grants_store"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", "store", "right", name=op.f("pk_grants")),
        info={"outlives_erasure": True},
    )
    op.create_index(op.f("ix_grants_store"), "grants", ["store"], unique=False)
    op.create_table(
        "note_versions",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("note", sa.String(), nullable=False),
        sa.Column("path", sa.String().with_variant(sa.String(collation="C"), "postgresql"), nullable=False),
        sa.Column("hash", sa.String(), nullable=True),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("operation", sa.String(), nullable=False),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("conflict", sa.Boolean(), nullable=False),
        sa.Column("redacted", sa.Double(), nullable=True),
        sa.Column("redacted_by", sa.String(), nullable=True),
        sa.Column("request_id", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["hash"], ["blobs.hash"], name=op.f("fk_note_versions_hash")),
        sa.ForeignKeyConstraint(
            ["store"], ["stores.id"], name=op.f("fk_note_versions_store"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_note_versions")),
        sa.UniqueConstraint("id", name=op.f("uq_note_versions_id")),
        sa.UniqueConstraint("store", "request_id", name=op.f("uq_note_versions_store_request_id")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_note_versions_hash"), "note_versions", ["hash"], unique=False)
    op.create_index(op.f("ix_note_versions_note_number"), "note_versions", ["note", "number"], unique=False)
    op.create_index(op.f("ix_note_versions_store"), "note_versions", ["store"], unique=False)
    op.create_index(op.f("ix_note_versions_store_number"), "note_versions", ["store", "number"], unique=False)
    op.create_index(op.f("ix_note_versions_store_path"), "note_versions", ["store", "path"], unique=False)
    op.create_table(
        "remotes",
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("url", sa.String(), nullable=False),
        sa.Column("remote", sa.String(), nullable=False),
        sa.Column("project", sa.String(), nullable=True),
        sa.Column("erasures", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["store"], ["stores.id"], name=op.f("fk_remotes_store"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("store", name=op.f("pk_remotes")),
    )
    op.create_table(
        "scores",
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("claim", sa.String(), nullable=False),
        sa.Column("worked", sa.Integer(), nullable=False),
        sa.Column("failed", sa.Integer(), nullable=False),
        sa.Column("ignored", sa.Integer(), nullable=False),
        sa.Column("unused", sa.Integer(), nullable=False),
        sa.Column("reads", sa.Integer(), nullable=False),
        sa.Column("checked", sa.Double(), nullable=True),
        sa.Column("due", sa.Boolean(), nullable=False),
        sa.Column("basis", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["store"], ["stores.id"], name=op.f("fk_scores_store"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("store", "claim", name=op.f("pk_scores")),
    )
    op.create_table(
        "session_chunks",
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("session", sa.String(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("hash", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["hash"], ["blobs.hash"], name=op.f("fk_session_chunks_hash")),
        sa.ForeignKeyConstraint(
            ["store"], ["stores.id"], name=op.f("fk_session_chunks_store"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("store", "session", "start", name=op.f("pk_session_chunks")),
    )
    op.create_index(op.f("ix_session_chunks_hash"), "session_chunks", ["hash"], unique=False)
    op.create_table(
        "session_sources",
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("routed", sa.Boolean(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("stamp", sa.String(), nullable=False),
        sa.Column("bookmark", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["store"], ["stores.id"], name=op.f("fk_session_sources_store"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("path", "store", name=op.f("pk_session_sources")),
    )
    op.create_table(
        "sessions",
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("format", sa.String(), nullable=False),
        sa.Column("opening", sa.String(), nullable=False),
        sa.Column("parent", sa.String(), nullable=False),
        sa.Column("family", sa.String(), nullable=False),
        sa.Column("started", sa.Double(), nullable=True),
        sa.Column("ended", sa.Double(), nullable=True),
        sa.Column("events", sa.Integer(), nullable=False),
        sa.Column("revision", sa.String(), nullable=False),
        sa.Column("imported", sa.Double(), nullable=False),
        sa.Column("deleted", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["store"], ["stores.id"], name=op.f("fk_sessions_store"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("store", "id", name=op.f("pk_sessions")),
        info={"outlives_erasure": True},
    )
    op.create_table(
        "staged_writes",
        sa.Column("stem", sa.String(), nullable=False),
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("note", sa.String(), nullable=False),
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("file", sa.String(), nullable=False),
        sa.Column("old_path", sa.String(), nullable=False),
        sa.Column("old_file", sa.String(), nullable=False),
        sa.Column("hash", sa.String(), nullable=True),
        sa.Column("base", sa.String(), nullable=True),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("request_id", sa.String(), nullable=True),
        sa.Column("pending", sa.Boolean(), nullable=False),
        sa.Column("expires", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["hash"], ["blobs.hash"], name=op.f("fk_staged_writes_hash")),
        sa.ForeignKeyConstraint(
            ["store"], ["stores.id"], name=op.f("fk_staged_writes_store"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("stem", name=op.f("pk_staged_writes")),
    )
    op.create_index(op.f("ix_staged_writes_store"), "staged_writes", ["store"], unique=False)
    op.create_table(
        "store_details",
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("description", sa.Text(), nullable=True),
        sa.Column("metadata", sa.JSON(), nullable=True),
        sa.Column("updated", sa.Double(), nullable=True),
        sa.Column("archived", sa.Double(), nullable=True),
        sa.Column("accept", sa.String(), nullable=True),
        sa.Column("budget_usd", sa.Double(), nullable=True),
        sa.Column("retention_days", sa.Double(), nullable=True),
        sa.Column("ancestors", sa.Text(), nullable=True),
        sa.Column("checked", sa.Double(), nullable=True),
        sa.Column("dreamt", sa.String(), nullable=True),
        sa.Column("erasing", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["store"], ["stores.id"], name=op.f("fk_store_details_store"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("store", name=op.f("pk_store_details")),
        info={"outlives_erasure": True},
    )
    op.create_table(
        "store_keys",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("store", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["store"], ["stores.id"], name=op.f("fk_store_keys_store"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_store_keys")),
        info={"outlives_erasure": True},
    )
    op.create_index(op.f("ix_store_keys_store"), "store_keys", ["store"], unique=False)
    op.create_table(
        "synced_notes",
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("hash", sa.String(), nullable=False),
        sa.Column("text", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["store"], ["stores.id"], name=op.f("fk_synced_notes_store"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("store", "path", name=op.f("pk_synced_notes")),
    )
    op.create_table(
        "synced_sessions",
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("revision", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["store"], ["stores.id"], name=op.f("fk_synced_sessions_store"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("store", "revision", name=op.f("pk_synced_sessions")),
    )
    op.create_table(
        "task_answers",
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["store"], ["stores.id"], name=op.f("fk_task_answers_store"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("store", "key", name=op.f("pk_task_answers")),
    )
    op.create_table(
        "task_jobs",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("budget", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["store"], ["stores.id"], name=op.f("fk_task_jobs_store"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_task_jobs")),
    )
    op.create_index(op.f("ix_task_jobs_store"), "task_jobs", ["store"], unique=False)
    op.create_table(
        "transcripts",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("session", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["store"], ["stores.id"], name=op.f("fk_transcripts_store"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", "store", "session", name=op.f("pk_transcripts")),
    )
    op.create_index(op.f("ix_transcripts_store_session"), "transcripts", ["store", "session"], unique=False)
    op.create_table(
        "wikis",
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("sources", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["store"], ["stores.id"], name=op.f("fk_wikis_store"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("store", name=op.f("pk_wikis")),
    )
    op.create_table(
        "decisions",
        sa.Column("dream", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("decision", sa.String(), nullable=False),
        sa.Column("decided", sa.Double(), nullable=False),
        sa.Column("change", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["dream"], ["dreams.id"], name=op.f("fk_decisions_dream"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["store"], ["stores.id"], name=op.f("fk_decisions_store"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("dream", "number", name=op.f("pk_decisions")),
    )
    op.create_index(op.f("ix_decisions_store"), "decisions", ["store"], unique=False)
    op.create_table(
        "note_heads",
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("path", sa.String().with_variant(sa.String(collation="C"), "postgresql"), nullable=False),
        sa.Column("version", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.ForeignKeyConstraint(
            ["store"], ["stores.id"], name=op.f("fk_note_heads_store"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["version"], ["note_versions.number"], name=op.f("fk_note_heads_version"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("store", "path", name=op.f("pk_note_heads")),
    )
    op.create_index(op.f("ix_note_heads_version"), "note_heads", ["version"], unique=False)
    op.create_table(
        "task_calls",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("job", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("model", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("plain", sa.Boolean(), nullable=False),
        sa.Column("input_tokens", sa.Integer(), nullable=False),
        sa.Column("output_tokens", sa.Integer(), nullable=False),
        sa.Column("cache_read_tokens", sa.Integer(), nullable=False),
        sa.Column("cache_write_tokens", sa.Integer(), nullable=False),
        sa.Column("cost_usd", sa.Double(), nullable=True),
        sa.Column("held", sa.Double(), nullable=False),
        sa.Column("started", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job"], ["task_jobs.id"], name=op.f("fk_task_calls_job"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_task_calls")),
    )
    op.create_index(op.f("ix_task_calls_job"), "task_calls", ["job"], unique=False)
    op.create_index(op.f("ix_task_calls_key"), "task_calls", ["key"], unique=False)
    op.create_table(
        "wiki_builds",
        sa.Column("dream", sa.String(), nullable=False),
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("sources", sa.String(), nullable=False),
        sa.Column("keeps_focus", sa.Boolean(), nullable=False),
        sa.Column("share", sa.Double(), nullable=True),
        sa.Column("rounds", sa.Integer(), nullable=False),
        sa.Column("questions", sa.String(), nullable=True),
        sa.Column("review", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["dream"], ["dreams.id"], name=op.f("fk_wiki_builds_dream"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["store"], ["stores.id"], name=op.f("fk_wiki_builds_store"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("dream", name=op.f("pk_wiki_builds")),
    )
    op.create_index(op.f("ix_wiki_builds_store"), "wiki_builds", ["store"], unique=False)
    op.create_table(
        "task_queue",
        sa.Column("call", sa.String(), nullable=False),
        sa.Column("prompt", sa.Text(), nullable=False),
        sa.Column("schema", sa.Text(), nullable=False),
        sa.Column("handed_out", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["call"], ["task_calls.id"], name=op.f("fk_task_queue_call"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("call", name=op.f("pk_task_queue")),
    )
