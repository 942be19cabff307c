import codecs
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from sqlalchemy import event

from dreamwell.errors import BadInput, Conflict, NotFound
from dreamwell.notes import staging
from dreamwell.notes.catalog import bind_folder, create_store
from dreamwell.notes.folder import MAX_NOTE_BYTES
from dreamwell.notes.history import head_of_note, history, redact_version, restore, version_content
from dreamwell.notes.store import delete, list_notes, read, rename, scan, write

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and file modes")


def log(database, store):
    return [(v.path, v.operation, v.author) for v in reversed(history(database, store))]


def test_a_notes_life(anywhere):
    first = write(*anywhere, "a/规则.md", b"one\r\n", None, "ann")
    second = write(*anywhere, "a/规则.md", b"two", first.hash, "bob")
    third = rename(*anywhere, "a/规则.md", "b.md", second.hash, "ann", data=b"three")
    assert read(*anywhere, "a/规则.md") is None
    assert read(*anywhere, "b.md").data == b"three"
    assert list_notes(*anywhere) == [head_of_note(*anywhere, first.note)] == [third]
    fourth = delete(*anywhere, "b.md", third.hash, "bob")
    versions = history(*anywhere, "b.md")
    assert versions == [fourth, third, second, first]
    assert [v.operation for v in versions] == ["deleted", "modified", "modified", "created"]
    assert [version_content(*anywhere, v.id) for v in versions] == [None, b"three", b"two", b"one\r\n"]
    assert history(*anywhere, note=first.note, before=third.number, limit=1) == [second]
    restore(*anywhere, first.id[7:17], "ann")
    assert {path: note.data for path, note in scan(*anywhere).notes.items()} == {"a/规则.md": b"one\r\n"}


def test_a_stale_writer_is_told_the_present_state(anywhere):
    head = write(*anywhere, "a.md", b"now", None, "ann")
    other = write(*anywhere, "b.md", b"", None, "ann")
    for attempt in (
        lambda: write(*anywhere, "a.md", b"x", None, "bob"),
        lambda: write(*anywhere, "a.md", b"now", other.hash, "bob"),
        lambda: delete(*anywhere, "a.md", other.hash, "bob"),
        lambda: rename(*anywhere, "b.md", "a.md", other.hash, "bob"),
    ):
        with pytest.raises(Conflict) as conflict:
            attempt()
        assert (conflict.value.hash, conflict.value.text) == (head.hash, "now")
    with pytest.raises(NotFound):
        delete(*anywhere, "c.md", None, "bob")
    assert write(*anywhere, "a.md", b"now", head.hash, "bob") == head
    assert history(*anywhere) == [other, head]


def test_a_repeated_request_makes_one_version(anywhere):
    first = write(*anywhere, "a.md", b"x", None, "ann", request_id="1")
    gone = delete(*anywhere, "a.md", first.hash, "ann", request_id="2")
    assert write(*anywhere, "a.md", b"x", None, "ann", request_id="1") == first
    assert delete(*anywhere, "a.md", first.hash, "ann", request_id="2") == gone
    with pytest.raises(BadInput, match="already used"):
        write(*anywhere, "b.md", b"x", None, "ann", request_id="1")
    assert history(*anywhere) == [gone, first]


def test_listing_by_prefix_and_page(anywhere):
    for path in ("a_/2.md", "a_/1.md", "ab/1.md", "Z.md"):
        write(*anywhere, path, b"x", None, "ann")
    assert [v.path for v in list_notes(*anywhere, "a_/")] == ["a_/1.md", "a_/2.md"]
    assert [v.path for v in list_notes(*anywhere, after="Z.md", limit=1)] == ["a_/1.md"]


def test_stores_do_not_see_each_other(anywhere):
    database, _ = anywhere
    version = write(*anywhere, "a.md", b"x", None, "ann")
    other = create_store(database, "other")
    assert (read(database, other, "a.md"), history(database, other)) == (None, [])
    with pytest.raises(NotFound):
        version_content(database, other, version.id)


def test_redaction(anywhere):
    old = write(*anywhere, "a.md", b"private", None, "ann")
    with pytest.raises(BadInput, match="current version"):
        redact_version(*anywhere, old.id)
    write(*anywhere, "a.md", b"public", old.hash, "ann")
    gone = redact_version(*anywhere, old.id, "bob")
    assert (gone.path, gone.hash, gone.author, gone.redacted_by) == ("", None, "ann", "bob")
    assert not any(b"private" in f.read_bytes() for f in anywhere[0].home.rglob("*") if f.is_file())
    with pytest.raises(BadInput, match="redacted"):
        restore(*anywhere, old.id, "ann")


def test_refusals_leave_nothing(anywhere, tmp_path):
    for path, data in (("../a.md", b""), (str(tmp_path / "a.md"), b""), ("a.md", bytes(MAX_NOTE_BYTES + 1))):
        with pytest.raises(BadInput):
            write(*anywhere, path, data, None, "ann")
    assert (history(*anywhere), list(tmp_path.rglob("*.md"))) == ([], [])


