"""`dreamwell-hook`: what an agent runs as a session starts and ends, and around its prompts and tool calls.

It never holds the agent up: it opens no database, takes no lock, starts no process and always exits 0.
It reads what `app.hook_files` prepared and the notes that a repository names, and imports only modules that
keep to the standard library. Each event imports only what it needs, since most have nothing to say.
"""
# ruff: noqa: PTH109, PTH113, PTH118

import gc
import json
import os
import sys
from typing import TYPE_CHECKING, Any, NamedTuple

from dreamwell.home import home_folder
from dreamwell.project import Project, has_team_file, identify
from dreamwell.recall.fitting import CLAUDE_CODE, CODEX, fit, marked
from dreamwell.recall.hook_read import digest, load, material_of, project_of, store_file
from dreamwell.recall.marks import FileMarks, log_deliveries
from dreamwell.recall.timing import today

if TYPE_CHECKING:
    from dreamwell.recall.team import TeamNotes

_USAGE = """usage: dreamwell-hook [claude-code|codex] [--stop-traps] [--home DIR] < hook.json
Agents run this; `dreamwell install` sets that up."""
_MOMENTS = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure")
_MAX_INPUT = 16 * 1024 * 1024


class _Visit(NamedTuple):
    """One run of the hook, in a project that has a store or a team's notes."""

    payload: dict[str, Any]
    agent: str
    home: str
    project: Project
    prepared: dict[str, Any]
    marks: FileMarks
    store: str
    """The id of the project's store, if it has one."""
    team: "TeamNotes | None"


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
    """Return the hook's own part of the reply, which is empty if there is nothing to say."""
    event, transcript = payload.get("hook_event_name"), str(payload.get("transcript_path") or "")
    home = arguments[arguments.index("--home") + 1] if "--home" in arguments else home_folder()
    marks = FileMarks(home, str(payload.get("session_id")), str(payload.get("agent_id") or ""))
    if event == "PreCompact" or (event == "SessionStart" and payload.get("source") in ("compact", "clear")):
        marks.on_compaction()
    if event in ("SessionEnd", "PreCompact") and transcript:
        from dreamwell.recall.queue import enqueue

        enqueue(home, os.path.join(str(payload.get("cwd") or os.getcwd()), transcript))
    if event != "SessionStart" and event not in _MOMENTS:
        return {}

    project = identify(str(payload.get("cwd") or "."))
    prepared = project_of(home, project.keys)
    store, team = prepared["layers"][0][1] if prepared else "", None
    if prepared.get("is_team") or has_team_file(project):
        from dreamwell.recall.team import with_team

        prepared, team = with_team(home, project, prepared)
    if not prepared:
        return {}
    agent = next((name for name in (CLAUDE_CODE, CODEX) if name in arguments), None) or _agent_of(transcript)
    visit = _Visit(payload, agent, home, project, prepared, marks, store, team)
    reply = _briefing(visit) if event == "SessionStart" else _lessons(visit, "--stop-traps" in arguments)
    return {"hookEventName": str(event), **reply} if reply else {}


def _agent_of(transcript: str) -> str:
    """Return the agent that keeps its transcripts at such a path, or "" if that cannot be told."""
    parts = transcript.replace("\\", "/").split("/")
    if parts[-1].startswith("rollout-"):
        return CODEX
    return CLAUDE_CODE if parts[-3:-2] == ["projects"] else ""


def _briefing(visit: _Visit) -> dict[str, str]:
    from dreamwell.notes.wiki_folders import wiki_lines
    from dreamwell.recall.loaded import instructions, loads_memory

    materials, preface = [], visit.prepared.get("preface")
    if visit.team:
        material, guidance = visit.team.briefing()
        materials, preface = [material], preface or [guidance]
    for layer, store in visit.prepared["layers"]:
        if found := load(store_file(visit.home, store, "briefing")):
            is_loaded = loads_memory(visit.agent, visit.project, found["native_root"])
            materials.append(material_of(found, layer, is_loaded, store_file(visit.home, store, "index")))
    loaded = instructions(visit.agent, visit.project, str(visit.payload.get("cwd") or ""))
    if memory := visit.prepared.get("memory"):
        from dreamwell.recall.team import native_index

        loaded += "\n" + native_index(visit.agent, visit.project, visit.prepared["root"], memory)
    preface = [*(preface or []), *wiki_lines(visit.prepared.get("wikis", ()))]
    text = fit(materials, preface, visit.agent, visit.project.branch, today(), loaded).text
    # A resumed session still has its earlier copy.
    was_told = visit.marks.add_own(f"briefing-{digest(text)}") is False
    if was_told and visit.payload.get("source") == "resume":
        return {}
    return {"additionalContext": text}


def _lessons(visit: _Visit, stop_traps: bool) -> dict[str, str]:
    """Return the reply that gives the lessons which are due at a prompt, a call or a result."""
    from dreamwell.recall.cues.table_reading import candidates
    from dreamwell.recall.payload import happening_of

    happening = happening_of(visit.payload, visit.agent, visit.project)
    if happening.kind == "prompt":
        visit.marks.on_prompt()
    stores = [store for _, store in visit.prepared["layers"]]
    cued = visit.team.cues(happening) if visit.team else []
    for store in stores:
        cued += candidates(store_file(visit.home, store, "cues"), happening)
    trap_files = []
    if happening.error or (stop_traps and happening.kind == "call"):
        # A store's traps are held against its own folder, which may be another worktree's.
        if visit.team and visit.team.folder == visit.prepared.get("folder"):
            stores.insert(0, visit.store)
        trap_files = [store_file(visit.home, store, "traps") for store in stores]
        trap_files = [file for file in trap_files if os.path.isfile(file)]
    if not (cued or trap_files):
        return {}

    from dreamwell.recall.telling import tell

    told = tell(happening, cued, trap_files, visit.marks)
    if not told.keys:
        return {}
    is_stop = happening.kind == "call"
    if visit.store:
        log_deliveries(
            visit.home, visit.store, str(visit.payload.get("session_id")), told.keys, stopped=is_stop
        )
    if is_stop:
        return {"permissionDecision": "deny", "permissionDecisionReason": marked(told.text)}
    return {"additionalContext": marked(told.text)}


if __name__ == "__main__":
    main()
