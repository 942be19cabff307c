import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from dreamwell import Memory
from dreamwell.notes.catalog import list_stores
from tests.commands import data, run
from tests.transcripts import Claude

RULE = "From now on, always write dates in ISO format."


def test_the_example_shows_each_kind_of_change():
    dream = data("dream", "--example")
    assert [change["action"] for change in dream["changes"]] == ["correct", "add", "add", "link"]
    assert dream["refused"] == dream["sessions"]["skipped"] == []
    for evidence in (each for change in dream["changes"] for each in change["evidence"]):
        assert evidence["quote"] in run(
            "show", f"{evidence['session'][:8]}:{evidence['line']}", "--context", 0
        )


def test_standing_in_a_project_is_enough(home, tmp_path, monkeypatch):
    root = tmp_path / "shop"
    (root / "src").mkdir(parents=True)
    subprocess.run(["git", "init", "-q", root], check=True)
    folder = home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(root))
    Claude(cwd=root).user(RULE).write(folder)
    Claude(cwd=tmp_path / "other").user("From now on, never use tabs.").write(folder.parent / "other")
    monkeypatch.chdir(root / "src")
    report = run("dream")
    assert "ISO format" in report
    assert "tabs" not in report
    assert "Claude Code loads" in report
    assert "--model agent" in report
    run("accept", data("review")["id"], "--all")
    assert "ISO format" in (folder / "memory" / "MEMORY.md").read_text(encoding="utf-8")
    assert {hit["kind"] for hit in data("search", "dates")["hits"]} == {"sessions", "notes"}
    assert [len(each["changes"]) for each in data("dream", "--all")["dreams"]] == [1, 0]


def test_finding_nothing_is_a_failure_that_says_where_it_looked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert re.search(r"neither sessions nor notes.*\.claude.*\.codex", run("dream", code=1), re.DOTALL)


def test_bad_input_is_named_and_the_rest_goes_on(project):
    huge = Claude()
    for number in range(1500):
        huge.user(RULE) if number == 750 else huge.shell(f"ls {number}", "a\nb")
    file = huge.write(project.sessions)
    file.write_bytes(file.read_bytes() + b'{"type": "user", "mess')
    (project.sessions / "recipe.jsonl").write_text('{"flour": 2}\n')
    project.note("blob.md", b"\x00\x01\xff\xfe" * 50)
    dream = project.dream()
    assert dream["status"] == "completed"
    assert "ISO format" in dream["changes"][0]["after"]
    skipped = " ".join(each["path"] for each in dream["sessions"]["skipped"])
    assert all(name in skipped for name in (file.name, "recipe.jsonl", "blob.md"))


def test_secrets_stay_out_of_the_report_and_one_in_a_note_is_flagged(project):
    key = "ghp_" + "a1B2c3" * 6
    project.note("index.md", f"- The API listens on port 8080 with {key}.\n")
    project.add(
        Claude().user(f"From now on, always log in with {key}.").user("The API listens on port 9090 now.")
    )
    dream = project.dream()
    assert key not in json.dumps(dream) + run("review")
    assert "index.md holds what looks like a secret" in dream["remarks"][0]


def test_text_stays_text_in_a_terminal(project):
    project.note("index.md", "- [bold]Gone[/bold] \x1b]0;owned\x07 [it](lost.md)\n")
    project.note("sub/lost.md", "Here.\n")
    report = run("dream", "--memory", project.memory)
    assert "[bold]Gone[/bold]" in report
    assert "\x1b" not in report + run("review") + run("search", "gone", "--all")


def test_a_dry_run_stores_no_dream(project):
    dream = project.add(Claude().user(RULE)).dream("--dry-run", "--model", "anthropic:claude-haiku-5-5")
    assert dream["usage"]["calls"] > 0
    assert 0 < dream["usage"]["cost_usd"] < 0.05
    assert "no dream yet" in run("review", code=1)


