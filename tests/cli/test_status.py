import json
import shutil
from pathlib import Path

import pytest

from dreamwell.agents import parts
from dreamwell.hook import respond
from dreamwell.recall import queue
from dreamwell.sessions.discovery import default_memory_folder
from tests.commands import data, run
from tests.manual import NOTHING_FOUND
from tests.transcripts import Claude, Codex

PLUGIN = Path(__file__).parents[2] / "plugin"
ERROR = "error: the client is older than the schema"


class Shop:
    """A project in which Claude Code works."""

    def __init__(self, root):
        self.root = root
        root.mkdir()
        self.memory = default_memory_folder(str(root))
        self.day = 0

    def session(self):
        self.day += 1
        return Claude(cwd=self.root, start=f"2099-01-{self.day:02}").user(f"Do task {self.day}")

    def save(self, session):
        return session.write(self.memory.parent)

    def fail(self):
        session = self.session().shell("make test", ERROR, error=True)
        self.save(session.shell("make codegen", "done").shell("make test", "ok"))
        return session

    def dream(self):
        for _ in range(3):
            self.fail()
        return data("dream")["id"]

    def hook(self, event, session, **fields):
        payload = {"hook_event_name": event, "session_id": session.id, "cwd": str(self.root), **fields}
        return respond(payload, ["claude-code"])


@pytest.fixture
def shop(tmp_path, monkeypatch):
    shop = Shop(tmp_path / "shop")
    monkeypatch.chdir(shop.root)
    return shop


def counts(*flags):
    status = data("status", *flags)
    return tuple(status[name] for name in ("notes", "sessions", "undreamt", "open_changes"))


def next_command():
    return data("status")["next"]["command"]


def hook_state(agent="claude-code"):
    return data("status")["hooks"][agent]["state"]


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_project_with_no_store_is_told_what_to_do_and_gets_none(shop, home):
    assert "shop has no store yet" in run("status") and "Work here with an agent" in run("status")
    shop.fail()
    Codex(cwd=shop.root).user("hello").write(home / ".codex" / "sessions" / "rollout-1.jsonl")
    before = files(home)
    assert counts() == (0, 2, 2, 0) and next_command() == "dreamwell dream"
    assert [project["store"] for project in data("status", "--all")["projects"]] == [None]
    assert files(home) == before and not (home / ".dreamwell").exists()


def test_the_next_step_follows_the_loop(shop):
    dream = shop.dream()
    assert counts() == (0, 3, 0, 1) and next_command() == f"dreamwell review {dream[4:12]}"
    run("accept", "--all")
    assert counts() == (2, 3, 0, 0) and next_command() == "dreamwell install claude-code"
    run("install", "codex")
    assert next_command() == "dreamwell install claude-code"
    run("install", "claude-code")
    assert next_command() == "" and "Nothing waits" in run("status")
    session = shop.session()
    shop.save(session)
    assert counts() == (2, 4, 1, 0) and next_command() == "dreamwell dream"
    run("import", shop.memory.parent)
    assert counts() == (2, 4, 1, 0) and data("status")["unarchived"] == 0
    run("dream")
    assert counts() == (2, 4, 0, 0)
    shop.save(session.user("One more thing"))
    assert counts() == (2, 4, 1, 0)


def test_it_changes_nothing_and_leaves_the_queue(shop, home, tmp_path):
    shop.dream()
    run("accept", "--all")
    (shop.memory / "by-hand.md").write_text("- A note of my own\n")
    session = shop.session()
    shop.hook("SessionEnd", session, transcript_path=str(session.write(tmp_path / "elsewhere")))
    before = files(home)
    assert counts() == (3, 4, 1, 0)
    run("status", "--all")
    assert files(home) == before and queue.waiting(str(home / ".dreamwell"))


def test_an_empty_or_forgotten_transcript_does_not_wait_for_ever(shop, home):
    shop.dream()
    Codex(cwd=shop.root).write(home / ".codex" / "sessions" / "rollout-1.jsonl")
    session = shop.fail()
    run("dream")
    run("forget", "--session", session.id, "--yes")
    shop.save(session.user("More"))
    assert counts()[1:3] == (3, 0)


