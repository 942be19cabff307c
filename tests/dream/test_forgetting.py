import sqlite3
from contextlib import closing

import pytest
import zstandard

from dreamwell import Memory
from tests.commands import data, run
from tests.transcripts import Claude

WORD = "quillfeather"


def traces(home, project, word=WORD):
    """Every file of ours, and every stored blob, that holds the word."""
    files = [path for folder in (home, project.memory) for path in folder.rglob("*") if path.is_file()]
    found = [path for path in files if word.encode() in path.read_bytes()]
    with closing(sqlite3.connect(home / ".dreamwell" / "dreamwell.db")) as connection:
        blobs = connection.execute("SELECT hash, data FROM blobs").fetchall()
    return found + [hash for hash, stored in blobs if word.encode() in zstandard.decompress(stored)]


@pytest.fixture
def said(project):
    session = Claude().user(f"From now on, always sign releases with the {WORD} profile.")
    project.note("index.md", "# Memory\n\n- Releases are signed.\n")
    run("accept", project.add(session, Claude().user("Hello there.")).dream()["id"], "--all")
    project.dream("--out", project.folder / "out")
    assert data("search", WORD, "--all")["hits"]
    return session


def test_it_previews_first(project, home, said):
    before = traces(home, project)
    assert "Nothing was erased" in run("forget", WORD)
    assert traces(home, project) == before != []


def test_a_text_goes_everywhere_and_stays_away(project, home, said):
    (receipt,) = data("forget", "-", "--yes", input=WORD + "\n")["stores"]
    assert (receipt["events"], [claim["path"] for claim in receipt["claims"]]) == (1, ["global.md"])
    assert traces(home, project) == []
    assert not any(WORD in path.read_text() for path in (project.folder / "out").rglob("*.md"))
    project.add(said.fork().user(f"Yes, {WORD}.")).dream()
    assert data("search", WORD, "--all")["hits"] == []
    assert traces(home, project) == []


def test_a_session_goes_with_its_quotes_and_its_claims_are_listed(project, said):
    assert "global.md:3" in run("forget", "--session", said.id[:8], "--yes")
    assert said.id[:8].encode() not in project.files()["global.md"]
    assert project.dream()["sessions"]["read"] == 1
    assert data("search", WORD, "--all", "--in", "sessions")["hits"] == []
    run("show", f"{said.id}:1", code=1)


def test_a_store_goes_but_not_its_owners_files(project, home, said):
    files = project.files()
    run("forget", "--everything", "--memory", project.memory, "--yes")
    assert project.files() == files
    assert all(project.memory in path.parents for path in traces(home, project))
    assert project.dream()["sessions"]["read"] == 0


def test_a_folder_of_documents_is_unindexed(project, home):
    (project.sessions / "a.txt").write_text(f"The {WORD} contract.")
    assert data("search", WORD, "--documents", project.sessions)["hits"]
    run("forget", "--documents", project.sessions)
    assert traces(home, project) == []
    assert data("search", WORD, "--all")["hits"] == []


def test_no_trap_is_learned_about_a_command_that_was_forgotten(project):
    for day in (1, 2):
        session = Claude(start=f"2026-01-0{day}").shell("kiln fire --fast", "unknown flag: --fast", True)
        project.add(session.shell("kiln fire", "fired"))
    assert project.dream()["changes"]
    run("forget", "kiln", "--yes")
    assert project.dream()["changes"] == []


@pytest.mark.parametrize("marks", ["‘’", "«»", "„“"])
def test_a_sessions_quote_goes_in_any_quotation_marks(marks):
    memory = Memory("ada")
    memory.add_session([{"role": "user", "content": "The kiln is cold."}], "chat")
    memory.write("a.md", f"- Cold.\n  - Evidence: chat:1 {marks[0]}kiln is cold{marks[1]}\n")
    memory.forget(session="chat")
    assert memory.read("a.md") == "- Cold.\n  - Evidence: [forgotten]\n"
