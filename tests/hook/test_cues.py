"""Cues that a person wrote by hand, and when the hook gives their lessons."""

import json

import pytest

from dreamwell.hook import respond
from tests.commands import data, run
from tests.hook.loop import Shop, git, repository
from tests.transcripts import Claude

LESSON = "Regenerate the client first."
STOP = "before `make release`"


def note(*cues, text=LESSON, status="confirmed"):
    lines = ["## R-011 The client", f"- Trap: {text}", *(f"- Cue: {cue}" for cue in cues)]
    return "\n".join([*lines, f"- Status: {status}", ""])


class Agent:
    """One session's side of the hook. Each method returns what the model is told."""

    def __init__(self, shop, name="claude-code", **fields):
        self.shop, self.name, self.fields = shop, name, {"session_id": "one", "cwd": str(shop.root)} | fields

    def learns(self, text, path="topics/client.md"):
        self.shop.write(path, text)
        self.shop.refresh()
        return self

    def other(self, name=None, **fields):
        return Agent(self.shop, name or self.name, **self.fields | fields)

    def send(self, event, **fields):
        reply = respond({"hook_event_name": event, **self.fields, **fields}, [self.name])
        if event == "PreToolUse" and reply:
            assert reply["permissionDecision"] == "deny"
            return reply["permissionDecisionReason"]
        return reply.get("additionalContext", "")

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def tries(self, command):
        return self.send("PreToolUse", tool_name="Bash", tool_input={"command": command})

    def ran(self, command, output="done"):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return self.send("PostToolUse", **call, tool_response={"stdout": output})

    def failed(self, command, error):
        return self.send("PostToolUseFailure", tool_name="Bash", tool_input={"command": command}, error=error)

    def edited(self, path):
        return self.send(
            "PostToolUse", tool_name="Edit", tool_input={"file_path": str(self.shop.root / path)}
        )


@pytest.fixture
def agent(database, tmp_path, monkeypatch):
    root = repository(tmp_path / "shop")
    monkeypatch.chdir(root)
    return Agent(Shop(database, root))


def wrong(cases, is_met):
    """The cases that come out otherwise than they should. Each gets a session of its own."""
    return [case for case, expected in cases.items() if bool(is_met(case)) != expected]


SHAPES = {
    "entry": note("{cue}"),
    "entry with blank lines": f"## R-011 The client\n\n- Trap: {LESSON}\n\n- Cue: {{cue}}\n",
    "bullet": f"- Another claim.\n- {LESSON}\n  - Cue: {{cue}}\n- Another claim.\n",
    "bullet with a tab": f"* {LESSON}\n\t* cue: {{cue}}\n",
    "numbered": f"1. {LESSON}\n   - Cue: {{cue}}\n2. Another claim.\n",
    "bold label": f"- {LESSON}\n  - **Cue:** {{cue}}\n",
    "paragraph": f"Another claim.\n\n{LESSON}\n- Cue: {{cue}}\n",
    "paragraph and a blank line": f"# Client\n\n{LESSON}\n\n- Cue: {{cue}}\n",
    "front matter": f"---\nname: client\ntype: feedback\n---\n{LESSON}\n- Cue: {{cue}}\n",
    "Chinese": f"## R-011 客户端\n- 陷阱：{LESSON}\n- 提示时机：{{cue}}\n- 状态：已确认\n",
}


def test_a_cue_is_read_in_every_shape_of_claim(agent):
    for number, shape in enumerate(SHAPES.values()):
        agent.shop.write(f"topics/{number}.md", shape.format(cue=f"before `job{number}`"))
    agent.shop.refresh()
    told = {name: agent.tries(f"job{number}") for number, name in enumerate(SHAPES)}
    assert [name for name, text in told.items() if LESSON not in text or "Another" in text] == []


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_note_from_windows_is_read_before_and_after_a_command(agent, encoding, ending):
    agent.learns(note(STOP).replace("\n", ending).encode(encoding))
    assert LESSON in agent.tries("make release")
    agent.shop.write("new.md", note("before `ship`", text="先生成。").replace("\n", ending).encode(encoding))
    assert "先生成。" in agent.tries("ship")


