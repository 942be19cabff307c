"""The command line. It parses, calls the library and prints; no rules live here."""

import atexit
import gc
import importlib
import pkgutil
import sys
from typing import Any

import click

from dreamwell.cli import commands
from dreamwell.cli.output import plain, prepare_streams, say
from dreamwell.errors import DreamwellError
from dreamwell.home import home_folder
from dreamwell.recall.queue import waiting
from dreamwell.version import __version__

_ALLOCATIONS = 20_000
"""Between collections. At Python's 700, a dream keeps looking through events that are all alive."""
_LONGEST_SUMMARY = 120
_HEADINGS = {
    "Every day": ("status", "check", "dream", "review", "accept", "undo", "search", "install"),
    "More on dreams": ("reject", "dismiss", "resume", "task", "schedule", "promote"),
    "Notes and sessions": ("brief", "show", "history", "restore", "import", "forget", "wiki"),
    "Setting up": ("init", "uninstall", "mcp", "doctor"),
    "Measuring": ("backtest", "eval"),
    "Servers": ("serve", "worker", "keys", "sync"),
}
"""How `--help` lists the commands. Any other comes last."""
_LEAVE_THE_QUEUE = ("check", "mcp", "status")
"""The MCP server catches up by itself, without keeping its client waiting. The others change nothing."""


class _Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = "import_" if cmd_name == "import" else cmd_name
        if cmd_name not in self.list_commands(ctx):
            return None
        # Importing makes no garbage, and looking for some would take a fifth of a short run.
        gc.disable()
        try:
            command: click.Command = importlib.import_module(f"{commands.__name__}.{name}").command
        finally:
            gc.freeze()
            gc.set_threshold(_ALLOCATIONS)
            gc.enable()
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        names = self.list_commands(ctx)
        widest = max(map(len, names))
        others = [name for name in names if not any(name in group for group in _HEADINGS.values())]
        for heading, group in {**_HEADINGS, "Other commands": others}.items():
            rows = []
            for name in group:
                if command := self.get_command(ctx, name):
                    rows.append((name.ljust(widest), command.get_short_help_str(_LONGEST_SUMMARY)))
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        prepare_streams()
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (DreamwellError, OSError) as error:
            from dreamwell.cli.sandbox import with_way_out

            raise click.ClickException(plain(with_way_out(str(error)))) from error


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="dreamwell")
def main() -> None:
    """Memory for AI agents, checked against what really happened.

    Start in a project with `dreamwell dream`. Nothing changes until you accept it.
    """
    # There is no use in collecting garbage as the process ends.
    atexit.register(gc.freeze)
    if "--help" in sys.argv or "-h" in sys.argv:
        return
    context = click.get_current_context()
    if context.invoked_subcommand not in _LEAVE_THE_QUEUE and waiting(home_folder()):
        _archive_queue()


def _archive_queue() -> None:
    """Archive what the hook has queued. Trouble is printed, and does not stop the command."""
    from dreamwell.app.importing import import_queued
    from dreamwell.database.connection import open_database

    try:
        for skipped in import_queued(open_database()):
            say(f"Skipped {skipped.path}: {skipped.reason}", err=True, fg="yellow")
    except (DreamwellError, OSError) as error:
        say(f"The hook's files are not up to date: {error}", err=True, fg="yellow")
