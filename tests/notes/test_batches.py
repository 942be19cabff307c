"""Many notes in one write."""

import pytest
from sqlalchemy import event

from dreamwell.database.blobs import content_hash
from dreamwell.notes.batches import Replacement, write_batch
from dreamwell.notes.history import history
from dreamwell.notes.store import scan, write

OLD = content_hash(b"old\n")


def contents(database, store):
    return {path: note.data for path, note in scan(database, store).notes.items()}


def test_a_batch_is_written_in_order_up_to_a_note_that_is_not_as_expected(anywhere):
    database, store = anywhere
    for path in ("a.md", "b.md", "c.md"):
        write(database, store, path, b"old\n", None, "ann")
    batch = [
        Replacement("new/d.md", b"new\n", None),
        Replacement("a.md", b"new\n", OLD),
        Replacement("b.md", None, OLD),
        Replacement("c.md", b"new\n", None),
        Replacement("e.md", b"new\n", None),
    ]
    assert write_batch(database, store, batch, "bob") == 3
    assert contents(database, store) == {"a.md": b"new\n", "c.md": b"old\n", "new/d.md": b"new\n"}
    own = [version for version in history(database, store) if version.author == "bob"]
    assert [version.operation for version in own] == ["deleted", "modified", "created"]


@pytest.mark.parametrize("second", ["edited.md", "A.md", "a.md/below.md"])
def test_a_batch_stops_before_an_outside_edit_or_a_clash_of_names(database, bound, second):
    write(database, bound, "edited.md", b"old\n", None, "ann")
    (bound.folder / "edited.md").write_bytes(b"theirs\n")
    expected = OLD if second == "edited.md" else None
    batch = [Replacement("a.md", b"new\n", None), Replacement(second, b"new\n", expected)]
    assert write_batch(database, bound, batch, "bob") == 1
    assert contents(database, bound) == {"a.md": b"new\n", "edited.md": b"theirs\n"}


def test_a_batch_takes_two_commits(database, bound):
    commits = []
    event.listen(database.engine, "commit", commits.append)
    for number in range(40):
        (bound.folder / f"{number}.md").write_bytes(b"old\n")
    paths = list(contents(database, bound))
    commits.clear()
    assert write_batch(database, bound, [Replacement(path, b"new\n", OLD) for path in paths], "bob") == 40
    assert len(commits) == 2
    assert set(contents(database, bound).values()) == {b"new\n"}
