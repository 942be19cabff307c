from pathlib import Path

import click

from dreamwell.agents.install import uninstall
from dreamwell.cli.commands.install import agent_argument, dry_run_option, print_steps
from dreamwell.cli.options import json_option
from dreamwell.cli.output import near, say
from dreamwell.home import home_folder


@click.command("uninstall")
@agent_argument
@dry_run_option
@json_option
def command(agent: str, dry_run: bool, as_json: bool) -> None:
    """Take out of an agent's settings what `install` put there."""
    home = Path(home_folder())
    steps = uninstall(agent, home, dry_run=dry_run)
    print_steps(agent, steps, dry_run=dry_run, as_json=as_json)
    if not (as_json or dry_run):
        say(f"\nYour notes, and the archive in {near(home)}, are as they were.")
