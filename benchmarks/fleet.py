"""How much sooner four workers finish one dream than one does, against a loopback model with a fixed delay.

Usage: python -m benchmarks.fleet [DATA_FOLDER]

The time is the whole dream's, with its three steps that cannot be shared: the first task, which goes ahead to
fill the cache, and the last two. Every worker has made calls before the clock starts.
"""

import tempfile
import time
from pathlib import Path

from tests.model_server import ModelServer
from tests.postgresql import running
from tests.server.sites import Site, long_chat, model_settings, scripted

DELAY, SESSIONS, AT_ONCE = 2.0, 129, 2


def slowly(request):
    time.sleep(DELAY)
    return scripted(request)


def seconds(site, sessions):
    """Each store has its own saved answers, so a new one pays for every task."""
    store = site.store()
    ids = [site.upload(long_chat(number), store) for number in range(sessions)]
    dream = site.dream(store, ids, "any")
    while not (dream := site.api.dreams.retrieve(dream.id)).ended_at:
        time.sleep(1)
    assert dream.status == "completed", dream.error
    return (dream.ended_at - dream.created_at).total_seconds()


def main(folder, url, model):
    settings = {"models": model_settings(model), "server": {"models": {"*": "openai:scripted"}}}
    with Site(folder, url, parallel_tasks=AT_ONCE, **settings) as site:
        site.serve("--no-work")
        taken = {}
        for workers, more in ((1, 1), (4, 3)):
            site.workers(more)
            seconds(site, 1 + workers * AT_ONCE * 2)
            before = len(model.requests)
            taken[workers] = seconds(site, SESSIONS)
            calls = len(model.requests) - before
            print(
                f"{workers} x {AT_ONCE} at once: {calls} calls of {DELAY:g} s in {taken[workers]:.1f} s",
                flush=True,
            )
        print(f"four workers are {taken[1] / taken[4]:.2f} times as fast as one")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, running() as address, ModelServer(slowly) as server:
        main(Path(scratch), address, server)
