import json
import subprocess
import sys

import anyio
import pytest
from mcp import Client

from dreamwell import Memory
from dreamwell.mcp.server import build_server
from dreamwell.recall.guidance import guidance
from dreamwell.recall.layers import Layer
from dreamwell.tools.toolbox import ALL_RIGHTS, Toolbox
from tests.mcp.test_stdio import COMMAND, converse

HEAVY = ["sqlalchemy", "mcp", "mcp_types", "pydantic", "anyio", "tantivy", "markdown_it", "dreamwell.app"]
STATELESS = {
    "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
}


def initialize(version):
    params = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    return line("initialize", 1, params) + line("notifications/initialized")


def line(method, id=None, params=None):
    message = {"jsonrpc": "2.0", "method": method, "params": params or {}}
    return json.dumps(message if id is None else message | {"id": id}) + "\n"


@pytest.mark.parametrize(
    "opening",
    [
        initialize("2025-06-18") + line("tools/list", 2),
        line("server/discover", 1, STATELESS) + line("tools/list", 2, STATELESS),
    ],
    ids=["initialize", "discover"],
)
def test_the_tools_are_listed_before_anything_heavy_is_imported(opening, tmp_path):
    # Importing any of them now ends the process.
    script = f"import sys; sys.modules.update(dict.fromkeys({HEAVY})); import dreamwell.__main__"
    command = [sys.executable, "-c", script, "mcp"]
    done = subprocess.run(command, input=opening, capture_output=True, text=True, cwd=tmp_path, timeout=60)
    welcome, listing = (json.loads(reply)["result"] for reply in done.stdout.splitlines())
    assert welcome["instructions"] == guidance("minimal")
    assert "memory_dream" in [tool["name"] for tool in listing["tools"]]
    assert "ModuleNotFoundError" in done.stderr


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_early_answers_are_those_that_the_library_gives(mode, database, tmp_path):
    store = Memory("shop")._store
    layers = [Layer(name, store, writable=True) for name in ("shared", "project", "own", "scratch")]
    box = Toolbox(database, layers, author="agent", rights=ALL_RIGHTS)

    async def opening(client):
        tools = (await client.list_tools()).tools
        return client.protocol_version, client.server_info, client.server_capabilities.tools, tools

    async def from_the_library():
        async with Client(build_server(lambda context: box), mode=mode) as client:
            return await opening(client)

    async def talk(client, call):
        early = await opening(client)
        assert "[project]" in await call("memory_read")
        return early

    assert converse(tmp_path, talk, mode=mode) == anyio.run(from_the_library)


@pytest.mark.parametrize(
    "opening", [initialize("2025-06-18"), initialize("2031-01-01"), "[not json\n" + initialize("2025-06-18")]
)
def test_the_library_takes_over_anywhere_and_each_request_gets_one_reply(opening, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(COMMAND, cwd=tmp_path, **pipes) as server:
        server.stdin.write(opening + line("ping", 2) + line("tools/list", 3))
        server.stdin.flush()
        answered = []
        while 3 not in answered:
            reply = json.loads(server.stdout.readline())
            if "result" in reply:
                answered.append(reply["id"])
    assert answered == [1, 2, 3]
