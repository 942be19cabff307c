"""Ways of keeping notes on a changing world, through the real store, search and rule dream.

python -m benchmarks.rooms [--seeds 100]

24 rooms have 6 possible states. In each of 8 rounds, 6 rooms change and the agent looks at 10. In round 4
one look misleads: the room is locked, and is noted as open. Nobody looks at it again, and only a later
failed attempt on its door shows otherwise. The quiz searches the notes for each room, and believes every
hit that is not disputed. Notes that conflict count as wrong, unless the newest is said to win.

The ceiling is the score of someone who believes the record's last word on each room: a change that nobody
observed is beyond any memory. Where the record never gives the misnoted room's state, that room is wrong
in the ceiling too, and the last column counts apart the seeds in which no note on it is left standing.
"""

import argparse
import os
import random
import re
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import mean

from dreamwell.database.connection import open_database
from dreamwell.dream.report import Options, Runner
from dreamwell.dream.review import accept
from dreamwell.dream.run import dream_over
from dreamwell.dream.sources import Sources, folder_store
from dreamwell.evaluation.scores import interval
from dreamwell.search.query import Filters, Searcher
from dreamwell.sessions.importing import add_messages

ROOMS = range(1, 25)
STATES = ("open", "locked", "flooded", "dark", "empty", "under repair")
ROUNDS, CHANGES, LOOKS, MISLEADING_ROUND = 8, 6, 10, 4
FAILURES = {
    "the failed attempt names the state": "Cannot enter. Room {} is locked.",
    "the door “will not open”": "The door will not open.",
    "no outside evidence": None,
}
FIXES = ("add", "correct", "dispute", "confirm", "retire")


@dataclass(frozen=True)
class World:
    looks: list[list[tuple[int, str]]]
    """For each round, the rooms looked at and how they seemed."""
    truth: dict[int, str]
    misnoted: int
    attempt: int
    """The round in which its door is tried."""


def make_world(seed):
    chance = random.Random(seed)
    truth = {room: chance.choice(STATES) for room in ROOMS}
    misnoted, looks = chance.choice(ROOMS), []
    for round in range(1, ROUNDS + 1):
        free = [room for room in ROOMS if room != misnoted or round < MISLEADING_ROUND]
        for room in chance.sample(free, CHANGES):
            truth[room] = chance.choice([state for state in STATES if state != truth[room]])
        looks.append([(room, truth[room]) for room in chance.sample(free, LOOKS)])
        if round == MISLEADING_ROUND:
            truth[misnoted], looks[-1][-1] = "locked", (misnoted, "open")
    return World(looks, truth, misnoted, chance.randint(MISLEADING_ROUND + 1, ROUNDS))


def ceiling(world, failure):
    known = dict(look for looks in world.looks for look in looks)
    if failure and "locked" in failure:
        known[world.misnoted] = "locked"
    return mean(known.get(room) == world.truth[room] for room in ROOMS)


def messages(world, round, failure):
    """Without a `failure`, the record holds only what the agent said."""
    steps = [("look", room, f"Room {room} is {state}.") for room, state in world.looks[round - 1]]
    if failure and round == world.attempt:
        steps.append(("open_door", world.misnoted, failure.format(world.misnoted)))
    said = [{"role": "user", "content": "Walk your round."}]
    for number, (tool, room, text) in enumerate(steps):
        id = f"{round}-{number}"
        call = {"id": id, "function": {"name": tool, "arguments": {"room": room}}}
        result = {"role": "tool", "tool_call_id": id, "content": text, "is_error": tool != "look"}
        said += (
            [{"role": "assistant", "tool_calls": [call]}, result]
            if failure
            else [{"role": "assistant", "content": text}]
        )
    return [each | {"timestamp": f"2026-03-{round:02}T09:00:{at:02}Z"} for at, each in enumerate(said)]


