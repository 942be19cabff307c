"""What real providers and gateways do that a plain server does not, through the real client libraries."""

import json
import warnings
from dataclasses import replace

import pytest

from dreamwell.dream.model.forecast import forecast
from dreamwell.errors import BadInput
from dreamwell.settings import ModelSettings, Settings, load_settings
from dreamwell.tasks import run
from dreamwell.tasks.backends import backend, check_model
from dreamwell.tasks.prices import price
from tests.commands import data
from tests.dream.test_model import Script
from tests.model_server import ModelServer, Reply, in_turn
from tests.tasks.examples import DECODED, GOOD, anthropic_profile, asker, served, tasks
from tests.tasks.test_servers import CLAUDE, QWEN, TEXT, ask, both, schema_in
from tests.transcripts import Chat


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(run, "FIRST_PAUSE_SECONDS", 0.001)


def limits(requests):
    return [request.body.get("max_tokens") or request.body["max_completion_tokens"] for request in requests]


@both
def test_errors_inside_a_stream_are_waited_out_and_stay_in_the_spend(database, model):
    broken = [Reply(TEXT, stream_error=status) for status in (529, 500, 429, 529)]
    answers, asking, requests = ask(database, model, in_turn(*broken, GOOD))
    assert answers == [DECODED]
    assert "earlier reply" not in requests[-1].text
    assert asking.usage.calls == 5
    assert asking.usage.input_tokens >= 500


@both
@pytest.mark.parametrize(
    ("reply", "sent"), [(Reply(TEXT, stream_error=529), run.BUSY_TRIES), (Reply(TEXT, stop="cut"), 3)]
)
def test_a_resumed_job_asks_again_once_the_server_is_well(database, model, reply, sent):
    (answer,), _, requests = ask(database, model, in_turn(reply))
    assert (answer != DECODED, len(requests)) == (True, sent)
    assert ask(database, model, in_turn(GOOD))[0] == [DECODED]


@both
def test_the_limit_doubles_after_a_cut_off_and_stays_for_the_job(database, model):
    def thinker(request):
        limit = request.body["max_tokens"]
        return GOOD if limit > 20_000 else Reply(stop="length", output_tokens=limit)

    answers, _, requests = ask(database, model, thinker, count=2)
    assert answers == [DECODED] * 2
    assert limits(requests) == [8000, 16_000, 32_000, 32_000][model == CLAUDE :]


def test_the_users_own_limit_is_kept_paid_for_once_and_named(database):
    (answer,), _, requests = ask(database, CLAUDE, in_turn(Reply(stop="length")), max_output_tokens=3000)
    assert limits(requests) == [3000]
    assert "`max_output_tokens`" in answer.reason and "`effort`" in answer.reason


def test_a_larger_limit_that_the_server_refuses_is_taken_back(database):
    refusal = Reply("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", status=400)
    answers, _, requests = ask(database, QWEN, in_turn(Reply(stop="length"), refusal, GOOD))
    assert (answers, limits(requests)) == ([DECODED], [8000, 16_000, 8000])
    assert schema_in(requests[-1])


@both
def test_effort_and_extra_leave_the_rest_of_the_request_alone(database, model):
    nested = "output_config" if model == CLAUDE else "stream_options"
    extra = {nested: {"more": 1}, "response_format": {"json_schema": {"description": "Findings"}}}
    if model == CLAUDE:
        del extra["response_format"]
    with ModelServer(in_turn(GOOD)) as server:
        asker(database, model, settings=served(server, model)).ask(tasks(1))
        settings = served(server, model, effort="low", extra=extra)
        asker(database, model, "second", "other", settings=settings).ask(tasks(1))
    wanted, sent = (request.body for request in server.requests)
    wanted[nested]["more"] = 1
    if model == CLAUDE:
        wanted["output_config"]["effort"] = "low"
    else:
        wanted["reasoning_effort"] = "low"
        wanted["response_format"]["json_schema"]["description"] = "Findings"
    assert sent == wanted


def test_a_format_of_another_type_replaces_ours(database):
    extra = {"response_format": {"type": "json_object"}}
    _, _, (request,) = ask(database, QWEN, in_turn(GOOD), extra=extra)
    assert request.body["response_format"] == {"type": "json_object"}


