"""What is installed in an agent: the hooks, the MCP server, leave to dream, and the dreaming skill."""

import os
import shutil
import sys
import sysconfig
from importlib.resources import files
from pathlib import Path
from typing import Any

from dreamwell.agents import launching
from dreamwell.errors import BadInput
from dreamwell.recall.fitting import CLAUDE_CODE, CODEX

AGENTS = (CLAUDE_CODE, CODEX)
SERVER_NAME = "dreamwell"
DREAM_TOOLS = ("memory_dream", "memory_dream_answer")
"""All that typing "dream" needs. Neither changes a note or calls a paid model."""

_TIMEOUT_SECONDS = 3
_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact", "SessionEnd")
# A first dream imports every transcript of the project within one call.
_CODEX_TIMEOUTS = {"startup_timeout_sec": 60, "tool_timeout_sec": 600}
# Codex starts a server with next to no environment.
_PASSED_ON = ["DREAMWELL_HOME", "DREAMWELL_DATABASE_URL", "CLAUDE_CONFIG_DIR", "CODEX_HOME"]


def settings_files(agent: str) -> tuple[Path, Path, Path]:
    """Return the files that hold an agent's hooks, its MCP servers and our skill."""
    if agent not in AGENTS:
        raise BadInput(f"there is no agent {agent}; choose {' or '.join(AGENTS)}")
    variable, usual = ("CODEX_HOME", ".codex") if agent == CODEX else ("CLAUDE_CONFIG_DIR", ".claude")
    chosen = os.environ.get(variable)
    folder = Path(chosen).expanduser().absolute() if chosen else Path.home() / usual
    skill = folder / "skills" / "dream" / "SKILL.md"
    if agent == CODEX:
        return folder / "hooks.json", folder / "config.toml", skill
    return folder / "settings.json", (folder if chosen else Path.home()) / ".claude.json", skill


def program(name: str) -> list[str]:
    """By its whole path, since agents and timers have a PATH of their own."""
    if found := shutil.which(name, path=sysconfig.get_path("scripts")):
        return [str(Path(found).absolute())]
    return [sys.executable, "-P", "-m", name.replace("-", ".")]


def hooks(agent: str, command: list[str], stop_traps: bool = False) -> dict[str, dict[str, Any]]:
    """Return one group for each event."""
    # Codex has one event for a call that passed and one that failed.
    events = (*_EVENTS, "PostToolUseFailure") if agent == CLAUDE_CODE else _EVENTS
    groups = {}
    for event in events:
        flags = ["--stop-traps"] if stop_traps and event == "PreToolUse" else []
        launch = launching.hook_command(agent, [*command, agent, *flags])
        groups[event] = {"hooks": [{"type": "command", **launch, "timeout": _TIMEOUT_SECONDS}]}
    return groups


def is_our_hook(handler: object) -> bool:
    if not isinstance(handler, dict) or not isinstance(handler.get("command"), str):
        return False
    arguments = handler.get("args")
    line = handler["command"]
    if isinstance(arguments, list):
        line = " ".join([line, *map(str, arguments)])
    return any(name in line for name in ("dreamwell-hook", "-m dreamwell.hook"))


def server(agent: str, home: Path) -> dict[str, Any]:
    command, *arguments = program("dreamwell")
    entry: dict[str, Any] = {"command": command, "args": [*arguments, "mcp"]}
    if not is_usual(home):
        entry["env"] = {"DREAMWELL_HOME": str(home)}
    return (
        {"type": "stdio"} | entry
        if agent == CLAUDE_CODE
        else entry | {"env_vars": _PASSED_ON} | _CODEX_TIMEOUTS
    )


def allow_rules(agent: str) -> list[str]:
    """Return the permission rules that a dream needs. Codex needs none, since no tool is destructive.

    A skill's `allowed-tools` would not do: Claude Code then asks before it loads the skill.
    """
    if agent != CLAUDE_CODE:
        return []
    return [f"mcp__{SERVER_NAME}__{tool}" for tool in DREAM_TOOLS]


def skill(home: Path | None = None) -> str:
    """With a `home`, it says how to run this very installation."""
    text = files("dreamwell.agents").joinpath("dream_skill.md").read_text(encoding="utf-8")
    if home is None:
        return text
    command = program("dreamwell")
    line = launching.shell_line(command)
    text += f"\nOn this machine, `dreamwell` is `{line}`.\n"
    if launching.IS_WINDOWS and launching.powershell_line(command) != line:
        text += f"In PowerShell it is `{launching.powershell_line(command)}`.\n"
    return text if is_usual(home) else f"{text}Run it with DREAMWELL_HOME set to `{home}`.\n"


def is_usual(home: Path) -> bool:
    return os.path.realpath(home) == os.path.realpath(Path.home() / ".dreamwell")
