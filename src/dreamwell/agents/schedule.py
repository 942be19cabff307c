"""The nightly dream: which projects have one, and what is done when the timer fires.

One timer serves a home. It runs with next to no environment, and no key is ever copied for it: what a
model needs, the user puts in `nightly.env`.
"""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import msgspec
from filelock import FileLock, Timeout

from dreamwell.agents.parts import is_usual, program
from dreamwell.agents.timers import Nightly, set_timer, usual_timer
from dreamwell.app.models import choose_model
from dreamwell.app.unattended import dream_nightly, record_failure
from dreamwell.atomic import replace_file
from dreamwell.database.blobs import content_hash
from dreamwell.database.connection import Database, open_database
from dreamwell.dream.journal import short_id
from dreamwell.dream.report import DreamStatus
from dreamwell.dream.sources import NothingToRead
from dreamwell.encoding import decode
from dreamwell.errors import BadInput, DreamwellError, NotFound
from dreamwell.settings import load_settings

NightlyPolicy = Literal["none", "safe"]
NightStatus = Literal[DreamStatus, "nothing to read"]

_KEPT = ("PATH", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_PROJECT_DIR_NAME", "CODEX_HOME")
_SERVICES = ("ANTHROPIC_", "OPENAI_", "OLLAMA_", "DREAMWELL_DATABASE_URL")


class ScheduledJob(msgspec.Struct, frozen=True):
    store: str
    model: str | None = None
    """None for the one in the settings, if there is one."""
    budget: float | None = None
    accept: NightlyPolicy = "none"


class RunResult(msgspec.Struct, frozen=True):
    time: float
    status: NightStatus
    dream: str = ""
    accepted: int = 0
    waiting: int = 0
    error: str = ""


class Schedule(msgspec.Struct):
    timer: str = ""
    at: str = "03:00"
    environment: dict[str, str] = {}
    jobs: dict[str, ScheduledJob] = {}
    """By the project's folder."""
    results: dict[str, RunResult] = {}
    """The last of each."""


def load_plan(home: Path) -> Schedule:
    path = home / "schedule.json"
    try:
        return msgspec.json.decode(path.read_bytes(), type=Schedule) if path.exists() else Schedule()
    except msgspec.DecodeError as error:
        raise BadInput(f"cannot read {path}: {error}. Delete it and schedule again") from error


def schedule(
    home: Path, root: str, job: ScheduledJob, at: str | None = None, timer: str | None = None
) -> Schedule:
    """Give the project in `root` a nightly dream, and set the timer.

    Raises `BadInput` if the dream would lack its key or its database at night.
    """
    with _editing(home) as plan:
        hour, minute = _time_of_day(at or plan.at)
        plan.environment = {name: os.environ[name] for name in _KEPT if name in os.environ}
        _check_job(home, plan, job)
        timer = timer or plan.timer or usual_timer()
        command = [*program("dreamwell"), "schedule", "--run", "--home", str(home)]
        set_timer(timer, _timer_name(home), Nightly(command, hour, minute))
        if plan.timer not in ("", timer):
            set_timer(plan.timer, _timer_name(home), None)
        plan.timer = timer
        plan.at = f"{hour:02}:{minute:02}"
        # The project may have been scheduled before it moved here.
        plan.jobs = {path: other for path, other in plan.jobs.items() if other.store != job.store}
        plan.jobs[root] = job
    return plan


def unschedule(home: Path, root: str | None) -> list[str]:
    """Stop that project's nightly dream, or with None every one, and return the folders that had one.

    The timer goes with the last.
    """
    with _editing(home) as plan:
        gone = [path for path in plan.jobs if root in (None, path)]
        for path in gone:
            del plan.jobs[path]
            plan.results.pop(path, None)
        if plan.timer and not plan.jobs:
            set_timer(plan.timer, _timer_name(home), None)
            plan.timer = ""
    return gone


def run_nightly(home: Path) -> dict[str, RunResult]:
    """Run every scheduled dream, and return the results by folder.

    One project's failure does not stop the others, and its next briefing tells of it.
    """
    plan = load_plan(home)
    if not plan.jobs:
        raise NotFound("no dream is scheduled; `dreamwell schedule` in a project sets one up")
    try:
        with FileLock(home / "nightly.lock", timeout=0, mode=0o600), _at_night(home, plan):
            database = open_database(home)
            results = {root: _run_job(database, root, job) for root, job in plan.jobs.items()}
    except Timeout as error:
        raise DreamwellError("the nightly dream is running already") from error
    with _editing(home) as plan:
        plan.results = {root: results[root] for root in plan.jobs if root in results}
    return results


def _run_job(database: Database, root: str, job: ScheduledJob) -> RunResult:
    try:
        dream = dream_nightly(database, root, model=job.model, budget=job.budget, policy=job.accept)
    except NothingToRead:
        return RunResult(time=time.time(), status="nothing to read")
    except Exception as error:  # noqa: BLE001 - nobody is watching, so even a bug must leave a trace
        reason = str(error) if isinstance(error, DreamwellError) else f"{type(error).__name__}: {error}"
        record_failure(database, job.store, reason)
        return RunResult(time=time.time(), status="failed", error=reason)
    decisions = [change.decision for change in dream.changes]
    return RunResult(
        time=time.time(),
        status=dream.status,
        dream=short_id(dream.id),
        accepted=decisions.count("accepted"),
        waiting=decisions.count("open"),
    )


def _time_of_day(text: str) -> tuple[int, int]:
    """Return the hour and the minute of a time such as 03:00."""
    found = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", text)
    if not found:
        raise BadInput(f"{text} is not a time of day, such as 03:00")
    return int(found[1]), int(found[2])


def _check_job(home: Path, plan: Schedule, job: ScheduledJob) -> None:
    """Raise `BadInput` if the job needs a variable that only this shell has."""
    settings = load_settings(home)
    url = os.environ.get("DREAMWELL_DATABASE_URL")
    keys = {model.key_variable for model in settings.models.values()}
    shell_only = [name for name in os.environ if name.startswith(_SERVICES) or name in keys]
    advice = f"A timer does not see your shell's variables: put NAME=VALUE lines in {home / 'nightly.env'}"
    with _at_night(home, plan, without=shell_only):
        if url and url != os.environ.get("DREAMWELL_DATABASE_URL"):
            raise BadInput(f"the nightly dream would lack DREAMWELL_DATABASE_URL. {advice}")
        try:
            choose_model(settings, job.model)
        except DreamwellError as error:
            raise BadInput(f"{str(error).rstrip('.')}. {advice}") from error


@contextmanager
def _at_night(home: Path, plan: Schedule, *, without: Sequence[str] = ()) -> Iterator[None]:
    """Give this process the nightly dream's variables for a while, since back ends read them from there."""
    before = dict(os.environ)
    given = _read_variables(home / "nightly.env")
    try:
        for name in without:
            del os.environ[name]
        os.environ.update(plan.environment | given)
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _read_variables(file: Path) -> dict[str, str]:
    """Return the NAME=VALUE lines of a file, if it exists. Other lines are passed over."""
    if not file.exists():
        return {}
    variables = {}
    for line in decode(file.read_bytes()).text.splitlines():
        name, _, value = line.strip().removeprefix("export ").partition("=")
        if name.strip().isidentifier():
            variables[name.strip()] = value.strip().strip("'\"")
    return variables


@contextmanager
def _editing(home: Path) -> Iterator[Schedule]:
    """Yield the plan under a lock, and save it afterwards."""
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    with FileLock(home / "schedule.lock", mode=0o600):
        plan = load_plan(home)
        yield plan
        replace_file(home / "schedule.json", msgspec.json.format(msgspec.json.encode(plan)))


def _timer_name(home: Path) -> str:
    return "dreamwell" if is_usual(home) else f"dreamwell-{content_hash(bytes(home))[:8]}"
