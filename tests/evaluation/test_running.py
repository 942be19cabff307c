from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from dreamwell.evaluation import sandbox
from dreamwell.evaluation.generated import generate
from dreamwell.evaluation.plan import Arm, EvaluationPlan, memory_arms
from dreamwell.evaluation.questions import ExamQuestion, is_right
from dreamwell.evaluation.running import evaluate
from dreamwell.evaluation.scores import interval
from dreamwell.settings import settings_file
from tests.evaluation.agents import CODES, SCHEMA, answer, empty, fenced, query, shopkeeper, sql_for
from tests.model_server import ModelServer, Reply, in_turn


@pytest.fixture
def plan(pets):
    questions = tuple(ExamQuestion(f"Who is heaviest ({n})?", "Rex", str(pets)) for n in "ABC")
    return EvaluationPlan("function", (Arm("memory", "minimal"),), 3, runs=1, questions=questions)


def test_every_generated_question_can_be_answered_from_its_database(tmp_path):
    questions = generate(tmp_path, 1, 54)
    assert questions == generate(tmp_path, 1, 54)
    assert len({each.text for each in questions}) == 54
    for each in questions:
        file = Path(each.database)
        known = "\n".join(sandbox.result_text(file, sql) for sql in (SCHEMA, CODES))
        assert is_right(sandbox.select(file, sql_for(each.text, known))[1][0][0], each.answer), each


def test_memory_saves_queries_until_the_migration_makes_it_stale(home):
    arms = memory_arms(("minimal",), dreams=False)
    report = evaluate(home, EvaluationPlan("function", arms, 6, runs=2), function=shopkeeper)
    none, memory = report.arms
    assert (report.status, none.right, none.queries) == ("completed", 1, 3)
    assert none.score.mean == pytest.approx(1 - 3 / 15)
    totals = [15 * n * point.mean for n, point in enumerate(memory.running_mean, 1)]
    # After the migration, one answer is lost to the stale note, and the next explores again.
    assert [*totals[:3], totals[5]] == pytest.approx([12, 26, 40, 40 + 0 + 12 + 14])
    assert memory.gain.mean == pytest.approx((66 - 72) / 90)
    tokens = sum(arm.tokens.mean * 6 * 2 for arm in report.arms)
    assert tokens == pytest.approx(report.usage.input_tokens + report.usage.output_tokens)
    assert len(ElementTree.parse(report.plot).findall("{*}polyline")) == 2


def test_only_notes_carry_over_and_only_within_a_run(home, plan):
    prompts = []

    def agent(prompt, schema):
        prompts.append(prompt)
        if "notes" in schema["properties"]:
            return {"notes": [{"path": "../../Dog.txt", "text": f"noted {fenced(prompt, 'question')}"}]}
        return answer("Tom")

    arms = memory_arms(("explicit", "record <failures> only"), dreams=False)
    report = evaluate(home, replace(plan, arms=arms, count=2, runs=2), function=agent)
    moves = [each for each in prompts if not fenced(each, "your answer")]
    assert len(moves) == 3 * 2 * 2
    assert not any("Rex" in each or "Tom" in each for each in moves)
    assert sum("(A)" in each for each in moves if "(B)" in each) == 4
    assert sum("noted" in each for each in moves) == 4
    assert sum("record <failures> only" in each for each in moves) == 4
    assert sum("Before you act" in each for each in moves) == 4
    assert all("wrong. The right answer is: Rex" in each for each in prompts if each not in moves)
    assert {file.name for file in home.rglob("[dD]og*")} == {"dog.md"}
    assert "record <failures> only" in "".join(ElementTree.parse(report.plot).getroot().itertext())


def test_a_sixteenth_query_and_useless_replies_score_nothing(home, plan):
    def agent(prompt, schema):
        return query("SELECT 1") if "(A)" in prompt else "no idea" if "(B)" in prompt else answer("rex")

    report = evaluate(home, replace(plan, arms=(Arm("no memory"),)), function=agent)
    (arm,) = report.arms
    assert (report.status, arm.queries, arm.unanswered, arm.score.margin) == ("completed", 5, 2, None)
    assert arm.score.mean == pytest.approx(1 / 3)


