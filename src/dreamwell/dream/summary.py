"""A dream's report as plain data, in the shape that `--json` and the server promise."""

from dataclasses import asdict
from typing import Any

from dreamwell.dream.proposal import Evidence
from dreamwell.dream.report import Change, Dream

_SCORE = ("worked", "failed", "ignored", "unused", "checked", "due")


def dream_data(dream: Dream) -> dict[str, Any]:
    return {
        "id": dream.id,
        "status": dream.status,
        "output": dream.output,
        "sessions": {
            "read": len(dream.inputs.sessions),
            "skipped": [asdict(each) for each in dream.inputs.skipped],
        },
        "changes": [change_data(change) for change in dream.changes],
        "leads": [{"summary": lead.summary, "evidence": _evidence(lead.evidence)} for lead in dream.leads],
        "refused": [asdict(each) for each in dream.refused],
        "left_out": [asdict(proposal) for proposal in dream.left_out],
        "claims": asdict(dream.audit),
        "track_record": [
            {"path": path, "line": line} | {name: getattr(score, name) for name in _SCORE}
            for path, line, score in dream.track_record
        ],
        "remarks": list(dream.remarks),
        "usage": {
            name: getattr(dream.usage, name)
            for name in ("calls", "input_tokens", "output_tokens", "cost_usd")
        },
    }


def change_data(change: Change) -> dict[str, Any]:
    names = (
        "number",
        "action",
        "path",
        "line",
        "summary",
        "before",
        "after",
        "status",
        "sessions",
        "decision",
    )
    return {name: getattr(change, name) for name in names} | {"evidence": _evidence(change.evidence)}


def _evidence(evidence: tuple[Evidence, ...]) -> list[dict[str, Any]]:
    return [
        {"session": each.session, "line": each.line, "origin": each.origin, "quote": each.quote}
        for each in evidence
    ]
