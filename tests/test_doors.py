"""One story goes through every door, and must come out as it does on the command line.

A shop's tests fail the same way on three days. The sessions are added, a note is written, a dream learns the
trap, and it is accepted, briefed, searched for and undone. Last, an address is forgotten. Each door takes the
steps that it offers, and leaves the others to the command line.
"""

import html
import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from starlette.testclient import TestClient

from dreamwell import Memory
from dreamwell.database.connection import open_database
from dreamwell.server.app import create_app
from dreamwell.server.work import working
from dreamwell.settings import load_settings
from tests.commands import data, run
from tests.mcp.test_stdio import blank
from tests.server.sites import until
from tests.transcripts import Chat

ADDRESS = "12 Quince Lane"
NOTE = f"# Deliveries\n\n- The van takes the invoices to {ADDRESS}.\n- Parcels leave at noon.\n"
INDEX = "# Memory\n\n- [Deliveries](deliveries.md)\n"
SHARED_NOTE = "# Policy\n\n- Invoices are kept for seven years.\n"
FAILURE = "error: the client is older than the schema; run `make codegen` first"


def working_day(name, date):
    chat = Chat(name, start=date).user(f"It is {name}. Print the invoices for {ADDRESS}, please.")
    return chat.shell("make test", FAILURE, error=True).shell("make codegen", "ok").shell("make test", "ok")


SESSIONS = [
    working_day("monday", "2026-01-05"),
    working_day("tuesday", "2026-01-06"),
    working_day("friday", "2026-01-09"),
]


def tell_story(door):
    """Return what was seen after each step."""
    seen = {}
    door.add_sessions(SESSIONS)
    door.write_note("deliveries.md", NOTE)
    seen["notes as written"] = door.files()
    door.dream()
    seen["notes after the dream"] = door.files()
    door.accept()
    seen["notes as accepted"] = door.files()
    seen["briefing"] = door.brief().replace(str(door.root), "ROOT").strip()
    seen["hits"] = sorted(door.search("invoices"))
    door.undo()
    seen["notes as undone"] = door.files()
    door.forget(ADDRESS)
    seen["notes after forgetting"] = door.files()
    seen["hits after forgetting"] = sorted(door.search("Quince"))
    return seen


class CommandLine:
    """A project in `root`, with a folder of notes and a shared one. `search` returns citations."""

    has_hook = False
    """Whether its briefing is for a session that gets the cued lessons from a hook."""

    def __init__(self, root, cleanup):
        self.root, self.cleanup = root, cleanup
        self.notes, self.shared = root / "notes", root / "company"
        self.notes.mkdir()
        (self.notes / "index.md").write_bytes(INDEX.encode())
        self.shared.mkdir()
        (self.shared / "policy.md").write_bytes(SHARED_NOTE.encode())
        self.open()

    def open(self):
        run("init", self.notes, "--shared", self.shared)

    def files(self):
        paths = self.notes.rglob("*.md")
        return {path.relative_to(self.notes).as_posix(): path.read_text(encoding="utf-8") for path in paths}

    def add_sessions(self, sessions):
        run("import", *[session.write(self.root / "transcripts") for session in sessions])

    def write_note(self, path, text):
        (self.notes / path).write_bytes(text.encode())

    def dream(self):
        self.dream_id = data("dream")["id"]

    def accept(self):
        run("accept", self.dream_id, "--all")

    def brief(self):
        return data("brief", *([] if self.has_hook else ["--no-hook"]))["text"]

    def search(self, query):
        return [f"{hit['source']}:{hit['line']}" for hit in data("search", query)["hits"]]

    def undo(self):
        run("undo", self.dream_id)

    def forget(self, text):
        run("forget", text, "--yes")


class Python(CommandLine):
    def open(self):
        self.memory = Memory("shop", folder=self.notes, shared=Memory("company", folder=self.shared))

    def add_sessions(self, sessions):
        for session in sessions:
            self.memory.add_session(session.messages, session.id)

    def write_note(self, path, text):
        self.memory.write(path, text)

    def dream(self):
        self.dream_id = self.memory.dream().id

    def accept(self):
        self.memory.accept(self.dream_id)

    def brief(self):
        return self.memory.brief()

    def search(self, query):
        return [f"{hit.source}:{hit.line}" for hit in self.memory.search(query)]

    def undo(self):
        self.memory.undo(self.dream_id)

    def forget(self, text):
        self.memory.forget(text)


class Served(CommandLine):
    """What the API and the pages have in common: a server in this process, and a key to it."""

    def open(self):
        super().open()
        # A relay's uploads count as separate sessions, as those of the other doors do.
        secret = data("keys", "add", "story", "--admin", "--relay")["key"]
        self.database = open_database()
        client = TestClient(create_app(self.database), headers={"x-api-key": secret})
        self.client = self.cleanup.enter_context(client)
        stores = self.send("GET", "/v1/memory_stores").json()["data"]
        [self.store] = [store["id"] for store in stores if store["name"] == "shop"]

    def send(self, method, path, **options):
        response = self.client.request(method, path, **options)
        assert response.status_code == 200, response.text
        return response


