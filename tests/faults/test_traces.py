"""What `forget` leaves behind, and who can read our files."""

import os
import re
import sqlite3
from contextlib import closing

import pytest
import zstandard

from dreamwell import Memory
from dreamwell.app.hook_files import refresh
from dreamwell.notes.catalog import bind_folder, find_store, open_store
from dreamwell.notes.store import read, write
from dreamwell.recall.layers import open_scratch
from dreamwell.recall.queue import enqueue
from tests.commands import data, run
from tests.dream.test_model import Script, finding
from tests.transcripts import Chat, Claude

SECRET = "Zqxv7 Wombat_kjhgf9"


def traces(*folders):
    """Any part of the secret in any capitals: in a name, in a file, or in what is stored compressed."""
    paths = [path for folder in folders for path in folder.rglob("*")]
    held = {path: bytes(path) + (path.read_bytes() if path.is_file() else b"") for path in paths}
    with closing(sqlite3.connect(folders[0] / "dreamwell.db")) as connection:
        held |= {hash: zstandard.decompress(blob) for hash, blob in connection.execute("SELECT * FROM blobs")}
    found = {
        place: re.search(rb"(?is).{0,40}(?:zqxv|wombat|kjhg)", data.replace(b"\0", b""))
        for place, data in held.items()
    }
    return {place: match[0] for place, match in found.items() if match}


@pytest.fixture
def lived_in(database, project):
    """A project whose every part has met the secret. Yields its store."""
    store = open_store(database, ["name:shop"], "shop", project.folder)
    store = bind_folder(database, store, project.memory)
    project.note("MEMORY.md", "# Memory\n\n- [Old](old.md) — the vault\n")
    project.note("old.md", f"- The vault opens with {SECRET}.\n".encode("utf-16"))
    # Titles, file names and quotes are cut short, here inside the secret.
    said = [
        f"From now on, always {'really ' * n}sign {what} with {SECRET} first."
        for n, what in ((0, "tags"), (4, "jars"), (5, "every npm"), (12, "debs"))
    ]
    for day, text in enumerate(said, 1):
        session = Claude(f"s{day}", f"2026-03-0{day}", project.folder).user(text)
        project.add(
            session.shell(f"unlock -z '{SECRET}'", f"unknown flag: -z {SECRET}", True).shell(
                f"unlock '{SECRET}'", "ok"
            )
        )
    run("accept", project.dream()["id"], "--all")
    memory = Memory("shop")
    memory.add_session(Chat().user(f"My locker is {SECRET}.").messages, "chat")
    dream = memory.dream(
        model=Script(finding(f"The locker is {SECRET}.", ("chat:1", f"locker is {SECRET}"))), focus=SECRET
    )
    assert memory.accept(dream).done
    project.add(Claude().user(f"And {SECRET} again."))
    project.dream("--out", project.folder / "out")
    assert project.dream("--model", "agent")["status"] == "waiting"
    write(database, open_scratch(database, store), "todo.md", f"- Try {SECRET}.\n".encode(), None, "ann")
    refresh(database, store)
    assert data("search", SECRET, "--all")["hits"]
    return store


def test_a_secret_leaves_no_trace(database, project, lived_in):
    places = (database.home, project.memory, project.folder / "out")
    before = " ".join(map(str, traces(*places)))
    assert all(name in before for name in ("dreamwell.db", "index", "prepared", "dreams", "out"))
    said = run("forget", SECRET, "--store", "shop", "--yes")
    assert not re.search("(?i)zqxv|wombat", said)
    assert traces(*places) == {}
    assert data("task", "next") is None
    project.dream()
    assert traces(*places) == {}
    assert data("doctor")["ok"]


def test_a_scratchpad_goes_with_its_store_and_loses_a_sessions_quotes(database):
    memory = Memory("ada")
    memory.add_session(Chat().user("I moved to Leeds.").messages, "chat")
    pad = open_scratch(database, find_store(database, ["name:ada"]))
    write(database, pad, "a.md", b'- Home\n  - Evidence: chat:1 "moved to Leeds"\n', None, "ann")
    assert memory.forget(session="chat").scratch_notes == 1
    assert "Leeds" not in read(database, pad, "a.md").text
    assert memory.forget(everything=True).scratch_notes == 1
    assert read(database, pad, "a.md") is None


def test_other_spellings_are_pointed_out_and_go_on_request(database):
    memory = Memory("ada")
    memory.add_session(Chat().user("Write to JANE\nDOE, or jane.doe@example.com.").messages, "chat")
    memory.write("people.md", "- Jane Doe and Jane Roe.\n")
    said = run("forget", "jane doe", "--yes")
    assert "3 other spellings" in said
    assert "people.md, chat:1" in said
    assert "Erased" not in said
    run("forget", "jane doe", "--any-spelling", "--yes")
    assert memory.read("people.md") == "- [forgotten] and Jane Roe.\n"
    assert memory.search("doe") == []


@pytest.fixture
def open_umask():
    before = os.umask(0)
    yield
    os.umask(before)


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_our_files_are_their_owners_alone(open_umask, database, project, lived_in):
    enqueue(str(database.home), "gone.jsonl")
    run("search", "vault", "--documents", project.memory)
    run("dream", "--example")
    ours = [database.home, *database.home.rglob("*"), *(project.folder / "out").rglob("*")]
    assert not " ".join(str(path) for path in ours if path.stat().st_mode & 0o077)
