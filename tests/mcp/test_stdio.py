import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from dreamwell.dream.journal import list_dreams, load_dream
from dreamwell.notes.store import list_notes
from dreamwell.project import identify
from dreamwell.recall.guidance import guidance
from dreamwell.recall.queue import enqueue
from dreamwell.sessions.projects import project_store
from tests.transcripts import Claude

COMMAND = [sys.executable, "-m", "dreamwell", "mcp"]


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop").mkdir()
    return (tmp_path / "shop").resolve()


def transcripts(shop):
    return Path.home() / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(shop))


def converse(shop, talk, *flags, **options):
    server = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], *flags], env=dict(os.environ), cwd=shop
    )

    async def run():
        async with Client(server, **options) as client:

            async def call(name, fails=False, **arguments):
                result = await client.call_tool(name, arguments)
                assert result.is_error == fails, result.content[0].text
                return result.content[0].text

            return await talk(client, call)

    return asyncio.run(run())


def test_a_session_uses_its_memory(shop):
    session = Claude(cwd=shop).user("Start the server")
    session.write(transcripts(shop))

    async def talk(client, call):
        assert client.instructions == guidance("minimal")
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools if tool.annotations.read_only_hint] == [
            "memory_search",
            "memory_read",
            "memory_context",
        ]
        # This happens while the server runs, so it is in no archive yet.
        session.shell("make serve", "listening on port 9090").write(transcripts(shop))
        claim = "`make serve` listens on port 9090"
        assert "as confirmed" in await call("memory_remember", claim=claim, evidence=["on port 9090"])
        assert f"[sessions] {session.id[:8]}:3" in await call("memory_search", query="9090")
        hash = re.search(r"hash (\w+)", await call("memory_read", path="MEMORY.md"))[1]
        await call("memory_write", path="MEMORY.md", text="# 记忆\n", expected_hash=hash)
        assert "# 记忆" in await call("memory_write", True, path="MEMORY.md", text="late", expected_hash=hash)
        await call("memory_write", path="plan.md", text="first the port", place="scratch")
        assert "[scratch]\n  plan.md" in await call("memory_read")
        await call("mark_moment", why="the port was not the usual one")
        await call("memory_search", True, limit=0)

    converse(shop, talk)
    folder = transcripts(shop) / "memory"
    assert (folder / "MEMORY.md").read_text("utf-8") == "# 记忆\n" and not (folder / "plan.md").exists()


def test_an_older_client_with_a_read_only_server(shop):
    async def talk(client, call):
        assert client.instructions == guidance("explicit")
        assert len((await client.list_tools()).tools) == 3
        await call("memory_write", True, path="a.md", text="a")

    converse(shop, talk, "--read-only", "--guidance", "explicit", mode="legacy")


def test_the_server_archives_what_the_hook_queued(shop, database):
    enqueue(str(database.home), str(Claude(cwd=shop).user("The depot is in Lille").write(transcripts(shop))))

    async def talk(client, call):
        async with asyncio.timeout(30):
            while "[sessions]" not in await call("memory_search", query="Lille"):
                await asyncio.sleep(0.1)

    converse(shop, talk)


def blank(schema):
    if "anyOf" in schema:
        return None
    if schema["type"] == "object":
        return {name: blank(part) for name, part in schema["properties"].items()}
    return schema.get("enum", [{"array": [], "string": "", "integer": 0, "boolean": False}[schema["type"]]])[
        0
    ]


def test_an_agent_does_a_whole_dream_and_cannot_accept_it(shop, database):
    said = "The warehouse in Ghent closes at noon"
    session = Claude(cwd=shop).user(f"{said}.").assistant("I see.")
    for number in range(12):
        session.user(" ".join(f"Aisle {number} shelf {shelf} is full." for shelf in range(80)))
    session.write(transcripts(shop))
    finding = {"action": "add", "claims": [], "title": "Closing time", "text": said, "kind": "fact"}
    finding |= {
        "status": "confirmed",
        "condition": "",
        "evidence": [{"at": f"{session.id}:1", "quote": said}],
    }

    async def talk(client, call):
        assert not any("accept" in tool.name for tool in (await client.list_tools()).tools)
        reply, pages = await call("memory_dream"), 0
        while task := re.search(r"\nTask (\w+)", reply):
            while more := re.search(r"offset=(\d+) and task", reply):
                reply, pages = await call("memory_dream", task=task[1], offset=int(more[1])), pages + 1
            answer = blank(json.loads(reply.splitlines()[-2]))
            answer |= {"findings": [finding]} if "findings" in answer else {}
            answer |= {"entries": [finding | {"merges": ["F1"]}]} if "entries" in answer else {}
            # The transcript grows meanwhile, which must not start the dream again.
            session.assistant("Dreaming.").write(transcripts(shop))
            assert task[1] in await call("memory_dream")
            reply = await call("memory_dream_answer", task=task[1], answer=json.dumps(answer))
        assert pages and "is completed" in reply and "dreamwell review" in reply

    converse(shop, talk)
    store = project_store(database, identify(str(shop)))
    (entry,) = list_dreams(database, store.id)
    changes = load_dream(database, entry.id).changes
    assert [(each.proposal.text, each.decision) for each in changes] == [(said, "open")]
    assert list_notes(database, store) == []


@pytest.mark.parametrize("busy", [False, True])
def test_the_server_ends_when_its_input_closes(shop, database, busy):
    def send(method, id=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": id} if id else {})
        server.stdin.write(json.dumps(message).encode() + b"\n")
        server.stdin.flush()

    with subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=shop) as server:
        try:
            client = {"name": "test", "version": "1"}
            send("initialize", 1, protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
            assert "result" in json.loads(server.stdout.readline())
            send("notifications/initialized")
            with database.write():
                if busy:
                    # It waits for the database, which stays locked until the server has gone.
                    send("tools/call", 2, name="memory_write", arguments={"path": "a.md", "text": "a"})
                    send("ping", 3)
                    assert json.loads(server.stdout.readline())["id"] == 3
                server.stdin.close()
                assert server.wait(20) == 0
        finally:
            server.kill()
