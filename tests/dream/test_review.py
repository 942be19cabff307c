import itertools
import subprocess
import sys
from pathlib import Path

import pytest

from dreamwell.dream import review
from tests.commands import Project, data, run
from tests.transcripts import Claude

INDEX = "\ufeff# Memory\r\n\r\n- [Ports](ports.md) — the API listens on port 8080\r\n- [Ships](shipping.md)"
PORTS = "---\r\nodd: [key\r\n---\r\n- The API listens on port 8080.\r\n- Staging listens on port 7070.\r\n"


def stumble(day):
    return (
        Claude(start=f"2026-03-{day:02}").shell("make up -z", "unknown flag: -z", True).shell("make up", "ok")
    )


def furnish(project):
    project.note("MEMORY.md", INDEX)
    project.note("ports.md", PORTS)
    project.note("old/shipping.md", "Ship on Fridays.\n".encode("utf-16"))
    return project.add(stumble(1), stumble(2), Claude().user("The API listens on port 9090 now."))


@pytest.fixture
def dream(project):
    dream = furnish(project).dream()
    assert [change["action"] for change in dream["changes"]] == ["correct", "add", "link"]
    return dream


def test_a_dream_leaves_its_input_and_yields_a_new_store(project):
    before = furnish(project).files()
    dream = project.dream("--out", project.folder / "new")
    assert project.files() == before
    run("accept", dream["id"], "--all")
    assert {path: (Path(dream["output"]) / path).read_bytes() for path in project.files()} == project.files()


def test_accepting_splices_and_a_second_dream_is_empty(project, dream):
    run("accept", dream["id"], "--all")
    files = project.files()
    assert files["ports.md"] == PORTS.replace("8080", "9090").encode()
    assert files["MEMORY.md"].startswith(INDEX.replace("8080", "9090").replace("(ship", "(old/ship").encode())
    assert b"\n" not in files["MEMORY.md"].replace(b"\r\n", b"")
    assert project.dream()["changes"] == []


def test_any_order_gives_one_result_and_undo_the_exact_bytes(project, dream):
    before, results = project.files(), []
    for order in itertools.permutations((1, 2, 3)):
        for number in order:
            run("accept", dream["id"], number)
        results.append(project.files())
        run("undo", dream["id"])
        assert project.files() == before
    assert all(result == results[0] != before for result in results)


def test_an_edit_since_the_dream_makes_a_change_stale(project, dream):
    edited = project.note("ports.md", PORTS + "- Mine.\r\n").read_bytes()
    outcome = data("accept", dream["id"], "--all", code=1)
    assert (outcome["done"], outcome["stale"]) == ([2, 3], [{"number": 1, "path": "ports.md"}])
    assert project.files()["ports.md"] == edited


def test_undo_keeps_a_later_edit_to_other_lines(project, dream):
    run("accept", dream["id"], 1)
    project.note("ports.md", project.files()["ports.md"] + b"- Mine.\r\n")
    run("undo", dream["id"])
    assert project.files()["ports.md"] == (PORTS + "- Mine.\r\n").encode()


def test_undo_does_not_force_an_edit_to_the_same_line(project, dream):
    run("accept", dream["id"], 1)
    edited = project.note("ports.md", PORTS.replace("8080", "9191")).read_bytes()
    assert "stale" in run("undo", dream["id"], code=1)
    assert project.files()["ports.md"] == edited


def test_a_rejected_change_needs_new_evidence(project, dream):
    run("reject", dream["id"], 2)
    assert [change["action"] for change in project.dream()["changes"]] == ["correct", "link"]
    assert "add" in [change["action"] for change in project.add(stumble(9)).dream()["changes"]]


def test_with_nothing_new_the_same_changes_are_offered(project, dream):
    assert project.dream() == dream


def test_edit_and_accept(project, dream, database):
    review.accept(database, dream["id"], [2], texts={2: "Never pass `-z` to make."})
    assert sum(b"Never pass `-z` to make." in text for text in project.files().values()) == 1
    assert "add" not in [change["action"] for change in project.dream()["changes"]]


KILLED = """
import os, sys
from dreamwell.cli import main
from dreamwell.notes import staging
write, left = staging._change_file, int(sys.argv[2])
def dying(*arguments, **keywords):
    global left
    write(*arguments, **keywords)
    if (left := left - 1) == 0:
        os._exit(9)
staging._change_file = dying
main(["accept", sys.argv[1], "--all"])
"""


@pytest.mark.parametrize("writes", [1, 2, 3])
@pytest.mark.parametrize("then", ["accept", "undo"])
def test_a_kill_halfway_through_accepting(tmp_path, writes, then):
    project = furnish(Project(tmp_path / "killed"))
    before, dream = project.files(), project.dream()
    assert (
        subprocess.run([sys.executable, "-c", KILLED, dream["id"], str(writes)], check=False).returncode == 9
    )
    if then == "accept":
        run("accept", dream["id"], "--all")
        assert project.files() == {
            path: (Path(dream["output"]) / path).read_bytes() for path in project.files()
        }
    run("undo", dream["id"])
    assert project.files() == before


def test_accepting_only_some_checks_the_limit_again(project):
    project.note(
        "MEMORY.md", "# Memory\n" + "".join(f"\n## Part {n}\n- Detail {n} of `m{n}`.\n" for n in range(80))
    )
    dream = project.add(stumble(1), stumble(2)).dream()
    numbers = {change["action"]: change["number"] for change in dream["changes"]}
    assert "past the limit" in run("accept", dream["id"], numbers["add"])
    assert "past the limit" not in run("accept", dream["id"], numbers["move"])


def test_history_and_restore(project, dream):
    run("accept", dream["id"], 1)
    newer, older = data("history", "ports.md", "--memory", project.memory)["versions"]
    assert (newer["author"].split()[0], older["author"]) == ("dream", "external")
    run("restore", older["id"], "--memory", project.memory)
    assert project.files()["ports.md"] == PORTS.encode()


def test_wrong_use(dream):
    assert "no change 9" in run("accept", dream["id"], 9, code=1)
    assert "no dream" in run("undo", "ffffffff", code=1)
    run("accept", dream["id"], code=2)


def test_undo_keeps_a_line_appended_to_the_index(project, dream):
    run("accept", dream["id"], "--all")
    project.note("MEMORY.md", project.files()["MEMORY.md"] + b"- Mine.\r\n")
    run("undo", dream["id"])
    assert project.files()["MEMORY.md"] == (INDEX + "\r\n- Mine.\r\n").encode()


def test_the_report_says_what_was_left_out(project):
    dream = project.add(stumble(1), stumble(2)).dream()
    run("reject", dream["id"], 1)
    again = project.dream()
    reason = "rejected or deleted before, with no new evidence since"
    assert again["left_out"] == [{"summary": dream["changes"][0]["summary"], "reason": reason}]
    assert f"Left out: 1 {reason}." in run(
        "dream", "--memory", project.memory, "--sessions", project.sessions
    )
