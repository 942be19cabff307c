"""Building, tuning and checking a wiki."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from dreamwell.app.hook_files import refreshing
from dreamwell.app.models import BadModel, choose_model
from dreamwell.database.connection import Database
from dreamwell.dream.report import Dream, Runner
from dreamwell.dream.sources import of_project
from dreamwell.notes.catalog import Store, get_store, store_of_folder
from dreamwell.progress import Progress
from dreamwell.project import identify
from dreamwell.settings import load_settings
from dreamwell.tasks.task import Function
from dreamwell.wiki.build import Build, BuildRequest, Figures, build, resume
from dreamwell.wiki.check import WikiCheck, check_wiki

__all__ = [
    "Build",
    "BuildRequest",
    "Figures",
    "WikiCheck",
    "build_wiki",
    "check_wiki",
    "resume_wiki",
    "store_to_map",
]


def store_to_map(database: Database, directory: Path, progress: Progress) -> Store:
    """Return the store whose folder this is, or else its project's, with that project's new sessions."""
    return (
        store_of_folder(database, directory) or of_project(database, identify(str(directory)), progress).store
    )


def build_wiki(
    database: Database, request: BuildRequest, progress: Progress, function: Function | None = None
) -> Build:
    """Build a wiki or bring it up to date. If the request has `questions`, its focus is tuned first.

    The request's model is chosen as a dream's is, unless a `function` answers the tasks.
    Raises `BadModel` if there is none to tune with.
    """
    model = choose_model(load_settings(database.home), function or request.model)
    if request.questions and not model:
        raise BadModel("tuning takes a model; give one with --model")
    # A folder that is no store yet cannot be one that a hook reads.
    with ExitStack() as stack:
        for store in (store_of_folder(database, request.out), request.sources):
            if isinstance(store, Store):
                stack.enter_context(refreshing(database, store))
        return build(database, replace(request, model=model), Runner(progress, function=function))


def resume_wiki(database: Database, dream: Dream, *, budget: float | None, progress: Progress) -> Build:
    """Go on with a build that is waiting or unfinished."""
    with refreshing(database, get_store(database, dream.store)):
        return resume(database, dream, Runner(progress), budget)
