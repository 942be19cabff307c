from contextlib import suppress
from pathlib import Path

import click

from dreamwell.app import reviewing
from dreamwell.app.reviewing import Outcome
from dreamwell.cli.options import current_store, json_option
from dreamwell.cli.outcome import conclude_review
from dreamwell.cli.output import is_interactive, near, print_json, say
from dreamwell.cli.report import ReportPage
from dreamwell.database.connection import Database, open_database
from dreamwell.dream.journal import list_dreams, load_dream, short_id
from dreamwell.dream.report import Change, Dream
from dreamwell.dream.summary import dream_data
from dreamwell.errors import BadInput, NotFound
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
@json_option
def command(
    dream: str | None, web: bool, port: int | None, no_open: bool, html: Path | None, as_json: bool
) -> None:
    """Step through a dream's changes. By default, the latest dream's."""
    if web and html:
        raise click.UsageError("give --web or --html, not both")
    if (port is not None or no_open) and not web:
        raise click.UsageError("--port and --no-open go with --web")
    database = open_database()
    if web:
        _serve(database, dream, port=port or 0, open_browser=not no_open, as_json=as_json)
        return
    found = load_dream(database, dream or _latest_dream(database))
    if html:
        _write_report(database, found, html, as_json)
    elif as_json:
        print_json(dream_data(found))
    elif is_interactive() and any(change.decision == "open" for change in found.changes):
        _step_through(database, found)
    else:
        ReportPage(found, full=True).report(get_store(database, found.store).name)


def _latest_dream(database: Database) -> str:
    """Return the id of this project's latest dream or, if it has none, of any store's."""
    store = current_store(database)
    entries = list_dreams(database, store.id if store else None, limit=1) or list_dreams(database, limit=1)
    if not entries:
        raise NotFound("there is no dream yet; run `dreamwell dream`")
    return entries[0].id


def _first_page(database: Database, dream: str | None) -> str:
    """Return the path to open. Without a dream there are still notes to see, or a dream to wait for."""
    if dream:
        return f"/dreams/{load_dream(database, dream).id}"
    if store := current_store(database):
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


def _step_through(database: Database, dream: Dream) -> None:
    """Ask about each open change. A decision takes effect at once, so that quitting loses none."""
    page = ReportPage(dream, full=True)
    outcomes = []
    for change in dream.changes:
        if change.decision != "open":
            continue
        page.change(change)
        choice = _ask(change)
        if choice == "q":
            break
        if choice == "r":
            reviewing.reject(database, dream.id, [change.number])
        elif choice == "a":
            outcomes.append(reviewing.accept(database, dream.id, [change.number]))
        elif choice == "e":
            text = click.edit(change.proposal.text, extension=".md")
            if text is None:
                say("    Not saved, so skipped.", dim=True)
                continue
            outcomes.append(
                reviewing.accept(database, dream.id, [change.number], texts={change.number: text})
            )
    say()
    conclude_review(_combined(dream, outcomes), "accept", as_json=False)


def _ask(change: Change) -> str:
    """Ask what to do with a change, and return the key that was chosen."""
    choices = {"a": "[a]ccept", "r": "[r]eject", "e": "[e]dit and accept", "s": "[s]kip", "q": "[q]uit"}
    if not change.is_editable:
        del choices["e"]
    key: str = click.prompt(
        f"\n    {', '.join(choices.values())}",
        type=click.Choice(list(choices), case_sensitive=False),
        default="s",
        show_choices=False,
    )
    return key


def _combined(dream: Dream, outcomes: list[Outcome]) -> Outcome:
    """Add up the outcomes. Remarks are about the notes as they stand, so only the last ones hold."""
    total = Outcome(dream.id, done=())
    for outcome in outcomes:
        total = Outcome(
            dream.id,
            done=total.done + outcome.done,
            stale=total.stale + outcome.stale,
            paths=tuple(sorted({*total.paths, *outcome.paths})),
            remarks=outcome.remarks,
        )
    return total
