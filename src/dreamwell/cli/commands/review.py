from contextlib import suppress
from pathlib import Path

import click

from dreamwell.app.reviewing import dream_to_review, latest_dream
from dreamwell.cli.details import print_below_changes
from dreamwell.cli.options import current_store, details_option, follow_checkout, json_option
from dreamwell.cli.outcome import conclude_review
from dreamwell.cli.output import is_interactive, near, print_json, say
from dreamwell.cli.report import ReportPage
from dreamwell.cli.stepping import step_through
from dreamwell.database.connection import Database, open_database
from dreamwell.dream.journal import list_dreams, load_dream, short_id
from dreamwell.dream.report import Dream
from dreamwell.dream.summary import dream_data
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import get_store


@click.command("review")
@click.argument("dream", required=False)
@click.option("--web", is_flag=True, help="Review in a browser. Prints the page's address.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="The default is any free port.")
@click.option("--no-open", is_flag=True, help="With --web, do not open a browser.")
@click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write a report to send to someone.",
)
@details_option
@json_option
def command(
    dream: str | None,
    web: bool,
    port: int | None,
    no_open: bool,
    html: Path | None,
    details: bool,
    as_json: bool,
) -> None:
    """Step through a dream's changes. By default, the latest dream's."""
    if web and html:
        raise click.UsageError("give --web or --html, not both")
    if (port is not None or no_open) and not web:
        raise click.UsageError("--port and --no-open go with --web")
    database = open_database()
    follow_checkout(database)
    if web:
        _serve(database, dream, port=port or 0, open_browser=not no_open, as_json=as_json)
        return
    found = dream_to_review(database, dream or _latest_dream(database))
    if html:
        _write_report(database, found, html, as_json)
    elif as_json:
        print_json(dream_data(found))
    elif is_interactive() and not details and any(change.decision == "open" for change in found.changes):
        conclude_review(step_through(database, found), "accept", as_json=False)
    else:
        page = ReportPage(found, full=True)
        page.report(get_store(database, found.store).name)
        print_below_changes(page, found, details=details)


def _latest_dream(database: Database) -> str:
    """Return the id of this project's latest dream or, if it has none, of any store's."""
    store = current_store(database)
    if store and not list_dreams(database, store.id, limit=1):
        store = None
    return latest_dream(database, store, "accept", directory=Path.cwd()).id


def _first_page(database: Database, dream: str | None) -> str:
    """Return the path to open. Without a dream there are still notes to see, or a dream to wait for."""
    from dreamwell.app.browsing import open_undreamt_project

    if dream:
        return f"/dreams/{load_dream(database, dream).id}"
    if store := current_store(database) or open_undreamt_project(database, Path.cwd()):
        return f"/stores/{store.id}/dream"
    entries = list_dreams(database, limit=1)
    return f"/dreams/{entries[0].id}" if entries else "/"


def _serve(database: Database, dream: str | None, *, port: int, open_browser: bool, as_json: bool) -> None:
    """Serve the review pages until the user interrupts."""
    import threading
    import webbrowser

    from dreamwell.web.local import local_site

    path = _first_page(database, dream)
    with local_site(database, port) as site, suppress(KeyboardInterrupt):
        address = site.address + path
        if as_json:
            print_json({"address": address})
        else:
            say(address)
        say("Anyone on this machine who has that address can review. Ctrl-C stops it.", err=True, dim=True)
        if open_browser:
            # A browser in the terminal does not return until it is closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        site.run()


def _write_report(database: Database, dream: Dream, file: Path, as_json: bool) -> None:
    from dreamwell.web.report import report_html

    if dream.status in ("running", "waiting"):
        raise BadInput(f"dream {short_id(dream.id)} is still {dream.status}, so it has no report yet")
    data = report_html(database, dream).encode()
    file.touch(0o600)
    file.write_bytes(data)
    if as_json:
        print_json({"id": dream.id, "path": str(file.resolve())})
    else:
        say(f"Wrote {near(file)}. It quotes the notes and the sessions, so read it before you send it.")
