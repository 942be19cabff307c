"""`dreamwell sync` from two machines, each with its own home, against a real server."""

import json
import shutil

import pytest
from click.testing import CliRunner

from dreamwell.cli import main
from dreamwell.recall.queue import enqueue
from tests.transcripts import Claude

LINES = "one\ntwo\nthree\nfour\nfive\n"


class Machine:
    def __init__(self, site, store, root, rights=("write", "upload")):
        self.root, self.home, self.folder = root, root / "home", root / "notes"
        self._environment = {"DREAMWELL_HOME": str(self.home), "DREAMWELL_KEY": site.key({store: rights})}
        self.first = self.sync("--url", site.url, "--store", store)

    def run(self, *arguments):
        return CliRunner(env=self._environment).invoke(main, arguments, catch_exceptions=False)

    def sync(self, *options):
        result = self.run("sync", str(self.folder), "--json", *options)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    def write(self, path, text):
        (self.folder / path).write_bytes(text.encode())

    @property
    def notes(self):
        files = (file for file in self.folder.rglob("*") if file.is_file())
        return {f"/{file.relative_to(self.folder).as_posix()}": file.read_bytes().decode() for file in files}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path / "shop")
    return tmp_path / "shop"


def test_edits_on_two_machines_merge_and_none_is_lost(site, tmp_path):
    names = ("merged", "appended", "clash", "deleted", "revived")
    store = site.store({f"/{name}.md": LINES for name in names} | {"/规则/a.txt": "a\r\n"})
    ada, bo = (Machine(site, store, tmp_path / name) for name in ("ada", "bo"))
    for machine, word, place in ((ada, "ADA", "one"), (bo, "BO", "five")):
        machine.write("merged.md", LINES.replace(place, word))
        machine.write("appended.md", f"{LINES}{word}\n")
        machine.write("clash.md", LINES.replace("three", word))
        machine.write(f"{word}.md", word)
    (ada.folder / "deleted.md").unlink()
    (ada.folder / "revived.md").unlink()
    bo.write("revived.md", "still needed")
    ada.sync()
    [copy] = bo.sync()["conflicts"]
    ada.sync()
    assert (
        ada.notes
        == bo.notes
        == site.notes(store)
        == {
            "/merged.md": "ADA\ntwo\nthree\nfour\nBO\n",
            "/appended.md": f"{LINES}ADA\nBO\n",
            "/clash.md": LINES.replace("three", "ADA"),
            f"/{copy}": LINES.replace("three", "BO"),
            "/revived.md": "still needed",
            "/ADA.md": "ADA",
            "/BO.md": "BO",
            "/规则/a.txt": "a\r\n",
        }
    )
    assert not any(bo.sync().values())


def test_what_cannot_move_is_named_and_stays(site, tmp_path):
    store = site.store({"/a.md": LINES, "/A.md": "twin", "/.hidden.md": ""})
    reader = Machine(site, store, tmp_path, ["read"])
    assert {each["path"] for each in reader.first["skipped"]} == {"a.md", ".hidden.md"}
    reader.write("A.md", "mine")
    assert "lacks the write right" in str(reader.sync()["skipped"])
    assert (reader.notes, site.notes(store)["/A.md"]) == ({"/A.md": "mine"}, "twin")


def test_a_missing_folder_deletes_nothing(site, tmp_path):
    store = site.store({"/a.md": LINES})
    machine = Machine(site, store, tmp_path)
    shutil.rmtree(machine.folder)
    assert "is missing" in machine.run("sync", str(machine.folder)).output
    machine.sync("--unbind")
    machine.sync("--url", site.url, "--store", store)
    assert machine.notes == site.notes(store) == {"/a.md": LINES}


def test_an_erasure_reaches_files_and_their_history(site, tmp_path):
    text = "Ottoline"
    old = f"{text}\n{LINES}"
    store = site.store({"/plain.md": old, "/edited.md": old, "/clash.md": old, f"/{text}.md": "x"})
    machine = Machine(site, store, tmp_path / "ada")
    machine.write("plain.md", f"{old}six\n")
    machine.sync()
    machine.write("edited.md", old.replace("five", "FIVE"))
    machine.write("clash.md", old.replace("three", "mine"))
    [clash] = [each for each in site.api.memory_stores.memories.list(store) if each.path == "/clash.md"]
    site.api.memory_stores.memories.update(
        clash.id, memory_store_id=store, content=old.replace("three", "theirs")
    )
    site.post("/v1/forget", text=text, memory_store_id=store)

    [copy] = machine.sync()["conflicts"]
    assert machine.notes == site.notes(store)
    assert (machine.notes[f"/{copy}"], "FIVE" in machine.notes["/edited.md"]) == ("mine\n", True)
    assert text not in str(machine.notes)
    left = machine.run("forget", text, "--json").stdout
    assert json.loads(left)["stores"] == []
    assert not [
        file for file in machine.root.rglob("*") if file.is_file() and text.encode() in file.read_bytes()
    ]


def test_queued_transcripts_go_up_redacted_and_once(site, tmp_path, project):
    store = site.store()
    machine = Machine(site, store, tmp_path / "ada")
    secret = "ghp_" + "a1B2" * 9
    session = (
        Claude(cwd=project).add(type="mode").user(f"Deploy with {secret}").shell("make", "boom", error=True)
    )

    def ends(transcript):
        enqueue(str(machine.home), str(transcript.write(tmp_path / "transcripts")))

    ends(session)
    ends(Claude(cwd=tmp_path / "another project").user("Not this store's business"))
    assert [machine.sync(*options)["sessions"] for options in (["--notes-only"], [], [])] == [0, 1, 0]
    ends(session.user("Thanks"))
    assert machine.sync()["sessions"] == 1
    events = site.get(f"/v1/memory_stores/{store}/events", session=session.id)["data"]
    assert [(each["line"], each["origin"]) for each in events] == [
        (2, "user"),
        (3, "tool"),
        (4, "tool"),
        (5, "user"),
    ]
    assert secret not in str(events)


def test_a_store_is_found_by_its_name_and_a_slip_makes_none(site, tmp_path):
    store = site.store({"/a.md": LINES}, name="bakery")
    site.store(name="mill")

    def sync(name, key):
        arguments = ["sync", str(tmp_path / "notes"), "--url", site.url, "--store", name]
        return CliRunner(env={"DREAMWELL_KEY": key}).invoke(main, arguments, catch_exceptions=False).output

    key = site.key({store: ("write", "upload")})
    assert "1 note received" in sync("bakery", key)
    assert "no store called mill that this key may read" in sync("mill", key)
    assert "no store called bakeyr" in sync("bakeyr", site.admin)
    assert "bakeyr" not in [listed.name for listed in site.api.memory_stores.list()]
    twin = site.store(name="bakery")
    assert f"give one of their ids: {twin}, {store}" in sync("bakery", site.admin)
    assert "0 notes received" in sync("bakery", key)
