"""The first search, `forget` and `accept` over a long history, against an earlier release in the same run.

python -m benchmarks.erasing DATA --release PROGRAM [--sessions 120 1200] [--notes 5000]

PROGRAM is the release's `dreamwell`. The larger histories are copies of the same 60 sessions, so they
have fewer different words than a real one of their size.
"""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import dreamwell
from benchmarks.dream import make_notes, multiply

QUERY = "why does the lint check fail"
RARE_TEXT = "zanzibar4417"
COMMON_TEXT = "biome"


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s ({self.cpu:.2f} CPU, {self.megabytes:.0f} MB)"


class Program:
    """One version of Dreamwell, with a home and a folder of notes of its own."""

    def __init__(self, command, home):
        self.command = command
        self.home = home
        self.notes = home / "notes"
        home.mkdir()

    def run(self, *arguments):
        """What a command cost. `printed` then has its JSON."""
        environment = {"HOME": str(self.home), "DREAMWELL_HOME": str(self.home / "own"), "PATH": os.defpath}
        command = [*self.command, *map(str, arguments), "--json"]
        with tempfile.TemporaryFile() as output:
            start = time.perf_counter()
            process = subprocess.Popen(
                command, env=environment, cwd=self.home, stdout=output, stderr=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                raise SystemExit(f"{command} failed")
            output.seek(0)
            self.printed = json.load(output)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

    def search(self):
        return self.run("search", QUERY, "--memory", self.notes)

    def forget(self, text):
        return self.run("forget", text, "--yes", "--memory", self.notes)


def compare(name, cost, other_name, other):
    ratios = f"{other.seconds / cost.seconds:.1f}x on the clock, {other.cpu / cost.cpu:.1f}x in CPU"
    print(f"  {name}: {cost}; {other_name} {other}, which is {ratios}", flush=True)


def holds(folder, text):
    return any(text.encode() in file.read_bytes() for file in folder.rglob("*") if file.is_file())


def searching(ours, release, sessions):
    (sessions / "rare.jsonl").write_text(
        json.dumps({"role": "user", "content": f"It is {RARE_TEXT}."}) + "\n"
    )
    first = []
    for program in (ours, release):
        program.notes.mkdir()
        program.run("import", sessions, "--memory", program.notes)
        first.append(program.search())
    compare("first search", first[0], "release", first[1])
    ordinary = sorted(ours.search() for _ in range(3))[1]
    for text in (RARE_TEXT, COMMON_TEXT):
        print(f"  forget {text}: {ours.forget(text)}")
        compare("an ordinary search", ordinary, "the one after that", ours.search())
    if holds(ours.home / "own" / "index", RARE_TEXT):
        raise SystemExit("the index still holds the text")


def writing(ours, release, count):
    """Every tenth note says a thing twice, which a dream proposes to merge."""
    costs = {}
    for program in (ours, release):
        make_notes(program.notes, count)
        for number in range(0, count, 10):
            note = program.notes / f"svc{number}.md"
            text = note.read_text(encoding="utf-8")
            note.write_text(f"{text}{text.splitlines()[2]}\n", encoding="utf-8")
        (program.home / "sessions").mkdir()
        program.run("dream", "--memory", program.notes, "--sessions", program.home / "sessions")
        dream = program.printed
        steps = {f"accept {len(dream['changes'])} changes": program.run("accept", dream["id"], "--all")}
        steps["forget a text of every 17th note"] = program.forget("team3")
        steps["forget a text of one note"] = program.forget("port 10001")
        for name, cost in steps.items():
            costs.setdefault(name, []).append(cost)
    for name, (own, released) in costs.items():
        compare(name, own, "release", released)
    written = [{file.name: file.read_bytes() for file in side.notes.iterdir()} for side in (ours, release)]
    if written[0] != written[1]:
        raise SystemExit("the two versions left different notes")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--release", type=Path, required=True, metavar="PROGRAM")
    parser.add_argument("--sessions", type=int, nargs="*", default=[120, 1200])
    parser.add_argument("--notes", type=int, nargs="*", default=[5000])
    options = parser.parse_args()
    compileall.compile_dir(Path(dreamwell.__file__).parent, quiet=1)
    source = options.data / "transcripts" / "claude-code" / "context-evaluator"

    def programs(scratch):
        ours = Program([sys.executable, "-m", "dreamwell"], Path(scratch, "ours"))
        return ours, Program([str(options.release.absolute())], Path(scratch, "release"))

    for count in options.sessions:
        copies = max(1, count // 60)
        print(f"{60 * copies} sessions")
        with tempfile.TemporaryDirectory() as scratch:
            searching(*programs(scratch), multiply(source, Path(scratch, "sessions"), copies))
    for count in options.notes:
        print(f"{count} notes")
        with tempfile.TemporaryDirectory() as scratch:
            writing(*programs(scratch), count)


if __name__ == "__main__":
    main()
