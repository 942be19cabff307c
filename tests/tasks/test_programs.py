"""`claude-cli` and `codex-cli`, with the real programs."""

import json
import os
import re
import threading
from unittest import mock

import pytest

from dreamwell.settings import ModelSettings, Settings
from dreamwell.tasks import programs, run
from dreamwell.tasks.task import Task, Unanswered
from tests.agents import agent_environment, code_mode_model, run_agent
from tests.model_server import ModelServer, Reply, in_turn
from tests.tasks.examples import DECODED, GOOD, Findings, asker, tasks

both = pytest.mark.parametrize("name", ["claude", "codex"])
MODELS = {"claude": "claude-cli:haiku", "codex": "codex-cli"}
ORDINARY = {
    "claude": ["-p", "Zinnia"],
    "codex": ["exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "Zinnia"],
}


def good(request):
    return Reply(calls=[("StructuredOutput", GOOD)]) if "StructuredOutput" in request.tools else GOOD


def ask(database, name, server, home, questions, asking=None):
    with mock.patch.dict(os.environ, agent_environment(name, server, home), clear=True):
        asking = asking or asker(database, MODELS[name])
        return asking.ask(questions), asking


def furnish(name, home):
    """A user's hooks and memory."""
    hook = [{"hooks": [{"type": "command", "command": f"touch {home}/fired"}]}]
    hooks = {"hooks": dict.fromkeys(["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"], hook)}
    folder = home / f".{name}"
    (folder / "memory").mkdir(parents=True)
    if name == "claude":
        (folder / "settings.json").write_text(
            json.dumps(hooks | {"autoMemoryDirectory": str(folder / "memory")})
        )
        (folder / "memory/MEMORY.md").write_text("- Remembered: Larkspur")
        (folder / "CLAUDE.md").write_text("Standing order: Foxglove")
    else:
        (folder / "hooks.json").write_text(json.dumps(hooks))
        (folder / "AGENTS.md").write_text("Standing order: Foxglove. Remembered: Larkspur")


def files_with(word, home):
    files = [path for path in home.rglob("*") if path.is_file() and ".dreamwell" not in path.parts]
    return [path for path in files if word.encode() in path.read_bytes()]


@both
def test_no_hook_fires_no_memory_loads_and_no_transcript_is_written(database, home, name):
    private = home / "private.txt"
    private.write_text("Hellebore")
    with ModelServer(good) as server:
        agent_environment(name, server, home)
        furnish(name, home)
        task = Task("analyst", "Read with care.", f"/help Zinnia wrote @{private} 你好", Findings)
        answers, asking = ask(database, name, server, home, [task])
        (request,) = server.requests
        assert answers == [DECODED]
        assert "Read with care." in request.text
        assert task.prompt in request.text
        assert not [word for word in ("Larkspur", "Foxglove", "Hellebore") if word in request.text]
        assert set(request.tools) <= {"StructuredOutput", "DeferredToolPlaceholder", "message_user"}
        assert not (home / "fired").exists()
        assert not files_with("Zinnia", home)
        assert (asking.usage.input_tokens, asking.usage.output_tokens) == (100, 20)
        assert asking.usage.cost_usd == (pytest.approx(0.00002) if name == "claude" else None)

        # An ordinary run in the same home does all three, so the checks above can fail.
        assert run_agent(name, ORDINARY[name], server, home, cwd=home).returncode == 0
        assert all(word in server.requests[-1].text for word in ("Larkspur", "Foxglove"))
        assert (home / "fired").exists()
        assert files_with("Zinnia", home)


@both
@pytest.mark.parametrize("status", [429, pytest.param(503, marks=pytest.mark.slow)])
def test_a_busy_server_is_waited_out(database, home, name, status, monkeypatch):
    monkeypatch.setattr(run, "FIRST_PAUSE_SECONDS", 0.001)
    with ModelServer(lambda request: good(request) if request.number else Reply(status=status)) as server:
        answers, asking = ask(database, name, server, home, tasks(1))
    assert (answers, asking.usage.calls) == ([DECODED], 1)


@both
def test_a_refused_sign_in_is_one_message(database, home, name):
    with ModelServer(in_turn(Reply("bad key", status=401))) as server:
        _, asking = ask(database, name, server, home, tasks(5))
    (problem,) = asking.problems
    assert problem.startswith(f"cannot use {MODELS[name]}")
    assert "key" in problem
    assert asking.usage.calls == 0


@both
def test_nonsense_stops_at_the_cap_and_all_of_it_is_counted(database, home, name):
    with ModelServer(in_turn("I would rather chat.")) as server:
        (answer,), asking = ask(database, name, server, home, tasks(1))
    assert answer.reason.startswith("gave up after 3 tries")
    assert answer.cause == "bad_replies"
    assert asking.usage.input_tokens == 100 * len(server.requests) <= 600


def test_codex_signs_in_with_the_users_own_file(database, home):
    with ModelServer(good) as server:
        agent_environment("codex", server, home)
        config, sign_in = home / ".codex/config.toml", home / ".codex/auth.json"
        config.write_text(
            config.read_text().replace('env_key = "LOOPBACK_KEY"', "requires_openai_auth = true")
        )
        sign_in.write_text('{"OPENAI_API_KEY": "invented"}')
        assert ask(database, "codex", server, home, tasks(1))[0] == [DECODED]
    assert server.requests[0].headers["authorization"] == "Bearer invented"
    assert sign_in.exists()


def test_cancel_ends_the_program(database, home):
    over, asking = threading.Event(), asker(database, MODELS["codex"])
    with ModelServer(lambda request: asking.cancel() or (over.wait(60) and GOOD)) as server:
        assert (
            ask(database, "codex", server, home, tasks(2), asking)[0]
            == [Unanswered("canceled", cause="canceled")] * 2
        )
        over.set()


@pytest.mark.slow
@pytest.mark.parametrize("setting", [{"verbose": True}, {"viewMode": "verbose"}])
def test_claude_answers_with_verbose_output_on(database, home, setting):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps(setting))
    with ModelServer(good) as server:
        assert ask(database, "claude", server, home, tasks(1))[0] == [DECODED]


