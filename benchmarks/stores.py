"""Many stores in one database: whether any sees another, and what opening one costs.

Usage: python -m benchmarks.stores [DATA_FOLDER]    (it makes up its own data, and needs none)
"""

import random
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from dreamwell import Memory

FEW, MANY = 10, 10_000
SEARCHED = 300
ROUNDS = 500


def fill(home, count):
    for number in range(count):
        memory = Memory(f"customer-{number}", home=home)
        memory.write("index.md", f"# Memory\n\n- Their parcel is label{number}x\n")
        memory.add_session([{"role": "user", "content": f"My parcel is label{number}x"}], "chat")
        if number % 1000 == 999:
            print(f"{number + 1:,} stores", file=sys.stderr)


def crossings(home, numbers, look):
    """How many stores showed anything but their own label. Showing nothing counts too."""
    return sum(
        set(re.findall(r"label(\d+)x", look(Memory(f"customer-{number}", home=home), number)))
        != {str(number)}
        for number in numbers
    )


def search(memory, number):
    hits = memory.search(f"parcel label{(number + 1) % MANY}x", limit=100)
    return " ".join(hit.text for hit in hits) if len(hits) == 2 else ""


def compare(name, homes, work):
    """In turns, so that other load on the machine falls on both alike."""
    times = {count: [] for count in homes}
    for _ in range(ROUNDS):
        for count, home in homes.items():
            store = f"customer-{random.randrange(count)}"
            start = time.perf_counter()
            work(Memory(store, home=home))
            times[count].append(time.perf_counter() - start)
    few, many = (statistics.median(times[count]) for count in (FEW, MANY))
    print(f"{name}: {many * 1000:.2f} ms among {MANY:,}, {many / few:.2f} times that among {FEW}")


def main():
    with tempfile.TemporaryDirectory() as folder:
        homes = {count: Path(folder, str(count)) for count in (FEW, MANY)}
        for count, home in homes.items():
            fill(home, count)
        compare("open", homes, lambda memory: None)
        compare("open and read", homes, lambda memory: memory.read("index.md"))
        compare("open and brief", homes, Memory.brief)
        briefed = crossings(homes[MANY], range(MANY), lambda memory, number: memory.brief())
        print(f"briefings that crossed: {briefed} of {MANY:,}")
        searched = crossings(homes[MANY], random.sample(range(MANY), SEARCHED), search)
        print(f"searches that crossed: {searched} of {SEARCHED}")
        return bool(briefed or searched)


if __name__ == "__main__":
    sys.exit(main())
