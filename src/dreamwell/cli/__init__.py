"""The command line. It parses, calls the library and prints; no rules live here."""

import gc
import importlib
import io
import pkgutil
import sys
from typing import Any

import click

from dreamwell import __version__
from dreamwell.cli import commands
from dreamwell.cli.output import plain
from dreamwell.errors import DreamwellError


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
            gc.enable()
        return command

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (DreamwellError, OSError) as error:
            raise click.ClickException(plain(str(error))) from error


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="dreamwell")
def main() -> None:
    """Memory for AI agents, checked against what really happened.

    Start in a project with `dreamwell dream`. Nothing changes until you accept it.
    """
