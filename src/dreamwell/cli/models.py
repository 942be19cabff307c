"""`--model` on the command line: reporting a wrong one, and offering one to a user who gave none."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from dreamwell.app.models import BadModel
from dreamwell.cli.output import is_interactive
from dreamwell.database.connection import Database
from dreamwell.dream.report import Dream
from dreamwell.settings import load_settings


@contextmanager
def bad_model_as_usage_error() -> Iterator[None]:
    """Report a wrong or missing `--model` as any other wrong option is, with exit status 2."""
    try:
        yield
    except BadModel as error:
        raise click.UsageError(str(error)) from error


def offer_models(database: Database, dream: Dream) -> str | None:
    """Name the back ends that this machine seems to have. Returns one that the user chose to run now."""
    from dreamwell.app.forecasts import likely_usages
    from dreamwell.cli.report import ReportPage, usage_text
    from dreamwell.tasks.backends import AGENT, available_backends, remember_model

    backends = available_backends(load_settings(database.home))
    forecasts = likely_usages(database, dream, [backend.model for backend in backends])
    page = ReportPage(dream)
    page.line()
    page.line("Rules find only the plainest lessons. A model would find more, for about:", "bold")
    for backend, forecast in zip(backends, forecasts, strict=True):
        page.command(shlex.join(["dreamwell", *sys.argv[1:], "--model", backend.model]))
        page.line(f"{usage_text(forecast)} ({backend.reason})", "dim", indent=4)

    ready = [backend.model for backend in backends if backend.exact and backend.model != AGENT]
    if not (ready and is_interactive()):
        return None
    model: str = click.prompt("\nRun one now?", type=click.Choice([*ready, "no"]), default="no")
    if model == "no":
        return None
    if click.confirm(f"Use {model} for every dream from now on?"):
        remember_model(database.home, model)
    return model
