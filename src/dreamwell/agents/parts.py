"""What is installed in an agent: the hooks, the MCP server and the dreaming skill."""

import os
import shlex
import shutil
import sys
import sysconfig
from importlib.resources import files
from pathlib import Path
from typing import Any

from dreamwell.recall.fitting import CLAUDE_CODE

_TIMEOUT_SECONDS = 3
# Codex starts a server with next to no environment.
_PASSED_ON = ["DREAMWELL_HOME", "DREAMWELL_DATABASE_URL", "CLAUDE_CONFIG_DIR", "CODEX_HOME"]


def program(name: str) -> list[str]:
    """By its whole path, since agents and timers have a PATH of their own."""
    if found := shutil.which(name, path=sysconfig.get_path("scripts")):
        return [str(Path(found).absolute())]
    return [sys.executable, "-P", "-m", name.replace("-", ".")]


def shell_line(words: list[str]) -> str:
    if sys.platform != "win32":
        return shlex.join(words)
    # Forward slashes and double quotes mean the same to cmd and to Git Bash.
    return " ".join(f'"{word}"' if " " in word else word for word in (w.replace("\\", "/") for w in words))


def hooks(agent: str, command: list[str], stop_traps: bool = False) -> dict[str, dict[str, Any]]:
    """One group for each event."""
    events = {"SessionStart": "", "PostToolUse": "", "PreCompact": "", "SessionEnd": ""}
    if agent == CLAUDE_CODE:
        # Codex has one event for both outcomes. Here a call that passed matters only if a pipe hid a failure.
        events |= {"PostToolUse": "Bash|PowerShell", "PostToolUseFailure": ""}
    if stop_traps:
        events["PreToolUse"] = ""
    groups = {}
    for event, matcher in events.items():
        flags = ["--stop-traps"] if event == "PreToolUse" else []
        line = shell_line([*command, agent, *flags])
        handler = {"type": "command", "command": line, "timeout": _TIMEOUT_SECONDS}
        groups[event] = ({"matcher": matcher} if matcher else {}) | {"hooks": [handler]}
    return groups


def is_our_hook(handler: object) -> bool:
    line = handler.get("command") if isinstance(handler, dict) else None
    return isinstance(line, str) and any(name in line for name in ("dreamwell-hook", "-m dreamwell.hook"))


def server(agent: str, home: Path) -> dict[str, Any]:
    command, *arguments = program("dreamwell")
    entry: dict[str, Any] = {"command": command, "args": [*arguments, "mcp"]}
    if not is_usual(home):
        entry["env"] = {"DREAMWELL_HOME": str(home)}
    return {"type": "stdio"} | entry if agent == CLAUDE_CODE else entry | {"env_vars": _PASSED_ON}


def skill(home: Path | None = None) -> str:
    """With a `home`, it says how to run this very installation."""
    text = files("dreamwell.agents").joinpath("dream_skill.md").read_text(encoding="utf-8")
    if home is None:
        return text
    text += f"\nOn this machine, `dreamwell` is `{shell_line(program('dreamwell'))}`.\n"
    return text if is_usual(home) else f"{text}Run it with DREAMWELL_HOME set to `{home}`.\n"


def is_usual(home: Path) -> bool:
    return os.path.realpath(home) == os.path.realpath(Path.home() / ".dreamwell")
