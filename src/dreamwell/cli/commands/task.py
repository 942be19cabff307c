import sys
from contextlib import suppress

import click

from dreamwell.cli.options import json_option
from dreamwell.cli.output import print_json, say
from dreamwell.database.connection import Database, open_database
from dreamwell.encoding import decode
from dreamwell.errors import NotFound
from dreamwell.evaluation.homes import waiting_homes
from dreamwell.tasks.agent import answer_task, next_task, open_tasks
from dreamwell.text import count


@click.group("task")
def command() -> None:
    """Let an agent be the model: take a task, answer it, resume."""


@command.command("next")
@click.option(
    "--count", "most", type=click.IntRange(min=1), metavar="N", help="Print a list of up to N tasks."
)
@json_option
def next_(most: int | None, as_json: bool) -> None:
    """Print an open task as {id, prompt, schema}, or null if there is none."""
    own = open_database()
    database = next((each for each in (own, *waiting_homes(own.home)) if open_tasks(each)), own)
    tasks = [
        {"id": each.id, "prompt": each.prompt, "schema": each.schema}
        for each in next_task(database, count=most or 1)
    ]
    print_json(tasks if most else next(iter(tasks), None))


@command.command("answer")
@click.argument("id")
@json_option
def answer(id: str, as_json: bool) -> None:
    """Read a task's answer, as JSON, from standard input."""
    job, left = _answer(open_database(), id, decode(sys.stdin.buffer.read()).text)
    if as_json:
        print_json({"id": id, "dream": job, "open": left})
    else:
        say(
            f"Saved. {count(left, 'task')} still open."
            if left
            else f"Saved. Now run `dreamwell resume {job}`."
        )


def _answer(own: Database, id: str, text: str) -> tuple[str, int]:
    """What to resume, and how many of its tasks are open. An evaluation's dreams are resumed with it."""
    for database in waiting_homes(own.home):
        with suppress(NotFound):
            answer_task(database, id, text)
            return database.home.name, open_tasks(database)
    job = answer_task(own, id, text)
    return job, open_tasks(own, job)
