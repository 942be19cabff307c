import sys

import click

from dreamwell.app.jobs import answer_task, next_tasks
from dreamwell.cli.options import json_option
from dreamwell.cli.output import print_json, say
from dreamwell.database.connection import open_database
from dreamwell.encoding import decode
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
    tasks = [
        {"id": task.id, "prompt": task.prompt, "schema": task.schema}
        for task in next_tasks(open_database(), most or 1)
    ]
    if most:
        print_json(tasks)
    else:
        print_json(tasks[0] if tasks else None)


@command.command("answer")
@click.argument("id")
@json_option
def answer(id: str, as_json: bool) -> None:
    """Read a task's answer, as JSON, from standard input."""
    saved = answer_task(open_database(), id, decode(sys.stdin.buffer.read()).text)
    if as_json:
        print_json({"id": id, "dream": saved.job, "open": saved.still_open})
    elif saved.still_open:
        say(f"Saved. {count(saved.still_open, 'task')} still open.")
    else:
        say(f"Saved. Now run `dreamwell resume {saved.job}`.")
