import os

import pytest
from sqlalchemy import event

from dreamwell.database.connection import open_database
from dreamwell.doctor.checkup import check_everything
from dreamwell.notes import disk, staging
from dreamwell.notes.catalog import bind_folder, create_store


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "我的 notes"
    path.mkdir()
    return path


@pytest.fixture
def bound(database, folder):
    return bind_folder(database, create_store(database, "project"), folder)


@pytest.fixture
def unsynced(database, monkeypatch):
    """No waiting for the disk, which only a power cut could tell from the real thing."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    event.listen(database.engine, "connect", lambda opened, _: opened.execute("PRAGMA synchronous = OFF"))
    database.engine.dispose()


@pytest.fixture
def examined(database):
    """The test ends with `doctor`, which must find no damage that it cannot mend."""
    yield
    assert [each for each in check_everything(database.home) if not each.mended] == []


@pytest.fixture(params=["swap", "no swap", "another file system"])
def system(request, monkeypatch):
    """Each way in which a file can be replaced."""
    if request.param == "no swap":
        monkeypatch.setattr(disk, "_exchange", lambda: None)
    if request.param == "another file system":
        monkeypatch.setattr(staging, "_same_device", lambda *folders: False)
    return request.param


@pytest.fixture(params=["folder", "sqlite", "postgresql"])
def anywhere(request, home):
    """A database and a store in it, of each kind."""
    if request.param == "folder":
        yield request.getfixturevalue("database"), request.getfixturevalue("bound")
        return
    url = request.getfixturevalue("postgresql") if request.param == "postgresql" else None
    database = open_database(url=url)
    yield database, create_store(database, "user-42")
    database.engine.dispose()
