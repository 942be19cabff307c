"""Running a dream: `choose_options`, `gather_sources`, then `start_dream`.

A dream changes no note, but the next briefing tells of it, so the hook's files are refreshed afterwards.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from dreamwell.app.hook_files import refreshing
from dreamwell.app.models import choose_model
from dreamwell.database.connection import Database
from dreamwell.dream import run
from dreamwell.dream.journal import list_dreams, load_dream
from dreamwell.dream.report import Dream, Options, Runner
from dreamwell.dream.sources import NothingToRead, Sources, named, of_example, of_project, with_files
from dreamwell.errors import DreamwellError
from dreamwell.notes.catalog import Store, get_store, set_untrusted
from dreamwell.progress import Progress, silent
from dreamwell.project import identify
from dreamwell.settings import load_settings
from dreamwell.tasks.task import Model

if TYPE_CHECKING:
    from dreamwell.dream.backtest import Backtest
    from dreamwell.dream.record import Trace


@dataclass(frozen=True)
class DreamRun:
    """A dream, with what only the process that ran it knows."""

    dream: Dream
    is_dry_run: bool = False
    """No model was called and nothing was stored. The dream's `usage` is an estimate."""
    is_repeat: bool = False
    """Nothing was new, so this is the store's last dream again."""
    traces: "Sequence[Trace]" = ()
    """What the rules read, if it is at hand. It saves a backtest from reading the sessions again."""


@dataclass(frozen=True)
class ProjectDream:
    """How one of several projects fared: it has either a `run` or an `error`."""

    project: str
    run: DreamRun | None = None
    error: str = ""


def choose_options(
    database: Database,
    *,
    model: Model | None = None,
    focus: str = "",
    budget: float | None = None,
    max_new_notes: int | None = None,
    will_call: bool = True,
) -> Options:
    """Return a dream's options, taking from the settings what is not given. See `choose_model` for errors."""
    settings = load_settings(database.home)
    return Options(
        model=choose_model(settings, model, will_call=will_call),
        focus=focus,
        budget=budget,
        max_new_notes=settings.max_new_notes if max_new_notes is None else max_new_notes,
    )


def gather_sources(
    database: Database,
    *,
    memory: Path | None = None,
    sessions: Sequence[Path] = (),
    files: Sequence[Path] = (),
    also: Sequence[Path] = (),
    store: Store | None = None,
    example: bool = False,
    untrusted: bool = False,
    progress: Progress = silent,
) -> Sources:
    """Import what a dream is to read: the paths, the store or the example, or else the current project.

    The files in `also` are read as well. With `untrusted`, the store is marked as one whose users are
    the public.
    """
    if memory or sessions or files:
        sources = named(database, memory, sessions, files, progress)
    elif example:
        sources = of_example(database, progress)
    elif store:
        sources = Sources(store)
    else:
        sources = of_project(database, identify(str(Path.cwd())), progress)
    sources = with_files(sources, also)
    if not untrusted:
        return sources
    with refreshing(database, sources.store):
        return replace(sources, store=set_untrusted(database, sources.store, True))


def start_dream(
    database: Database,
    sources: Sources,
    options: Options,
    runner: Runner,
    *,
    out: Path | None = None,
    dry_run: bool = False,
) -> DreamRun:
    """Run a dream until it ends or has to wait. The new store is written to `out`, if that is given.

    Raises `NothingToRead` if the places that were searched hold neither sessions nor notes.
    """
    readings: list[Sequence[Trace]] = []
    runner = replace(runner, on_traces=readings.append)
    with refreshing(database, sources.store):
        dream = run.dream_over(database, sources, options, runner, out=out, dry_run=dry_run)
    # The rules do not run when nothing is new.
    return DreamRun(
        dream, is_dry_run=dry_run, is_repeat=not readings, traces=readings[-1] if readings else ()
    )


def resume_dream(
    database: Database,
    dream_id: str,
    runner: Runner,
    *,
    budget: float | None = None,
    write_folder: bool = True,
) -> Dream:
    """Go on with a dream that is waiting or unfinished. Answers that were saved cost nothing.

    Without `write_folder`, the new store is not written to this host's disk.
    """
    store = get_store(database, load_dream(database, dream_id).store)
    with refreshing(database, store):
        return run.resume(database, dream_id, runner, budget, folder=write_folder)


def dream_over_every_project(
    database: Database,
    options: Options,
    *,
    dry_run: bool,
    show_progress: Callable[[], AbstractContextManager[Progress]],
) -> Iterator[ProjectDream]:
    """Dream over each project that an agent has worked on, and yield each result as soon as it is there.

    One project's failure does not stop the others; a dream that the user cancels does.
    """
    from dreamwell.sessions.discovery import discover_projects

    for project in discover_projects():
        try:
            with show_progress() as progress:
                sources = of_project(database, project, progress)
                result = start_dream(database, sources, options, Runner(progress), dry_run=dry_run)
        except NothingToRead:
            continue
        except DreamwellError as error:
            yield ProjectDream(project.name, error=str(error))
            continue
        yield ProjectDream(project.name, run=result)
        if result.dream.status == "canceled":
            return


def first_backtest(database: Database, result: DreamRun) -> "Backtest | None":
    """Return what the traps would have been worth, if this is the end of a store's first dream."""
    dream = result.dream
    if result.is_repeat or dream.status != "completed" or len(dream.inputs.sessions) < 2:
        return None
    if any(entry.id != dream.id for entry in list_dreams(database, dream.store, limit=2)):
        return None
    from dreamwell.dream.backtest import backtest, replay

    if result.traces:
        return replay(result.traces)
    return backtest(database, dream.store, dream.inputs.sessions)
