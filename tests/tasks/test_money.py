"""Budgets, saved answers, and what an interruption costs."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest
from sqlalchemy import delete, select

from dreamwell.database.schema import tasks as tables
from dreamwell.database.schema.stores import stores
from dreamwell.errors import BadInput
from dreamwell.settings import Settings
from dreamwell.tasks import run
from dreamwell.tasks.call import Request
from dreamwell.tasks.ledger import erase_answers, job_usage
from dreamwell.tasks.prices import estimate, estimate_tokens
from dreamwell.tasks.task import Task, Unanswered
from tests.model_server import ModelServer, Reply, in_turn
from tests.tasks.examples import DECODED, GOOD, Findings, asker, served, store_id, tasks

MODEL = "openai:priced"
ROOT = Path(__file__).parents[2]


def priced(server, **fields):
    """An answer of the usual 1,000 tokens costs ten cents."""
    return served(server, MODEL, input_price=0, output_price=100, **fields)


def spendthrift(request):
    time.sleep(0.05)
    return Reply(json.dumps(GOOD), output_tokens=request.body["max_tokens"])


def test_answers_come_in_order_and_side_by_side_after_the_first(database):
    together, seen, shown = threading.Barrier(4, timeout=30), [], []

    def model(prompt, schema):
        if prompt.endswith("0"):
            time.sleep(0.2)
            assert not seen
        else:
            seen.append(prompt)
            together.wait()
        return {"summary": prompt[-1]}

    asking = asker(database, model, progress=lambda *step: shown.append(step))
    assert [answer.summary for answer in asking.ask(tasks(5) + tasks(1))] == list("012340")
    assert asking.usage.calls == 5
    assert shown == [("analyst", done, 5) for done in range(6)]


def test_an_answer_is_paid_for_once_in_a_store(database):
    with ModelServer(in_turn(GOOD)) as server:

        def calls(job, store="project", **fields):
            asking = asker(database, MODEL, job, store, settings=priced(server))
            assert asking.ask(tasks(2, **fields)) == [DECODED] * 2
            return asking.usage.calls

        assert [calls("a"), calls("a"), calls("b")] == [2, 2, 0]
        assert [calls("c", salt="again"), calls("d", store="other")] == [2, 2]
    assert len(server.requests) == 6


def test_strong_tasks_go_to_the_organiser_and_functions_share_no_answers(database):
    asking = asker(
        database, lambda *_: {"summary": "cheap"}, organiser_model=lambda *_: {"summary": "strong"}
    )
    assert [each.summary for each in asking.ask(tasks(1) + tasks(1, strong=True))] == ["cheap", "strong"]
    assert asker(database, lambda *_: {"summary": "other"}, "next").ask(tasks(1))[0].summary == "other"


def test_calls_in_flight_cannot_overspend_and_a_resume_keeps_the_budget(database):
    with ModelServer(spendthrift) as server:
        settings = priced(server, max_output_tokens=2000)
        asking = asker(database, MODEL, budget=0.75, settings=settings)
        assert asking.ask(tasks(8)).count(DECODED) == 4
        assert 0.74 < asking.usage.cost_usd <= 0.75 + 1e-9
        assert asking.problems == ["what is left of the budget of $0.75 does not cover the next call"]
        assert asker(database, MODEL, settings=settings).ask(tasks(8)).count(DECODED) == 4
        assert len(server.requests) == 4
        assert asker(database, MODEL, budget=2, settings=settings).ask(tasks(8)) == [DECODED] * 8
        assert len(server.requests) == 8


def test_a_tight_budget_waits_for_calls_in_flight_and_finishes(database):
    with ModelServer(in_turn(GOOD)) as server:
        assert asker(database, MODEL, budget=0.5, settings=priced(server)).ask(tasks(6)) == [DECODED] * 6


def test_a_reply_that_the_budget_cut_short_is_not_the_models_fault(database):
    with ModelServer(in_turn(Reply("{", stop="length", output_tokens=2000), GOOD)) as server:
        (answer,) = asker(database, MODEL, budget=0.2, settings=priced(server)).ask(tasks(1))
        assert "budget" in answer.reason
        assert asker(database, MODEL, budget=2, settings=priced(server)).ask(tasks(1)) == [DECODED]
    assert "earlier reply" not in server.requests[1].text


def test_without_a_price_the_budget_is_in_tokens(database):
    settings = Settings(budget_tokens=5000)
    long = [replace(task, prompt=task.prompt + " word" * 700) for task in tasks(9)]
    asking = asker(database, lambda *_: GOOD, settings=settings)
    assert asking.ask(long).count(DECODED) == 3
    assert "5,000 tokens" in asking.problems[0]
    assert asking.usage.cost_usd is None
    assert asker(database, lambda *_: GOOD, budget=8, settings=settings).ask(long) == [DECODED] * 9


@pytest.mark.parametrize("model", ["agent", lambda *_: GOOD])
def test_a_budget_of_nothing_buys_nothing(database, model):
    asking = asker(database, model, budget=0)
    assert "budget" in asking.ask(tasks(1))[0].reason
    assert asking.usage.calls == 0


@pytest.mark.parametrize("budget", [-1, float("nan"), float("inf")])
def test_a_budget_must_be_an_amount(database, budget):
    with pytest.raises(BadInput, match="budget"):
        asker(database, "agent", budget=budget)


def test_a_model_that_only_talks_nonsense_is_soon_dropped_until_the_next_run(database):
    def model(prompt, schema):
        return "nonsense"

    asking = asker(database, model)
    assert all(isinstance(answer, Unanswered) for answer in asking.ask(tasks(50)))
    calls = asking.usage.calls
    assert run.BAD_REPLIES_A_JOB <= calls < run.BAD_REPLIES_A_JOB + Settings().parallel_tasks
    assert len(asking.problems) <= 2
    asking.ask(tasks(50))
    assert job_usage(database, "job").calls == calls

    def model(prompt, schema):
        return GOOD

    assert asker(database, model).ask(tasks(50)) == [DECODED] * 50


def test_a_function_that_raises_is_reported(database):
    assert "ZeroDivisionError" in asker(database, lambda *_: 1 / 0).ask(tasks(1))[0].reason


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_an_interrupted_job_repeats_only_the_calls_in_flight(database, name):
    stuck, resumed = threading.Semaphore(0), threading.Event()

    def script(request):
        if request.number >= 5 and not resumed.is_set():
            stuck.release()
            resumed.wait(120)
        return GOOD

    program = (
        "from dreamwell.database.connection import open_database\n"
        "from tests.tasks.examples import asker, tasks\n"
        "asker(open_database(), 'openai:any').ask(tasks(12))"
    )
    with ModelServer(script) as server:
        environment = os.environ | {"OPENAI_BASE_URL": f"{server.url}/v1"}
        process = subprocess.Popen([sys.executable, "-c", program], cwd=ROOT, env=environment)
        try:
            assert all(stuck.acquire(timeout=90) for _ in range(4))
            process.send_signal(getattr(signal, name))
            assert process.wait(30) != 0
        finally:
            process.kill()
            resumed.set()
        asking = asker(database, "openai:any", settings=served(server, "openai:any"))
        assert asking.usage.calls == 9
        assert asking.ask(tasks(12)) == [DECODED] * 12
    assert len(server.requests) == asking.usage.calls == 12 + 4


def test_cancel_drops_the_call_in_flight(database):
    over = threading.Event()
    with ModelServer(lambda request: asking.cancel() or (over.wait(60) and GOOD)) as server:
        asking = asker(database, MODEL, settings=priced(server))
        assert asking.ask(tasks(3)) == [Unanswered("canceled", cause="canceled")] * 3
        over.set()
    assert len(server.requests) == 1


def test_a_request_crosses_to_a_worker_as_json_and_running_it_twice_is_free(database):
    with ModelServer(in_turn(GOOD)) as server:

        def worker(request):
            copy = msgspec.json.decode(msgspec.json.encode(request), type=Request)
            run.run_request(database, copy, priced(server))
            return run.run_request(database, copy, priced(server))

        assert asker(database, MODEL, run=worker).ask(tasks(3)) == [DECODED] * 3
    assert job_usage(database, "job").calls == len(server.requests) == 3


def test_erasing_leaves_no_words_and_keeps_the_spend(database):
    def model(prompt, schema):
        return {"summary": "Marigold"} if "earlier" in prompt else {"Marigold": 1}

    asker(database, model).ask(tasks(1))
    asker(database, "agent", "waiting").ask([Task("analyst", "", "Marigold", Findings)])
    file = database.home / "dreamwell.db"
    assert b"Marigold" in file.read_bytes()
    assert erase_answers(database, store_id(database)) == 2
    assert b"Marigold" not in file.read_bytes()
    assert job_usage(database, "job").calls == 2


def test_an_answer_on_its_way_during_an_erasure_is_not_saved(database):
    def model(prompt, schema):
        erase_answers(database, store_id(database))
        return {"summary": "Marigold"}

    asker(database, model).ask(tasks(1))
    assert b"Marigold" not in (database.home / "dreamwell.db").read_bytes()


def test_everything_goes_with_its_store(database):
    asker(database, lambda *_: GOOD, organiser_model="agent").ask(tasks(1) + tasks(1, strong=True))
    everything = [select(table) for table in (tables.jobs, tables.calls, tables.queue, tables.answers)]
    with database.write() as connection:
        assert all(connection.execute(query).all() for query in everything)
        connection.execute(delete(stores))
        assert not any(connection.execute(query).all() for query in everything)


def test_estimates_follow_prices_tiers_and_the_organiser():
    def cost(model, tokens, organiser=None, strong=False):
        task = Task("analyst", "", "x" * int(tokens * 3.5), Findings, strong)
        return estimate([task], model, Settings(), organiser).cost_usd

    haiku = "anthropic:claude-haiku-5-5"
    assert cost(haiku, 90_000) == pytest.approx(0.0095, rel=0.01)
    assert cost(haiku, 110_000) == pytest.approx(0.0575, rel=0.01)
    assert cost(haiku, 90_000, "claude-cli:sonnet", strong=True) == pytest.approx(0.19, rel=0.01)
    assert cost("openai:unheard-of", 10) is None
    assert estimate([], haiku, Settings()).cost_usd == 0


def test_chinese_is_a_token_a_character():
    assert estimate_tokens("客户的地址已经更新") == 9
    assert estimate_tokens("The address changed.") == 6


def test_an_estimate_and_the_agent_need_no_model_library():
    program = (
        "import sys; from dreamwell.database.connection import open_database\n"
        "from tests.tasks.examples import Settings, asker, tasks\n"
        "from dreamwell.tasks.prices import estimate\n"
        "estimate(tasks(1), 'agent', Settings())\n"
        "asker(open_database(), 'agent').ask(tasks(1))\n"
        "assert not {'pydantic', 'anthropic', 'openai', 'jsonschema'} & sys.modules.keys()\n"
        "estimate(tasks(1), 'anthropic:claude-haiku-5-5', Settings())\n"
        "assert not {'pydantic_ai', 'anthropic', 'openai', 'jsonschema'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)
