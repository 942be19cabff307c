"""`dreamwell-hook`: what an agent runs as a session starts and ends, and around its tool calls.

It never holds the agent up: it opens no database, takes no lock, starts no process and always exits 0.
It reads what `dream.upkeep` prepared, and imports only modules that keep to the standard library.
"""
# ruff: noqa: PTH113, PTH118

import gc
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from dreamwell.home import home_folder
from dreamwell.project import Project, identify
from dreamwell.recall.entries import BriefingEntry, holds_on
from dreamwell.recall.fitting import CLAUDE_CODE, CODEX, fit, marked
from dreamwell.recall.hook_read import (
    digest,
    load,
    make_folder,
    material_of,
    project_of,
    store_file,
    traps_with,
)

_USAGE = """usage: dreamwell-hook [claude-code|codex] [--stop-traps] [--home DIR] < hook.json
Agents run this; `dreamwell install` sets that up."""
_SHELLS = ("Bash", "PowerShell", "exec_command", "shell", "shell_command")
_MAX_INPUT = 16 * 1024 * 1024
_END_LINES = 150
_MAX_HINTS = 3
_MAX_HINT = 2_500


class _Call(NamedTuple):
    payload: dict[str, Any]
    agent: str
    home: str
    project: Project
    prepared: dict[str, Any]


def main() -> None:
    gc.disable()
    try:
        if "--help" in sys.argv or "-h" in sys.argv or sys.stdin.isatty():
            print(_USAGE)
        else:
            text = sys.stdin.buffer.read(_MAX_INPUT).decode(errors="replace").strip("\ufeff \t\r\n")
            if reply := respond(json.loads(text or "{}"), sys.argv[1:]):
                sys.stdout.write(json.dumps({"hookSpecificOutput": reply}) + "\n")
        sys.stdout.flush()
    except BaseException as error:  # noqa: BLE001 - any other exit status would disturb the agent
        print(f"dreamwell-hook: {type(error).__name__}: {error}", file=sys.stderr, flush=True)
    finally:
        # Tidying up would take a tenth of the whole run, and fails if the agent has stopped listening.
        os._exit(0)


def respond(payload: dict[str, Any], arguments: list[str]) -> dict[str, str]:
    event, transcript = payload.get("hook_event_name"), str(payload.get("transcript_path") or "")
    home = arguments[arguments.index("--home") + 1] if "--home" in arguments else home_folder()
    if event in ("SessionEnd", "PreCompact"):
        from dreamwell.recall.queue import enqueue

        if transcript:
            enqueue(home, os.path.join(str(payload.get("cwd") or os.getcwd()), transcript))  # noqa: PTH109
        return {}
    handlers = {"SessionStart": _briefing, "PostToolUse": _hint, "PostToolUseFailure": _hint}
    handler = _stop if event == "PreToolUse" and "--stop-traps" in arguments else handlers.get(str(event))
    if handler is None:
        return {}
    project = identify(str(payload.get("cwd") or "."))
    agent = next((name for name in (CLAUDE_CODE, CODEX) if name in arguments), _agent_of(transcript))
    prepared = project_of(home, project.keys)
    reply = handler(_Call(payload, agent, home, project, prepared)) if prepared else {}
    return {"hookEventName": str(event), **reply} if reply else {}


def _agent_of(transcript: str) -> str:
    parts = transcript.replace("\\", "/").split("/")
    return CODEX if parts[-1].startswith("rollout-") else CLAUDE_CODE if parts[-3:-2] == ["projects"] else ""


def _briefing(call: _Call) -> dict[str, str]:
    from dreamwell.recall.loaded import instructions, loads_memory

    materials = [
        material_of(found, layer, loads_memory(call.agent, call.project, found["native_root"]))
        for layer, store in call.prepared["layers"]
        if (found := load(store_file(call.home, store, "briefing")))
    ]
    loaded = instructions(call.agent, call.project)
    text = fit(materials, call.prepared["preface"], call.agent, call.project.branch, loaded).text
    # A resumed session still has its earlier copy.
    is_repeat = _is_first(call, text) is False and call.payload.get("source") == "resume"
    return {} if is_repeat else {"additionalContext": text}


