"""What an agent loads by itself, which a briefing need not repeat. The hook shares this module."""
# ruff: noqa: PTH118

import json
import os

from dreamwell.instruction_files import claude_folder, loaded_by_claude, loaded_by_codex, read_instructions
from dreamwell.project import Project
from dreamwell.recall.fitting import CLAUDE_CODE, CODEX

_CODEX_LIMIT = 32 * 1024


def instructions(agent: str, project: Project, directory: str = "") -> str:
    """Return the text that an agent has loaded when it starts in `directory`, or at the project's top."""
    top = project.checkout or project.root
    if agent == CLAUDE_CODE:
        return "\n".join(map(read_instructions, loaded_by_claude(top, directory or top)))
    if agent != CODEX:
        return ""
    users, projects = loaded_by_codex(top, directory or top)
    # The project's files share one limit.
    within_limit = "\n".join(map(read_instructions, projects)).encode()[:_CODEX_LIMIT]
    return "\n".join([*map(read_instructions, users), within_limit.decode(errors="ignore")])


def loads_memory(agent: str, project: Project, native_root: str) -> bool:
    """Claude Code finds its memory by the project's path, so not in a clone or after a move."""
    if agent != CLAUDE_CODE or native_root != project.root:
        return False
    if os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "").lower() in ("1", "true"):
        return False
    own = os.path.join(project.checkout or project.root, ".claude")
    users = claude_folder()
    for folder, name in ((own, "settings.local.json"), (own, "settings.json"), (users, "settings.json")):
        if "autoMemoryEnabled" in (text := read_instructions(os.path.join(folder, name))):
            try:
                return json.loads(text)["autoMemoryEnabled"] is not False
            except (ValueError, LookupError, TypeError):
                continue
    return True
