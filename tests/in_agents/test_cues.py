"""Cues in the real Claude Code and Codex. The model is scripted, so this shows delivery alone."""

import json
import re
from collections import Counter
from itertools import pairwise

import pytest

from dreamwell.recall.cues.lessons import lessons_in
from dreamwell.recall.marks import read_deliveries
from dreamwell.sessions.archive import list_sessions, read_events
from tests.agents import agent_environment, code_mode_model, run_agent
from tests.commands import data
from tests.hook.loop import Shop, dreamwell, repository
from tests.in_agents.test_typing_dream import home as home
from tests.model_server import ModelServer, Reply

pytestmark = pytest.mark.slow

CUES = {
    "release": "before `job release`",
    "build": "after `job build`",
    "schema": "after editing `schema/**`",
    "search": "after tool `memory_search invoice*`",
    "stale": "on error `older than the schema`",
    "ledger": "on prompt `ledger`",
    "deploy": "before `job deploy` unless after `job codegen`",
    "deployed": "after `job deploy`",
    "publish": "before `job publish` unless after `job sign`",
    "main": "after `job tag` on branch `main`",
    "elsewhere": "after `job tag` on branch `release/*`",
    "migrate": "before `job migrate`",
    "first": "after `job lint`",
    "second": "after `job lint`",
    "third": "after `job lint`",
}
NOTE = "".join(f"- Rule: Mind lesson-{name}.\n  - Cue: {cue}\n" for name, cue in CUES.items())
JOB = """#!/bin/sh
case "$1" in
  test) echo "error: the client is older than the schema" >&2; exit 2 ;;
  wait) sleep 1 ;;
  *) echo "did $1" ;;
esac
"""
SEARCH = {"query": "invoices", "within": "sessions"}
PATCH = "*** Begin Patch\n*** Add File: schema/a.sql\n+select 1\n*** End Patch"
PROMPT = "Tidy the ledger, then migrate."
SUBAGENTS_PROMPT = "Do your share."
LATER_PROMPT = "Carry on."
# Each step, and the lessons that must come with it.
STEPS = [
    ("release", ["release"]),
    ("release", []),
    ("build", ["build"]),
    ("build", []),
    ("edit", ["schema"]),
    ("test", ["stale"]),
    ("deploy", ["deploy"]),
    ("sign", []),
    ("publish", []),
    ("tag", ["main"]),
    ("migrate", []),
    ("lint", ["first", "second"]),
    ("lint", ["third"]),
    ("search", ["search"]),
]
REPEATED = ["release", "release", "build"]


def lessons(request):
    return Counter(re.findall(r"Mind lesson-(\w+)", request.text))


class Agent:
    """One of the real programs, which may run `./job`, edit `schema` and search memory."""

    def __init__(self, kind, server, home, root):
        self.kind, self.server, self.home, self.root = kind, server, home, root
        self.program = "claude" if kind == "claude-code" else "codex"
        agent_environment(self.program, server, home)

    def run(self, prompt, script, *options):
        self.server.script = script
        if self.kind == "claude-code":
            allowed = "Bash(./job:*),Edit(schema/**),mcp__dreamwell__memory_search"
            arguments = ["-p", prompt, *options, "--allowedTools", allowed]
        else:
            # The flag stands in for the person who approves the new hooks, which takes a terminal.
            granted = ["--dangerously-bypass-hook-trust", "--sandbox", "workspace-write"]
            model = ["--model", code_mode_model(self.home)] if self.kind == "code mode" else []
            arguments = ["exec", *granted, *model, *options, prompt]
        done = run_agent(self.program, arguments, self.server, self.home, self.root)
        assert done.returncode == 0, done.stderr

    def call(self, step):
        """Return the reply in which the model takes this step."""
        calls = {"claude-code": self._claude_call, "codex": self._codex_call, "code mode": self._script_call}
        return Reply(calls=[calls[self.kind](step)])

    def _claude_call(self, step):
        if step == "edit":
            return "Write", {"file_path": str(self.root / "schema/a.sql"), "content": "select 1"}
        if step == "search":
            return "mcp__dreamwell__memory_search", SEARCH
        if step == "spawn":
            return "Agent", {"description": "Share", "prompt": SUBAGENTS_PROMPT, "run_in_background": False}
        return "Bash", {"command": f"./job {step}"}

    def _codex_call(self, step):
        if step == "edit":
            return "exec_command", {"cmd": f"apply_patch <<'END'\n{PATCH}\nEND"}
        if step == "search":
            return "mcp__dreamwell.memory_search", SEARCH
        if step == "spawn":
            return "multi_agent_v1.spawn_agent", {"message": SUBAGENTS_PROMPT}
        return "exec_command", {"cmd": f"./job {step}"}

    def _script_call(self, step):
        if step == "spawn":
            task = {"message": SUBAGENTS_PROMPT, "task_name": "share", "fork_turns": "none"}
            return "collaboration.spawn_agent", task
        tool, given = "exec_command", {"cmd": f"./job {step}"}
        if step == "edit":
            tool, given = "apply_patch", PATCH
        elif step == "search":
            tool, given = "mcp__dreamwell__memory_search", SEARCH
        return "exec", f"text(await tools.{tool}({json.dumps(given)}))"