def test_a_dream_changes_what_the_next_question_is_shown(home, plan):
    shown, dreams = [], []

    def agent(prompt, schema):
        if fenced(prompt, "your answer"):
            twice = "- Weights are kept in kilograms.\n" * 2
            return {"notes": [{"path": "a.md", "text": twice}] * ("(A)" in prompt)}
        if "action" not in schema["properties"]:
            dreams.append(prompt)
            return empty(schema)
        if not fenced(prompt, "error"):
            shown.append("".join(fenced(prompt, "note a.md")).count("kilograms"))
            return query("SELECT * FROM dogs")
        return answer("Rex")

    plan = replace(plan, arms=(Arm("memory with dreams", "minimal"),), dream_every=2, dream_model="function")
    report = evaluate(home, plan, function=agent)
    assert (report.status, shown, report.arms[0].changes) == ("completed", [0, 2, 1], 1)
    assert "no such table: dogs" in "".join(dreams)
    assert "(C)" not in "".join(dreams)
    assert 3 * report.arms[0].tokens.mean == pytest.approx(
        report.usage.input_tokens + report.usage.output_tokens
    )


def test_a_spent_budget_stops_it_and_nothing_is_paid_for_twice(home, plan):
    prompts = []

    def agent(prompt, schema):
        prompts.append(prompt)
        return {"notes": []} if "notes" in schema["properties"] else answer("Rex")

    stopped = evaluate(home, plan, budget=0.0022, function=agent)
    assert (stopped.status, stopped.finished) == ("partial", 1)
    assert "budget" in stopped.problems[0]
    done = evaluate(home, plan, budget=1, function=agent)
    assert (done.status, done.arms[0].score.mean, len(prompts)) == ("completed", 1, 6)


def test_a_broken_model_is_no_score_and_can_be_mended(home, plan):
    plan = replace(plan, arms=(Arm("no memory"),), runs=3)
    broken = evaluate(home, plan, function=lambda *_: "<html>")
    assert (broken.status, broken.arms) == ("partial", ())
    assert evaluate(home, plan, function=lambda *_: answer("Rex")).arms[0].right == 1


def test_a_dream_that_the_budget_stopped_goes_on(home, plan):
    def agent(prompt, schema):
        return answer("Rex") if "action" in schema["properties"] else empty(schema)

    plan = replace(plan, arms=(Arm("memory with dreams", "minimal"),), dream_every=1, dream_model="function")
    stopped = evaluate(home, plan, budget=0.0022, function=agent)
    assert (stopped.status, stopped.finished) == ("partial", 1)
    assert "a dream stopped" in stopped.problems[0]
    assert evaluate(home, plan, budget=1, function=agent).status == "completed"


def test_a_dream_that_a_server_stopped_stops_the_evaluation_whatever_the_server_said(home, plan):
    def agent(prompt, schema):
        return answer("Rex") if "action" in schema["properties"] else empty(schema)

    arms = (Arm("memory with dreams", "minimal"),)
    plan = replace(plan, arms=arms, dream_every=1, dream_model="openai:local")
    with ModelServer(in_turn(Reply("we gave up on your key", status=401))) as server:
        home.mkdir(exist_ok=True)
        settings_file(home).write_text(f'[models."openai:local"]\nbase_url = "{server.url}/v1"\n')
        stopped = evaluate(home, plan, function=agent)
    assert (stopped.status, stopped.finished) == ("partial", 1)
    assert "we gave up on your key" in stopped.problems[0]


def test_useless_replies_in_a_dream_do_not_stop_the_evaluation(home, plan):
    def agent(prompt, schema):
        if "action" in schema["properties"]:
            return answer("Rex")
        return {"notes": []} if "notes" in schema["properties"] else "no idea"

    plan = replace(plan, arms=(Arm("memory with dreams", "minimal"),), dream_every=2, dream_model="function")
    report = evaluate(home, plan, function=agent)
    assert (report.status, report.finished, report.problems) == ("completed", 3, ())


def test_ctrl_c_keeps_what_was_done(home, plan):
    def agent(prompt, schema):
        if "(B)" in prompt:
            raise KeyboardInterrupt
        return answer("Rex")

    plan = replace(plan, arms=(Arm("no memory"),))
    report = evaluate(home, plan, function=agent)
    assert (report.status, report.finished) == ("canceled", 1)
    assert evaluate(home, plan, function=lambda *_: answer("Tom")).arms[0].right == pytest.approx(1 / 3)


@pytest.mark.parametrize(("count", "t"), [(2, 12.706), (10, 2.262), (11, 2.228), (30, 2.045), (100, 1.984)])
def test_intervals_follow_students_t(count, t):
    values = [1] + [0] * (count - 1)
    assert interval(values).margin == pytest.approx(t / count, rel=0.005)
