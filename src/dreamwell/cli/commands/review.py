from contextlib import suppress
from pathlib import Path

import click

from dreamwell.cli.options import current_store, json_option
from dreamwell.cli.outcome import tell
from dreamwell.cli.output import is_interactive, near, print_json, say
from dreamwell.cli.report import ReportPage
from dreamwell.database.connection import Database, open_database
from dreamwell.dream import review
from dreamwell.dream.journal import list_dreams, load_dream, short_id
from dreamwell.dream.report import Dream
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
        _serve(database, dream, port or 0, not no_open, as_json)
        return
    found = load_dream(database, dream or latest(database))
    if html:
        _write_report(database, found, html, as_json)
    elif as_json:
        print_json(dream_data(found))
    elif is_interactive() and any(change.decision == "open" for change in found.changes):
        _step(database, found)
    else:
        ReportPage(found, full=True).report(get_store(database, found.store).name)


def latest(database: Database) -> str:
    """This project's, or where there is no project, anyone's."""
    store = current_store(database)
    entries = list_dreams(database, store.id if store else None, 1) or list_dreams(database, None, 1)
    if not entries:
        raise NotFound("there is no dream yet; run `dreamwell dream`")
    return entries[0].id


def _serve(database: Database, dream: str | None, port: int, opens: bool, as_json: bool) -> None:
    """Until it is interrupted. Without a dream there are still notes to see, or a dream to wait for."""
    import threading
    import webbrowser

    from dreamwell.web.local import local_site

    store = current_store(database)
    if dream or (not store and list_dreams(database, None, 1)):
        path = f"/dreams/{load_dream(database, dream or latest(database)).id}"
    else:
        path = f"/stores/{store.id}/dream" if store else "/"
    with local_site(database, port) as site, suppress(KeyboardInterrupt):
        address = site.address + path
        print_json({"address": address}) if as_json else say(address)
        say("Anyone on this machine who has that address can review. Ctrl-C stops it.", err=True, dim=True)
        if opens:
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


def _step(database: Database, dream: Dream) -> None:
    """Each decision takes effect as it is made, so that quitting loses none."""
    page = ReportPage(dream, full=True)
    outcomes = []
    for change in (change for change in dream.changes if change.decision == "open"):
        page.change(change)
        keys = ["a", "r", *(["e"] if change.is_editable else []), "s", "q"]
        question = f"\n    [a]ccept, [r]eject, {'[e]dit and accept, ' * change.is_editable}[s]kip, [q]uit"
        choice = click.prompt(
            question, type=click.Choice(keys, case_sensitive=False), default="s", show_choices=False
        )
        if choice == "q":
            break
        if choice == "r":
            review.reject(database, dream.id, [change.number])
        elif choice != "s":
            text = (
                click.edit(change.proposal.text, extension=".md") if choice == "e" else change.proposal.text
            )
            if text is None:
                say("    Not saved, so skipped.", dim=True)
                continue
            outcomes.append(review.accept(database, dream.id, [change.number], texts={change.number: text}))
    say()
    done = tuple(number for each in outcomes for number in each.done)
    stale = tuple(stale for each in outcomes for stale in each.stale)
    paths = tuple(sorted({path for each in outcomes for path in each.paths}))
    tell(
        review.ReviewOutcome(dream.id, done, stale, paths, outcomes[-1].remarks if outcomes else ()),
        "Accepted",
        False,
    )
