import os

import pytest
from sqlalchemy import event


@pytest.fixture(autouse=True)
def unsynced(database, monkeypatch):
    """No waiting for the disk, which only a power cut could tell from the real thing."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    event.listen(database.engine, "connect", lambda opened, _: opened.execute("PRAGMA synchronous = OFF"))
    database.engine.dispose()
