"""What each released format stored opens whole. A home in `released/` is never written again."""

import json
import shutil
from pathlib import Path

import pytest

from dreamwell import Memory
from dreamwell.database.connection import FORMAT
from dreamwell.dream.journal import dismissed_leads
from tests.commands import data, run
from tests.surface import surface

RELEASED = Path(__file__).parent / "released"


def test_this_format_has_a_home():
    assert (RELEASED / FORMAT / "dreamwell.db").is_file()


@pytest.fixture
def bakery(home):
    shutil.copytree(RELEASED / "0001", home / ".dreamwell")
    data("doctor")
    return Memory("bakery")


def test_cues_and_dismissed_leads_of_format_0002(home):
    shutil.copytree(RELEASED / "0002", home / ".dreamwell")
    data("doctor")
    bakery = Memory("bakery")
    assert "- Cue: before `make up` on branch `main`" in bakery.read("oven.md")
    assert dismissed_leads(bakery._database, bakery._store.id) == {"5ca1ab1e"}


def test_notes_sessions_and_keys_of_format_0001(bakery):
    assert bakery.read("烤箱.md") == "- 烤箱每周一保养。\r\n"
    *_, first = data("history", "index.md", "--store", "bakery")["versions"]
    assert "port 8000" in run("history", "--show", first["id"], "--store", "bakery")
    assert {hit.source for hit in bakery.search("unknown flag", within="sessions")} == {"trap-1", "trap-2"}
    assert "`make up -z`" in bakery.brief()
    assert "ada" in run("keys", "list")
    bakery.add_session([{"role": "user", "content": "Is it marzipan, or ACME-123?"}], "later")
    assert bakery.search("marzipan") == bakery.search("ACME-123") == []


def test_a_dream_of_format_0001_can_be_decided_and_undone(bakery):
    dream = data("review", "drm_6a238b6cf84e6b732bc0c00c")
    assert [change["decision"] for change in dream["changes"]] == ["open", "accepted", "rejected", "open"]
    run("accept", dream["id"], "--all")
    assert "port 9090" in bakery.read("index.md")
    run("undo", dream["id"])
    assert bakery.read("index.md") == "# Memory\n\n- The API listens on port 8080.\n"
    assert not any("cents" in change.after for change in bakery.dream().changes)


def test_a_waiting_task_of_format_0001_can_be_answered(bakery):
    task = json.loads(run("task", "next"))
    assert "We bake at four." in task["prompt"]
    answer = '{"findings": [], "observations": [], "requests": []}'
    dream = data("task", "answer", task["id"], input=answer)["dream"]
    assert data("resume", dream)["sessions"]["read"] == 1


@pytest.mark.parametrize("released", sorted(RELEASED.glob("surface-*.txt")), ids=lambda path: path.stem)
def test_all_that_a_release_offered_to_programs_is_still_offered(released):
    offered = released.read_text(encoding="utf-8").splitlines()
    assert sorted(set(offered) - set(surface())) == []