def test_a_skill_gives_its_steps(agent):
    head = "---\nname: release\ndescription: Cut a release\n---\n# Cut a release\n"
    agent.learns(f"{head}- Cue: {STOP}\n\n1. Bump the version.\n2. Tag it.\n", "skills/release/SKILL.md")
    told = agent.tries("make release")
    assert "Bump the version." in told and "Tag it." in told


@pytest.mark.parametrize("path", ["MEMORY.md", "topics/client.md", "topics/new.md", "new/deep/new.md"])
def test_a_cue_written_since_the_last_command_holds_at_once(agent, path):
    agent.learns("- Ports are in the wiki.\n", "MEMORY.md").learns("- The client is generated.\n")
    agent.shop.write(path, note(STOP))
    assert LESSON in agent.tries("make release")
    agent.shop.write(path, note(STOP, text="Ask Ada first."))
    assert "Ask Ada first." in agent.other(session_id="two").tries("make release")
    (agent.shop.notes / path).unlink()
    assert not agent.other(session_id="three").tries("make release")


def test_a_claim_that_does_not_stand_is_silent(agent):
    for status in ("retired", "disputed", "已废弃", "retired (superseded)"):
        agent.shop.write(f"{status}.md", note(STOP, status=status))
    agent.learns(f"How to write one:\n\n```markdown\n{note(STOP)}```\n")
    assert agent.tries("make release") == ""


def test_a_claim_that_is_commented_out_is_silent(agent):
    agent.learns(f"<!--\n{note(STOP, text='Commented out.')}-->\n", "commented.md")
    assert agent.tries("make release") == ""


PUSHES = {
    "git push --force": True,
    "git push origin main --force 2>&1 | tail -5": True,
    "cd web && git add -A && git push --force": True,
    "git fetch; git push --force || true": True,
    "git status\ngit push \\\n  --force": True,
    "GIT_TRACE=1 git push --force": True,
    'GIT_SSH_COMMAND="ssh -i key" git push --force': True,
    "sudo git push --force": True,
    "timeout 60 /usr/bin/git -C web push --force": True,
    "(cd web && git push --force)": True,
    "for r in a b; do git push $r --force; done": True,
    "bash -lc 'git push --force'": True,
    "out=$(git push --force)": True,
    'git commit -m "$(cat <<\'EOF\'\nDon\'t say "it"\nEOF\n)" && git push --force': True,
    "# it's late\ngit push --force": True,
    "git push": False,
    "git push --force-with-lease": False,
    "git push && rm --force x": False,
    "echo git push --force": False,
    'git commit -m "never git push --force; ask"': False,
    "grep 'a && git push --force' notes.md": False,
    "cat > notes.md <<'EOF'\ngit push --force\nEOF": False,
    "git commit -m \"$(cat <<'EOF'\ngit push --force\nEOF\n)\"": False,
    "ls # && git push --force": False,
}
WRAPPED_PUSHES = {
    "sudo -E git push --force": True,
    "env -u GIT_DIR git push --force": True,
    "timeout -k 5 60 git push --force": True,
    'out="$(git push --force)"': True,
    "git push --force>push.log": True,
    "bash -ec 'git push --force'": True,
    'git commit -m "Use 1 << shift"\ngit push --force': True,
    "cat > a <<'END-OF-FILE'\ntext\nEND-OF-FILE\ngit push --force": True,
}


@pytest.mark.parametrize("lines", [PUSHES, WRAPPED_PUSHES], ids=["plain", "wrapped"])
def test_shell_lines_as_agents_write_them(agent, lines):
    agent.learns(note("before `git push --force`"))
    assert wrong(lines, lambda line: agent.other(session_id=line).tries(line)) == []


def test_editing_is_matched_from_the_projects_root(agent):
    agent.learns(note("after editing `schema/**`", "after editing `**/*.proto`"))
    (agent.shop.root / "web").mkdir()
    paths = {"schema/a.sql": True, "schema/v2/a.sql": True, "a.proto": True, "web/api/a.proto": True}
    paths |= {"web/schema/a.sql": False, "schemas/a.sql": False, "../other/schema/a.sql": False}
    inside = agent.other(cwd=str(agent.shop.root / "web"))
    assert wrong(paths, lambda path: inside.other(session_id=path).edited(path)) == []
    reading = {"file_path": str(agent.shop.root / "schema/a.sql")}
    assert not agent.send("PostToolUse", tool_name="Read", tool_input=reading)
    patch = {"command": "*** Begin Patch\n*** Update File: ../schema/a.sql\n@@\n-a\n+b\n*** End Patch"}
    assert LESSON in inside.other("codex").send("PostToolUse", tool_name="apply_patch", tool_input=patch)


