"""Typing "dream" in the real Claude Code and Codex, with no permission or sandbox flag.

The model is scripted to take the skill's steps, so this shows what the agents allow, and nothing of quality.
"""

import json
import os
import re
import shlex
import sysconfig
import tempfile
from pathlib import Path

import pytest

from dreamwell.agents.install import install
from dreamwell.agents.parts import program
from dreamwell.dream.journal import list_dreams
from tests.agents import agent_environment, code_mode_model, run_agent
from tests.evaluation.agents import empty
from tests.hook.loop import Shop, repository
from tests.model_server import ModelServer, Reply

pytestmark = pytest.mark.slow

PLUGIN = Path(__file__).parents[2] / "plugin"
PATH = {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.defpath])}
SANDBOXES = pytest.mark.parametrize(
    "sandbox", [[], ["--sandbox", "workspace-write"]], ids=["default", "write"]
)


@pytest.fixture
def home(home, monkeypatch):
    """Where Codex's sandbox treats it as a real home: it hides /dev/shm, and may write to /tmp."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        monkeypatch.setenv("HOME", folder)
        monkeypatch.setenv("DREAMWELL_HOME", f"{folder}/.dreamwell")
        yield Path(folder)


@pytest.fixture
def shop(home, database):
    return Shop(database, repository(home / "shop")).hit_trap()


class Claude:
    """How a model makes each kind of call in one agent."""

    in_background = False

    def __init__(self, server_name="dreamwell", skill="dream"):
        self.server_name, self.skill = server_name, skill

    def open_skill(self, request):
        return "Skill", {"skill": self.skill}

    def shell(self, command):
        return "Bash", {"command": command}

    def tool(self, name, **arguments):
        return f"mcp__{self.server_name}__{name}", arguments

    def delegate(self, task, prompt):
        return "Agent", {
            "description": "Answer a task",
            "prompt": prompt,
            "run_in_background": self.in_background,
        }


class Codex:
    def open_skill(self, request):
        return self.shell('cat "$CODEX_HOME/skills/dream/SKILL.md"')

    def shell(self, command):
        return "exec_command", {"cmd": command, "yield_time_ms": 30_000}

    def tool(self, name, **arguments):
        return f"mcp__dreamwell.{name}", arguments

    def delegate(self, task, prompt):
        return "multi_agent_v1.spawn_agent", {"message": prompt}


class CodeMode(Codex):
    def shell(self, command):
        return "exec", f"text((await tools.exec_command({json.dumps(super().shell(command)[1])})).output)"

    def tool(self, name, **arguments):
        return "exec", f"text((await tools.mcp__dreamwell__{name}({json.dumps(arguments)})).content[0].text)"

    def delegate(self, task, prompt):
        return "collaboration.spawn_agent", {"message": prompt, "task_name": f"t{task}", "fork_turns": "none"}


def following_the_skill(calls):
    """A script for the agent that was told "dream", and for its subagents."""

    def subagent(task, last):
        if "Saved." in last:
            return "Answered."
        if more := re.search(r"offset=(\d+) and task", last):
            return Reply(calls=[calls.tool("memory_dream", task=task, offset=int(more[1]))])
        if schema := re.search(r"fits this schema:\n(.+)", last):
            answer = json.dumps(empty(json.loads(schema[1])))
            return Reply(calls=[calls.tool("memory_dream_answer", task=task, answer=answer, take_next=False)])
        return retry(last, calls.tool("memory_dream", task=task))

    def retry(last, call):
        # Neither agent waits long for a server, and the machine may be busy.
        is_late = re.search("No such tool|unsupported call|is not a function|The rest are taken", last)
        return Reply(calls=[calls.shell("sleep 1") if is_late else call])

    def script(request):
        results = request.tool_results
        last = results[-1] if results else ""
        if len(results) > 80 or "permission" in last.lower().split("<dreamwell-memory>")[0]:
            return f"Stuck: {last}"
        if "\n# Dream\n" not in request.text:
            given = re.search(r"Answer the task (\w+)", request.text)
            return subagent(given[1], last) if given else Reply(calls=[calls.open_skill(request)])
        # A subagent's notice may come after the report.
        if report := re.search(r"(?s)Dream \w+ is .+", "\n".join(results[1:])):
            return report[0]
        if handed := re.search(r"Tasks for subagents, one each: (.+)", last):
            tasks = handed[1].split(", ")
            return Reply(calls=[calls.delegate(task, f"Answer the task {task}") for task in tasks])
        return retry(last, calls.tool("memory_dream", subagents=4))

    return script


def assert_dreamt(done, server, shop):
    assert done.returncode == 0, done.stderr
    assert "is completed" in done.stdout and "Nothing has changed yet" in done.stdout, done.stdout
    assert [entry.status for entry in list_dreams(shop.database, shop.store.id)] == ["completed"]
    by_subagents = [request for request in server.requests if "\n# Dream\n" not in request.text]
    assert any("Saved." in result for request in by_subagents for result in request.tool_results)
    assert not list(shop.notes.rglob("*.md"))


def claude_code(way, shop):
    """Set it up in that way. Returns how the model calls, and the program's further arguments."""
    if way == "plugin":
        return Claude("plugin_dreamwell_dreamwell", "dreamwell:dream"), ["--plugin-dir", PLUGIN]
    install("claude-code", shop.database.home)
    return Claude(), []


