"""Numbered Alembic migrations. A released one is never edited."""

from pathlib import Path

from sqlalchemy import Connection


def migrate(connection: Connection) -> None:
    """Bring the schema up to date, inside the caller's transaction."""
    from alembic import command, config

    setup = config.Config(attributes={"connection": connection})
    setup.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(setup, "head")
