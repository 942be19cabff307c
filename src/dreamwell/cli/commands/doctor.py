from dataclasses import asdict
from pathlib import Path

import click

from dreamwell.cli.options import json_option
from dreamwell.cli.output import near, print_json, progress, say
from dreamwell.doctor.checkup import check_everything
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
        found = check_everything(home, report)
    left = sum(not each.mended for each in found)
    if as_json:
        print_json({"ok": not left, "findings": [asdict(each) for each in found]})
    else:
        for each in sorted(found, key=lambda each: not each.mended):
            say(
                f"{'Mended' if each.mended else 'Damage'}: {each.problem}",
                fg="green" if each.mended else "red",
            )
            say(f"  {each.remedy}")
        say(f"{count(left, 'problem')} left in {near(home)}." if left else f"All is well in {near(home)}.")
    if left:
        raise SystemExit(1)
