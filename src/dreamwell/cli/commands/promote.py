from pathlib import Path

import click

from dreamwell.app.writing import promote_claims
from dreamwell.cli.details import print_below_changes
from dreamwell.cli.options import chosen_store, json_option, store_options
from dreamwell.cli.output import print_json
from dreamwell.cli.report import ReportPage
from dreamwell.database.connection import open_database
from dreamwell.dream.journal import short_id
from dreamwell.dream.summary import dream_data
from dreamwell.notes.catalog import get_store


@click.command("promote")
@click.argument("claims", nargs=-1, required=True)
@store_options
@json_option
def command(claims: tuple[str, ...], memory: Path | None, store_name: str | None, as_json: bool) -> None:
    """Propose lessons for the shared store, which other projects read.

    Name each by its id (R-007), as PATH:LINE, or give a note's path for all of its claims. Nothing changes
    until you accept it.
    """
    database = open_database()
    dream = promote_claims(database, chosen_store(database, memory, store_name), claims)
    if as_json:
        print_json(dream_data(dream))
    else:
        page = ReportPage(dream, full=True)
        id = short_id(dream.id)
        page.report(get_store(database, dream.store).name)
        print_below_changes(page, dream, details=True)
        if dream.changes:
            page.line()
            page.line("Nothing has changed yet. Whoever reads the shared store will see these quotes.")
            page.command(f"dreamwell review {id}", "step through them")
            page.command(f"dreamwell accept {id} --all", "or give numbers; `undo` takes it back")
    raise SystemExit(0 if dream.changes else 1)
