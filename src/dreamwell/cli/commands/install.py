from dataclasses import asdict
from pathlib import Path

import click

from dreamwell.agents.install import AGENTS, InstallStep, install
from dreamwell.app.setup import prepare_hook
from dreamwell.cli.options import json_option
from dreamwell.cli.output import near, print_json, say
from dreamwell.database.connection import open_database
from dreamwell.home import home_folder
from dreamwell.recall.fitting import CODEX

agent_argument = click.argument("agent", type=click.Choice(AGENTS))
dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")


@click.command("install")
@agent_argument
@click.option("--stop-traps", is_flag=True, help="Stop a call once if it is known to fail, with the reason.")
@dry_run_option
@json_option
def command(agent: str, stop_traps: bool, dry_run: bool, as_json: bool) -> None:
    """Add the hooks, the MCP server and the dream skill to an agent, for all your projects."""
    steps = install(agent, Path(home_folder()), stop_traps=stop_traps, dry_run=dry_run)
    if not dry_run:
        prepare_hook(open_database())
    print_steps(agent, steps, dry_run=dry_run, as_json=as_json)
    if not (as_json or dry_run):
        if agent == CODEX:
            say("\nNo permission was added: Codex runs the memory tools unasked, outside its sandbox.")
            say("Codex skips hooks until you trust them: start it and open /hooks.", fg="yellow")
        say(f'\nIn a new session, type "dream". `dreamwell uninstall {agent}` takes all this out again.')


def print_steps(agent: str, steps: list[InstallStep], *, dry_run: bool, as_json: bool) -> None:
    if as_json:
        print_json({"agent": agent, "dry_run": dry_run, "steps": [asdict(step) for step in steps]})
        return
    for step in steps:
        line = f"{step.part:<12} {step.result:<11} {near(step.path)}"
        if step.result == "left alone":
            say(f"{line} (that one is your own)", fg="yellow")
        else:
            say(line)
    for step in steps:
        if step.allowed:
            say(f"\nAllowed without asking, in {near(step.path)}: {', '.join(step.allowed)}.")
            say("They run a dream with the agent as its model. Neither changes a note or calls a paid model.")
    if dry_run:
        say("This was a dry run: nothing was changed.")
