"""What a dream with no sessions does to published memory folders.

python -m benchmarks.folders DATA_FOLDER [--show]
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from dreamwell.dream.prose.literals import literals, missing
from dreamwell.notes.index import loaded_lines


@dataclass(frozen=True)
class Result:
    report: dict
    lost: list[str]
    index: tuple[str, str]
    """Before and after."""
    again: list[dict]
    """The changes of a second dream, over the first one's output."""

    @property
    def loads(self) -> bool:
        return loaded_lines(self.index[1]) == len(self.index[1].splitlines())


def dream(memory: Path, *arguments: str) -> dict:
    """The report of `dreamwell dream`, with a home of its own beside the memory folder."""
    home = str(memory.with_name(f"{memory.name}-home"))
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("DREAMWELL_")}
    done = subprocess.run(
        [Path(sys.executable).with_name("dreamwell"), "dream", "--json", "--memory", memory, *arguments],
        env=inherited | {"HOME": home, "DREAMWELL_HOME": home},
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout)


def read(folder: Path) -> dict[str, str]:
    return {file.name: file.read_text(encoding="utf-8") for file in folder.glob("*.md")}


def measure(folder: Path) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        report = dream(shutil.copytree(folder, Path(scratch, "first")))
        output = shutil.copytree(report["output"], Path(scratch, "second"))
        before, after = read(folder), read(output)
        again = dream(output)["changes"]
    lost = missing({each for text in before.values() for each in literals(text)}, after.values())
    return Result(report, lost, (before["MEMORY.md"], after["MEMORY.md"]), again)


def main(data: str, *options: str) -> None:
    for folder in sorted(path for path in Path(data, "memory-folders").iterdir() if path.is_dir()):
        result = measure(folder)
        report = result.report
        old, new = (f"{len(text.splitlines())} lines and {len(text):,} characters" for text in result.index)
        print(
            f"{folder.name}: {len(report['changes'])} changes, {len(report['refused'])} refused,"
            f" {len(result.lost)} literals lost, {len(result.again)} changes in a second dream;"
            f" index from {old} to {new}"
        )
        for each in (*report["changes"], *report["refused"], *report["leads"]) if "--show" in options else ():
            print(f"  {each.get('action') or each.get('reason', 'lead')}: {each['summary']}")


if __name__ == "__main__":
    main(*sys.argv[1:])
