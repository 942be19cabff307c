"""Which store a repository gets as origins, paths and folders change. The repositories are real."""

import json
import shutil
import time

import pytest
from sqlalchemy import delete, insert

from dreamwell.database.schema.stores import store_keys
from dreamwell.hook import respond
from dreamwell.notes.catalog import list_stores
from dreamwell.project import identify, keys_of_kind
from tests.commands import data, run
from tests.sessions.test_discovery import claude_folder
from tests.test_project import git, repository
from tests.transcripts import Claude


class Checkout:
    """A repository, and what its owner and their agent do in it."""

    def __init__(self, root, home, monkeypatch):
        self.root, self.home, self.monkeypatch = root, home, monkeypatch

    @property
    def memory(self):
        return claude_folder(self.home, self.root) / "memory"

    def run(self, *arguments):
        self.monkeypatch.chdir(self.root)
        return run(*arguments)

    def data(self, *arguments):
        self.monkeypatch.chdir(self.root)
        return data(*arguments)

    def set_origin(self, name):
        git(self.root, "config", "remote.origin.url", f"https://example.org/{name}.git")

    def session(self, words):
        transcript = Claude(cwd=self.root).user(f"The password hint is {words}.").shell("ls", "src")
        transcript.write(self.memory.parent)
        return transcript

    def note(self, path, text):
        self.memory.mkdir(parents=True, exist_ok=True)
        (self.memory / path).write_text(text)

    def hook(self):
        payload = {"hook_event_name": "SessionStart", "cwd": str(self.root), "session_id": "s"}
        return respond(payload, ["codex"]).get("additionalContext", "")

    def knows(self):
        """All that the hook, a dream and a search give away. The hook runs first, and again at the end."""
        first = self.hook()
        self.run("init")
        self.run("dream")
        return first + self.run("search", "password hint") + self.run("brief") + self.hook()

    def rename(self, name):
        self.root = self.root.rename(self.root.with_name(name))

    def remove(self):
        shutil.rmtree(self.root)
        time.sleep(0.02)  # File times are coarse, and the next repository must be younger than these files.


@pytest.fixture
def checkout(tmp_path, home, monkeypatch):
    def make(name, origin=None):
        made = Checkout(repository(tmp_path / name), home, monkeypatch)
        if origin:
            made.set_origin(origin)
        return made

    return make


def work(checkout, word):
    """Leave a session and a note that hold `word`, and dream."""
    transcript = checkout.session(word)
    checkout.note(f"{word}.md", f"- The password hint of this project is {word}.\n")
    with (checkout.memory / "MEMORY.md").open("a") as index:
        index.write(f"- [About {word}]({word}.md)\n")
    checkout.run("dream")
    return transcript


def merge_as_released(database, checkout, store_id):
    """Older versions gave a store every key of whoever reached it by one, and had no `repository` keys."""
    keys = keys_of_kind(identify(str(checkout.root)).keys, "remote", "path", "git")
    with database.write() as connection:
        connection.execute(delete(store_keys).where(store_keys.c.key.in_(keys)))
        connection.execute(delete(store_keys).where(store_keys.c.key.startswith("repository:")))
        connection.execute(insert(store_keys), [{"key": key, "store": store_id} for key in keys])


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("moving", [(0, 1), (0,)])
def test_two_repositories_from_one_template_part(checkout, first, moving):
    pair, words = [checkout("north", "starter"), checkout("south", "starter")], ["walrus", "gecko"]
    work(pair[0], "walrus")
    pair[1].session("gecko")
    pair[1].run("dream")
    for number in moving:
        pair[number].set_origin(f"client-{number}")
    for number in (first, 1 - first):
        known = pair[number].knows()
        assert words[number] in known
        assert words[1 - number] not in known
    assert pair[0].data("init")["folder"] == str(pair[0].memory)


@pytest.mark.parametrize("is_seen", [True, False])
def test_a_changed_origin_keeps_its_notes_from_the_next_clone_of_the_old_one(checkout, is_seen):
    own = checkout("north", "starter")
    work(own, "walrus")
    store = own.data("init")["id"]
    own.set_origin("elsewhere/north")
    assert "walrus" in own.hook()
    if is_seen:
        own.run("brief")
    assert "walrus" not in checkout("south", "starter").knows()
    assert own.data("init")["id"] == store
    assert "walrus" in checkout("second", "elsewhere/north").knows()


def test_a_first_origin_keeps_the_store(checkout):
    own = checkout("north")
    work(own, "walrus")
    store = own.data("init")["id"]
    own.set_origin("north")
    assert "walrus" in own.hook()
    assert own.data("init")["id"] == store


def test_clones_of_a_local_template_part(checkout, tmp_path, home, monkeypatch):
    template = checkout("starter")
    git(tmp_path, "clone", "starter", "north")
    own = Checkout(tmp_path / "north", home, monkeypatch)
    template.run("init")
    own.run("init")
    own.set_origin("north")
    work(own, "walrus")
    assert "walrus" not in template.knows()


