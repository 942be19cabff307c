"""Each framework's messages, from the real package wherever that is one of Python's."""

import dataclasses
import json

import pytest

from dreamwell import Memory
from dreamwell.sessions.messages import plain_messages, what_was_said
from tests.model_server import ModelServer, Reply, in_turn
from tests.sessions.frameworks import BOOKING, aim_at, archived, need, story

MONDAY, TUESDAY = {"day": "Monday"}, {"day": "Tuesday"}
SAID = [("user", "Book a table."), ("assistant", "Booked for Tuesday.")]


@pytest.fixture
def memory(database):
    return Memory("ada")


@pytest.fixture
def model(monkeypatch):
    script = in_turn(Reply(calls=[("book", MONDAY)]), Reply(calls=[("book", TUESDAY)]), "Booked for Tuesday.")
    with ModelServer(script) as server:
        aim_at(server, monkeypatch)
        yield server


@pytest.fixture
def told(memory):
    """Give the story in some messages. It must be the same in each form, at once or one message at a time."""

    def told(messages, *dumps):
        session = memory.add_session(messages)
        expected = story(archived(memory, session))
        for number, form in enumerate([json.loads(json.dumps(plain_messages(messages))), *dumps]):
            copy = memory.add_session(form, f"{session}-{number}")
            assert (story(archived(memory, copy)), copy.skipped) == (expected, session.skipped)
            memory.add_session(form, session)
        assert story(archived(memory, session)) == expected
        for message in messages:
            memory.add_turns([message], f"turns-{session}")
        assert story(archived(memory, f"turns-{session}")) == expected
        return expected, [reason.split("`")[1] for reason in session.skipped]

    return told


def test_a_run_of_pydantic_ai(model, told):
    from pydantic_ai import Agent, ModelRetry

    agent = Agent("openai-chat:scripted", system_prompt="Be brief.")

    @agent.tool_plain
    def book(day: str):
        if day == "Monday":
            raise ModelRetry("closed on Monday")
        return {"table": 4}

    result = agent.run_sync("Book a table.")
    assert told(result.all_messages(), result.all_messages_json()) == (BOOKING, [])
    assert what_was_said(result.all_messages()) == SAID


def test_pydantic_ais_own_words_and_pictures(told):
    from pydantic_ai import messages as m

    picture = m.BinaryContent(b"\x89PNG\xff", media_type="image/png")
    messages = [
        m.ModelRequest([m.UserPromptPart(["Look.", picture, m.CachePoint()])]),
        m.ModelResponse(
            [m.ThinkingPart("Hm."), m.ToolCallPart("draw", "{}", "1"), m.ToolCallPart("pay", {}, "2")]
        ),
        m.ModelRequest(
            [
                m.ToolReturnPart("draw", ["done", picture], "1"),
                m.ToolReturnPart("pay", "No.", "2", outcome="denied"),
            ]
        ),
    ]
    found, skipped = told(messages, m.ModelMessagesTypeAdapter.dump_json(messages))
    assert found[0] == ("user", "Look.", "") and skipped == ["binary"]
    assert found[3:] == [("tool", '["done",null]', "passed"), ("tool", "No.", "declined")]
    retries = [
        {"part_kind": "retry-prompt", "tool_name": "pay", "tool_call_id": "2", "content": "Too much."},
        {"part_kind": "retry-prompt", "tool_name": None, "content": "Always name the day."},
        {"part_kind": "retry-feedback", "content": "Never guess."},
    ]
    assert told([{"kind": "request", "parts": retries}])[0] == [
        ("tool", "Too much.", "failed"),
        ("assistant", "Always name the day.", ""),
        ("assistant", "Never guess.", ""),
    ]


@pytest.mark.parametrize("use_responses_api", [False, True])
def test_a_run_of_langchain(model, told, use_responses_api):
    need("langchain", "langchain_openai")
    from langchain.agents import create_agent
    from langchain_core.load import dumpd
    from langchain_core.messages import messages_to_dict
    from langchain_core.tools import ToolException, tool
    from langchain_openai import ChatOpenAI

    @tool
    def book(day: str):
        """Book a table."""
        if day == "Monday":
            raise ToolException("closed on Monday")
        return '{"table":4}'

    book.handle_tool_error = True
    chat = ChatOpenAI(model="scripted", base_url=f"{model.url}/v1", use_responses_api=use_responses_api)
    messages = create_agent(chat, [book]).invoke({"messages": [("user", "Book a table.")]})["messages"]
    dumps = messages_to_dict(messages), dumpd(messages), [message.model_dump() for message in messages]
    assert told(messages, *dumps) == (BOOKING, [])