def test_a_forecast_allows_for_thinking():
    def written(model, effort=None):
        settings = Settings(models={model: ModelSettings(effort=effort)})
        return forecast([20_000], model, settings).output_tokens

    assert written("anthropic:claude-haiku-4-5") < written(CLAUDE, "low") < written(CLAUDE)
    assert written(QWEN) < written(QWEN, "high")


@pytest.mark.parametrize("model", ["anthropic:claude-fable-5-2", "openai:gpt-6.2-sol", "openai:gpt-5.4-mini"])
def test_a_budget_is_in_dollars_for_a_listed_model(database, model):
    import genai_prices

    def spendthrift(request):
        return Reply(TEXT, output_tokens=limits([request])[0], input_tokens=100)

    with ModelServer(spendthrift) as server:
        asking = asker(database, model, budget=0.15, settings=served(server, model))
        assert DECODED in asking.ask(tasks(9))
    used = asking.usage
    tokens = genai_prices.Usage(input_tokens=used.input_tokens, output_tokens=used.output_tokens)
    listed = genai_prices.calc_price(tokens, model.partition(":")[2]).total_price
    assert used.cost_usd == pytest.approx(float(listed))
    assert used.cost_usd <= 0.15
    assert "$0.15" in asking.problems[0]


@pytest.mark.parametrize(
    ("model", "url", "known"),
    [
        ("codex-cli:gpt-6-luna", None, True),
        ("claude-cli:opus", None, True),
        ("openai:deepseek-chat", "http://gateway.invalid/v1", True),
        ("openai:anthropic/claude-haiku-4.5", "https://openrouter.ai/api/v1", True),
        ("ollama:deepseek-r1", None, False),
        ("openai:text-embedding-3-small", None, False),
    ],
)
def test_a_price_is_found_by_address_or_name(model, url, known):
    settings = Settings(models={model: ModelSettings(base_url=url)})
    assert (price(backend(model, settings), 1000) is not None) == known


@pytest.mark.parametrize(
    ("model", "read", "cut"),
    [("ollama:small", 500, True), ("ollama:small", 4096, True), (QWEN, 2048, True), (QWEN, 4000, False)],
)
def test_a_prompt_that_was_silently_cut_is_a_fault_that_names_the_cure(database, model, read, cut):
    long = [replace(task, prompt=task.prompt + " word" * 4000 + " " * 20_000) for task in tasks(3)]
    with ModelServer(in_turn(Reply(TEXT, input_tokens=read))) as server:
        asking = asker(database, model, settings=served(server, model))
        assert (DECODED not in asking.ask(long)) == cut
        if cut:
            (problem,) = asking.problems
            assert "OLLAMA_CONTEXT_LENGTH" in problem and f"read {read:,} of" in problem
            assert (asking.usage.calls, asking.usage.input_tokens) == (1, read)
            server.script = in_turn(Reply(TEXT, input_tokens=4200))
            assert asker(database, model, settings=served(server, model)).ask(long) == [DECODED] * 3
            assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("model", "refused"),
    [("openai:my-deployment", "max_tokens"), ("openai:gpt-old", "max_completion_tokens")],
)
def test_the_limit_goes_by_the_name_that_the_server_takes(database, model, refused):
    def script(request):
        return Reply(f"Unsupported parameter: '{refused}'", status=400) if refused in request.body else GOOD

    answers, _, requests = ask(database, model, script, count=3)
    assert (answers, limits(requests)) == ([DECODED] * 3, [8000] * 4)
    assert all(map(schema_in, requests))


@pytest.mark.parametrize("room", [3000, 0])
def test_a_limit_beyond_the_servers_context_is_lowered(database, room):
    def script(request):
        refusal = Reply("This model's maximum context length is 4096 tokens.", status=400)
        return refusal if request.body["max_tokens"] > room else GOOD

    (answer,), _, requests = ask(database, QWEN, script)
    assert answer == DECODED if room else "`context_tokens`" in answer.reason
    assert all(map(schema_in, requests))


