"""A server's requests a second and p95, with 1,000 and 10,000 notes in a store, against bare FastAPI.

Usage: python -m benchmarks.server [DATA_FOLDER]

Each client has its own connection and key. The cases take turns, and the median turn is printed. The server's
CPU time is printed too where /proc gives it, since other load on the machine moves that far less.
"""

import asyncio
import json
import os
import random
import socket
import statistics
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

from dreamwell.notes.catalog import create_store
from dreamwell.notes.versions import NoteWrite, record, writing
from tests.postgresql import INITDB, running
from tests.server.sites import Site, until

CLIENTS, TURNS, SECONDS = 16, 5, 1.5
NOTE = "- The service listens on port 8080, and `make test` needs the database.\n" * 14
BARE = """
import sys, fastapi, uvicorn
app = fastapi.FastAPI()
@app.get("/def")
def plain(): return {"content": sys.argv[2]}
@app.get("/async")
async def in_the_loop(): return {"content": sys.argv[2]}
uvicorn.run(app, port=int(sys.argv[1]), http="h11", access_log=False)
"""


def cpu_seconds(process):
    stat = Path(f"/proc/{process.pid}/stat")
    return sum(map(int, stat.read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK") if stat.exists() else 0


async def turn(process, keys, request):
    """Requests a second, p95 in seconds, and the server's CPU seconds a request."""
    times = []

    async def client(key):
        reader, writer = await asyncio.open_connection("127.0.0.1", int(process.url.rpartition(":")[2]))
        while (start := time.perf_counter()) < began + SECONDS:
            line, body = request()
            headers = f"host: x\r\nx-api-key: {key}\r\ncontent-length: {len(body)}"
            writer.write(f"{line} HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode())
            head = await reader.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200"), head
            await reader.readexactly(int(head.partition(b"content-length: ")[2].split()[0]))
            times.append(time.perf_counter() - start)
        writer.close()

    began, used = time.perf_counter(), cpu_seconds(process)
    await asyncio.gather(*map(client, keys))
    rate = len(times) / (time.perf_counter() - began)
    return rate, statistics.quantiles(times, n=20)[-1], (cpu_seconds(process) - used) / len(times)


def bare_server(site):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    process = site.start("-c", BARE, str(port), NOTE)
    process.url = f"http://127.0.0.1:{port}"
    until(lambda: "running" in process.log.read_text())
    return process


def filled(site, size):
    store = create_store(site.database, f"{size} notes")
    writes = [
        NoteWrite(f"topic-{n % 50}/{n}.md", f"{NOTE}{n}".encode(), "benchmark", None) for n in range(size)
    ]
    with writing(site.database, store) as connection:
        return store.id, [version.note for version in record(connection, store, writes)]


def measure(name, folder, url):
    with Site(folder, url) as site:
        stores = {size: filled(site, size) for size in (1_000, 10_000)}
        if url:
            with site.database.write() as connection:
                connection.exec_driver_sql("ANALYZE")
        keys = [site.key({store: ["write"] for store, _ in stores.values()}) for _ in range(CLIENTS)]
        server, bare, edits = site.serve("--no-work"), bare_server(site), count()
        cases = {
            f"bare `{kind}` route": (bare, lambda kind=kind: (f"GET /{kind}", ""))
            for kind in ("def", "async")
        }
        for size, (store, ids) in stores.items():

            def address(store=store, ids=ids):
                return f"/v1/memory_stores/{store}/memories/{random.choice(ids)}"

            def write(address=address):
                return f"POST {address()}", json.dumps({"content": f"{NOTE}edit {next(edits)}"})

            cases[f"read, {size:,} notes"] = server, lambda address=address: (f"GET {address()}", "")
            cases[f"write, {size:,} notes"] = server, write
        turns = [
            [asyncio.run(turn(process, keys, request)) for process, request in cases.values()]
            for _ in range(TURNS)
        ]
        medians = [
            [statistics.median(each) for each in zip(*own, strict=True)] for own in zip(*turns, strict=True)
        ]
        for case, (rate, slow, cpu) in zip(cases, medians, strict=True):
            shares = f"{rate / medians[0][0]:.2f} of `def`, {rate / medians[1][0]:.2f} of `async`"
            times = f"p95 {slow * 1000:.0f} ms, CPU {cpu * 1000:.2f} ms"
            print(f"{name}, {case}: {rate:,.0f} a second ({shares}), {times}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure("SQLite", Path(scratch, "sqlite"), None)
        if not INITDB:
            sys.exit("PostgreSQL is not installed")
        with running(fsync=True) as address:
            measure("PostgreSQL", Path(scratch, "postgresql"), address)
