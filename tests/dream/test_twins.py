"""One change in several dreams, and a change that is accepted twice in different ways."""

import pytest

from dreamwell.app import reviewing
from dreamwell.dream.journal import load_dream, short_id
from dreamwell.errors import BadInput
from tests.commands import data, run
from tests.dream.cued_project import CuedProject, trap
from tests.dream.test_review import furnish, stumble
from tests.transcripts import Claude

TRAP = 2


@pytest.fixture
def dreams(project):
    """Each corrects a port, adds a trap and mends a link. The newer has one more session of the trap."""
    older = furnish(project).dream()["id"]
    return older, project.add(stumble(9)).dream()["id"]


def decisions(dream_id):
    return [change["decision"] for change in data("review", dream_id)["changes"]]


def has_trap(project):
    return any(b"-z" in text for text in project.files().values())


@pytest.mark.parametrize("flags", [["--all"], ["--group", "traps"]])
@pytest.mark.parametrize("order", [1, -1], ids=["in the older", "in the newer"])
def test_a_rejection_holds_in_the_other_dream(project, dreams, order, flags):
    rejecting, accepting = dreams[::order]
    run("reject", rejecting, TRAP)
    run("accept", accepting, *flags)
    assert not has_trap(project)


def test_the_newer_dream_reports_it_and_only_a_later_session_brings_it_back(project, dreams):
    older, newer = dreams
    run("reject", older, TRAP)
    assert decisions(newer) == ["open", "rejected", "open"]
    assert data("status", "--memory", project.memory)["open_changes"] == 2
    assert "add" not in [change["action"] for change in project.dream()["changes"]]
    run("accept", project.add(stumble(10)).dream()["id"], "--all")
    assert has_trap(project)


def test_a_policy_leaves_what_was_rejected_while_its_dream_was_in_hand(database, project, dreams):
    older, newer = dreams
    in_hand = load_dream(database, newer)
    run("reject", older, TRAP)
    assert reviewing.accept_by_policy(database, in_hand, "all").done == (1, 3)


@pytest.mark.parametrize("command", ["undo", "accept"])
@pytest.mark.parametrize("where", [0, 1], ids=["in the older", "in the newer"])
def test_taking_a_rejection_back_holds_in_both(dreams, where, command):
    run("reject", dreams[0], TRAP)
    run(command, dreams[where], TRAP)
    assert "rejected" not in decisions(dreams[0]) + decisions(dreams[1])


def test_another_correction_of_the_same_claim_stays_open(project):
    older = furnish(project).dream()
    newer = project.add(Claude(start="2026-04-01").user("The API listens on port 9191 now.")).dream()
    assert "9191" in newer["changes"][0]["after"]
    run("reject", older["id"], 1)
    assert decisions(newer["id"])[0] == "open"


def test_rejecting_what_another_dream_has_written_says_how_to_take_it_back(dreams):
    older, newer = dreams
    run("accept", newer, TRAP)
    assert f"`dreamwell undo {short_id(newer)} {TRAP}`" in run("reject", older, TRAP)
    assert decisions(newer)[TRAP - 1] == "accepted"


def test_accepting_again_in_another_way_is_refused(database, tmp_path, monkeypatch):
    shop = CuedProject(database, tmp_path).trapped("one").trapped("two")
    monkeypatch.chdir(shop.root)
    dream = shop.learn(trap("before `make test`"))
    shop.accept(dream)
    files = shop.files()
    assert "with its stop; undo it first" in run("accept", dream["id"], 1, "--no-stops", code=1)
    with pytest.raises(BadInput, match="in other words"):
        reviewing.accept(database, dream["id"], [1], texts={1: "Generate the client first."})
    run("accept", dream["id"], 1)
    assert shop.files() == files
