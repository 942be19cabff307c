"""The whole loop in the real Claude Code and Codex. The model is scripted, so this shows plumbing alone."""

import json
import os
import re
import sysconfig
from pathlib import Path

import pytest

from dreamwell.agents.installed import hook_states
from dreamwell.recall import queue
from tests.agents import agent_environment, run_agent
from tests.hook.loop import ERROR, FIX, Shop, dreamwell, repository
from tests.model_server import ModelServer, Reply

pytestmark = pytest.mark.slow

PLUGIN = Path(__file__).parents[2] / "plugin"
SHIP = f'#!/bin/sh\necho "$1" >> ran\n[ "$1" = --fast ] && echo "{ERROR}" >&2 && exit 2\necho shipped\n'
AGENTS = pytest.mark.parametrize("name", ["claude-code", "codex"])


class Agent:
    def __init__(self, name, server, home, shop):
        self.name, self.program, self.server, self.home, self.shop = (
            name,
            name.split("-")[0],
            server,
            home,
            shop,
        )
        agent_environment(self.program, server, home)

    def session(self, *steps, then=None, prompt="Ship it", options=(), env=None):
        """Each step is a shell command, or a tool's name and arguments; `then(request)` gives any later ones.

        Returns the model's requests.
        """
        shell, key = ("exec_command", "cmd") if self.name == "codex" else ("Bash", "command")

        def script(request):
            step = steps[len(request.tool_results)] if len(request.tool_results) < len(steps) else None
            step = step or (then and then(request))
            return Reply("Done.", [(shell, {key: step}) if isinstance(step, str) else step] if step else [])

        self.server.script = script
        if self.name == "codex":
            unasked = ["--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"]
            arguments = ["exec", *unasked, *options, prompt]
        else:
            arguments = ["-p", prompt, *options, "--allowedTools", "Bash,Skill,mcp__dreamwell"]
        start = len(self.server.requests)
        done = run_agent(self.program, arguments, self.server, self.home, self.shop.root, env)
        assert done.returncode == 0, done.stderr
        return self.server.requests[start:]

    def run(self, *arguments):
        done = dreamwell(*arguments, "--json", cwd=self.shop.root)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


@pytest.fixture
def agent(name, home, database, tmp_path):
    shop = Shop(database, repository(tmp_path / "shop"))
    (shop.root / "ship").write_text(SHIP)
    (shop.root / "ship").chmod(0o755)
    with ModelServer() as server:
        yield Agent(name, server, home, shop)


def until_connected(request):
    """Neither agent waits for an MCP server to start."""
    return "memory_search" not in json.dumps(request.body) and len(request.tool_results) < 30 and "sleep 1"


def processes_in(folder):
    """Those that work in the folder, where the system can say."""
    return [link for link in Path("/proc").glob("[0-9]*/cwd") if os.path.realpath(link) == str(folder)]


@AGENTS
def test_two_sessions_hit_a_trap_and_the_third_is_told(agent):
    agent.run("install", agent.name)
    for prompt in ("Ship the build", "Ship the fix"):
        requests = agent.session("./ship --fast", "./ship --quick", prompt=prompt)
        assert ERROR in requests[-1].text and FIX not in requests[-1].text
    assert queue.waiting(str(agent.shop.database.home))

    dream = agent.run("dream")
    assert dream["sessions"] == {"read": 2, "skipped": []}
    assert [(change["status"], change["sessions"]) for change in dream["changes"]] == [("confirmed", 2)]
    agent.run("accept", dream["id"], "--all")

    first, after_failure, *_ = agent.session("./ship --fast", "./ship --quick")
    assert FIX not in first.text and "given at their moment: 1." in first.text
    assert after_failure.text.count(FIX) == 1 and "Stopped once" in after_failure.text
    assert "\n- dream: " in first.text, "the skill is not on offer"

    assert agent.run("dream")["changes"] == [], "a hint is no evidence"

    agent.run("uninstall", agent.name)
    assert "<dreamwell-memory>" not in agent.session("./ship --fast")[-1].text
    assert not processes_in(agent.shop.root)


