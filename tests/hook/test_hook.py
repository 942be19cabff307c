import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from dreamwell.agents.parts import program
from dreamwell.app import reviewing
from dreamwell.app.hook_files import catch_up, refresh
from dreamwell.notes import store as notes
from dreamwell.recall import queue
from dreamwell.recall.layers import open_shared
from dreamwell.sessions.archive import list_sessions
from tests.hook.loop import ERROR, FIX, Shop, dreamwell, git, repository, run_hook
from tests.transcripts import Claude

EVENTS = ("SessionStart", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PreCompact", "SessionEnd")


@pytest.fixture
def shop(database, tmp_path):
    return Shop(database, repository(tmp_path / "我的 work" / "shop"))


def rule(text, condition="", status="confirmed"):
    return f"- Rule: {text}\n" + f"  - Condition: {condition}\n" * bool(condition) + f"  - Status: {status}\n"


def test_a_lesson_arrives_with_accept_and_leaves_with_undo(shop):
    dream = shop.hit_trap().dream()
    assert FIX not in shop.briefing() + shop.hint()
    assert "1 change is waiting" in shop.briefing()
    reviewing.accept(shop.database, dream.id)
    assert shop.briefing().count("`./ship --fast` fails") == 1 and "waiting" not in shop.briefing()
    assert FIX in shop.hint()
    reviewing.undo(shop.database, dream.id)
    assert "ship" not in shop.briefing().replace(str(shop.notes), "") + shop.hint(session_id="two")


def test_the_hook_and_brief_say_the_same(shop):
    shop.write("MEMORY.md", "- Goal: open the shop\n- [Ports](ports.md) — 端口\n")
    shop.learn()
    for agent in ("claude-code", "codex"):
        assert dreamwell("brief", "--agent", agent, cwd=shop.root).stdout.strip() == shop.briefing(agent)


def test_claude_code_is_not_told_what_it_loads(shop):
    shop.learn()
    assert FIX not in shop.briefing("claude-code")
    assert FIX not in shop.hook("SessionStart", transcript_path=shop.notes.parent / "one.jsonl")
    assert FIX in shop.briefing("claude-code", env={"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"})
    (shop.root / ".claude").mkdir()
    (shop.root / ".claude" / "settings.json").write_text('{"autoMemoryEnabled": false}')
    assert FIX in shop.briefing("claude-code")


def test_a_resumed_session_gets_only_a_briefing_that_is_new(shop):
    shop.learn()
    assert shop.briefing(source="startup")
    assert not shop.briefing(source="resume")
    assert shop.briefing(source="compact")
    shop.write("MEMORY.md", "- The till opens at nine\n")
    assert "nine" in shop.briefing(source="resume")


def test_only_the_known_failure_gets_a_hint(shop):
    shop.learn()
    assert not shop.hint("ship: out of fuel")
    assert not shop.hint(tool_name="WebFetch")
    assert FIX in shop.hint("noise\n" * 50_000 + f"\x1b[31m{ERROR}\x1b[0m")

    def after(agent, command, response):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": response}
        return shop.hook("PostToolUse", agent, **call)

    assert FIX in after("codex", "./ship --fast", ERROR + "\n")
    assert FIX in after("claude-code", "./ship --fast 2>&1 | tail", {"stdout": ERROR, "stderr": ""})
    assert not after("claude-code", "cat old.log", {"stdout": ERROR, "stderr": ""})


def test_a_trap_is_stopped_once_a_session_and_only_if_asked(shop):
    shop.learn()

    def before(command, *arguments, **fields):
        return shop.hook(
            "PreToolUse", *arguments, tool_name="Bash", tool_input={"command": command}, **fields
        )

    assert not before("./ship --fast")
    assert not before("./ship --quick", "--stop-traps")
    assert not before("echo './ship --fast'", "--stop-traps")
    assert FIX in before("cd . && ./ship --fast", "--stop-traps")
    assert not before("./ship --fast", "--stop-traps")
    assert FIX in before("./ship --fast", "--stop-traps", session_id="two")


@pytest.mark.parametrize("edit", ["dispute", "retire", "delete"])
def test_a_trap_withdrawn_by_hand_is_gone_at_once(shop, edit):
    note = shop.notes / shop.learn().changes[0].path
    if edit == "delete":
        note.unlink()
    else:
        note.write_text(note.read_text().replace("Status: confirmed", f"Status: {edit}d"))
    assert FIX not in shop.briefing() + shop.hint()
    shop.refresh()
    assert not shop.hint() and "## Confirmed" not in shop.briefing()
    assert ("(disputed)" in shop.briefing()) == (edit == "dispute")


def test_a_trap_reworded_by_hand_is_given_in_its_new_words(shop):
    note = shop.notes / shop.learn().changes[0].path
    note.write_text(note.read_text().replace("--quick", "--swift"))
    assert not shop.hint()
    shop.refresh()
    assert "--swift" in shop.hint()


def test_an_index_edited_by_hand_is_served_as_it_is_now(shop):
    shop.write("MEMORY.md", "- The till is on port 8080\n")
    shop.learn()
    index = shop.notes / "MEMORY.md"
    secret = "ghp_" + "a1B2" * 9
    index.write_text(
        index.read_text().replace("8080", "9090").replace("--quick", "--swift") + f"- {secret}\n"
    )
    text = shop.briefing()
    assert "9090" in text and "--swift" in text and "just been edited: 1" in text
    assert not any(old in text + shop.hint() for old in ("8080", "--quick", secret))
    index.unlink()
    assert "port" not in shop.briefing()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_an_edited_index_keeps_its_encoding(shop, encoding):
    text = "- 部署之前先运行测试，然后再修改用户的配置文件\r\n"
    shop.write("MEMORY.md", text.encode(encoding))
    shop.refresh()
    shop.write("MEMORY.md", (text + "- 端口改成九千\r\n").encode(encoding))
    assert "\n- 部署之前先运行测试，然后再修改用户的配置文件\n- 端口改成九千\n" in shop.briefing()


def test_an_edit_elsewhere_in_a_note_leaves_its_rules(shop):
    shop.write("rules.md", rule("weigh the flour first") + rule("preheat the oven"))
    shop.refresh()
    shop.write("rules.md", "# Baking\n\n" + rule("weigh the flour first"))
    assert "flour" in shop.briefing() and "oven" not in shop.briefing()


def test_forget_reaches_the_briefing_and_restore_too(shop):
    shop.write("MEMORY.md", "- The owner is Zebulon Quist\n- The till opens at nine\n")
    shop.learn()
    done = dreamwell("forget", "Zebulon Quist", "--yes", cwd=shop.root)
    assert done.returncode == 0, done.stderr
    assert "Zebulon" not in shop.briefing() and FIX in shop.briefing() and FIX in shop.hint()
    prepared = [path for path in (shop.database.home / "prepared").rglob("*") if path.is_file()]
    assert not any(b"Zebulon" in path.read_bytes() for path in prepared)
    assert os.name == "nt" or not any(path.stat().st_mode & 0o077 for path in prepared)

    kept = notes.write(shop.database, shop.store, "oven.md", rule("preheat the oven").encode(), None, "test")
    notes.delete(shop.database, shop.store, "oven.md", kept.hash, "test")
    assert dreamwell("restore", kept.id, cwd=shop.root).returncode == 0
    assert "preheat the oven" in shop.briefing()


def test_a_change_to_the_shared_store_reaches_each_project(shop):
    shop.learn()
    shared = open_shared(shop.database, shop.store)
    notes.write(shop.database, shared, "rules.md", rule("sign every commit").encode(), None, "test")
    refresh(shop.database, shared)
    assert "sign every commit [rules.md] [shared]" in shop.briefing()


def test_nothing_is_rewritten_when_nothing_is_new(shop):
    shop.learn()
    shop.dream()

    def stamps():
        return {path: path.stat().st_mtime_ns for path in (shop.database.home / "prepared").rglob("*")}

    before = stamps()
    shop.dream()
    assert stamps() == before


def test_one_repository_has_one_memory_and_a_branch_keeps_its_own(shop, tmp_path):
    shop.write("rules.md", rule("use the new till", "on branch `tills`"))
    shop.learn()
    (shop.root / "src").mkdir()
    git(shop.root, "worktree", "add", "-b", "tills", tmp_path / "tills")
    git(tmp_path, "clone", shop.root, "renamed")
    for place in (shop.root, shop.root / "src", tmp_path / "tills", tmp_path / "renamed"):
        text = shop.briefing(cwd=place)
        assert FIX in text and FIX in shop.hint(cwd=place)
        assert ("new till" in text) == (place.name == "tills")
    # Claude Code's own memory does not follow a clone, so there the briefing must.
    assert FIX in shop.briefing("claude-code", cwd=tmp_path / "renamed")
    assert not shop.briefing(cwd=repository(tmp_path / "elsewhere" / "shop"))


def test_a_queued_transcript_is_archived_by_the_next_command(shop, tmp_path):
    file = Claude(cwd=shop.root).user("The walnuts are in aisle four").write(tmp_path)
    for event in ("PreCompact", "SessionEnd", "SessionEnd"):
        assert not shop.hook(event, transcript_path=file)
    shop.hook("SessionEnd", transcript_path=tmp_path / "never-written.jsonl")
    shop.hook("SessionEnd", transcript_path=None)
    (tmp_path / "junk.jsonl").write_bytes(b"\0\1\2")
    shop.hook("SessionEnd", transcript_path=tmp_path / "junk.jsonl")
    assert len(queue.waiting(str(shop.database.home))) == 3
    done = dreamwell("search", "walnuts", cwd=shop.root)
    assert "aisle four" in done.stdout and "junk.jsonl" in done.stderr
    assert not queue.waiting(str(shop.database.home))


def test_a_transcript_queued_again_while_draining_stays(home):
    queue.enqueue(str(home), "/a.jsonl")
    taken = queue.waiting(str(home))
    time.sleep(0.02)
    queue.enqueue(str(home), "/a.jsonl")
    queue.remove(taken)
    assert queue.waiting(str(home))


def test_a_session_that_repeats_the_briefing_changes_nothing(shop):
    shop.learn()
    first, text = shop.dream(), shop.briefing()
    echo = Claude(start="2026-01-09", cwd=shop.root)
    echo.add(type="attachment", attachment={"type": "hook_additional_context", "content": [text]})
    echo.user(f"{text}\nWhat do you know?").assistant(f"`./ship --fast` fails with {ERROR}; {FIX}.")
    echo.shell("dreamwell brief", text).write(shop.notes.parent)
    files = {path: path.read_bytes() for path in shop.notes.iterdir()}
    for dream in (shop.dream(), shop.dream()):
        assert not dream.changes
        assert [len(each.evidence) for each in dream.verdicts] == [len(e.evidence) for e in first.verdicts]
    assert shop.briefing() == text and files == {path: path.read_bytes() for path in shop.notes.iterdir()}


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"{",
        b"[]",
        b"\xff\xfe\0",
        b"[" * 100_000,
        b'{"hook_event_name": {}, "cwd": 3}',
        b"x" * 20_000_000,
    ],
    ids=range(7),
)
def test_bad_input_exits_with_zero_and_says_nothing_to_the_agent(data):
    assert not run_hook(data).stdout


