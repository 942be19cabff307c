"""Each hook's time as a multiple of a bare Python start, with few notes or cues and with many.

    python -m benchmarks.hook

It makes its own stores. In one kind, every note is an accepted trap with a line in the index; in the other,
every note has a cue. Runs are interleaved, and timed by the processor time that they use, so other work on
the machine matters little.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from pydoc_data.topics import topics

from dreamwell.agents.parts import program
from dreamwell.app.hook_files import refresh
from dreamwell.database.connection import open_database
from dreamwell.dream.journal import decide, save_dream
from dreamwell.dream.proposal import Proposal
from dreamwell.dream.report import Change, Dream, Inputs, Options
from dreamwell.project import identify
from dreamwell.sessions.projects import project_store
from dreamwell.triggers import SHELL, Trigger

NOTE_COUNTS = (10, 10_000)
CUE_COUNTS = (10, 1_000)
ROUNDS = 21
LOG = "".join(f"compiling src/part{n}/main.c ... done in {n} ms\n" for n in range(60))
LONG_LOG = "".join(f"compiling src/part{n}/main.c ... done in {n} ms\n" for n in range(5_000))
LONG_PROMPT = "".join(topics.values())[:20_000] + "\n"
"""Real prose: the start of Python's own help."""
CUES = (
    "before `make release-{0}`",
    "before `git push {0}` on branch `main` unless after `make check-{0}`",
    "after `make build-{0}`",
    "after editing `schema/{0}/**`",
    "after tool `create_issue {0}`",
    "on error `error: the client {0} is older`",
    "on prompt `the ledger {0}`",
    "before editing `vendor/{0}/*.lock`",
)
HAND_EDIT = "first call after a note was edited"


def flag(number):
    return "--" + "".join(chr(ord("g") + int(digit)) for digit in str(number))


def new_store(root):
    (root / ".git").mkdir(parents=True)
    (root / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
    database = open_database()
    store = project_store(database, identify(str(root)))
    store.folder.mkdir(parents=True)
    return database, store


def build_traps(root, size):
    database, store = new_store(root)
    changes, index = [], []
    for n in range(size):
        error = f"ship: unknown option {flag(n)}"
        text = f"`ship {flag(n)}` fails with “{error}”. Leave it out: `ship` works."
        written = f"## R-{n:05} Trap {n}\n- Trap: {text}\n- Status: confirmed\n"
        (store.folder / f"{n:05}.md").write_text(written, encoding="utf-8")
        index.append(f"- [Trap {n}]({n:05}.md) — {text}\n")
        trigger = Trigger(SHELL, ("head:ship", f"word:{flag(n)}"), (error,))
        proposal = Proposal("add", "", text=text, trigger=trigger)
        changes.append(Change(n + 1, "add", "", 1, "", "", written, "confirmed", 2, (), (), proposal, "", ()))
    (store.folder / "index.md").write_text("".join(index), encoding="utf-8")
    dream = Dream(f"drm_{root.name}", store.id, "completed", time.time(), Options(), Inputs())
    save_dream(database, dream)
    decide(database, dream, changes, "accepted")
    times = []
    for _ in range(3):
        start = time.process_time()
        refresh(database, store, rescan=not times)
        times.append(time.process_time() - start)
    print(f"{size:,} notes: refreshing takes {times[0]:.2f} s, with nothing new {times[2] * 1000:.1f} ms")
    return store.folder


def build_cues(root, size):
    database, store = new_store(root)
    for n in range(size):
        cue = CUES[n % len(CUES)].format(f"unit{n:04}")
        note = f"- Rule: Ask the owner of unit {n} first, since others depend on it.\n  - Cue: {cue}\n"
        (store.folder / f"{n:05}.md").write_text(note, encoding="utf-8")
    refresh(database, store, rescan=True)
    return store.folder


def shell(command, **fields):
    return {"tool_name": "Bash", "tool_input": {"command": command}, **fields}


def cue_cases(root, edited):
    """Yield each case's name and payload, and what the reply must hold. With nothing, it must be empty."""
    prompt, before, after, failure = "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"
    edit = {"tool_name": "Write", "tool_input": {"file_path": root / "schema/unit0003/a.sql", "content": LOG}}
    tool = {"tool_name": "mcp__tracker__create_issue", "tool_input": {"title": "unit0004 is slow"}}
    error = f"{LONG_LOG}error: the client unit0005 is older"
    for name, event, fields, expected in (
        ("session start", "SessionStart", {}, "at their moment"),
        ("prompt, no cue", prompt, {"prompt": "Fix the build"}, ""),
        ("long prompt, no cue", prompt, {"prompt": LONG_PROMPT}, ""),
        ("long prompt, a lesson", prompt, {"prompt": LONG_PROMPT + "Mind the ledger unit0006"}, "unit 6 "),
        ("long prompt asks for a call", prompt, {"prompt": LONG_PROMPT + "Then push unit0001"}, "unit 1 "),
        ("before a call, no cue", before, shell("make all && git push origin"), ""),
        ("before a call, stopped", before, shell("make all && git push unit0001"), "Stopped once"),
        ("after a call, no cue", after, shell("make all", tool_response=LOG), ""),
        ("after a long output, no cue", after, shell("make all", tool_response=LONG_LOG), ""),
        (
            "after a long output, a lesson",
            after,
            shell("make build-unit0002", tool_response=LONG_LOG),
            "unit 2 ",
        ),
        ("after an edit, a lesson", after, edit, "unit 3 "),
        ("after a tool, a lesson", after, tool, "unit 4 "),
        ("after a long failure, no cue", failure, shell("make all", error=LONG_LOG), ""),
        ("after a long failure, a lesson", failure, shell("make all", error=error), "unit 5 "),
        ("before compaction", "PreCompact", {}, ""),
        ("session end", "SessionEnd", {}, ""),
        (HAND_EDIT, before, shell("make release-unit0000", cwd=edited), "Stopped once"),
    ):
        yield name, {"hook_event_name": event, "cwd": root, "transcript_path": "t.jsonl", **fields}, expected


def trap_cases(root, edited):
    """Yield the same as `cue_cases`, for a store of traps."""
    call = shell(f"make && ship {flag(7)}")
    error = f"Exit code 2\n{LOG}ship: unknown option {flag(7)}"
    for name, event, fields, expected in (
        ("session start", "SessionStart", {}, "## Confirmed"),
        ("session start, index just edited", "SessionStart", {"cwd": edited}, "by hand"),
        ("before a known trap", "PreToolUse", call, "Stopped once"),
        ("after a call that passed", "PostToolUse", call | {"tool_response": LOG}, ""),
        ("after a known failure", "PostToolUseFailure", call | {"error": error}, "is known"),
        ("before compaction", "PreCompact", {}, ""),
        ("session end", "SessionEnd", {}, ""),
    ):
        yield name, {"hook_event_name": event, "cwd": root, "transcript_path": "t.jsonl", **fields}, expected


def timed(command, payload, expected):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, input=json.dumps(payload, default=str), capture_output=True, text=True)
    assert expected in done.stdout and bool(expected) == bool(done.stdout) and not done.stderr, done
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def measure_traps(folder):
    cases = {}
    for size in NOTE_COUNTS:
        root, edited = folder / f"shop{size}", folder / f"edited{size}"
        build_traps(root, size)
        index = build_traps(edited, size) / "index.md"
        index.write_bytes(b"- A line added by hand\n" + index.read_bytes())
        cases |= {(name, size): case for name, *case in trap_cases(root, edited)}
    measure(cases, NOTE_COUNTS, "notes")