def test_langchains_own_words_names_and_pictures(told):
    need("langchain_core")
    from langchain_core import messages as m

    call = {"id": "1", "name": "draw", "args": {"what": "cat"}}
    block = {"type": "tool_use", "id": "1", "name": "draw", "input": {"what": "cat"}}
    picture = {"type": "image", "base64": "AAAA", "mime_type": "image/png"}
    messages = [
        m.HumanMessage("Here is a summary.", additional_kwargs={"lc_source": "summarization"}),
        m.HumanMessage(["Draw it.", picture], name="Ada"),
        m.AIMessage([{"type": "reasoning", "reasoning": "Hm."}, block], tool_calls=[call]),
        m.ToolMessage([{"type": "text", "text": "drawn"}, picture], tool_call_id="1", artifact=object()),
        m.RemoveMessage(id="x"),
        m.AIMessageChunk("Here."),
        m.ChatMessage("Thanks.", role="user"),
    ]
    assert told(messages) == (
        [
            ("user", "Ada: \nDraw it.", ""),
            ("tool", "what: cat", ""),
            ("tool", "drawn", "passed"),
            ("assistant", "Here.", ""),
            ("user", "Thanks.", ""),
        ],
        ["image"],
    )


def test_a_run_of_the_openai_agents_sdk(model, told):
    need("agents")
    from agents import Agent, RunConfig, Runner, function_tool

    @function_tool
    def book(day: str):
        if day == "Monday":
            raise ValueError("closed on Monday")
        return '{"table":4}'

    agent = Agent(name="Host", model="scripted", tools=[book])
    result = Runner.run_sync(agent, "Book a table.", run_config=RunConfig(tracing_disabled=True))
    items = [{"role": "user", "content": "Book a table."}, *result.new_items]
    found, skipped = told(items, result.to_input_list(), json.dumps(result.to_input_list()))
    assert (found[:2], found[3:], skipped) == (BOOKING[:2], BOOKING[3:], [])
    assert found[2][1].startswith("An error occurred") and found[2][2] == "failed"
    assert "Host" not in json.dumps(plain_messages(items))


def test_the_other_tools_of_openais_responses(told):
    ended = {"stdout": "", "stderr": "no rule", "outcome": {"type": "exit", "exit_code": 2}}
    handoff = "For context, here is the conversation so far:\n<CONVERSATION HISTORY>\n1. user: hi"
    items = [
        {"role": "assistant", "content": handoff},
        {"type": "reasoning", "id": "r", "summary": []},
        {"type": "shell_call", "call_id": "1", "action": {"commands": ["make"]}},
        {"type": "shell_call_output", "call_id": "1", "output": [ended]},
        {
            "type": "mcp_call",
            "id": "2",
            "server_label": "shop",
            "name": "pay",
            "arguments": "{}",
            "error": "down",
        },
        {"type": "function_call", "call_id": "3", "name": "pay", "arguments": '{"sum": 5}'},
        {"type": "function_call_output", "call_id": "3", "output": "Tool execution was not approved."},
        {"type": "image_generation_call", "id": "4", "result": "AAAA", "status": "completed"},
        {"type": "message", "role": "assistant", "content": [{"type": "refusal", "refusal": "No."}]},
    ]
    assert told(items) == (
        [
            ("tool", "make", ""),
            ("tool", "Exit code 2\nno rule", "failed"),
            ("tool", "", ""),
            ("tool", "down", "failed"),
            ("tool", "sum: 5", ""),
            ("tool", "Tool execution was not approved.", "declined"),
            ("assistant", "No.", ""),
        ],
        ["image_generation_call"],
    )


def on_claudes_wire():
    def message(kind, *content, parent=None, **more):
        inner = {"role": kind, "content": list(content), "model": "scripted"}
        return {"type": kind, "message": inner, "parent_tool_use_id": parent, "session_id": "s", **more}

    def text(words):
        return {"type": "text", "text": words}

    ended = {"duration_ms": 1, "duration_api_ms": 1, "is_error": False, "num_turns": 3, "session_id": "s"}
    return [
        {"type": "system", "subtype": "init", "session_id": "s", "uuid": "0"},
        message("user", text("Book a table.")),
        message("assistant", {"type": "thinking", "thinking": "Hm.", "signature": "x"}),
        message("assistant", {"type": "tool_use", "id": "1", "name": "book", "input": MONDAY}),
        message(
            "user",
            {"type": "tool_result", "tool_use_id": "1", "content": "closed on Monday", "is_error": True},
        ),
        message("assistant", {"type": "tool_use", "id": "2", "name": "book", "input": TUESDAY}),
        message("user", {"type": "tool_result", "tool_use_id": "2", "content": [text('{"table":4}')]}),
        {"type": "stream_event", "uuid": "1", "session_id": "s", "event": {}, "parent_tool_use_id": None},
        message("assistant", text("Booked for Tuesday.")),
        message("user", text("Always check the diary."), parent="3"),
        message("user", text("The task is done."), origin={"kind": "task-notification"}),
        {"type": "result", "subtype": "success", "result": "Booked for Tuesday.", "uuid": "2", **ended},
    ]


