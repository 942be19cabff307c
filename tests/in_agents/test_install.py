import json
import os
import shlex
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dreamwell import BadInput, __version__
from dreamwell.agents import json_edit, parts
from dreamwell.agents.install import install, uninstall
from tests.hook.loop import dreamwell

PLUGIN = Path(__file__).parents[2] / "plugin"
THEIRS = '{"matcher": "Bash", "hooks": [{"type": "command", "command": "say 完成"}]}'
SETTINGS = {
    "claude-code": {
        ".claude/settings.json": '{\r\n\t"env": {"A": 1.50},\r\n'
        f'\t"hooks": {{"PostToolUse": [{THEIRS}], "SessionEnd": []}}\r\n}}',
        ".claude.json": '\ufeff{"numStartups": 3, "mcpServers": {}}\n',
        ".claude/projects/shop/memory/MEMORY.md": "- mine\n",
    },
    "codex": {
        ".codex/hooks.json": '{\n    "hooks": {\n        "PostToolUse": [\n'
        f"            {THEIRS}\n        ]\n    }}\n}}\n",
        ".codex/config.toml": '# mine\nmodel = "x"\n\n'
        '[mcp_servers.other]\ncommand = "o"  # kept\n\n[tui]\na = 1',
    },
}


def put(home, files):
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(text.encode())


def snapshot(home):
    paths = (path for path in home.rglob("*") if ".dreamwell" not in path.parts)
    return {path: (path.stat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


@pytest.fixture
def ours(home):
    return home / ".dreamwell"


@pytest.mark.parametrize("agent", SETTINGS)
@pytest.mark.parametrize("is_new", [True, False])
def test_uninstall_gives_back_every_byte(home, ours, agent, is_new):
    put(home, {} if is_new else SETTINGS[agent])
    before = snapshot(home)
    assert {step.result for step in install(agent, ours, dry_run=True)} == {"installed"}
    assert snapshot(home) == before
    hooks_file, server_file, skill_file = (step.path for step in install(agent, ours))
    installed = snapshot(home)
    assert {step.result for step in install(agent, ours)} == {"unchanged"} and snapshot(home) == installed

    hooks = json.loads(hooks_file.read_bytes())["hooks"]
    assert hooks["PostToolUse"][:-1] == ([] if is_new else [json.loads(THEIRS)]) and "PreToolUse" not in hooks
    assert Path(shlex.split(hooks["SessionStart"][0]["hooks"][0]["command"])[0]).is_file()
    text = server_file.read_bytes().decode("utf-8-sig")
    servers = tomllib.loads(text)["mcp_servers"] if agent == "codex" else json.loads(text)["mcpServers"]
    assert servers["dreamwell"]["args"][-1] == "mcp" and "--model agent" in skill_file.read_text()

    install(agent, ours, stop_traps=True)
    assert "--stop-traps" in hooks_file.read_text(encoding="utf-8")
    install(agent, ours)
    assert snapshot(home) == installed
    assert {step.result for step in uninstall(agent, ours)} == {"removed"}
    assert snapshot(home) == before
    assert {step.result for step in uninstall(agent, ours)} == {"unchanged"} and snapshot(home) == before


def test_what_the_user_changed_since_stays(home, ours):
    hooks_file, config, skill = (step.path for step in install("codex", ours))
    hooks = json.loads(hooks_file.read_text())
    hooks["hooks"]["SessionStart"][0]["hooks"].append({"type": "command", "command": "mine"})
    hooks_file.write_text(json.dumps(hooks))
    config.write_text(config.read_text() + 'startup_timeout_sec = 30\n\n[projects.shop]\ntrust = "yes"\n')
    skill.write_text("My own way of dreaming")
    assert [step.result for step in uninstall("codex", ours)] == ["removed", "removed", "left alone"]
    mine = {"SessionStart": [{"hooks": [{"type": "command", "command": "mine"}]}]}
    assert json.loads(hooks_file.read_text()) == {"hooks": mine}
    assert tomllib.loads(config.read_text()) == {"projects": {"shop": {"trust": "yes"}}}
    assert skill.read_text() == "My own way of dreaming"


def test_the_users_own_server_and_skill_are_left_alone(home, ours):
    own = {
        ".claude.json": '{"mcpServers": {"dreamwell": {"url": "x"}}}',
        ".claude/skills/dream/SKILL.md": "Sleep",
    }
    put(home, own)
    before = snapshot(home)
    assert [step.result for step in install("claude-code", ours)] == ["installed", "left alone", "left alone"]
    uninstall("claude-code", ours)
    assert snapshot(home) == before


def test_servers_in_an_inline_table(home, ours):
    put(home, {".codex/config.toml": 'mcp_servers = { other = { command = "o" } }\n'})
    config = install("codex", ours)[1].path
    assert set(tomllib.loads(config.read_text())["mcp_servers"]) == {"other", "dreamwell"}
    uninstall("codex", ours)
    assert tomllib.loads(config.read_text()) == {"mcp_servers": {"other": {"command": "o"}}}


@pytest.mark.parametrize(
    ("agent", "name", "text"),
    [
        ("claude-code", ".claude.json", '{"cut": '),
        ("claude-code", ".claude/settings.json", '{"hooks": []}'),
        ("claude-code", ".claude/settings.json", '{"hooks": {"SessionEnd": {}}}'),
        ("claude-code", ".claude/settings.json", "[]"),
        ("codex", ".codex/config.toml", "model = "),
        ("codex", ".codex/config.toml", "mcp_servers = 3"),
    ],
)
def test_settings_that_cannot_be_read_stop_everything(home, ours, agent, name, text):
    put(home, {name: text})
    before = snapshot(home)
    with pytest.raises(BadInput, match=Path(name).name):
        install(agent, ours)
    assert snapshot(home) == before


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_linked_settings_and_other_homes(home, tmp_path, monkeypatch):
    folder, ours, real = tmp_path / "claude", tmp_path / "我的 dreams", tmp_path / "dotfile.json"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder))
    folder.mkdir()
    real.write_text("{}")
    (folder / "settings.json").symlink_to(real)
    install("claude-code", ours)
    line = json.loads(real.read_text())["hooks"]["SessionEnd"][0]["hooks"][0]["command"]
    assert shlex.split(line)[-3:] == ["--home", str(ours), "claude-code"]
    server = json.loads((folder / ".claude.json").read_text())["mcpServers"]["dreamwell"]
    assert server["env"] == {"DREAMWELL_HOME": str(ours)} and not snapshot(home)
    uninstall("claude-code", ours)
    assert (folder / "settings.json").is_symlink() and real.read_text() == "{}"


