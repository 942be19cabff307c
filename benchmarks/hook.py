"""Each hook's time as a multiple of a bare Python start, with 10 notes and with 10,000.

    python -m benchmarks.hook

It makes its own stores, in which every note is an accepted trap with a line in the index. Runs are
interleaved, and timed by the processor time that they use, so other work on the machine matters little.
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

from dreamwell.agents.parts import program
from dreamwell.app.hook_files import refresh
from dreamwell.database.connection import open_database
from dreamwell.dream.journal import decide, save_dream
from dreamwell.dream.proposal import Proposal
from dreamwell.dream.report import Change, Dream, Inputs, Options
from dreamwell.project import identify
from dreamwell.sessions.projects import project_store
from dreamwell.triggers import SHELL, Trigger

SIZES = (10, 10_000)
ROUNDS = 21
LOG = "".join(f"compiling src/part{n}/main.c ... done in {n} ms\n" for n in range(60))


def flag(number):
    return "--" + "".join(chr(ord("g") + int(digit)) for digit in str(number))


def build(root, size):
    (root / ".git").mkdir(parents=True)
    database = open_database()
    store = project_store(database, identify(str(root)))
    store.folder.mkdir(parents=True)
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


def cases(root, edited):
    """Each with what its reply must hold."""
    call = {"tool_name": "Bash", "tool_input": {"command": f"make && ship {flag(7)}"}}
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
    assert expected in done.stdout and not done.stderr, done
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def measure(folder):
    runs = {("bare", 0): ([sys.executable, "-c", "pass"], {}, "")}
    hook = [*program("dreamwell-hook"), "codex", "--stop-traps"]
    for size in SIZES:
        root, edited = folder / f"shop{size}", folder / f"edited{size}"
        build(root, size)
        index = build(edited, size) / "index.md"
        index.write_bytes(b"- A line added by hand\n" + index.read_bytes())
        runs |= {(name, size): (hook, *case) for name, *case in cases(root, edited)}
    times = {key: [] for key in runs}
    for number in range(ROUNDS):
        for key, (command, payload, expected) in runs.items():
            times[key].append(timed(command, payload | {"session_id": [key, number]}, expected))
    medians = {key: statistics.median(each) for key, each in times.items()}
    bare = medians["bare", 0]
    print(f"\nA bare Python start: {bare * 1000:.1f} ms\n{'':34}", *(f"{size:>7,} notes" for size in SIZES))
    for name in dict.fromkeys(name for name, size in runs if size):
        print(f"{name:34}", *(f"{medians[name, size] / bare:12.2f}x" for size in SIZES))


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
        measure(Path(name).resolve())


if __name__ == "__main__":
    main()
