import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from dreamwell.errors import BadInput, NotFound
from dreamwell.tasks.agent import answer_task, cancel_tasks, next_task, open_tasks
from tests.tasks.examples import DECODED, GOOD, asker, tasks

TEXT = json.dumps(GOOD)


def test_a_job_waits_is_answered_and_resumes(database):
    for _ in range(2):
        asking = asker(database, "agent")
        assert all(answer.waiting for answer in asking.ask(tasks(2)))
    assert (open_tasks(database), asking.usage.calls, asking.problems) == (2, 0, [])
    while handed := next_task(database):
        assert handed[0].prompt.startswith("Read with care.\n\nSession")
        assert handed[0].schema["required"] == ["summary"]
        assert answer_task(database, handed[0].id, TEXT) == "job"
    assert asker(database, "agent").ask(tasks(2)) == [DECODED] * 2
    usage = asking.usage
    assert (usage.calls, usage.cost_usd) == (2, None)
    assert usage.input_tokens > usage.output_tokens > 0


def test_agents_at_once_get_different_tasks_and_none_is_told_that_all_is_done(database):
    asker(database, "agent").ask(tasks(8))
    with ThreadPoolExecutor(4) as pool:
        ids = [
            task.id
            for handed in pool.map(lambda _: next_task(database, count=2), range(4))
            for task in handed
        ]
    assert len(set(ids)) == 8
    again = [next_task(database, count=3) for _ in range(8)]
    assert sorted(task.id for (task,) in again) == sorted(ids)


def test_a_wrong_answer_is_explained_and_the_task_stays_open(database):
    asker(database, "agent").ask(tasks(1))
    (task,) = next_task(database)
    with pytest.raises(BadInput, match=r"findings\[0\].line: 0 is less than the minimum"):
        answer_task(database, task.id, '{"summary": "", "findings": [{"kind": "fact", "line": 0}]}')
    assert next_task(database) == [task]


def test_the_first_answer_stands_and_serves_every_job_of_the_store(database):
    for job, store in (("one", "project"), ("two", "project"), ("three", "other")):
        asker(database, "agent", job, store).ask(tasks(1))
    (task,) = next_task(database, "one")
    answer_task(database, task.id, TEXT)
    answer_task(database, task.id, '{"summary": "late"}')
    assert [open_tasks(database, job) for job in ("one", "two", "three")] == [0, 0, 1]
    assert asker(database, "agent", "two").ask(tasks(1)) == [DECODED]


def test_canceling_withdraws_one_jobs_tasks(database):
    asker(database, "agent").ask(tasks(2))
    asker(database, "agent", "other").ask(tasks(1, salt="other"))
    (task,) = next_task(database, "job")
    assert cancel_tasks(database, "job") == 2
    assert [each.job for each in next_task(database, count=5)] == ["other"]
    with pytest.raises(NotFound, match="canceled"):
        answer_task(database, task.id, TEXT)


def test_resuming_with_another_model_withdraws_the_agents_tasks(database):
    asker(database, "agent").ask(tasks(2))
    assert asker(database, lambda *_: GOOD).ask(tasks(2)) == [DECODED] * 2
    assert next_task(database) == []