@pytest.mark.parametrize("is_seen_between", [True, False])
def test_two_clones_that_both_follow_a_move_keep_their_notes(checkout, is_seen_between):
    own, second = checkout("north", "old/north"), checkout("second", "old/north")
    work(own, "walrus")
    second.run("brief")
    second.set_origin("new/north")
    if is_seen_between:
        second.run("brief")
    own.set_origin("new/north")
    assert "About walrus" in own.run("brief")
    assert "About walrus" in second.run("brief")


def test_notes_that_are_left_behind_can_be_brought_along(checkout):
    own, fork = checkout("north", "north"), checkout("fork", "north")
    work(own, "walrus")
    fork.run("brief")
    fork.set_origin("ada/north")
    assert "earlier notes were left behind" in fork.run("brief")
    store = own.data("init")["id"]
    assert f"dreamwell init --bring {store}" in fork.run("init")
    assert f"dreamwell init --bring {store}" in str(fork.data("dream"))
    assert fork.data("init", "--bring", store)["warnings"] == []
    assert "About walrus" in fork.hook()
    assert fork.data("init")["id"] != store


@pytest.mark.parametrize("origin", ["south", None])
def test_a_reused_path_starts_anew(checkout, origin):
    old = checkout("job", "north")
    work(old, "walrus")
    old.session("heron")
    old.remove()
    new = checkout("job", origin)
    new.session("gecko")
    known = new.knows()
    assert "gecko" in known
    assert "walrus" not in known
    assert "heron" not in known
    assert "Claude Code still loads" in new.run("init")

    with (new.memory / "MEMORY.md").open("a") as index:
        index.write("- Deploy on Fridays\n")
    assert "Mended" in new.run("doctor")
    assert new.data("init")["folder"] == str(new.memory)
    assert not any("walrus" in file.read_text() for file in new.memory.rglob("*.md"))
    assert "Deploy on Fridays" in new.hook()
    back = checkout("north", "north").knows()
    assert "About walrus" in back
    assert "Fridays" not in back


def test_a_fresh_clone_at_the_same_path_keeps_everything(checkout):
    old = checkout("job", "north")
    work(old, "walrus")
    old.session("heron")
    old.remove()
    known = checkout("job", "north").knows()
    assert "About walrus" in known
    assert "heron" in known


def test_doctor_parts_a_store_that_a_template_merged(checkout, database):
    north, south = checkout("north", "starter"), checkout("south", "starter")
    own = work(north, "walrus")
    store = north.data("init")["id"]
    theirs = south.session("gecko")
    south.run("dream")
    for repo in (north, south):
        repo.set_origin(repo.root.name)
        merge_as_released(database, repo, store)
    claim = '## R-00{} {}\n- Rule: the password hint is {}\n- Evidence: {}:1 "hint"\n'
    kept = claim.format(1, "One", "walrus", own.id[:8])
    north.note("rules.md", kept + claim.format(2, "Two", "gecko", theirs.id[:8]))
    north.note("lizard.md", f"---\noriginSessionId: {theirs.id}\n---\nThe gecko ships in May.\n")
    north.note("MEMORY.md", "- [About walrus](walrus.md)\n- [The gecko](lizard.md)\n")
    assert "dreamwell doctor" in south.run("brief")

    remedies = " ".join(finding["remedy"] for finding in north.data("doctor")["findings"])
    assert f"check them in {north.memory}: walrus.md." in remedies
    assert (north.memory / "rules.md").read_text() == kept
    assert "The gecko" in south.hook()
    assert "gecko" not in north.knows()
    assert "walrus" not in south.knows()
    assert "hint is gecko" in (south.memory / "rules.md").read_text()
    assert north.data("doctor")["findings"] == []


def test_doctor_parts_a_store_that_a_reused_path_merged(checkout, database):
    old = checkout("job", "north")
    work(old, "walrus")
    store = old.data("init")["id"]
    old.remove()
    new = checkout("job", "south")
    merge_as_released(database, new, store)
    work(new, "gecko")
    new.run("doctor")
    known, back = new.knows(), checkout("north", "north").knows()
    assert "About gecko" in known
    assert "walrus" not in known
    assert "About walrus" in back
    assert "gecko" not in back


def test_projects_that_are_given_one_folder_stay_together(checkout, tmp_path):
    pair = [checkout("north", "north"), checkout("south", "south")]
    stores = {one.data("init", tmp_path / "team")["id"] for one in pair}
    assert pair[0].data("doctor")["findings"] == []
    assert {one.data("init")["id"] for one in pair} == stores
    assert len(stores) == 1


