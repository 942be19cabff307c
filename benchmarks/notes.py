"""The cost of parsing, scanning, reading and writing notes, each against the least that could do the job.

Usage: python -m benchmarks.notes DATA_FOLDER
"""

import sys
import tempfile
import time
from pathlib import Path

from markdown_it import MarkdownIt
from sqlalchemy import literal, select

from dreamwell.database.connection import open_database
from dreamwell.notes.catalog import bind_folder, create_store
from dreamwell.notes.claims import parse_claims
from dreamwell.notes.store import read, scan, write

COUNT = 10_000
SMALL = (
    "---\nname: note {0}\ntype: project\n---\n\nService {0} listens on 8080.\n\n- Run `make`\n- Then test\n"
)


def seconds(work, runs=3):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def report(name, ours, baseline, least):
    print(f"{name}: {ours * 1000:.2f} ms, {ours / least:.1f} times {baseline}")


def parsing(data):
    files = [*(data / "memory-folders").rglob("*.md"), *data.rglob("CLAUDE.md*")]
    longest = max((file.read_text("utf-8") for file in files), key=lambda text: text.count("\n"))
    plain = MarkdownIt("commonmark").enable("table").disable("inline")
    small = [SMALL.format(number) for number in range(COUNT)]
    for name, texts, runs in (
        (f"{len(longest.splitlines())} lines", [longest], 20),
        (f"{COUNT} notes", small, 2),
    ):
        ours = seconds(lambda texts=texts: [parse_claims(text) for text in texts], runs)
        least = seconds(lambda texts=texts: [plain.parse(text) for text in texts], runs)
        report(f"claims of {name}", ours, "markdown-it's block parser", least)


def storing(scratch):
    database = open_database(scratch / "home")
    folder = scratch / "notes"
    folder.mkdir()
    for number in range(COUNT):
        (folder / f"{number}.md").write_text(SMALL.format(number))
    bound = bind_folder(database, create_store(database, "bound"), folder)
    least = seconds(lambda: [file.read_bytes() for file in folder.iterdir()])
    report(f"first scan of {COUNT}", seconds(lambda: scan(database, bound), 1), "reading the files", least)
    report("scan with nothing new", seconds(lambda: scan(database, bound)), "reading the files", least)

    def append(store):
        note = read(database, store, "0.md")
        write(database, store, "0.md", note.data + b"x", note.hash, "benchmark")

    def query():
        with database.read() as connection:
            connection.execute(nothing).all()

    unbound, nothing = create_store(database, "unbound"), select(literal(1))
    write(database, unbound, "0.md", b"x", None, "benchmark")
    ours = seconds(lambda: read(database, unbound, "0.md"), 500)
    report("read without a folder", ours, "SELECT 1", seconds(query, 500))
    least = seconds(lambda: create_store(database, "one row"), 30)
    report("write without a folder", seconds(lambda: append(unbound), 30), "committing one row", least)
    report("write to a folder", seconds(lambda: append(bound), 30), "committing one row", least)


if __name__ == "__main__":
    parsing(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory() as name:
        storing(Path(name))
