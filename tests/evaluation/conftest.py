import sqlite3
from contextlib import closing

import pytest


@pytest.fixture
def pets(tmp_path):
    file = tmp_path / "data" / "my pets #1.sqlite"
    file.parent.mkdir()
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(
            "CREATE TABLE pets (name, kg); INSERT INTO pets VALUES ('Rex', 30.5), ('Tom', 4), (x'ff', NULL)"
        )
    return file