def measure_cues(folder):
    cases, edited_notes = {}, []
    for size in CUE_COUNTS:
        root, edited = folder / f"cued{size}", folder / f"cued-edited{size}"
        build_cues(root, size)
        edited_notes.append(build_cues(edited, size) / "00000.md")
        cases |= {(name, size): case for name, *case in cue_cases(root, edited)}
    measure(cases, CUE_COUNTS, "cues", edited_notes)


def measure(cases, sizes, unit, edited_notes=()):
    """Print a row for each case and a column for each size. `edited_notes` change before every round."""
    hook = [*program("dreamwell-hook"), "codex", "--stop-traps"]
    bare_times, times = [], {key: [] for key in cases}
    for number in range(ROUNDS):
        for note in edited_notes:
            note.write_bytes(note.read_bytes() + b"\n")
        for key, (payload, expected) in cases.items():
            if key[1] == sizes[0]:
                bare_times.append(timed([sys.executable, "-c", "pass"], {}, ""))
            times[key].append(timed(hook, payload | {"session_id": [unit, key, number]}, expected))
    bare = statistics.median(bare_times)
    print(f"\nA bare Python start: {bare * 1000:.1f} ms")
    print(f"{'':34}", *(f"{size:>7,} {unit:5}" for size in sizes))
    for name in dict.fromkeys(name for name, _ in cases):
        print(f"{name:34}", *(f"{statistics.median(times[name, size]) / bare:12.2f}x" for size in sizes))


def main():
    with tempfile.TemporaryDirectory() as name:
        for variable in (
            "PYTHONDONTWRITEBYTECODE",
            "DREAMWELL_DATABASE_URL",
            "CLAUDE_CONFIG_DIR",
            "CODEX_HOME",
        ):
            os.environ.pop(variable, None)
        os.environ.update(HOME=name, DREAMWELL_HOME=f"{name}/.dreamwell", PYTHONPYCACHEPREFIX=f"{name}/cache")
        measure_cues(Path(name).resolve())
        measure_traps(Path(name).resolve())


if __name__ == "__main__":
    main()
