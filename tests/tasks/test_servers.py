"""Both HTTP back ends, through the real client libraries."""

import json
import socket
import time

import pytest

from dreamwell.settings import ModelSettings, Settings
from dreamwell.tasks import run
from dreamwell.tasks.task import Task, Unanswered
from tests.model_server import ModelServer, Reply, in_turn
from tests.tasks.examples import DECODED, GOOD, Findings, asker, served, tasks

CLAUDE, QWEN = "anthropic:claude-sonnet-5-6", "openai:qwen3"
both = pytest.mark.parametrize("model", [CLAUDE, QWEN])
TEXT = json.dumps(GOOD)


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(run, "FIRST_PAUSE_SECONDS", 0.001)


def ask(database, model, script, count=1, **fields):
    with ModelServer(script) as server:
        asking = asker(database, model, settings=served(server, model, **fields))
        return asking.ask(tasks(count)), asking, server.requests


def schema_in(request):
    if request.api == "messages":
        return request.body.get("output_config", {}).get("format", {}).get("schema")
    return request.body.get("response_format", {}).get("json_schema", {}).get("schema")


@both
def test_a_request_has_a_schema_and_nothing_that_models_refuse(database, model):
    reply = Reply(TEXT, input_tokens=1000, cached_tokens=4000, output_tokens=200)
    answers, asking, (request,) = ask(database, model, in_turn(reply), extra={"seed": 7})
    assert answers == [DECODED]
    assert schema_in(request)["required"] == ["summary", "findings"]
    assert not {"temperature", "top_p", "top_k", "tools", "tool_choice"} & request.body.keys()
    assert (request.body["seed"], request.body["max_tokens"]) == (7, 16_000 if model == CLAUDE else 8000)
    assert request.text.index("Read with care.") < request.text.index("Session 0")
    usage = asking.usage
    assert (usage.calls, usage.input_tokens, usage.cache_read_tokens, usage.output_tokens) == (
        1,
        5000,
        4000,
        200,
    )
    assert usage.cost_usd == (pytest.approx(0.002 + 0.0008 + 0.002) if model == CLAUDE else None)


@pytest.mark.parametrize("name", ["claude-haiku-5-5", "claude-opus-5-6", "claude-of-next-year"])
def test_anthropic_caches_the_instructions_and_not_the_prompt(database, name):
    answers, _, (request,) = ask(database, f"anthropic:{name}", in_turn(GOOD))
    assert answers == [DECODED]
    assert request.body["system"][-1]["cache_control"]["type"] == "ephemeral"
    assert "cache_control" not in json.dumps(request.body["messages"])
    assert schema_in(request)


@both
def test_the_environment_gives_address_and_key(database, model, monkeypatch):
    provider = model.partition(":")[0].upper()
    with ModelServer(in_turn(GOOD)) as server:
        monkeypatch.setenv(f"{provider}_BASE_URL", served(server, model).models[model].base_url)
        monkeypatch.setenv(f"{provider}_API_KEY", "invented-key")
        assert asker(database, model).ask(tasks(1)) == [DECODED]
    assert "invented-key" in str(server.requests[0].headers)


@both
def test_a_server_in_the_settings_gets_only_the_key_meant_for_it(database, model, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "usual-key")
    monkeypatch.setenv("OTHER_KEY", "other-key")
    with ModelServer(in_turn(GOOD)) as server:
        asker(database, model, settings=served(server, model)).ask(tasks(1))
        asker(database, model, settings=served(server, model, key_variable="OTHER_KEY")).ask(tasks(2))
    first, second = (str(request.headers) for request in server.requests)
    assert "usual-key" not in first + second
    assert "other-key" in second


def test_ollama_is_found_by_its_own_variable(database, monkeypatch):
    with ModelServer(in_turn(GOOD)) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://"))
        assert asker(database, "ollama:qwen3:8b").ask(tasks(1)) == [DECODED]
    assert server.requests[0].body["model"] == "qwen3:8b"


@both
@pytest.mark.parametrize("status", [400, 422, 500])
def test_a_server_that_refuses_schemas_is_asked_for_plain_json(database, model, status):
    def script(request):
        if schema_in(request) or request.tools:
            return Reply("This response_format type is unavailable", status=status)
        assert '"summary"' in request.text
        return f"<think>Perhaps {{this}}.</think>Here it is:\n```json\n{TEXT}\n```"

    answers, asking, requests = ask(database, model, script, count=3)
    assert answers == [DECODED] * 3
    assert [bool(schema_in(request)) for request in requests] == [True, False, False, False]
    assert asking.usage.calls == 3


