"""What a backtest finds on each project, how it compares with mining everything anew, and how it scales.

python -m benchmarks.backtest DATA_FOLDER
"""

import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import structs

from dreamwell.database.connection import open_database
from dreamwell.dream.backtest import replay
from dreamwell.dream.record import Record
from dreamwell.dream.rules.traps.mining import mine
from dreamwell.notes.catalog import create_store
from dreamwell.sessions.archive import list_sessions, read_events
from dreamwell.sessions.importing import import_paths

PROJECTS = ("claude-code/context-evaluator", "claude-code/entireio-cli", "codex/agentv")
YEAR = 365 * 86400


def traces_of(folder):
    with tempfile.TemporaryDirectory() as home:
        database = open_database(home)
        store = create_store(database, "benchmark")
        import_paths(database, [folder], store)
        traces = Record(
            {}, list_sessions(database, store.id), partial(read_events, database, store.id)
        ).traces
        database.engine.dispose()
    return traces


def dreaming_after_every_session():
    ended = []

    def learn(trace, doubted):
        ended.append(trace)
        return mine(ended).traps

    return learn


def years_later(trace, years):
    """An independent copy. Its errors are new every other year, so there is always more to learn."""
    old = trace.session
    id, later, mark = f"{old.id}-{years}", years * YEAR, "abcdefghij"[years // 2]
    attempts = tuple(
        structs.replace(
            each,
            session=id,
            call=structs.replace(each.call, time=each.call.time + later),
            errors=tuple(f"{line} {mark}" for line in each.errors),
        )
        for each in trace.attempts
    )
    session = replace(old, id=id, family=id, started=old.started + later, ended=old.ended + later)
    return replace(trace, session=session, attempts=attempts)


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def describe(total):
    return (
        f"{total.failures} failures, {total.repeats} repeats, {total.forewarned} forewarned, "
        f"{total.explained} explained; {total.false_warnings} false warnings on {total.passing_calls} "
        f"passing shell calls, {total.other_false_warnings} on other tools"
    )


def main(data):
    projects = {name: traces_of(data / "transcripts" / name) for name in PROJECTS}
    for name, traces in projects.items():
        result, seconds = timed(replay, traces)
        whole, slow = timed(replay, traces, dreaming_after_every_session())
        print(f"{name}, {len(traces)} sessions, {seconds:.2f} s of CPU\n  {describe(result.total)}")
        print(f"  mining everything after every session ({slow / seconds:.0f}x the time):")
        print(f"  {describe(whole.total)}")
    traces = projects[PROJECTS[0]]
    long = [years_later(trace, years) for years in range(10) for trace in traces]
    short, full = (min(timed(replay, part)[1] for _ in range(3)) for part in (long[: len(traces)], long))
    print(f"{len(long)} sessions take {full / short:.1f}x the time of {len(traces)} ({full:.2f} s of CPU)")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
