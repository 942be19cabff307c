"""A rule dream after one more session, against one with nothing new, at 120 and at 1,200 sessions.

python -m benchmarks.history DATA [COPIES...]

The sessions are copies of 60 real ones. Times are processor time, so that a busy machine matters less.
It fails if a dream that uses what was kept reports other changes than one that does not.
"""

import compileall
import json
import os
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path
from statistics import median
from typing import NamedTuple

import dreamwell
from benchmarks.dream import make_notes, multiply
from dreamwell.dream.yields import YIELDS_FILE

RUNS = 5
NOTES = 20


class Run(NamedTuple):
    seconds: float
    megabytes: float
    changes: list


def dream(home, arguments):
    environment = {"HOME": str(home), "DREAMWELL_HOME": str(home / "dreamwell"), "PATH": os.defpath}
    command = [sys.executable, "-m", "dreamwell", "dream", "--json", *map(str, arguments)]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        report = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return Run(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, json.loads(report)["changes"])


def add_session(folder, day):
    """Write a session of two lines."""
    id = str(uuid.uuid4())
    with (folder / f"{id}.jsonl").open("w", encoding="utf-8") as file:
        for role, text in (("user", f"What changed on day {day}?"), ("assistant", "Only the README.")):
            own = {"sessionId": id, "uuid": str(uuid.uuid4()), "timestamp": f"2040-01-{day:02}T09:00:00Z"}
            print(json.dumps({"type": role, "message": {"role": role, "content": text}, **own}), file=file)


def measure(source, copies, home):
    sessions, notes = multiply(source, home / "sessions", copies), make_notes(home / "notes", NOTES)
    count = len(list(sessions.iterdir()))
    arguments = [
        "--memory",
        notes,
        "--sessions",
        sessions,
        "--file",
        source / "project-files" / "CLAUDE.md.txt",
    ]
    first = dream(home, arguments)
    same, more = [], []
    for day in range(1, RUNS + 1):
        same.append(dream(home, arguments))
        add_session(sessions, day)
        more.append(dream(home, arguments))
    (kept,) = home.glob(f"dreamwell/prepared/*/{YIELDS_FILE}")
    size = kept.stat().st_size
    # A dry run keeps nothing, and uses nothing that was kept.
    afresh = dream(home, [*arguments, "--dry-run"])
    if afresh.changes != more[-1].changes:
        raise SystemExit("what was kept has changed the result")
    unchanged, added = (median(run.seconds for run in runs) for runs in (same, more))
    peak = max(run.megabytes for run in (first, *more))
    print(
        f"{count:,} sessions: first {first.seconds:.1f} s; nothing new {unchanged:.2f} s;",
        f"one more {added:.2f} s ({added / unchanged:.1f}x);",
        f"with nothing kept {afresh.seconds:.2f} s ({afresh.seconds / unchanged:.1f}x);",
        f"{peak:.0f} MB of memory, {size / 1e6:.1f} MB kept",
        flush=True,
    )


def main(data, *sizes):
    compileall.compile_dir(Path(dreamwell.__file__).parent, quiet=1)
    source = Path(data) / "transcripts" / "claude-code" / "context-evaluator"
    for copies in sizes or (2, 20):
        with tempfile.TemporaryDirectory() as scratch:
            measure(source, int(copies), Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