@both
def test_rate_limits_are_waited_out_and_cost_nothing(database, model):
    times = []
    script = in_turn(
        Reply(status=429, headers={"retry-after": "1"}), Reply(status=529), Reply(status=503), GOOD
    )
    answers, asking, _ = ask(database, model, lambda request: times.append(time.time()) or script(request))
    assert answers == [DECODED]
    assert (len(times), asking.usage.calls) == (4, 1)
    assert times[1] - times[0] >= 1


@both
@pytest.mark.parametrize(
    ("reply", "words", "sent"),
    [
        (Reply("bad key", status=401), "refused the key", 1),
        (Reply("no model of that name", status=404), "no such model", 1),
        (Reply("pay up", status=402), "out of credit", 1),
        (Reply("Overloaded", status=529), "try again later", run.BUSY_TRIES),
        (Reply("slow down", status=429, headers={"retry-after": "3600"}), "try again later", 1),
    ],
)
def test_a_fault_of_the_whole_back_end_is_one_message(database, model, reply, words, sent):
    answers, asking, requests = ask(database, model, in_turn(reply), count=9)
    (problem,) = asking.problems
    assert words in problem
    assert reply.text in problem
    assert answers == [Unanswered(problem)] * 9
    assert (len(requests), asking.usage.calls) == (sent, 0)


@both
def test_an_unreachable_server_is_one_message_without_its_password(database, model):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{deaf.getsockname()[1]}"
        asking = asker(
            database, model, settings=Settings(models={model: ModelSettings(f"http://me:pw@{place}")})
        )
        asking.ask(tasks(5))
    (problem,) = asking.problems
    assert f"cannot reach {place}" in problem
    assert "pw@" not in problem


def test_a_missing_key_is_one_message(database):
    with ModelServer() as server:
        asking = asker(database, CLAUDE, settings=served(server, CLAUDE, key_variable="ABSENT_KEY"))
        asking.ask(tasks(5))
    assert asking.problems == [f"cannot use {CLAUDE}: set ABSENT_KEY to your key"]
    assert not server.requests


@both
@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(TEXT, stop="cut"), "cut off"),
        (Reply(TEXT, stop="cut", headers={"content-length": "99999"}), "cut off"),
        (Reply(TEXT[:20], stop="length"), "output limit"),
        (Reply(stop="refusal"), "refused"),
        (Reply("I would rather chat."), "no JSON"),
        (Reply('{"summary": 5}'), "$.summary"),
    ],
)
def test_useless_replies_are_paid_for_and_stop_at_a_cap(database, model, reply, words):
    (answer,), asking, requests = ask(database, model, in_turn(reply))
    assert words in answer.reason
    assert words in requests[-1].text
    assert len(requests) == asking.usage.calls == run.BAD_REPLIES_A_TASK
    assert asking.usage.input_tokens >= 100 * len(requests)


@both
def test_a_cut_stream_is_asked_again(database, model):
    assert ask(database, model, in_turn(Reply(TEXT, stop="cut"), GOOD))[0] == [DECODED]


@both
def test_one_rejected_task_does_not_stop_the_rest(database, model):
    def script(request):
        return Reply("prompt is too long", status=400) if "Session 0" in request.text else GOOD

    answers, _, requests = ask(database, model, script, count=3)
    assert "prompt is too long" in answers[0].reason
    assert answers[1:] == [DECODED] * 2
    assert schema_in(requests[-1])


def test_a_task_beyond_the_context_is_not_sent(database):
    (answer,), _, requests = ask(database, QWEN, in_turn(GOOD), context_tokens=500)
    assert "context_tokens" in answer.reason
    assert not requests


def test_a_server_that_reports_no_usage_is_still_counted(database):
    _, asking, _ = ask(database, QWEN, in_turn(Reply(TEXT, input_tokens=0, output_tokens=0)))
    assert asking.usage.input_tokens > 0 < asking.usage.output_tokens


def test_secrets_do_not_leave(database):
    key = "ghp_" + "a1B2c3D4e5F6g7H8i9J0" * 2
    with ModelServer(in_turn(GOOD)) as server:
        settings = Settings(redact=(r"ACME-\d+",), models=served(server, QWEN).models)
        task = Task("analyst", f"Use {key[:40]}", "Badge ACME-4471 \ud800\0 stays", Findings)
        assert asker(database, QWEN, settings=settings).ask([task]) == [DECODED]
    text = server.requests[0].text
    assert key[:40] not in text
    assert "ACME-4471" not in text
    assert "stays" in text
