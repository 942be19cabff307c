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
RULES = ["mcp__dreamwell__memory_dream", "mcp__dreamwell__memory_dream_answer"]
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
    assert hooks["PostToolUse"][:-1] == ([] if is_new else [json.loads(THEIRS)])
    assert {"UserPromptSubmit", "PreToolUse", "PostToolUse"} <= set(hooks)
    assert ("PostToolUseFailure" in hooks) == (agent == "claude-code")
    assert not any("matcher" in groups[-1] or "--stop-traps" in str(groups) for groups in hooks.values())
    assert Path(shlex.split(hooks["SessionStart"][0]["hooks"][0]["command"])[0]).is_file()
    text = server_file.read_bytes().decode("utf-8-sig")
    servers = tomllib.loads(text)["mcp_servers"] if agent == "codex" else json.loads(text)["mcpServers"]
    assert servers["dreamwell"]["args"][-1] == "mcp" and "--model agent" in skill_file.read_text()

    install(agent, ours, stop_traps=True)
    assert hooks_file.read_text(encoding="utf-8").count("--stop-traps") == 1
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
    config.write_text(config.read_text() + 'enabled = true\n\n[projects.shop]\ntrust = "yes"\n')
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
    assert "permissions" not in json.loads((home / ".claude/settings.json").read_text())
    uninstall("claude-code", ours)
    assert snapshot(home) == before


@pytest.mark.parametrize("theirs", [[], ["Bash(ls)"], [RULES[0], "Bash(ls)"], RULES])
def test_only_the_dream_tools_are_allowed_and_the_users_rules_stay(home, ours, theirs):
    put(home, {".claude/settings.json": json.dumps({"permissions": {"allow": theirs, "deny": ["Read"]}})})
    before = snapshot(home)
    for _ in range(2):
        step = install("claude-code", ours)[0]
    permissions = json.loads(step.path.read_text())["permissions"]
    assert sorted(permissions["allow"]) == sorted({*theirs, *RULES}) and list(step.allowed) == RULES
    uninstall("claude-code", ours)
    assert snapshot(home) == before


def install_as_first_released(agent, ours, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(parts, "_EVENTS", ("SessionStart", "PostToolUse", "PreCompact", "SessionEnd"))
        earlier.setattr(parts, "_CODEX_TIMEOUTS", {})
        earlier.setattr(parts, "allow_rules", lambda agent: [])
        earlier.setattr(parts, "skill", lambda home: "An earlier skill")
        return install(agent, ours)


@pytest.mark.parametrize("agent", SETTINGS)
def test_installing_again_upgrades(home, ours, agent, monkeypatch):
    put(home, SETTINGS[agent])
    before = snapshot(home)
    install_as_first_released(agent, ours, monkeypatch)
    hooks_file, server_file, skill_file = (step.path for step in install(agent, ours))
    assert "UserPromptSubmit" in json.loads(hooks_file.read_bytes())["hooks"]
    assert "memory_dream" in skill_file.read_text()
    if agent == "codex":
        assert tomllib.loads(server_file.read_text())["mcp_servers"]["dreamwell"]["startup_timeout_sec"] == 60
    else:
        assert json.loads(hooks_file.read_bytes())["permissions"] == {"allow": RULES}
    uninstall(agent, ours)
    assert snapshot(home) == before


def test_an_upgrade_keeps_what_the_user_set_for_the_server(ours, monkeypatch):
    config = install_as_first_released("codex", ours, monkeypatch)[1].path
    config.write_text(config.read_text() + 'startup_timeout_sec = 5\ndisabled_tools = ["memory_write"]\n')
    assert [install("codex", ours)[1].result for _ in range(2)] == ["installed", "unchanged"]
    server = tomllib.loads(config.read_text())["mcp_servers"]["dreamwell"]
    assert (server["startup_timeout_sec"], server["disabled_tools"]) == (5, ["memory_write"])
    assert server["tool_timeout_sec"] == 600


def test_install_says_what_it_allowed(tmp_path):
    said = dreamwell("install", "claude-code", cwd=tmp_path).stdout
    assert "Allowed without asking" in said and ", ".join(RULES) in said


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
        ("claude-code", ".claude/settings.json", '{"permissions": {"allow": "all"}}'),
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
    in_plugin = json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"]
    # A plugin can add no permission rule, so a hook allows the same tools.
    allowing = in_plugin["PreToolUse"].pop()
    assert allowing["matcher"] == f"^mcp__plugin_dreamwell_dreamwell__({'|'.join(parts.DREAM_TOOLS)})$"
    assert in_plugin == {event: [group] for event, group in hooks.items()}
    assert (PLUGIN / "skills/dream/SKILL.md").read_text() == parts.skill()
    assert json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())["version"] == __version__
