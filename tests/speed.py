"""What makes the tests quick. None of it changes what the product does, or lets one test see another."""

import gc
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from sqlalchemy import Dialect, create_engine

from dreamwell.database import connection

MEMORY = Path("/dev/shm")
ROOM_NEEDED = 2 * 1024**3


def pytest_configure():
    _cache_bytecode()
    _keep_scratch_files_in_memory()


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keep the garbage collector away from the imported libraries, which live as long as the process."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


def _cache_bytecode():
    """Let Python keep what it compiles. Otherwise every process that a test starts compiles again."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False


def _keep_scratch_files_in_memory():
    """Put temporary files where no write waits for a disk, unless `TMPDIR` names a place."""
    if "TMPDIR" in os.environ or sys.platform != "linux" or not os.access(MEMORY, os.W_OK):
        return
    # In a container it is often small, and cannot hold programs.
    if shutil.disk_usage(MEMORY).free < ROOM_NEEDED or os.statvfs(MEMORY).f_flag & os.ST_NOEXEC:
        return
    os.environ["TMPDIR"] = tempfile.tempdir = str(MEMORY)


@pytest.fixture(scope="session", autouse=True)
def memory_given_back(request, tmp_path_factory):
    """Remove the scratch files from memory at the end, unless a test failed."""
    yield
    scratch = tmp_path_factory.getbasetemp()
    if scratch.is_relative_to(MEMORY) and not request.session.testsfailed:
        shutil.rmtree(scratch, ignore_errors=True)


class CompiledSql:
    """SQLAlchemy's cache of compiled statements, for all the engines of one kind. It holds no rows."""

    def __init__(self):
        self._statements = {}

    def get(self, key):
        return self._statements.get(self._shared(key))

    def __setitem__(self, key, statement):
        self._statements[self._shared(key)] = statement

    @staticmethod
    def _shared(key):
        """The key, with the dialect's name in place of one engine's own dialect."""
        return tuple(part.name if isinstance(part, Dialect) else part for part in key)


@pytest.fixture(scope="session", autouse=True)
def sql_compiled_once():
    """Each test has its own database, and would spend a fifth of its time compiling the same SQL."""
    compiled = CompiledSql()

    def create_sharing_engine(*arguments, **options):
        engine = create_engine(*arguments, **options)
        engine.update_execution_options(compiled_cache=compiled)
        return engine

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(connection, "create_engine", create_sharing_engine)
        yield


@pytest.fixture(scope="session")
def new_dreamwell_home(tmp_path_factory):
    """A home as Dreamwell first makes it. Copying it is quicker than creating the tables again."""
    database = connection.open_database(tmp_path_factory.mktemp("new") / "home", connection.SQLITE)
    database.engine.dispose()
    return database.home
