import importlib.util
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from sqlalchemy import event

from dreamwell.database.connection import open_database
from dreamwell.notes import disk, staging
from dreamwell.notes.stores import bind_folder, create_store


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


@pytest.fixture(scope="session")
def postgresql():
    """The address of a PostgreSQL server of our own."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb or not importlib.util.find_spec("psycopg"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL or psycopg is not installed")
    user = "postgres" if os.name == "posix" and os.getuid() == 0 else None
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as data:
        if user:
            shutil.chown(data, user)

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", data, *arguments]
            subprocess.run(command, user=user, cwd=data, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", "-l", f"{data}/log", "-o", f"-F -h 127.0.0.1 -p {port} -k {data}")
        yield f"postgresql://test@127.0.0.1:{port}/postgres"
        run("pg_ctl", "stop", "-m", "immediate")
