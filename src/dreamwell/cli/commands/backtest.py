from collections import Counter
from dataclasses import asdict
from pathlib import Path

import click

from dreamwell.app.dreaming import gather_sources
from dreamwell.app.reading import scan_notes
from dreamwell.app.stores import choose_store
from dreamwell.cli.options import FOLDER, json_option, named_store
from dreamwell.cli.output import near, print_json, progress, say
from dreamwell.database.connection import open_database
from dreamwell.dream.backtest import Backtest, backtest, backtest_data
from dreamwell.dream.sources import NothingToRead, Sources
from dreamwell.text import clip, count

_SHOWN = 10


@click.command("backtest")
@click.option(
    "--sessions",
    type=click.Path(path_type=Path),
    multiple=True,
    help="A transcript, or a folder of them. Repeatable.",
)
@click.option("--memory", type=FOLDER, help="Also replay the cues of the notes in this folder.")
@click.option("--store", "store_name", metavar="NAME", help="Replay the store with this name or id.")
@click.argument("more", type=click.Path(path_type=Path), nargs=-1, metavar="[PATH]...")
@json_option
def command(
    sessions: tuple[Path, ...],
    memory: Path | None,
    store_name: str | None,
    more: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Replay a history, and count the repeated failures that a note would have covered.

    Each call meets only what could be learned from the sessions that had ended by then. With no paths it
    replays the current project. The notes' cues are replayed too, as if they had always been there.
    It calls no model and changes no note.
    """
    if store_name and (sessions or more or memory):
        raise click.UsageError("give paths or --store, not both")
    database = open_database()
    with progress() as report:
        store = named_store(database, store_name) if store_name else None
        sources = gather_sources(database, sessions=(*sessions, *more), store=store, progress=report)
        # The sessions stay out of the folder's own store, so that a later dream over it has not seen them.
        noted = choose_store(database, Path(), folder=memory) if memory else sources.store
        notes = scan_notes(database, noted).notes
        result = backtest(database, sources.store.id, sources.sessions, report, notes=notes)
    skipped = _skipped_lines(sources)
    if not result.series:
        places = "".join(f"\n  {path}" for path in sources.looked_in) or f" the store {sources.store.name}"
        raise NothingToRead("\n".join([f"found no session to replay. Looked in:{places}", *skipped]))
    if as_json:
        print_json(backtest_data(result) | {"skipped": [asdict(file) for file in sources.skipped]})
        return
    _print_totals(result, sources.store.name)
    _print_traps(result)
    _print_deliveries(result)
    say("\nThis measures coverage, not obedience: a note can be there, and the agent may still ignore it.")
    for line in skipped:
        say(line, dim=True)


def _skipped_lines(sources: Sources) -> list[str]:
    lines = [f"Skipped {near(file.path)}: {file.reason}" for file in sources.skipped[:_SHOWN]]
    if len(sources.skipped) > _SHOWN:
        lines.append(f"Skipped {len(sources.skipped) - _SHOWN:,} more; --json lists them all.")
    return lines


def _print_totals(result: Backtest, name: str) -> None:
    total = result.total
    say(f"Backtest of {name}: {count(len(result.series), 'session')}, replayed in time order\n", bold=True)
    warned_on = f"on {count(total.passing_calls, 'passing shell call')}"
    if total.false_warnings:
        warned_on += f" ({total.false_warnings / total.passing_calls:.1%})"
    if total.other_false_warnings:
        warned_on += f", and {total.other_false_warnings:,} on other tools"
    rows = [
        (total.failures, "failures", "each error once a session"),
        (total.repeats, "repeats", "an earlier session had met the same error"),
        (total.forewarned, "forewarned", "a note would have warned before the call ran"),
        (total.explained, "explained", "a note would have known the error afterwards"),
        (total.false_warnings, "false warnings", warned_on),
    ]
    for number, label, meaning in rows:
        say(f"{number:>7,}  {label:<16}{meaning}")


def _print_traps(result: Backtest) -> None:
    if result.traps:
        say("\n  forewarned  explained  false  trap", dim=True)
    for title, counts in list(result.traps.items())[:_SHOWN]:
        false = counts.false_warnings + counts.other_false_warnings
        say(f"{counts.forewarned:>12,}{counts.explained:>11,}{false:>7,}  {title}")
    if len(result.traps) > _SHOWN:
        say(f"{'':32}... and {len(result.traps) - _SHOWN:,} more", dim=True)


def _print_deliveries(result: Backtest) -> None:
    given = Counter(found.delivery.lesson for found in result.deliveries)
    stops = Counter(found.delivery.lesson for found in result.deliveries if found.delivery.moment == "before")
    if given:
        say("\n   delivered   as stops  cued lesson", dim=True)
    for lesson, times in given.most_common():
        say(f"{times:>12,}{stops[lesson]:>11,}  {lesson.path}:{lesson.line} {clip(lesson.text[2:], 60)}")