def work(agent):
    """Take the steps and start a subagent. Return the requests of the main agent and of the subagent."""
    own, subagents = [], []

    def script(request):
        done = len(request.tool_results)
        if PROMPT not in request.text:
            subagents.append(request)
            return agent.call(REPEATED[done]) if done < len(REPEATED) else "Done."
        own.append(request)
        if done <= len(STEPS):
            return agent.call(STEPS[done][0] if done < len(STEPS) else "spawn")
        if len(subagents) <= len(REPEATED) and done < 50:
            return agent.call("wait")
        return Reply("Done.", input_tokens=50_000)

    agent.run(PROMPT, script)
    return own, subagents


def work_after_a_compaction(agent):
    """Compact the session, and repeat some steps in it. Return the requests since."""
    requests = []

    def script(request):
        if LATER_PROMPT not in request.text:
            return "A summary."
        requests.append(request)
        return agent.call(REPEATED[len(requests) - 1]) if len(requests) <= len(REPEATED) else "Done."

    if agent.kind == "claude-code":
        agent.run("/compact", script, "--continue")
        agent.run(LATER_PROMPT, script, "--continue")
    else:
        agent.run(LATER_PROMPT, script, "-c", "model_auto_compact_token_limit=40000", "resume", "--last")
    return requests


def news(requests):
    """Return the lessons that each request holds, and the one before it does not."""
    held = [Counter(), *map(lessons, requests)]
    return [sorted((after - before).elements()) for before, after in pairwise(held)]


def stopped(request):
    return ["Stopped once" in result for result in request.tool_results]


@pytest.mark.parametrize("kind", ["claude-code", "codex", "code mode"])
def test_each_kind_of_cue_reaches_the_model_and_the_replay_agrees(kind, home, database, checkout):
    shop = Shop(database, checkout)
    shop.write("rules.md", NOTE)
    shop.refresh()
    with ModelServer() as server:
        agent = Agent(kind, server, home, shop.root)
        installed = dreamwell("install", "codex" if kind == "code mode" else kind, cwd=shop.root)
        assert installed.returncode == 0, installed.stderr
        own, subagents = work(agent)
        later = work_after_a_compaction(agent)

    assert news(own[: len(STEPS) + 1]) == [["ledger", "migrate"], *(due for _, due in STEPS)]
    results = own[len(STEPS)].tool_results
    assert [at for at, is_stopped in enumerate(stopped(own[-1])) if is_stopped] == [0, 6]
    assert "did release" not in results[0] and "did release" in results[1]
    assert "did publish" in results[8] and "did migrate" in results[10]
    for requests in (subagents, later):
        assert news(requests)[1:] == [["release"], [], ["build"]]
        assert stopped(requests[-1])[-3:] == [True, False, False]

    transcripts = home / (".claude/projects" if kind == "claude-code" else ".codex/sessions")
    check_the_replay(shop, transcripts)
    check_the_archive(shop)


def check_the_replay(shop, transcripts):
    lines = {lesson.key: lesson.line for lesson in lessons_in("rules.md", NOTE)}
    logged = read_deliveries(str(shop.database.home), shop.store.id)
    given = Counter((lines[key], is_stop) for _, key, is_stop in logged)
    replayed = data("backtest", "--memory", shop.notes, "--sessions", transcripts)["deliveries"]
    assert Counter((found["line"], found["moment"] == "before") for found in replayed) == given
    assert given.total() == 2 + sum(len(due) for _, due in STEPS) + 2 * len(set(REPEATED))


def check_the_archive(shop):
    done = dreamwell("dream", "--json", cwd=shop.root)
    assert json.loads(done.stdout)["changes"] == []
    events = []
    for session in list_sessions(shop.database, shop.store.id):
        events += read_events(shop.database, shop.store.id, session.id)
    assert {event.origin for event in events if "Mind lesson-" in event.text} == {"recalled"}
    calls = {event.call: event.text for event in events if event.kind == "call"}
    assert [calls[event.call] for event in events if event.outcome == "failed"] == ["./job test"]
    stopped_calls = [calls[event.call] for event in events if event.outcome == "aborted"]
    assert sorted(stopped_calls) == ["./job deploy", *["./job release"] * 3]


@pytest.fixture
def checkout(home):
    root = repository(home / "shop")
    (root / "job").write_text(JOB)
    (root / "job").chmod(0o755)
    return root
