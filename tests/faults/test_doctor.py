import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from dreamwell import Memory
from dreamwell.database.blobs import pack
from dreamwell.database.connection import open_database
from dreamwell.doctor.checkup import check_everything
from dreamwell.errors import DreamwellError
from dreamwell.notes.catalog import list_stores
from dreamwell.notes.store import write
from dreamwell.recall.queue import enqueue
from tests.commands import data, run
from tests.dream.test_review import furnish
from tests.notes.test_faults import was_killed
from tests.transcripts import Chat, Claude

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and file modes")


@pytest.fixture
def used(project):
    dream = furnish(project).dream()
    run("accept", dream["id"], 1)
    assert data("search", "port", "--memory", project.memory)["hits"]
    return dream


@pytest.fixture
def sql(database):
    def execute(statement, *values):
        with closing(sqlite3.connect(database.home / "dreamwell.db", isolation_level=None)) as connection:
            return connection.execute(statement, values).fetchall()

    return execute


@pytest.fixture
def doctor(project):
    """Gives the checks that found something. Notes never change, and what is mended stays mended."""

    def examine(code=0):
        notes = project.files()
        found = data("doctor", code=code)["findings"]
        assert data("doctor", code=code) == {
            "ok": not code,
            "findings": [f for f in found if not f["mended"]],
        }
        assert project.files() == notes
        return {each["check"] for each in found}

    return examine


def test_a_sound_home_has_nothing_to_report(used, doctor):
    assert doctor() == set()
    assert "All is well" in run("doctor")