def test_no_state_of_the_home_holds_the_hook_up(shop, tmp_path):
    shop.learn()
    huge = tmp_path / "huge.jsonl"
    with huge.open("wb") as file:
        file.truncate(100_000_000)
    call = {"cwd": str(shop.root), "transcript_path": str(huge), "tool_name": "Bash", "error": ERROR}
    call |= {"tool_input": {"command": "./ship --fast"}}

    def outputs(home):
        data = [json.dumps({"hook_event_name": event, **call}).encode() for event in EVENTS]
        return b"".join(run_hook(each, "--stop-traps", "--home", str(home)).stdout for each in data)

    with closing(sqlite3.connect(shop.database.engine.url.database)) as locked:
        locked.execute("BEGIN EXCLUSIVE")
        assert outputs(shop.database.home).count(FIX.encode()) == 4
    assert not outputs(tmp_path / "missing" / "home")
    assert not outputs(huge / "not-a-folder")
    for path in (shop.database.home / "prepared" / shop.store.id).iterdir():
        path.write_bytes(path.read_bytes()[:40])
    assert not outputs(shop.database.home)
    shop.refresh()
    assert FIX in shop.briefing() and FIX in shop.hint()


@pytest.mark.skipif(os.name == "nt", reason="needs process groups")
@pytest.mark.slow
def test_fifty_sessions_leave_no_process_and_lose_no_transcript(shop, tmp_path):
    shop.learn()
    ended = set()
    for number in range(50):
        session = Claude(cwd=shop.root).user(f"Count shelf {number}")
        call = {"cwd": str(shop.root), "transcript_path": str(session.write(tmp_path))}
        for event in ("SessionStart", "SessionEnd"):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            with subprocess.Popen(program("dreamwell-hook"), start_new_session=True, **pipes) as hook:
                data = json.dumps({"hook_event_name": event, **call}).encode()
                if number % 3 == 1:
                    hook.stdout.close()  # The agent has died.
                hook.stdin.write(data[: None if number % 3 < 2 else 20])
                hook.stdin.close()
                assert hook.wait(20) == 0
            with pytest.raises(ProcessLookupError):
                os.killpg(hook.pid, 0)
        ended |= {session.id} if number % 3 < 2 else set()
    catch_up(shop.database)
    assert ended <= {each.id for each in list_sessions(shop.database, shop.store.id)}


