import pytest

from dreamwell.errors import BadInput
from dreamwell.evaluation import sandbox

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM pets",
        "UPDATE sqlite_master SET sql = ''",
        "DROP TABLE pets",
        "CREATE TEMP TABLE t AS SELECT 1",
        "ATTACH '{other}' AS other",
        "VACUUM INTO '{other}'",
        "PRAGMA query_only = OFF",
        "PRAGMA journal_mode = WAL",
        "SELECT * FROM pragma_database_list",
        "SELECT load_extension('{other}')",
        "SELECT 1; DELETE FROM pets",
        "SELECT length(zeroblob(900000000))",
        "SELECT '\0'",
    ],
)
def test_nothing_but_reading_is_possible(pets, sql):
    before = pets.read_bytes()
    with pytest.raises(BadInput):
        sandbox.select(pets, sql.format(other=pets.parent / "other.db"))
    assert (pets.read_bytes(), list(pets.parent.iterdir())) == (before, [pets])


@pytest.mark.parametrize(
    ("sql", "shown"),
    [
        ("SELECT * FROM pets;", "name | kg\nRex | 30.5\nTom | 4\n(1 bytes) | NULL"),
        ("PRAGMA table_info(pets)", "1 | kg"),
        ("SELECT name FROM pragma_table_info('pets')", "name\nname\nkg"),
        ("SELECT sum(value) FROM json_each('[1, 2]')", "\n3"),
        ("SELECT 1 WHERE 0", "(no rows)"),
        (ENDLESS.format("i"), "\n50\n(only the first 50 rows)"),
        (ENDLESS.format("hex(zeroblob(900))"), "(cut at 6,000 characters)"),
    ],
)
def test_reading(pets, sql, shown):
    assert shown in sandbox.result_text(pets, sql)


def test_a_query_is_stopped(pets, monkeypatch):
    monkeypatch.setattr(sandbox, "SECONDS", 0.05)
    with pytest.raises(BadInput, match="stopped after"):
        sandbox.select(pets, ENDLESS.format("count(*)"))
