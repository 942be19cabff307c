"""The write protocol under kills, failing disks, power cuts, shell edits and other writers."""

import errno
import itertools
import multiprocessing
import os
import signal
import sqlite3
import stat
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from dreamwell.database.blobs import content_hash
from dreamwell.database.connection import open_database
from dreamwell.errors import Conflict, DreamwellError
from dreamwell.notes import disk, staging
from dreamwell.notes.batches import Replacement, write_batch
from dreamwell.notes.catalog import bind_folder, create_store
from dreamwell.notes.history import history, version_content
from dreamwell.notes.store import delete, read, rename, scan, write

pytestmark = [
    pytest.mark.skipif(os.name != "posix", reason="needs fork and a shell"),
    pytest.mark.usefixtures("examined"),
]

OLD = content_hash(b"old\n")
# Each operation, and the folder after it. Before it, a.md holds "old".
OPERATIONS = {
    "create": (
        lambda *s: write(*s, "b.md", b"new\n", None, "ann", request_id="r"),
        {"a.md": b"old\n", "b.md": b"new\n"},
    ),
    "update": (lambda *s: write(*s, "a.md", b"new\n", OLD, "ann", request_id="r"), {"a.md": b"new\n"}),
    "delete": (lambda *s: delete(*s, "a.md", OLD, "ann", request_id="r"), {}),
    "rename": (lambda *s: rename(*s, "a.md", "b.md", OLD, "ann", request_id="r"), {"b.md": b"old\n"}),
}


@pytest.fixture
def fresh(database, tmp_path, unsynced):
    """Makes stores whose folder holds one note."""
    numbers = itertools.count()

    def make():
        folder = tmp_path / str(next(numbers))
        folder.mkdir()
        (folder / "a.md").write_bytes(b"old\n")
        store = bind_folder(database, create_store(database, "project"), folder)
        scan(database, store)
        return store

    return make


@contextmanager
def interrupted(database, step, action, again=False):
    """Call `action` before the step'th change to the disk or commit. Yields a list that says if it was."""
    steps, calls = itertools.count(), []

    def before(function):
        def wrapper(*arguments, **keywords):
            number = next(steps)
            if number == step or (again and number > step):
                calls.append(number)
                action(function.__name__)
            return function(*arguments, **keywords)

        return wrapper

    with pytest.MonkeyPatch.context() as patch:
        for name in ("create", "move", "swap", "remove"):
            patch.setattr(disk, name, before(getattr(disk, name)))
        for name in ("fsync", "link"):
            patch.setattr(os, name, before(getattr(os, name)))
        patch.setattr(database.engine.dialect, "do_commit", before(database.engine.dialect.do_commit))
        yield calls


def was_killed(database, store, step, operation):
    database.engine.dispose()
    if not (child := os.fork()):
        try:
            with interrupted(database, step, lambda _: os.kill(os.getpid(), signal.SIGKILL)):
                operation(database, store)
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return code != 0


def files(store):
    return {file.name: file.read_bytes() for file in store.folder.iterdir()}


def contents(database, store):
    return [version_content(database, store, version.id) for version in history(database, store)]


def check_whole(database, store, name):
    """The write happened or it did not, recovering again changes nothing, and a retry makes one version."""
    operation, after = OPERATIONS[name]
    scan(database, store)
    versions = history(database, store)
    assert (files(store), len(versions)) in [({"a.md": b"old\n"}, 1), (after, 2)]
    scan(database, store)
    assert history(database, store) == versions
    operation(database, store)
    assert files(store) == after
    assert [(v.author, v.conflict) for v in history(database, store)] == [("ann", False), ("external", False)]


@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.slow
def test_a_kill_at_every_step_and_again_in_recovery(database, fresh, system, name):
    OPERATIONS[name][0](database, fresh())
    for step in itertools.count():
        store = fresh()
        killed = was_killed(database, store, step, OPERATIONS[name][0])
        for later in range(0, 6, 2):
            if not was_killed(database, store, later + step % 2, scan):
                break
        check_whole(database, store, name)
        if not killed:
            break
    assert step >= 4


@pytest.mark.parametrize("fault", ["kill", "full disk"])
@pytest.mark.slow
def test_a_batch_that_is_cut_short_at_any_step_leaves_its_first_writes_in_history(
    database, fresh, system, fault
):
    batch = [
        Replacement("b.md", b"new\n", None),
        Replacement("a.md", b"new\n", OLD),
        Replacement("c.md", None, OLD),
    ]

    def operation(database, store):
        assert write_batch(database, store, batch, "ann") == len(batch)

    def fail(_):
        raise OSError(errno.ENOSPC, "the disk is full")

    for step in itertools.count():
        store = fresh()
        (store.folder / "c.md").write_bytes(b"old\n")
        scan(database, store)
        expected = files(store)
        if fault == "kill":
            was_cut = was_killed(database, store, step, operation)
        else:
            with interrupted(database, step, fail) as was_cut, suppress(DreamwellError):
                write_batch(database, store, batch, "ann")
        scan(database, store)
        added = history(database, store)[:-2]
        done = batch[: len(added)]
        assert sorted((new.path, new.author, new.conflict) for new in added) == sorted(
            (replacement.path, "ann", False) for replacement in done
        )
        expected |= {replacement.path: replacement.data for replacement in done}
        assert files(store) == {path: data for path, data in expected.items() if data}
        if not was_cut:
            break
    assert done == batch


