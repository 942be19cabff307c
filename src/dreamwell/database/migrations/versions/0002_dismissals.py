"""Leads can be dismissed."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "dismissals",
        sa.Column("store", sa.String(), nullable=False),
        sa.Column("lead", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["store"], ["stores.id"], name=op.f("fk_dismissals_store"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("store", "lead", name=op.f("pk_dismissals")),
    )