@AGENTS
def test_a_trap_is_stopped_once(agent):
    agent.shop.learn()
    agent.run("install", agent.name, "--stop-traps")
    stopped, repeated = agent.session("./ship --fast", "./ship --fast")[-1].tool_results
    assert "Stopped once" in stopped and FIX in stopped and "Stopped once" not in repeated
    assert (agent.shop.root / "ran").read_text() == "--fast\n"


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_a_stopped_call_is_no_evidence(agent):
    agent.shop.learn()
    agent.run("install", agent.name, "--stop-traps")
    for prompt in ("Ship once more", "And again"):
        agent.session("./ship --fast", "./ship --quick", prompt=prompt)
    assert agent.run("dream")["changes"] == []


@AGENTS
def test_a_full_briefing_arrives_whole_and_once_and_the_tools_too(agent):
    rules = (f"- 规则：第 {n} 个货架要先清点再补货🍞，然后登记\n  - 状态：已确认\n" for n in range(600))
    agent.shop.write("rules.md", "".join(rules))
    agent.shop.refresh()
    agent.run("install", agent.name)
    briefing = agent.run("brief", "--agent", agent.name)
    requests = agent.session(then=until_connected)
    assert briefing["size"] > 9_000 and briefing["text"] in requests[0].text
    assert "memory_search" in json.dumps(requests[-1].body)
    again = ["resume", "--last"] if agent.name == "codex" else ["--continue"]
    assert agent.session(options=again)[0].text.count(briefing["text"]) == 1


@pytest.mark.parametrize("name", ["claude-code"])
def test_the_plugin(agent):
    agent.shop.learn()
    assert (
        run_agent("claude", ["plugin", "validate", PLUGIN], agent.server, agent.home, PLUGIN).returncode == 0
    )
    path = {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.defpath])}
    steps = "./ship --fast", ("Skill", {"skill": "dreamwell:dream"})
    last = agent.session(*steps, then=until_connected, options=["--plugin-dir", PLUGIN], env=path)[-1]
    assert "Memory is what earlier sessions learned" in last.text and "This failure is known" in last.text
    assert "dreamwell dream --model agent" in last.text and "memory_search" in json.dumps(last.body)
    assert queue.waiting(str(agent.shop.database.home))


@pytest.mark.parametrize("name", ["claude-code"])
def test_an_installed_plugin_is_recognised(agent):
    root = PLUGIN.parent
    for arguments in (["validate", root], ["marketplace", "add", root], ["install", "dreamwell@dreamwell"]):
        assert run_agent("claude", ["plugin", *arguments], agent.server, agent.home, PLUGIN).returncode == 0
    assert hook_states(agent.home / "project")["claude-code"] == "plugin"
    listed = json.loads((agent.home / ".claude" / "plugins" / "installed_plugins.json").read_text())
    hooks = Path(listed["plugins"]["dreamwell@dreamwell"][0]["installPath"], "hooks", "hooks.json")
    assert hooks.is_relative_to(agent.home)
    hooks.write_text(hooks.read_text().replace("UserPromptSubmit", "Stop"))
    assert hook_states(agent.home / "project")["claude-code"] == "outdated plugin"


@pytest.mark.parametrize("name", ["claude-code"])
def test_the_skills_steps_finish_a_dream_and_accept_nothing(agent):
    agent.shop.hit_trap()
    agent.run("install", agent.name)

    def follow(request):
        program = re.search(r"On this machine, `dreamwell` is `(.+)`", request.text)[1]
        last = request.tool_results[-1]
        if len(request.tool_results) == 1:
            return f"{program} dream --model agent"
        if last.startswith('{"id"'):
            task = json.loads(last)
            fields = task["schema"]["properties"].items()
            answer = json.dumps({key: [] if field.get("type") == "array" else None for key, field in fields})
            return f"echo '{answer}' | {program} task answer {task['id']}"
        if "Waiting for an agent" in last or "still open" in last:
            return f"{program} task next"
        resume = re.search(r"Now run `dreamwell (resume \w+)`", last)
        return resume and f"{program} {resume[1]}"

    results = agent.session(("Skill", {"skill": "dream"}), then=follow, prompt="dream")[-1].tool_results
    assert "Nothing has changed yet" in results[-1] and len(results) >= 5, results
    assert "1 change is waiting" in agent.shop.briefing() and not agent.shop.hint()
    # The tasks quoted the trap's error, and this session is no third sighting of it.
    assert [change["sessions"] for change in agent.run("dream")["changes"]] == [2]
