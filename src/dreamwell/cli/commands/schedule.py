from pathlib import Path

import click
import msgspec

from dreamwell.agents.schedule import (
    NightlyPolicy,
    RunResult,
    ScheduledJob,
    load_plan,
    run_nightly,
    schedule,
    unschedule,
)
from dreamwell.agents.timers import TIMERS
from dreamwell.app.models import wanted_model
from dreamwell.cli.next_steps import UNFINISHED
from dreamwell.cli.options import FOLDER, json_option
from dreamwell.cli.output import moment, near, print_json, say
from dreamwell.database.connection import open_database
from dreamwell.home import home_folder
from dreamwell.project import identify
from dreamwell.sessions.projects import project_store
from dreamwell.settings import Settings, load_settings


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
    accept: NightlyPolicy | None,
    timer: str | None,
    status: bool,
    run: bool,
    off: bool,
    every: bool,
    home: Path | None,
    as_json: bool,
) -> None:
    """Dream over this project every night, by the system's own timer."""
    is_setting = any(value is not None for value in (at, model, budget, accept, timer))
    if [is_setting, status, run, off].count(True) > 1 or (every and not off):
        raise click.UsageError("--status, --run and --off each stand alone, and --all goes with --off")
    home = home or Path(home_folder())
    project = identify(str(Path.cwd()))
    results = run_nightly(home) if run else {}
    if off:
        gone = unschedule(home, None if every else project.root)
        if not as_json:
            for root in gone:
                say(f"Stopped the nightly dream of {root}.")
    elif not (run or status):
        store = project_store(open_database(home), project)
        job = ScheduledJob(store=store.id, model=model, budget=budget, accept=accept or "none")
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
        say(f"  {root}: {_describe_job(job, settings)}")
        if result := plan.results.get(root):
            say(f"    {_describe_result(result)}", fg="red" if result.status in UNFINISHED else None)
    if any(job.accept == "none" for job in plan.jobs.values()) and not plan.results:
        say(f"The briefing says when changes are waiting. The plan is in {near(home / 'schedule.json')}.")


def _describe_job(job: ScheduledJob, settings: Settings) -> str:
    model = wanted_model(settings, job.model)
    budget = settings.budget_usd if job.budget is None else job.budget
    means = f"{model}, up to ${budget:.2f}" if model else "rules alone"
    policy = "safe changes are accepted" if job.accept == "safe" else "you review every change"
    return f"{means}; {policy}"


def _describe_result(result: RunResult) -> str:
    when = moment(result.time)
    if result.dream:
        counts = f"{result.accepted} accepted, {result.waiting} to review"
        return f"{when} dream {result.dream} {result.status}: {counts}"
    if result.error:
        return f"{when} {result.status}: {result.error}"
    return f"{when} {result.status}"
