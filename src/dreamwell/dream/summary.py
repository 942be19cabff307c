"""A dream's report as plain data, in the shape that `--json` and the server promise."""

from dataclasses import asdict
from typing import Any

from dreamwell.dream.proposal import Evidence
from dreamwell.dream.report import Change, Dream
from dreamwell.recall.scores import Score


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
        "changes": [change_data(change) for change in dream.changes],
        "leads": [
            {"summary": lead.summary, "evidence": _evidence_data(lead.evidence)} for lead in dream.leads
        ],
        "refused": [asdict(proposal) for proposal in dream.refused],
        "left_out": [asdict(proposal) for proposal in dream.left_out],
        "claims": asdict(dream.audit),
        "track_record": [_score_data(path, line, score) for path, line, score in dream.track_record],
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
    }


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