@pytest.mark.parametrize(
    "cut",
    [
        lambda d: d[: len(d) // 2],
        lambda d: b"junk" * 25 + d[100:],
        lambda d: d[:40960] + b"\xff" * 8192 + d[49152:],
    ],
)
def test_a_damaged_database_is_named_and_nothing_is_changed(used, database, doctor, cut):
    file = database.home / "dreamwell.db"
    database.engine.dispose()
    file.write_bytes(damaged := cut(file.read_bytes()))
    assert doctor(1) == {"database"}
    assert file.read_bytes() == damaged


def test_a_lost_table_or_database_is_noticed(used, database, sql, doctor, tmp_path, monkeypatch):
    sql("DROP TABLE scores")
    assert doctor(1) == {"database"}
    moved = shutil.copytree(database.home, tmp_path / "moved", ignore=shutil.ignore_patterns("*.db"))
    monkeypatch.setenv("DREAMWELL_HOME", str(moved))
    assert doctor(1) == {"leftovers"}


@pytest.mark.parametrize("damage", [None, b"junk", pack(b"other")])
def test_content_comes_back_from_notes_and_transcripts(used, project, sql, doctor, damage):
    before = sorted(sql("SELECT * FROM blobs"))
    chosen = "hash NOT IN (SELECT report FROM dreams)"
    sql(f"UPDATE blobs SET data = ? WHERE {chosen}", damage) if damage else sql(
        f"DELETE FROM blobs WHERE {chosen}"
    )
    assert doctor() == {"content"}
    assert sorted(sql("SELECT * FROM blobs")) == before


def test_content_with_no_copy_is_named_and_can_be_given_up(sql, doctor):
    memory = Memory("ada")
    memory.write("a.md", "- First.\n")
    id = memory.add_session(Chat().user("Hello.").messages)
    sql("UPDATE blobs SET data = x'00'")
    assert doctor(1) == {"content"}
    assert f"forget --session {id}" in (said := run("doctor", code=1))
    assert "a.md in ada" in said
    run("forget", "--session", id, "--yes")
    assert id not in run("doctor", code=1)


def test_one_flipped_bit_is_never_read_as_other_text(sql):
    Memory("ada").write("a.md", "- Port 8080.\n")
    [(stored,)] = sql("SELECT data FROM blobs")
    sql("UPDATE blobs SET data = ?", stored.replace(b"8080", b"8081"))
    with pytest.raises(DreamwellError, match="dreamwell doctor"):
        Memory("ada").read("a.md")


def test_a_lost_report_fails_its_dream_and_not_the_next(used, project, sql, doctor):
    sql("DELETE FROM blobs WHERE hash IN (SELECT report FROM dreams)")
    assert doctor() == {"content"}
    assert project.dream()["changes"]


def test_heads_and_versions_are_brought_together(used, project, sql, doctor):
    memory = Memory("ada")
    for path, text in [("a.md", "one"), ("a.md", "two"), ("b.md", "three"), ("c.md", "four")]:
        memory.write(path, text)
    memory.delete("c.md")
    sql(
        "DELETE FROM note_versions WHERE path IN ('a.md', 'ports.md') "
        "AND number IN (SELECT version FROM note_heads)"
    )
    sql("DELETE FROM note_heads WHERE path = 'b.md'")
    assert doctor() == {"history"}
    assert {path: memory.read(path) for path in memory.paths()} == {"a.md": "one", "b.md": "three"}
    assert len(data("history", "ports.md", "--memory", project.memory)["versions"]) == 2


@posix
def test_an_unfinished_write_is_settled(used, database, doctor):
    [store] = list_stores(database)
    assert was_killed(database, store, 3, lambda *s: write(*s, "new.md", b"new\n", None, "ann"))
    assert "writes" in doctor()


def test_a_missing_folder_is_named_until_it_is_back(used, project, doctor):
    away = project.memory.rename(project.folder / "away")
    assert doctor(1) == {"folders"}
    away.rename(project.memory)
    assert doctor() == set()


def test_a_damaged_index_is_built_again(used, project, database, doctor):
    for name, end in (("*.idx", 5), ("*.store", None), ("meta.json", 5), ("manifest", None)):
        file = next(database.home.glob(f"index/memstore_*/{name}"))
        whole = file.read_bytes()
        file.write_bytes(bytes([whole[0] ^ 1]) + whole[1:end])
        assert doctor() == {"index"}
        assert data("search", "port", "--memory", project.memory)["hits"]


def test_on_postgresql(project, doctor, monkeypatch, request):
    monkeypatch.setenv("DREAMWELL_DATABASE_URL", request.getfixturevalue("postgresql"))
    run("accept", furnish(project).dream()["id"], 1)
    assert doctor() == set()
    with open_database().write() as connection:
        connection.exec_driver_sql("UPDATE blobs SET data = 'junk'")
        connection.exec_driver_sql("DELETE FROM note_heads WHERE path = 'ports.md'")
    assert doctor() == {"content", "history"}
    open_database().engine.dispose()


DIES = """import os, dreamwell
memory = dreamwell.Memory("ada")
memory.add_session([{"role": "user", "content": "I moved to Leeds."}])
memory.dream(model=lambda prompt, schema: os._exit(9))"""


@posix
def test_a_killed_dream_is_failed_and_a_live_one_left_alone(sql, doctor):
    assert subprocess.run([sys.executable, "-c", DIES], check=False).returncode == 9
    assert doctor() == {"dreams"}
    assert sql("SELECT status FROM dreams") == [("failed",)]
    seen = []

    def model(prompt, schema):
        seen.append(check_everything(Path(os.environ["DREAMWELL_HOME"])))
        return {"findings": [], "observations": [], "requests": []}

    Memory("ada").dream(model=model)
    assert seen[0] == []


def test_leftovers_go_unless_they_are_the_only_copy(used, database, doctor):
    staging, outputs = (next(database.home.glob(f"{name}/*/")) for name in ("staging", "dreams"))
    (staging / "1.new").write_text("ours")
    (staging / "2.old").write_text("somebody's edit")
    for name, age in ((".dreamwell-old", 3600), (".dreamwell-busy", 0)):
        (outputs / name).mkdir(0o700)
        os.utime(outputs / name, (time.time() - age,) * 2)
    assert "leftovers" in doctor(1)
    assert [path.name for path in (*staging.glob("?.*"), *outputs.glob(".*"))] == ["2.old", ".dreamwell-busy"]


@posix
def test_modes_are_mended_on_our_files_alone(used, project, database, doctor):
    theirs = database.home / "theirs.txt"
    theirs.touch()
    for path in (
        database.home / "dreamwell.db",
        database.home / "index",
        theirs,
        project.memory / "ports.md",
    ):
        path.chmod(0o755)
    assert doctor() == {"modes"}
    assert (database.home / "dreamwell.db").stat().st_mode & 0o077 == 0
    assert {path.stat().st_mode & 0o777 for path in (theirs, project.memory / "ports.md")} == {0o755}


@pytest.mark.parametrize("text", ["max_new_note = 3", "model = ", 'redact = ["("]'])
def test_bad_settings_are_named_with_the_queue_that_they_block(database, doctor, tmp_path, text):
    (database.home / "settings.toml").write_text(text)
    enqueue(str(database.home), str(Claude(cwd=tmp_path).user("Hello.").write(tmp_path)))
    assert doctor(1) >= {"settings", "hook"}
    (database.home / "settings.toml").unlink()
    assert doctor() == set()


def test_the_hooks_files_are_written_again(database, doctor, tmp_path):
    enqueue(str(database.home), str(Claude(cwd=tmp_path).user("Hello.").write(tmp_path)))
    assert doctor() == set()
    file = next(database.home.glob("prepared/*/briefing"))
    whole = file.read_bytes()
    file.write_bytes(whole[:9])
    assert doctor() == {"hook"}
    assert file.read_bytes() == whole
