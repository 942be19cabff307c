"""Reading what Claude Code and Codex send to a hook."""

from collections.abc import Iterator
from typing import Any

from dreamwell.project import Project
from dreamwell.recall.cues.happening import Happening, from_root, may_hide_failure, patched_files
from dreamwell.recall.fitting import CLAUDE_CODE
from dreamwell.triggers import SHELL

_SHELLS = ("Bash", "PowerShell", "exec_command", "shell", "shell_command")
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")


def happening_of(payload: dict[str, Any], agent: str, project: Project) -> Happening:
    """Return the prompt, the call or the result that a payload tells of."""
    event = payload["hook_event_name"]
    if event == "UserPromptSubmit":
        return Happening("prompt", str(payload.get("prompt") or ""), branch=project.branch)
    tool, given = str(payload.get("tool_name")), payload.get("tool_input")
    if tool in _SHELLS and isinstance(given, dict):
        tool, text = SHELL, _command(given.get("command") or given.get("cmd"))
    else:
        text = " ".join(_strings(given))
    roots = [project.checkout, project.root]
    paths = [from_root(file, str(payload.get("cwd") or ""), roots) for file in _edited(tool, given, text)]
    call = Happening("call", text, tool, tuple(filter(None, paths)), branch=project.branch)
    if event == "PreToolUse":
        return call

    failed = event == "PostToolUseFailure"
    # Only Claude Code says which calls failed, and a pipe or a list hides a failure even from it.
    may_have_failed = failed or agent != CLAUDE_CODE or (tool == SHELL and may_hide_failure(text))
    output = (payload.get("error") or payload.get("tool_response")) if may_have_failed else None
    return call._replace(kind="result", error=_without_colours("\n".join(_strings(output))), failed=failed)


def _command(given: object) -> str:
    words = list(_strings(given))
    is_through_a_shell = len(words) == 3 and words[1] in ("-c", "-lc")
    return words[2] if is_through_a_shell else " ".join(words)


def _edited(tool: str, given: object, text: str) -> list[str]:
    if tool == "apply_patch":
        return patched_files(text)
    if tool in _EDITORS and isinstance(given, dict):
        return [str(given.get("file_path") or given.get("notebook_path") or "")]
    return []


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif value is not None:
        yield str(value)


def _without_colours(text: str) -> str:
    if "\x1b" not in text:
        return text
    import re

    return re.sub(r"\x1b\[[\d;?]*+[A-Za-z]", "", text)