def test_the_commands(home, tmp_path):
    done = dreamwell("install", "codex", cwd=tmp_path)
    assert done.returncode == 0 and "/hooks" in done.stdout
    steps = json.loads(dreamwell("uninstall", "codex", "--json", cwd=tmp_path).stdout)["steps"]
    assert [step["result"] for step in steps] == ["removed"] * 3 and not snapshot(home)


VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=60, deadline=None, database=None)
@given(st.dictionaries(st.text(max_size=3), VALUES, max_size=3), VALUES, st.sampled_from([None, 1, "\t"]))
def test_a_splice_adds_one_member_and_can_be_undone(members, value, indent):
    text = json.dumps({"in": members}, indent=indent, ensure_ascii=False)
    added = json_edit.add(text, ["in", "ours"], value)
    assert json.loads(added) == {"in": members | {"ours": value}}
    assert json_edit.remove(added, ["in", "ours"]) == text


def test_the_plugin_holds_what_install_would_add():
    hooks = parts.hooks("claude-code", ["dreamwell-hook"])
    assert json.loads((PLUGIN / "hooks/hooks.json").read_text()) == {
        "hooks": {e: [g] for e, g in hooks.items()}
    }
    assert (PLUGIN / "skills/dream/SKILL.md").read_text() == parts.skill()
    assert json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())["version"] == __version__
