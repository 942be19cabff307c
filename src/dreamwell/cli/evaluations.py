"""What is printed when an evaluation stops."""

from dataclasses import asdict
from typing import NoReturn

from dreamwell.cli.next_steps import UNFINISHED
from dreamwell.cli.output import near, print_json, say
from dreamwell.cli.report import usage_text
from dreamwell.evaluation.plot import sparkline
from dreamwell.evaluation.report import Report
from dreamwell.evaluation.scores import Interval
from dreamwell.tasks.backends import AGENT
from dreamwell.text import count


def conclude_evaluation(report: Report, as_json: bool) -> NoReturn:
    """Print the report and exit, with 1 if the evaluation is unfinished."""
    if as_json:
        print_json(asdict(report))
    elif report.status == "waiting":
        _print_waiting(report)
    else:
        _print_report(report)
    raise SystemExit(report.status in UNFINISHED)


def _print_waiting(report: Report) -> None:
    resume = f"dreamwell resume {report.id}"
    say(f"{report.finished} of {count(report.questions, 'question')} done. Waiting for an agent:")
    say("  dreamwell task next --text                print a task")
    say("  dreamwell task answer ID < answer.json    give its answer")
    say(f"  {resume:42}go on, once `next` prints null")
    say("Give each task to a fresh context with no tools. One that remembers another spoils the scores.")


def _print_report(report: Report) -> None:
    questions = count(report.questions, "question")
    if report.finished < report.questions:
        questions = f"{report.finished} of {questions}"
    say(f"{report.model}, {questions}, {count(report.runs, 'run')}", bold=True)
    if report.arms:
        _print_arms(report)
        _print_legend(report)
    for problem in report.problems:
        say(problem[:1].upper() + problem[1:], fg="yellow")
    if report.model == AGENT:
        say("These scores hold only if each task had a fresh context, which Dreamwell cannot check.")
    say(f"Spent: {usage_text(report.usage)}.")
    if report.plot:
        say(f"Plot: {near(report.plot)}")
    kept = "Every move" if report.task == "wiki" else "Every move and note"
    say(f"{kept}: {near(report.folder)}")
    if report.status != "completed":
        say(f"`dreamwell resume {report.id}` goes on, paying for nothing twice; --budget raises the limit.")


def _print_arms(report: Report) -> None:
    is_wiki = report.task == "wiki"
    width = max(len(arm.arm) for arm in report.arms) + 2
    if is_wiki:
        say(f"\n{'':{width}}{'facts':12}{'gain':13}  moves   tokens", dim=True)
    else:
        say(f"\n{'':{width}}{'score':12}{'gain':13}right  queries   tokens", dim=True)
    for arm in report.arms:
        right = "" if is_wiki else f"{arm.right:5.0%}  "
        figures = f"{_figure(arm.score):12}{_figure(arm.gain, sign='+'):13}{right}{arm.queries:7.1f}"
        say(f"{arm.arm:{width}}{figures}{arm.tokens.mean:9,.0f}")
    say("\nRunning mean, from 0 to 1", dim=True)
    for arm in report.arms:
        say(f"{arm.arm:{width}}{sparkline(arm)}")


def _print_legend(report: Report) -> None:
    say("\n± is a 95% interval over runs." if report.runs > 1 else "\nOne run gives no interval.", dim=True)
    say(f"Gain is over {report.arms[0].arm}. Counts are for one question.", dim=True)
    if report.migration:
        say(f"The database is migrated after question {report.migration}.", dim=True)
    if report.task != "wiki":
        say("Tokens include notes and dreams. Scores are not comparable with CL-Bench's.", dim=True)
    if unanswered := sum(arm.unanswered for arm in report.arms):
        say(f"{count(unanswered, 'question')} got no usable answer, and scored 0.", fg="yellow")


def _figure(value: Interval | None, sign: str = "") -> str:
    if value is None:
        return ""
    if value.margin is None:
        return f"{value.mean:{sign}.2f}"
    return f"{value.mean:{sign}.2f} ±{value.margin:.2f}"
