"""The parts of a dream's report that stand below its changes."""

from pathlib import Path
from typing import TYPE_CHECKING

from dreamwell.cli.output import near
from dreamwell.dream.journal import short_id
from dreamwell.dream.proposal import Lead
from dreamwell.dream.report import Dream
from dreamwell.dream.summary import audit_text, lesson_text
from dreamwell.text import count

if TYPE_CHECKING:
    from dreamwell.cli.report import ReportPage

_FEW = 6


def print_below_changes(page: "ReportPage", dream: Dream, *, details: bool) -> None:
    """Print how the lessons have fared, and what was not read or done. `details` adds the rest."""
    wrong_lines = [lead for lead in dream.leads if lead.is_wrong_line]
    leads = [lead for lead in dream.leads if not lead.is_wrong_line]
    _leads(page, dream, "Wrong lines that are yours to mend", wrong_lines)
    _lessons(page, dream, details)
    if details:
        _leads(page, dream, "Leads: worth a look, but not sure enough to write", leads)
        _track_record(page, dream)
    refused = [f"{refused.summary}: {refused.reason}" for refused in dream.refused]
    _list(page, "Refused by the gate", refused, details)
    if details:
        _list(page, "Left out", [f"{left.summary}: {left.reason}" for left in dream.left_out], details)
    skipped = [f"{near(file.path)}: {file.reason}" for file in dream.inputs.skipped]
    _list(page, "Skipped, whole or in part", skipped, details)

    remarks = list(dream.remarks)
    audit = dream.audit
    if details and (audit.supported or audit.contradicted or audit.without_evidence):
        remarks.insert(0, audit_text(audit))
    if leads and not details:
        command = "--details" if page.is_dry_run else f"dreamwell review {short_id(dream.id)} --details"
        remarks.append(f"`{command}` has {count(len(leads), 'lead')}, and the statistics.")
    if remarks:
        page.line()
    for remark in remarks:
        page.line(remark)


def _lessons(page: "ReportPage", dream: Dream, details: bool) -> None:
    """Print what has been seen of each lesson. Until a session has followed one, there is nothing to see."""
    lessons = [lesson for lesson in dream.lessons if details or lesson.sessions_since or lesson.delivered]
    if not lessons:
        return
    page.heading("Did it help? What was observed, which shows no cause")
    for lesson in lessons:
        page.line(
            f"{lesson.title.rstrip('.。')}: {lesson_text(lesson)}",
            "yellow" if lesson.since else "",
            indent=2,
            mark="- ",
        )
    if dream.unread:
        page.line(
            "Only a model can tell that a wish was repeated, and some sessions are unread by one.", "dim", 2
        )


def _leads(page: "ReportPage", dream: Dream, heading: str, leads: list[Lead]) -> None:
    if not leads:
        return
    page.heading(heading)
    for lead in leads:
        mark = "- " if page.is_dry_run else f"{lead.id}  "
        page.line(lead.summary, indent=2, mark=mark)
        # A wrong line's summary is what code saw in the checkout.
        evidence = [
            cited for cited in lead.evidence if not (lead.is_wrong_line and cited.origin == "checkout")
        ]
        page.evidence(evidence, most=1, indent=2 + len(mark))
    if not page.is_dry_run:
        page.command(f"dreamwell dismiss {short_id(dream.id)} ID", "never see a lead again")


def _track_record(page: "ReportPage", dream: Dream) -> None:
    """Print how the rules have fared, first those that failed or were ignored."""
    tried = []
    for path, line, score in dream.track_record:
        is_instruction_file = Path(path).is_absolute()
        # That an instruction file's commands work is no news.
        if score.failed or score.ignored or (score.worked and not is_instruction_file):
            name = Path(path).name if is_instruction_file else path
            tried.append((score, f"{name}:{line}"))
    tried.sort(key=lambda row: (-row[0].failed, -row[0].ignored, -row[0].worked))
    rows = []
    for score, place in tried:
        counts = {
            "followed and worked": score.worked,
            "followed and failed": score.failed,
            "shown but ignored": score.ignored,
            "never came up": score.unused,
        }
        rows.append(
            f"{place}  " + ", ".join(f"{label} {number:,}" for label, number in counts.items() if number)
        )
    _list(page, "Track record, in sessions", rows, details=True)


def _list(page: "ReportPage", heading: str, items: list[str], details: bool) -> None:
    if not items:
        return
    page.heading(heading)
    shown = items if details else items[:_FEW]
    for item in shown:
        page.line(item, indent=2, mark="- ")
    if len(shown) < len(items):
        page.line(f"... and {len(items) - len(shown):,} more", "dim", indent=4)
