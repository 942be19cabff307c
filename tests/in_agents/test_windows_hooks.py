"""The hooks as they are written on Windows. Their forms need nothing of Windows, so they can be run here."""

import json
import os
import shutil
import subprocess

import pytest

from dreamwell.agents import launching, parts
from dreamwell.agents.install import install, uninstall
from dreamwell.agents.installed import hook_states
from tests.agents import agent_environment, run_agent
from tests.hook.loop import Shop, repository
from tests.in_agents.test_install import SETTINGS, put, snapshot
from tests.model_server import ModelServer, Reply

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the programs are links")


@pytest.fixture(autouse=True)
def on_windows(monkeypatch):
    monkeypatch.setattr(launching, "IS_WINDOWS", True)


@pytest.fixture
def move_programs(tmp_path, monkeypatch):
    """Put our programs in a folder of that name, and return the hook's path."""

    def move(name):
        folder = tmp_path / name
        folder.mkdir()
        for program in ("dreamwell", "dreamwell-hook"):
            (folder / program).symlink_to(parts.program(program)[0])
        monkeypatch.setattr(parts, "program", lambda program: [str(folder / program)])
        return folder / "dreamwell-hook"

    return move


def first_hook(agent):
    settings = json.loads(parts.settings_files(agent)[0].read_bytes())
    return settings["hooks"]["SessionStart"][0]["hooks"][0]


@pytest.mark.parametrize(
    ("words", "line"),
    [
        ([r"C:\Users\张三\hook.exe", "codex"], "C:/Users/张三/hook.exe codex"),
        ([r"C:\Users\Ada Lovelace\hook.exe", "codex"], "& 'C:/Users/Ada Lovelace/hook.exe' codex"),
        ([r"C:\Users\O'Neil\hook.exe"], "& 'C:/Users/O''Neil/hook.exe'"),
        ([r"C:\hook.exe", "--home", r"D:\$a&b"], "C:/hook.exe --home 'D:/$a&b'"),
    ],
)
def test_codex_gets_a_line_for_powershell(words, line):
    assert launching.hook_command("codex", words) == {"command": line}


@pytest.mark.parametrize("agent", SETTINGS)
@pytest.mark.parametrize("folder", ["Ada Lovelace", "O'Neil’s $HOME"])
def test_an_install_is_recognised_until_its_program_is_gone(home, move_programs, agent, folder):
    program = move_programs(folder)
    install(agent, home / ".dreamwell")
    assert launching.hook_program(first_hook(agent)) == str(program)
    assert hook_states(home)[agent] == "installed"
    assert {step.result for step in install(agent, home / ".dreamwell")} == {"unchanged"}
    program.unlink()
    assert hook_states(home)[agent] == "moved"


@pytest.mark.parametrize("agent", SETTINGS)
@pytest.mark.parametrize("is_upgraded", [True, False])
def test_an_earlier_install_is_named_upgraded_and_removed(
    home, move_programs, monkeypatch, agent, is_upgraded
):
    def quoted(agent, words):
        return {"command": " ".join(f'"{word}"' if " " in word else word for word in words)}

    move_programs("Ada Lovelace")
    put(home, SETTINGS[agent])
    before = snapshot(home)
    with monkeypatch.context() as earlier:
        earlier.setattr(launching, "hook_command", quoted)
        hooks_file = install(agent, home / ".dreamwell")[0].path
    assert hook_states(home)[agent] == "outdated"
    if is_upgraded:
        install(agent, home / ".dreamwell")
        assert hook_states(home)[agent] == "installed"
        assert hooks_file.read_text().count("dreamwell-hook") == len(parts.hooks(agent, ["hook"]))
    uninstall(agent, home / ".dreamwell")
    assert snapshot(home) == before


def test_a_hook_that_runs_as_a_module_is_ours_too(home, monkeypatch):
    monkeypatch.setattr(parts, "program", lambda name: ["python", "-P", "-m", name.replace("-", ".")])
    before = snapshot(home)
    install("claude-code", home / ".dreamwell")
    assert first_hook("claude-code")["args"] == ["-P", "-m", "dreamwell.hook", "claude-code"]
    uninstall("claude-code", home / ".dreamwell")
    assert snapshot(home) == before


def test_the_skill_gives_the_command_for_each_shell(home, move_programs):
    program = move_programs("Ada Lovelace").with_name("dreamwell")
    skill = parts.skill(home / ".dreamwell")
    assert f'is `"{program}"`' in skill and f"In PowerShell it is `& '{program}'`" in skill


@pytest.mark.slow
def test_claude_code_runs_the_hook_without_a_shell(home, database, tmp_path, move_programs):
    move_programs("Ada O'Neil $HOME")
    shop = Shop(database, repository(tmp_path / "shop"))
    shop.learn()
    with ModelServer(lambda request: Reply("Done.")) as server:
        agent_environment("claude", server, home)
        install("claude-code", database.home)
        assert run_agent("claude", ["-p", "Hello"], server, home, shop.root).returncode == 0
    assert "<dreamwell-memory>" in server.requests[-1].text


@pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell is not installed")
@pytest.mark.parametrize("folder", ["plain", "Ada Lovelace", "O'Neil’s $HOME (张三) & `co"])
def test_powershell_runs_the_hook(database, tmp_path, move_programs, folder):
    move_programs(folder)
    shop = Shop(database, repository(tmp_path / "shop"))
    shop.learn()
    install("codex", database.home)
    event = {"hook_event_name": "SessionStart", "session_id": "first", "cwd": str(shop.root)}
    done = subprocess.run(
        ["pwsh", "-NoProfile", "-Command", first_hook("codex")["command"]],
        input=json.dumps(event),
        env=os.environ | {"POWERSHELL_TELEMETRY_OPTOUT": "1"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "<dreamwell-memory>" in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
