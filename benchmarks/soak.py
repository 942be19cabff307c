"""A server under mixed load: whether it loses a write that it acknowledged, and its memory over time.

Usage: python -m benchmarks.soak [--minutes 10] [--pause 0.5]

It starts its own server on loopback, with SQLite. Four clients append to the same notes, create notes, read,
search and upload. A fifth dreams, accepts, erases, and deletes stores with their copies. Each pauses between
its steps, so this measures no speed. At the end the server is killed, and a new one must show every write.
Memory is read from /proc, so it needs Linux.
"""

import argparse
import random
import re
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.server.sites import STALE, Site, correction
from tests.transcripts import Claude

CLIENTS, SHARED_NOTES, SAMPLES = 4, 3, 20
FILLER = "The service listens on port 8080, and `make test` needs the database. " * 10


class Load:
    """The clients' steps, and a record of all that the server has acknowledged to them."""

    def __init__(self, site):
        self.site = site
        self.store = site.store({f"/shared-{number}.md": "" for number in range(SHARED_NOTES)})
        self.address = f"/v1/memory_stores/{self.store}"
        self.shared = [note.id for note in site.api.memory_stores.memories.list(self.store)]
        self.appended, self.created, self.uploaded, self.corrected = [], {}, {}, []

    def append(self, name):
        address = f"{self.address}/memories/{random.choice(self.shared)}"
        note = self.site.get(address)
        seen = {"type": "content_sha256", "content_sha256": note["content_sha256"]}
        body = {"content": f"{note['content']}- {name}\n", "precondition": seen}
        response = self.site.send("POST", address, json=body)
        assert response.status_code in (200, 409), response.text
        if response.status_code == 200:
            self.appended.append((note["path"], f"- {name}"))

    def create(self, name):
        path, content = f"/topics/{name}.md", f"Step {name}. {FILLER}\n"
        self.site.send(
            "POST", f"{self.address}/memories", json={"path": path, "content": content}
        ).raise_for_status()
        self.created[path] = content

    def read(self, name):
        self.site.get(f"{self.address}/memories", view="full")

    def brief(self, name):
        self.site.get(f"{self.address}/briefing")

    def search(self, name):
        self.site.post(f"{self.address}/search", query=f"database port {name}")

    def upload(self, name):
        transcript = Claude().user(f"Look into {name}.")
        for number in range(10):
            transcript.shell(f"make part{number}", FILLER * 3)
        transcript.assistant(f"Finished {name}.")
        self.uploaded[self.site.upload(transcript, self.store)] = transcript.line, f"Finished {name}."

    def dream(self, name):
        """Over the busy store, while the others write to it."""
        sessions = list(self.uploaded)[-20:] or [self.site.upload(correction(), self.store)]
        dream = self.site.ended(self.site.dream(self.store, sessions))
        assert dream.status == "completed", dream.error
        self.site.api.memory_stores.delete(dream.outputs[0].memory_store_id)

    def review(self, name):
        """A small store's life: a dream, an accept, an erasure, and for about half of them deletion."""
        store = self.site.store(STALE | {"/people.md": f"Guest {name} signs.\n"})
        dream = self.site.ended(self.site.dream(store, [self.site.upload(correction(), store)]))
        assert self.site.post(f"/v1/dreams/{dream.id}/accept", numbers="all")["done"] == [1]
        self.site.post("/v1/forget", text=f"Guest {name}", memory_store_id=store)
        if random.random() < 0.5:
            self.corrected.append(store)
            return
        response = self.site.send("DELETE", f"/v1/memory_stores/{store}", params={"with_copies": True})
        assert response.json()["deleted_copies"] == [dream.outputs[0].memory_store_id]

    def lost(self):
        """Return a line for each acknowledged write that the server does not show exactly once."""
        notes = self.site.notes(self.store)
        lost = [f"note {path}" for path, content in self.created.items() if notes.get(path) != content]
        for path, line in self.appended:
            if notes[path].splitlines().count(line) != 1:
                lost.append(f"line {line} of {path}")
        for session, (line, text) in self.uploaded.items():
            events = self.site.get(f"{self.address}/events", session=session, line=line)["data"]
            if [event["text"] for event in events] != [text]:
                lost.append(f"session {session}")
        wanted = {"/notes.md": "The API runs on port 9090.\n", "/people.md": "[forgotten] signs.\n"}
        return lost + [f"review of {store}" for store in self.corrected if self.site.notes(store) != wanted]


def client(number, steps, pause, end):
    """Take steps at random until the end. Returns how many of each kind."""
    taken = Counter()
    while time.monotonic() < end:
        step = random.choice(steps)
        step(f"c{number}s{taken.total()}")
        taken[step.__name__] += 1
        time.sleep(random.uniform(0, 2 * pause))
    return taken


def megabytes(process, field):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024


def soak(site, minutes, pause):
    """Print the run's figures, and return what went wrong."""
    server = site.serve()
    load = Load(site)
    usual = [*[load.append] * 6, *[load.read] * 8, load.create, load.brief, load.search, load.upload]
    began = time.monotonic()
    end = began + minutes * 60
    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        clients = [pool.submit(client, number, usual, pause, end) for number in range(CLIENTS)]
        clients.append(pool.submit(client, CLIENTS, [load.dream, load.review], 10 * pause, end))
        for sample in range(1, SAMPLES + 1):
            time.sleep(max(0, began + minutes * 60 * sample / SAMPLES - time.monotonic()))
            if any(running.done() and running.exception() for running in clients):
                print("A client has failed, and will say why at the end.")
            held = f"{len(load.created):,} notes, {len(load.uploaded):,} sessions"
            elapsed = (time.monotonic() - began) / 60
            print(f"{elapsed:5.1f} min {megabytes(server, 'VmRSS'):5.0f} MB  {held}", flush=True)
    taken = sum((finished.result() for finished in clients), Counter())
    print(f"Peak {megabytes(server, 'VmHWM'):.0f} MB. Steps: {dict(taken.most_common())}")
    server.kill()
    server.wait()
    site.serve()
    lost = load.lost()
    faults = [line for line in site.logs().splitlines() if '"level":"error"' in line]
    writes = sum(map(len, (load.appended, load.created, load.uploaded, load.corrected)))
    print(f"{writes:,} acknowledged writes, {len(lost)} lost after a kill; {len(faults)} faults in the log")
    return lost + faults


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--pause", type=float, default=0.5, help="mean seconds between a client's steps")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Site(Path(scratch), "") as site:
        return "\n".join(soak(site, options.minutes, options.pause)) or None


if __name__ == "__main__":
    sys.exit(main())