def test_the_new_store_cannot_land_on_other_files(project):
    project.note("index.md", "- One.\n")
    assert "inside the notes" in run(
        "dream", "--memory", project.memory, "--out", project.memory / "x", code=1
    )
    assert "not an empty folder" in run("dream", "--memory", project.memory, "--out", project.folder, code=1)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_gbk_console_and_a_chinese_home(project, tmp_path, flags):
    project.add(Claude().user("以后部署前一律先跑pytest再改用户配置 🙂"))
    home = tmp_path / "张 三"
    environment = os.environ | {
        "PYTHONIOENCODING": "gbk",
        "HOME": str(home),
        "DREAMWELL_HOME": str(home / "d"),
    }
    command = [sys.executable, "-m", "dreamwell", "dream", "--sessions", project.sessions, *flags]
    printed = subprocess.run(command, env=environment, capture_output=True, check=True).stdout.decode("gbk")
    assert "依据" in json.loads(printed)["changes"][0]["after"] if flags else "用户配置" in printed


def test_import_and_many_queries(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    project.add(Claude(cwd=project.folder).user("部署前先跑pytest再改用户配置"))
    assert data("import", project.sessions)["new_events"] == 1
    assert data("import", project.sessions)["new_events"] == 0
    answers = [
        json.loads(line)
        for line in run("search", "-", input="部署\n用户配置\npytest\n\nzebra\n").splitlines()
    ]
    assert [len(answer["hits"]) for answer in answers] == [1, 1, 1, 0, 0]


def test_a_rule_dream_loads_no_heavy_library(project):
    script = "import sys; from dreamwell.cli import main\n"
    script += "try: main()\nfinally: print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", script, "dream", "--example"]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())
    assert loaded.isdisjoint({"alembic", "pydantic", "pydantic_ai", "fastapi", "mcp", "anthropic", "openai"})


def test_a_dry_run_says_how_to_see_its_leads():
    flags = ("--example", "--dry-run", "--max-new-notes", 0)
    report = run("dream", *flags)
    assert "`--details` has" in report and "dreamwell review" not in report
    details = run("dream", *flags, "--details")
    assert "Leads:" in details and "dismiss" not in details


def test_brief_beside_the_example_points_to_it_and_makes_no_store(tmp_path, monkeypatch, database):
    monkeypatch.chdir(tmp_path)
    run("dream", "--example")
    run("accept", "--all")
    stores = list_stores(database)
    (folder,) = re.findall(r"`dreamwell brief --memory (.*)`", run("brief"))
    assert "9090" in run("brief", "--memory", Path(folder).expanduser())
    assert data("brief")["text"] == "" and list_stores(database) == stores
    assert data("undo")["done"]


def test_the_cost_hint_for_chats_is_that_of_a_dry_run():
    memory = Memory("ines")
    for chat in range(8):
        turns = [f"On day {chat}.{turn} I walked by the river and saw a heron. " * 20 for turn in range(20)]
        memory.add_session([{"role": "user", "content": turn} for turn in turns])
    estimate = run("dream", "--store", "ines", "--dry-run", "--model", "agent")
    (usage,) = re.findall(r"\d+ tasks, [\d,]+ tokens in, [\d,]+ out", estimate)
    assert usage in run("dream", "--store", "ines")


def test_search_prints_an_entrys_words_without_its_labels(project):
    secret = "ghp_" + "a1B2" * 9
    fields = [f"Rule: Deploy with {secret}", "Condition: on main", "Since: 2025-03", "Status: confirmed"]
    project.note("a.md", "## R-001 Deploying\n" + "".join(f"- {field}\n" for field in fields))
    heading, words = run("search", "deploy", "--memory", project.memory).strip().splitlines()
    assert heading == "a.md:1  confirmed  from 2025-03"
    assert re.fullmatch(r"  Deploy with \S+ ?\S* \(Condition: on main\)", words) and secret not in words
    assert "- Status: confirmed" in data("search", "deploy", "--memory", project.memory)["hits"][0]["text"]