@pytest.mark.parametrize("origin", ["north", None])
def test_after_a_rename_the_notes_are_where_the_agent_loads_them(checkout, origin):
    own = checkout("north", origin)
    work(own, "walrus")
    own.note("setup.md", "- Use make\n")
    own.run("dream")
    own.note("walrus.md", "- Reworded\n")
    own.session("heron")
    own.rename("renamed")
    own.note("setup.md", "- Use just\n")
    own.note("MEMORY.md", "- [Setup](setup.md)\n")
    assert "heron" in own.knows()
    assert own.data("init")["folder"] == str(own.memory)
    assert {file.name: file.read_text() for file in own.memory.iterdir()} == {
        "MEMORY.md": "- [Setup](setup.md)\n- [About walrus](walrus.md)\n",
        "setup.md": "- Use just\n",
        "setup-2.md": "- Use make\n",
        "walrus.md": "- Reworded\n",
    }
    assert len(own.data("history", "walrus.md")["versions"]) == 2
    assert "walrus" not in checkout("north", "south").knows()


def test_notes_inside_a_renamed_repository_are_followed(checkout):
    own = checkout("north")
    own.run("init", "notes")
    own.rename("renamed")
    assert own.data("init")["folder"] == str(own.root / "notes")


def test_init_brings_the_notes_along_and_overwrites_none(checkout):
    own = checkout("north")
    work(own, "walrus")
    folder = own.root / "notes"
    folder.mkdir()
    (folder / "walrus.md").write_text("- Mine\n")
    (folder / "index.md").write_bytes(b"# Team\r\n\r\n- [Mine](walrus.md)")
    said = own.run("init", "notes")
    assert "Copied 2 notes" in said
    assert "the copy is walrus-2.md" in said
    expected = {
        "index.md": b"# Team\r\n\r\n- [Mine](walrus.md)\r\n- [About walrus](walrus-2.md)\r\n",
        ".gitattributes": b"/index.md merge=union\n",
        "walrus.md": b"- Mine\n",
        "walrus-2.md": (own.memory / "walrus.md").read_bytes(),
    }
    assert "Copied" not in own.run("init", "notes")
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == expected


def test_init_brings_notes_to_a_folder_that_has_a_store(checkout, tmp_path):
    own = checkout("north")
    work(own, "walrus")
    folder = tmp_path / "team"
    folder.mkdir()
    (folder / "a.md").write_text("- Ours\n")
    own.run("dream", "--memory", folder)
    own.run("init", folder)
    assert sorted(file.name for file in folder.iterdir()) == ["MEMORY.md", "a.md", "walrus.md"]
    assert "The password hint is walrus" in own.run("search", "password hint")


def test_dreaming_every_project_makes_no_store_for_a_path_that_was_renamed(checkout, database):
    own = checkout("north")
    work(own, "walrus")
    own.rename("renamed")
    own.run("brief")
    own.run("dream", "--all")
    assert [store.name for store in list_stores(database)] == ["renamed"]


def test_a_transcript_that_names_another_origin_shows_that_a_path_was_reused(checkout, home):
    old = checkout("job", "north")
    old.session("walrus")
    meta = {"cwd": str(old.root), "git": {"repository_url": "git@example.org:north.git"}}
    rollout = home / ".codex" / "sessions" / "rollout-1.jsonl"
    rollout.parent.mkdir(parents=True)
    rollout.write_text(json.dumps({"type": "session_meta", "payload": meta}))
    old.remove()
    new = checkout("job", "south")
    new.session("gecko")
    assert "walrus" not in new.knows()
    assert "1 transcript of another repository" in str(new.data("dream"))


def test_a_forgotten_session_stays_forgotten_in_the_new_store(checkout):
    north, south = checkout("north", "starter"), checkout("south", "starter")
    work(north, "walrus")
    forgotten = south.session("heron")
    south.session("gecko")
    south.run("dream")
    south.run("forget", "--session", forgotten.id, "--yes")
    south.set_origin("south")
    known = south.knows()
    assert "gecko" in known
    assert "heron" not in known


def test_bare_repositories_on_this_machine_are_origins(checkout, tmp_path):
    north, south, second = checkout("north"), checkout("south"), checkout("second")
    for name in ("starter", "north", "south"):
        git(tmp_path, "init", "--bare", f"{name}.git")
    for own in (north, south):
        git(own.root, "remote", "add", "origin", tmp_path / "starter.git")
        own.run("brief")
    for own in (north, south):
        git(own.root, "remote", "set-url", "origin", f"file://{own.root}.git")
    git(second.root, "remote", "add", "origin", "../north.git")
    work(north, "walrus")
    assert "walrus" not in south.knows()
    assert "About walrus" in second.knows()


def test_a_path_that_is_reused_for_a_clone_of_another_folder_starts_anew(
    checkout, tmp_path, home, monkeypatch
):
    job = Checkout(tmp_path / "job", home, monkeypatch)
    git(tmp_path, "clone", checkout("north").root, "job")
    work(job, "walrus")
    job.remove()
    git(tmp_path, "clone", checkout("south").root, "job")
    job.session("gecko")
    assert "walrus" not in job.knows()
