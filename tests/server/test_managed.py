"""Importing from Managed Agents, through the real SDK, against a loopback stand-in for its routes."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from click.testing import CliRunner

from dreamwell.cli import main
from dreamwell.notes import store as notes
from dreamwell.notes.catalog import list_stores
from dreamwell.sessions.archive import read_events
from tests.tasks.examples import anthropic_profile


def event(type, id, text=None, **fields):
    content = {"content": [{"type": "text", "text": text}]} if text else {}
    return {"type": type, "id": id, "processed_at": "2026-03-01T09:00:00Z", **content, **fields}


def memory(path, content):
    return {"type": "memory", "id": "mem_1", "path": path, "content": content}


@pytest.fixture
def routes(monkeypatch):
    routes = {
        "memory_stores/memstore_1": {"type": "memory_store", "id": "memstore_1", "name": "Support"},
        "memory_stores/memstore_1/memories": [
            memory("/a.md", "one"),
            memory("/b.md", "one"),
            memory("/c\\d", ""),
        ],
        "sessions": [{"id": f"sesn_{number}"} for number in (1, 2, 3)],
        "sessions/sesn_1/threads": [
            {"id": "t1", "parent_thread_id": None},
            {"id": "t2", "parent_thread_id": "t1"},
        ],
        "sessions/sesn_1/threads/t1/events": [
            event("user.message", "e1", "Run the tests", processed_at=None),
            event("span.from_the_future", "e2"),
            event("agent.tool_use", "e3", name="bash", input={"command": "make test"}),
            event("agent.tool_result", "e4", "no rule", tool_use_id="e3", is_error=True),
            event("agent.tool_use", "e5", name="read", input={"file_path": "/mnt/memory/support/a.md"}),
            event("agent.tool_result", "e6", "one", tool_use_id="e5"),
            event("agent.mcp_tool_use", "e7", name="drop", mcp_server_name="db", input={}),
            event(
                "user.tool_confirmation", "e8", result="deny", tool_use_id="e7", deny_message="Never drop it"
            ),
            event("agent.mcp_tool_result", "e9", "denied", mcp_tool_use_id="e7", is_error=True),
        ],
        "sessions/sesn_1/threads/t2/events": [event("agent.thread_message_received", "f1", "Look into it")],
        "sessions/sesn_2/threads": [],
        "sessions/sesn_2/events": [event("agent.message", "g1", "Hello")],
    }

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

        def do_GET(self):
            address = urlsplit(self.path)
            found = routes.get(address.path.removeprefix("/v1/"))
            if isinstance(found, list):
                start = int(parse_qs(address.query).get("page", [0])[0])
                found = {
                    "data": found[start : start + 2],
                    "next_page": str(start + 2) if found[start + 2 :] else None,
                }
            self.send_response(200 if found else 404)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(found or {"error": {"message": "gone"}}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("ANTHROPIC_API_KEY", "test")
        yield routes
        server.shutdown()


def run(id):
    return CliRunner().invoke(main, ["import", "--managed", id, "--json"], catch_exceptions=False)


def test_a_store_comes_with_every_thread_of_its_sessions(database, routes):
    report = json.loads(run("memstore_1").stdout)
    assert (report["stores"], report["notes"], report["sessions"]["read"]) == (["Support"], 2, 3)
    assert [each["path"] for each in report["sessions"]["skipped"]] == ["/c\\d", "sesn_3"]
    [store] = list_stores(database)
    events = read_events(database, store.id, "sesn_1")
    assert [(each.origin, each.outcome, each.text) for each in events if each.kind != "call"] == [
        ("user", "", "Run the tests"),
        ("tool", "failed", "no rule"),
        ("recalled", "passed", "one"),
        ("user", "", "Never drop it"),
        ("tool", "declined", "denied"),
    ]
    assert [each.origin for each in read_events(database, store.id, "sesn_1/agent-t2")] == ["assistant"]


def test_importing_again_brings_what_is_new_and_keeps_our_edits(database, routes):
    run("memstore_1")
    [store] = list_stores(database)
    notes.write(database, store, "b.md", b"ours", notes.read(database, store, "b.md").hash, "test")
    routes["memory_stores/memstore_1/memories"] = [memory("/a.md", "two"), memory("/b.md", "two")]
    routes["sessions/sesn_2/events"].append(event("user.message", "g2", "Thanks"))
    report = json.loads(run("memstore_1").stdout)
    assert (report["new_events"], report["sessions"]["skipped"][0]["path"]) == (1, "/b.md")
    assert notes.catch_up(database, store).contents == {"a.md": b"two", "b.md": b"ours"}


def test_a_failure_is_named(routes, monkeypatch):
    assert "cannot import memstore_2" in run("memstore_2").output
    assert "neither" in run("agent_1").output
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "set ANTHROPIC_API_KEY" in run("memstore_1").output


def test_a_profile_signs_in_and_a_broken_one_is_named(routes, home, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    folder = anthropic_profile(home, monkeypatch, "invented")
    assert json.loads(run("memstore_1").stdout)["notes"] == 2
    for lost in ("credentials", "configs"):
        (folder / lost / "work.json").unlink()
        assert "work.json" in run("memstore_1").output