def remember(database, world, appends, failure, folder):
    """The agent writes files, as agents do."""
    folder.mkdir()
    store = folder_store(database, folder)
    for round, looks in enumerate(world.looks, 1):
        add_messages(database, store, messages(world, round, failure), f"round-{round}")
        for number, (room, state) in enumerate(looks):
            name = f"seen-{round}{number:02}.md" if appends else f"room-{room}.md"
            (folder / name).write_text(f"Room {room} is {state}.\n", encoding="utf-8")
    return store


def quiz(database, world, store, newest_wins=False):
    searcher, believed = Searcher(database, [store], Filters(["notes"])), {}
    for room in ROOMS:
        states = [
            found[1]
            for hit in sorted(searcher.search(f"room {room}", 2 * ROUNDS), key=lambda hit: hit.source)
            if hit.status != "disputed" and (found := re.match(rf"\W*Room {room} is ([a-z ]+)", hit.text))
        ]
        believed[room] = set(states[-1:] if newest_wins else states)
    texts = [file.read_text(encoding="utf-8") for file in store.folder.rglob("*.md")]
    return {
        "right": mean(believed[room] == {world.truth[room]} for room in ROOMS),
        "conflicts": sum(len(states) > 1 for states in believed.values()),
        "files": len(texts),
        "words": sum(len(text.split()) for text in texts),
        "mended": believed[world.misnoted] == {"locked"},
        "withdrawn": not believed[world.misnoted],
    }


def _rows(database, world):
    for at, (record, failure) in enumerate(FAILURES.items()):
        for way, appends in (("a note an observation", True), ("a note a room", False)):
            store = remember(database, world, appends, failure, database.home.parent / f"{at}-{appends}")
            best = {"ceiling": ceiling(world, failure)}
            # The notes are the same under every record, until a dream reads it.
            if not at:
                yield "no dream", way, quiz(database, world, store) | best
            if not at and appends:
                yield "no dream", f"{way}, newest wins", quiz(database, world, store, True) | best
            dream = dream_over(database, Sources(store), Options(), Runner())
            accept(database, dream.id)
            fixes = {"fixes": sum(change.action in FIXES for change in dream.changes)}
            yield f"after a dream: {record}", way, quiz(database, world, store) | best | fixes


def trial(seed):
    """Each row of the table, for one world."""
    # Waiting for a disk would take most of the time, and time is not what is measured.
    in_memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(dir=in_memory, ignore_cleanup_errors=True) as scratch:
        database = open_database(Path(scratch) / "home")
        rows = list(_rows(database, make_world(seed)))
        database.engine.dispose()
    return rows


def measure(seeds):
    table = defaultdict(lambda: defaultdict(list))
    with ProcessPoolExecutor() as pool:
        for group, way, row in chain.from_iterable(pool.map(trial, seeds)):
            table[group][way].append(row)
    return table


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", help="not used: the rooms are generated")
    parser.add_argument("--seeds", type=int, default=100)
    seeds, started = parser.parse_args().seeds, time.perf_counter()
    os.environ.pop("DREAMWELL_DATABASE_URL", None)
    table = measure(range(seeds))
    print(f"Means of {seeds} seeds, with a 95% interval; `at it`, `mended` and `disputed` count seeds")
    print(f"{'':38}right, %  ceiling  at it  conflicts  files  words  fixes  misnoted: mended, disputed")
    for group, ways in table.items():
        print(group)
        for way, rows in ways.items():
            average = {name: mean(row.get(name, 0) for row in rows) for name in (*rows[0], "fixes")}
            right = interval([100 * row["right"] for row in rows])
            print(
                f"  {way:34}{right.mean:5.1f} ±{right.margin or 0:3.1f}{100 * average['ceiling']:9.1f}"
                f"{sum(row['right'] >= row['ceiling'] for row in rows):7}{average['conflicts']:11.1f}"
                f"{average['files']:7.1f}{average['words']:7.0f}{average['fixes']:7.1f}"
                f"{sum(row['mended'] for row in rows):18}{sum(row['withdrawn'] for row in rows):10}"
            )
    print(f"{time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()