def test_sessions_that_an_earlier_dream_read_stay_dreamt(project, tmp_path):
    project.add(Claude().user("one"), Claude().user("two")).dream()
    run("dream", "--memory", project.memory, "--sessions", Claude().user("three").write(tmp_path / "more"))
    assert counts("--memory", project.memory) == counts("--store", "notes") == (0, 3, 0, 0)


def test_a_folder_gets_no_store_and_a_wrong_name_fails(project, database):
    project.note("a.md", "- One\n")
    status = data("status", "--memory", project.memory)
    assert (status["notes"], status["store"]) == (1, None)
    assert "no store notes" in run("status", "--store", "notes", code=1)
    assert "no folder" in run("status", "--memory", project.folder / "none", code=1)
    run("status", "--all", "--store", "notes", code=2)


def test_tasks_that_wait(shop):
    shop.fail()
    run("dream", "--model", "agent")
    status = data("status")
    assert status["open_tasks"] > 0 and status["undreamt"] == 1
    assert status["next"]["command"] == "dreamwell task next --text"


def test_an_earlier_or_moved_install_is_named(shop, home):
    assert hook_state() == "no agent"
    run("install", "claude-code")
    run("install", "codex")
    assert hook_state() == hook_state("codex") == "installed"
    file = home / ".claude" / "settings.json"
    settings = json.loads(file.read_text())
    del settings["hooks"]["UserPromptSubmit"]
    file.write_text(json.dumps(settings))
    assert hook_state() == "outdated" and next_command() == "dreamwell install claude-code"
    gone = parts.hooks("claude-code", [str(home / "gone" / "dreamwell-hook")])
    file.write_text(json.dumps({"hooks": {event: [group] for event, group in gone.items()}}))
    assert hook_state() == "moved"
    file.write_text(json.dumps(settings | {"disableAllHooks": True}))
    assert hook_state() == "disabled"
    for broken in ("{", "[]", '{"hooks": 1}'):
        file.write_text(broken)
        assert hook_state() == "unreadable"


def test_the_plugin_counts(shop, home):
    copy = shutil.copytree(PLUGIN, home / ".claude" / "plugins" / "cache")
    listed = {"version": 2, "plugins": {"dreamwell@dreamwell": [{"installPath": str(copy)}]}}
    (copy.parent / "installed_plugins.json").write_text(json.dumps(listed))
    settings = home / ".claude" / "settings.json"
    settings.write_text('{"enabledPlugins": {"dreamwell@dreamwell": true}}')
    assert hook_state() == "plugin"
    hooks = copy / "hooks" / "hooks.json"
    hooks.write_text(hooks.read_text().replace("UserPromptSubmit", "Stop"))
    assert hook_state() == "outdated plugin"
    settings.write_text('{"enabledPlugins": {"dreamwell@dreamwell": false}}')
    assert hook_state() == "none"


def test_when_the_hook_fired_and_how_a_lesson_fares(shop):
    shop.dream()
    run("accept", "--all")
    run("install", "claude-code")
    assert "not seen in a session here" in run("status")
    session = shop.session().shell("make codegen", "done").shell("make test", "ok")
    shop.hook("SessionStart", session)
    call = {"tool_name": "Bash", "tool_input": {"command": "make test"}}
    assert shop.hook("PostToolUseFailure", session, error=ERROR, **call)
    shop.save(session)
    hooks = data("status")["hooks"]
    assert hooks["claude-code"]["last_fired"] and not hooks["codex"]["last_fired"]
    run("dream")
    assert "Given, and not repeated since: 1" in run("status")
    shop.fail()
    run("dream")
    status = data("status")
    assert (status["lessons_repeated"], status["lessons_not_repeated"]) == (1, 0)
    assert "repeated in 1 of 2 sessions" in " ".join(run("status").split())


