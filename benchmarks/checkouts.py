"""`dreamwell check` beside ctxlint and agnix: which dead lines it finds, and how fast it is.

    python -m benchmarks.checkouts DATA [--ctxlint PROGRAM] [--agnix PROGRAM]

Install the others apart: `@yawlabs/ctxlint@0.14.1` with npm, and `agnix==0.59.3` with pip. Only their rules
about paths, links and scripts count, and only in the files that the key covers. The key is model-labelled.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILES, COMMITS, ROUNDS = 50_000, 20_000, 5
CTXLINT_RULES = ("paths/", "commands/script-not-found", "commands/make-target-not-found")
AGNIX_RULES = ("REF-001", "REF-002", "CC-MEM-001", "CC-MEM-004", "CDX-AG-005")
GITS_OWN = (["git", "ls-files"], ["git", "log", "-M", "--name-status", "--diff-filter=DR", "--format=%H"])


def run(command, folder, feed=None):
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder.parent / "home"), "LANG": "C.UTF-8"}
    done = subprocess.run(command, cwd=folder, env=environment, input=feed, capture_output=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"{command[0]} failed: {done.stderr.decode()}")
    return done.stdout


def dreamwell_lines(program, folder):
    report = json.loads(run([program, "check", "--json"], folder))
    return {(problem["path"], problem["line"]) for problem in report["problems"]}


def ctxlint_lines(program, folder):
    command = [program, "--format", "json", "--depth", "10", "--checks", "paths,commands"]
    lines = set()
    for file in json.loads(run(command, folder))["files"]:
        for issue in file["issues"]:
            if issue["ruleId"].startswith(CTXLINT_RULES):
                lines.add((file["path"], issue["line"]))
    return lines


def agnix_lines(program, folder):
    found = json.loads(run([program, "--format", "json", "."], folder))["diagnostics"]
    return {(entry["file"], entry["line"]) for entry in found if entry["rule"] in AGNIX_RULES}


def accuracy(data, tools, scratch):
    totals = {name: [0, 0] for name in tools}
    all_dead = 0
    for entry in json.loads((data / "key.json").read_text(encoding="utf-8")):
        folder = scratch / entry["repo"].partition("/")[2]
        run([sys.executable, data / "lay-out", data / f"{folder.name}.json", folder], scratch)
        dead = {(fault["file"], fault["line"]) for fault in entry["dead"]}
        all_dead += len(dead)
        row = f"{folder.name:20} {len(dead):3} dead"
        for name, (lines_of, program) in tools.items():
            alarms = {line for line in lines_of(program, folder) if line[0] in entry["files"]}
            totals[name][0] += len(alarms & dead)
            totals[name][1] += len(alarms)
            row += f"   {name} {len(alarms & dead):2} right, {len(alarms - dead):3} false"
        print(row)
    for name, (right, alarms) in totals.items():
        precision = f"{right / max(alarms, 1):.0%} ({right}/{alarms})"
        print(f"{name:10} precision {precision}, recall {right / all_dead:.0%} ({right}/{all_dead})")


def written(path, text):
    return f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"


def generate(folder):
    """Make a repository whose commits edit, rename and replace files. Return how many lines are dead."""
    chance = random.Random(0)
    paths = [f"packages/p{n % 50}/src/m{n // 50 % 40}/file{n}.ts" for n in range(FILES)]
    former = []
    commits = ["".join(written(path, f"// {path}\n") for path in paths)]
    for number in range(1, COMMITS - 1):
        index = chance.randrange(FILES)
        old = paths[index]
        if number % 10 > 1:
            commits.append(written(old, f"// {old} {number}\n"))
            continue
        paths[index] = new = f"{old.rpartition('/')[0]}/part{number}.ts"
        former.append(old)
        commits.append(f"R {old} {new}\n" if number % 10 else f"D {old}\n{written(new, f'let n{number};')}")
    dead = chance.sample(former, 20)
    lines = [f"- See `{path}`." for path in chance.sample(paths, 180) + dead]
    guide = "\n".join(["# Guide", "", *lines, "- Run `npm run build`.", "- Run `npm run lint`.", ""])
    commits.append(written("AGENTS.md", guide) + written("package.json", '{"scripts": {"build": "tsc"}}'))
    stream = ""
    for number, changes in enumerate(commits):
        author = f"committer A <a@example.invalid> {1_600_000_000 + number * 600} +0000"
        stream += f"commit refs/heads/main\n{author}\ndata 0\n{changes}\n"
    folder.mkdir()
    run(["git", "init", "--quiet", "--initial-branch=main"], folder)
    run(["git", "fast-import", "--quiet"], folder, stream.encode())
    run(["git", "repack", "-adfq"], folder)
    run(["git", "reset", "--quiet", "--hard"], folder)
    return len(dead) + 1


def speed(tools, folder):
    dead = generate(folder)
    timed = {name: tools[name] for name in ("dreamwell", "ctxlint") if name in tools}
    seconds = {name: [] for name in ("git", *timed)}
    alarms = {}
    for _ in range(ROUNDS):
        start = time.perf_counter()
        for command in GITS_OWN:
            run(command, folder)
        seconds["git"].append(time.perf_counter() - start)
        for name, (lines_of, program) in timed.items():
            start = time.perf_counter()
            alarms[name] = len(lines_of(program, folder))
            seconds[name].append(time.perf_counter() - start)
    print(f"\n{FILES:,} files, {COMMITS:,} commits, {dead} dead lines; the median of {ROUNDS} runs")
    gits = statistics.median(seconds.pop("git"))
    print(f"git's listing and log of renames: {gits:.2f} s")
    for name, times in seconds.items():
        median = statistics.median(times)
        print(f"{name}: {median:.2f} s, {median / gits:.2f} times git's, {alarms[name]} lines reported")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--ctxlint", type=Path)
    parser.add_argument("--agnix", type=Path)
    given = parser.parse_args()
    tools = {"dreamwell": (dreamwell_lines, Path(sys.executable).with_name("dreamwell"))}
    if given.ctxlint:
        tools["ctxlint"] = (ctxlint_lines, given.ctxlint.absolute())
    if given.agnix:
        tools["agnix"] = (agnix_lines, given.agnix.absolute())
    with tempfile.TemporaryDirectory() as scratch:
        repositories = Path(scratch, "repositories")
        repositories.mkdir()
        accuracy(given.data.resolve() / "checkouts", tools, repositories)
        speed(tools, repositories / "large")


if __name__ == "__main__":
    main()
