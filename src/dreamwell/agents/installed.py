"""Whether an agent's settings have our hooks. Nothing here writes."""

import json
from pathlib import Path
from typing import Any

from dreamwell.agents import launching, parts
from dreamwell.app.advice import HookState
from dreamwell.encoding import decode
from dreamwell.errors import BadInput
from dreamwell.recall.fitting import CODEX

_PLUGIN = f"{parts.SERVER_NAME}@"

_Handler = dict[str, Any]


def hook_states(root: Path) -> dict[str, HookState]:
    """Return how each agent's hooks stand for the project in this folder."""
    states: dict[str, HookState] = {}
    for agent in parts.AGENTS:
        try:
            states[agent] = _state(agent, root)
        # The last three are for settings that are JSON, but not of the agent's shape.
        except (OSError, BadInput, ValueError, AttributeError, TypeError, LookupError):
            states[agent] = "unreadable"
    return states


def _state(agent: str, root: Path) -> HookState:
    users_file = parts.settings_files(agent)[0]
    names = (
        [".codex/hooks.json"] if agent == CODEX else [".claude/settings.json", ".claude/settings.local.json"]
    )
    commands: dict[str, _Handler] = {}
    plugins: dict[str, bool] = {}
    is_disabled = False
    # A later file overrides an earlier one.
    for file in (users_file, *(root / name for name in names)):
        settings = _read(file)
        commands |= _our_commands(settings)
        plugins |= settings.get("enabledPlugins", {})
        is_disabled = settings.get("disableAllHooks", is_disabled)
    plugin = next((name for name, is_on in plugins.items() if is_on and name.startswith(_PLUGIN)), "")
    if not (commands or plugin):
        return "none" if users_file.parent.is_dir() else "no agent"
    if is_disabled:
        return "disabled"
    needed = parts.hooks(agent, []).keys()
    if plugin:
        offered = _plugin_commands(users_file.parent, plugin)
        return "outdated plugin" if offered and needed - offered.keys() - commands.keys() else "plugin"
    if any(map(_is_gone, commands.values())):
        return "moved"
    if any(map(launching.fails_in_powershell, commands.values())):
        return "outdated"
    return "outdated" if needed - commands.keys() else "installed"


def _read(file: Path) -> Any:
    if not file.is_file():
        return {}
    return json.loads(decode(file.read_bytes()).text.strip() or "{}")


def _our_commands(settings: dict[str, Any]) -> dict[str, _Handler]:
    """Return the entry of our hook, by event."""
    commands = {}
    for event, groups in settings.get("hooks", {}).items():
        if not isinstance(groups, list):
            continue
        for group in groups:
            for handler in filter(parts.is_our_hook, group.get("hooks", ())):
                commands[event] = handler
    return commands


def _plugin_commands(folder: Path, plugin: str) -> dict[str, _Handler]:
    """Return the hooks of Claude Code's own copy of the plugin, or nothing if that cannot be found."""
    copies = _read(folder / "plugins" / "installed_plugins.json").get("plugins", {}).get(plugin)
    if not (copies and isinstance(copies, list)):
        return {}
    return _our_commands(_read(Path(copies[-1]["installPath"], "hooks", "hooks.json")))


def _is_gone(handler: _Handler) -> bool:
    program = Path(launching.hook_program(handler))
    return program.is_absolute() and not program.exists()
