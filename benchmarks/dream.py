"""A whole rule dream through the command line, against a `json.loads` loop, and at ten times the size.

python -m benchmarks.dream DATA
"""

import compileall
import os
import re
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from statistics import median

import dreamwell

RUNS = 7
LOOP = """
import json, pathlib, sys
for file in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in file.open(encoding="utf-8"):
        json.loads(line)
"""


def timed(arguments, home):
    """Seconds on the clock and peak megabytes of a new Python process."""
    environment = {"HOME": str(home), "DREAMWELL_HOME": str(home / "dreamwell"), "PATH": os.defpath}
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def dream(sessions, notes, *flags):
    with tempfile.TemporaryDirectory() as home:
        command = ["-m", "dreamwell", "dream", "--memory", notes, "--sessions", sessions, *flags]
        return (
            timed(["-c", LOOP, sessions], Path(home))[0],
            *timed(command, Path(home)),
            timed(command, Path(home))[0],
        )


def typical(runs, *arguments):
    """The median of each figure."""
    return [median(column) for column in zip(*(dream(*arguments) for _ in range(runs)), strict=True)]


def multiply(source, folder, copies):
    """Each copy has ids, dates and file names of its own, so that nothing is a duplicate."""
    folder.mkdir()
    for copy in range(copies):
        for file in source.glob("*.jsonl"):

            def renamed(match, copy=copy):
                return str(uuid.uuid5(uuid.UUID(match[0]), str(copy)))

            text = re.sub(
                r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", renamed, file.read_text(encoding="utf-8")
            )
            text = text.replace('"timestamp":"2026', f'"timestamp":"{2016 + copy}').replace(
                "toolu_", f"toolu_{copy}"
            )
            (folder / f"{copy}-{file.name}").write_text(
                text.replace("src/", f"src/v{copy}/"), encoding="utf-8"
            )
    return folder


def make_notes(folder, count):
    folder.mkdir()
    for number in range(count):
        facts = (
            f"- Service svc{number} listens on port {10_000 + number}.\n- Its owner is team{number % 17}.\n"
        )
        (folder / f"svc{number}.md").write_text(f"# svc{number}\n\n{facts}", encoding="utf-8")
    return folder


def main(data):
    compileall.compile_dir(Path(dreamwell.__file__).parent, quiet=1)
    source = data / "transcripts" / "claude-code" / "context-evaluator"
    instructions = ("--file", source / "project-files" / "CLAUDE.md.txt")
    with tempfile.TemporaryDirectory() as scratch:
        scratch = Path(scratch)
        for name, flags in (("--json", ["--json"]), ("text report", [])):
            loop, cold, memory, again = typical(RUNS, source, scratch / "empty", *instructions, *flags)
            print(
                f"{name}: loop {loop:.2f} s; cold {cold:.2f} s ({cold / loop:.1f}x), {memory:.0f} MB;",
                end=" ",
            )
            print(f"nothing new {again:.2f} s ({again / loop:.1f}x)")
        sizes = [
            typical(
                2,
                multiply(source, scratch / f"s{n}", n),
                make_notes(scratch / f"n{n}", 100 * n),
                *instructions,
                "--json",
            )
            for n in (1, 10)
        ]
    (_, small, small_memory, _), (_, large, large_memory, _) = sizes
    print(f"600 sessions and 1,000 notes against 60 and 100: {large:.1f} s ({large / small:.1f}x),", end=" ")
    print(f"{large_memory:.0f} MB ({large_memory / small_memory:.2f}x)")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
