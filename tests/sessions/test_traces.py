"""OpenTelemetry's spans: real ones from pydantic-ai, and made-up ones in the other forms."""

import io
import itertools
import json

import pytest

from dreamwell.sessions.archive import read_events
from dreamwell.sessions.importing import import_bytes
from tests.model_server import ModelServer, Reply, in_turn
from tests.sessions.frameworks import BOOKING, aim_at, need, story

_numbers = itertools.count(1)


@pytest.fixture
def upload(database, store):
    """Import a file, and give each of its sessions' stories by id, and the import itself."""

    def upload(*records):
        text = "".join(item if isinstance(item, str) else json.dumps(item) + "\n" for item in records)
        imported = import_bytes(database, store, text.encode(), "spans.jsonl")
        assert import_bytes(database, store, text.encode(), "again.jsonl").new_events == 0
        return {s.id: story(read_events(database, store.id, s.id)) for s in imported.sessions}, imported

    return upload


def wrapped(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": pairs(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": [wrapped(item) for item in value]}}
    return {"stringValue": value}


def pairs(attributes):
    return [{"key": key, "value": wrapped(value)} for key, value in attributes.items()]


def span(attributes, *, trace="aa", parent=None, events=(), **more):
    number = next(_numbers)
    return {
        "traceId": trace,
        "spanId": f"{number:016x}",
        "parentSpanId": parent["spanId"] if parent else "",
        "startTimeUnixNano": f"{1_700_000_000 + number}000000000",
        "endTimeUnixNano": f"{1_700_000_000 + number}500000000",
        "attributes": pairs({f"gen_ai.{key}": value for key, value in attributes.items()}),
        "events": [{"name": name, "attributes": pairs(fields)} for name, fields in events],
        **more,
    }


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def chat(words, conversation=None, **more):
    """A call of a model. Capitals are the user's, and the last word is the answer."""
    messages = [
        {"role": "user" if word[0].isupper() else "assistant", "parts": [{"type": "text", "content": word}]}
        for word in words.split()
    ]
    attributes = {"input.messages": json.dumps(messages[:-1]), "output.messages": messages[-1:]}
    return span(attributes | ({"conversation.id": conversation} if conversation else {}), **more)


def words(stories):
    return {id: " ".join(text for _, text, _ in events) for id, events in stories.items()}


def test_pydantic_ais_spans_from_the_console(upload, monkeypatch):
    need("opentelemetry.sdk.trace")
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
    from pydantic_ai import Agent, ModelRetry
    from pydantic_ai.models.instrumented import InstrumentationSettings

    console, provider = io.StringIO(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=console)))
    monday, tuesday, sunday = (Reply(calls=[("book", {"day": d})]) for d in ("Monday", "Tuesday", "Sunday"))
    with ModelServer(in_turn(monday, tuesday, "Booked for Tuesday.", "Hm.", sunday)) as server:
        aim_at(server, monkeypatch)
        agent = Agent("openai-chat:scripted")
        agent.instrument = InstrumentationSettings(tracer_provider=provider)

        @agent.tool_plain
        def book(day: str):
            if day == "Sunday":
                raise ValueError("the diary is locked")
            if day == "Monday":
                raise ModelRetry("closed on Monday")
            return {"table": 4}

        @agent.output_validator
        def names_a_day(text: str):
            if "day" not in text:
                raise ModelRetry("Always name the day.")
            return text

        first = agent.run_sync("Book a table.", instructions="One.")
        with pytest.raises(ValueError, match="locked"):
            agent.run_sync("And Sunday?", message_history=first.all_messages(), instructions="Two.")
    stories, imported = upload("Starting up...\n", console.getvalue())
    [found] = stories.values()
    assert found[:8] == [*BOOKING, ("user", "And Sunday?", ""), ("assistant", "Hm.", "")]
    assert found[8][0] == "assistant" and "Always name the day." in found[8][1]
    assert found[9:] == [("tool", "day: Sunday", ""), ("tool", "the diary is locked", "failed")]
    assert [skipped.reason for skipped in imported.skipped] == ["line 1: not JSON"]


def test_spans_are_grouped_by_conversation_or_else_by_trace(upload):
    root = span({"conversation.id": "two"}, trace="cc")
    spans = [
        chat("Y ok", "one"),
        chat("M n", trace="cc", parent=root),
        chat("Y ok Y ok", "one", trace="bb"),
        chat("A b", trace="dd"),
        chat("X y", trace="ee"),
        chat("A b C d", trace="ff"),
        root,
    ]
    expected = {"two": "M n", "one": "Y ok Y ok", "dd": "A b C d", "ee": "X y"}
    assert words(upload(*map(otlp, reversed(spans)), otlp(spans[0]))[0]) == expected
    stories, imported = upload(json.dumps(otlp(*spans), indent=2))
    assert words(stories) == expected and imported.new_events == 0


