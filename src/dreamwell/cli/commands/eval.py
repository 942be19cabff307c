from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from dreamwell.cli.options import json_option
from dreamwell.cli.output import near, print_json, progress, say
from dreamwell.errors import DreamwellError
from dreamwell.home import home_folder
from dreamwell.settings import Settings, load_settings
from dreamwell.text import count

if TYPE_CHECKING:
    from dreamwell.evaluation.plan import EvaluationPlan
    from dreamwell.evaluation.report import Report
    from dreamwell.evaluation.scores import Interval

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
def command(
    model: str | None,
    database: Path | None,
    wiki: Path | None,
    documents: Path | None,
    questions: Path | None,
    guidances: tuple[str, ...],
    runs: int,
    limit: int | None,
    seed: int,
    dream_every: int,
    dream_model: str | None,
    budget: float | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Measure what memory, dreams or a wiki are worth to a model.

    Each question gets a fresh context, and only the notes carry over. With no files, it uses a generated
    database. The same command goes on where it stopped.
    """
    if bool(database) + bool(wiki) != bool(questions):
        raise click.UsageError("--questions goes with one of --database and --wiki")
    if (wiki and (guidances or dream_model)) or (documents and not wiki):
        raise click.UsageError("--guidance and --dream-model are for memory, and --documents is for --wiki")
    if not all(map(str.strip, guidances)):
        raise click.UsageError("--guidance is empty")
    if plot and not plot.absolute().parent.is_dir():
        raise click.UsageError(f"there is no folder {plot.parent} for the plot")
    from dreamwell.evaluation.generated import COUNT
    from dreamwell.evaluation.plan import EvaluationPlan, memory_arms
    from dreamwell.evaluation.running import evaluate

    home = Path(home_folder())
    settings = load_settings(home)
    model = _checked(model or settings.model, settings)
    dreamer = None if dream_model == "rules" else _checked(dream_model or model, settings)
    arms = memory_arms(guidances or ("minimal",), dream_every > 0)
    plan = EvaluationPlan(model, arms, limit or COUNT, runs, seed, dream_every, dreamer)
    if questions and database:
        plan = _over_database(plan, database, questions, limit)
    elif questions and wiki:
        plan = _over_wiki(plan, wiki, documents, questions, limit)
    with progress() as report:
        result = evaluate(home, plan, budget=budget, plot=plot, progress=report)
    conclude_evaluation(result, as_json)


def _checked(model: str | None, settings: Settings) -> str:
    from dreamwell.tasks.backends import check_model, model_name

    if not model or model == "rules":
        raise click.UsageError("an evaluation takes a model; give one with --model")
    try:
        model_name(model, settings)
    except DreamwellError as error:
        raise click.UsageError(str(error)) from error
    check_model(model, settings)
    return model


def _over_database(plan: "EvaluationPlan", database: Path, file: Path, limit: int | None) -> "EvaluationPlan":
    from dreamwell.evaluation.questions import read_questions
    from dreamwell.evaluation.sandbox import check_database

    check_database(database)
    questions, status = tuple(read_questions(file, database)[:limit]), database.stat()
    return replace(plan, count=len(questions), questions=questions, version=f"{status.st_mtime_ns}")


def _over_wiki(
    plan: "EvaluationPlan", wiki: Path, documents: Path | None, file: Path, limit: int | None
) -> "EvaluationPlan":
    from dreamwell.evaluation.plan import WIKI_ARMS
    from dreamwell.evaluation.wiki_task import documents_of, read_pages
    from dreamwell.wiki.markdown import digest
    from dreamwell.wiki.tuning import read_questions

    pages, questions = read_pages(wiki), tuple(read_questions(file)[:limit])
    folder = (documents or documents_of(wiki, pages)).resolve()
    plan = replace(plan, arms=WIKI_ARMS, count=len(questions), wiki_questions=questions)
    return replace(plan, wiki=str(wiki), documents=str(folder), version=digest(list(pages.items())))


def conclude_evaluation(report: "Report", as_json: bool) -> NoReturn:
    if as_json:
        print_json(asdict(report))
    elif report.status == "waiting":
        say(f"{report.finished} of {count(report.questions, 'question')} done. Waiting for an agent:")
        say("  dreamwell task next                       print a task")
        say("  dreamwell task answer ID < answer.json    give its answer")
        say(f"  {f'dreamwell resume {report.id}':42}go on, once `next` prints null")
        say("Give each task to a fresh context with no tools. One that remembers another spoils the scores.")
    else:
        _print_report(report)
    raise SystemExit(report.status in ("partial", "canceled"))


def _print_report(report: "Report") -> None:
    from dreamwell.cli.report import usage_text

    done = f"{report.finished} of " * (report.finished < report.questions)
    say(
        f"{report.model}, {done}{count(report.questions, 'question')}, {count(report.runs, 'run')}", bold=True
    )
    if report.arms:
        _print_arms(report)
    for problem in report.problems:
        say(problem[:1].upper() + problem[1:], fg="yellow")
    if report.model == "agent":
        say("These scores hold only if each task had a fresh context, which Dreamwell cannot check.")
    say(f"Spent: {usage_text(report.usage)}.")
    if report.plot:
        say(f"Plot: {near(report.plot)}")
    say(f"Every move{'' if report.task == 'wiki' else ' and note'}: {near(report.folder)}")
    if report.status != "completed":
        say(f"`dreamwell resume {report.id}` goes on, paying for nothing twice; --budget raises the limit.")


def _print_arms(report: "Report") -> None:
    from dreamwell.evaluation.plot import sparkline

    is_wiki, width = report.task == "wiki", max(len(arm.arm) for arm in report.arms) + 2
    head = f"{'facts' if is_wiki else 'score':12}{'gain':13}" + ("  moves" if is_wiki else "right  queries")
    say(f"\n{'':{width}}{head}   tokens", dim=True)
    for arm in report.arms:
        right = "" if is_wiki else f"{arm.right:5.0%}  "
        figures = f"{_figure(arm.score):12}{_figure(arm.gain, '+'):13}{right}{arm.queries:7.1f}"
        say(f"{arm.arm:{width}}{figures}{arm.tokens.mean:9,.0f}")
    say("\nRunning mean, from 0 to 1", dim=True)
    for arm in report.arms:
        say(f"{arm.arm:{width}}{sparkline(arm)}")
    say("\n± is a 95% interval over runs." if report.runs > 1 else "\nOne run gives no interval.", dim=True)
    say(f"Gain is over {report.arms[0].arm}. Counts are for one question.", dim=True)
    if report.migration:
        say(f"The database is migrated after question {report.migration}.", dim=True)
    if not is_wiki:
        say("Tokens include notes and dreams. Scores are not comparable with CL-Bench's.", dim=True)
    if unanswered := sum(arm.unanswered for arm in report.arms):
        say(f"{count(unanswered, 'question')} got no usable answer, and scored 0.", fg="yellow")


def _figure(value: "Interval | None", sign: str = "") -> str:
    if value is None:
        return ""
    return f"{value.mean:{sign}.2f}" + ("" if value.margin is None else f" ±{value.margin:.2f}")