def test_a_bad_key_behind_a_400_is_one_request(database):
    _, asking, requests = ask(database, QWEN, in_turn(Reply("Please pass a valid API key", status=400)), 9)
    assert ("refused the key" in asking.problems[0], len(requests)) == (True, 1)


def test_the_same_rejection_of_two_tasks_stops_a_model_that_has_answered_nothing(database):
    with ModelServer(in_turn(Reply("not in your region", status=400))) as server:
        settings = Settings(parallel_tasks=1, models=served(server, QWEN).models)
        asking = asker(database, QWEN, settings=settings)
        asking.ask(tasks(9))
        assert (len(asking.problems), len(server.requests)) == (1, 4)
        server.script = lambda request: GOOD if request.text[-1] in "08" else Reply("no", status=400)
        assert asker(database, QWEN, settings=settings).ask(tasks(9)).count(DECODED) == 2


def test_a_schema_that_the_server_failed_to_enforce_is_named(database):
    (answer,), _, _ = ask(database, CLAUDE, in_turn(Reply("{", stop="schema_enforcement_failed")))
    assert answer.reason == "gave up after 3 tries: the server could not hold the reply to the schema"


@both
def test_a_gateway_gets_its_headers_and_cannot_echo_them(database, model, monkeypatch):
    monkeypatch.setenv("TEAM_TOKEN", "invented-team")
    monkeypatch.setenv("OWN_KEY", "invented-key")
    script = in_turn(Reply("who is invented-team?", status=401))
    _, asking, (request,) = ask(
        database, model, script, key_variable="OWN_KEY", headers={"X-Team": "$TEAM_TOKEN"}
    )
    assert request.headers["x-team"] == "invented-team"
    assert request.headers.get("x-api-key") == ("invented-key" if model == CLAUDE else None)
    assert "who is [key]?" in asking.problems[0]


@pytest.mark.parametrize(
    "line", ['headers = { a = "$ABSENT" }', 'headers = { "a b" = "c" }', 'effort = "some"']
)
def test_a_senseless_header_or_effort_is_refused(tmp_path, line):
    (tmp_path / "settings.toml").write_text(f'[models."ollama:a"]\n{line}')
    with pytest.raises(BadInput, match=r"header|effort"):
        check_model("ollama:a", load_settings(tmp_path))


@pytest.mark.parametrize("way", ["token", "profile"])
def test_anthropic_signs_in_without_a_key(database, home, monkeypatch, way):
    if way == "token":
        monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "invented-token")
    else:
        anthropic_profile(home, monkeypatch, "invented-token")
    check_model(CLAUDE, Settings())
    with ModelServer(in_turn(GOOD)) as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        assert asker(database, CLAUDE).ask(tasks(1)) == [DECODED]
        asker(database, CLAUDE, settings=served(server, CLAUDE)).ask(tasks(2))
    usual, from_settings = server.requests
    assert usual.headers["authorization"] == "Bearer invented-token"
    assert "invented-token" not in json.dumps(from_settings.headers)


@pytest.mark.parametrize("lost", ["configs", "credentials"])
def test_a_broken_profile_is_one_message(database, home, monkeypatch, lost):
    (anthropic_profile(home, monkeypatch, "invented") / lost / "work.json").unlink()
    with ModelServer() as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        asking = asker(database, CLAUDE)
        asking.ask(tasks(3))
    (problem,) = asking.problems
    assert "cannot sign in" in problem


def test_a_retired_model_is_one_plain_line(database, caplog):
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", UserWarning)
        ask(database, "anthropic:claude-3-haiku-20240307", in_turn(GOOD), count=3)
    assert not [warning for warning in raised if issubclass(warning.category, UserWarning)]
    (line,) = caplog.messages
    assert line.startswith("claude-3-haiku-20240307 is retired")


def test_resume_finishes_a_dream_whose_replies_were_all_useless(project, monkeypatch):
    project.add(Chat("s").user("We pack orders in paper. We ship by bicycle."))
    with ModelServer(in_turn(Reply("{", stop="cut"))) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        stopped = data("dream", "--sessions", project.sessions, "--model", QWEN, code=1)
        assert stopped["status"] == "partial"
        server.script = lambda request: Script()(request.text, {})
        assert data("resume", stopped["id"])["status"] == "completed"
