import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from dreamwell.database.connection import FORMAT, open_database
from dreamwell.database.migrations import migrate
from dreamwell.database.schema import all_tables
from dreamwell.errors import BadInput, DreamwellError


def test_migrations_give_the_schema_that_a_new_database_gets():
    with create_engine("sqlite://").begin() as connection:
        migrate(connection)
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, all_tables()) == []
        assert context.get_current_revision() == FORMAT


def test_a_newer_format_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "dreamwell.db")) as connection:
        connection.executescript("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    with pytest.raises(BadInput, match="format 9999"):
        open_database(tmp_path)


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "dreamwell.db").write_bytes(b"not a database" * 100)
    with pytest.raises(DreamwellError, match=r"dreamwell\.db"):
        open_database(tmp_path)


def test_an_sqlite_that_is_too_old_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(BadInput, match=r"SQLite 3\.34\.1, and Dreamwell needs 3\.35"):
        open_database(tmp_path / "old", "")
    assert not list((tmp_path / "old").iterdir())
