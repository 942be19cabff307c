import click

from dreamwell.cli.next_steps import UNFINISHED, conclude
from dreamwell.cli.options import json_option
from dreamwell.cli.output import progress
from dreamwell.database.connection import open_database
from dreamwell.dream.journal import load_dream
from dreamwell.dream.report import Runner
from dreamwell.dream.run import resume
from dreamwell.evaluation import homes
from dreamwell.wiki.coverage import is_build


@click.command("resume")
@click.argument("dream")
@click.option(
    "--budget",
    type=click.FloatRange(min=0),
    metavar="USD",
    help="A new limit, which counts what is spent already.",
)
@json_option
def command(dream: str, budget: float | None, as_json: bool) -> None:
    """Go on with a dream or evaluation that is waiting, partial or stopped. No answer is paid for twice."""
    database = open_database()
    if dream.startswith(homes.PREFIX):
        from dreamwell.cli.commands.eval import conclude_evaluation
        from dreamwell.evaluation import running

        with progress() as report:
            evaluated = running.resume(database.home, dream, budget, report)
        conclude_evaluation(evaluated, as_json)
    found = load_dream(database, dream)
    if found.status != "completed" and is_build(database, found.id):
        from dreamwell.cli.wikis import conclude_build
        from dreamwell.wiki import build

        with progress() as report:
            built = build.resume(database, found, Runner(report), budget)
        conclude_build(database, built, as_json)
    with progress() as report:
        result = resume(database, dream, Runner(report), budget)
    conclude(database, result, as_json)
    raise SystemExit(result.status in UNFINISHED)
