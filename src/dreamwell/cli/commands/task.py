import sys
from pathlib import Path

import click

from dreamwell.app.jobs import LEASE_SECONDS, OpenTask, answer_task, next_tasks, waiting_jobs
from dreamwell.cli.options import json_option
from dreamwell.cli.output import print_json, say
from dreamwell.database.connection import open_database
from dreamwell.dream.journal import PREFIX, short_id
from dreamwell.encoding import decode
from dreamwell.sessions.events import RECALL_MARKER
from dreamwell.tasks.schemas import to_json
from dreamwell.text import count

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.group("task")
def command() -> None:
    """Let an agent be the model: take a task, answer it, resume."""


@command.command("next")
@click.option(
    "--count", "most", type=click.IntRange(min=1), metavar="N", help="Print a list of up to N tasks."
)
@click.option("--text", "as_text", is_flag=True, help="Print plain text, and no task that is taken.")
@click.option("--to", "file", type=_FILE, help="Write that plain text to this file.")
@click.option("--again", is_flag=True, help="If all are taken, hand one out again, as the JSON form does.")
@json_option
def next_(most: int | None, as_text: bool, file: Path | None, again: bool, as_json: bool) -> None:
    """Print an open task as {id, prompt, schema}, or null if there is none."""
    if not (as_text or file):
        _print_as_json(most)
        return
    if as_json:
        raise click.UsageError("--json goes with neither --text nor --to")
    if file:
        # A file that cannot be written must not cost a task its lease.
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(mode=0o600)
        file.write_bytes(b"")
    database = open_database()
    handout = next_tasks(database, most or 1, again=again)
    text = "\n\n".join(_task_text(task) for task in handout.tasks)
    if handout.tasks and file:
        # The marker keeps a later dream from taking the file for evidence.
        file.write_text(f"{RECALL_MARKER}\n{text}\n", encoding="utf-8")
        for task in handout.tasks:
            say(f"Task {task.id} is in {file}. Read all of it.")
    elif handout.tasks:
        say(text)
    elif handout.taken:
        say(f"The rest are taken: {count(len(handout.taken), 'task')}.")
        say(f"Each is free again after {LEASE_SECONDS // 60} minutes. --again hands out the oldest now.")
    else:
        say("No task is open.")
        for job in waiting_jobs(database):
            say(f"Every answer is in. Now run `{_resume_command(job)}`.")


def _resume_command(job: str) -> str:
    """Return the command that goes on with a job. Only a dream's id has a short form."""
    return f"dreamwell resume {short_id(job) if job.startswith(PREFIX) else job}"


def _print_as_json(most: int | None) -> None:
    handout = next_tasks(open_database(), most or 1, again=True)
    tasks: list[dict[str, object]] = [
        {"id": task.id, "prompt": task.prompt, "schema": task.schema} for task in handout.tasks
    ]
    if handout.taken and tasks:
        tasks[0]["taken"] = len(handout.taken)
    if most:
        print_json(tasks)
    else:
        print_json(tasks[0] if tasks else None)


def _task_text(task: OpenTask) -> str:
    return (
        f"Task {task.id}. Answer it from its own text alone.\n\n{task.prompt}\n\n"
        f"The answer is JSON that fits this schema:\n{to_json(task.schema)}\n\n"
        f"Give it to `dreamwell task answer {task.id}`, on standard input or with `--from FILE`."
    )


@command.command("answer")
@click.argument("id")
@click.option("--from", "file", type=_FILE, help="Read it from this file.")
@json_option
def answer(id: str, file: Path | None, as_json: bool) -> None:
    """Read a task's answer, as JSON, from standard input."""
    given = file.read_bytes() if file else sys.stdin.buffer.read()
    saved = answer_task(open_database(), id, decode(given).text)
    if as_json:
        print_json({"id": id, "dream": saved.job, "open": saved.still_open})
    elif saved.still_open:
        say(f"Saved. {count(saved.still_open, 'task')} still open.")
    else:
        say(f"Saved. Now run `{_resume_command(saved.job)}`.")
