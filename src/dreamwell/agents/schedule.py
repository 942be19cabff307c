"""The nightly dream: which projects have one, and what is done when the timer fires.

One timer serves a home. It runs with next to no environment, and no key is ever copied for it: what a
model needs, the user puts in `nightly.env`.
"""

import os
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import msgspec
from filelock import FileLock, Timeout

from dreamwell.agents.parts import is_usual, program
from dreamwell.agents.timers import Nightly, set_timer, usual_timer
from dreamwell.database.blobs import content_hash
from dreamwell.database.connection import Database, open_database
from dreamwell.dream import review, sources
from dreamwell.dream.hook_files import catch_up, refresh
from dreamwell.dream.journal import PREFIX, save_dream, short_id
from dreamwell.dream.report import Dream, Inputs, Options, Runner
from dreamwell.dream.run import dream_over
from dreamwell.encoding import decode
from dreamwell.errors import BadInput, DreamwellError, NotFound
from dreamwell.notes.catalog import get_store
from dreamwell.progress import silent
from dreamwell.project import identify
from dreamwell.recall.hook_read import make_folder, save
from dreamwell.settings import load_settings
from dreamwell.tasks.backends import check_model

AcceptPolicy = Literal["none", "safe"]

_KEPT = ("PATH", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_PROJECT_DIR_NAME", "CODEX_HOME")
_SERVICES = ("ANTHROPIC_", "OPENAI_", "OLLAMA_", "DREAMWELL_DATABASE_URL")


class ScheduledJob(msgspec.Struct, frozen=True):
    store: str
    model: str | None = None
    """None for the one in the settings, if there is one."""
    budget: float | None = None
    accept: AcceptPolicy = "none"


class RunResult(msgspec.Struct, frozen=True):
    time: float
    status: str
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
    """Refuses a job that would lack its key or its database at night."""
    with _editing(home) as plan:
        if not (found := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", at or plan.at)):
            raise BadInput(f"{at} is not a time of day, such as 03:00")
        hour, minute = int(found[1]), int(found[2])
        plan.environment = {name: os.environ[name] for name in _KEPT if name in os.environ}
        _check(home, plan, job)
        timer = timer or plan.timer or usual_timer()
        command = [*program("dreamwell"), "schedule", "--run", "--home", str(home)]
        set_timer(timer, _name(home), Nightly(command, hour, minute))
        if plan.timer not in ("", timer):
            set_timer(plan.timer, _name(home), None)
        plan.timer, plan.at = timer, f"{hour:02}:{minute:02}"
        plan.jobs = {path: each for path, each in plan.jobs.items() if each.store != job.store} | {root: job}
    return plan


def unschedule(home: Path, root: str | None) -> list[str]:
    """That project, or with None every one. The timer goes with the last. Returns those that had a dream."""
    with _editing(home) as plan:
        gone = [path for path in plan.jobs if root in (None, path)]
        for path in gone:
            del plan.jobs[path]
            plan.results.pop(path, None)
        if plan.timer and not plan.jobs:
            set_timer(plan.timer, _name(home), None)
            plan.timer = ""
    return gone


def run_nightly(home: Path) -> dict[str, RunResult]:
    """One project's failure does not stop the others, and its next briefing tells of it."""
    plan = load_plan(home)
    if not plan.jobs:
        raise NotFound("no dream is scheduled; `dreamwell schedule` in a project sets one up")
    try:
        with FileLock(home / "nightly.lock", timeout=0, mode=0o600), _at_night(home, plan):
            database = open_database(home)
            results = {root: _attempt(database, root, job) for root, job in plan.jobs.items()}
    except Timeout as error:
        raise DreamwellError("the nightly dream is running already") from error
    with _editing(home) as plan:
        plan.results = {root: results[root] for root in plan.jobs if root in results}
    return results


def _attempt(database: Database, root: str, job: ScheduledJob) -> RunResult:
    try:
        return _dream(database, root, job)
    except sources.NothingToRead:
        return RunResult(time.time(), "nothing to read")
    except Exception as error:  # noqa: BLE001 - nobody is watching, so even a bug must leave a trace
        reason = str(error) if isinstance(error, DreamwellError) else f"{type(error).__name__}: {error}"
        failed = Dream(
            PREFIX + secrets.token_hex(12),
            job.store,
            "failed",
            time.time(),
            Options(),
            Inputs(),
            remarks=(reason,),
        )
        with suppress(DreamwellError, OSError):
            store = get_store(database, job.store)
            save_dream(database, failed)
            refresh(database, store)
        return RunResult(failed.created, "failed", error=reason)


def _dream(database: Database, root: str, job: ScheduledJob) -> RunResult:
    if not Path(root).is_dir():
        raise NotFound(f"{root} is gone; run `dreamwell schedule` where the project is now")
    catch_up(database)
    settings = load_settings(database.home)
    if model := None if job.model == "rules" else job.model or settings.model:
        check_model(model, settings)
    found = sources.of_project(database, identify(root), silent)
    dream = dream_over(database, found, Options(model, "", job.budget, settings.max_new_notes), Runner())
    left = [change for change in dream.changes if change.decision == "open"]
    # Deciding any change of an unfinished dream would keep it from being resumed.
    may_accept = job.accept == "safe" and dream.status == "completed"
    safe = [change.number for change in left if may_accept and change.is_safe]
    accepted = len(review.accept(database, dream.id, safe).done) if safe else 0
    refresh(database, found.store)
    return RunResult(time.time(), dream.status, short_id(dream.id), accepted, len(left) - accepted)


def _check(home: Path, plan: Schedule, job: ScheduledJob) -> None:
    settings, url = load_settings(home), os.environ.get("DREAMWELL_DATABASE_URL")
    advice = f"A timer does not see your shell's variables: put NAME=VALUE lines in {home / 'nightly.env'}"
    with _at_night(home, plan, inherit=False):
        if url and url != os.environ.get("DREAMWELL_DATABASE_URL"):
            raise BadInput(f"the nightly dream would lack DREAMWELL_DATABASE_URL. {advice}")
        if model := None if job.model == "rules" else job.model or settings.model:
            try:
                check_model(model, settings)
            except DreamwellError as error:
                raise BadInput(f"{str(error).rstrip('.')}. {advice}") from error


@contextmanager
def _at_night(home: Path, plan: Schedule, inherit: bool = True) -> Iterator[None]:
    """Back ends read the process's own environment, so that is what has to change."""
    file, before = home / "nightly.env", dict(os.environ)
    lines = decode(file.read_bytes()).text.splitlines() if file.exists() else []
    pairs = [line.strip().removeprefix("export ").partition("=") for line in lines]
    given = {
        name.strip(): value.strip().strip("'\"") for name, _, value in pairs if name.strip().isidentifier()
    }
    keys = {each.key_variable for each in load_settings(home).models.values()} if not inherit else set()
    try:
        for name in () if inherit else [n for n in before if n.startswith(_SERVICES) or n in keys]:
            del os.environ[name]
        os.environ.update(plan.environment | given)
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


@contextmanager
def _editing(home: Path) -> Iterator[Schedule]:
    make_folder(str(home))
    with FileLock(home / "schedule.lock", mode=0o600):
        plan = load_plan(home)
        yield plan
        save(str(home / "schedule.json"), msgspec.json.format(msgspec.json.encode(plan)).decode())


def _name(home: Path) -> str:
    return "dreamwell" if is_usual(home) else f"dreamwell-{content_hash(bytes(home))[:8]}"
