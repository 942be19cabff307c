"""What a dream with no sessions does to published memory folders.

python -m benchmarks.folders DATA_FOLDER [--show]
"""

import sys
from pathlib import Path

from benchmarks.rule_passes import Outcome, run
from dreamwell.dream.literals import literals, missing
from dreamwell.dream.record import Record
from dreamwell.notes.note import Note


def dream_over(folder: Path) -> Outcome:
    files = {file.relative_to(folder).as_posix(): file for file in sorted(folder.rglob("*.md"))}
    return run(
        Record({path: Note(path, file.read_bytes()) for path, file in files.items()}, [], lambda _: [])
    )


def lost_literals(before: Record, after: Record) -> list[str]:
    """The name of a note that was merged away goes with it."""
    held = {each for note in before.notes.values() for each in literals(note.text)}
    return missing(
        held - (before.notes.keys() - after.notes.keys()), [note.text for note in after.notes.values()]
    )


def main(data: str, *options: str) -> None:
    for folder in sorted(path for path in Path(data, "memory-folders").iterdir() if path.is_dir()):
        outcome = dream_over(folder)
        before, after = outcome.record, outcome.accepting()
        old, new = before.notes[before.index], after.notes[after.index]
        print(
            f"{folder.name}: {len(outcome.changes)} changes, {len(outcome.refused)} refused,"
            f" {len(lost_literals(before, after))} literals lost,"
            f" index {len(old.lines)} -> {len(new.lines)} lines"
            f" and {len(old.text)} -> {len(new.text)} characters,"
            f" {len(run(after).changes)} changes in a second dream"
        )
        for each in (*outcome.changes, *outcome.refused, *outcome.leads) if "--show" in options else ():
            print(f"  {type(each).__name__}: {each.summary} {getattr(each, 'reason', '')}")


if __name__ == "__main__":
    main(*sys.argv[1:])
