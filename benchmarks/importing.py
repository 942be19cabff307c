"""What an import costs, against a loop of `json.loads` over the same lines.

python -m benchmarks.importing DATA_FOLDER
"""

import json
import sys
import tempfile
import time
from pathlib import Path

from dreamwell.database.connection import open_database
from dreamwell.notes.catalog import create_store
from dreamwell.sessions.importing import import_paths
from dreamwell.sessions.shell import parse_command


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def load_lines(folder):
    for path in folder.glob("*.jsonl"):
        with path.open(encoding="utf-8") as lines:
            for line in lines:
                json.loads(line)


def measure(folder):
    parse_command.cache_clear()
    with tempfile.TemporaryDirectory() as home:
        database = open_database(home)
        store = create_store(database, "benchmark")
        cold, unchanged = (seconds(import_paths, database, [folder], store) for _ in range(2))
        database.engine.dispose()
    return seconds(load_lines, folder), cold, unchanged


def main(data):
    for name in ("claude-code/context-evaluator", "claude-code/entireio-cli", "codex/agentv"):
        runs = [measure(data / "transcripts" / name) for _ in range(3)]
        loop, cold, unchanged = map(min, zip(*runs, strict=True))
        print(
            f"{name}: loop {loop:.2f} s of CPU; import {cold / loop:.2f}x "
            f"(first run {runs[0][1] / loop:.2f}x), unchanged {unchanged / loop:.2f}x"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