def test_a_line_for_every_project(shop, tmp_path):
    shop.dream()
    Shop(tmp_path / "blog").fail()
    _, blog, own = run("status", "--all").splitlines()
    assert blog.split()[:6] == ["blog", "0", "1", "1", "0", "0"] and blog.endswith("&& dreamwell dream")
    assert own.split()[:6] == ["shop", "0", "3", "0", "1", "0"]


def test_accept_and_undo_take_the_latest_dream_and_say_which(shop):
    first = shop.dream()
    assert "no accepted change" in run("undo", code=1)
    assert f"Taking dream {first[4:12]} over shop" in run("accept", "--group", "traps")
    shop.save(shop.session())
    assert data("dream")["id"] != first
    undone = data("undo")
    assert (undone["dream"], undone["done"]) == (first, [1]) and not files(shop.memory)
    run("accept", code=2)
    run("accept", "1", code=2)


def test_another_projects_dream_is_not_taken_where_there_is_a_store(shop, tmp_path, monkeypatch):
    shop.dream()
    run("accept", "--all")
    before = files(shop.memory)
    monkeypatch.chdir(Shop(tmp_path / "blog").root)
    run("init")
    assert "blog has no dream yet" in run("accept", "--all", code=1)
    assert "blog has no accepted change" in run("undo", code=1)
    assert files(shop.memory) == before


def test_a_number_in_place_of_the_dream_gets_the_right_form(database):
    assert "`dreamwell undo DREAM 2`" in run("undo", "2", code=1)


def test_a_dream_id_of_digits_is_a_dream(shop, monkeypatch):
    with monkeypatch.context() as patched:
        run("init")
        patched.setattr("secrets.token_hex", lambda size: "12345678".ljust(2 * size, "0"))
        dream = shop.dream()
    shop.save(shop.session())
    run("dream")
    for arguments in (("accept", "12345678", "--all"), ("undo", "12345678"), ("accept", "12345678", "1")):
        outcome = data(*arguments)
        assert (outcome["dream"], outcome["done"]) == (dream, [1])


def test_sessions_are_all_dreamt_only_once_a_model_has_read_them(shop):
    shop.dream()
    assert "3, read by rules alone" in run("status")
    dream = data("dream", "--model", "agent")
    assert "3, read by rules alone" in run("status")
    while dream["status"] == "waiting":
        while task := data("task", "next"):
            nothing = {"entries": [], "goal": None, "next_step": None}
            if "entries" not in task["schema"]["properties"]:
                nothing = NOTHING_FOUND
            run("task", "answer", task["id"], input=json.dumps(nothing))
        dream = data("resume", dream["id"])
    assert "3, all dreamt" in run("status")
    shop.fail()
    run("dream")
    shop.fail()
    assert "5, with 1 not yet dreamt and 1 read by rules alone" in run("status")


def test_stale_changes_call_for_a_new_dream_and_not_for_a_decision(shop, home):
    shop.memory.mkdir(parents=True)
    note = shop.memory / "MEMORY.md"
    note.write_text("- The dev server listens on port 8080.\n")
    shop.save(shop.session().user("The dev server listens on port 9090 now."))
    run("dream")
    assert "Decide on 1 change" in run("status")
    note.write_text("- The dev server, which is slow, listens on port 8080.\n")
    before = files(home)
    status = run("status")
    assert "1 stale change" in status and "review" not in status and next_command() == "dreamwell dream"
    assert files(home) == before and len(data("accept", "--all", code=1)["stale"]) == 1
    run("dream")
    assert "nothing to review" in run("status")


def test_a_report_asks_for_the_hooks_once_and_only_while_they_are_missing(shop, home):
    shop.dream()
    assert " ".join(run("dream").split()).count("dreamwell install") == 1
    run("install", "claude-code")
    assert "dreamwell install" not in " ".join(run("dream").split())
    (home / ".claude" / "settings.json").write_text("{")
    assert "`dreamwell status` says why" in " ".join(run("dream").split())