def _hint(call: _Call) -> dict[str, str]:
    from dreamwell.triggers import Trigger, bare, explains, signature

    tool, text = _tool_call(call.payload)
    output = call.payload.get("error") or call.payload.get("tool_response")
    # Only Claude Code says which calls failed, and a pipe or a list hides a failure even from it.
    has_passed = call.payload["hook_event_name"] == "PostToolUse" and call.agent == CLAUDE_CODE
    if has_passed and not any(mark in text for mark in "|;\n"):
        return {}

    signatures: set[str] = set()

    def keys() -> set[str]:
        signatures.update(() if signatures else (signature(bare(line)) for line in _ends(output)))
        return signatures

    found = [entry for trigger, entry in _traps(call, keys) if explains(Trigger(*trigger), tool, signatures)]
    lines = list(dict.fromkeys(entry.text for entry in found))[:_MAX_HINTS]
    return {"additionalContext": marked("\n".join(["This failure is known:", *lines]))} if lines else {}


def _stop(call: _Call) -> dict[str, str]:
    from dreamwell.triggers import Trigger, call_features, foresees

    tool, text = _tool_call(call.payload)
    steps = call_features(tool, text)
    lines = [
        entry.text
        for trigger, entry in _traps(call, lambda: {feature for step in steps for feature in step})
        if entry.section == "confirmed"
        and foresees(Trigger(*trigger), tool, steps)
        and _is_first(call, entry.words)
    ]
    if not lines:
        return {}
    reason = [
        "Stopped once, because this has failed before:",
        *lines[:_MAX_HINTS],
        "To run it anyway, repeat it.",
    ]
    return {"permissionDecision": "deny", "permissionDecisionReason": marked("\n".join(reason))}


def _traps(call: _Call, keys: Callable[[], Iterable[str]]) -> Iterator[tuple[list[Any], BriefingEntry]]:
    """The keys take longer to work out than all the rest, so a store without traps does not ask for them."""
    for _, store in call.prepared["layers"]:
        if os.path.isfile(path := store_file(call.home, store, "traps")):
            for trap, entry in traps_with(path, keys()):
                if holds_on(call.project.branch, entry.branches) and len(entry.text) <= _MAX_HINT:
                    yield trap["trigger"], entry


def _tool_call(payload: dict[str, Any]) -> tuple[str, str]:
    from dreamwell.triggers import SHELL

    tool, given = str(payload.get("tool_name")), payload.get("tool_input")
    if tool in _SHELLS and isinstance(given, dict):
        return SHELL, " ".join(_strings(given.get("command") or given.get("cmd")))
    return tool, " ".join(_strings(given))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif value is not None:
        yield str(value)


def _ends(output: object) -> set[str]:
    """The first and last lines, where errors are."""
    lines = []
    for text in _strings(output):
        if "\x1b" in text:
            import re

            text = re.sub(r"\x1b\[[\d;?]*+[A-Za-z]", "", text)
        lines += (text if len(text) < 200_000 else f"{text[:100_000]}\n{text[-100_000:]}").splitlines()
    return {line.strip() for line in (*lines[:_END_LINES], *lines[-_END_LINES:])} - {""}


def _is_first(call: _Call, text: str) -> bool | None:
    """Whether this session has not been told this before. None if that cannot be remembered."""
    session = f"{call.payload.get('session_id')} {call.payload.get('agent_id')}"
    folder = os.path.join(call.home, "told")
    try:
        make_folder(folder)
        os.close(os.open(os.path.join(folder, digest(session) + digest(text)), os.O_CREAT | os.O_EXCL, 0o600))
    except OSError as error:
        return False if isinstance(error, FileExistsError) else None
    return True


if __name__ == "__main__":
    main()
