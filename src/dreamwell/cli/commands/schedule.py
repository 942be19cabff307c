from pathlib import Path

import click
import msgspec

from dreamwell.agents.schedule import (
    AcceptPolicy,
    RunResult,
    ScheduledJob,
    load_plan,
    run_nightly,
    schedule,
    unschedule,
)
from dreamwell.agents.timers import TIMERS
from dreamwell.cli.next_steps import UNFINISHED
from dreamwell.cli.options import FOLDER, json_option
from dreamwell.cli.output import moment, near, print_json, say
from dreamwell.database.connection import open_database
from dreamwell.home import home_folder
from dreamwell.project import identify
from dreamwell.sessions.projects import project_store
from dreamwell.settings import load_settings


@click.command("schedule")
@click.option("--at", metavar="HH:MM", help="Local time, for all projects. The default is 03:00.")
@click.option("--model", metavar="M", help="As for `dream`. The default is the one in the settings, or none.")
@click.option(
    "--budget", type=click.FloatRange(0, 1e9), metavar="USD", help="The most that a night may cost."
)
@click.option(
    "--accept",
    type=click.Choice(["none", "safe"]),
    help="`safe` accepts confirmed traps, confirmations and mended links. By default you review everything.",
)
@click.option("--timer", type=click.Choice(list(TIMERS)), help="The default is the system's usual one.")
@click.option("--status", is_flag=True, help="Show what is scheduled, and how the last night went.")
@click.option("--run", is_flag=True, help="Do now what the timer does.")
@click.option("--off", is_flag=True, help="Stop this project's nightly dream.")
@click.option("--all", "every", is_flag=True, help="With --off: every project's.")
@click.option("--home", type=FOLDER, hidden=True)
@json_option
def command(
    at: str | None,
    model: str | None,
    budget: float | None,
    accept: AcceptPolicy | None,
    timer: str | None,
    status: bool,
    run: bool,
    off: bool,
    every: bool,
    home: Path | None,
    as_json: bool,
) -> None:
    """Dream over this project every night, by the system's own timer."""
    is_setting = any(each is not None for each in (at, model, budget, accept, timer))
    if is_setting + status + run + off > 1 or (every and not off):
        raise click.UsageError("--status, --run and --off each stand alone, and --all goes with --off")
    home, project = home or Path(home_folder()), identify(str(Path.cwd()))
    results = run_nightly(home) if run else {}
    if off:
        gone = unschedule(home, None if every else project.root)
        if not as_json:
            for root in gone:
                say(f"Stopped the nightly dream of {root}.")
    elif not (run or status):
        job = ScheduledJob(project_store(open_database(home), project).id, model, budget, accept or "none")
        schedule(home, project.root, job, at, timer)
    _show(home, as_json)
    raise SystemExit(any(result.status in UNFINISHED for result in results.values()))


def _show(home: Path, as_json: bool) -> None:
    plan, settings = load_plan(home), load_settings(home)
    if as_json:
        print_json({key: value for key, value in msgspec.to_builtins(plan).items() if key != "environment"})
        return
    say(f"Every night at {plan.at}, by {plan.timer}:" if plan.jobs else "No dream is scheduled.")
    for root, job in plan.jobs.items():
        model = job.model or settings.model or "rules"
        budget = settings.budget_usd if job.budget is None else job.budget
        means = "rules alone" if model == "rules" else f"{model}, up to ${budget:.2f}"
        policy = "safe changes are accepted" if job.accept == "safe" else "you review every change"
        say(f"  {root}: {means}; {policy}")
        if result := plan.results.get(root):
            say(f"    {_told(result)}", fg="red" if result.status in UNFINISHED else None)
    if any(job.accept == "none" for job in plan.jobs.values()) and not plan.results:
        say(f"The briefing says when changes are waiting. The plan is in {near(home / 'schedule.json')}.")


def _told(result: RunResult) -> str:
    if not result.dream:
        return f"{moment(result.time)} {result.status}{': ' * bool(result.error)}{result.error}"
    counts = f"{result.accepted} accepted, {result.waiting} to review"
    return f"{moment(result.time)} dream {result.dream} {result.status}: {counts}"
