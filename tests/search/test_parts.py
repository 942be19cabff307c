"""A store's index changes part by part, and an erased text leaves every one of its files."""

from pathlib import Path

import pytest

from dreamwell.dream.forgetting import forget_sessions, forget_store, forget_text
from dreamwell.errors import DreamwellError
from dreamwell.notes.catalog import bind_folder, create_store
from dreamwell.search import entries, index, segments
from dreamwell.search.entries import drop_index, folder_of
from dreamwell.search.query import search
from dreamwell.server.maintenance import drop_erased_indexes
from dreamwell.sessions.importing import add_messages

SECRET = "xylophonezq"


def say(database, store, id, *texts):
    add_messages(database, store, [{"role": "user", "content": text} for text in texts], id=id)


@pytest.fixture
def store(database, tmp_path, monkeypatch):
    """Six sessions in three parts, and two notes. The secret is in the third session and in a note."""
    monkeypatch.setattr(entries, "_PART_SOURCES", 2)
    folder = tmp_path / "notes"
    folder.mkdir()
    (folder / "a.md").write_text(f"- The drums are behind the {SECRET}.\n")
    (folder / "b.md").write_text("- The drums need new skins.\n")
    store = bind_folder(database, create_store(database, "band"), folder)
    for number in range(6):
        say(database, store, f"s{number}", f"drums {'loud ' * number}", SECRET if number == 2 else "flutes")
    assert len(search(database, [store], SECRET)) == 2
    assert holders(database, store)
    return store


def holders(database, store):
    files = [file for file in folder_of(database, store.id).rglob("*") if file.is_file()]
    return [file.name for file in files if SECRET.encode() in file.read_bytes()]


def parts(database, store):
    return {file.stem for file in folder_of(database, store.id).glob("*.store")}


def check_as_if_rebuilt(database, store):
    def found():
        hits = search(database, [store], f"loud drums flutes {SECRET}", limit=100)
        return {(hit.source, hit.line, hit.text): hit.score for hit in hits}

    before = found()
    drop_index(database, store.id)
    assert before
    assert before == pytest.approx(found())


@pytest.mark.parametrize("what", ["text", "session"])
def test_forgetting_keeps_the_other_parts_and_leaves_the_next_search_no_work(database, store, what):
    if what == "session":
        (store.folder / "a.md").unlink()
    before = parts(database, store)
    if what == "text":
        forget_text(database, store, SECRET)
    else:
        forget_sessions(database, store, ["s2"])
    assert holders(database, store) == []
    after = parts(database, store)
    assert len(before & after) == 2
    drop_erased_indexes(database)
    assert search(database, [store], SECRET) == []
    assert parts(database, store) == after
    check_as_if_rebuilt(database, store)


def test_forgetting_a_store_does_not_index_the_folder_that_stays(database, store):
    forget_store(database, store)
    assert not folder_of(database, store.id).exists()


def test_what_a_killed_search_left_half_written_is_erased_too(database, store):
    folder = folder_of(database, store.id)
    (folder / ".draft").mkdir()
    for name in (".draft/0123.store", "4567.store"):
        (folder / name).write_text(SECRET)
    forget_text(database, store, SECRET)
    assert holders(database, store) == []


@pytest.mark.parametrize("step", [(segments, "build"), (segments, "_delete_unlisted"), (index, "record")])
def test_an_index_that_cannot_be_updated_is_dropped(database, store, monkeypatch, step):
    def fail(*arguments):
        raise OSError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(*step, fail)
        forget_text(database, store, SECRET)
    assert not folder_of(database, store.id).exists()
    assert search(database, [store], "drums")


def test_a_file_that_cannot_be_deleted_stops_no_search_but_fails_an_erasure(database, store, monkeypatch):
    """As on Windows, while another process has the file mapped."""

    def refuse(path, **options):
        raise PermissionError(13, "it is in use", str(path))

    unlink = Path.unlink
    with monkeypatch.context() as patch:
        patch.setattr(index, "wipe", refuse)
        patch.setattr(
            Path,
            "unlink",
            lambda path, **options: (refuse if path.suffix == ".store" else unlink)(path, **options),
        )
        (store.folder / "b.md").write_text("- The cymbals are cracked.\n")
        assert search(database, [store], "cymbals")
        with pytest.raises(DreamwellError, match="cannot update the search index"):
            forget_text(database, store, SECRET)
    forget_text(database, store, SECRET)
    assert holders(database, store) == []


def test_small_parts_are_joined(database, store, monkeypatch):
    monkeypatch.setattr(entries, "_PART_SOURCES", 100)
    for number in range(12):
        say(database, store, f"later{number}", f"drums of week{number}")
        assert search(database, [store], f"week{number}")[0].source == f"later{number}"
    assert len(parts(database, store)) <= 9
    check_as_if_rebuilt(database, store)
