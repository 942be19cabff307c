import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from anthropic import Anthropic, AsyncAnthropic
from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool

from dreamwell import AsyncMemoryTool, Memory, MemoryTool
from dreamwell.notes.history import history
from dreamwell.sessions.archive import read_events
from tests.model_server import ModelServer, Reply, in_turn

FILE = "/memories/people/ada.md"
STEPS = [
    {"command": "create", "path": FILE, "file_text": "tea\nmilk\nmilk\n"},
    {"command": "create", "path": FILE, "file_text": "again"},
    {"command": "str_replace", "path": FILE, "old_str": "milk", "new_str": "oats"},
    {"command": "str_replace", "path": FILE, "old_str": "wine", "new_str": "oats"},
    {"command": "str_replace", "path": FILE, "old_str": "tea", "new_str": "coffee"},
    {"command": "insert", "path": FILE, "insert_line": 9, "insert_text": "x"},
    {"command": "insert", "path": FILE, "insert_line": 0, "insert_text": "# Ada\n"},
    {"command": "view", "path": FILE, "view_range": [2, -1]},
    {"command": "rename", "old_path": "/memories/people", "new_path": "/memories/users"},
    {"command": "rename", "old_path": "/memories/people", "new_path": "/memories/others"},
    {"command": "view", "path": FILE},
    {"command": "create", "path": "/memories/old/a.txt", "file_text": ""},
    {"command": "delete", "path": "/memories/old"},
    {"command": "delete", "path": "/memories/old"},
    {"command": "view", "path": "/elsewhere"},
]
REQUEST = {"model": "scripted", "max_tokens": 100, "messages": [{"role": "user", "content": "Hello"}]}


@pytest.fixture(params=["database", "folder"])
def memory(request, tmp_path):
    return Memory("ada", folder=tmp_path / "notes" if request.param == "folder" else None)


def scripted():
    return ModelServer(in_turn(*(Reply(calls=[("memory", step)]) for step in STEPS), "Done."))


def converse(tool):
    with scripted() as server, Anthropic(base_url=server.url, api_key="none") as client:
        runner = client.beta.messages.tool_runner(**REQUEST, tools=[tool])
        messages = [each for said in runner for each in (said, runner.generate_tool_call_response()) if each]
    return server.requests[0].body["tools"], [each.tool_results[-1] for each in server.requests[1:]], messages


def test_the_sdks_runner_gets_the_replies_that_its_own_tool_gives(memory, tmp_path):
    declared, replies, messages = converse(MemoryTool(memory))
    assert (declared, replies) == converse(BetaLocalFilesystemMemoryTool(str(tmp_path)))[:2]
    assert len(replies) == len(STEPS)
    assert memory.paths() == ["users/ada.md"]
    assert memory.read("users/ada.md") == "# Ada\ncoffee\nmilk\nmilk\n"
    assert len(history(memory._database, memory._store)) == 6
    session = memory.add_session(messages)
    events = read_events(memory._database, memory._store.id, session)
    assert {event.origin for event in events if event.outcome == "passed"} == {"recalled"}


def test_the_async_runner(memory):
    async def run(url):
        async with AsyncAnthropic(base_url=url, api_key="none") as client:
            await client.beta.messages.tool_runner(**REQUEST, tools=[AsyncMemoryTool(memory)]).until_done()

    with scripted() as server:
        asyncio.run(run(server.url))
    assert memory.read("users/ada.md") == "# Ada\ncoffee\nmilk\nmilk\n"


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ({"command": "create", "path": "/memories/../a.md", "file_text": ""}, "cannot be a note's path"),
        ({"command": "create", "path": "/memoriesX/a.md", "file_text": ""}, "must start with"),
        ({"command": "create", "path": "/memories/a/b.md/c.md", "file_text": ""}, "not a directory"),
        ({"command": "create", "path": "/memories/a", "file_text": ""}, "already exists"),
        ({"command": "delete", "path": "/memories/"}, "not a path"),
        ({"command": "rename", "old_path": "/memories/a", "new_path": "/memories/a/c"}, "into itself"),
        ({"command": "str_replace", "path": "/memories/a/b.md", "old_str": "", "new_str": "x"}, "did not"),
    ],
)
def test_a_bad_command_changes_nothing(memory, step, cause):
    memory.write("a/b.md", "b")
    with pytest.raises(ToolError, match=cause):
        MemoryTool(memory).call(step)
    assert memory.paths() == ["a/b.md"] and memory.read("a/b.md") == "b"


def test_it_takes_over_the_folder_of_the_sdks_tool(tmp_path):
    create = {"command": "create", "path": "/memories/a/b.xml", "file_text": "<b/>"}
    BetaLocalFilesystemMemoryTool(str(tmp_path)).call(create)
    tool = MemoryTool(Memory("ada", folder=tmp_path / "memories"))
    assert "4B\t/memories/a/b.xml" in tool.call({"command": "view", "path": "/memories"})
    tool.call({"command": "delete", "path": "/memories/a"})
    assert list((tmp_path / "memories").iterdir()) == []


def test_shared_notes_are_a_read_only_folder():
    company = Memory("company")
    company.write("policy.md", "Be kind")
    tool = MemoryTool(Memory("ada", shared=company))
    assert "7B\t/memories/shared/policy.md" in tool.call({"command": "view", "path": "/memories"})
    assert "Be kind" in tool.call({"command": "view", "path": "/memories/shared/policy.md"})
    with pytest.raises(ToolError, match="read-only"):
        tool.call({"command": "delete", "path": "/memories/shared/policy.md"})
    tool.clear_all_memory()
    assert company.paths() == ["policy.md"]


def test_edits_at_once_all_stay(memory):
    memory.write("a.md", "")
    step, tool = {"command": "insert", "path": "/memories/a.md", "insert_line": 0}, MemoryTool(memory)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda number: tool.call(step | {"insert_text": str(number)}), range(12)))
    assert sorted(map(int, memory.read("a.md").split())) == list(range(12))
