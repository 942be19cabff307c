from dataclasses import asdict
from pathlib import Path

import click

from dreamwell.cli.options import json_option, named_store
from dreamwell.cli.output import near, print_json, progress, say
from dreamwell.database.connection import open_database
from dreamwell.dream import sources
from dreamwell.dream.backtest import Backtest, backtest, backtest_data
from dreamwell.project import identify
from dreamwell.text import count

_SHOWN = 10


@click.command("backtest")
@click.option(
    "--sessions",
    type=click.Path(path_type=Path),
    multiple=True,
    help="A transcript, or a folder of them. Repeatable.",
)
@click.option("--store", "store_name", metavar="NAME", help="Replay the store with this name or id.")
@click.argument("more", type=click.Path(path_type=Path), nargs=-1, metavar="[PATH]...")
@json_option
def command(
    sessions: tuple[Path, ...], store_name: str | None, more: tuple[Path, ...], as_json: bool
) -> None:
    """Replay a history, and count the repeated failures that a note would have covered.

    Each call meets only what could be learned from the sessions that had ended by then. With no paths it
    replays the current project. It calls no model and changes no note.
    """
    if store_name and (sessions or more):
        raise click.UsageError("give paths or --store, not both")
    database = open_database()
    with progress() as report:
        if sessions or more:
            found = sources.named(database, None, (*sessions, *more), (), report)
        elif store_name:
            found = sources.Sources(named_store(database, store_name))
        else:
            found = sources.of_project(database, identify(str(Path.cwd())), report)
        result = backtest(database, found.store.id, found.sessions, report)
    skipped = [f"Skipped {near(each.path)}: {each.reason}" for each in found.skipped]
    if len(skipped) > _SHOWN:
        skipped[_SHOWN:] = [f"Skipped {len(skipped) - _SHOWN:,} more; --json lists them all."]
    if not result.series:
        places = "".join(f"\n  {path}" for path in found.looked_in) or f" the store {found.store.name}"
        raise sources.NothingToRead("\n".join([f"found no session to replay. Looked in:{places}", *skipped]))
    if as_json:
        print_json(backtest_data(result) | {"skipped": [asdict(each) for each in found.skipped]})
        return
    _show(result, found.store.name)
    for line in skipped:
        say(line, dim=True)


def _show(result: Backtest, name: str) -> None:
    total = result.total
    say(f"Backtest of {name}: {count(len(result.series), 'session')}, replayed in time order\n", bold=True)
    rate = f" ({total.false_warnings / total.passing_calls:.1%})" if total.false_warnings else ""
    others = f", and {total.other_false_warnings:,} on other tools" if total.other_false_warnings else ""
    for number, label, meaning in (
        (total.failures, "failures", "each error once a session"),
        (total.repeats, "repeats", "an earlier session had met the same error"),
        (total.forewarned, "forewarned", "a note would have warned before the call ran"),
        (total.explained, "explained", "a note would have known the error afterwards"),
        (
            total.false_warnings,
            "false warnings",
            f"on {count(total.passing_calls, 'passing shell call')}{rate}{others}",
        ),
    ):
        say(f"{number:>7,}  {label:<16}{meaning}")
    if result.traps:
        say("\n  forewarned  explained  false  trap", dim=True)
    for title, each in list(result.traps.items())[:_SHOWN]:
        false = each.false_warnings + each.other_false_warnings
        say(f"{each.forewarned:>12,}{each.explained:>11,}{false:>7,}  {title}")
    if len(result.traps) > _SHOWN:
        say(f"{'':32}... and {len(result.traps) - _SHOWN:,} more", dim=True)
    say("\nThis measures coverage, not obedience: a note can be there, and the agent may still ignore it.")
