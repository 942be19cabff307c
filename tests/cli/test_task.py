import json
import os
import re

import pytest
from sqlalchemy import update

from dreamwell.database.schema.tasks import queue
from dreamwell.dream.journal import short_id
from dreamwell.sessions.events import RECALL_MARKER
from dreamwell.tasks.agent import LEASE_SECONDS
from tests.commands import run
from tests.dream.test_model import NOTHING
from tests.hook.loop import dreamwell
from tests.tasks.examples import GOOD, asker, tasks
from tests.transcripts import Chat


def take(*flags):
    """The ids of the tasks that the plain form hands out."""
    return re.findall(r"(?m)^Task (\w+)", run("task", "next", "--text", *flags))


def test_a_task_comes_as_plain_text(database):
    assert run("task", "next", "--text") == "No task is open.\n"
    asker(database, "agent").ask(tasks(1))
    text = run("task", "next", "--text")
    task = json.loads(run("task", "next"))
    assert task["prompt"] in text and f"`dreamwell task answer {task['id']}`" in text
    assert json.loads(re.search(r"fits this schema:\n(.+)", text)[1]) == task["schema"]


def test_a_taken_task_is_not_handed_out_again_until_its_lease_ends(database):
    asker(database, "agent").ask(tasks(3))
    ids = take() + take("--count", 5)
    assert len(set(ids)) == 3 and take() == []
    assert "The rest are taken: 3 tasks." in run("task", "next", "--text")
    assert take("--again") == ids[:1]
    with database.write() as connection:
        connection.execute(update(queue).values(handed_out=queue.c.handed_out - LEASE_SECONDS - 1))
    assert sorted(take("--count", 5)) == sorted(ids)


def test_the_json_form_hands_out_a_taken_task_and_says_so(database):
    assert json.loads(run("task", "next")) is None
    asker(database, "agent").ask(tasks(1))
    task = json.loads(run("task", "next"))
    assert set(task) == {"id", "prompt", "schema"}
    assert json.loads(run("task", "next", "--count", 2)) == [task | {"taken": 1}]


def test_tasks_and_answers_go_through_files(database, tmp_path):
    asker(database, "agent").ask(tasks(1))
    file, answer = tmp_path / "new" / "task.txt", tmp_path / "answer.json"
    answer.write_text(json.dumps(GOOD), encoding="utf-16")
    run("task", "next", "--to", answer / "task.txt", code=1)
    task = re.match(r"Task (\w+) is in", run("task", "next", "--to", file))[1]
    assert file.read_text(encoding="utf-8").startswith(f"{RECALL_MARKER}\nTask {task}.")
    assert "gone.json" in run("task", "answer", task, "--from", tmp_path / "gone.json", code=1)
    assert "dreamwell resume job" in run("task", "answer", task, "--from", answer)
    assert "No task" in run("task", "next", "--to", file) and not file.read_bytes()


@pytest.mark.skipif(os.name == "nt" or os.geteuid() == 0, reason="needs permissions that bind this user")
def test_a_home_that_cannot_be_written_is_named_with_the_way_out(tmp_path):
    locked = tmp_path / "locked"
    locked.mkdir(mode=0o500)
    done = dreamwell("task", "next", cwd=tmp_path, env={"DREAMWELL_HOME": str(locked)})
    assert done.returncode == 1 and "sandbox" in done.stderr and "`memory_dream`" in done.stderr


def test_with_every_answer_in_the_command_that_goes_on_is_named(project, tmp_path):
    dream = project.add(Chat("s").user("We ship by bicycle.").shell("make")).dream("--model", "agent")
    answer = tmp_path / "answer.json"
    answer.write_text(json.dumps(NOTHING))
    for task in take("--count", 9):
        saved = run("task", "answer", task, "--from", answer)
    short = short_id(dream["id"])
    assert f"`dreamwell resume {short}`" in saved
    assert f"`dreamwell resume {short}`" in run("task", "next", "--text")
    run("resume", short)
    assert "dreamwell resume" not in run("task", "next", "--text")