NO_PERSONS = [("assistant", "Always check the diary.", ""), ("assistant", "The task is done.", "")]


def test_the_claude_agent_sdks_json(told):
    assert told(on_claudes_wire()) == (BOOKING + NO_PERSONS, [])
    prompt = {"role": "user", "content": "Book a table."}
    assert told([prompt, *on_claudes_wire()[2:]]) == (BOOKING + NO_PERSONS, [])


def test_the_claude_agent_sdks_dataclasses_name_no_types(told):
    def message(block, **more):
        return {"content": block if isinstance(block, str) else [block], "parent_tool_use_id": None, **more}

    dumped = [
        {"subtype": "init", "data": {}},
        message("Book a table."),
        message({"thinking": "Hm.", "signature": "x"}, model="m"),
        message({"id": "1", "name": "book", "input": MONDAY}, model="m"),
        message({"tool_use_id": "1", "content": "closed on Monday", "is_error": True}),
        message({"text": "Sorry."}, model="m"),
        {"subtype": "success", "session_id": "s", "uuid": None, "result": "Sorry."},
    ]
    assert told(dumped) == ([*BOOKING[:3], ("assistant", "Sorry.", "")], [])


def test_the_claude_agent_sdks_objects(told):
    pytest.importorskip("claude_agent_sdk", reason="it bundles a program of 300 MB, so `dev` leaves it out")
    from claude_agent_sdk._internal.message_parser import parse_message

    messages = [parse_message(record) for record in on_claudes_wire()]
    assert told(messages, [dataclasses.asdict(message) for message in messages]) == (BOOKING + NO_PERSONS, [])


def test_the_vercel_ai_sdk(told):
    """As versions 6 and 7 of the `ai` package wrote them, in a run against its mock model."""

    def call(id, day):
        return {"type": "tool-call", "toolCallId": id, "toolName": "book", "input": day}

    def result(id, **output):
        return {"type": "tool-result", "toolCallId": id, "toolName": "book", "output": output}

    prompt, reply = ({"type": "text", "text": text} for _, text in SAID)
    thought = {"type": "reasoning", "text": "Hm."}
    model_messages = [
        {"role": "user", "content": [prompt]},
        {"role": "assistant", "content": [thought, call("1", MONDAY)]},
        {"role": "tool", "content": [result("1", type="error-text", value="closed on Monday")]},
        {"role": "assistant", "content": [call("2", TUESDAY)]},
        {"role": "tool", "content": [result("2", type="json", value={"table": 4})]},
        {"role": "assistant", "content": [thought, reply]},
    ]
    failed = {"toolCallId": "1", "state": "output-error", "input": MONDAY, "errorText": "closed on Monday"}
    passed = {"toolCallId": "2", "state": "output-available", "input": TUESDAY, "output": {"table": 4}}
    tools = [{"type": "tool-book", **failed}, {"type": "dynamic-tool", "toolName": "book", **passed}]
    ui_messages = [
        {"id": "u", "role": "user", "parts": [prompt]},
        {"id": "a", "role": "assistant", "parts": [{"type": "step-start"}, thought, *tools, reply]},
        {"id": "b", "role": "assistant", "parts": []},
    ]
    assert told(model_messages, ui_messages) == told(ui_messages) == (BOOKING, [])


def test_a_vercel_message_that_grows(memory):
    picture = {"type": "file", "mediaType": "image/png", "url": "data:image/png;base64,AAAA"}
    parts = [{"type": "text", "text": "Pay."}, picture]
    asked = {"id": "u", "role": "user", "parts": parts, "metadata": {"createdAt": 1_700_000_000_000}}
    part = {"type": "tool-pay", "toolCallId": "1", "input": {"sum": 5}, "approval": {"reason": "Too dear."}}
    for state in ("input-streaming", "approval-requested", "output-denied"):
        reply = {"id": "a", "role": "assistant", "parts": [part | {"state": state}]}
        session = memory.add_session([asked, reply], "s")
    events = archived(memory, "s")
    assert story(events) == [("user", "Pay.", ""), ("tool", "sum: 5", ""), ("tool", "Too dear.", "declined")]
    assert events[0].time == 1_700_000_000 and "`file`" in session.skipped[0]