@pytest.mark.usefixtures("examined")
def test_a_scan_records_outside_edits_in_one_transaction(database, bound, folder):
    commits = []
    event.listen(database.engine, "commit", commits.append)
    for name in ("a.md", "b.md", "LICENSE", ".hidden.md"):
        (folder / name).write_bytes(b"80")
    assert list(scan(database, bound).notes) == list(scan(database, bound).notes) == ["a.md", "b.md"]
    assert len(commits) == 1
    before = (folder / "a.md").stat()
    (folder / "a.md").write_bytes(b"90")
    os.utime(folder / "a.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    (folder / "b.md").unlink()
    scan(database, bound)
    assert log(database, bound)[2:] == [("a.md", "modified", "external"), ("b.md", "deleted", "external")]


def test_a_missing_folder_is_not_mass_deletion(database, bound, folder):
    version = write(database, bound, "a.md", b"x", None, "ann")
    shutil.rmtree(folder)
    [skipped] = scan(database, bound).skipped
    assert "missing" in skipped.reason
    assert not folder.exists()
    assert history(database, bound) == [version]
    restore(database, bound, version.id, "ann")
    assert (folder / "a.md").read_bytes() == b"x"


def test_damaged_notes_are_read_rightly_or_named(database, bound, folder):
    text = "---\nname: [broken\n\n# 部署\n\n- 部署之前必须先运行全部的测试，然后再修改用户的配置。\n"
    saved = {
        "bom.md": codecs.BOM_UTF8 + text.encode(),
        "crlf.md": text.replace("\n", "\r\n").encode(),
        "gbk.md": text.encode("gbk"),
        "utf16.md": text.encode("utf-16"),
        "cr.md": text.replace("\n", "\r").encode(),
        "binary.md": bytes(range(256)) * 4,
    }
    for name, data in saved.items():
        (folder / name).write_bytes(data)
    found = scan(database, bound)
    assert [skipped.path for skipped in found.skipped] == ["binary.md", "cr.md"]
    assert len(found.notes) == 4
    for note in found.notes.values():
        assert [(claim.start, claim.text) for claim in note.claims] == [(6, text.split("- ")[1].strip())]
    assert found.notes["crlf.md"].newline == "\r\n"
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == saved
    assert {v.path: version_content(database, bound, v.id) for v in history(database, bound)} == saved


@posix
def test_what_cannot_be_a_note_is_named(database, bound, folder, tmp_path):
    (tmp_path / "outside.md").write_bytes(b"x")
    (folder / "link.md").symlink_to(tmp_path / "outside.md")
    (folder / "up").symlink_to(tmp_path)
    os.mkfifo(folder / "pipe.md")
    (folder / "a\nb.md").touch()
    (folder / "huge.md").write_bytes(bytes(MAX_NOTE_BYTES + 1))
    (folder / "Note.md").touch()
    found = scan(database, bound)
    assert {s.path for s in found.skipped} == {"link.md", "up", "pipe.md", "a\\nb.md", "huge.md"}
    for path in ("link.md", "up/new.md", ".git/config", "note.md", "Note.md/a.md", "pipe.md", "x" * 300):
        with pytest.raises(BadInput):
            write(database, bound, path, b"y", None, "ann")
    assert log(database, bound) == [("Note.md", "created", "external")]


@posix
def test_an_instruction_file_keeps_its_link_and_mode(database, tmp_path, system):
    store = create_store(database, "project")
    real, link = tmp_path / "AGENTS.md", tmp_path / "CLAUDE.md"
    real.write_bytes(b"old")
    real.chmod(0o664)
    link.symlink_to("AGENTS.md")
    found = scan(database, store, [link, real, tmp_path / "absent.md"])
    [note] = found.notes.values()
    assert (note.path, note.is_instruction_file, len(found.skipped)) == (str(link), True, 1)
    write(database, store, note.path, b"new", note.hash, "ann", instruction_file=True)
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (True, b"new", 0o664)
    assert list_notes(database, store) == []
    with pytest.raises(BadInput):
        read(database, store, note.path)
    restore(database, store, history(database, store)[-1].id, "ann")
    assert (real.read_bytes(), sorted(tmp_path.iterdir())) == (b"old", [real, link])
    assert not any(file.stat().st_mode & 0o077 for file in database.home.rglob("*"))


@pytest.fixture
def second_file_system(home):
    for place in (Path("/dev/shm"), Path("/var/tmp")):
        if place.is_dir() and place.stat().st_dev != home.stat().st_dev:
            return place
    pytest.skip("there is no second file system")


@pytest.mark.parametrize("noticed", [True, False])
def test_a_folder_on_another_file_system(database, monkeypatch, second_file_system, noticed):
    if not noticed:
        monkeypatch.setattr(staging, "_same_device", lambda *folders: True)
    with tempfile.TemporaryDirectory(dir=second_file_system) as name:
        store = bind_folder(database, create_store(database, "far"), Path(name))
        version = write(database, store, "a/b.md", b"1", None, "ann")
        version = write(database, store, "a/b.md", b"2", version.hash, "ann")
        version = rename(database, store, "a/b.md", "c/d.md", version.hash, "ann")
        assert {f.relative_to(name).as_posix() for f in Path(name).rglob("*")} == {"c", "c/d.md"}
        delete(database, store, "c/d.md", version.hash, "ann")
        assert list(Path(name).iterdir()) == []
        assert [author for *_, author in log(database, store)] == ["ann"] * 4