def test_other_tools_are_matched_by_name_and_words(agent):
    agent.learns(note("before tool `merge_pull_request squash`"))
    calls = {("mcp__github__merge_pull_request", "squash"): True, ("merge_pull_request", "rebase"): False}
    calls[("mcp__github__get_pull_request", "squash")] = False

    def tries(call):
        session = agent.other(session_id=str(call))
        return session.send("PreToolUse", tool_name=call[0], tool_input={"method": call[1]})

    assert wrong(calls, tries) == []


def test_an_error_is_met_in_a_failure_and_not_in_a_file_that_is_shown(agent):
    agent.learns(note("on error `older than the schema`"))
    error = "Client is \x1b[31mOLDER\x1b[0m than\n the schema"
    assert not agent.failed("make test", "another error") + agent.ran("cat errors.py", error)
    assert LESSON in agent.failed("make test", error)
    assert LESSON in agent.other(session_id="piped").ran("make test 2>&1 | tail", error)
    assert LESSON in agent.other("codex", session_id="codex").ran("make test", error)


def test_a_prompt_is_matched_by_whole_words_and_never_as_a_pattern(agent):
    agent.learns(note("on prompt `/release`", "on prompt `test`", "on prompt `发布`", "on prompt `a.+z`"))
    prompts = {
        "/release 1.2": True,
        "Test it.": True,
        "请发布新版本": True,
        "the latest": False,
        "abcz": False,
    }
    assert wrong(prompts, lambda text: agent.other(session_id=text).prompt(text)) == []


def test_on_branch(agent):
    agent.learns(note(f"{STOP} on branch `release/*`"))
    assert not agent.tries("make release")
    git(agent.shop.root, "switch", "-c", "release/1.2")
    assert LESSON in agent.tries("make release")


@pytest.mark.parametrize("line", ["git switch -c fix && git commit -m x", "git checkout -b fix; git commit"])
def test_a_line_that_leaves_the_branch_first_is_not_stopped(agent, line):
    agent.learns(note("before `git commit` on branch `main`", text="Commit on a branch."))
    assert agent.tries(line) == ""


def test_unless_after_takes_a_call_that_passed_in_this_session(agent):
    agent.learns(note(f"{STOP} unless after `make codegen`"))
    assert not agent.tries("make codegen && make release")
    agent.ran("make codegen")
    agent.send("SessionStart", source="compact")
    assert not agent.tries("make release") + agent.other(agent_id="helper").tries("make release")
    assert LESSON in agent.other(session_id="late").tries("make release && make codegen")
    failing = agent.other(session_id="failing")
    failing.failed("make codegen", "Exit code 2")
    assert LESSON in failing.tries("make release")


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_once_for_each_session_and_subagent_and_again_after_a_compaction(agent, name):
    main = agent.learns(note("after `make`")).other(name)
    helper = main.other(agent_id="helper")
    assert not main.tries("make")
    assert [bool(who.ran("make")) for who in (main, main, helper, helper)] == [True, False, True, False]
    main.send("SessionStart", source="resume")
    assert not main.ran("make")
    main.send("PreCompact")
    assert [bool(who.ran("make")) for who in (main, main, helper)] == [True, False, False]
    assert LESSON in main.other(session_id="two").ran("make")


def test_at_most_two_come_at_a_time_and_the_rest_wait(agent):
    agent.learns("".join(f"- Lesson number {number}.\n  - Cue: after `make`\n" for number in range(5)))
    assert [agent.ran("make").count("Lesson number") for _ in range(4)] == [2, 2, 1, 0]


def test_repeating_a_call_runs_it_however_many_lessons_would_stop_it(agent):
    agent.learns("".join(f"- Lesson number {number}.\n  - Cue: {STOP}\n" for number in range(3)))
    assert agent.tries("make release").count("Lesson number") == 2
    assert not agent.tries("make release")
    assert agent.ran("make release").count("Lesson number") == 1