@pytest.mark.slow
def test_claude_outlasts_errors_inside_its_stream(database, home, monkeypatch):
    monkeypatch.setattr(run, "FIRST_PAUSE_SECONDS", 0.001)

    def script(request):
        return Reply("Well", stream_error=529) if request.number < 4 else good(request)

    with ModelServer(script) as server:
        assert ask(database, "claude", server, home, tasks(1))[0] == [DECODED]
    assert "earlier reply" not in server.requests[-1].text


@pytest.mark.slow
def test_claude_gets_a_larger_limit_after_a_cut_off(database, home):
    def script(request):
        return good(request) if request.body["max_tokens"] > 16_000 else Reply("Well", stop="length")

    with ModelServer(script) as server:
        assert ask(database, "claude", server, home, tasks(1))[0] == [DECODED]


@pytest.mark.slow
@both
def test_effort_reaches_the_model(database, home, name):
    model = MODELS[name] if name == "claude" else f"codex-cli:{code_mode_model(home)}"
    asking = asker(database, model, settings=Settings(models={model: ModelSettings(effort="high")}))
    with ModelServer(good) as server:
        assert ask(database, name, server, home, tasks(1), asking)[0] == [DECODED]
    assert server.requests[0].body["output_config" if name == "claude" else "reasoning"]["effort"] == "high"


@pytest.mark.slow
def test_codex_offers_a_real_model_no_tools_that_act(database, home):
    def offered(request):
        added = [item for item in request.body["input"] if item.get("type") == "additional_tools"]
        return set(re.findall(r'"name": "([^"]+)"', json.dumps([request.body.get("tools"), added])))

    model = code_mode_model(home)
    with ModelServer(good) as server:
        asking = asker(database, f"codex-cli:{model}")
        assert ask(database, "codex", server, home, tasks(1), asking)[0] == [DECODED]
        run_agent("codex", [*ORDINARY["codex"], f"--model={model}"], server, home, cwd=home)
    assert offered(server.requests[0]) <= {"functions", "message_user"}
    assert {"exec", "spawn_agent"} <= offered(server.requests[-1])


@pytest.mark.slow
def test_codex_uses_the_users_own_catalogue(database, home):
    with ModelServer(good) as server:
        shown = run_agent("codex", ["debug", "models", "--bundled"], server, home, cwd=home).stdout
        own = json.loads(shown)["models"][0] | {"slug": "scripted", "default_reasoning_level": "xhigh"}
        (home / ".codex/own.json").write_text(json.dumps({"models": [own]}))
        config = home / ".codex/config.toml"
        config.write_text(f'model_catalog_json = "own.json"\n{config.read_text()}')
        assert ask(database, "codex", server, home, tasks(1))[0] == [DECODED]
    assert server.requests[0].body["reasoning"]["effort"] == "xhigh"


@pytest.mark.slow
def test_a_sign_in_that_codex_keeps_in_the_keyring_is_explained(database, home):
    with ModelServer(in_turn(Reply("who are you", status=401))) as server:
        agent_environment("codex", server, home)
        config = home / ".codex/config.toml"
        config.write_text(f'cli_auth_credentials_store = "keyring"\n{config.read_text()}')
        (answer,), _ = ask(database, "codex", server, home, tasks(1))
    assert 'cli_auth_credentials_store = "file"' in answer.reason


def test_npms_batch_file_is_passed_over_for_the_program_behind_it(tmp_path, monkeypatch):
    real = tmp_path / "node_modules/@anthropic-ai/claude-code/bin/claude.exe"
    real.parent.mkdir(parents=True)
    real.touch()
    (tmp_path / "claude.cmd").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert programs._program("claude.cmd") == str(real)
