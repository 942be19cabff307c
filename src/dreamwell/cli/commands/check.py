from dataclasses import asdict
from pathlib import Path

import click

from dreamwell.app.checking import Checked, check_project
from dreamwell.cli.output import near, print_json, say
from dreamwell.text import count


@click.command("check")
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path), metavar="[PATH]...")
# The shared options would import the database's libraries.
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(paths: tuple[Path, ...], as_json: bool) -> None:
    """Find paths, links and scripts that the instructions name and the repository lacks.

    With no PATH it reads the project's instruction files and notes. It needs no session, model or set-up,
    and changes nothing. The exit status is 1 if there is a problem.
    """
    checked = check_project(Path.cwd(), paths)
    if as_json:
        _print_data(checked)
    else:
        _print_report(checked)
    if any(checked.problems.values()):
        raise SystemExit(1)


def _print_data(checked: Checked) -> None:
    problems = []
    for path, found in checked.problems.items():
        problems += [{"path": path, **asdict(problem)} for problem in found]
    print_json(
        {
            "files": list(checked.problems),
            "problems": problems,
            "skipped": [asdict(skipped) for skipped in checked.skipped],
            "remarks": checked.remarks,
        }
    )


def _print_report(checked: Checked) -> None:
    for path, problems in checked.problems.items():
        for problem in problems:
            say(f"{near(checked.root / path)}:{problem.line}: `{problem.reference}` {problem.reason}")
            if problem.mended:
                say(f"  write: {problem.mended.strip()}", fg="green")
    for skipped in checked.skipped:
        say(f"{near(checked.root / skipped.path)}: {skipped.reason}", fg="yellow")
    for remark in checked.remarks:
        say(remark, fg="yellow")
    total = sum(map(len, checked.problems.values()))
    files = count(len(checked.problems), "file")
    if not checked.problems:
        say("Found no instruction file or note. To check any Markdown file: dreamwell check FILE")
    elif total:
        say(f"{count(total, 'problem')} in {files} read. Mend or remove each line.", bold=True)
        say("If one is right as it is, add <!-- dreamwell: ignore --> to it.")
    else:
        say(f"No problem in {files} read.")
