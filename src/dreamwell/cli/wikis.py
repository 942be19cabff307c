"""What is printed about a wiki: the end of a build, and a check."""

from collections import Counter
from dataclasses import asdict

from dreamwell.app.wikis import Build, Figures, WikiCheck
from dreamwell.cli.next_steps import UNFINISHED, offer_resume
from dreamwell.cli.output import near, print_json, say
from dreamwell.cli.report import ReportPage, usage_text
from dreamwell.database.connection import Database
from dreamwell.dream.journal import short_id
from dreamwell.dream.report import Dream
from dreamwell.dream.summary import dream_data
from dreamwell.text import count

_SHOWN = 8
_VERBS = {"add": "new", "correct": "redone", "retire": "removed", "link": "with links mended"}


def conclude_build(database: Database, build: Build, as_json: bool) -> None:
    """Print the build's report and exit, with 1 if it is unfinished."""
    dream, figures = build.dream, build.figures
    if as_json:
        print_json(dream_data(dream) | {"wiki": asdict(figures) | {"ratio": _ratio(figures)}})
    else:
        _describe(database, build)
    raise SystemExit(dream.status in UNFINISHED)


def print_check(check: WikiCheck, as_json: bool) -> None:
    if as_json:
        print_json(asdict(check) | {"ratio": _ratio(check), "sound": check.is_sound})
        return
    say(f"{_sizes(check)} {count(check.quotes, 'quote')} checked.", bold=True)
    kinds = {
        "Pages that merely copy": check.copies,
        "Dead links": check.dead_links,
        "Orphans": check.orphans,
        "Quotes that do not match": check.stale_quotes,
        "Pages that are mostly markup or boilerplate": check.markup,
        "Meaningless topics": check.meaningless_topics,
    }
    for heading, faults in kinds.items():
        _list(heading, [f"{fault.path}:{fault.line}  {fault.detail}" for fault in faults], most=50)
    _list("Skipped", [f"{file.path}: {file.reason}" for file in check.skipped])
    if check.size > check.budget:
        say("\nThe wiki is over its budget.", fg="yellow")
    if check.is_sound:
        say("No copies, junk, dead links or orphans, and every quote matches its source.")


def _describe(database: Database, build: Build) -> None:
    dream, figures = build.dream, build.figures
    page = ReportPage(dream)
    title = f"Dream {short_id(dream.id)}"
    if dream.status != "completed":
        title += f" ({dream.status})"
    mapped, covered = count(figures.documents, "document"), "Documents with a page"
    if figures.store:
        notes = figures.documents - figures.sessions
        mapped, covered = (
            f"{count(figures.sessions, 'session')} and {count(notes, 'note')}",
            "Read by a model",
        )
    page.line(f"{title}: a wiki of {mapped} in {near(dream.output or '')}", "bold")
    _describe_tuning(page, figures)
    if figures.pages:
        page.line(f"{_sizes(figures)} {covered}: {figures.covered:,}.")
        page.line(_changed_pages(dream))
    _list("Open", list(figures.open))
    _list("Refused by the gate", [f"{refused.summary}: {refused.reason}" for refused in dream.refused])
    _list("Skipped", [f"{file.path}: {file.reason}" for file in dream.inputs.skipped])
    _list("Remarks", list(dream.remarks))
    if dream.options.model and dream.status != "waiting":
        page.line(f"Round {figures.round}. Spent on {dream.options.model}: {usage_text(dream.usage)}.")
    offer_resume(database, dream, page)
    _offer_review(page, dream)


def _describe_tuning(page: ReportPage, figures: Figures) -> None:
    for number, trial in enumerate(figures.trials):
        if number == 0:
            verdict = "Your focus"
        elif trial.kept:
            verdict = f"Rewrite {number}, kept"
        else:
            verdict = f"Rewrite {number}, not kept"
        page.line(
            f"{verdict}: {trial.unseen.found} of {trial.unseen.facts} facts for the questions held back, "
            f"{trial.seen.found} of {trial.seen.facts} for the others"
        )
        page.line(trial.focus or "(none)", "dim", indent=4)
    if len(figures.trials) == 1 and figures.trials[0].seen.found == figures.trials[0].seen.facts:
        page.line("The model was shown no miss, so it had nothing to reflect on.")


def _changed_pages(dream: Dream) -> str:
    if not dream.changes:
        return "Nothing has changed since the last build."
    actions = Counter(change.action for change in dream.changes)
    counts = [f"{number:,} {_VERBS[action]}" for action, number in actions.items()]
    return f"Pages: {', '.join(counts)}."


def _offer_review(page: ReportPage, dream: Dream) -> None:
    id = short_id(dream.id)
    waiting = [change.path for change in dream.changes if change.decision == "open"]
    if waiting:
        _list("Not written until you accept", waiting)
        page.command(f"dreamwell review {id}", "step through them")
        page.command(f"dreamwell accept {id} --all", "or give numbers")
    if len(waiting) < len(dream.changes):
        page.command(f"dreamwell undo {id}", "take the build back; with numbers, only those pages")


def _ratio(figures: Figures | WikiCheck) -> float | None:
    return figures.size / figures.source_size if figures.source_size else None


def _sizes(figures: Figures | WikiCheck) -> str:
    ratio = _ratio(figures) or 0
    share = f"{ratio:.1%}" if ratio >= 0.01 else f"{ratio:.2%}"
    return (
        f"{count(figures.pages, 'page')} in {_bytes(figures.size)}: {share} of the sources' "
        f"{_bytes(figures.source_size)}, on a budget of {_bytes(figures.budget)}."
    )


def _bytes(size: int) -> str:
    return f"{size / 1e6:,.2f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB"


def _list(heading: str, items: list[str], most: int = _SHOWN) -> None:
    if items:
        say(f"\n{heading}", bold=True)
    for item in items[:most]:
        say(f"  {item}")
    if len(items) > most:
        say(f"  ... and {len(items) - most:,} more; --json has them all", dim=True)
