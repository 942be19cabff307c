import click

from dreamwell.app.dreaming import DreamRun
from dreamwell.app.jobs import resume_job
from dreamwell.cli.next_steps import UNFINISHED, print_dream
from dreamwell.cli.options import json_option
from dreamwell.cli.output import progress
from dreamwell.database.connection import open_database
from dreamwell.dream.report import Dream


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
    with progress() as report:
        result = resume_job(database, dream, budget=budget, progress=report)
    if isinstance(result, Dream):
        print_dream(database, DreamRun(result), as_json)
        raise SystemExit(result.status in UNFINISHED)
    # A dream does without these imports.
    from dreamwell.app.wikis import Build
    from dreamwell.cli.evaluations import conclude_evaluation
    from dreamwell.cli.wikis import conclude_build

    if isinstance(result, Build):
        conclude_build(database, result, as_json)
    else:
        conclude_evaluation(result, as_json)