class Http(Served):
    def post(self, path, /, **body):
        return self.send("POST", path, json=body).json()

    def add_sessions(self, sessions):
        self.uploads = []
        for session in sessions:
            params = {"memory_store_id": self.store, "name": session.id}
            response = self.send("POST", "/v1/transcripts", content=session.text(), params=params)
            self.uploads.append(response.json()["id"])

    def write_note(self, path, text):
        self.post(f"/v1/memory_stores/{self.store}/memories", path=f"/{path}", content=text)

    def dream(self):
        inputs = [
            {"type": "memory_store", "memory_store_id": self.store},
            {"type": "sessions", "session_ids": self.uploads},
        ]
        self.dream_id = self.post("/v1/dreams", inputs=inputs, model="rules")["id"]
        with working(self.database, load_settings(self.database.home)):
            until(lambda: self.send("GET", f"/v1/dreams/{self.dream_id}").json()["ended_at"])

    def accept(self):
        self.post(f"/v1/dreams/{self.dream_id}/accept", numbers="all")

    def brief(self):
        return self.send("GET", f"/v1/memory_stores/{self.store}/briefing").json()["text"]

    def search(self, query):
        hits = self.post(f"/v1/memory_stores/{self.store}/search", query=query)["hits"]
        return [f"{hit['source']}:{hit['line']}" for hit in hits]

    def undo(self):
        self.post(f"/v1/dreams/{self.dream_id}/undo", numbers="all")

    def forget(self, text):
        self.post("/v1/forget", text=text, memory_store_id=self.store)


class Pages(Served):
    has_hook = True

    def accept(self):
        self.send("POST", f"/review/dreams/{self.dream_id}", data={"action": "accept"})

    def brief(self):
        page = self.send("GET", f"/review/stores/{self.store}/briefing").text
        listing = page.partition('id="briefing"')[2].partition('class="subhead"')[0]
        return html.unescape("\n".join(re.findall(r"<span>(.*?)</span>", listing)))

    def search(self, query):
        page = self.send("GET", f"/review/stores/{self.store}/search", params={"q": query}).text
        return re.findall(r'<span class="cite">([^<]+:\d+)</span>', page)

    def undo(self):
        self.send("POST", f"/review/dreams/{self.dream_id}", data={"action": "undo"})


class McpTools(CommandLine):
    """An agent that talks to `dreamwell mcp`. As a dream's model it finds nothing, so the rules decide."""

    def open(self):
        super().open()
        command = [sys.executable, "-m", "dreamwell", "mcp"]
        server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
        self.server = self.cleanup.enter_context(server)
        self.requests = 0
        client = {"name": "story", "version": "1"}
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.tell(method="notifications/initialized")

    def tell(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.server.stdin, flush=True)

    def ask(self, method, **params):
        self.requests += 1
        self.tell(id=self.requests, method=method, params=params)
        return json.loads(self.server.stdout.readline())["result"]

    def call(self, tool, **arguments):
        result = self.ask("tools/call", name=tool, arguments=arguments)
        assert not result["isError"], result
        return result["content"][0]["text"]

    def write_note(self, path, text):
        self.call("memory_write", path=path, text=text)

    def dream(self):
        reply = self.call("memory_dream")
        while task := re.search(r"\nTask (\w+)", reply):
            schema = json.loads(reply.splitlines()[-2])
            reply = self.call("memory_dream_answer", task=task[1], answer=json.dumps(blank(schema)))
        self.dream_id = re.search(r"Dream (\w+) is completed", reply)[1]

    def search(self, query):
        return re.findall(r"^\[\w+\] (\S+)", self.call("memory_search", query=query), re.MULTILINE)


class Timer(CommandLine):
    def night(self, policy):
        run("schedule", "--timer", "cron", "--accept", policy)
        [result] = data("schedule", "--run")["results"].values()
        self.dream_id = result["dream"]

    def dream(self):
        self.night("none")

    def accept(self):
        self.night("safe")


def every_door(base):
    for door in base.__subclasses__():
        yield door
        yield from every_door(door)


@pytest.fixture
def story_through(tmp_path, monkeypatch):
    """Gives a function that tells the story through one door, in a new home and project."""
    # A stand-in is alone on PATH, so no real timer can be reached.
    crontab = tmp_path / "bin" / "crontab"
    crontab.parent.mkdir()
    crontab.write_text("#!/bin/sh\n")
    crontab.chmod(0o755)
    monkeypatch.setenv("PATH", str(crontab.parent))

    def tell(door):
        root = Path(tmp_path, door.__name__).resolve()
        (root / "shop").mkdir(parents=True)
        (root / "home").mkdir()
        (root / "home" / "settings.toml").write_text('guidance = "explicit"\n')
        monkeypatch.setenv("DREAMWELL_HOME", str(root / "home"))
        monkeypatch.chdir(root / "shop")
        with ExitStack() as cleanup:
            return tell_story(door(root, cleanup))

    return tell


def test_the_story_on_the_command_line(story_through):
    seen = story_through(CommandLine)
    written = {"deliveries.md": NOTE, "index.md": INDEX}
    assert seen["notes as written"] == seen["notes after the dream"] == seen["notes as undone"] == written
    assert "make codegen" in seen["notes as accepted"]["rules/traps.md"]
    for words in ("Before you act, read the notes", "make codegen", "[shared]"):
        assert words in seen["briefing"]
    assert seen["hits"] == ["deliveries.md:3", "friday:1", "monday:1", "policy.md:3", "tuesday:1"]
    assert "Parcels leave at noon" in seen["notes after forgetting"]["deliveries.md"]
    assert ADDRESS not in seen["notes after forgetting"]["deliveries.md"]
    assert seen["hits after forgetting"] == []


@pytest.mark.parametrize("door", [door for door in every_door(CommandLine) if door is not Served])
def test_the_story_is_the_same_through_every_door(story_through, door, monkeypatch):
    if door is Timer and os.name == "nt":
        pytest.skip("the stand-in for crontab is a script")
    monkeypatch.setattr(CommandLine, "has_hook", door.has_hook)
    assert story_through(door) == story_through(CommandLine)