def test_what_the_end_of_a_long_prompt_asks_for_is_not_stopped(shop):
    shop.write("rules.md", "- Rule: Run the linter first.\n  - Cue: before `git push`\n")
    shop.refresh()
    assert "linter" in shop.hook("UserPromptSubmit", prompt="A pasted line.\n" * 5_000 + "Now push it.")
    call = {"tool_name": "Bash", "tool_input": {"command": "git push"}}
    assert not shop.hook("PreToolUse", **call)
    assert "Stopped once" in shop.hook("PreToolUse", session_id="two", **call)


@pytest.mark.parametrize(
    ("words", "is_told"),
    [("invoice*", True), ("*voices", True), ("invoice", False), ("voice*", False), ("send * voices", False)],
)
def test_only_a_star_lets_a_cue_match_part_of_a_word(shop, words, is_told):
    shop.write("rules.md", f"- Rule: Ask Ada first.\n  - Cue: on prompt `{words}`\n")
    shop.refresh()
    assert bool(shop.hook("UserPromptSubmit", prompt="Send the invoices")) == is_told


def test_the_hook_imports_only_the_standard_library():
    code = (
        "import sys; before = set(sys.modules)\n"
        "import dreamwell.hook, dreamwell.recall.queue, dreamwell.recall.loaded\n"
        "import dreamwell.recall.payload, dreamwell.recall.telling, dreamwell.recall.known_traps\n"
        "import dreamwell.recall.cues.delivery, dreamwell.recall.cues.table_writing\n"
        "import dreamwell.triggers, dreamwell.redaction, dreamwell.notes.index, dreamwell.recall.team\n"
        "print(*{name.partition('.')[0] for name in sys.modules.keys() - before})"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert loaded - sys.stdlib_module_names == {"dreamwell"}
    assert not loaded & {"subprocess", "sqlite3", "socket", "dataclasses", "pathlib"}
