import json
from dataclasses import replace

import msgspec
import pytest
from click.testing import CliRunner

from dreamwell import BadInput, Memory, NotFound, Tools
from dreamwell.cli import main
from dreamwell.dream.journal import load_dream
from dreamwell.notes.catalog import get_store, open_store
from dreamwell.notes.store import list_notes, write
from dreamwell.recall.layers import layers_of, open_scratch, open_shared, scratchpads, set_shared
from dreamwell.tools.toolbox import Toolbox
from tests.transcripts import Chat

RULE = "Always run `make codegen` before the tests"


def names(database, store, owner=None):
    return [(layer.name, layer.writable) for layer in layers_of(database, store, owner)]


@pytest.fixture
def project(database, tmp_path):
    return open_store(database, ["test:shop"], "shop", tmp_path / "shop")


@pytest.fixture
def company():
    return Memory("company")


@pytest.fixture
def team(company):
    team = Memory("team", shared=company)
    said = f"The merger with Quince is secret. {RULE}{', and so on' * 20}, says Marmalade."
    team.add_session(Chat().user(said).assistant("Understood, Zebedee.").messages, "s1")
    Tools(team).call("memory_remember", {"claim": RULE, "kind": "rule", "evidence": [RULE]})
    return team


def test_only_a_trusted_project_sees_the_common_store_unasked(database, project):
    assert names(database, project) == [("project", True)]
    common = open_shared(database, project)
    open_scratch(database, project)
    assert names(database, project) == [("shared", False), ("project", True), ("scratch", True)]
    for store in (common, Memory("customer")._store, Memory("shared")._store):
        assert names(database, store) == [("project", True)]
    assert ("shared", False) not in names(database, replace(project, untrusted=True))
    set_shared(database, project, None)
    assert ("shared", False) not in names(database, project)
    with pytest.raises(BadInput, match="no shared store"):
        open_shared(database, project)


def test_a_scratchpad_is_its_owners_alone(database, project):
    def call(owner, name, **arguments):
        open_scratch(database, project, owner)
        return Toolbox(database, layers_of(database, project, owner), owner).call(name, arguments).text

    call("ada", "memory_write", path="plan.md", text="Try the quince branch", place="scratch")
    assert "[scratch] plan.md" in call("ada", "memory_search", query="quince")
    assert "plan.md" not in call("bob", "memory_search", query="quince") + call("bob", "memory_read")
    assert list_notes(database, project) == [] and len(scratchpads(database, project)) == 2


def test_a_shared_store_shows_its_notes_and_not_its_sessions(company, team):
    company.write("policy.md", "Refunds take ten days\n")
    company.add_session(Chat().user("Refunds for Mallory are blocked").messages, "private")
    tools = Tools(Memory("team"))
    assert [hit.source for hit in team.search("refunds")] == ["policy.md"]
    found = tools.call("memory_search", {"query": "refunds"})
    assert "[shared] policy.md" in found and "Mallory" not in found
    assert "no session" in tools.call("memory_read", {"path": "private:1", "place": "sessions"})
    assert "Error" in tools.call("memory_write", {"path": "a.md", "text": "a", "place": "shared"})
    assert company.paths() == ["policy.md"]


def test_a_lesson_moves_up_only_through_review(company, team):
    other, dream = Memory("other", shared=company), team.promote("R-001")
    assert [(each.status, each.is_editable) for each in dream.changes] == [("confirmed", True)]
    assert company.paths() == [] and "codegen" not in other.brief()
    with pytest.raises(NotFound):
        team.accept(dream)
    company.accept(dream)
    assert "codegen" in other.brief() and "codegen" not in Memory("stranger").brief()
    assert team.promote("R-001").refused[0].reason == "the shared store has it already"
    assert not company.dream().changes
    company.undo(dream)
    assert company.paths() == []


def test_a_promotion_keeps_only_the_quotes_that_it_shows(database, company, team):
    dream = team.promote("rules/verified.md")
    company.accept(dream)
    kept = msgspec.json.encode(load_dream(database, dream.id)).decode()
    kept += "".join(company.read(path) for path in company.paths())
    assert RULE in kept and not dream.inputs.sessions
    for word in ("Quince", "Marmalade", "Zebedee"):
        assert word not in kept and not company.search(word)


def test_a_trap_goes_up_with_its_fix_and_its_trigger(company):
    team = Memory("team", shared=company)
    for day in (1, 2, 3):
        chat = Chat(start=f"2026-01-0{day}").user(f"Pack order {day}")
        chat.shell("packer build --fast", "packer: unknown flag --fast", True)
        team.add_session(chat.shell("packer build --quick", "built").messages)
    (learned,) = (dream := team.dream()).changes
    team.accept(dream)
    (change,) = team.promote("R-001").changes
    assert change.after.split("## ")[1] == learned.after.split("## ")[1]
    assert change.proposal.trigger == learned.proposal.trigger and len(change.evidence) == 2


def test_a_status_must_be_earned_again(company, team):
    entries = [
        '## R-008 Ports\n- Fact: The port is 7070\n- Evidence: s1:1 "port 7070"\n- Status: confirmed\n',
        "## R-009 Hosts\n- Fact: The host is blue\n- Status: disputed\n",
    ]
    team.write("a.md", "\n".join(entries))
    dream = team.promote("a.md")
    assert [each.status for each in dream.changes] == ["unconfirmed"]
    assert "Evidence" not in dream.changes[0].after and "R-008" in dream.remarks[0]
    assert [each.reason for each in dream.refused] == ["it is disputed"]
    with pytest.raises(NotFound, match="no claim R-404"):
        team.promote("R-404")
    with pytest.raises(BadInput, match="no shared store"):
        company.write("a.md", "Be kind\n") and company.promote("a.md:1")


def test_the_command_line(database, tmp_path, monkeypatch):
    def run(*arguments, status=0):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stdout

    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path / "shop")
    run("init", "notes", "--shared", "notes/up", status=1)
    store = json.loads(run("init", "notes", "--shared", str(tmp_path / "up"), "--json"))["id"]
    write(database, get_store(database, store), "a.md", b"- Prefer small commits\n", None, "test")
    assert "dreamwell accept" in run("promote", "a.md:1")
    dream = json.loads(run("promote", "a.md:1", "--json"))
    assert not (tmp_path / "up").exists()
    run("accept", dream["id"], "--all")
    assert "Prefer small commits" in (tmp_path / "up" / "index.md").read_text()
    assert "has it already" in run("promote", "a.md:1", status=1)
    assert json.loads(run("init", "--no-shared", "--json"))["shared"] is None
