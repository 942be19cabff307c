"""A dream's report as the plain data that `--json` and the server promise, and its figures in words."""

from dataclasses import asdict
from pathlib import PurePath
from typing import Any

from dreamwell.dream.proposal import Evidence, ProposedCue
from dreamwell.dream.report import Audit, Change, Dream, LessonRecord
from dreamwell.recall.scores import Score
from dreamwell.text import count


def dream_data(dream: Dream) -> dict[str, Any]:
    """Return a dream's report as JSON values."""
    return {
        "id": dream.id,
        "status": dream.status,
        "output": dream.output,
        "sessions": {
            "read": len(dream.inputs.sessions),
            "skipped": [asdict(skipped) for skipped in dream.inputs.skipped],
        },
        "files": [path for path in dream.inputs.notes if PurePath(path).is_absolute()],
        "changes": [change_data(change) for change in dream.changes],
        "leads": [
            {"id": lead.id, "summary": lead.summary, "evidence": _evidence_data(lead.evidence)}
            for lead in dream.leads
        ],
        "refused": [asdict(proposal) for proposal in dream.refused],
        "left_out": [asdict(proposal) for proposal in dream.left_out],
        "claims": asdict(dream.audit),
        "track_record": [_score_data(path, line, score) for path, line, score in dream.track_record],
        "lessons": [_lesson_data(lesson) for lesson in dream.lessons],
        "remarks": list(dream.remarks),
        "usage": {
            "calls": dream.usage.calls,
            "input_tokens": dream.usage.input_tokens,
            "output_tokens": dream.usage.output_tokens,
            "cost_usd": dream.usage.cost_usd,
        },
    }


def change_data(change: Change) -> dict[str, Any]:
    """Return one change as JSON values."""
    return {
        "number": change.number,
        "action": change.action,
        "path": change.path,
        "line": change.line,
        "summary": change.summary,
        "before": change.before,
        "after": change.after,
        "status": change.status,
        "sessions": change.sessions,
        "decision": change.decision,
        "evidence": _evidence_data(change.evidence),
        "group": change.group,
        "since": change.proposal.since or None,
        "until": change.proposal.until or None,
        "every_project": change.is_for_every_project,
        "cues": [asdict(cue) for cue in change.proposal.cues],
    }


def audit_text(audit: Audit) -> str:
    """Say how the claims stand against the record."""
    found = f"{audit.supported:,} supported and {audit.contradicted:,} contradicted, whole or in part"
    text = f"Claims: {found}; {audit.without_evidence:,} without evidence."
    if audit.used:
        text += f" For {audit.used:,} of those, a session used a command or a path that the claim names."
    return text


def replay_text(cue: ProposedCue) -> str:
    """Say what a cue would have done, had it been there for the sessions so far."""
    fired = f"would have fired in {count(cue.sessions, 'session')}"
    if cue.moment == "on error":
        return fired
    in_time = f"{fired}, {cue.in_time:,} of them just before it was needed"
    if cue.moment != "before":
        return in_time
    return f"{in_time}, and stopped {count(cue.stopped_passing, 'call')} that passed"


def lesson_text(lesson: LessonRecord) -> str:
    """Say how often a lesson was repeated before, delivered, and repeated since."""
    parts = []
    if lesson.before is not None:
        parts.append(f"met in {count(lesson.before, 'session')} before it was accepted")
    delivered = f"delivered {count(lesson.delivered, 'time')} by a cue"
    if lesson.stopped:
        delivered += f" ({lesson.stopped:,} as a stop)"
    if lesson.delivered or not lesson.shown:
        parts.append(delivered)
    else:
        parts.append(f"loaded in {count(lesson.shown, 'session')}")
    since = "since" if lesson.before is not None else "since it was written"
    parts.append(f"repeated in {lesson.since:,} of the {count(lesson.sessions_since, 'session')} {since}")
    return "; ".join(parts)


def _lesson_data(lesson: LessonRecord) -> dict[str, Any]:
    names = ("path", "line", "title", "before", "delivered", "stopped", "shown", "since", "sessions_since")
    return {name: getattr(lesson, name) for name in names}


def _score_data(path: str, line: int, score: Score) -> dict[str, Any]:
    return {
        "path": path,
        "line": line,
        "worked": score.worked,
        "failed": score.failed,
        "ignored": score.ignored,
        "unused": score.unused,
        "checked": score.checked,
        "due": score.due,
    }


def _evidence_data(evidence: tuple[Evidence, ...]) -> list[dict[str, Any]]:
    return [
        {"session": cited.session, "line": cited.line, "origin": cited.origin, "quote": cited.quote}
        for cited in evidence
    ]