@pytest.mark.parametrize("way", ["install", "plugin"])
@pytest.mark.parametrize("in_background", [False, True])
def test_claude_code_dreams_to_the_report(way, in_background, shop, home):
    calls, options = claude_code(way, shop)
    calls.in_background = in_background
    with ModelServer(following_the_skill(calls)) as server:
        done = run_agent("claude", ["-p", "dream", *options], server, home, shop.root, PATH)
    assert_dreamt(done, server, shop)


@pytest.mark.parametrize("way", ["install", "plugin"])
def test_claude_code_is_allowed_nothing_else(way, shop, home):
    calls, options = claude_code(way, shop)
    refused = [
        calls.tool("memory_write", path="a.md", text="a"),
        calls.tool("memory_remember", claim="The shop is shut"),
        calls.shell("dreamwell accept --all"),
        calls.shell("dreamwell forget --text shop"),
        calls.shell("dreamwell dream --model anthropic:claude-haiku-5-5"),
    ]

    def script(request):
        if not request.tool_results:
            return Reply(calls=[calls.open_skill(request)])
        return Reply(calls=refused) if len(request.tool_results) == 1 else "Done."

    with ModelServer(script) as server:
        arguments = ["-p", "dream", "--output-format", "json", *options]
        done = run_agent("claude", arguments, server, home, shop.root, PATH)
    denials = json.loads(done.stdout)["permission_denials"]
    assert [(denial["tool_name"], denial["tool_input"]) for denial in denials] == refused


def test_a_users_own_rule_overrides_the_plugin(shop, home):
    calls, options = claude_code("plugin", shop)
    call = calls.tool("memory_dream")
    (home / ".claude/settings.json").write_text(json.dumps({"permissions": {"ask": [call[0]]}}))
    with ModelServer(lambda request: "Done." if request.tool_results else Reply(calls=[call])) as server:
        arguments = ["-p", "dream", "--output-format", "json", *options]
        done = run_agent("claude", arguments, server, home, shop.root, PATH)
    assert [denial["tool_name"] for denial in json.loads(done.stdout)["permission_denials"]] == [call[0]]


@SANDBOXES
@pytest.mark.parametrize("calls", [Codex(), CodeMode()], ids=["scripted", "code mode"])
def test_codex_dreams_to_the_report(calls, sandbox, shop, home):
    model = ["--model", code_mode_model(home)] if isinstance(calls, CodeMode) else []
    with ModelServer(following_the_skill(calls)) as server:
        agent_environment("codex", server, home)
        install("codex", shop.database.home)
        done = run_agent("codex", ["exec", *sandbox, *model, "dream"], server, home, shop.root)
    assert_dreamt(done, server, shop)


@SANDBOXES
def test_in_a_sandbox_the_command_line_names_the_way_out(sandbox, shop, home):
    call = Codex().shell(shlex.join([*program("dreamwell"), "dream", "--model", "agent"]))
    with ModelServer(lambda request: "Done." if request.tool_results else Reply(calls=[call])) as server:
        run_agent("codex", ["exec", *sandbox, "dream"], server, home, shop.root)
    [result] = server.requests[-1].tool_results
    assert "cannot be written from here" in result and "`memory_dream`" in result