def test_a_conversation_goes_on_in_the_next_file(upload):
    upload(otlp(chat("Y ok", "one"), chat("Y ok Y no", "one"), chat("Y ok Y ok", "one")))
    stories, _ = upload(otlp(chat("Y ok Y ok Y ok", "one")))
    assert words(stories) == {"one": "Y ok Y no ok Y ok"}


def test_a_span_that_wraps_others_adds_nothing_and_a_subagents_prompt_is_no_persons(upload):
    agent = chat("A done", "one")
    model = chat("A b", parent=agent)
    tool = span(
        {"operation.name": "execute_tool", "tool.name": "helper", "tool.call.result": "z"}, parent=agent
    )
    stories, _ = upload(otlp(agent, model, tool, chat("Always z", "its-own", parent=tool)))
    assert words(stories)["one"] == "A b  z"
    assert stories[f"one/agent-{tool['spanId']}"] == [("assistant", "Always", ""), ("assistant", "z", "")]


CALL = {"id": "1", "function": {"name": "book", "arguments": '{"day": "Monday"}'}}
OLDER = {
    "events": [
        ("gen_ai.user.message", {"content": "Book a table."}),
        ("gen_ai.assistant.message", {"tool_calls": json.dumps([CALL])}),
        ("gen_ai.tool.message", {"id": "1", "content": "closed on Monday"}),
        ("gen_ai.choice", {"message": json.dumps({"content": "Sorry."})}),
    ],
    "events of Bedrock's blocks": [
        ("gen_ai.user.message", {"content": '[{"text": "Book a table."}]'}),
        (
            "gen_ai.assistant.message",
            {"content": '[{"toolUse": {"toolUseId": "1", "name": "book", "input": {"day": "Monday"}}}]'},
        ),
        (
            "gen_ai.tool.message",
            {"content": '[{"toolResult": {"toolUseId": "1", "content": [{"text": "closed on Monday"}]}}]'},
        ),
        ("gen_ai.choice", {"message": '[{"text": "Sorry."}]'}),
    ],
    "prompt and completion": [
        (
            "gen_ai.content.prompt",
            {
                "gen_ai.prompt": json.dumps(
                    [
                        {"role": "user", "content": "Book a table."},
                        {"role": "assistant", "tool_calls": [CALL]},
                        {"role": "tool", "tool_call_id": "1", "content": "closed on Monday"},
                    ]
                )
            },
        ),
        ("gen_ai.content.completion", {"gen_ai.completion": "Sorry."}),
    ],
}
NUMBERED = {
    "prompt.10.role": "tool",
    "prompt.10.tool_call_id": "1",
    "prompt.10.content": "closed on Monday",
    "prompt.1.role": "user",
    "prompt.1.content": "Book a table.",
    "prompt.2.role": "assistant",
    "prompt.2.tool_calls.0.id": "1",
    "prompt.2.tool_calls.0.name": "book",
    "prompt.2.tool_calls.0.arguments": '{"day": "Monday"}',
    "completion.0.content": "Sorry.",
}


@pytest.mark.parametrize("form", [*OLDER, "numbered attributes", "log records"])
def test_the_older_forms_with_a_tools_error(upload, form):
    tool = span(
        {"operation.name": "execute_tool", "tool.name": "book", "tool.call.id": "1"}, status={"code": 2}
    )
    model = span(NUMBERED if form == "numbered attributes" else {}, events=OLDER.get(form, ()))
    records = [otlp(tool, model)]
    if form == "log records":
        ids = {"traceId": "aa", "spanId": model["spanId"]}
        logs = [{"eventName": name, "body": wrapped(body), **ids} for name, body in OLDER["events"]]
        records.insert(0, {"resourceLogs": [{"scopeLogs": [{"logRecords": logs}]}]})
    stories, imported = upload(*records)
    assert stories == {"aa": [*BOOKING[:3], ("assistant", "Sorry.", "")]} and imported.skipped == ()


def test_what_cannot_be_read_is_named(upload):
    cut_short = span({"input.messages": '[{"role": "user", "parts": [{"ty'})
    cut_line = json.dumps(otlp(chat("X y")))[:90] + "\n"
    stories, imported = upload(otlp(cut_short), cut_line, otlp(chat("A b")), {"resourceMetrics": []})
    assert words(stories) == {"aa": "A b"}
    assert sorted(skipped.reason[:6] for skipped in imported.skipped) == ["line 1", "line 2", "line 4"]
    [skipped] = upload(otlp(span({"operation.name": "chat"})))[1].skipped
    assert "capture their content" in skipped.reason