@pytest.mark.parametrize("again", [False, True])
@pytest.mark.parametrize("name", OPERATIONS)
def test_a_full_disk_at_every_step(database, fresh, system, name, again):
    def fail(function):
        if function == "do_commit":
            raise sqlite3.OperationalError("database or disk is full")
        raise OSError(errno.ENOSPC, "the disk is full")

    operation, after = OPERATIONS[name]
    for step in itertools.count():
        store = fresh()
        with interrupted(database, step, fail, again) as failed:
            try:
                version = operation(database, store)
            except DreamwellError as error:
                assert "disk is full" in str(error)
            else:
                assert history(database, store)[0] == version
                assert {name: data for name, data in files(store).items() if name[0] != "."} == after
        check_whole(database, store, name)
        if not failed:
            break


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_acknowledged_write_survives_a_power_cut(database, fresh, system, name, monkeypatch):
    store = fresh()
    inode = (store.folder / "a.md").stat().st_ino
    names, data = {"a.md": inode}, {inode: b"old\n"}

    def fsync(descriptor):
        status = os.fstat(descriptor)
        if os.path.samestat(status, store.folder.stat()):
            names.clear()
            names.update({file.name: file.stat().st_ino for file in store.folder.glob("*.md")})
        elif stat.S_ISREG(status.st_mode):
            around = [*store.folder.iterdir(), *staging.staging_folder(database, store).iterdir()]
            data[status.st_ino] = next(f for f in around if f.stat().st_ino == status.st_ino).read_bytes()

    def check_notes_have_their_data(_):
        assert all(file.stat().st_ino in data for file in store.folder.glob("*.md"))

    monkeypatch.setattr(os, "fsync", fsync)
    with interrupted(database, 0, check_notes_have_their_data, again=True):
        OPERATIONS[name][0](database, store)
    assert {name: data.get(inode) for name, inode in names.items()} == OPERATIONS[name][1]


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("update", "echo theirs >> a.md"),
        ("update", "echo theirs > a.md"),
        ("update", "test -f a.md && sed 's/.*/theirs/' a.md > t && mv t a.md"),
        ("update", "rm a.md"),
        ("create", "echo theirs >> b.md"),
        ("delete", "echo theirs >> a.md"),
        ("rename", "echo theirs >> a.md"),
        ("rename", "echo theirs > b.md"),
    ],
)
def test_a_shell_edit_between_any_two_steps_is_kept(database, fresh, system, name, command):
    for step in itertools.count():
        store, done, version = fresh(), [], None

        def edit(_, store=store, done=done):
            done.append(subprocess.run(command, shell=True, cwd=store.folder, capture_output=True).returncode)

        with interrupted(database, step, edit), suppress(Conflict):
            version = OPERATIONS[name][0](database, store)
        if not done:
            break
        notes = scan(database, store).notes
        assert files(store) == {path: note.data for path, note in notes.items()}
        assert version is None or version in history(database, store)
        if "theirs" in command and done == [0]:
            assert any(b"theirs" in data for data in contents(database, store) if data)
            assert b"theirs" in b"".join(files(store).values()) or version.conflict


@pytest.mark.parametrize("days", [0, 2])
def test_a_late_write_through_an_open_file_is_kept(database, fresh, monkeypatch, days):
    store = fresh()
    with (store.folder / "a.md").open("ab") as still_open:
        OPERATIONS["update"][0](database, store)
        still_open.write(b"late\n")
    later = time.time() + days * staging.KEEP_SECONDS
    monkeypatch.setattr(time, "time", lambda: later)
    assert scan(database, store).notes["a.md"].data == scan(database, store).notes["a.md"].data == b"new\n"
    assert contents(database, store) == [b"old\nlate\n", b"new\n", b"old\n"]
    assert history(database, store)[0].conflict
    assert len(list(staging.staging_folder(database, store).iterdir())) == (0 if days else 1)


def append_lines(url, store, writer, count, acknowledged, start):
    database = open_database(url=url)
    start.wait()
    for line in (f"{writer}.{number}\n" for number in range(count)):
        while True:
            note = read(database, store, "log.md")
            with suppress(Conflict):
                write(database, store, "log.md", note.data + line.encode(), note.hash, writer)
                break
        with acknowledged.open("a") as log:
            log.write(line)


def test_sixteen_writers_and_one_killed_lose_nothing(anywhere, tmp_path):
    database, store = anywhere
    write(database, store, "log.md", b"", None, "ann")
    url = None if database.is_sqlite else database.engine.url.render_as_string()
    context = multiprocessing.get_context("fork")
    acknowledged, start = Path(tmp_path, "acknowledged"), context.Barrier(17)
    database.engine.dispose()
    victim, *writers = (
        context.Process(target=append_lines, args=(url, store, str(n), 3 if n else 999, acknowledged, start))
        for n in range(17)
    )
    for process in (victim, *writers):
        process.start()
    writers[0].join(120)
    victim.kill()
    for process in (victim, *writers):
        process.join(120)
    assert [process.exitcode for process in writers] == [0] * 16
    lines = scan(database, store).notes["log.md"].text.split()
    assert set(acknowledged.read_text().split()) <= set(lines)
    assert len(lines) == len(set(lines)) == len(history(database, store)) - 1 >= 48
