"""What rule dreams make of a note and a few remarks on its subject.

python -m benchmarks.remarks [--show]

Each item of `remark_sets/` is a note, what a person then typed, and what its owner would want: no change, an
edit, or a new standing instruction. Models that had not seen the rules wrote and labelled them.
"""

import argparse
import json
import os
import tempfile
from collections import Counter
from pathlib import Path

from dreamwell import Memory

SETS = Path(__file__).with_name("remark_sets")


def items_of(name):
    return [json.loads(line) for line in (SETS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()]


def changes_for(item, memory):
    """The summaries of the changes that a dream proposes, but for listing the note in an index."""
    memory.write(item["file"], item["note"])
    memory.add_session([{"role": "user", "content": text} for text in item["said"]])
    return [change.summary for change in memory.dream().changes if change.action != "link"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", help="not used: the sets are in this folder")
    parser.add_argument("--show", action="store_true", help="print each unwanted change")
    show = parser.parse_args().show
    os.environ.pop("DREAMWELL_DATABASE_URL", None)
    for file in sorted(SETS.glob("*.jsonl")):
        items = items_of(file.stem)
        changed = Counter()
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
            for number, item in enumerate(items):
                changes = changes_for(item, Memory(f"item-{number}", home=home))
                changed[item["expect"]] += bool(changes)
                if show and changes and item["expect"] == "none":
                    print(f"  {item['note']!r} {item['said']}: {changes}")
        wanted = Counter(item["expect"] for item in items)
        print(
            file.stem, *(f"{kind}: {changed[kind]} of {wanted[kind]} changed" for kind in wanted), sep="\n  "
        )


if __name__ == "__main__":
    main()
