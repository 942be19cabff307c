"""What an agent loads by itself, which a briefing need not repeat. The hook shares this module."""
# ruff: noqa: PTH111, PTH118

import json
import os

from dreamwell.project import Project
from dreamwell.recall.fitting import CLAUDE_CODE, CODEX
from dreamwell.recall.hook_read import read_start

_CODEX_LIMIT = 32 * 1024


def instructions(agent: str, project: Project) -> str:
    top = project.checkout or project.root
    if agent == CODEX:
        return _read(top, "AGENTS.override.md", _CODEX_LIMIT) or _read(top, "AGENTS.md", _CODEX_LIMIT)
    names = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md") if agent == CLAUDE_CODE else ()
    return "\n".join(_read(top, name) for name in names)


def loads_memory(agent: str, project: Project, native_root: str) -> bool:
    """Claude Code finds its memory by the project's path, so not in a clone or after a move."""
    if agent != CLAUDE_CODE or native_root != project.root:
        return False
    if os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "").lower() in ("1", "true"):
        return False
    own = os.path.join(project.checkout or project.root, ".claude")
    users = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
    for folder, name in ((own, "settings.local.json"), (own, "settings.json"), (users, "settings.json")):
        if "autoMemoryEnabled" in (text := _read(folder, name)):
            try:
                return json.loads(text)["autoMemoryEnabled"] is not False
            except (ValueError, LookupError, TypeError):
                continue
    return True


def _read(folder: str, name: str, size: int = 200_000) -> str:
    """Return the start of a file in UTF-8, which is how the agents read it."""
    return read_start(os.path.join(folder, name), size).decode(errors="replace").removeprefix("\ufeff")
