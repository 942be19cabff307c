from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dreamwell.cli.models import bad_model_as_usage_error
from dreamwell.cli.options import json_option
from dreamwell.cli.output import progress
from dreamwell.home import home_folder

if TYPE_CHECKING:
    from dreamwell.app.evaluating import EvaluationRequest

_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
_COUNT = click.IntRange(1, 10_000)


@click.command("eval")
@click.option("--model", metavar="M", help="The agent's model, as for `dream`.")
@click.option("--database", type=_FILE, help="Your SQLite file, which is only read.")
@click.option("--wiki", type=_FOLDER, help="Measure this wiki against search, and not memory.")
@click.option("--documents", type=_FOLDER, help="The wiki's documents, if it does not know them.")
@click.option(
    "--questions",
    type=_FILE,
    help="For --database: JSON or CSV with `question` and `answer`. For --wiki: as for `wiki tune`.",
)
@click.option(
    "--guidance",
    "guidances",
    multiple=True,
    metavar="TEXT",
    help="minimal (the default), explicit, or your own words. Repeatable.",
)
@click.option("--runs", type=_COUNT, default=3, metavar="N", help="Of each arm. The default is 3.")
@click.option("--limit", type=_COUNT, metavar="N", help="Questions. By default all of yours, or 30 of ours.")
@click.option("--seed", type=click.IntRange(0, 10**9), default=0, metavar="N", help="Another starts afresh.")
@click.option(
    "--dream-every",
    type=click.IntRange(0, 10_000),
    default=5,
    metavar="N",
    help="Questions between dreams. The default is 5, and 0 leaves that arm out.",
)
@click.option("--dream-model", metavar="M", help="By default the agent's; rules for none.")
@click.option("--budget", type=click.FloatRange(0, 1e9), metavar="USD", help="The most that it all may cost.")
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="Write the SVG plot here.")
@json_option
def command(as_json: bool, **asked: Any) -> None:
    """Measure what memory, dreams or a wiki are worth to a model.

    Each question gets a fresh context, and only the notes carry over. With no files, it uses a generated
    database. The same command goes on where it stopped.
    """
    # `dreamwell --help` imports every command, and does without these.
    from dreamwell.app.evaluating import EvaluationRequest, run_evaluation
    from dreamwell.cli.evaluations import conclude_evaluation

    request = EvaluationRequest(**asked)
    _check_usage(request)
    with bad_model_as_usage_error(), progress() as report:
        result = run_evaluation(Path(home_folder()), request, report)
    conclude_evaluation(result, as_json)


def _check_usage(request: "EvaluationRequest") -> None:
    subjects = [path for path in (request.database, request.wiki) if path]
    if len(subjects) > 1 or bool(subjects) != bool(request.questions):
        raise click.UsageError("--questions goes with one of --database and --wiki")
    has_memory_options = request.guidances or request.dream_model
    if (request.wiki and has_memory_options) or (request.documents and not request.wiki):
        raise click.UsageError("--guidance and --dream-model are for memory, and --documents is for --wiki")
    if not all(guidance.strip() for guidance in request.guidances):
        raise click.UsageError("--guidance is empty")
    if request.plot and not request.plot.absolute().parent.is_dir():
        raise click.UsageError(f"there is no folder {request.plot.parent} for the plot")
