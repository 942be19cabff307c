from dataclasses import asdict
from pathlib import Path

import click

from dreamwell.app.setup import check_and_mend
from dreamwell.cli.options import json_option
from dreamwell.cli.output import near, print_json, progress, say
from dreamwell.home import home_folder
from dreamwell.text import count


@click.command("doctor")
@json_option
def command(as_json: bool) -> None:
    """Check everything that is stored, and mend what can be mended.

    It changes notes only to part two projects that share them. The exit status is 1 if damage remains.
    """
    home = Path(home_folder())
    with progress() as report:
        found = check_and_mend(home, report)
    mended = [diagnosis for diagnosis in found if diagnosis.mended]
    left = [diagnosis for diagnosis in found if not diagnosis.mended]
    if as_json:
        print_json({"ok": not left, "findings": [asdict(diagnosis) for diagnosis in found]})
    else:
        for diagnosis in mended:
            say(f"Mended: {diagnosis.problem}", fg="green")
            say(f"  {diagnosis.remedy}")
        for diagnosis in left:
            say(f"Damage: {diagnosis.problem}", fg="red")
            say(f"  {diagnosis.remedy}")
        if left:
            say(f"{count(len(left), 'problem')} left in {near(home)}.")
        else:
            say(f"All is well in {near(home)}.")
    if left:
        raise SystemExit(1)