def test_a_reminder_does_not_use_up_a_stop(agent):
    agent.learns(note("after editing `schema/**`", STOP))
    assert LESSON in agent.edited("schema/a.sql")
    assert LESSON in agent.tries("make release")
    assert not agent.tries("make release")


ASKING = {"Run `git push`.": True, "commit and push": True, "Looks good, push it": True, "Fix it": False}
ASKING |= {"Don't push yet": False, "不要 push": False, "Why did the push fail?": False}
ASKING_LOOSELY = {"no need to ask just push": True, "Add push notifications to the app": False}
ASKING_LOOSELY |= {"Stop pushing to main": False, "Avoid git push today": False, "Did you push?": False}


@pytest.mark.parametrize("prompts", [ASKING, ASKING_LOOSELY], ids=["plain", "loose"])
def test_what_the_last_prompt_asked_for_is_not_stopped(agent, prompts):
    agent.learns(note("before `git push`"))

    def is_let_through(prompt):
        session = agent.other(session_id=prompt)
        session.prompt(prompt)
        return not session.tries("git push")

    assert wrong(prompts, is_let_through) == []


@pytest.mark.parametrize(
    ("cue", "prompt", "line"),
    [
        ("git push --force", "Force-push the branch", "git push --force"),
        ("git push origin main", "Push to main", "git push origin main"),
        ("gh pr merge", "Merge it", "gh pr merge 12"),
        ("npm run deploy", "Deploy it now", "npm run deploy"),
        ("make release", "Cut the release", "make release"),
    ],
)
def test_a_person_need_not_spell_out_the_command(agent, cue, prompt, line):
    agent.learns(note(f"before `{cue}`")).prompt(prompt)
    assert agent.tries(line) == ""


def test_only_the_persons_last_prompt_counts(agent):
    helper = agent.learns(note("before `git push`")).other(agent_id="helper")
    assert LESSON in agent.prompt("Push it")
    helper.prompt("Tidy up")
    assert not helper.tries("git push") + agent.tries("git push")
    agent.prompt("Now fix the tests")
    helper.prompt("Push it")
    assert LESSON in helper.tries("git push") and LESSON in agent.tries("git push")


def kept_with(home, words):
    files = [file for file in (home / ".dreamwell").rglob("*") if file.is_file()]
    return [file.name for file in files if words.encode() in file.read_bytes()]


def test_a_secret_is_neither_told_nor_kept(agent, home):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    agent.learns(note(STOP, text=f"Release with {secret} set."))
    agent.shop.write("new.md", note("after `ship`", text=f"Ship with {secret} set."))
    told = agent.prompt(f"Use {secret}") + agent.tries(f"make release T={secret}") + agent.ran("ship")
    assert "Release with" in told and "Ship with" in told and secret not in told
    assert [name for name in kept_with(home, secret) if not name.startswith("dreamwell.db")] == []


def test_what_is_forgotten_is_no_longer_told(agent, home):
    assert "Zebulon" in agent.learns(note(STOP, text="Ask Zebulon first.")).tries("make release")
    run("forget", "Zebulon", "--yes")
    assert kept_with(home, "Zebulon") == []
    assert "Zebulon" not in agent.other(session_id="two").tries("make release")


BROKEN = ["whenever it rains", "during `make`", "before `a && b`", "before `make` if `x`", "on error `*`", ""]


def test_cues_that_cannot_be_read_are_named_and_spoil_no_other(agent):
    assert LESSON in agent.learns(note(*BROKEN, STOP)).tries("make release")
    Claude(cwd=agent.shop.root).user("Hello").write(agent.shop.notes.parent)
    for report in (run("dream"), json.dumps(data("doctor", code=1))):
        assert [cue for line, cue in enumerate(BROKEN, 3) if f"client.md:{line}" not in report] == []


def test_a_cued_trap_leaves_the_briefing_and_a_wish_or_a_broken_cue_stays(agent):
    agent.learns(note(STOP)).learns(note("whenever", text="Drain the queue."), "topics/queue.md")
    agent.learns(
        "- Preference: Commit on a branch.\n  - Cue: before `git commit`\n  - Status: confirmed\n", "w.md"
    )
    briefing = agent.other("codex").send("SessionStart")
    assert LESSON not in briefing and "Cue:" not in briefing
    assert "Commit on a branch." in briefing and "Drain the queue." in briefing
